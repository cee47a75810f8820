"""What an evaluation recorded, and the metrics that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

METRICS = ("f1", "balanced_accuracy", "average_precision", "roc_auc")

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Scored(NamedTuple):
    """The scored rows of one learner in one run. A label is kept as its place in ``classes``."""

    classes: np.ndarray
    positive: Any
    batch: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray  # -1 for a label that the stream does not have
    scores: np.ndarray  # a column per class

    @classmethod
    def of(cls, classes: np.ndarray, positive: Any, batches: Sequence[tuple]) -> Self:
        """Join the ``(t, truth, predicted, scores)`` of the batches."""
        steps, truth, predicted, scores = zip(*batches, strict=True)

        def places(parts: Sequence[np.ndarray]) -> np.ndarray:
            place = {name: at for at, name in enumerate(classes.tolist())}
            return np.array([place.get(label, -1) for label in np.concatenate(parts).tolist()])

        batch = np.repeat(np.array(steps, np.int32), [*map(len, truth)])
        return cls(classes, positive, batch, places(truth), places(predicted), np.vstack(scores))

    def only(self, rows: np.ndarray) -> "Scored":
        return Scored(self.classes, self.positive, *(part[rows] for part in self[2:]))

    def metric(self, name: str, label: Any = None) -> float:
        """Return a metric, for this label or else the positive one; NaN where it is undefined."""
        if name == "error":
            return float(np.mean(self.truth != self.predicted))
        if name == "balanced_accuracy":
            sizes = np.bincount(self.truth)
            right = np.bincount(self.truth, self.truth == self.predicted)
            return float(np.mean(right[sizes > 0] / sizes[sizes > 0]))
        if name == "roc_auc":
            occur = np.unique(self.truth)
            areas = (roc_auc_score(self.truth == it, self._scores_of(it)) for it in occur)
            return float(sum(areas) / len(occur)) if len(occur) > 1 else np.nan
        place = self._place(label)
        actual, claimed = self.truth == place, self.predicted == place
        if name == "average_precision":
            scores = self._scores_of(place)
            return float(average_precision_score(actual, scores)) if actual.any() else np.nan
        total = {
            "recall": actual.sum(),
            "precision": claimed.sum(),
            "f1": (actual.sum() + claimed.sum()) / 2,
        }[name]
        return float((actual & claimed).sum() / total) if total else np.nan

    def table(self) -> pd.DataFrame:
        predicted = pd.Series(self.classes[self.predicted])
        columns = {
            "batch": self.batch,
            "label": self.classes[self.truth],
            "prediction": predicted.where(self.predicted >= 0),
            "score": self.scores[:, self._place(None)].astype(float),
        }
        return pd.DataFrame(columns)

    def _scores_of(self, place: int) -> np.ndarray:
        # A class that the learner has never seen scores -inf, which scikit-learn refuses.
        return np.nan_to_num(self.scores[:, place].astype(float), neginf=-1e30)

    def _place(self, label: Any) -> int:
        return self.classes.tolist().index(self.positive if label is None else label)


@dataclass(eq=False, repr=False)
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

    batches: pd.DataFrame
    _weights: list[dict[str, Any]]
    changes: dict[str, tuple]
    scored: dict[tuple, Scored] = field(default_factory=dict)  # by stream, learner and run
    learners: dict[str, list[Any]] = field(default_factory=dict)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each scored row's ``label``, ``prediction`` and ``score``, with ``keep_scores=True``.

        The score is for ``pos_label``. It is the learner's probability, or else its decision
        value, or else 1 where it predicts that class and 0 elsewhere.
        """
        if not self.scored:
            raise AttributeError("No scores were kept; pass keep_scores=True to evaluate.")
        tables = {key: rows.table() for key, rows in self.scored.items()}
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

        With ``keep_scores=True`` there are four more columns, which suit rare classes:

        ``f1``
            The harmonic mean of recall and precision.
        ``balanced_accuracy``
            The mean of the recalls of all classes that occur.
        ``average_precision``
            The mean precision over the thresholds on the score at which one more positive row is
            found. Guessing gets about the share of positive rows.
        ``roc_auc``
            The chance that a row of a class outscores a row of another for that class, averaged
            over the classes that occur. Guessing gets 0.5.
        """
        totals = self.batches.groupby(["stream", "learner", "run"], sort=False).sum()
        rates = {
            "error": totals["errors"] / totals["size"],
            "recall": totals["tp"] / (totals["tp"] + totals["fn"]).replace(0, np.nan),
            "precision": totals["tp"] / (totals["tp"] + totals["fp"]).replace(0, np.nan),
        }
        if self.scored:
            rates |= {it: [self.scored[key].metric(it) for key in totals.index] for it in METRICS}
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
            **{name: (name, "mean") for name in METRICS if self.scored},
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
