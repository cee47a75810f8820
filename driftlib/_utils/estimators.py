"""What the estimators have in common, and their checks of X and y."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import wraps
from itertools import pairwise
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import column_or_1d, validate_data

Method = TypeVar("Method", bound=Callable[..., Any])

_INDEXED = pd.DataFrame | pd.Series
_ONE_LABEL = "y must hold one label a row. For several tags, train a model for each tag."


class Classifier(ClassifierMixin, BaseEstimator):
    """scikit-learn's classifier, but never pairing rows that pandas would not."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the rows that are predicted rightly."""
        check_same_order(X=X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)


class BinaryClassifier(Classifier):
    """A classifier of dense or sparse rows, whose positive scores mean ``classes_[1]``."""

    classes_: np.ndarray
    decision_function: Callable[..., np.ndarray]

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of each row."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags


def all_or_nothing(method: Method) -> Method:
    """Put the estimator's attributes back if the method fails or is interrupted.

    The method must replace attributes, and not change their values in place.
    """

    @wraps(method)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(Method, guarded)


def forget(estimator: BaseEstimator) -> None:
    """Remove everything that was learned: the attributes whose name ends in an underscore."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)


def signs_of(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return +1 for ``classes[1]`` and −1 for ``classes[0]``, which may be the only class."""
    return np.where(labels == classes[0], -1.0, 1.0)


def is_text(X: Any) -> bool:
    """Whether X is meant as one text per row, rather than as a matrix."""
    if isinstance(X, str | bytes):
        raise ValueError("X is one string; pass a list of texts, such as [text].")
    if sparse.issparse(X) or getattr(X, "ndim", 1) != 1 or not isinstance(X, Collection):
        return False
    return any(isinstance(row, str) for row in X)


def check_texts(X: Any) -> list[str]:
    if isinstance(X, str | bytes):
        raise ValueError("X is one string; pass a list of texts, such as [text].")
    if sparse.issparse(X) or getattr(X, "ndim", 1) != 1 or not isinstance(X, Iterable):
        raise ValueError("X must hold one text per row; pass a list of strings or one column.")
    texts = list(X)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(
                f"X must hold texts, but row {row} is of type {type(text).__name__}. "
                "Use '' for a missing text."
            )
    return texts


def check_matrix(estimator: Any, X: Any, reset: bool) -> Any:
    """Return X as a finite float matrix, dense or CSR, with the columns that the estimator knows.

    With ``reset`` the estimator takes note of the columns instead. Sparse input is copied.
    """
    if is_text(X):
        raise ValueError(
            f"X holds texts, but this {type(estimator).__name__} takes a matrix of numbers. "
            "LtcVectorizer turns texts into one."
        )
    if isinstance(X, Iterator):
        raise ValueError("X is an iterator; pass list(X).")
    try:
        return validate_data(
            estimator, X, reset=reset, accept_sparse="csr", dtype=float, copy=sparse.issparse(X)
        )
    except ValueError as error:
        if "could not convert string" not in str(error):
            raise
        raise ValueError(
            "X is a table with strings in it. Pass texts as one column, such as frame['body']. "
            "DriftClassifier and DriftSVM also take a DataFrame, if their first batch was one."
        ) from error


def check_same_order(**given: Any) -> None:
    """Refuse pandas objects with one index in two orders: either order might be the one meant."""
    indexes = {name: it.index for name, it in given.items() if isinstance(it, _INDEXED)}
    for (name, index), (other, theirs) in pairwise(indexes.items()):
        if not index.equals(theirs) and index.isin(theirs).all() and theirs.isin(index).all():
            raise ValueError(
                f"{name} and {other} have the same index in different orders. Pass "
                f"{other}.loc[{name}.index] to pair them by it, or {other}.to_numpy() by position."
            )


def as_labels(y: Any) -> np.ndarray:
    """Copy y to an array without turning numbers or NaN among strings into strings."""
    try:
        labels = np.array(y)
    except ValueError:  # lists of different lengths
        raise ValueError(_ONE_LABEL) from None
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        objects = np.array(y, dtype=object)
        if not all(isinstance(label, str) for label in objects.flat):
            return objects
    return labels


def check_labels(y: Any, n_rows: int) -> np.ndarray:
    """Return a copy of y as one known class label per row."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    labels = as_labels(y)
    if labels.ndim == 2 and labels.shape[1] > 1:
        raise ValueError(f"y should be a 1d array, not of shape {labels.shape}. {_ONE_LABEL}")
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if len(labels) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has {len(labels)} labels.")
    if pd.isna(labels).any():
        raise ValueError("y contains NaN or None; leave out the rows that have no label.")
    if labels.dtype == object and not all(isinstance(label, str) for label in labels):
        if any(isinstance(label, list | tuple | set | np.ndarray) for label in labels):
            raise ValueError(_ONE_LABEL)
        if any(isinstance(label, str) for label in labels):
            raise ValueError("Unknown label type: y mixes strings with other values.")
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "c":
        raise ValueError("Complex data not supported: a classifier needs classes.")
    whole = labels.dtype.kind != "f" or (np.isfinite(labels) & (labels == np.rint(labels))).all()
    if not whole:
        raise ValueError("Unknown label type: y is continuous, but a classifier needs classes.")
    return labels


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    weights = np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero; at least one must be positive.")
    return weights


def merge_classes(*groups: Any, binary: bool = True) -> np.ndarray:
    """Return the sorted union of the groups of labels that are not None."""
    arrays = [np.asarray(group) for group in groups if group is not None and len(group)]
    if len({isinstance(array[0], str) for array in arrays}) > 1:
        raise ValueError("The labels mix strings with other values; keep to one kind.")
    classes = np.unique(np.concatenate(arrays))
    if binary and len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported, but there are {len(classes)} labels, "
            f"such as {classes[:3].tolist()}. Pick one class as positive, or use DriftClassifier."
        )
    return classes
