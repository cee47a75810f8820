"""Training a user's classifier on weighted rows, whatever it accepts."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from driftlib._rows.encoders import take
from driftlib._rows.store import Store

_NEGLIGIBLE = 1e-8  # of the largest weight, as for the SVM
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over any stretch of rows
_NARROW = 100  # columns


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
