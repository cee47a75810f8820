"""The rows and named columns that every format is read into, and how large they may be."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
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
    check_size(rows=len(frame), cells=frame.size)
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
    if isinstance(cell, (str, float, int)):  # most are, and the other tests are slow
        return cell
    if isinstance(cell, np.ndarray) and cell.ndim == 1 and cell.dtype.kind in "fiu":
        return tuple(cell.tolist())
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return tuple(map(_hashable, cell))
    return tuple(map(_hashable, cell.values())) if isinstance(cell, dict) else cell


def from_grid(
    numbered_rows: Iterable[tuple[int, list]], wanted: Collection[str], header: bool, unit: str
) -> Table:
    """Find the table in a sheet or a delimited file, among titles, empty rows and totals."""
    rows, width = {}, 0  # by their line
    blanks: dict[int, int] = {}  # the number of fields in each line without a value
    for line, row in numbered_rows:
        if any(map(_is_filled, row)):
            rows[line], width = row, max(width, len(row))
            check_size(rows=len(rows), cells=len(rows) * width)
        elif len(blanks) < MAX_ROWS:
            blanks[line] = len(row)
    lines, first_rows = [*rows], [*islice(rows.values(), _HEADER_SEARCH)]
    table = Table({}, np.array(lines), unit)
    if not rows:
        return table
    top = _header_row(first_rows, wanted)
    if header and _is_data(first_rows[top]) and not holds(first_rows[top], wanted):
        header = False
        table.notes.append("There is no header, so the columns are column1, column2 and so on.")
    if not header:  # blanks make a first row of data look like a title
        full = (i for i, row in enumerate(first_rows[:top]) if len(row) == width and _is_data(row))
        top = next(full, top)
    if top:
        table.notes.append(f"Skipped {counted(top, 'row')} above the table.")
    names = first_rows[top] if header else []
    body = {line: rows[line] for line in lines[top + header :]}
    for what, extras in _extra_rows(body, names).items():
        if extras:
            table.notes.append(f"Skipped {what} in {unit} {extras[0]}.")
        for line in extras:
            body.pop(line, None)
    if is_text := unit == "line":
        _check_widths(body, len(first_rows[top]), table.notes)
    used = [cells for cells in zip_longest(names, *body.values()) if any(map(_is_filled, cells))]
    for name, cells in zip(unique_names([it[0] for it in used], table), used, strict=True):
        table.columns[name] = pd.Series(cells[1:], dtype=object)
    table.lines = np.array([*body], dtype=int)
    # In a text file an empty line is only a gap, unless a row has but one field.
    last = 0 if is_text and width > 1 else lines[-1]
    table.blank_lines = [
        line
        for line, fields in blanks.items()
        if line > lines[top] and (line < last or (is_text and fields >= width))
    ]
    return table


def holds(row: Sequence[Any], names: Collection[str]) -> bool:
    """Whether there are names, and the row has them all."""
    return bool(names) and {key(name) for name in names} <= {key(cell) for cell in row}


def is_formula(cell: Any) -> bool:
    return isinstance(cell, str) and cell.startswith("=")


def _is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _filled(row: Sequence[Any]) -> set[int]:
    return {position for position, cell in enumerate(row) if _is_filled(cell)}


def _n_values(row: Iterable[Any]) -> int:
    return sum(bool(_VALUE.fullmatch(key(cell))) for cell in row)


def _is_data(row: Sequence[Any]) -> bool:
    cells = [key(cell) for cell in row if _is_filled(cell)]
    if len(cells) > 2 and cells[:-1] == [str(i) for i in range(len(cells) - 1)]:
        return False  # pandas numbers the columns that have no name
    return _n_values(cells) >= len(cells) / 2


def _header_row(rows: Sequence[Sequence[Any]], wanted: Collection[str]) -> int:
    filled = [_filled(row) for row in rows]
    if named := [i for i, row in enumerate(rows) if holds(row, wanted)]:
        return max(named, key=lambda i: len(filled[i]))
    # Titles and names of column groups leave gaps. A header leaves none, except over an index.
    body = max(filled[len(rows) // 2 :], key=len)
    needed = body - {min(body)} if len(body) > 2 else body
    top = next(i for i in range(len(rows)) if needed <= filled[i])
    partly_named = top > 0 and len(filled[top - 1]) > max(1, len(body) / 2)
    return top - 1 if partly_named and _n_values(rows[top]) else top


def _extra_rows(body: dict[int, list], names: list) -> dict[str, list[int]]:
    """Find the lines below the header that are not data."""
    lines, rows = [*body], [*body.values()]
    extras = {"a repeated header": [it for it in lines if len(names) > 1 and body[it] == names]}
    if len(rows) >= 3 and len(names) != 1 and _are_units(rows[0], rows[1]):
        extras["a row of units"] = lines[:1]
    if len(rows) >= 3 and _are_totals(rows[-1], rows[:-1]):
        extras["a row of totals"] = lines[-1:]
    return extras


def _are_units(row: list, below: list) -> bool:
    """Units are short words, each above a number."""
    words = [clean(cell) for cell in row if _is_filled(cell)]
    return (
        all(re.fullmatch(r"[^\d?]{1,10}", word) for word in words)
        and _n_values(below[i] for i in _filled(row) if i < len(below)) == len(words)
        and not {*map(key, words)} <= {*_MISSING, *NO_VALUE}
    )


def _are_totals(row: list, above: list[list]) -> bool:
    """The word "total" is an ordinary text, unless it is beside gaps or sums, or under numbers."""
    words = [key(it) for it in row if _is_filled(it) and not (is_formula(it) or _n_values([it]))]
    near = above[-_HEADER_SEARCH:]
    if len(words) != 1 or not _TOTAL.fullmatch(words[0]) or any(holds(it, words) for it in near):
        return False
    has_gaps = not any(_filled(row) >= _filled(each) for each in near)
    if has_gaps or any(map(is_formula, row)) or _n_values(above[-1]) >= len(_filled(row)):
        return True
    numbers = pd.DataFrame([*above, row], dtype=object).apply(pd.to_numeric, errors="coerce")
    before, last = numbers.iloc[:-1].astype(float), numbers.iloc[-1].astype(float)
    return bool((np.isclose(before.sum(), last, rtol=1e-3) & (last != before.max())).any())


def _check_widths(body: dict[int, list], width: int, notes: list[str]) -> None:
    for line, row in body.items():
        if len(row) > width and any(map(_is_filled, row[width:])):
            raise ValueError(
                f"Line {line} has {len(row)} fields, but the table has {width} columns. Put quotes "
                "around values that hold the separator; in R, write with row.names=FALSE."
            )
    if short := [line for line, row in body.items() if len(row) < width]:
        notes.append(
            f"Too few fields in {counted(len(short), 'row')}, first in line {short[0]}; "
            "the absent ones count as blank."
        )


def check_size(*, n_bytes: int = 0, rows: int = 0, cells: int = 0, sparse_columns: int = 0) -> None:
    for size, limit, unit in (
        (n_bytes, MAX_BYTES, "bytes once unpacked"),
        (rows, MAX_ROWS, "rows"),
        (cells, MAX_CELLS, "cells"),
        (sparse_columns, MAX_SPARSE_COLUMNS, "columns"),
    ):
        if size > limit:
            raise ValueError(
                f"The data has more than {limit:,} {unit}, which is the limit. "
                "Keep a shorter period or fewer columns."
            )
