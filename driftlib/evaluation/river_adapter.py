"""river's classifiers behind the calls that driftlib's learners have."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from driftlib._rows.columns import TEXT_COLUMNS
from driftlib._utils.validation import is_text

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
        first = _steps(self.model)[0]
        if hasattr(first, "process_text"):
            return "texts" if first.on is None else "rows"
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
        except (TypeError, ValueError, AttributeError):
            return "numbers"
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
        name = getattr(_steps(self.model)[0], "on", None)  # where a vectorizer looks for the text
        return [text if name is None else {name: text} for text in X]


def is_river_classifier(model: Any) -> bool:
    return hasattr(model, "learn_one") and hasattr(_steps(model)[-1], "predict_proba_one")


def as_dicts(X: Any) -> list[dict[Any, Any]]:
    """Return each row by column name or number. In river, a blank is a feature that is left out."""
    if isinstance(X, pd.DataFrame):
        no_texts = dict.fromkeys(X.attrs.get(TEXT_COLUMNS, ()), "")  # a vectorizer needs its key
        rows = zip(X.fillna(no_texts).to_dict("records"), X.notna().to_numpy(), strict=True)
        return [
            {name: row[name] for name, ok in zip(row, known, strict=True) if ok or name in no_texts}
            for row, known in rows
        ]
    if not sparse.issparse(X):
        return [dict(enumerate(row)) for row in np.asarray(X).tolist()]
    columns, values, ends = X.indices.tolist(), X.data.tolist(), X.indptr.tolist()
    spans = map(slice, ends, ends[1:])
    return [dict(zip(columns[span], values[span], strict=True)) for span in spans]


def _steps(model: Any) -> list[Any]:
    """Return the steps of a pipeline, or else the model alone."""
    if not isinstance(steps := getattr(model, "steps", None), dict):
        return [model]
    return [part for step in steps.values() for part in _steps(step)]
