"""What the learners that take one batch at a time have in common."""

import warnings
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from driftlib._rows.containers import indexable, n_rows, take
from driftlib._rows.encoders import Encoder, first_encoder
from driftlib._rows.store import Examples, NewRows, Store
from driftlib._utils.checks import check_integer
from driftlib._utils.estimators import (
    BinaryClassifier,
    all_or_nothing,
    check_labels,
    check_same_order,
    check_weights,
    forget,
    merge_classes,
    signs_of,
)
from driftlib.learners.batches import Name, check_classes, placed, rows_by_batch, rows_by_size
from driftlib.learners.judge import as_judged
from driftlib.learners.time_order import batches_in_time
from driftlib.strategies import AdaptiveWindow, History, Strategy, resolve_strategy
from driftlib.strategies.selection import PAPER_BATCHES
from driftlib.text import LtcVectorizer

_WINDOW_ROWS = 2000  # the least that the adaptive window remembers, however small its batches


class ForgottenBatchWarning(UserWarning):
    """Labels came too late to be learned."""


@dataclass(eq=False, repr=False, kw_only=True)
class BatchLearner(BaseEstimator):
    """A learner of texts, matrices or tables, which encodes and remembers them batch by batch."""

    vectorizer: LtcVectorizer | None = None
    columns: Mapping[str, str] | None = None
    encoder: Any = None
    batch_size: int | None = None
    _reads_phrases = False

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        *,
        batches: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Start afresh, and learn the rows as in time order.

        Without ``batches`` or ``batch_size``, it cuts up to 20 batches of 50 or more rows. But rows
        whose order means nothing form one batch: those that are sorted by class, and those on which
        trial models err evenly from first to last, as they do on shuffled ones.

        Parameters
        ----------
        X : DataFrame, sequence of str, or matrix
        y : array of shape (n_rows,)
        batches : array of shape (n_rows,), optional
            Each row's batch, as numbers, dates, periods or names. Names such as "week 2" or
            "2024-03" go by their numbers, and others in order of appearance.
        sample_weight : array of shape (n_rows,), optional
            Multiplies the cost of getting a row wrong; 0 leaves the row out.
        """
        forget(self)
        check_same_order(X=X, y=y, batches=batches, sample_weight=sample_weight)
        X = indexable(X)
        if not n_rows(X):
            raise ValueError("X is empty; pass at least one text or row.")
        labels = check_labels(y, n_rows(X))
        weights = check_weights(sample_weight, len(labels))
        if batches is not None:
            groups = rows_by_batch(len(labels), batches)
        elif self.batch_size is not None:
            groups = rows_by_size(len(labels), self.batch_size)
        else:
            return self._partial_fit(X, labels, None, None, weights, may_cut=True)
        for batch, rows in groups:
            if weights[rows].any():
                part = take(X, rows), labels[rows], None, batch, weights[rows]
                self._partial_fit(*part, is_newest=True)
        return self

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        *,
        batch: Any = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn one batch.

        Parameters
        ----------
        X : DataFrame, sequence of str, or matrix
        y : array of shape (n_rows,)
        classes : array, optional
            Labels that have yet to come.
        batch : number, date, period or name, optional
            The batch that the rows belong to, as in ``fit``; by default a new one. Late labels join
            their own batch, or bring a warning if it is forgotten. Attributes keep your numbers if
            they are counts, which may skip up to 1,000; other batches they count from 0.
        sample_weight : array of shape (n_rows,), optional
            Multiplies the cost of getting a row wrong; 0 leaves the row out. In DriftClassifier's
            search for changes, all other rows count alike.
        """
        return self._partial_fit(X, y, classes, batch, sample_weight)

    @property
    def batch_sizes_(self) -> np.ndarray:
        """How many rows it remembers of each batch, and so how ``fit(X, y)`` cut them."""
        check_is_fitted(self)
        return np.bincount(self._store_.batches)

    def takes_columns(self) -> bool:
        """Whether it encodes a DataFrame itself, and so has a use for ``columns``."""
        return self.encoder is None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @all_or_nothing
    def _partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: Any,
        batch: Any,
        sample_weight: Any = None,
        *,
        is_newest: bool = False,
        may_cut: bool = False,
        number: int | None = None,
        serials: Any = 0,
        **more: Any,
    ) -> Self:
        """Learn rows of the user's ``batch``, or of the batch whose ``number`` a command gives."""
        self._check_settings()
        check_same_order(X=X, y=y, sample_weight=sample_weight)
        before = dict(vars(self))
        X = self._as_read(X)
        if not n_rows(X):
            raise ValueError("X is empty; pass at least one text or row, or skip this batch.")
        labels = check_labels(y, n_rows(X))
        weights = check_weights(sample_weight, len(labels))
        binary = not self.__sklearn_tags__().classifier_tags.multi_class
        known = getattr(self, "classes_", None)
        named = check_classes(classes, labels)
        self.classes_: np.ndarray = merge_classes(known, labels, named, binary=binary)
        if not weights.all():
            kept = np.flatnonzero(weights)
            X, labels, weights = take(X, kept), labels[kept], weights[kept]
        self._encoder_: Encoder = (
            self._first_encoder(X, labels) if known is None else self._encoder_.taught(X)
        )
        rows = self._encoder_.encode(self, X)
        if known is None:
            self._store_: Store = Store.empty(self._encoder_.no_rows(rows), labels)
            self._batch_names_: dict[Name, int] = {}
            if isinstance(X, pd.DataFrame):
                self.n_features_in_ = X.shape[1]
                if all(isinstance(name, str) for name in X.columns):  # scikit-learn's rule
                    self.feature_names_in_ = np.array(X.columns, dtype=object)
        number = self._number_of(batch, is_newest) if number is None else number
        new = Examples(rows, labels, weights, number, serials)
        if may_cut and (cut := batches_in_time(labels, partial(self._trial, new, X))).any():
            store = self._store_.added(new._replace(batch=cut))
            self._adopt(store, X, np.arange(len(labels)), store.numbers, 0)
            self._batch_names_ = {("number", 0): int(cut[-1])}  # the user's batch 1 is yet to come
        elif not self._learn_batch(new, X, **more):
            self.__dict__.update(before)
            name = number if batch is None else batch
            message = f"Batch {name} is already forgotten, so its late labels are not learned."
            warnings.warn(message, ForgottenBatchWarning, stacklevel=4)
        return self

    def _trial(self, new: Examples, X: Any, trained: np.ndarray, tested: np.ndarray) -> np.ndarray:
        """Have a copy learn some of its first rows, and mark its errors on others."""
        model = copy(self)
        model._learn_batch(self._store_.added(new).examples(trained), take(X, trained))
        return model.predict(take(X, tested)) != new.labels[tested]

    def _number_of(self, batch: Any, is_newest: bool) -> int:
        n_batches = self._store_.next_batch
        number, self._batch_names_, pushes = placed(batch, self._batch_names_, n_batches, is_newest)
        if pushes:
            self._renumber(np.arange(n_batches) + (np.arange(n_batches) >= number))
        return number

    def _renumber(self, numbers: np.ndarray) -> None:
        """Call batch b ``numbers[b]``, to make room for a late one that is about to be learned."""
        self._store_ = replace(self._store_, batches=numbers[self._store_.batches])

    def _remember(self, store: Store, X: Any) -> None:
        """Take a store that has got the rows X. An encoder has seen the first ones already."""
        if X is not None and len(self._store_.labels):
            self._encoder_, store = self._encoder_.refitted(self, store, X)
        self._store_ = store

    def _amend(
        self,
        labels: np.ndarray,
        numbers: np.ndarray,
        X: Any,
        y: np.ndarray,
        batches: np.ndarray,
        serials: np.ndarray,
    ) -> None:
        """Revise the past in one step.

        The remembered rows get these ``labels``, batch b is called ``numbers[b]``, and the rows of
        X, if there are any, join their ``batches``.
        """
        old = self._store_
        store = replace(old, labels=labels, batches=numbers[old.batches])
        self._batch_names_ = {name: int(numbers[at]) for name, at in self._batch_names_.items()}
        since = min([*store.batches[labels != old.labels], *batches, store.batches[-1]])
        order = np.argsort(np.append(store.batches, batches), kind="stable")
        if len(y):
            y, self._encoder_ = check_labels(y, n_rows(X)), self._encoder_.taught(X)
            store = store.added(Examples(self._encoded(X), y, np.ones(len(y)), batches, serials))
        self.classes_ = merge_classes(self.classes_, store.labels, binary=False)
        self._adopt(store, X, order, numbers, int(since))

    def _widen(self, width: int) -> None:
        """Add columns of zeros to the matrix that it has learned, and fit again."""
        store, old = self._store_, self._store_.rows.numbers
        assert old is not None
        wider = sparse.csr_matrix((old.data, old.indices, old.indptr), (old.shape[0], width))
        self.n_features_in_, order = width, np.arange(old.shape[0])
        numbers = np.arange(store.next_batch)
        store = replace(store, rows=replace(store.rows, numbers=wider, key=b""))
        self._adopt(store, [], order, numbers, numbers[-1])

    def _adopt(
        self, store: Store, X: Any, order: np.ndarray, numbers: np.ndarray, since: int
    ) -> None:
        """Fit to an amended store. ``order`` picks its rows from the earlier ones and then X's."""
        raise NotImplementedError

    def _check_settings(self) -> None:
        """Refuse a parameter that makes no sense."""

    def _learn_batch(self, new: Examples, X: Any) -> bool:
        """Store and learn the rows, which came as X. Return False if their batch is forgotten."""
        raise NotImplementedError

    def _first_encoder(self, X: Any, labels: np.ndarray) -> Encoder:
        return first_encoder(self, X, labels)

    def _encoded(self, X: Any) -> NewRows:
        check_is_fitted(self)
        return self._encoder_.encode(self, self._as_read(X))

    def _as_read(self, X: Any) -> Any:
        """A loaded model of a file has a reader, which takes X as the commands take that file."""
        return self._reader_(indexable(X)) if hasattr(self, "_reader_") else indexable(X)


