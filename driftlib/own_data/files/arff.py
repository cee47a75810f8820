"""Weka's ARFF format.

SciPy's reader takes neither strings nor sparse rows, and liac-arff takes no dates.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from driftlib._utils.cells import category, clean, key, listing, quoted
from driftlib.own_data.files import limits
from driftlib.own_data.files.table import Table, unique_names

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_FIELD = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,\t]*+)\s*?(,|\t|$)""")
_SPARSE_FIELD = re.compile(rf"""\s*+(\d+)\s++({_QUOTED}|(?!['"])[^,]++)\s*+(,|$)""")
_COMMENT = re.compile(rf"({_QUOTED})|(?:^|\s|(?<=['\"}}]))%.*")
_WEIGHT = re.compile(r",\s*\{[\d.eE+-]+\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"},
    **{"d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S"},
    **{"SSS": "%f", "a": "%p", "EEEE": "%A", "EEE": "%a", "Z": "%z", "XXX": "%z", "z": "%Z"},
}
_WIDE = 1000  # a file of sparse rows with more columns than this stays sparse

Row = list[str | None] | dict[int, str | None]


@dataclass
class _Attribute:
    name: str
    kind: str
    omitted: str | None = "0"  # what a sparse row means by leaving it out
    date_format: str | None = None
    values: list[str] = field(default_factory=list)

    @property
    def is_flag(self) -> bool:
        return self.values == ["0", "1"]


def read_arff(text: str, wanted: Collection[str]) -> Table:
    lines = _content(text)
    attributes = _header(lines)
    rows: list[Row] = []
    numbers, cells, weighted = [], 0, False
    for number, line in lines:
        if line.endswith("}"):
            line, weights = _WEIGHT.subn("", line)
            weighted = weighted or bool(weights)
        try:
            rows.append(_row(line, attributes))
        except ValueError as error:
            raise ValueError(f"Line {number} is not a row of this ARFF file: {error}.") from None
        numbers.append(number)
        cells += len(rows[-1])
        limits.check_shape(len(rows))
        limits.check_sparse(len(attributes), cells)

    table = Table({}, np.array(numbers), "line")
    if weighted:
        table.notes.append("The weights that the file gives its rows are not used.")
    names = unique_names([attribute.name for attribute in attributes], table)
    packed = _sparse_columns(attributes, rows, wanted)
    limits.check_shape(len(rows), len(attributes) - len(packed))
    if packed:
        table.matrix = _matrix(rows, packed, numbers)
        table.matrix_names = [names[index] for index in packed]
    for index, (name, attribute) in enumerate(zip(names, attributes, strict=True)):
        if index not in packed:
            values = [
                row[index] if isinstance(row, list) else row.get(index, attribute.omitted)
                for row in rows
            ]
            table.columns[name] = pd.Series(values, dtype=object)
            table.kinds[name] = "number" if attribute.is_flag else attribute.kind
            if attribute.kind == "category":
                table.nominal[name] = attribute.values
            if attribute.date_format:
                table.columns[name] = _dates(table, name, attribute.date_format)
    return table


def declared_cells(table: Table, name: str, missing: Collection[str]) -> pd.Series:
    """Return a nominal attribute's cells as the header spells them, and None for a blank."""
    declared, column = table.nominal[name], table.columns[name]
    spelled: dict[str, str | None] = {}
    for cell in column.dropna().unique():
        alike = (
            [cell] if cell in declared else [v for v in declared if category(v) == category(cell)]
        )
        if len(alike) != 1 and key(cell) not in ("", *missing):
            raise ValueError(
                f"{table.where((column == cell).argmax(), name)}, but the header declares only "
                f"{listing(declared)}. Correct it; if that is the last line, the file is cut off."
            )
        spelled[cell] = alike[0] if len(alike) == 1 and clean(cell) else None
    return pd.Series([spelled.get(cell) for cell in column], dtype=object)


