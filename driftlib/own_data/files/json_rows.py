"""JSON Lines, and the shapes in which one JSON value holds a table."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from driftlib._utils.cells import key, listing, quoted
from driftlib.own_data.files.options import option
from driftlib.own_data.files.table import (
    Table,
    check_shape,
    from_frame,
    holds,
)


def read_json(text: str, wanted: Collection[str], sheet: str | None) -> Table:
    records: list[dict[str, Any]] = []
    lines: list[int] = []
    notes: list[str] = []
    names: set[str] = set()
    check_shape(text.count("\n{"))
    values = _json_values(text)
    first = list(islice(values, 2))
    is_array = bool(first) and isinstance(first[0][1], list)
    is_one_object = len(first) == 1 and isinstance(first[0][1], dict)
    if is_one_object and (rows := _rows_within(first[0][1], wanted, sheet, notes)):
        first, is_array = [(first[0][0], rows)], True
    for line, value in chain(first, values):
        for record in value if is_array and isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise ValueError(
                    f"Line {line} holds {quoted(str(record))}; each row must be a JSON object, "
                    'as pandas writes it with orient="records".'
                )
            records.append(dict(_flatten(record)))
            lines.append(len(records) if is_array else line)
            names.update(records[-1])
            check_shape(len(records), len(names))
    table = from_frame(pd.DataFrame(records, dtype=object))
    table.lines, table.unit = np.array(lines), "record" if is_array else "line"
    table.notes[:0] = notes
    return table


def _rows_within(
    whole: dict, wanted: Collection[str], sheet: str | None, notes: list[str]
) -> list | None:
    """Return the rows of a file that is one object, or None if that is itself the only row."""
    flat = dict(_flatten(whole))
    lists = {
        name: it for name, it in flat.items() if it and type(it) is list and type(it[0]) is dict
    }
    if lists:
        fitting = [
            name
            for name, rows in lists.items()
            if holds([part for row in rows[:100] for part in _names(row)], wanted)
        ]
        if not fitting and sheet is None and holds([*flat], wanted):
            return None
        return lists[_choose([*lists], fitting, sheet, notes)]
    names, data = whole.get("columns"), whole.get("data")  # pandas' orient="split"
    if type(names) is list and type(data) is list and all(_is_list(it, len(names)) for it in data):
        return [dict(zip(map(str, names), row, strict=True)) for row in data]
    return _rows_of_columns(whole, wanted)


def _rows_of_columns(whole: dict, wanted: Collection[str]) -> list | None:
    parts = list(whole.values())
    if (
        len(parts) > 1
        and type(parts[0]) is list
        and all(_is_list(it, len(parts[0])) for it in parts)
    ):
        return [dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)]
    if not parts or not all(type(it) is dict for it in parts):
        return None
    # pandas puts either the columns or the rows outside, and the rows are mostly numbered.
    inner = dict.fromkeys(name for part in parts for name in part)
    if holds([*whole], wanted) or (all(map(_is_row_name, inner)) and not holds([*inner], wanted)):
        check_shape(len(inner), len(parts))
        return [{name: column.get(row) for name, column in whole.items()} for row in inner]
    return parts if holds([*inner], wanted) or all(map(_is_row_name, whole)) else None


def _choose(names: list[str], fitting: list[str], sheet: str | None, notes: list[str]) -> str:
    chosen = [name for name in names if key(name) == key(sheet)] if sheet else fitting or names
    if len(chosen) != 1:
        raise ValueError(
            f"The file has lists of rows under {listing(names)}. Name one with {option('sheet')}."
        )
    if len(names) > 1:
        notes.append(
            f"Read the list {quoted(chosen[0])} of {listing(names)}; "
            f"{option('sheet')} picks another."
        )
    return chosen[0]


def _names(row: Any) -> list[str]:
    return [name for name, _ in _flatten(row)] if isinstance(row, dict) else []


def _is_list(value: Any, length: int) -> bool:
    return isinstance(value, list) and len(value) == length


def _is_row_name(name: str) -> bool:
    return name[:1].isdigit()


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(strict=False)
    gap = re.compile(r"(?:[\s,\ufeff]|//.*|#.*)*+")
    start, end, line = 0, 0, 1
    while (skipped := gap.match(text, end)) and skipped.end() < len(text):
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
        yield line, value


def _flatten(record: dict, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
