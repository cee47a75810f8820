"""From ``(features, label)`` pairs, as river gives them, to X and y. river is not imported."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction import DictVectorizer

from driftlib._rows.columns import TEXT_COLUMNS, kind_of
from driftlib._utils.validation import check_integer

_MOST_UNCOUNTED_ROWS = 1_000_000  # a plain iterator does not say whether it ends
_ADVICE = "Say how many rows to take, as in Stream.from_river(dataset, 500, n_rows=20_000)."


def read_records(dataset: Any, n_rows: int | None) -> tuple[Any, list[Any]]:
    """Return a DataFrame, texts or a sparse matrix, and the labels."""
    pairs = _pairs(dataset, n_rows)
    if not pairs:
        raise ValueError("The dataset has no rows. An iterator such as take(n) works only once.")
    rows, labels = map(list, zip(*pairs, strict=True))
    if all(isinstance(row, str) for row in rows):
        return rows, labels
    if any(isinstance(row, str) for row in rows):
        raise ValueError("The dataset mixes bare texts with dicts of features; keep to one kind.")
    if getattr(dataset, "sparse", False):  # a column for each of its features would fill the memory
        return DictVectorizer(sort=False).fit_transform(rows), labels
    frame = pd.DataFrame({name: _typed(column) for name, column in pd.DataFrame(rows).items()})
    if frame.empty:
        raise ValueError("The dataset's rows have no features.")
    frame.attrs[TEXT_COLUMNS] = [name for name, kind in frame.dtypes.items() if kind == np.object_]
    return frame, labels


def _pairs(dataset: Any, n_rows: int | None) -> list[tuple[Any, Any]]:
    if isinstance(dataset, str) or not isinstance(dataset, Iterable):
        raise ValueError(
            f"dataset must yield (features, label) pairs, as river's SEA() does, not {dataset!r}."
        )
    if n_rows is not None:
        check_integer("n_rows", n_rows, minimum=1)
    elif _is_endless(dataset):
        raise ValueError(f"{type(dataset).__name__} never ends. {_ADVICE}")
    counted = n_rows or isinstance(dataset, Sized) or hasattr(dataset, "n_samples")
    pairs = [*map(_checked_pair, islice(dataset, n_rows if counted else _MOST_UNCOUNTED_ROWS + 1))]
    if not counted and len(pairs) > _MOST_UNCOUNTED_ROWS:
        raise ValueError(f"The dataset goes on past {_MOST_UNCOUNTED_ROWS:,} rows. {_ADVICE}")
    return pairs


def _is_endless(dataset: Any) -> bool:
    """A ConceptDriftStream reports the length of its first stream, but ends with its second."""
    if hasattr(dataset, "drift_stream") and _is_endless(dataset.drift_stream):
        return True
    return getattr(dataset, "n_samples", 0) is None


def _checked_pair(pair: Any) -> tuple[Any, Any]:
    if not (isinstance(pair, Sequence) and len(pair) == 2 and isinstance(pair[0], Mapping | str)):
        raise ValueError(
            f"Each row must be a pair such as ({{'age': 31}}, True), not {pair!r:.60}. "
            "Stream.from_arrays takes X and y."
        )
    features, label = pair
    return (features if isinstance(features, str) else dict(features)), label  # it may be reused


def _typed(column: pd.Series) -> pd.Series:
    """Give a column the dtype that ``read_stream`` would: float, category, or object for text."""
    held = pd.api.types.infer_dtype(column)
    if held in ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"):
        return column.astype(float).replace([np.inf, -np.inf], np.nan)
    if held.startswith("date"):
        return pd.to_datetime(column)
    is_nested = any(isinstance(cell, list | dict | set | np.ndarray) for cell in column)
    return column.astype(object if is_nested or kind_of(column) == "text" else "category")
