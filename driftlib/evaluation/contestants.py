"""Hand each kind of learner a stream's batches, in the form that it takes."""

from inspect import signature
from itertools import compress, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from driftlib._rows import schema
from driftlib._rows.encoders import stacked
from driftlib._rows.matrices import encode_table, hashed_ltc
from driftlib._utils.cells import key
from driftlib._utils.estimators import check_labels, is_text
from driftlib._utils.sharing import shared
from driftlib.learners.base import BatchLearner
from driftlib.streams.stream import Stream

_TRIAL_ROWS = 20


class Contestant:
    """A fresh copy of a learner that has ``partial_fit``, and the stream as it takes it."""

    def __init__(self, learner: Any, stream: Stream, classes: np.ndarray, frozen_after: int = 0):
        self.model, self.classes, self._stream = clone(learner), classes, stream
        self.learned: list[int] = []
        form = _wants(learner, stream[0].X, classes)
        if form == "numbers":
            matrices = "matrices", id(stream), frozen_after
            self._stream = shared(matrices, lambda: as_matrices(stream, frozen_after))
        elif form == "texts":
            self._stream = Stream((_texts(X, stream), y, labeled) for X, y, labeled in stream)
        elif isinstance(learner, BatchLearner) and _has_schema(stream) and learner.takes_columns():
            own = dict(learner.columns or {})
            others = {
                it: kind for it, kind in stream.columns.items() if key(it) not in map(key, own)
            }
            self.model.columns = others | own

    def learn(self, t: int) -> None:
        X, y, labeled = self._stream[t]
        accepts = signature(self.model.partial_fit).parameters
        options = {"classes": self.classes} if "classes" in accepts else {}
        if "X_unlabeled" in accepts and not labeled.all():
            options["X_unlabeled"] = X[~labeled]
        self.model.partial_fit(X[labeled], check_labels(y[labeled], labeled.sum()), **options)
        self.learned.append(t)

    def predict(self, t: int) -> np.ndarray:
        label = self.model.transduce if hasattr(self.model, "transduce") else self.model.predict
        return np.asarray(label(self._stream[t].X))

    def scores(self, t: int, predicted: np.ndarray) -> np.ndarray:
        """Return a column per class: probabilities, or decision values, or else the predictions."""
        known = np.asarray(getattr(self.model, "classes_", ())).tolist()
        if len(known) < 2:
            return predicted[:, None] == self.classes
        if hasattr(self.model, "predict_proba"):
            own, lowest = np.asarray(self.model.predict_proba(self._stream[t].X)), 0.0
        elif hasattr(self.model, "decision_function"):
            own, lowest = np.asarray(self.model.decision_function(self._stream[t].X)), -np.inf
            own = np.column_stack([-own, own]) if own.ndim == 1 else own
        else:
            return predicted[:, None] == self.classes
        by_class, never_seen = dict(zip(known, own.T, strict=False)), np.full(len(own), lowest)
        return np.column_stack([by_class.get(name, never_seen) for name in self.classes.tolist()])


class TrainedOnce(Contestant):
    """A learner that has only ``fit``: fitted as soon as it is told two classes, and never again.

    Until then it predicts the one class that it knows.
    """

    def __init__(self, learner: Any, stream: Stream, classes: np.ndarray):
        self._first = next(y[labeled][0] for _, y, labeled in stream if labeled.any())
        has_another = ((y[labeled] != self._first).any() for _, y, labeled in stream)
        self._due = next((t for t, found in enumerate(has_another) if found), len(stream))
        self._is_fitted = False
        super().__init__(learner, stream, classes, frozen_after=self._due + 1)

    def learn(self, t: int) -> None:
        self.learned.append(t)
        if t == self._due:
            X, y, told = map(stacked, zip(*self._stream[: t + 1], strict=True))
            self.model.fit(X[told], check_labels(y[told], told.sum()))
            self._is_fitted = True

    def predict(self, t: int) -> np.ndarray:
        if self._is_fitted:
            return super().predict(t)
        return np.full(len(self._stream[t].y), self._first)


