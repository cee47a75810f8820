"""Count, pick and stack rows, whatever holds them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from driftlib._utils.estimators import is_text


def indexable(X: Any) -> Any:
    """Return X in a form that :func:`n_rows` and :func:`take` understand."""
    if isinstance(X, Iterator):
        raise ValueError("X is an iterator; pass list(X).")
    if sparse.issparse(X):
        return sparse.csr_matrix(X)
    if hasattr(X, "to_pandas"):  # polars and Arrow
        return X.to_pandas()
    if isinstance(X, list | pd.DataFrame | pd.Series):
        return X
    return list(X) if is_text(X) else np.asarray(X)


def n_rows(X: Any) -> int:
    if not getattr(X, "shape", True):
        raise ValueError(f"X must hold a text or a row for each example, not {X.item()!r}.")
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take(X: Any, rows: np.ndarray) -> Any:
    if isinstance(X, list):
        return [X[row] for row in rows]
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def stacked(parts: Sequence[Any]) -> Any:
    if all(isinstance(part, pd.DataFrame | pd.Series) for part in parts):
        return pd.concat(parts, ignore_index=True)
    if any(isinstance(part, list) for part in parts):
        return [*chain(*parts)]
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
