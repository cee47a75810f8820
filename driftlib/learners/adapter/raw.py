"""Texts and tables as they came, for a Pipeline that encodes them itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags

from driftlib._rows import columns
from driftlib._rows.encoders import Encoder
from driftlib._rows.store import NewRows
from driftlib._utils.cells import clean, listing, reads_as_text
from driftlib._utils.validation import check_texts, is_text


def encodes_itself(estimator: Any) -> bool:
    """Whether the first thing that sees X is a text vectoriser or a ColumnTransformer."""
    if isinstance(estimator, Pipeline):
        return encodes_itself(estimator.steps[0][1])
    if isinstance(estimator, FeatureUnion):
        return any(encodes_itself(part) for _, part in estimator.transformer_list)
    if not hasattr(estimator, "__sklearn_tags__"):  # such as "passthrough"
        return False
    if getattr(estimator, "estimator", None) is not None:  # such as a grid search
        return encodes_itself(estimator.estimator)
    takes = get_tags(estimator).input_tags
    return isinstance(estimator, ColumnTransformer) or (takes.string and not takes.two_d_array)


@dataclass(frozen=True)
class Raw(Encoder):
    """The store learns only which rows are blank. The learner keeps the rows beside it."""

    like: Any  # the first batch, cut to no rows
    telling: Any = None  # the places of a table's texts; a row without those is blank

    @classmethod
    def of(cls, X: Any) -> "Raw":
        if is_text(X):
            return cls(np.zeros(0, dtype=object))
        X = X if isinstance(X, pd.DataFrame) else _as_array(X)
        strings = ([c for c in cells if isinstance(c, str)] for cells in np.asarray(X, object).T)
        texts = [
            at
            for at, own in enumerate(strings)
            if own and reads_as_text(own, len({*own}) / len(own))
        ]
        return cls(X[:0].copy(), texts)

    def rows(self, X: Any) -> Any:
        """Return X in the form of the first batch."""
        if isinstance(self.like, pd.DataFrame):
            names = [str(name) for name in self.like.columns]
            if not isinstance(X, pd.DataFrame):
                raise ValueError(f"X must be a DataFrame with the columns {listing(names, 40)}.")
            found = columns.positions(X, dict.fromkeys(names))
            return X.iloc[:, found].set_axis(self.like.columns, axis=1)
        if self.like.ndim == 1:
            return np.array(check_texts(X), dtype=object)
        if (X := _as_array(X)).shape[1] != self.like.shape[1]:
            raise ValueError(f"X has {X.shape[1]} columns, but had {self.like.shape[1]} at first.")
        return X

    def encode(self, learner: Any, X: Any) -> NewRows:
        cells = pd.DataFrame(self.rows(X)).to_numpy(dtype=object)
        cells = cells[:, self.telling or slice(None)]
        return NewRows.of_matrix([[float(any(map(clean, row)))] for row in cells])

    def inserted(self, kept: Any, place: int, X: Any) -> Any:
        """Return the kept rows, if any, with those of X at this place among them."""
        new = self.rows(X)
        parts = [new] if kept is None else [kept[:place], new, kept[place:]]
        if isinstance(new, pd.DataFrame):
            return pd.concat([part for part in parts if len(part)], ignore_index=True).copy()
        return np.concatenate(parts)


def _as_array(X: Any) -> np.ndarray:
    array = X.toarray() if sparse.issparse(X) else np.asarray(X)
    if array.ndim != 2:
        raise ValueError("X must hold a text, or a row of a table, for each example.")
    return array
