"""Excel's xlsx workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from driftlib._utils.cells import key, listing, quoted
from driftlib.own_data.files.options import option
from driftlib.own_data.files.table import Table, from_grid, holds, is_formula


def read_workbook(data: bytes, wanted: Collection[str], header: bool, sheet: str | None) -> Table:
    is_computed = not _has_uncomputed_formulas(data)  # otherwise the formulas themselves are read
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        try:
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=is_computed)
        except Exception as error:  # openpyxl lets many kinds through
            raise ValueError(f"This is not a readable xlsx workbook ({error}).") from error
        pages = [page for page in book.worksheets if sheet is None or key(page.title) == key(sheet)]
        if not pages:
            raise ValueError(f"There is no sheet {sheet!r}, only {listing(book.sheetnames)}.")
        page = max(pages, key=lambda page: _promise(page, wanted))
        table = from_grid(enumerate(_sheet_rows(page), 1), wanted, header, "row")
    for name, column in () if is_computed else table.columns.items():
        if any(formulas := [*map(is_formula, column)]):
            table.faults[name] = (
                f"Column {quoted(name)} has formulas that were never computed, first in row "
                f"{table.lines[formulas.index(True)]}. Open the workbook in Excel and save it."
            )
    if len(pages) > 1:
        table.notes.append(f"Read the sheet {quoted(page.title)}; {option('sheet')} picks another.")
    return table


def _sheet_rows(page: Any) -> Iterator[list]:
    page.reset_dimensions()  # some programs declare a wrong size
    try:
        for row in page.iter_rows(values_only=True):
            # An array formula comes as an object with a text.
            yield [unescape(it) if type(it) is str else getattr(it, "text", it) for it in row]
    except Exception as error:
        raise ValueError(f"The sheet {quoted(page.title)} is damaged ({error}).") from error


def _promise(page: Any, wanted: Collection[str]) -> tuple[bool, bool, int]:
    """Rank a sheet: it has the named columns, it is visible, and it holds a table."""
    rows = list(islice(_sheet_rows(page), 30))
    wide = sum(len(row) - row.count(None) > 1 for row in rows)
    return any(holds(row, wanted) for row in rows), page.sheet_state == "visible", wide


def _has_uncomputed_formulas(data: bytes) -> bool:
    """Programs leave a formula's value out, or write 0 and ask the spreadsheet to compute it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
    values = set(re.findall(rb"</f>(?:<v>([^<]*))?", parts))
    asks = re.search(rb'fullCalcOnLoad="(1|true)"', parts)
    return bool(values) and values <= {b"", b"0"} and bool(asks or b"</f></c>" in parts)
