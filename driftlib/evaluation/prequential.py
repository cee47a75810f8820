"""Predict each batch, then learn it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from driftlib._utils.checks import check_integer
from driftlib._utils.estimators import check_labels, merge_classes
from driftlib._utils.progress import in_processes, progress_bar
from driftlib._utils.sharing import digest, sharing
from driftlib.evaluation.contestants import Contestant, enter
from driftlib.evaluation.result import Result, Scored
from driftlib.streams.stream import Stream


def evaluate(
    learners: Any,
    streams: Stream | Iterable[Stream] | Mapping[str, Stream],
    pos_label: Any = None,
    *,
    label_delay: int = 0,
    n_jobs: int = 1,
    progress: bool = False,
    keep_learners: bool = False,
    keep_scores: bool = False,
) -> Result:
    """Have each learner predict each batch before it is told the labels.

    Scoring starts once some labels have arrived, so the first batch only trains. Learners are told
    the set of labels in advance, as scikit-learn's ``partial_fit`` requires.

    Parameters
    ----------
    learners : dict of estimators by name, or one estimator
        Yours are never changed. Each starts afresh, unless it is frozen, and may be of four kinds.

        - Anything with ``partial_fit`` and ``predict``. One with ``transduce`` labels a batch with
          that, and one whose ``partial_fit`` takes ``X_unlabeled`` gets the unlabelled rows.
        - A classifier or pipeline of river's, which gets the rows as dicts by column name, without
          their blanks. One of two classes is run one against the rest where there are more.
        - Anything with only ``fit`` and ``predict``, which includes every scikit-learn Pipeline.
          It is trained once, on the first labelled batch or as many as bring two classes, so it
          shows what never retraining costs.
        - A fitted model in scikit-learn's ``FrozenEstimator``. It learns nothing more, and gets the
          stream's own texts, or values in the columns that it was trained on.

        Any other that takes no texts gets ltc vectors in 65,536 hashed columns, and in place of the
        DataFrames of ``read_stream`` or ``Stream.from_river``, matrices. Their numbers are
        standardised, except for a learner of counts such as ``MultinomialNB``.
    streams : Stream, list of streams, or dict of streams by name
        Streams with the same name are runs of one experiment.
    pos_label : optional
        The class that recall, precision, F1 and average precision are about; by default the last
        in sorted order.
    label_delay : int
        Labels arrive this many batches late.
    n_jobs : int
        How many processes share out the streams; -1 for one per core. Results do not depend on it.
    progress : bool
        Show a bar, on standard error or in the notebook.
    keep_learners : bool
        Have the learners learn every batch to the end, and hand them back as ``Result.learners``.
        A model of river's comes back in a wrapper, as its ``model_``.
    keep_scores : bool
        Keep each row's label, prediction and score as ``Result.scores``. ``runs`` and ``summary``
        then also give F1, balanced accuracy, average precision and ROC AUC.

    Examples
    --------
    >>> from driftlib import DriftSVM
    >>> from driftlib.streams import scenario
    >>> learners = {name: DriftSVM(name) for name in ("full_memory", "adaptive_window")}
    >>> error = evaluate(learners, scenario("A", seed=0)[6:14]).summary()["error"]
    >>> bool(error[1] < error[0])
    True
    """
    check_integer("label_delay", label_delay, minimum=0)
    learners = _named_learners(learners)
    runs: list[_Run] = []
    # Streams with the same rows advance together, so that they can share vectors and fits.
    groups: dict[bytes, list[_Run]] = defaultdict(list)
    changes: dict[str, tuple] = {}
    for name, stream in _named_streams(streams):
        first, number = stream[0].X, sum(run.name == name for run in runs)
        runs.append(run := _Run(name, number, stream, pos_label, label_delay, keep_scores))
        groups[digest(first.to_numpy() if isinstance(first, pd.DataFrame) else first)].append(run)
        # Runs of one name may change at different times; then no change is marked.
        changes[name] = (
            stream.changes if changes.get(name, stream.changes) == stream.changes else ()
        )

    is_alone = len(groups) == 1  # then the bar counts batches
    work = partial(_advance_together, learners, keep_learners, progress and is_alone)
    done = in_processes(work, groups.values(), n_jobs, progress and not is_alone)
    by_name = {(run.name, run.number): run for group in done for run in group}
    runs = [by_name[run.name, run.number] for run in runs]
    result = Result(
        pd.DataFrame([row for run in runs for row in run.counts]),
        [row for run in runs for row in run.weights],
        changes,
        {
            (run.name, name, run.number): Scored.of(run.classes, run.positive, batches)
            for run in runs
            for name, batches in run.rows.items()
        },
    )
    if keep_learners:
        result.learners = {name: [run.models[name] for run in runs] for name in learners}
    return result


class _Run:
    """One stream, and the records of every learner on it."""

    def __init__(
        self, name: str, number: int, stream: Stream, pos_label: Any, delay: int, keep_scores: bool
    ):
        self.name, self.number, self.stream, self.delay = name, number, stream, delay
        known = [batch.y[~pd.isna(batch.y)] for batch in stream]
        told = [t for t, batch in enumerate(stream) if batch.labeled.any()]
        if not told or not any(len(y) for y in known[told[0] + delay + 1 :]):
            raise ValueError(
                f"Stream {name!r} has nothing to score: no batch with known labels comes after "
                "the first labels arrive. Use smaller batches or a shorter label_delay."
            )
        self.classes = merge_classes(*(check_labels(y, len(y)) for y in known), binary=False)
        self.positive = self.classes[-1] if pos_label is None else pos_label
        if self.positive not in self.classes.tolist():
            raise ValueError(f"pos_label {pos_label!r} is not one of {self.classes.tolist()}.")
        self.keep_scores = keep_scores
        self.counts: list[dict[str, Any]] = []
        self.weights: list[dict[str, Any]] = []
        self.rows: dict[str, list[tuple]] = defaultdict(list)
        self.models: dict[str, Any] = {}

    def step(self, t: int, contestants: dict[str, Contestant], to_the_end: bool) -> None:
        """Predict batch t, then learn the labels that arrive with it, if they can still matter."""
        y = self.stream[t].y if t < len(self.stream) else np.zeros(0)
        known, arrived, matters = ~pd.isna(y), t - self.delay, t + 1 < len(self.stream)
        has_labels = 0 <= arrived < len(self.stream) and self.stream[arrived].labeled.any()
        for name, contestant in contestants.items():
            where = {"learner": name, "stream": self.name, "run": self.number}
            if contestant.learned and known.any():
                predicted = contestant.predict(t)
                counts = _confusion(y[known], predicted[known], self.positive)
                self.counts.append(where | {"batch": t} | counts)
                if self.keep_scores:
                    scores = contestant.scores(t, predicted)
                    self.rows[name].append((t, y[known], predicted[known], scores[known]))
            if has_labels and (matters or to_the_end):
                contestant.learn(arrived)
                if matters and len(weights := contestant.batch_weights()):
                    kept = np.flatnonzero(weights)
                    batches = np.array(contestant.learned)[kept - len(weights)]
                    self.weights.append(
                        where | {"step": arrived, "batch": batches, "weight": weights[kept]}
                    )


def _advance_together(
    learners: dict[str, Any], keep: bool, progress: bool, runs: list[_Run]
) -> list[_Run]:
    with sharing():
        contestants = [
            {name: enter(name, it, run.stream, run.classes) for name, it in learners.items()}
            for run in runs
        ]
    n_steps = max(len(run.stream) + run.delay for run in runs)
    # One BLAS thread: more gain little on these small products, and would change the rounding.
    with threadpool_limits(1):
        for t in progress_bar(range(n_steps), show=progress, unit="batch"):
            with sharing():
                for run, group in zip(runs, contestants, strict=True):
                    run.step(t, group, keep)
    for run, group in zip(runs, contestants, strict=True):
        run.models = {name: contestant.model for name, contestant in group.items() if keep}
        del run.stream  # or a worker would send it back
    return runs


def _confusion(truth: np.ndarray, predicted: np.ndarray, positive: Any) -> dict[str, int]:
    tn, fp, fn, tp = np.bincount(2 * (truth == positive) + (predicted == positive), minlength=4)
    errors = int((truth != predicted).sum())
    return {"size": len(truth), "errors": errors, "tp": tp, "fp": fp, "fn": fn, "tn": tn}


def _named_learners(learners: Any) -> dict[str, Any]:
    named = dict(learners) if isinstance(learners, Mapping) else {type(learners).__name__: learners}
    if not named:
        raise ValueError("There is no learner to evaluate.")
    return named


def _named_streams(streams: Any) -> list[tuple[str, Stream]]:
    if isinstance(streams, Mapping):
        named = list(streams.items())
    else:
        listed = [streams] if isinstance(streams, Stream) else streams
        named = [(getattr(stream, "name", ""), stream) for stream in listed]
    if not named or not all(isinstance(stream, Stream) and len(stream) for _, stream in named):
        raise ValueError(
            "streams must be one or more Streams with batches in them. "
            "Stream(batches) or Stream.from_arrays(X, y, batch_size) makes one."
        )
    return named