def enter(name: str, learner: Any, stream: Stream, classes: np.ndarray) -> Contestant:
    if hasattr(learner, "partial_fit"):
        return Contestant(learner, stream, classes)
    if hasattr(learner, "fit") and hasattr(learner, "predict"):
        return TrainedOnce(learner, stream, classes)
    if is_river_classifier(learner):
        return Contestant(River(learner), stream, classes)
    raise ValueError(
        f"{name!r} is not a classifier: it has no partial_fit, no fit with predict, and is not one "
        "of river's. Pass a dict such as {'ours': DriftSVM(), 'theirs': SGDClassifier()}."
    )


def as_matrices(stream: Stream, frozen_after: int = 0) -> Stream:
    """Return the stream with matrices for its texts, or for its DataFrames if it has a schema.

    Scales and idf follow the earlier batches, or else stay those of the first ``frozen_after``.
    """
    if not _has_schema(stream) and not any(is_text(batch.X) for batch in stream):
        return stream
    X = stacked([batch.X for batch in stream])
    steps = edges = np.cumsum([0, *(len(batch.y) for batch in stream)])
    if frozen_after:  # the rest as one batch, which only the first can scale
        steps = np.unique([0, edges[min(frozen_after, len(stream))], edges[-1]])
    if isinstance(X, pd.DataFrame):
        X = encode_table(X, stream.columns, steps)[0]
    if is_text(X):
        X = hashed_ltc(X, steps)
    parts = zip(pairwise(edges), stream, strict=True)
    return Stream((X[a:b], y, labeled) for (a, b), (_, y, labeled) in parts)


def _has_schema(stream: Stream) -> bool:
    return bool(stream.columns) and isinstance(stream[0].X, pd.DataFrame)


def _wants(learner: Any, X: Any, classes: np.ndarray) -> str:
    """Return "rows" if the learner takes batches as they are, or else "texts" or "numbers"."""
    if isinstance(learner, River):
        return learner.wants(X, classes)
    if hasattr(learner, "param_grid") or hasattr(learner, "param_distributions"):
        return _wants(learner.estimator, X, classes)
    if isinstance(learner, Pipeline):
        return _wants(learner.steps[0][1], X, classes)
    if isinstance(learner, ColumnTransformer | FunctionTransformer):
        return "rows"
    if not hasattr(learner, "__sklearn_tags__"):
        return "numbers"
    takes = get_tags(learner).input_tags
    if hasattr(learner, "partial_fit") or not hasattr(learner, "transform"):
        return "rows" if takes.string else "numbers"
    if takes.string and not takes.two_d_array:  # a vectorizer
        return "texts"
    return "rows" if takes.string or takes.categorical else "numbers"


def _texts(X: Any, stream: Stream) -> Any:
    if not isinstance(X, pd.DataFrame):
        return X
    if not (
        names := schema.named(stream.columns, "text") or list(X.select_dtypes(exclude="number"))
    ):
        raise ValueError("A learner begins with a text vectorizer, but the stream has no texts.")
    return schema.joined_texts(X[names])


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
        rows = zip(X.to_dict("records"), X.notna().to_numpy(), strict=True)
        return [dict(compress(row.items(), given)) for row, given in rows]
    if not sparse.issparse(X):
        return [dict(enumerate(row)) for row in np.asarray(X).tolist()]
    lists = X.tolil()
    return [dict(zip(*row, strict=True)) for row in zip(lists.rows, lists.data, strict=True)]


def _steps(model: Any) -> list[Any]:
    """Return the steps of a pipeline, or else the model alone."""
    if not isinstance(steps := getattr(model, "steps", None), dict):
        return [model]
    return [part for step in steps.values() for part in _steps(step)]
