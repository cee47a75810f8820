"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from driftlib._utils.output import unguarded
from driftlib.own_data.files.options import option
from driftlib.own_data.files.table import MAX_BYTES, ROW_NAMES, Table, from_grid, holds

_SEPARATORS = "\t;,|"  # a tie goes to the one that is rarer inside values


def read_delimited(
    text: str, wanted: Collection[str], separator: str | None, header: bool
) -> Table:
    if declared := re.match(r'"?sep=(.)"?[,;]*\n', text, re.IGNORECASE):  # Excel's hint
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    if separator is not None and (len(separator) != 1 or separator in '"\n\r'):
        raise ValueError(f"{option('separator')} must be one character or tab, not {separator!r}.")
    # Texts to be scored may come alone, and then no character separates anything.
    if holds(re.findall(r'^"?(.*?)"?\n', text[:1000] + "\n"), wanted):
        separator = "\0"
    csv.field_size_limit(max(MAX_BYTES, csv.field_size_limit()))
    separator = separator or max(_SEPARATORS, key=lambda mark: _regularity(text, mark))
    if _has_row_names(text, separator):
        text = f'"{ROW_NAMES}"{separator}{text}'
    quoting = csv.QUOTE_NONE if _has_stray_quotes(text, separator) else csv.QUOTE_MINIMAL
    try:
        rows = _rows(text, separator, strict=True, quoting=quoting)
        table = from_grid(rows, wanted, header, "line")
    except csv.Error as error:
        table = from_grid(_loose_rows(text, separator, error), wanted, header, "line")
    # A header that was asked for is no sign of a missed separator; what is missing is named later.
    if len(table.columns) == 1 and not any(holds([*table.columns], [name]) for name in wanted):
        raise ValueError(
            "The file has one column, but a stream needs a label and something to learn from. "
            f"If a rare character separates the columns, pass {option('separator')}."
        )
    if re.search(r"'\s*[-=+@]", text):
        table.columns = {
            name: pd.Series([*map(unguarded, cells)], dtype=object)
            for name, cells in table.columns.items()
        }
    table.separator = separator
    return table


def _first_rows(text: str, separator: str) -> list[list[str]]:
    return [row for _, row in islice(_rows(text[:1_000_000], separator), 200) if row]


def _regularity(text: str, separator: str) -> int:
    """Count the early rows that this separator cuts into the same number of fields."""
    widths = Counter(len(row) for row in _first_rows(text, separator) if len(row) > 1)
    return max(widths.values(), default=0)


def _has_row_names(text: str, separator: str) -> bool:
    """R starts each row with its name or number, and gives that column no header."""
    header, *rows = _first_rows(text, separator)[:20] or [[]]
    names, are_quoted = [row[0] for row in rows], re.match(r'".*\n"', text)
    # Bare numbers before a comma may be the first half of a decimal.
    marked = bool(are_quoted) or (separator != "," and all(map(str.isdigit, names)))
    one_more = {len(row) for row in rows} == {len(header) + 1} and any(row[-1] for row in rows)
    return marked and one_more and len(header) > 1 and len(set(names)) == len(names)


def _has_stray_quotes(text: str, separator: str) -> bool:
    """Whether each line is a whole row of tabs, though a quote seems to run on to the next."""
    if separator != "\t" or not re.search(r'(?m)(^|\t)"[^"\n]*$', text):
        return False
    return len({line.count("\t") for line in text.split("\n") if line.strip()}) == 1


def _rows(text: str, separator: str, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    data = text.encode(errors="surrogatepass") + b"\n"  # StringIO would take 4 bytes a letter
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", "surrogatepass", newline="\n")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(line) from error


def _loose_rows(text: str, separator: str, error: csv.Error) -> Iterator[tuple[int, list[str]]]:
    """Read a file whose quotes break the rules, unless a stray one would swallow later rows."""
    dialect: dict[str, Any] = {}
    if separator == "\t":  # many programs write tab-separated text without any quoting
        dialect = {"quoting": csv.QUOTE_NONE}
    elif re.search(r'\\"[^"\n' + re.escape(separator) + "]", text):
        dialect = {"escapechar": "\\"}
    for line, row in _rows(text, separator, **dialect):
        if any("\n" in cell for cell in row):
            raise ValueError(
                f"A quotation mark in the row at line {error.args[0]} is not closed, or the file "
                'is cut off. Close it; inside a quoted value, write " twice.'
            )
        yield line, row
