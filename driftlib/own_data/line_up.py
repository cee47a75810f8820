"""The learners that compete on a user's stream, set so that a long one finishes."""

from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import Tags

from driftlib._utils.cells import quoted
from driftlib._utils.checks import check_choice
from driftlib.adacc import ADACC
from driftlib.evaluation.retrained import Retrained
from driftlib.learners.drift_classifier import DriftClassifier
from driftlib.learners.drift_svm import DriftSVM
from driftlib.own_data.files.reader import FileStream
from driftlib.strategies import PAPER_STRATEGIES, STRATEGIES

BASELINES = ("majority", "last_label")
TRAINABLE = ("DriftClassifier", *STRATEGIES)  # those that encode a file's rows themselves
MOST_CLASSES = 100
_MOST_BATCHES = 5_000
_LONG_STREAM = 50_000  # rows
_SVM_ROWS = 3_000
_SVM_BATCHES = 30
_LARGEST_SVM_BATCH = 5_000
_MOST_ADACC_COLUMNS = 500_000


class Blind(BaseEstimator):
    """Ignores X, and predicts the commonest label so far or the last one that it was told."""

    def __init__(self, rule: str = "majority"):
        self.rule = rule

    def partial_fit(self, X: Any, y: np.ndarray, classes: np.ndarray) -> Self:
        self.counts_ = getattr(self, "counts_", 0) + (y[:, None] == classes).sum(axis=0)
        self.label_ = classes[np.argmax(self.counts_)] if self.rule == "majority" else y[-1]
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.full(X.shape[0], self.label_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


def full_name(learner: str) -> str:
    """The preset that runs here is our own, so a bare ADACC would pass for the paper's."""
    return "ADACC (strong)" if learner == "ADACC" else learner


def check_size(stream: FileStream, n_classes: int) -> None:
    if n_classes > MOST_CLASSES:
        raise ValueError(
            f"The label {quoted(stream.label)} has {n_classes:,} different values, and the limit "
            f"is {MOST_CLASSES}. Pass another --label, or pick one value with --positive."
        )
    if len(stream) > _MOST_BATCHES:
        raise ValueError(
            f"There are {len(stream):,} batches, and the limit is {_MOST_BATCHES:,}. "
            "Pass a larger --batch-size or a longer --every."
        )


def svm_settings(stream: FileStream) -> tuple[float, int]:
    """Return C and max_batches for the SVM strategies."""
    size = np.mean([batch.labeled.sum() for batch in stream if batch.labeled.any()])
    # The paper's C suits separable text only.
    C = 1000.0 if set(stream.columns.values()) == {"text"} else 1.0
    return C, int(np.clip(_SVM_ROWS // size, 3, _SVM_BATCHES))


def kinds(stream: FileStream) -> dict[str, str] | None:
    return stream.columns if isinstance(stream[0].X, pd.DataFrame) else None


def line_up(
    stream: FileStream, n_classes: int, names: Sequence[str], seed: int
) -> tuple[dict[str, Any], list[str]]:
    """Return the learners, and notes on how they are set."""
    sizes = np.array([batch.labeled.sum() for batch in stream if batch.labeled.any()])
    C, memory = svm_settings(stream)
    binary: dict[str, Any] = {name: DriftSVM(name, C, max_batches=memory) for name in STRATEGIES}
    binary["ADACC"] = ADACC("strong", random_state=seed)
    optional = binary | {"online_logistic": SGDClassifier("log_loss", random_state=seed)}
    growth = 0.1 if sizes.sum() > _LONG_STREAM else 0.02  # all fits then cost 11 or 51 of the last
    always = {
        "retrained": Retrained(kinds(stream), growth),
        "trained_once": make_pipeline(DriftClassifier(columns=kinds(stream))),  # no partial_fit
    } | {name: Blind(name) for name in BASELINES}
    for name in names:
        check_choice("learner", name, ["DriftClassifier", *optional, *always])
    wanted = names or [*PAPER_STRATEGIES, "ADACC", "online_logistic"]
    learners = {name: model for name, model in optional.items() if name in wanted}
    notes = []

    def leave_out(unfit: Collection[str], why: str) -> None:
        if [learners.pop(name) for name in unfit if name in learners]:
            notes.append(why)

    if n_classes > 2:
        why = f"The SVM strategies and ADACC take two classes, not {n_classes}"
        leave_out(binary, f"{why}; --positive picks one against the rest.")
    if sizes.max() > _LARGEST_SVM_BATCH:
        why = f"a batch has over {_LARGEST_SVM_BATCH:,} labels"
        leave_out(STRATEGIES, f"The SVM strategies are left out, as {why}.")
    if len(stream.feature_names) > _MOST_ADACC_COLUMNS:
        leave_out(["ADACC"], f"ADACC is left out: over {_MOST_ADACC_COLUMNS:,} columns.")
    if set(STRATEGIES) & set(learners):
        limit = f", and even full_memory keeps only the last {memory} batches"
        notes.append(f"The SVM strategies use C = {C:g}{limit if memory < len(sizes) - 1 else ''}.")
    if "ADACC" in learners:
        notes.append("ADACC runs with driftlib's preset 'strong', not with the paper's settings.")
    return {"DriftClassifier": DriftClassifier()} | learners | always, notes