@dataclass(eq=False, repr=False)
class StrategyLearner(BatchLearner):
    """A learner that keeps its batches, and has a strategy weight them."""

    strategy: str | Strategy = "adaptive_window"
    _: KW_ONLY
    max_batches: int | str | None = "auto"
    batch_weights_: np.ndarray = field(init=False)

    def _learn_batch(self, new: Examples, X: Any, unlabeled: Examples | None = None) -> bool:
        store = self._store_
        oldest = self._oldest(np.append(store.batches, [new.batch] * new.rows.size))
        if new.batch < oldest:
            return False
        order = np.argsort(np.append(store.batches, [new.batch] * new.rows.size), kind="stable")
        store = store.added(new)
        order = order[store.batches >= oldest]
        store = store.added(unlabeled) if unlabeled else store
        self._remember(store.only(store.batches >= oldest), X)
        self._refit(X, order)
        return True

    def _adopt(
        self, store: Store, X: Any, order: np.ndarray, numbers: np.ndarray, since: int
    ) -> None:
        kept = store.batches >= self._oldest(store.batches)
        self._store_ = store.only(kept)
        self._refit(X, order[kept])

    def _oldest(self, batches: np.ndarray) -> int:
        """Return the oldest batch to remember, given the batch of each row."""
        numbers = np.unique(batches)
        if self.max_batches == "auto" and type(resolve_strategy(self.strategy)) is AdaptiveWindow:
            return min(numbers[-PAPER_BATCHES:][0], np.sort(batches)[-_WINDOW_ROWS:][0])
        if self.max_batches in ("auto", None):
            return numbers[0]
        check_integer("max_batches", self.max_batches, minimum=1)
        return numbers[-int(self.max_batches or 0) :][0]

    def _refit(self, X: Any, order: np.ndarray) -> None:
        """Fit to the store. ``order`` picks its rows from the earlier ones followed by X's."""
        raise NotImplementedError

    def _choose(
        self, part: Store, history_of: Callable[[Store], History]
    ) -> tuple[np.ndarray, Any]:
        """Run the strategy on some or all remembered rows.

        Return its weight for every batch so far, which is 0 for one without such rows, and its fit.
        """
        seen = as_judged(part, self._store_, history_of)
        history = history_of(seen)
        fit = history.fit(resolve_strategy(self.strategy).weights(history))
        weights = np.zeros(self._store_.next_batch)
        weights[part.batches] = np.repeat(fit.weights, seen.sizes)
        return weights, fit


@dataclass(eq=False, repr=False)
class SVMLearner(BinaryClassifier, StrategyLearner):
    """A learner whose strategy weights the batches for the linear SVM."""

    C: float = 1000.0
    solver: str = "auto"
    _: KW_ONLY
    estimate: str = "xi_alpha"
    rho: float = 1.0
    _coef_: np.ndarray = field(init=False)
    _intercept_: Any = field(init=False)
    # The chosen batches, if the fitted weights have a column for their words only.
    _window_: Store | None = field(init=False, default=None)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return w·x + b for each text or row."""
        return self._vectors(X) @ self._coef_ + self._intercept_

    def _history(self, store: Store) -> History:
        signs = signs_of(store.labels, self.classes_)
        return History(store, signs, self.C, self.solver, self.estimate, self.rho)

    def _vectors(self, X: Any) -> Any:
        rows = self._encoded(X)
        return (self._window_ or self._store_).rows.vectors(rows)
