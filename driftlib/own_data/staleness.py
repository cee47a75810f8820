"""What it costs never to retrain, and whether drift is the cause."""

from typing import Any, Self

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from driftlib.evaluation import Result
from driftlib.learners.drift_classifier import DriftClassifier
from driftlib.own_data.line_up import TRAINED_ONCE
from driftlib.own_data.ranking import stretches

_CHANCE = 0.005


class Frozen(BaseEstimator):
    """DriftClassifier without ``partial_fit``, so that ``evaluate`` trains it only once."""

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.model_ = DriftClassifier().fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.model_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model_.predict_proba(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


def cost_of_drift(result: Result) -> str:
    """Compare the model trained once with one that keeps learning.

    The first has seen fewer rows, which costs something without any drift. But then its errors
    would be spread evenly over the stream, which a chi-squared test checks.
    """
    error = result.runs().set_index("learner")["error"]
    once, learning = error[TRAINED_ONCE], error["DriftClassifier"]
    text = (
        f"Trained once, DriftClassifier errs on {once:.1%} of the rows, against {learning:.1%} if "
        "it keeps learning."
    )
    batches = result.batches[result.batches["learner"] == TRAINED_ONCE]
    parts = batches[["errors", "size"]].groupby(stretches(len(batches))).sum()
    if once <= learning or len(parts) < 2:
        return text
    counts = [parts["errors"], parts["size"] - parts["errors"]]
    if once == 1 or stats.chi2_contingency(counts).pvalue > _CHANCE:
        return (
            f"{text} The error of {TRAINED_ONCE} is steady, so the gap may be the cost of few rows "
            "and not of drift."
        )
    shares = parts["errors"] / parts["size"]
    return (
        f"{text} Over {len(parts)} stretches of the stream, the error of {TRAINED_ONCE} moves "
        f"between {shares.min():.0%} and {shares.max():.0%}, beyond chance, so the stream drifts."
    )
