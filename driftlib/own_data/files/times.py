"""The time column: dates, or numbers that give an order."""

import re
from collections.abc import Iterable
from datetime import timedelta
from itertools import islice

import numpy as np
import pandas as pd

from driftlib._utils.cells import clean, counted, key, quoted
from driftlib.own_data.files import zones
from driftlib.own_data.files.cells import Spelling, distinct, option
from driftlib.own_data.files.dates import Dates, may_cross_new_year, read_dates, same_order
from driftlib.own_data.files.numerals import Numerals
from driftlib.own_data.files.stamps import NO_YEAR, Format, is_date
from driftlib.own_data.files.table import Table

PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}

# What a number in a time column counts, by its size: (least, most, unit, origin).
_CLOCKS = (
    (10_000, 80_000, "D", "1899-12-30"),  # spreadsheet serial numbers
    (1e8, 1e10, "s", "unix"),
    (1e11, 1e13, "ms", "unix"),
    (1e14, 1e16, "us", "unix"),
    (1e17, 9e18, "ns", "unix"),
)
# Dates that pass for numbers, by how they look.
_DISGUISES = {
    r"\d{5,6}": ("%m%Y", "%d%m%y", "%m%d%y"),
    r"\d{7,8}": ("%d%m%Y", "%m%d%Y"),
    r"\d{11,12}": ("%d%m%Y%H%M", "%m%d%Y%H%M"),
    r"\d{13,14}": ("%d%m%Y%H%M%S", "%m%d%Y%H%M%S"),
    r"\d\d?\.\d{3,4}": ("%m.%Y", "%V.%G"),
    r"\d{4}\.[1-9]\d?": ("%Y.%m", "%G.%V"),
    r"\d\d?\.\d\d": ("%m.%y", "%d.%m", "%m.%d"),
    r"\d{4}": ("%m%d",),
}
_SORTABLE = ("%y%m%d", "%Y%m", "%y%m%d%H%M%S")  # may be the truer reading of some of those
_LONGEST_DISGUISE = timedelta(days=15 * 365)  # with two digits, many numbers look like years
_LAST_OF_A_CYCLE = (12, 23, 28, 29, 30, 31, 52, 53, 365, 366, 1231, 12.31)


def sort_by_time(table: Table, name: str, spelling: Spelling, every: str | None) -> pd.Index:
    """Put the table's rows in time order, and return their times on the clock that cuts periods."""
    zone = None if spelling.time_zone is None else zones.find_zone(spelling.time_zone)
    times, in_utc = _read_times(table, name, spelling)
    if times.isna().all():
        raise ValueError(f"The time column {quoted(name)} is blank. Pass another {option('time')}.")
    if times.hasnans:
        table.notes.append(
            f"Left out {counted(times.isna().sum(), 'row')} without a time, "
            f"first in {table.unit} {table.lines[times.isna().argmax()]}."
        )
    rows = _time_order(times, isinstance(times, pd.DatetimeIndex) and not in_utc, table.notes)
    table.take(rows)
    times = times[rows]
    if every and not isinstance(times, pd.DatetimeIndex):
        times, in_utc = _as_dates(times, name, table.notes)
    if every == "week" and lacks_year(times):
        raise ValueError(f"Weeks cannot be told without the year. Pass another {option('every')}.")
    if in_utc and zone:
        return times.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    if in_utc and every:
        table.notes.append(
            f"{every.capitalize()}s are cut in UTC; {option('time_zone')} cuts them in local time."
        )
    return times


def lacks_year(times: pd.Index) -> bool:
    return isinstance(times, pd.DatetimeIndex) and times[0].year == NO_YEAR


def _read_times(table: Table, name: str, spelling: Spelling) -> tuple[pd.Index, bool]:
    """Return a date or a number for each row, and whether they are dates in UTC."""
    column = table.column(name)
    if column.dtype.kind == "M" or spelling.date_format not in (None, "number"):
        return read_dates(table, name, spelling)
    filled = (cell for cell in map(clean, column) if key(cell) not in spelling.blanks and cell)
    first = list(islice(filled, 100))
    has_dates = (
        any(map(is_date, first)) or not Numerals(pd.Series(first, dtype=object), ()).is_numeric
    )
    if has_dates and not spelling.date_format:
        return read_dates(table, name, spelling)
    numerals = Numerals(column, spelling.blanks)
    if numerals.unreadable.any():
        raise ValueError(
            f"{table.where(numerals.unreadable.argmax(), name)}, which is not a number. Correct "
            f"it, or declare it blank with {option('missing')}."
        )
    numbers = pd.Index(numerals.values(table, name, spelling.decimal))
    if not spelling.date_format and numbers.notna().any():
        _check_not_dates(table, name, numbers)
        _check_not_cyclic(name, numbers.dropna().to_numpy())
        _check_not_cyclic(name, numbers.dropna().to_numpy()[::-1])
    return numbers, False


