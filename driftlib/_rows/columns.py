"""The columns of a DataFrame: finding them by name, telling their kind, and reading them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_number
from scipy import sparse
from sklearn.utils import check_array

from driftlib._utils.cells import category, clean, key, listing, quoted, reads_as_text
from driftlib._utils.validation import check_choice

#: Where, in ``attrs``, a frame from ``read_stream`` lists its texts. Its dtypes say the rest.
TEXT_COLUMNS = "driftlib text columns"


def positions(frame: pd.DataFrame, names: Collection[str]) -> list[int]:
    """Find each column by its name, or else whatever its case or padding."""
    given = [str(name) for name in frame.columns]
    if given == list(names):
        return list(range(len(given)))
    exact, folded = defaultdict(list), defaultdict(list)
    for at, name in enumerate(given):
        exact[name].append(at)
        if name not in names:
            folded[key(name)].append(at)
    found = {name: exact.get(name) or folded[key(name)] for name in names}
    if absent := [name for name, matches in found.items() if not matches]:
        raise ValueError(
            f"X has no column {listing(absent)}. Its columns are {listing(given, 40)}."
        )
    if doubled := [name for name, matches in found.items() if len(matches) > 1]:
        raise ValueError(f"X has several columns called {listing(doubled)}; rename or drop one.")
    return [matches[0] for matches in found.values()]


def kinds_of(frame: pd.DataFrame, declared: Any) -> dict[str, str]:
    """Return "text", "number", "category", "ignore" or, for now, "blank" for each column."""
    if declared is not None and not isinstance(declared, Mapping):
        raise ValueError(f"columns must be a dict such as {{'zip': 'category'}}, not {declared!r}.")
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        doubled = pd.Index(names)[pd.Index(names).duplicated()].unique()
        raise ValueError(f"X has several columns called {listing(doubled)}; rename or drop one.")
    given = dict.fromkeys(frame.attrs.get(TEXT_COLUMNS, ()), "text")
    for name, kind in (declared or {}).items():
        check_choice(f"The kind of {quoted(name)}", kind, ("text", "number", "category", "ignore"))
    found = positions(frame, [str(name) for name in declared or ()])
    given |= {names[at]: kind for at, kind in zip(found, (declared or {}).values(), strict=True)}
    return {name: given.get(name) or kind_of(frame.iloc[:, at]) for at, name in enumerate(names)}


def kind_of(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    if column.dtype.kind in "biuf" and column.notna().any():
        return "number"
    if pd.api.types.infer_dtype(column).startswith(("date", "period")):
        raise ValueError(
            f"The column {quoted(column.name)} holds dates, which say when a row came and not what "
            f"it is. Drop it, or pass columns={{{str(column.name)!r}: 'ignore'}}. To cut batches "
            "by date, pass fit(X, y, batches=dates)."
        )
    cells = pd.Series([cell for cell in map(clean, column) if cell], dtype=object)
    if cells.empty:
        return "blank"
    values, unreadable = _as_numbers(column)
    # A word or two among many numbers is a slip, which reading them will name.
    n_numbers = len(np.unique(values[~np.isnan(values)]))
    if not unreadable.any() or n_numbers > 10 * column[unreadable].map(clean).nunique():
        return "number"
    sample = cells.iloc[:: max(1, len(cells) // 500)].unique()
    lists = [cell for cell in column if isinstance(cell, tuple | list | np.ndarray)]
    if (items := [it for cell in lists[:100] for it in cell]) and all(map(is_number, items)):
        raise ValueError(
            f"The column {quoted(column.name)} holds lists of numbers. Give each place a column of "
            "its own, as read_stream(frame, encode=False) does."
        )
    return "text" if lists or reads_as_text(sample, cells.nunique() / len(cells)) else "category"


def numbers(frame: pd.DataFrame) -> sparse.csr_matrix:
    """Return the columns as a matrix, with NaN where a cell is blank or infinite."""
    if not frame.shape[1]:
        return sparse.csr_matrix(frame.shape)
    if all(dtype.kind in "biuf" for dtype in frame.dtypes):
        values = check_array(frame, accept_sparse="csr", dtype=float, ensure_all_finite=False)
    else:
        values = np.column_stack([_checked_numbers(column) for _, column in frame.items()])
    matrix = sparse.csr_matrix(values, copy=True)
    matrix.data[np.isinf(matrix.data)] = np.nan
    return matrix


def categories(name: str, column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's index into names such as "team = sales", in order of appearance."""
    codes, cells = pd.factorize(np.array([*map(clean, column)], dtype=object))
    merged, values = pd.factorize(np.array([*map(category, cells)], dtype=object))
    return merged[codes], [f"{name} = {value}" if value else missing(name) for value in values]


def missing(name: str) -> str:
    return f"{name} is missing"


def joined_texts(frame: pd.DataFrame) -> list[str]:
    """Return one text per row."""
    columns = [map(clean, column.tolist()) for _, column in frame.items()]
    return ["\n".join(filter(None, row)) for row in zip(*columns, strict=True)] or [""] * len(frame)


def _checked_numbers(column: pd.Series) -> np.ndarray:
    values, unreadable = _as_numbers(column)
    if unreadable.any():
        row = unreadable.argmax()
        raise ValueError(
            f"The column {quoted(column.name)} holds numbers, but has {quoted(column.iloc[row])} "
            f"in row {row}. Correct it, or start afresh with "
            f"columns={{{str(column.name)!r}: 'category'}}."
        )
    return values


def _as_numbers(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the values, and which cells are neither a number nor blank."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan), np.zeros(len(column), dtype=bool)
    values, unreadable = np.full(len(column), np.nan), np.zeros(len(column), dtype=bool)
    for row, cell in enumerate(column):
        try:
            values[row] = float(cell)
        except (TypeError, ValueError):
            unreadable[row] = clean(cell) != ""
    return values, unreadable
