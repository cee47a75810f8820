"""The schema of a DataFrame gives each column a kind: text, number, category or ignore.

Here a kind is guessed, and columns are found by name and read as their kind.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_number
from scipy import sparse
from sklearn.utils import check_array

from driftlib._utils.cells import category, clean, key, listing, quoted
from driftlib._utils.checks import check_choice
from driftlib.text import EMOJI, UNSPACED

KINDS = ("text", "number", "category", "ignore")
_LIST = tuple | list | np.ndarray


def positions(frame: pd.DataFrame, names: Collection[str]) -> list[int]:
    """Find each column by its name, or else whatever its case or padding."""
    given = [*map(str, frame.columns.tolist())]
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


def select(frame: pd.DataFrame, names: Collection[Any]) -> pd.DataFrame:
    """Return these columns, under exactly these names."""
    part = frame.take(positions(frame, dict.fromkeys(map(str, names))), axis=1)
    return part if part.columns.tolist() == list(names) else part.set_axis(list(names), axis=1)


def kinds_of(frame: pd.DataFrame, declared: Any) -> dict[str, str]:
    """Return each column's kind as declared, or else as guessed; "blank" if it cannot be yet."""
    if declared is not None and not isinstance(declared, Mapping):
        raise ValueError(f"columns must be a dict such as {{'zip': 'category'}}, not {declared!r}.")
    names, declared = pd.Index(map(str, frame.columns)), declared or {}
    if len(doubled := names[names.duplicated()].unique()):
        raise ValueError(f"X has several columns called {listing(doubled)}; rename or drop one.")
    for name, kind in declared.items():
        check_choice(f"The kind of {quoted(name)}", kind, KINDS)
    given = dict(zip(positions(frame, [*map(str, declared)]), declared.values(), strict=True))
    return {name: given.get(at) or kind_of(frame.iloc[:, at]) for at, name in enumerate(names)}


def named(kinds: Mapping[str, str], *wanted: str) -> list[str]:
    return [name for name, kind in kinds.items() if kind in wanted]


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
    if not any(map(clean, column)):
        return "blank"
    values, unreadable = _as_numbers(column)
    # A word or two among many numbers is a slip, which reading them will name.
    if pd.Series(values).nunique() > 10 * column[unreadable].map(clean).nunique():
        return "number"
    lists = [cell for cell in column if isinstance(cell, _LIST)]
    if (items := [it for cell in lists[:100] for it in cell]) and all(map(is_number, items)):
        raise ValueError(
            f"The column {quoted(column.name)} holds lists of numbers. Give each place a column of "
            "its own, as read_stream(frame, encode=False) does."
        )
    return "text" if is_prose(column) else "category"


def is_prose(column: pd.Series) -> bool:
    """Tell texts from categories: they are lists, or long, or of two words and mostly distinct."""
    if any(isinstance(cell, _LIST) for cell in column):
        return True
    cells = pd.Series([*filter(None, map(clean, column))], dtype=object)
    sample = cells.iloc[:: max(1, len(cells) // 500)].unique()
    words = pd.Series([len(EMOJI.sub(" x ", UNSPACED.sub(" x ", it)).split()) for it in sample])
    return words.mean() >= 5 or (words.mean() >= 2 and cells.nunique() > len(cells) / 2)


def numbers(frame: pd.DataFrame) -> sparse.csr_matrix:
    """Return the columns as a matrix, with NaN where a cell is blank or infinite."""
    if not frame.shape[1]:
        return sparse.csr_matrix(frame.shape)
    dtypes = set(frame.dtypes.tolist())
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        values = frame.to_numpy(float)
    elif all(dtype.kind in "biuf" for dtype in dtypes):  # nullable or sparse
        values = check_array(frame, accept_sparse="csr", dtype=float, ensure_all_finite=False)
    else:
        values = np.column_stack([_checked_numbers(column) for _, column in frame.items()])
    matrix = sparse.csr_matrix(values, copy=True)
    matrix.data[np.isinf(matrix.data)] = np.nan
    return matrix


def categories(name: str, column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's index into names such as "team = sales", in order of appearance."""
    # Other cells may be lists, or equal though spelled otherwise, as 1 and True are.
    is_plain = column.dtype.kind in "biuf" or column.dtype.name in ("category", "str")
    cells = column.array if is_plain else np.array([*map(clean, column)], dtype=object)
    codes, cells = pd.factorize(cells, use_na_sentinel=False)
    merged, values = pd.factorize(np.array([*map(category, pd.Series(cells))], dtype=object))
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