def _check_not_dates(table: Table, name: str, numbers: pd.Index) -> None:
    """Refuse numbers such as 10.2021 that are all dates, and as dates have another order."""
    rows = np.flatnonzero(numbers.notna())
    codes, cells = distinct(table.columns[name].iloc[rows])
    spelled = [cell.replace(",", ".") for cell in cells]
    fitting = [look for look in _DISGUISES if all(re.fullmatch(look, cell) for cell in spelled)]
    if not (readings := _believable(spelled, [it for look in fitting for it in _DISGUISES[look]])):
        return
    if max(map(len, cells)) > 4:
        readings = _believable(spelled, _SORTABLE) | readings
    best = min(readings, key=lambda it: (lacks_year(readings[it]), np.ptp(readings[it].to_numpy())))
    dates = readings[best][codes]
    yearless = lacks_year(dates)
    if not same_order(dates, numbers[rows]) or (yearless and may_cross_new_year(dates)):
        best = best.replace(".", ",") if "," in cells[0] else best
        raise ValueError(
            f"{table.where(rows[0], name)}, which may be a date or a number, and the order depends "
            f"on it. Pass {option('date_format', best)} or {option('date_format', 'number')}."
        )


def _believable(cells: list[str], formats: Iterable[str]) -> dict[str, pd.DatetimeIndex]:
    return {
        each: dates
        for each in formats
        if (dates := _all_dates(cells, each)) is not None
        and ("%y" not in each or dates.max() - dates.min() < _LONGEST_DISGUISE)
    }


def _all_dates(cells: list[str], codes: str) -> pd.DatetimeIndex | None:
    read, dates = Format(codes).read, []
    for cell in cells:
        date = read(cell)
        if date is None or not (1900 <= date.year < 2100 or date.year == NO_YEAR):
            return None
        dates.append(date)
    return pd.DatetimeIndex(np.array(dates, dtype="M8[us]"))


def _check_not_cyclic(name: str, numbers: np.ndarray) -> None:
    """Months, weeks or days alone start again, in a file that begins partway through them."""
    falls = np.flatnonzero(np.diff(numbers) < 0)
    lowest, tops = numbers.min(), numbers[falls]
    restarts = np.isin(tops, _LAST_OF_A_CYCLE).all() and (numbers[falls + 1] == lowest).all()
    if len(falls) and restarts and lowest in (0, 1, 101, 1.01) and lowest < numbers[0] < tops[0]:
        raise ValueError(
            f"The numbers in {quoted(name)} start again after {tops[0]:g}, as months, weeks or "
            f"days do. Leave out {option('time')} to keep the file's order, or sort by them with "
            f"{option('date_format', 'number')}."
        )


def _as_dates(times: pd.Index, name: str, notes: list[str]) -> Dates:
    """Read numbers as dates, for batches by period."""
    least, most = times.min(), times.max()
    if (times % 1 == 0).all():
        codes, cells = distinct(times.to_series())
        for low, high, each in ((1700, 2200, "%Y"), (17000101, 22001231, "%Y%m%d")):
            if low <= least and most <= high:
                dates = pd.to_datetime(cells, format=each, errors="coerce")
                if not dates.hasnans:
                    return Dates(dates[codes], in_utc=False)
        for each in ("%Y%m", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"):  # not Unix times
            if len(cells[0]) == len(each) + 2 and (dates := _all_dates(cells, each)) is not None:
                return Dates(dates[codes], in_utc=False)
    for floor, ceiling, unit, origin in _CLOCKS:
        if floor <= least and most <= ceiling:
            dates = pd.to_datetime(times, unit=unit, origin=origin).round("ms")
            notes.append(f"The numbers in {quoted(name)} are read as dates from {dates.min()}.")
            return Dates(dates, in_utc=origin == "unix")
    raise ValueError(
        f"Batches by period need dates, but {quoted(name)} holds numbers from {least:g} to "
        f"{most:g}. Say how they spell a date with {option('date_format')}, or use "
        f"{option('batch_size')} instead."
    )


def _time_order(times: pd.Index, is_local: bool, notes: list[str]) -> np.ndarray:
    """Return the rows that have a time, oldest first."""
    rows = np.flatnonzero(times.notna())
    known = times.to_numpy()[rows]
    falls, rises = (known[1:] < known[:-1]).sum(), (known[1:] > known[:-1]).sum()
    repeats_hour = is_local and zones.only_clocks_go_back(
        times[rows[:: -1 if falls > rises else 1]]
    )
    # Turning the file round first also turns rows of equal time round.
    if falls > (1 if repeats_hour else 9) * rises:
        notes.append("The file has the newest row first, and is read from its end.")
        rows, known = rows[::-1], known[::-1]
    elif falls and not repeats_hour:
        notes.append("The rows were not in time order, and have been sorted.")
    if repeats_hour:
        notes.append("An hour comes twice as the clocks go back; its rows keep the file's order.")
        return rows
    return rows[np.argsort(known, kind="stable")]