def _content(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if "%" in line:
            line = _COMMENT.sub(lambda match: match[1] or "", line)
        if line := line.strip():
            yield number, line


def _header(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if not line.lower().startswith("@relation"):
            try:
                attributes.append(_attribute(line))
            except ValueError as error:
                raise ValueError(f"Line {number} of the ARFF header is wrong: {error}.") from None
    raise ValueError("The ARFF file has no @data line; it may be cut off.")


def _attribute(line: str) -> _Attribute:
    if not (match := _ATTRIBUTE.fullmatch(line)):
        raise ValueError(f"expected @attribute NAME TYPE, found {quoted(line)}")
    name, declared = _unquote(match[1]) or "", match[2]
    if declared.startswith("{") and declared.endswith("}"):
        values = _fields(declared[1:-1])
        return _Attribute(name, "category", values[0], values=[*filter(None, values)])
    kind, *rest = declared.split(maxsplit=1)
    if kind.lower() in ("numeric", "real", "integer"):
        return _Attribute(name, "number")
    if kind.lower() == "string":
        return _Attribute(name, "text", None)
    if kind.lower() != "date":
        raise ValueError(f"the type {quoted(kind)} is not numeric, string, date or {{values}}")
    attribute = _Attribute(name, "date", None)
    if rest:
        attribute.date_format = re.sub(
            r"'([^']*)'|([A-Za-z])\2*",
            lambda part: _JAVA_DATE.get(part[0], part[1] or part[0]),
            _unquote(rest[0]) or "",
        )
    return attribute


def _unquote(text: str) -> str | None:
    text = text.strip()
    if text.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text[1:-1])
    return None if text == "?" else text


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    position = 0
    while match := pattern.match(text, position):
        yield match
        if not match.groups()[-1]:  # no separator follows
            return
        position = match.end()
    raise ValueError(f"cannot read {quoted(text[position:])}; check its quotes and commas")


def _fields(text: str) -> list[str | None]:
    if not re.search(r"""['"?\s]""", text):
        return list(text.split(","))
    return [_unquote(match[1]) for match in _matches(_FIELD, text)]


def _row(line: str, attributes: list[_Attribute]) -> Row:
    width, last = len(attributes), attributes[-1]
    if line.startswith("{") and line.endswith("}"):
        inner = line[1:-1].strip().removesuffix(",")
        pairs = _matches(_SPARSE_FIELD, inner) if inner else ()
        row = {int(pair[1]): _unquote(pair[2]) for pair in pairs}
        if max(row, default=0) >= width:
            raise ValueError(f"it names attribute {max(row)}, but the last is {width - 1}")
        return row
    values = _fields(line)
    if len(values) == 1 < width:
        values = [_unquote(value) for value in re.findall(rf"{_QUOTED}|\S+", line)]
    if last.kind != "text" and len(values) >= width and values[width - 1] not in last.values:
        value, _, comment = (values[width - 1] or "").partition("%")
        if comment:  # which needs no space before it
            values = [*values[: width - 1], _unquote(value)]
    if values[width:] == [""]:  # MOA ends its rows with a comma
        values.pop()
    if len(values) != width:
        raise ValueError(f"it has {len(values)} values for {width} attributes")
    return values


def _sparse_columns(
    attributes: list[_Attribute], rows: list[Row], wanted: Collection[str]
) -> dict[int, int]:
    """Map the attributes that go into a sparse matrix to their columns in it."""
    if len(attributes) <= _WIDE or not any(isinstance(row, dict) for row in rows):
        return {}
    incomplete = {index for row in rows for index, value in _items(row) if value is None}
    named = {key(name) for name in wanted}
    packed = [
        index
        for index, attribute in enumerate(attributes[:-1])
        if (attribute.kind == "number" or attribute.is_flag)
        and index not in incomplete
        and key(attribute.name) not in named
    ]
    return {index: column for column, index in enumerate(packed)}


def _items(row: Row) -> Iterator[tuple[int, str | None]]:
    return iter(row.items()) if isinstance(row, dict) else enumerate(row)


def _matrix(rows: list[Row], packed: dict[int, int], lines: list[int]) -> sparse.csr_matrix:
    values, columns, starts = [], [], [0]
    for row, line in zip(rows, lines, strict=True):
        for index, value in _items(row):
            if index in packed and value != "0":
                try:
                    values.append(float(value or ""))
                except ValueError:
                    raise ValueError(f"Line {line} has {quoted(value)} for a number.") from None
                columns.append(packed[index])
        starts.append(len(values))
    return sparse.csr_matrix((values, columns, starts), shape=(len(rows), len(packed)))


def _dates(table: Table, name: str, date_format: str) -> pd.Series:
    cells = table.columns[name]
    dates = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True)
    if len(wrong := np.flatnonzero(dates.isna() & cells.notna())):
        raise ValueError(f"{table.where(wrong[0], name)}, which is not in the declared format.")
    return dates if "%z" in date_format.lower() else dates.dt.tz_localize(None)
