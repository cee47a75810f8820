"""What an evaluation recorded."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from driftlib.evaluation.scores import METRICS, Scored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Result:
    """The outcome of :func:`driftlib.evaluate`.

    Attributes
    ----------
    batches : DataFrame
        A row per learner, stream, run and batch, with the number of scored rows (``size``), of
        ``errors``, and the confusion counts ``tp``, ``fp``, ``fn`` and ``tn``.
    changes : dict
        For each stream, the batches at which the concept is known to change.
    learners : dict
        With ``keep_learners=True``, each learner's fitted copies, in the order of the streams.
    """

    def __init__(
        self, batches: pd.DataFrame, weights: list[dict[str, Any]], changes: dict[str, tuple]
    ):
        self.batches = batches
        self.changes = changes
        self.learners: dict[str, list[Any]] = {}
        self._weights = weights
        self._scored: dict[tuple[str, str, int], Scored] = {}  # by stream, learner and run

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each scored row's ``label``, ``prediction`` and ``score``, with ``keep_scores=True``.

        The score is for ``pos_label``. It is the learner's probability, or else its decision
        value, or else 1 where it predicts that class and 0 elsewhere.
        """
        if not self._scored:
            raise AttributeError("No scores were kept; pass keep_scores=True to evaluate.")
        tables = {key: rows.table() for key, rows in self._scored.items()}
        joined = pd.concat(tables, names=["stream", "learner", "run", "row"])
        return joined.reset_index().drop(columns="row")

    @cached_property
    def weights(self) -> pd.DataFrame:
        """The ``weight`` of each past ``batch`` after learning batch ``step``, where it is not 0.

        It covers the learners that have ``batch_weights_``, averaged over any clusters.
        """
        columns = ["learner", "stream", "run", "step", "batch", "weight"]
        nested = pd.DataFrame(self._weights, columns=columns)
        flat = nested.explode(["batch", "weight"], ignore_index=True).dropna()
        return flat.astype({"batch": int, "weight": float})

    def runs(self) -> pd.DataFrame:
        """Return error, recall and precision over all scored rows, per stream, learner and run.

        With ``keep_scores=True`` there are three more columns, which suit rare classes:

        ``f1``
            The harmonic mean of recall and precision.
        ``balanced_accuracy``
            The mean of the recalls of all classes that occur.
        ``average_precision``
            The mean precision over the thresholds on the score at which one more positive row is
            found. Guessing gets about the share of positive rows.
        """
        totals = self.batches.groupby(["stream", "learner", "run"], sort=False).sum()
        rates = {
            "error": totals["errors"] / totals["size"],
            "recall": totals["tp"] / (totals["tp"] + totals["fn"]).replace(0, np.nan),
            "precision": totals["tp"] / (totals["tp"] + totals["fp"]).replace(0, np.nan),
        }
        if self._scored:
            rates |= {it: [self._scored[key].metric(it) for key in totals.index] for it in METRICS}
        return pd.DataFrame(rates).reset_index()

    def summary(self) -> pd.DataFrame:
        """Return the means of :meth:`runs` per stream and learner, with the error's spread."""
        groups = self.runs().groupby(["stream", "learner"], sort=False)
        return groups.agg(
            error=("error", "mean"),
            error_std=("error", "std"),
            recall=("recall", "mean"),
            precision=("precision", "mean"),
            runs=("run", "count"),
            **{name: (name, "mean") for name in METRICS if self._scored},
        ).reset_index()

    def plot(
        self,
        stream: str | None = None,
        learners: list[str] | None = None,
        ax: "Axes | None" = None,
        *,
        bands: bool = True,
        close_up: bool = False,
    ) -> "Figure":
        """Plot error against batch, with a panel per stream unless one is named.

        Lines are means over runs, bands span the runs, and dotted lines mark known changes.
        ``close_up`` adds a panel of the low errors, which a peak at a change would flatten.
        """
        from driftlib.evaluation import plots  # matplotlib is slow to import

        return plots.plot_errors(self.batches, self.changes, stream, learners, ax, bands, close_up)

    def plot_weights(
        self, stream: str | None = None, learners: list[str] | None = None
    ) -> "Figure":
        """Show the weight of each past batch at each step, averaged over runs, for each learner."""
        from driftlib.evaluation import plots

        return plots.plot_weights(self.weights, self.changes, stream, learners)
