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
from driftlib.own_data.files.table import (
    Table,
    check_shape,
    check_sparse,
    unique_names,
)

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
        check_shape(len(rows))
        check_sparse(len(attributes), cells)

    table = Table({}, np.array(numbers), "line", conventions={"decimal": "."})
    if weighted:
        table.notes.append("The weights that the file gives its rows are not used.")
    names = unique_names([attribute.name for attribute in attributes], table)
    packed, named = set(), {*map(key, wanted)}
    if len(attributes) > _WIDE and any(isinstance(row, dict) for row in rows):
        numeric = [at for at, it in enumerate(attributes[:-1]) if it.kind == "number" or it.is_flag]
        packed = _pack(
            table, rows, {at: names[at] for at in numeric if key(names[at]) not in named}
        )
    check_shape(len(rows), len(attributes) - len(packed))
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


def declared_cells(table: Table, name: str) -> pd.Series:
    """Return a nominal attribute's cells as the header spells them, and None for a blank."""
    declared, column = table.nominal[name], table.columns[name]
    spelled: dict[str, str | None] = {}
    for cell in column.dropna().unique():
        alike = (
            [cell] if cell in declared else [v for v in declared if category(v) == category(cell)]
        )
        if len(alike) != 1 and key(cell) not in table.blanks:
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


def _pack(table: Table, rows: list[Row], candidates: dict[int, str]) -> set[int]:
    """Put those of the numeric attributes that have no blank into a sparse matrix."""
    pairs = (row.items() if isinstance(row, dict) else enumerate(row) for row in rows)
    cells = [(at, *pair) for at, row in enumerate(pairs) for pair in row if pair[1] != "0"]
    packed = sorted(candidates.keys() - {index for _, index, value in cells if value is None})
    columns = {index: column for column, index in enumerate(packed)}
    matrix = sparse.lil_matrix((len(rows), len(packed)))
    for at, index, value in cells:
        try:
            if index in columns:
                matrix[at, columns[index]] = float(value or "")
        except ValueError:
            raise ValueError(f"Line {table.lines[at]} has {quoted(value)} for a number.") from None
    if packed:
        table.matrix, table.matrix_names = matrix.tocsr(), [candidates[at] for at in packed]
    return set(packed)


def _dates(table: Table, name: str, date_format: str) -> pd.Series:
    cells = table.columns[name]
    dates = pd.to_datetime(
        cells, format=date_format, errors="coerce", utc="%z" in date_format.lower()
    )
    if len(wrong := np.flatnonzero(dates.isna() & cells.notna())):
        raise ValueError(f"{table.where(wrong[0], name)}, which is not in the declared format.")
    return dates
