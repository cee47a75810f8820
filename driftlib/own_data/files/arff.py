"""Weka's ARFF format.

SciPy's reader takes neither strings nor sparse rows, and liac-arff takes no dates.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from driftlib._utils.cells import category, key, listing, quoted
from driftlib.own_data.files.options import Dialect
from driftlib.own_data.files.table import Table, check_size, unique_names

_TOKEN = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}'"]"""  # quoted, a comment, or a mark
_WORD = re.compile(_TOKEN + r"|[^\s,{}%]+")
_PHRASE = re.compile(_TOKEN + r"|[^\s,{}%]+(?: +[^\s,{}%]+)*|(?<=,)(?= *,)")  # between commas
_PLAIN_ROW = re.compile(r"[-\w.,]+")  # most are, and need no pattern to cut them
_KINDS = {"numeric": "number", "real": "number", "integer": "number"}
_KINDS |= {"string": "text", "date": "date", "{": "category"}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"},
    **{"d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S"},
    **{"SSS": "%f", "a": "%p", "EEEE": "%A", "EEE": "%a", "Z": "%z", "XXX": "%z", "z": "%Z"},
}
_WIDE = 1000  # a file of sparse rows with more columns than this stays sparse

Row = Sequence[str | None] | dict[int, str | None]  # dense, or sparse


class _Attribute(NamedTuple):
    name: str
    kind: str
    values: list[str]  # those of a nominal attribute, or the words of a date's format
    omitted: str | None  # what a sparse row means by leaving it out


def read_arff(text: str, wanted: Collection[str], dialect: Dialect) -> Table:
    check_size(rows=text.count("\n"), cells=text.count(","))
    attributes, rows = _parse(text)
    table = Table({}, np.array([*rows]), "line", dialect=dialect, conventions={"decimal": "."})
    if re.search(r"\{[\d.]+\}", text.rpartition("\n@")[2]):
        table.notes.append("The weights that the file gives its rows are not used.")
    names = dict(enumerate(unique_names([it.name for it in attributes], table)))
    kinds = ["number" if it.values == ["0", "1"] else it.kind for it in attributes]
    if len(names) > _WIDE and dict in map(type, rows.values()):
        named = {*map(key, wanted)}
        numeric = {at for at, kind in enumerate(kinds[:-1]) if kind == "number"}
        table.matrix, packed = _pack(rows, {at for at in numeric if key(names[at]) not in named})
        table.matrix_names = [*map(names.pop, packed)]
    check_size(cells=len(rows) * len(names))
    for at, name in names.items():
        _, kind, values, omitted = attributes[at]
        cells = [row.get(at, omitted) if type(row) is dict else row[at] for row in rows.values()]
        table.columns[name], table.kinds[name] = pd.Series(cells, dtype=object), kinds[at]
        if kind == "category":
            table.nominal[name], table.columns[name] = values, _as_declared(table, name, values)
        elif kind == "date" and values:
            table.columns[name] = _dates(table, name, " ".join(values))
    return table


def _parse(text: str) -> tuple[list[_Attribute], dict[int, Row]]:
    """Return the attributes, and the rows by their line."""
    attributes: list[_Attribute] = []
    rows, is_data = {}, False
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        try:
            if not line or line.startswith("%") or line[:9].lower() == "@relation":
                continue
            if is_data:
                rows[number] = _row(line, len(attributes))
            elif not (is_data := line.lower().startswith("@data")):
                attributes.append(_attribute(line))
        except ValueError as error:
            raise ValueError(
                f"Line {number} is not valid ARFF: {error}. The file may be cut off, or lack "
                "quotes around a value with a comma or %."
            ) from None
    return attributes, rows


def _cut(line: str, pattern: re.Pattern[str]) -> list[str]:
    words = pattern.findall(line)
    if "'" in words or '"' in words or words.count("{") != words.count("}"):
        raise ValueError("a quotation mark or a brace is not closed")
    return words[:-1] if words and words[-1].startswith("%") else words


