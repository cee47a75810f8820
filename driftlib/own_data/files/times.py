"""The time column: dates, or numbers that give an order."""

import re

import numpy as np
import pandas as pd

from driftlib._utils.cells import clean, counted, quoted
from driftlib.own_data.files import dates
from driftlib.own_data.files.numerals import numerals
from driftlib.own_data.files.options import option
from driftlib.own_data.files.table import Table, distinct

# What a number in a time column counts, by its size: (least, most, unit, origin).
_CLOCKS = (
    (10_000, 80_000, "D", "1899-12-30"),  # spreadsheet serial numbers
    (1e8, 1e10, "s", "unix"),
    (1e11, 1e13, "ms", "unix"),
    (1e14, 1e16, "us", "unix"),
    (1e17, 9e18, "ns", "unix"),
)
# Dates that pass for numbers or for other dates, by how they look. The likeliest come first.
_SORTABLE = ("%Y", "%Y%m", "%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S")
_DISGUISES = {
    r"\d{4}": ("%m%d",),
    r"\d{5,6}": ("%y%m%d", "%Y%m", "%m%Y", "%d%m%y", "%m%d%y"),
    r"\d{7,8}": ("%Y%m%d", "%d%m%Y", "%m%d%Y"),
    r"\d{11,12}": ("%y%m%d%H%M%S", "%d%m%Y%H%M", "%m%d%Y%H%M"),
    r"\d{13,14}": ("%d%m%Y%H%M%S", "%m%d%Y%H%M%S"),
    r"\d\d?[.,]\d{3,4}": ("%m.%Y", "%V.%G"),
    r"\d{4}[.,][1-9]\d?": ("%Y.%m", "%G.%V"),
    r"\d\d?[.,]\d\d": ("%m.%y", "%d.%m", "%m.%d"),
}
_LAST_OF_A_CYCLE = (12, 23, 28, 29, 30, 31, 52, 53, 365, 366, 1231, 12.31)
_TIME_NAME = re.compile(r"(?i)time(stamp)?$|date|created|epoch|_at$|^(t|ts|year)$")
_ID_NAME = re.compile(r"(?i)(^|[_ ])id$")
_FEW_ROWS = 8  # fewer may be in order by chance
_DURATION = re.compile(r"[smhdwy]|secs?|mins?|hrs?|hour|days?|wks?|week|mo|yrs?|year")


def sort_by_time(table: Table, name: str, every: str | None) -> pd.Index:
    """Put the table's rows in time order, and return their times on the clock that cuts periods."""
    zone = table.dialect.time_zone and dates.find_zone(table.dialect.time_zone)
    times = _read_times(table, name)
    if times.hasnans:
        table.notes.append(
            f"Left out {counted(times.isna().sum(), 'row')} without a time, "
            f"first in {table.unit} {table.lines[times.isna().argmax()]}."
        )
    table.take(rows := _time_order(times, table.notes))
    times = times[rows]
    if every and not isinstance(times, pd.DatetimeIndex):
        times = _as_dates(times, name, table.notes)
    if every == "week" and lacks_year(times):
        raise ValueError(f"Weeks cannot be told without the year. Pass another {option('every')}.")
    if getattr(times, "tz", None) is None:
        return times
    if every and not zone:
        table.notes.append(
            f"{every.capitalize()}s are cut in UTC; {option('time_zone')} cuts them in local time."
        )
    return times.tz_convert(zone or "UTC").tz_localize(None)


def turn_oldest_first(table: Table) -> bool:
    """Turn a table without a time column round if its dates or ids fall. Return if so."""
    ways = {name: _direction(table, name) for name in table.columns}
    falling, rising = ([name for name in ways if ways[name] == way] for way in (-1, 1))
    if falling and rising:
        raise ValueError(
            f"The dates in {quoted(falling[0])} run newest first, and those in {quoted(rising[0])} "
            f"oldest first. Name the right ones with {option('time')}."
        )
    if not falling and not rising:
        falling = [name for name in ways if _counts_down(table, name)]
    if falling:
        table.notes.append(
            f"{quoted(falling[0])} runs newest first, so the file is read from its end."
        )
        table.take(np.arange(len(table.lines))[::-1])
    return bool(falling)


