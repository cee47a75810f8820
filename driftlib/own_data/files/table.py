"""The rows and named columns that every format is read into, and how large they may be."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from driftlib._utils.cells import clean, counted, key, listing, quoted
from driftlib._utils.checks import did_you_mean
from driftlib.own_data.files.options import Dialect

_MISSING = (
    *("?", "na", "n/a", "nan", "null", "<na>", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
#: These may be a class or a category, but among numbers or dates they are blanks.
NO_VALUE = ("none", "nil", "nat", "undefined", ".", "-", "--", "–", "—")
ROW_NAMES = "row names"  # for the column that R writes without a header
_HEADER_SEARCH = 60
_VALUE = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?|\d+[-/.]\d+[-/.]\d+([ t][\d:.+z-]+)?")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totale|totaal):?")

# Everything is read into memory.
MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_CELLS = 50_000_000
MAX_SPARSE_COLUMNS = 5_000_000


@dataclass
class Table:
    """Cells as the file has them. A wide, sparse file keeps its numbers in ``matrix``."""

    columns: dict[str, pd.Series]
    lines: np.ndarray  # where each row is in the file, for messages
    unit: str = "row"
    notes: list[str] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)  # those that the file declares
    nominal: dict[str, list[str]] = field(default_factory=dict)  # the values that it declares
    renamed: dict[str, str] = field(default_factory=dict)  # the header of a column that repeats one
    faults: dict[str, str] = field(default_factory=dict)  # why a column cannot be used
    separator: str | None = None
    matrix: sparse.csr_matrix | None = None
    matrix_names: Sequence[str] = ()
    blank_lines: Sequence[int] = ()  # rows without any value, which are left out
    dialect: Dialect = field(default_factory=Dialect)
    parsed: dict[str, Any] = field(default_factory=dict)  # columns that were read as numerals
    # What this file or an earlier one of its kind has made plain: date_order, decimal, units.
    conventions: dict[str, str] = field(default_factory=dict)

    @property
    def blanks(self) -> set[str]:
        """The keys of the cells that stand for no value."""
        marks = _MISSING if self.dialect.missing is None else as_list(self.dialect.missing)
        return {"", *map(key, marks)}

    def find(self, name: Any) -> str:
        """Return the column that the user means, whatever its case or padding."""
        if clean(name) in self.columns:
            return clean(name)
        matches = [column for column in self.columns if key(column) == key(name)]
        if len(matches) == 1:
            return matches[0]
        hint = did_you_mean(name, self.columns)
        raise ValueError(
            f"There is no column {quoted(name)}.{hint} The columns are {listing(self.columns, 40)}."
        )

    def find_all(self, names: Iterable[Any]) -> list[str]:
        """Return several columns. A name with commas is a list, unless a column is so called."""
        known = {key(column) for column in self.columns}
        lists = ([name] if key(name) in known else clean(name).split(",") for name in names)
        return [self.find(name) for listed in lists for name in listed]

    def column(self, name: str) -> pd.Series:
        """Return a column that is to be used. A fault in any other does no harm."""
        if name in self.faults:
            raise ValueError(self.faults[name])
        return self.columns[name]

    def where(self, row: Any, column: str) -> str:
        """Open a message about one cell."""
        value = quoted(self.columns[column].iloc[row])
        return f"Column {quoted(column)} has {value} in {self.unit} {self.lines[row]}"

    def take(self, rows: np.ndarray) -> None:
        """Keep these rows, in this order."""
        self.columns = {name: column.iloc[rows] for name, column in self.columns.items()}
        self.lines, self.parsed = self.lines[rows], {}
        if self.matrix is not None:
            self.matrix = self.matrix[rows]

    def clear(self, name: str) -> None:
        """Add a blank column, which takes the place of any of that name."""
        self.columns[name] = pd.Series([None] * len(self.lines), dtype=object)
        self.parsed.pop(name, None)

    def restore_blank_rows(self) -> None:
        if blanks := len(self.blank_lines):
            for name, column in self.columns.items():
                self.columns[name] = pd.Series([*column, *[None] * blanks], dtype=object)
            self.lines, self.blank_lines = np.append(self.lines, self.blank_lines), ()
            self.take(np.argsort(self.lines))


def as_list(names: Any) -> list[str]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's index into the column's distinct cells, which are cleaned."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, [clean(value) for value in values]


def unique_names(names: Iterable[Any], table: Table) -> list[str]:
    found: dict[str, None] = {}
    for position, cell in enumerate(names, 1):
        name = clean(cell) or f"column{position}"
        while name in found:
            table.notes.append(f"A second column {quoted(name)} is called {name}_{position} here.")
            table.renamed[f"{name}_{position}"] = name
            name = f"{name}_{position}"
        found[name] = None
    return list(found)


def from_frame(frame: pd.DataFrame, wanted: Collection[str] = ()) -> Table:
    """Take a DataFrame's columns, and those levels of its index that the user names."""
    check_shape(*frame.shape)
    named = {key(name) for name in wanted} - {key(name) for name in frame.columns}
    if levels := [name for name in frame.index.names if name is not None and key(name) in named]:
        frame = frame.reset_index(levels)
    table = Table({}, np.arange(1, len(frame) + 1))
    for position, name in enumerate(unique_names(frame.columns, table)):
        column = frame.iloc[:, position].reset_index(drop=True)
        if isinstance(column.dtype, pd.CategoricalDtype):
            table.kinds[name] = "category"
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        if isinstance(column.dtype, pd.SparseDtype):
            column = column.sparse.to_dense()
        if not isinstance(column.dtype, np.dtype) or column.dtype == object:
            column = pd.Series([_hashable(cell) for cell in column], dtype=object)
        table.columns[name] = column
    return table


