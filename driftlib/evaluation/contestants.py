"""Hand each kind of learner a stream's batches, in the form that it takes."""

from collections.abc import Callable, Sequence
from inspect import signature
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from driftlib._rows.columns import TEXT_COLUMNS, joined_texts
from driftlib._rows.hashing import HashedLtc
from driftlib._rows.matrices import encode_table
from driftlib._utils.validation import check_labels, is_text
from driftlib.evaluation.river_adapter import River, is_river_classifier
from driftlib.streams.stream import Stream


class Contestant:
    """A fresh copy of a learner that has ``partial_fit``.

    ``matrices`` returns :func:`as_matrices` of the stream, which the contestants share.
    """

    def __init__(
        self, learner: Any, stream: Stream, classes: np.ndarray, matrices: Callable[[], Stream]
    ):
        self.model, self.classes = clone(learner), classes
        self.learned: list[int] = []
        form = _wants(learner, stream[0].X, classes)
        self._stream = matrices() if form == "numbers" else stream
        if form == "texts":
            self._stream = Stream((_texts(X), y, labeled) for X, y, labeled in stream)
        hashes = form == "numbers" and any(is_text(batch.X) for batch in self._stream)
        self._hasher = HashedLtc() if hashes else None

    def learn(self, t: int) -> None:
        X, y, labeled = self._stream[t]
        X, accepts = self._to_learn(X), signature(self.model.partial_fit).parameters
        options = {"classes": self.classes} if "classes" in accepts else {}
        if "X_unlabeled" in accepts and not labeled.all():
            options["X_unlabeled"] = X[~labeled]
        self.model.partial_fit(X[labeled], check_labels(y[labeled], labeled.sum()), **options)
        self.learned.append(t)

    def predict(self, t: int) -> np.ndarray:
        label = self.model.transduce if hasattr(self.model, "transduce") else self.model.predict
        return np.asarray(label(self._to_predict(t)))

    def scores(self, t: int, predicted: np.ndarray) -> np.ndarray:
        """Return a column per class: probabilities, or decision values, or else the predictions."""
        known = np.asarray(getattr(self.model, "classes_", ())).tolist()
        if len(known) < 2:
            return predicted[:, None] == self.classes
        if hasattr(self.model, "predict_proba"):
            own, lowest = np.asarray(self.model.predict_proba(self._to_predict(t))), 0.0
        elif hasattr(self.model, "decision_function"):
            own, lowest = np.asarray(self.model.decision_function(self._to_predict(t))), -np.inf
            own = np.column_stack([-own, own]) if own.ndim == 1 else own
        else:
            return predicted[:, None] == self.classes
        by_class, never_seen = dict(zip(known, own.T, strict=False)), np.full(len(own), lowest)
        return np.column_stack([by_class.get(name, never_seen) for name in self.classes.tolist()])

    def _to_learn(self, X: Any) -> Any:
        if self._hasher:
            self._hasher.learn(X)
        return self._hasher.transform(X) if self._hasher else X

    def _to_predict(self, t: int) -> Any:
        X = self._stream[t].X
        return self._hasher.transform(X) if self._hasher else X


class TrainedOnce(Contestant):
    """A learner that has only ``fit``: fitted as soon as it is told two classes, and never again.

    Until then it predicts the one class that it knows.
    """

    def __init__(self, learner: Any, stream: Stream, classes: np.ndarray):
        self._first = next(y[labeled][0] for _, y, labeled in stream if labeled.any())
        has_another = ((y[labeled] != self._first).any() for _, y, labeled in stream)
        self._due = next((t for t, found in enumerate(has_another) if found), len(stream))
        self._is_fitted = False
        # Its scales and idf must grow as stale as the model.
        super().__init__(learner, stream, classes, lambda: as_matrices(stream, self._due + 1))

    def learn(self, t: int) -> None:
        self.learned.append(t)
        if t == self._due:
            batches = [self._stream[past] for past in self.learned]
            X = self._to_learn(_stacked([batch.X for batch in batches]))
            y = np.concatenate([batch.y[batch.labeled] for batch in batches])
            told = np.concatenate([batch.labeled for batch in batches])
            self.model.fit(X[told], check_labels(y, len(y)))
            self._is_fitted = True

    def predict(self, t: int) -> np.ndarray:
        if self._is_fitted:
            return super().predict(t)
        return np.full(len(self._stream[t].y), self._first)


def checked_learner(name: str, learner: Any) -> Any:
    """Return the learner with scikit-learn's calls."""
    if hasattr(learner, "partial_fit") or (hasattr(learner, "fit") and hasattr(learner, "predict")):
        return learner
    if is_river_classifier(learner):
        return River(learner)
    raise ValueError(
        f"{name!r} is not a classifier: it has no partial_fit, no fit with predict, and is not one "
        "of river's. Pass a dict such as {'ours': DriftSVM(), 'theirs': SGDClassifier()}."
    )


def as_matrices(stream: Stream, frozen_after: int | None = None) -> Stream:
    """Return the stream with matrices, or bare texts, for the DataFrames of ``read_stream``.

    The scales follow the earlier batches, or else stay those of the first ``frozen_after``.
    """
    frames = [batch.X for batch in stream]
    if not all(TEXT_COLUMNS in getattr(X, "attrs", ()) for X in frames):
        return stream
    edges = np.cumsum([0, *map(len, frames)])
    steps = edges
    if frozen_after is not None:  # the rest as one batch, which only the first can scale
        steps = np.unique([0, edges[min(frozen_after, len(frames))], edges[-1]])
    X = encode_table(pd.concat(frames), steps)[0]
    parts = zip(pairwise(edges), stream, strict=True)
    return Stream((X[a:b], y, labeled) for (a, b), (_, y, labeled) in parts)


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


def _texts(X: Any) -> Any:
    if not isinstance(X, pd.DataFrame):
        return X
    if not (names := X.attrs.get(TEXT_COLUMNS) or list(X.select_dtypes(exclude="number"))):
        raise ValueError("A learner begins with a text vectorizer, but the stream has no texts.")
    return joined_texts(X[names])


def _stacked(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], pd.DataFrame):
        return pd.concat(parts)
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