def _direction(table: Table, name: str) -> int:
    """Return 1 for dates that mostly rise, −1 for those that mostly fall, and otherwise 0."""
    column, is_named = table.columns[name], _TIME_NAME.search(name)
    if not is_named and not dates.share_of_dates(column, sample=5):
        return 0
    cells = [*filter(None, map(clean, column.iloc[:: 1 + len(column) // 200]))]
    if len(cells) < _FEW_ROWS:
        return 0
    numbers = pd.Index(pd.to_numeric(cells, errors="coerce"))
    # Years, serial numbers and Unix times
    readings = [numbers] if is_named and numbers.min() > 1900 else dates.loose_readings(cells)
    for times in sorted(readings, key=lambda times: not dates.in_order(times)):
        if times.notna().mean() > 0.8:
            falls, rises = _falls_and_rises(times.dropna())
            if max(falls, rises) > 9 * min(falls, rises):
                return 1 if rises > falls else -1
    return 0


def _counts_down(table: Table, name: str) -> bool:
    if not _ID_NAME.search(name) or len(table.lines) < _FEW_ROWS:
        return False
    ids = pd.to_numeric(table.columns[name].map(clean), errors="coerce")
    return bool((np.diff(ids) < 0).all())


def _falls_and_rises(times: pd.Index) -> tuple[int, int]:
    return (times[1:] < times[:-1]).sum(), (times[1:] > times[:-1]).sum()


def lacks_year(times: pd.Index) -> bool:
    return isinstance(times, pd.DatetimeIndex) and times.min().year == dates.NO_YEAR


def _read_times(table: Table, name: str) -> pd.Index:
    """Return a date or a number for each row."""
    codes, column = table.dialect.date_format, table.column(name)
    may_be_numbers = not codes and not dates.share_of_dates(column.dropna())
    if codes == "number" or (may_be_numbers and numerals(table, name).is_numeric):
        times = pd.Index(numerals(table, name).values())
    else:
        times = dates.read_dates(table, name, codes)
    if times.isna().all():
        raise ValueError(f"The time column {quoted(name)} is blank. Pass another {option('time')}.")
    if lacks_year(times):
        _check_yearless(table, name, times)
    if not codes and isinstance(times, pd.DatetimeIndex):
        _check_half_days(name, times.dropna())
    elif not codes:
        _check_not_dates(table, name, times)
        _check_rising(name, times.dropna(), {*numerals(table, name).units})
    return times


def _check_yearless(table: Table, name: str, times: pd.DatetimeIndex) -> None:
    """Dates without a year give an order only if no new year can lie among them."""
    cells, row = distinct(table.columns[name][times.notna()])[1], times.argmin()
    codes = re.sub(
        r"\d\d", "%y", re.sub("[a-zA-Z]{3}", "%b", re.sub(r"[a-zA-Z]{4,}", "%B", cells[0]))
    )
    is_short = re.fullmatch(r"%[bBy]\W*%[bBy]", codes) and not table.dialect.date_format
    if is_short and all(re.search(r"\d\d", cell) for cell in cells):  # Oct-21
        raise ValueError(
            f"{table.where(row, name)}, whose number may be a year or a day. Pass "
            f"{option('date_format', codes)} or {option('date_format', codes.replace('y', 'd'))}."
        )
    if times.max().year > dates.NO_YEAR or _may_cross_new_year(times.dropna()):
        raise ValueError(
            f"{table.where(row, name)}, which seems to have no year. Add the year, or leave out "
            f"{option('time')} to keep the file's order."
        )
    table.notes.append(
        f"The dates in {quoted(name)} have no year, and are taken to lie within one."
    )


def _may_cross_new_year(yearless: pd.DatetimeIndex) -> bool:
    return (yearless.max() - yearless.min()).days > 183 and not yearless.is_monotonic_increasing


def _check_half_days(name: str, times: pd.DatetimeIndex) -> None:
    hours, days = set(times.hour), times.normalize()
    twelve = hours <= {*range(1, 13)} and hours & {1, 2, 3} and hours & {11, 12}
    if twelve and days.nunique() > 1 and dates.in_order(days) and not dates.in_order(times):
        raise ValueError(
            f"The hours in {quoted(name)} lie between 1 and 12, and may lack AM and PM. Leave out "
            f"{option('time')} to keep the file's order, or confirm them with %H in "
            f"{option('date_format')}."
        )


def _check_not_dates(table: Table, name: str, numbers: pd.Index) -> None:
    """Refuse numbers such as 10.2021 that are all dates, and as dates have another order."""
    rows, cells = distinct(table.columns[name][numbers.notna()])
    looks = [look for look in _DISGUISES if all(re.fullmatch(look, cell) for cell in cells)]
    mark = "," if "," in cells[0] else "."
    formats = [codes.replace(".", mark) for look in looks for codes in _DISGUISES[look]]
    if readings := {it: found for it in formats if (found := _all_dates(cells, it)) is not None}:
        best = min(readings, key=lambda it: (lacks_year(readings[it]), np.ptp(readings[it])))
        times = readings[best][rows]
        in_doubt = lacks_year(times) and _may_cross_new_year(times)
        if in_doubt or not pd.Series(times).rank().equals(pd.Series(numbers.dropna()).rank()):
            raise ValueError(
                f"{table.where(numbers.notna().argmax(), name)}, which may be a date or a number, "
                f"and the order depends on it. Pass {option('date_format', best)} or "
                f"{option('date_format', 'number')}."
            )


def _all_dates(cells: list[str], codes: str) -> pd.DatetimeIndex | None:
    """Return the dates, if all cells are believable ones. Many numbers look like short years."""
    times = dates.by_format(cells, codes)
    if times.hasnans or ("%y" in codes and np.ptp(times.year) >= 15):
        return None
    is_recent = 1700 <= times.year.min() <= times.year.max() < 2100
    return times if is_recent or lacks_year(times) else None


def _check_rising(name: str, numbers: pd.Index, units: set[str]) -> None:
    """Refuse numbers that need not rise with time."""
    may_be_ages = re.search(r"(?i)(\b|_)(age|ago|old)", name) or not numbers.is_monotonic_increasing
    if may_be_ages and any(map(_DURATION.fullmatch, units)):
        doubt = "may be ages, of which the largest is the earliest"
    elif tops := _restarts(numbers.to_numpy()) or _restarts(numbers.to_numpy()[::-1]):
        doubt = f"start again after {tops[0]:g}, as months, days or hours do"
    else:
        return
    raise ValueError(
        f"The numbers in {quoted(name)} {doubt}. Leave out {option('time')} to keep the file's "
        f"order, or sort by them with {option('date_format', 'number')}."
    )


def _restarts(numbers: np.ndarray) -> list[float]:
    """Return where a clock starts again, or a calendar that the file joins partway through."""
    falls = np.flatnonzero(np.diff(numbers) < 0)
    low, tops = numbers.min(), numbers[falls]
    restarts = np.isin(tops, _LAST_OF_A_CYCLE).all() and (numbers[falls + 1] == low).all()
    is_calendar = restarts and low in (0, 1, 101, 1.01) and low < numbers[0] < tops.max(initial=0)
    return tops.tolist() if is_calendar or _passes_midnight(numbers, falls) else []


def _passes_midnight(numbers: np.ndarray, falls: np.ndarray) -> bool:
    """Whether all are times of day, as 2330, 233000 or 23.30, and fall only by half a day."""
    if (numbers % 1).any():
        numbers = (numbers * 100).round()
    clock = numbers // 100 if numbers.max() > 2400 else numbers
    are_times = clock.min() >= 0 and clock.max() <= 2400 and (clock % 100 < 60).all()
    return are_times and (np.diff(clock)[falls] <= -1200).all()


def _as_dates(numbers: pd.Index, name: str, notes: list[str]) -> pd.DatetimeIndex:
    """Read numbers as dates, for batches by period."""
    rows, cells = distinct(numbers.to_series())
    for codes in _SORTABLE:
        if len(cells[0]) == len(codes) + 2 and (times := _all_dates(cells, codes)) is not None:
            return times[rows]
    for least, most, unit, origin in _CLOCKS:
        if least <= numbers.min() and numbers.max() <= most:
            times = pd.to_datetime(numbers, unit=unit, origin=origin).round("ms")
            notes.append(f"The numbers in {quoted(name)} are read as dates from {times.min()}.")
            return times.tz_localize("UTC") if origin == "unix" else times
    raise ValueError(
        f"Batches by period need dates, but {quoted(name)} holds numbers from {numbers.min():g} to "
        f"{numbers.max():g}. Say how they spell a date with {option('date_format')}, or use "
        f"{option('batch_size')} instead."
    )


def _time_order(times: pd.Index, notes: list[str]) -> np.ndarray:
    """Return the rows that have a time, oldest first."""
    rows, known = np.flatnonzero(times.notna()), times.dropna()
    falls, rises = _falls_and_rises(known)
    repeats_hour = _only_clocks_go_back(known[::-1] if falls > rises else known)
    # Turning the file round first also turns rows of equal time round.
    if falls > (1 if repeats_hour else 9) * rises:
        notes.append("The file has the newest row first, and is read from its end.")
        rows, known = rows[::-1], known[::-1]
    elif falls and not repeats_hour:
        notes.append("The rows were not in time order, and have been sorted.")
    if repeats_hour:
        notes.append("An hour comes twice as the clocks go back; its rows keep the file's order.")
        return rows
    return rows[known.argsort(kind="stable")]


def _only_clocks_go_back(times: pd.Index) -> bool:
    """Whether local times fall only as clocks do: by up to an hour, once, early on a Sunday."""
    if not isinstance(times, pd.DatetimeIndex) or times.tz:
        return False
    steps = times[1:] - times[:-1]
    nights = times[:-1][steps < pd.Timedelta(0)]
    on_time = (nights.hour < 4) & ((nights.day_of_week == 6) | lacks_year(times))
    is_small = steps.min() >= pd.Timedelta(hours=-1)
    return len(nights) > 0 and is_small and on_time.all() and nights.normalize().is_unique
