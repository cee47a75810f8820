"""Trains a user's classifier on weighted rows, with cross-validation in place of ξα."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from driftlib._rows.containers import take
from driftlib._rows.store import Store
from driftlib._utils.estimators import signs_of
from driftlib.strategies import Fit, History
from driftlib.svm.estimates import Estimate, summarize

_NEGLIGIBLE = 1e-8  # of the largest weight, as for the SVM
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over any stretch of rows
_NARROW = 100  # columns


class ValidatedHistory(History):
    """Answers a strategy's questions about a classifier, on the rows X of a store."""

    def __init__(self, estimator: Any, X: Any, classes: np.ndarray, n_folds: int, store: Store):
        self.estimator, self.X, self.store, self.classes = estimator, X, store, classes
        self.sizes, self.ages = store.sizes, np.arange(len(store.sizes))[::-1]
        self.newest = np.flatnonzero(store.batches == store.batches[-1])
        # Dealing out each class in turn gives stratified folds, and needs no seed.
        by_class = self.newest[np.argsort(store.labels[self.newest], kind="stable")]
        self.folds = [by_class[first::n_folds] for first in range(min(n_folds, len(by_class)))]
        self._validated: dict[bytes, ValidatedFit] = {}

    def fit(self, weights: ArrayLike) -> "ValidatedFit":
        weights = self._checked(weights)
        return self._validated.setdefault(weights.tobytes(), ValidatedFit(weights, self))

    def _clearly_worse(self, weights: ArrayLike, best: Fit) -> bool:
        return self.fit(weights).errs_more_than(best.estimate.flagged.sum())

    def model(self, weights: np.ndarray, without: Any = ()) -> Any:
        row_weights = self.store.weights * np.repeat(weights, self.sizes)
        row_weights[list(without)] = 0
        if not row_weights.any():
            raise ValueError("No row is left to train on.")
        return trained(self.estimator, self.X, self.store.labels, row_weights)

    def wrong(self, model: Any, rows: np.ndarray) -> np.ndarray:
        return model.predict(take(self.X, rows)) != self.store.labels[rows]


class ValidatedFit(Fit):
    """The classifier that one choice of batch weights gives. Nothing is trained until needed."""

    def __init__(self, weights: np.ndarray, problem: ValidatedHistory):
        self.weights, self._problem = weights, problem
        self._errors: list[np.ndarray] = []  # for each fold so far, the rows that it got wrong

    @cached_property
    def model(self) -> Any:
        return self._problem.model(self.weights)

    @cached_property
    def estimate(self) -> Estimate:
        problem = self._problem
        self.errs_more_than(np.inf)
        flagged = np.isin(problem.newest, np.concatenate(self._errors))
        if len(problem.classes) > 2:
            return Estimate(float(flagged.mean()), np.nan, np.nan, flagged)
        return summarize(flagged, signs_of(problem.store.labels[problem.newest], problem.classes))

    @cached_property
    def batch_errors(self) -> np.ndarray:
        sizes = self._problem.sizes
        wrong = self._problem.wrong(self.model, np.arange(sizes.sum()))
        return np.add.reduceat(wrong, np.cumsum(sizes) - sizes, dtype=int) / sizes

    def errs_more_than(self, limit: float) -> bool:
        """Go through the folds, but no further than it takes to tell."""
        problem = self._problem
        for fold in problem.folds[len(self._errors) :]:
            if sum(map(len, self._errors)) > limit:
                break
            try:
                self._errors.append(fold[problem.wrong(problem.model(self.weights, fold), fold)])
            except ValueError:
                # Too few rows for this classifier. Any other fault recurs in the final fit.
                self._errors.append(fold)
        return sum(map(len, self._errors)) > limit


def wants_dense(estimator: Any, X: sparse.csr_matrix) -> bool:
    """Dense rows also suit a sparse-minded classifier, unless they are wide and mostly zeros."""
    like_words = X.shape[1] > _NARROW and X.nnz < X.shape[0] * X.shape[1] / 4
    return not (like_words and get_tags(estimator).input_tags.sparse)


def without_blanks(store: Store, blank: np.ndarray) -> Store:
    """Leave blank texts out of training, unless they agree on a label or are all there is.

    They teach nothing then, and as rows of zeros they are the nearest neighbours of most texts.
    """
    if len(np.unique(store.labels[blank])) < 2:
        return store
    return replace(store, weights=store.weights * np.where(blank, _NEGLIGIBLE**2, 1))


def trained(estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> Any:
    """Return a copy of the estimator, fitted to the rows that have weight."""
    argument = _weight_argument(estimator)
    if argument is None:
        # Keeping a share w of the rows gives, on average, the same loss as weighting them by w.
        weights = 1.0 * (np.arange(1, len(y) + 1) * _GOLDEN % 1 < weights / weights.max())
    rows = np.flatnonzero(weights > _NEGLIGIBLE * weights.max())
    X, y, weights = take(X, rows), y[rows], weights[rows]
    if (y == y[0]).all() or 0 in X.shape:  # most classifiers refuse one class, or no column
        return DummyClassifier().fit(X, y, weights)
    weighted = {argument: weights} if argument and (weights != 1).any() else {}
    with config_context(enable_metadata_routing=False):  # which forbids step__sample_weight
        return clone(estimator).fit(X, y, **weighted)


def _weight_argument(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := _weight_argument(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
