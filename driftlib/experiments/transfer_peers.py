"""The online learners of scikit-learn and river, each with a small grid of settings.

river is imported only when its learners are made: the rest of the library does not need it.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import SGDClassifier
from sklearn.neural_network import MLPClassifier

from driftlib.adacc import ADACC


class Repeating(BaseEstimator):
    """Passes over each batch several times, which a batch learner may do as well."""

    def __init__(self, estimator: Any, passes: int):
        self.estimator = estimator
        self.passes = passes

    def partial_fit(self, X: Any, y: np.ndarray, classes: np.ndarray) -> Self:
        self.model_: Any = self.model_ if hasattr(self, "model_") else clone(self.estimator)
        for _ in range(self.passes):
            self.model_.partial_fit(X, y, classes=classes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.model_.predict(X)


class River(BaseEstimator):
    """Hands a binary classifier of river the rows of each batch, one at a time."""

    def __init__(self, model: Any):
        self.model = model

    def partial_fit(self, X: Any, y: np.ndarray, classes: np.ndarray) -> Self:
        self.model_: Any = self.model_ if hasattr(self, "model_") else self.model.clone()
        self.classes_ = classes
        for row, positive in zip(_dicts(X), (y == classes[-1]).tolist(), strict=True):
            self.model_.learn_one(row, positive)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[[-int(bool(self.model_.predict_one(row))) for row in _dicts(X)]]


def grids(words: bool, seed: int) -> dict[str, dict[str, Any]]:
    """Return the settings of each peer, for rows of words or for a few numeric columns."""
    from river import forest, linear_model, optim, tree

    rates = (0.1, 1.0, 10.0) if words else (0.01, 0.1, 1.0)
    constant = {"learning_rate": "constant", "shuffle": False, "random_state": seed}
    scikit: dict[str, Any] = {
        f"logistic, rate {rate:g}": SGDClassifier("log_loss", eta0=rate, **constant)
        for rate in rates
    }
    hinge = SGDClassifier("hinge", eta0=rates[0] * 3, **constant)
    scikit["hinge, 5 passes"] = Repeating(hinge, 5)
    river: dict[str, Any] = {
        f"passive-aggressive, C {C:g}": linear_model.PAClassifier(C=C) for C in rates[:2]
    }
    for rate in rates[1:] if words else rates[::2]:
        logistic = linear_model.LogisticRegression(optim.SGD(rate), intercept_lr=min(rate, 1) / 3)
        river[f"logistic, rate {rate:g}"] = logistic
    if not words:  # on thousands of sparse columns, these take minutes
        network = MLPClassifier((32,), learning_rate_init=0.01, random_state=seed)
        scikit["neural network, 5 passes"] = Repeating(network, 5)
        river["Hoeffding adaptive tree"] = tree.HoeffdingAdaptiveTreeClassifier(seed=seed)
        river["adaptive random forest"] = forest.ARFClassifier(seed=seed)
    return {
        "ADACC": {preset: ADACC(preset, random_state=seed) for preset in ("paper", "strong")},
        "scikit-learn": scikit,
        "river": {setting: River(model) for setting, model in river.items()},
    }


def _dicts(X: Any) -> list[dict[int, float]]:
    if not sparse.issparse(X):
        return [dict(enumerate(row)) for row in np.asarray(X).tolist()]
    columns, values, ends = X.indices.tolist(), X.data.tolist(), X.indptr.tolist()
    spans = map(slice, ends, ends[1:])
    return [dict(zip(columns[span], values[span], strict=True)) for span in spans]