def _hashable(cell: Any) -> Any:
    if isinstance(cell, np.ndarray) and cell.ndim == 1 and cell.dtype.kind in "fiu":
        return tuple(cell.tolist())
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return tuple(map(_hashable, cell))
    return tuple(map(_hashable, cell.values())) if isinstance(cell, dict) else cell


def from_grid(
    numbered_rows: Iterable[tuple[int, Sequence[Any]]],
    wanted: Collection[str],
    header: bool,
    unit: str,
) -> Table:
    """Find the table in a sheet or a delimited file, among titles, empty rows and totals."""
    rows, lines, width = [], [], 0
    blanks: dict[int, int] = {}  # the number of fields in each line without a value
    for line, row in numbered_rows:
        if any(map(_is_filled, row)):
            rows.append(row)
            lines.append(line)
            width = max(width, len(row))
            check_shape(len(rows), width)
        elif len(blanks) < MAX_ROWS:
            blanks[line] = len(row)
    table = Table({}, np.array(lines), unit)
    if not rows:
        return table
    top = _header_row(rows[:_HEADER_SEARCH], wanted)
    if header and _is_data(rows[top]) and not holds(rows[top], wanted):
        header = False
        table.notes.append("There is no header, so the columns are column1, column2 and so on.")
    if not header:  # blanks make a first row of data look like a title
        top = next((i for i in range(top) if len(rows[i]) == width and _is_data(rows[i])), top)
    if top:
        table.notes.append(f"Skipped {counted(top, 'row')} above the table.")
    names = list(rows[top]) if header else []
    kept = list(range(top + header, len(rows)))
    for what, extras in _extra_rows(rows, kept, names).items():
        if extras:
            table.notes.append(f"Skipped {what} in {unit} {lines[extras[0]]}.")
            kept = sorted(set(kept) - set(extras))
    if unit == "line":
        _check_widths([rows[i] for i in kept], table.lines[kept], len(rows[top]), table.notes)
    grid = np.full((len(kept), width), None, dtype=object)
    for cells, index in zip(grid, kept, strict=True):
        cells[: len(rows[index])] = rows[index]
    names += [None] * (width - len(names))
    used = [i for i in range(width) if _is_filled(names[i]) or any(map(_is_filled, grid[:, i]))]
    for i, name in zip(used, unique_names([names[i] for i in used], table), strict=True):
        table.columns[name] = pd.Series(grid[:, i], dtype=object)
    table.lines = table.lines[kept]
    # In a text file an empty line is only a gap, unless a row has but one field.
    inner, written = unit != "line" or width == 1, unit == "line"
    table.blank_lines = [
        line
        for line, fields in blanks.items()
        if line > lines[top] and ((written and fields >= width) or (inner and line < lines[-1]))
    ]
    return table


def holds(row: Sequence[Any], names: Collection[str]) -> bool:
    """Whether there are names, and the row has them all."""
    return bool(names) and {key(name) for name in names} <= {key(cell) for cell in row}


def _is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _filled(row: Sequence[Any]) -> set[int]:
    return {position for position, cell in enumerate(row) if _is_filled(cell)}


