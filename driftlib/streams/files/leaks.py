"""Columns that give the label away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

_SAMPLE_ROWS = 5_000
_COMMON_NUMBER = 0.02  # of the rows
_LEAST_EXPECTED = 10  # disagreements; to have none of fewer may be chance
_MOST_LEFT = 0.05  # of the disagreements that chance would give


def leaking(frame: pd.DataFrame, y: np.ndarray) -> Iterator[str]:
    """Yield the columns in which rows of one value nearly always share their label.

    Rare values count as one, so a refund that is blank or 0 in just one class is found too.
    """
    # Shuffled, since neighbours in the file often share a label anyway.
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~pd.isna(y)))[:_SAMPLE_ROWS]
    labels = pd.factorize(y[rows])[0]
    chance = 1 - np.sum((np.bincount(labels) / len(rows)) ** 2)
    for name, column in frame.select_dtypes([float, "category"]).items():
        values = pd.factorize(column.iloc[rows], use_na_sentinel=False)[0]
        least = max(2, _COMMON_NUMBER * len(rows) * (column.dtype.kind == "f"))
        values[np.bincount(values)[values] < least] = -1
        order = np.argsort(values, kind="stable")
        differ = (np.diff(labels[order]) != 0)[np.diff(values[order]) == 0]
        expected = chance * len(differ)
        if expected >= _LEAST_EXPECTED and differ.sum() <= _MOST_LEFT * expected:
            yield str(name)
