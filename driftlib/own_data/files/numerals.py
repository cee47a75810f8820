"""Numbers in the spellings of several countries and of accountants, with their units."""

import re
import unicodedata
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from driftlib._utils.cells import clean, key, quoted
from driftlib.own_data.files.options import option
from driftlib.own_data.files.table import NO_VALUE, Table

_CURRENCIES = "$€£¥₹"
_CURRENCY = f"[{_CURRENCIES}]"
_PARTS = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{_CURRENCY}?) ?(?P<late_sign>[-(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?)(?P<exponent>e[-+]?\d+)?"
    rf" ?(?P<after>{_CURRENCY}|%|[^\W\d]{{1,4}}(?:/\w{{1,2}})?|°[cf]?)?(?P<end>[-)]?)"
)
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{2,3})*[,' ]\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d*)?"),
}
_CODE = re.compile(r"\d+([a-z]|st|nd|rd|th| ?(jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)\w?)")
_MOST_CODES = 10
_LARGEST = 1e100

_FACTORS = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
_MONEY = {*_CURRENCIES, "usd", "eur", "gbp", "chf"}


Reading = tuple[np.ndarray, np.ndarray, Any]  # by point, by comma, and each row's unit or ()


class Numerals:
    """A column read as numbers in both ways: with a decimal ``point``, and with a ``comma``.

    NaN is a missing value, and infinity is a cell that cannot be read that way.
    """

    def __init__(self, table: Table, name: str) -> None:
        self._table, self._name = table, name
        self._column = column = table.column(name)
        reading = _read_plain(column, table.blanks) or _read_spelled(column, table.blanks)
        self.point, self.comma, self.units = reading
        self.unreadable = np.isinf(self.point) & np.isinf(self.comma)
        self.present = ~np.isnan(self.point)
        self._by_mark = {".": self.point, ",": self.comma}
        self.marks = [mark for mark, it in self._by_mark.items() if not np.isinf(it).any()]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the column is meant as numbers, though some cells may be wrong.

        It is not if words are common in it, and its numbers are few or look like codes.
        """
        words = odd = self.unreadable
        measured = {what for what, _ in _measures({*self.units}).values()} - {""}
        if len(measured) > 1:  # $5 and €5, but also 1st and 2nd, or seats 12A and 12B
            odd = odd | (self.units != "")
            words = words | [bool(_CODE.fullmatch(key(cell))) for cell in self._column]
        if odd.sum() <= 0.3 * self.present.sum():
            return True
        values = np.where(np.isinf(self.point), self.comma, self.point)
        n_numbers = self._column[self.present & ~words].nunique()
        are_measured = n_numbers > _MOST_CODES or (values[self.present & ~words] % 1).any()
        return bool(are_measured and n_numbers > 3 * self._column[words].nunique())

    def values(self) -> np.ndarray:
        """Return the numbers, or refuse with the cell that is wrong or ambiguous."""
        table, name = self._table, self._name
        if self.unreadable.any():
            header = f" If that {table.unit} is the header, name a column with {option('label')}."
            raise ValueError(
                f"{table.where(self.unreadable.argmax(), name)}, among numbers. Correct it, "
                f"declare it blank with {option('missing')}, or name the column in "
                f"{option('categorical')}.{header if self.unreadable[table.lines.argmin()] else ''}"
            )
        numbers = self._by_decimal_mark()
        if (huge := np.abs(numbers) > _LARGEST).any():
            raise ValueError(
                f"{table.where(huge.argmax(), name)}, which is too large to scale. "
                f"If it stands for a blank, pass it as {option('missing')}."
            )
        return _in_one_unit(table, name, numbers, self.units) if len(self.units) else numbers

    def _by_decimal_mark(self) -> np.ndarray:
        table, name, point, comma = self._table, self._name, self.point, self.comma
        if not self.marks:
            raise ValueError(
                f"{table.where(np.isinf(point).argmax(), name)}, but elsewhere a decimal point, as "
                f"in {table.unit} {table.lines[np.isinf(comma).argmax()]}. Keep to one of them."
            )
        differing = np.flatnonzero(self.present & (point != comma))
        if len(self.marks) == 1 or not len(differing):
            return self._by_mark[self.marks[0]]
        if decimal := table.dialect.decimal or table.conventions.get("decimal"):
            return self._by_mark[decimal]
        with_comma = [row for row in differing if "," in str(table.columns[name].iloc[row])]
        # Beside 882, 1.582 is more likely the larger number.
        bare = np.abs(point[self.present & (point == comma)])
        if with_comma or (len(bare) and np.median(bare) > 10 * np.median(abs(point[differing]))):
            row = [*with_comma, *differing][0]
            raise ValueError(
                f"{table.where(row, name)}, which may be {point[row]:g} or {comma[row]:g}. "
                f"Pass {option('decimal', '.')} for the first, or {option('decimal', ',')}."
            )
        if table.separator == ";":
            table.notes.append(
                f"Points in {quoted(name)} are read as decimal points; "
                f"if they mark thousands, pass {option('decimal', ',')}."
            )
        return point


def numerals(table: Table, name: str) -> Numerals:
    """Read a column just once, as long as the table keeps its rows."""
    if name not in table.parsed:
        table.parsed[name] = Numerals(table, name)
    return table.parsed[name]


def _read_plain(column: pd.Series, missing: Collection[str]) -> Reading | None:
    """Convert in one go if Python reads every cell and the first rows leave no doubt."""
    if column.dtype.kind not in "fiuO" or any(re.search(r"^[-+]?\d", mark) for mark in missing):
        return None
    cells = column.to_numpy(dtype=object)
    kinds = set(map(type, cells)) - {type(None)}
    if not (kinds <= {int, float} or kinds == {str}):
        return None
    try:
        values = np.where(cells == "", np.nan, cells).astype(float)
    except (ValueError, OverflowError):
        return None
    values[np.isinf(values)] = np.nan
    pointed = [cell for cell in cells if cell and "." in cell] if str in kinds else []
    if not pointed:
        return values, values, ()
    if any(np.isinf(_read(key(cell))[0][1]) for cell in pointed[:100]):
        return values, np.where(np.isnan(values), np.nan, np.inf), ()
    return None


def _read_spelled(column: pd.Series, missing: Collection[str]) -> Reading:
    codes, stored = pd.factorize(column, use_na_sentinel=False)
    parsed, found = np.full((2, len(stored)), np.nan), np.full(len(stored), "", dtype=object)
    for index, value in enumerate(stored):
        if len(cell := clean(value)) > 40:
            parsed[:, index] = np.inf
        elif cell and (spelling := key(cell)) not in missing:
            parsed[:, index], found[index] = _read(spelling)
            if cell.endswith(" K"):  # kelvin
                found[index] = "K"
            if not isinstance(value, str):  # the file stores a number, not its spelling
                parsed[1, index] = parsed[0, index]
    return parsed[0, codes], parsed[1, codes], found[codes] if found.any() else ()


def _read(cell: str) -> tuple[tuple[float, float], str]:
    """Return the value with a decimal point, the value with a decimal comma, and the unit."""
    if cell.lstrip("+-") in ("", "inf", "infinity", "∞", "nan", *NO_VALUE):
        return (np.nan, np.nan), ""
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")
    parts = _PARTS.fullmatch(cell)
    if not parts or ("(" in cell) != (")" in cell):
        return (np.inf, np.inf), ""
    negative = bool({parts["sign"], parts["late_sign"], parts["end"]} & {"-", "("})
    values = []
    for mark, pattern in _DIGITS.items():
        value = np.inf
        if pattern.fullmatch(parts["digits"]):
            digits = re.sub(rf"[^\d{mark}]", "", parts["digits"]).replace(",", ".")
            value = float(digits + (parts["exponent"] or ""))
        values.append(-value if negative else value)
    return (values[0], values[1]), parts["before"] + (parts["after"] or "")


def _measures(units: set[str], abbreviates: bool = False) -> dict[str, tuple[str, float]]:
    """Return what each unit measures, and its factor. Without a k beside it, m may be metres."""
    endings = {unit: unit.lstrip(_CURRENCIES) for unit in units}
    factors = _FACTORS if abbreviates or "k" in endings.values() else {}
    return {
        unit: (unit.removesuffix(end), factors[end]) if end in factors else (unit, 1.0)
        for unit, end in endings.items()
    }


def _in_one_unit(table: Table, name: str, numbers: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Return the numbers with 1.5k as 1500, unless their units may differ."""
    unit_key, factor_key = f"unit of {name}", f"abbreviations in {name}"
    found = _measures({*units}, factor_key in table.conventions)
    measured, factors = (np.array([found[unit][part] for unit in units]) for part in (0, 1))
    numbers, has_unit = numbers * factors, measured != ""
    if (factors > 1).any():
        row = (factors > 1).argmax()
        table.notes.append(f"{table.where(row, name)}, read as {numbers[row]:,.12g}.")
        table.conventions[factor_key] = "k"
    if not has_unit.any():
        return numbers
    remedy = f"Write them in one unit, or name the column in {option('categorical')}."
    unit = table.conventions.setdefault(unit_key, str(measured[has_unit][0]))
    if (other := has_unit & (measured != unit)).any():
        raise ValueError(
            f"{table.where(other.argmax(), name)}, but its other numbers are in {quoted(unit)}. "
            + remedy
        )
    sizes = np.abs(numbers)
    bare, marked = ~has_unit & (sizes > 0), has_unit & (sizes > 0)
    if bare.any() and marked.any() and unit not in _MONEY:
        where = f"{table.where(bare.argmax(), name)}, among numbers in {quoted(unit)}"
        if not 0.1 < np.median(sizes[bare]) / np.median(sizes[marked]) < 10:
            raise ValueError(f"{where} that are of quite another size. {remedy}")
        table.notes.append(f"{where}, and is taken to be in that unit too.")
    return numbers
