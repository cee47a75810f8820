"""A model of river's as a learner of batches."""

from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from driftlib._utils.estimators import is_text
from driftlib._utils.inspection import parts

_TRIAL_ROWS = 20


class River(BaseEstimator):
    """Hands a copy of the model the rows of each batch, one at a time.

    A model of two classes learns ``classes_[1]`` as True. With more, there is one for each class.
    """

    def __init__(self, model: Any):
        self.model = model

    def partial_fit(self, X: Any, y: np.ndarray, classes: np.ndarray) -> Self:
        if not hasattr(self, "model_"):
            self._start(np.asarray(classes))
        names = dict(zip(self.classes_.tolist(), self._names_, strict=True))
        for row, label in zip(self._rows(X), np.asarray(y).tolist(), strict=True):
            self.model_.learn_one(row, names[label])
        return self

    def predict(self, X: Any) -> np.ndarray:
        places = {name: place for place, name in enumerate(self._names_)}
        # A model that cannot tell yet says None.
        return self.classes_[[places.get(self.model_.predict_one(row), 0) for row in self._rows(X)]]

    def predict_proba(self, X: Any) -> np.ndarray:
        try:
            answers = [self.model_.predict_proba_one(row) for row in self._rows(X)]
        except NotImplementedError:
            return (self.predict(X)[:, None] == self.classes_).astype(float)
        return np.array([[answer.get(name, 0.0) for name in self._names_] for answer in answers])

    def wants(self, X: Any, classes: np.ndarray) -> str:
        """Return "rows" if the model can take X as it is, or else "texts" or "numbers".

        river's models do not say whether they take strings, so a copy tries a few rows.
        """
        if isinstance(X, pd.DataFrame):
            strings = X.select_dtypes(exclude=["number", "bool", "datetime"]).columns
            if strings.empty:
                return "rows"
            X = X.astype(dict.fromkeys(strings, object)).fillna(dict.fromkeys(strings, "blank"))
        elif not is_text(X):
            return "rows"
        X = X[:_TRIAL_ROWS]
        try:
            River(self.model).partial_fit(X, np.resize(classes, len(X)), classes).predict(X)
        except (TypeError, ValueError, AttributeError, KeyError):
            return "texts" if _vectorizers(self.model) else "numbers"
        return "rows"

    def _start(self, classes: np.ndarray) -> None:
        self.classes_, self._names_, self.model_ = classes, classes.tolist(), self.model.clone()
        if self.model._multiclass:
            return
        if len(classes) > 2:
            from river.multiclass import OneVsRestClassifier

            self.model_ = OneVsRestClassifier(self.model_)
        else:
            self._names_ = [False, True][: len(classes)]

    def _rows(self, X: Any) -> list[Any]:
        if not is_text(X):
            return as_dicts(X)
        names = [part.on for part in _vectorizers(self.model) if part.on is not None]
        return [dict.fromkeys(names, text) if names else text for text in X]


def is_river_classifier(model: Any) -> bool:
    return hasattr(model, "learn_one") and hasattr(_last_step(model), "predict_proba_one")


def as_dicts(X: Any) -> list[dict[Any, Any]]:
    """Return each row by column name or number. In river, a blank is a feature that is left out."""
    if isinstance(X, pd.DataFrame):
        rows = zip(X.to_dict("records"), X.notna().to_numpy(), strict=True)
        return [dict(compress(row.items(), given)) for row, given in rows]
    if not sparse.issparse(X):
        return [dict(enumerate(row)) for row in np.asarray(X).tolist()]
    lists = X.tolil()
    return [dict(zip(*row, strict=True)) for row in zip(lists.rows, lists.data, strict=True)]


def _vectorizers(model: Any) -> list[Any]:
    return [part for part in parts(model) if hasattr(part, "process_text")]


def _last_step(model: Any) -> Any:
    steps = getattr(model, "steps", None)
    return _last_step([*steps.values()][-1]) if isinstance(steps, dict) else model