def _attribute(line: str) -> _Attribute:
    words = _cut(line, _WORD)
    if len(words) < 3 or words[0].lower() != "@attribute" or words[2].lower() not in _KINDS:
        raise ValueError("expected @attribute NAME, and then numeric, string, date or {values}")
    kind, rest = _KINDS[words[2].lower()], words[3:]
    if kind == "category":
        phrases = _cut(line, _PHRASE)
        rest = phrases[phrases.index("{") + 1 : -1]
    values = [*map(_unquote, rest)]
    omitted = {"number": "0", "category": next(iter(values), None)}.get(kind)
    return _Attribute(_unquote(words[1]) or "", kind, [*filter(None, values)], omitted)


def _row(line: str, width: int) -> Row:
    if _PLAIN_ROW.fullmatch(line) and line.count(",") == width - 1:
        return line.split(",")
    words = _cut(line, _PHRASE if re.match(r"[^{][^,\t]*[,\t]", line) else _WORD)
    if words[-3::2] == ["{", "}"]:  # the row's weight
        words = words[:-3]
    if words[:1] == ["{"]:
        places, values = words[1:-1:2], words[2:-1:2]
        if len(places) != len(values) or not all(at.isdigit() and int(at) < width for at in places):
            raise ValueError(f"a sparse row has pairs of a number below {width} and a value")
        return dict(zip(map(int, places), map(_unquote, values), strict=True))
    if len(words) != width:
        raise ValueError(f"it has {len(words)} values for {width} attributes")
    return [*map(_unquote, words)]


def _unquote(word: str) -> str | None:
    if word.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), word[1:-1])
    return None if word == "?" else word


def _pack(rows: dict[int, Row], numeric: set[int]) -> tuple[sparse.csr_matrix | None, list[int]]:
    """Return a sparse matrix of those numeric attributes that have no blank, and their places."""
    pairs = (row.items() if type(row) is dict else enumerate(row) for row in rows.values())
    cells = [(i, *pair) for i, row in enumerate(pairs) for pair in row if pair[1] != "0"]
    packed = sorted(numeric - {at for _, at, value in cells if value is None})
    columns = {at: column for column, at in enumerate(packed)}
    matrix = sparse.lil_matrix((len(rows), len(packed)))
    for i, at, value in cells:
        try:
            if at in columns:
                matrix[i, columns[at]] = float(value or "")
        except ValueError:
            raise ValueError(f"Line {[*rows][i]} has {quoted(value)} for a number.") from None
    return matrix.tocsr() if packed else None, packed


def _as_declared(table: Table, name: str, declared: list[str]) -> pd.Series:
    """Return a nominal attribute's cells as the header spells them, and None for a blank."""
    cells = table.columns[name]
    for cell in [it for it in cells.dropna().unique() if it not in declared]:
        alike = [value for value in declared if category(value) == category(cell)]
        if len(alike) != 1 and key(cell) not in table.blanks:
            table.faults[name] = (
                f"{table.where((cells == cell).argmax(), name)}, but the header declares only "
                f"{listing(declared)}. Correct it; if that is the last line, the file is cut off."
            )
            break
        cells = cells.mask(cells == cell, alike[0] if len(alike) == 1 else None)
    return cells


def _dates(table: Table, name: str, java_format: str) -> pd.Series:
    codes = re.sub(
        r"'([^']*)'|([A-Za-z])\2*", lambda it: _JAVA_DATE.get(it[0], it[1] or it[0]), java_format
    )
    cells = table.columns[name]
    dates = pd.to_datetime(cells, format=codes, errors="coerce", utc="%z" in codes.lower())
    if len(wrong := np.flatnonzero(dates.isna() & cells.notna())):
        raise ValueError(f"{table.where(wrong[0], name)}, which is not in the declared format.")
    return dates
