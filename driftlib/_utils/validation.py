"""Checks of parameters and input that the estimators share."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import column_or_1d, validate_data

_ONE_LABEL = "y must hold one label a row. For several tags, train a model for each tag."


def check_integer(name: str, value: Any, minimum: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")


def check_number(
    name: str,
    value: Any,
    *,
    above: float = -np.inf,
    minimum: float = -np.inf,
    maximum: float = np.inf,
) -> None:
    """Refuse anything but a finite number within the given limits."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan
    if not (np.isfinite(number) and number > above and minimum <= number <= maximum):
        limits = {"above": above, "at least": minimum, "at most": maximum}
        wanted = "".join(f", {word} {at:g}" for word, at in limits.items() if np.isfinite(at))
        raise ValueError(f"{name} must be a finite number{wanted}, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if not any(
        value is choice or (isinstance(value, str) and value == choice) for choice in choices
    ):
        close = get_close_matches(str(value), [str(choice) for choice in choices], n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}.{hint}")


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
