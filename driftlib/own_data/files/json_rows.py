"""JSON Lines, and the shapes in which one JSON value holds a table."""

import json
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from driftlib._utils.cells import key, listing, quoted
from driftlib.own_data.files.options import option
from driftlib.own_data.files.table import Table, check_size, from_frame, holds

_GAP = re.compile(r"(?:[\s,\ufeff]|//.*|#.*)*+")


def read_json(text: str, wanted: Collection[str], sheet: str | None) -> Table:
    check_size(rows=text.count("\n{"))
    lines, values = _json_values(text)
    notes: list[str] = []
    if len(values) == 1 and isinstance(values[0], dict):
        values = [_rows_within(values[0], wanted, sheet, notes) or values[0]]
    unit = "record" if values and isinstance(values[0], list) else "line"
    if unit == "record":
        values = [row for value in values for row in (value if type(value) is list else [value])]
        lines = [*range(1, len(values) + 1)]
    for line, value in zip(lines, values, strict=True):
        if not isinstance(value, dict):
            raise ValueError(
                f"{unit.capitalize()} {line} holds {quoted(str(value))}; each row must be a JSON "
                'object, as pandas writes it with orient="records".'
            )
    records = [*map(_flat, values)]
    check_size(cells=len(records) * len(set().union(*records)))
    table = from_frame(pd.DataFrame(records, dtype=object))
    table.lines, table.unit, table.notes = np.array(lines), unit, notes + table.notes
    return table


def _rows_within(whole: dict, wanted: Collection[str], sheet: str | None, notes: list[str]) -> list:
    """Return the rows of a file that is one object; none if that is itself the only row."""
    flat = _flat(whole)
    lists = {at: it for at, it in flat.items() if type(it) is list and dict in map(type, it[:1])}
    if not lists:
        return _rows_of_pandas(whole, wanted)
    fitting = [at for at in lists if holds(_names(lists[at]), wanted)]
    if not fitting and sheet is None and holds([*flat], wanted):
        return []
    chosen = [at for at in lists if key(at) == key(sheet)] if sheet else fitting or [*lists]
    if len(chosen) != 1:
        raise ValueError(
            f"The file has lists of rows under {listing(lists)}. Name one with {option('sheet')}."
        )
    if len(lists) > 1:
        notes.append(f"Read the list {quoted(chosen[0])}; {option('sheet')} picks another.")
    return lists[chosen[0]]


def _names(rows: list) -> list[str]:
    return [name for row in rows[:100] if isinstance(row, dict) for name in _flat(row)]


def _rows_of_pandas(whole: dict, wanted: Collection[str]) -> list:
    parts, kinds = [*whole.values()], {*map(type, whole.values())}
    names, data = whole.get("columns"), whole.get("data")  # orient="split"
    if type(names) is type(data) is list and all(type(row) is list for row in data):
        if {*map(len, data)} - {len(names)}:
            raise ValueError(f"Not every row of 'data' has the {len(names)} values of 'columns'.")
        return [dict(zip(map(str, names), row, strict=True)) for row in data]
    if kinds == {list} and len(parts) > 1 and len({*map(len, parts)}) == 1:
        return pd.DataFrame(whole, dtype=object).to_dict("records")
    if kinds != {dict}:
        return []
    # Either the columns or the rows are outside, and the rows are mostly numbered.
    inner = [*dict.fromkeys(name for part in parts for name in part)]
    is_inner_numbered, is_numbered = (all(it[:1].isdigit() for it in by) for by in (inner, whole))
    if holds([*whole], wanted) or (is_inner_numbered and not holds(inner, wanted)):
        check_size(cells=len(inner) * len(parts))
        return [{name: column.get(row) for name, column in whole.items()} for row in inner]
    return parts if holds(inner, wanted) or is_numbered else []


def _json_values(text: str) -> tuple[list[int], list]:
    """Return the line of each value at the top level, and those values."""
    decoder, lines, values = json.JSONDecoder(strict=False), [], []
    start, end, line = 0, 0, 1
    while (skipped := _GAP.match(text, end)) and skipped.end() < len(text):
        line += text.count("\n", start, skipped.end())
        start = skipped.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            comma = re.search(r",\s*[}\]]$", text[max(0, error.pos - 80) : error.pos + 1])
            cause = "a comma follows the last item" if comma else error.msg.removesuffix(" at")
            raise ValueError(
                f"Line {error.lineno} is not valid JSON at character {error.colno}: {cause}. "
                "Correct or remove it."
            ) from None
        except RecursionError:
            raise ValueError(f"The JSON in line {line} is nested too deeply.") from None
        lines.append(line)
        values.append(value)
    return lines, values


def _flat(record: dict) -> dict[str, Any]:
    """Give nested values names such as user.country."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{inner}": it for inner, it in _flat(value).items()}
        else:
            flat[name] = value
    return flat
