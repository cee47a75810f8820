"""Hand each kind of learner a stream's batches, in the form that it takes."""

from inspect import signature
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from driftlib._rows import schema
from driftlib._rows.containers import stacked
from driftlib._rows.matrices import encode_table, hashed_ltc
from driftlib._utils.cells import key
from driftlib._utils.estimators import check_labels, is_text
from driftlib._utils.inspection import scores_by_class, takes_counts
from driftlib._utils.sharing import shared
from driftlib.evaluation.river_models import River, is_river_classifier
from driftlib.learners.base import BatchLearner
from driftlib.streams.stream import Stream


class Contestant:
    """A fresh copy of a learner that has ``partial_fit``, and the stream as it takes it."""

    def __init__(self, learner: Any, stream: Stream, classes: np.ndarray, frozen_after: int = 0):
        are_counts, first = takes_counts(learner), _first_step(learner)
        stream = stream._unencoded() if are_counts else stream
        self.model, self.classes, self._stream = clone(learner), classes, stream
        self.learned: list[int] = []
        if isinstance(first, FrozenEstimator):
            self._stream = _as_trained(first.estimator, stream)
        elif (form := _wants(learner, stream[0].X, classes)) == "numbers":
            self._stream = shared(
                ("matrices", stream, frozen_after, are_counts),
                lambda: as_matrices(stream, frozen_after, scale=not are_counts),
            )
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

    def batch_weights(self) -> np.ndarray:
        """Return the weight of each of the last batches that it learned, if it has any."""
        return np.atleast_2d(getattr(self.model, "batch_weights_", [])).mean(axis=0)

    def predict(self, t: int) -> np.ndarray:
        label = self.model.transduce if hasattr(self.model, "transduce") else self.model.predict
        return np.asarray(label(self._stream[t].X))

    def scores(self, t: int, predicted: np.ndarray) -> np.ndarray:
        """Return a column per class: probabilities, or decision values, or else the predictions."""
        known = np.asarray(getattr(self.model, "classes_", ())).tolist()
        if len(known) > 1 and hasattr(self.model, "predict_proba"):
            own, lowest = np.asarray(self.model.predict_proba(self._stream[t].X)), 0.0
        elif len(known) > 1 and hasattr(self.model, "decision_function"):
            own, lowest = scores_by_class(self.model, self._stream[t].X), -np.inf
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


class Frozen(Contestant):
    """A model that its owner has fitted. It only predicts."""

    def __init__(self, learner: Any, stream: Stream, classes: np.ndarray):
        super().__init__(learner, stream, classes)
        own = np.asarray(getattr(learner, "classes_", classes)).tolist()
        if not {*own} & {*classes.tolist()}:
            raise ValueError(
                f"The frozen model predicts {own[:5]}, but the stream's labels are "
                f"{classes[:5].tolist()}. Give the stream the labels that the model knows."
            )

    def learn(self, t: int) -> None:
        self.learned.append(t)

    def batch_weights(self) -> np.ndarray:
        return np.zeros(0)


def enter(name: str, learner: Any, stream: Stream, classes: np.ndarray) -> Contestant:
    last = learner[-1] if isinstance(learner, Pipeline) else learner
    if isinstance(last, FrozenEstimator):
        return Frozen(learner, stream, classes)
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


def as_matrices(stream: Stream, frozen_after: int = 0, scale: bool = True) -> Stream:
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
        X = encode_table(X, stream.columns, steps, scale)[0]
    if is_text(X):
        X = hashed_ltc(X, steps)
    parts = zip(pairwise(edges), stream, strict=True)
    return Stream((X[a:b], y, labeled) for (a, b), (_, y, labeled) in parts)


def _as_trained(model: Any, stream: Stream) -> Stream:
    """Return the stream with the columns, texts or numbers that a fitted model was trained on."""
    raw, names = stream._unencoded(), getattr(model, "feature_names_in_", None)
    X = raw[0].X
    if hasattr(model, "_reader_") or (isinstance(model, BatchLearner) and names is not None):
        return raw  # it finds its columns itself
    if isinstance(X, pd.DataFrame) and names is not None:
        return Stream((schema.select(X, names), y, labeled) for X, y, labeled in raw)
    form = _wants(model, X, np.zeros(0))
    if form != "numbers" and not hasattr(model, "n_features_in_"):
        if len(schema.named(raw.columns, "text")) < 2:
            return Stream((_texts(X, raw), y, labeled) for X, y, labeled in raw)
    elif raw is stream and {*stream.columns.values()} <= {"number"}:
        if form == "numbers" and isinstance(X, pd.DataFrame):
            return Stream((X.to_numpy(), y, labeled) for X, y, labeled in stream)
        return stream
    raise ValueError(
        "The frozen model does not name its columns, so it may not get those that it was trained "
        "on. Read just its one text, or its numbers with read_stream(..., encode=False); or pass "
        "Stream(stream) to hand it these batches as they are."
    )


def _first_step(learner: Any) -> Any:
    """Return the part of a learner that sees X first."""
    if isinstance(learner, FrozenEstimator):
        return learner
    if isinstance(learner, Pipeline):
        return _first_step(learner.steps[0][1])
    inner = getattr(learner, "encoder", None), getattr(learner, "estimator", None)
    if hasattr(learner, "param_grid") or hasattr(learner, "param_distributions"):
        return _first_step(learner.estimator)
    firsts = (_first_step(part) for part in inner if part is not None)
    return next((part for part in firsts if isinstance(part, FrozenEstimator)), learner)


def _has_schema(stream: Stream) -> bool:
    return bool(stream.columns) and isinstance(stream[0].X, pd.DataFrame)


def _wants(learner: Any, X: Any, classes: np.ndarray) -> str:
    """Return "rows" if the learner takes batches as they are, or else "texts" or "numbers"."""
    if isinstance(learner, River):
        return learner.wants(X, classes)
    learner = _first_step(learner)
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