def _is_data(row: Sequence[Any]) -> bool:
    cells = [key(cell) for cell in row if _is_filled(cell)]
    if len(cells) > 2 and cells[:-1] == [str(i) for i in range(len(cells) - 1)]:
        return False  # pandas numbers the columns that have no name
    return sum(bool(_VALUE.fullmatch(cell)) for cell in cells) >= len(cells) / 2


def _header_row(rows: Sequence[Sequence[Any]], wanted: Collection[str]) -> int:
    filled = [_filled(row) for row in rows]
    if named := [i for i, row in enumerate(rows) if holds(row, wanted)]:
        return max(named, key=lambda i: len(filled[i]))
    # Titles and names of column groups leave gaps. A header leaves none, except over an index.
    body = max(filled[len(rows) // 2 :], key=len)
    needed = body - {min(body)} if len(body) > 2 else body
    top = next(i for i in range(len(rows)) if needed <= filled[i])
    partly_named = top > 0 and len(filled[top - 1]) > max(1, len(body) / 2)
    has_values = any(_VALUE.fullmatch(key(cell)) for cell in rows[top])
    return top - 1 if partly_named and has_values else top


def _extra_rows(rows: list, body: list[int], names: list) -> dict[str, list[int]]:
    """Find the rows below the header that are not data."""
    extras = {"a repeated header": [i for i in body if len(names) > 1 and list(rows[i]) == names]}
    if len(body) < 3:
        return extras
    first, second, last = rows[body[0]], rows[body[1]], rows[body[-1]]
    units = {i: clean(first[i]) for i in _filled(first)}
    are_blanks = {*map(key, units.values())} <= {*_MISSING, *NO_VALUE}
    if (
        len(names) != 1
        and not are_blanks
        and all(
            re.fullmatch(r"[^\d?]{1,10}", unit)
            and i < len(second)
            and _VALUE.fullmatch(key(second[i]))
            for i, unit in units.items()
        )
    ):
        extras["a row of units"] = body[:1]
    words = [key(cell) for cell in last if _is_filled(cell) and not _VALUE.fullmatch(key(cell))]
    if len(words) == 1 and _TOTAL.fullmatch(words[0]):
        earlier = {key(cell) for i in body[-_HEADER_SEARCH:-1] for cell in rows[i]}
        if words[0] not in earlier and _is_summary(last, [rows[i] for i in body[:-1]]):
            extras["a row of totals"] = body[-1:]
    return extras


def _is_summary(row: Sequence[Any], above: list) -> bool:
    """The word "total" is an ordinary text, unless it is beside gaps or sums, or under numbers."""
    has_gaps = not any(_filled(row) >= _filled(each) for each in above[-_HEADER_SEARCH:])
    n_values = sum(bool(_VALUE.fullmatch(key(cell))) for cell in above[-1])
    if has_gaps or n_values >= len(_filled(row)):
        return True
    numbers = pd.DataFrame([*above, row], dtype=object).apply(pd.to_numeric, errors="coerce")
    before, last = numbers.iloc[:-1].astype(float), numbers.iloc[-1].astype(float)
    is_uncomputed = (last == 0) & (before.min() > 0)
    is_sum = np.isclose(before.sum(), last, rtol=1e-3) & (last != before.max())
    return bool((is_sum | is_uncomputed).any())


def _check_widths(rows: list, lines: np.ndarray, width: int, notes: list[str]) -> None:
    for row, line in zip(rows, lines, strict=True):
        if len(row) > width and any(map(_is_filled, row[width:])):
            raise ValueError(
                f"Line {line} has {len(row)} fields, but the table has {width} columns. "
                "Put quotes around values that contain the separator"
                + (", or write R's tables with row.names=FALSE." if line == lines[0] else ".")
            )
    if short := [line for row, line in zip(rows, lines, strict=True) if len(row) < width]:
        notes.append(
            f"Too few fields in {counted(len(short), 'row')}, first in line {short[0]}; "
            "the absent ones count as blank."
        )


def check_bytes(size: int) -> None:
    _check(size, MAX_BYTES, "bytes once unpacked")


def check_shape(rows: int, columns: int = 1) -> None:
    _check(rows, MAX_ROWS, "rows")
    _check(rows * columns, MAX_CELLS, "cells")


def check_sparse(columns: int, entries: int) -> None:
    _check(columns, MAX_SPARSE_COLUMNS, "columns")
    _check(entries, MAX_CELLS, "cells")


def _check(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(
            f"The data has more than {limit:,} {unit}, which is the limit. "
            "Keep a shorter period or fewer columns."
        )
