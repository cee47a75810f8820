"""What the learners that take one batch at a time have in common."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from driftlib._rows.encoders import Encoder, first_encoder, indexable, n_rows, take
from driftlib._rows.store import Examples, NewRows, Store
from driftlib._utils.estimators import BinaryClassifier, all_or_nothing, forget, signs_of
from driftlib._utils.sharing import digest, shared
from driftlib._utils.validation import check_integer, check_labels, check_weights, merge_classes
from driftlib.learners.batches import check_batch, check_classes, first_judge, joined, rows_by_batch
from driftlib.strategies import History, Strategy, resolve_strategy
from driftlib.text import LtcVectorizer


class ForgottenBatchWarning(UserWarning):
    """Labels came too late to be learned."""


class BatchLearner(BaseEstimator):
    """A learner of texts, matrices or tables, which encodes and remembers them batch by batch."""

    vectorizer: LtcVectorizer | None
    columns: Mapping[str, str] | None
    encoder: Any
    batch_size: int | None
    partial_fit: Callable[..., Any]
    classes_: np.ndarray
    _encoder_: Encoder
    _store_: Store

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        batches: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Start afresh, and learn batch after batch.

        Parameters
        ----------
        X : DataFrame, sequence of str, or matrix
        y : array of shape (n_rows,)
        batches : array of shape (n_rows,), optional
            Each row's batch, as numbers or dates that sort in time order. By default the rows are
            cut in order by ``batch_size``. Without that too they form one batch, within which no
            change is looked for.
        sample_weight : array of shape (n_rows,), optional
            Multiplies the cost of getting a row wrong; 0 leaves the row out.
        """
        forget(self)
        X = indexable(X)
        if not n_rows(X):
            raise ValueError("X is empty; pass at least one text or row.")
        labels = check_labels(y, n_rows(X))
        weights = check_weights(sample_weight, len(labels))
        for rows in rows_by_batch(labels, batches, self.batch_size):
            if weights[rows].any():
                part = X if len(rows) == len(labels) else take(X, rows)
                weighted = {} if sample_weight is None else {"sample_weight": weights[rows]}
                self.partial_fit(part, labels[rows], **weighted)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _examples(
        self, X: Any, y: ArrayLike, classes: Any, batch: int | None, sample_weight: Any
    ) -> Examples:
        """Check and encode the arguments of ``partial_fit``, and take note of their classes."""
        X = indexable(X)
        if not n_rows(X):
            raise ValueError("X is empty; pass at least one text or row, or skip this batch.")
        labels = check_labels(y, n_rows(X))
        weights = check_weights(sample_weight, len(labels))
        binary = not self.__sklearn_tags__().classifier_tags.multi_class
        known = getattr(self, "classes_", None)
        self.classes_ = merge_classes(known, labels, check_classes(classes, labels), binary=binary)
        if not weights.all():
            kept = np.flatnonzero(weights)
            X, labels, weights = take(X, kept), labels[kept], weights[kept]
        self._encoder_ = (
            self._first_encoder(X, labels) if known is None else self._encoder_.taught(X)
        )
        rows = self._encoder_.encode(self, X)
        if known is None:
            self._store_ = Store.empty(self._encoder_.no_rows(rows), labels)
        return Examples(rows, labels, weights, check_batch(batch, self._store_.next_batch))

    def _first_encoder(self, X: Any, labels: np.ndarray) -> Encoder:
        return first_encoder(self, X, labels)

    def _encoded(self, X: Any) -> NewRows:
        check_is_fitted(self)
        return self._encoder_.encode(self, indexable(X))

    def _too_late(self, new: Examples, before: dict[str, Any]) -> Self:
        """Warn, and put back the attributes from ``before`` the rows were looked at."""
        self.__dict__.update(before)
        warnings.warn(
            f"Batch {new.batch} is already forgotten, so its late labels are not learned.",
            ForgottenBatchWarning,
            stacklevel=4,
        )
        return self


class StrategyLearner(BatchLearner):
    """A learner that keeps its batches, and has a strategy weight them."""

    strategy: str | Strategy
    max_batches: int | None
    batch_weights_: np.ndarray

    def _remember(self, *parts: Examples) -> np.ndarray | None:
        """Add rows to one batch, and keep the newest ``max_batches``.

        Return which rows stay, of the old ones with the new ones in their place; None if that
        batch is forgotten.
        """
        if self.max_batches is not None:
            check_integer("max_batches", self.max_batches, minimum=1)
        store = self._store_
        oldest = np.union1d(store.numbers, parts[0].batch)[-(self.max_batches or 0) :][0]
        if parts[0].batch < oldest:
            return None
        for part in parts:
            store = store.added(part)
        self._store_ = store.only(kept := store.batches >= oldest)
        return kept

    def _choose(
        self, part: Store, history_of: Callable[[Store], History]
    ) -> tuple[np.ndarray, Any]:
        """Run the strategy on some or all remembered rows.

        Return its weight for every batch so far, which is 0 for one without such rows, and its fit.
        """
        # Whether a batch is odd depends on all its rows: one cluster's share often has one class.
        store = self._store_
        first = shared(("judge", store.key, digest(store.labels)), lambda: first_judge(store))
        seen = joined(part, first)
        history = history_of(seen)
        fit = history.fit(resolve_strategy(self.strategy).weights(history))
        weights = np.zeros(store.next_batch)
        weights[part.batches] = np.repeat(fit.weights, seen.sizes)
        return weights, fit


class SVMLearner(BinaryClassifier, StrategyLearner):
    """A learner whose strategy weights the batches for the linear SVM."""

    C: float
    solver: str
    estimate: str
    rho: float

    def _history(self, store: Store) -> History:
        signs = signs_of(store.labels, self.classes_)
        return History(store, signs, self.C, self.solver, self.estimate, self.rho)

    def _vectors(self, X: Any) -> Any:
        rows = self._encoded(X)
        return self._vocabulary_source().rows.vectors(rows)

    def _vocabulary_source(self) -> Store:
        """Return the batches whose words are the columns of the fitted weights."""
        return self._store_
