"""A column of dates: one reading for all of its cells, or a refusal that names the remedy."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from driftlib._utils.cells import key, quoted
from driftlib.own_data.files import stamps, zones
from driftlib.own_data.files.cells import DATE_ORDERS, NO_VALUE, Spelling, distinct, option
from driftlib.own_data.files.table import Table

_CHANCE_ORDER = 4  # so few dates may be in order by chance


class Dates(NamedTuple):
    times: pd.DatetimeIndex  # NaT for a blank
    in_utc: bool  # or else on a local clock


def read_dates(table: Table, name: str, spelling: Spelling) -> Dates:
    column = table.column(name)
    if column.dtype.kind == "M":
        times = pd.DatetimeIndex(column)
        return Dates(times.tz_convert(None) if times.tz else times, times.tz is not None)
    split = stamps.Format(spelling.date_format).split if spelling.date_format else stamps.split
    codes, cells = distinct(column)
    # A workbook's own dates are not in the user's format.
    stored = np.bincount(codes, [hasattr(cell, "year") for cell in column]) > 0
    parts = [(stamps.split if own else split)(c) for c, own in zip(cells, stored, strict=True)]
    blanks = {"", *spelling.blanks, *NO_VALUE}
    for index, part in enumerate(parts):
        if part is None and key(cells[index]) not in blanks:
            raise _not_a_date(table, name, (codes == index).argmax(), spelling)
    filled = [part or stamps.Stamp("", 0, "") for part in parts]
    days, clocks, names = (np.array(it, dtype=object)[codes] for it in zip(*filled, strict=True))
    midnights = _settle_days(table, name, days, spelling)
    _check_half_converted(table, name, midnights, stored[codes])
    times = midnights + pd.TimedeltaIndex(clocks.astype("m8[us]"))
    if not spelling.date_format:
        _check_half_days(table, name, times)
    if (times.year == stamps.NO_YEAR).any():
        _check_yearless(table, name, times, spelling)
    if not names.any():
        return Dates(times, in_utc=False)
    return Dates(_to_utc(table, name, times, names, spelling.time_zone), in_utc=True)


def in_order(times: pd.Index) -> bool:
    times = times.dropna()
    return times.is_monotonic_increasing or times.is_monotonic_decreasing


def may_cross_new_year(yearless: pd.DatetimeIndex) -> bool:
    is_long = yearless.max() - yearless.min() > timedelta(days=183)
    return is_long and not yearless.is_monotonic_increasing


def same_order(one: pd.Index, other: pd.Index) -> bool:
    return np.array_equal(*(pd.Series(times).rank().fillna(0) for times in (one, other)))


def _not_a_date(table: Table, name: str, row: int, spelling: Spelling) -> ValueError:
    cause = "like the others, or not in a known spelling"
    if spelling.date_format or spelling.date_order:
        cause = f"written {spelling.date_format or spelling.date_order}"
    return ValueError(
        f"{table.where(row, name)}, which is not a date {cause}. Correct it, or describe the "
        f"column's dates, as in {option('date_format', '%d.%m.%Y %H:%M')}. A file that is in "
        f"time order needs no {option('time')}."
    )


def _settle_days(table: Table, name: str, days: np.ndarray, spelling: Spelling) -> pd.DatetimeIndex:
    """Read the days in the one order of day, month and year that suits them all."""
    codes, written = pd.factorize(days)
    readings = {}
    for order in [spelling.date_order] if spelling.date_order else DATE_ORDERS:
        read = [stamps.read_day(day, order) if day else None for day in written]
        readings[order] = pd.DatetimeIndex(np.array(read, dtype="M8[us]")[codes])
    failures = {order: days.astype(bool) & dates.isna() for order, dates in readings.items()}
    by_custom = not any(re.fullmatch(r"\d\d?[-/] ?\d\d?[-/] ?\d+", day) for day in written)
    convention = "customary date_order" if by_custom else "date_order"
    usual = spelling.date_order or table.conventions.get(convention)
    if usual and not failures[usual].any():
        return readings[usual]
    likely = [usual] if spelling.date_order and usual else _likely_orders(readings, by_custom)
    best, *others = sorted(likely, key=lambda order: failures[order].sum())
    dates = readings[best]
    if failures[best].any():
        raise _not_a_date(table, name, failures[best].argmax(), spelling)
    rivals = [order for order in readings if not readings[order].equals(dates)]
    if complete := [it for it in [*others, *rivals] if it in rivals and not failures[it].any()]:
        order = complete[0]
        where = table.where((dates.notna() & (readings[order] != dates)).argmax(), name)
        if order in others:
            raise ValueError(
                f"{where}, and no date in it settles the order of day, month and year. "
                f"Pass {option('date_order', best)} or {option('date_order', order)}."
            )
        table.notes.append(f"{where}, read as {best}; {option('date_order')} changes that.")
    if rivals and set(others) <= set(rivals):  # a later file may be too short to tell
        table.conventions[convention] = best
    return dates


def _likely_orders(readings: dict[str, pd.DatetimeIndex], by_custom: bool) -> list[str]:
    """Leave out the orders that are rare for this spelling, unless the file speaks for them.

    03.04.24 and 03-Apr-24 are day-first ``by_custom``; 03/04/24 is as often month-first.
    """
    likely = list(DATE_ORDERS[: 1 if by_custom else 2])
    usual = max((readings[order] for order in likely), key=lambda dates: dates.notna().sum())
    known = usual.notna()
    for order in DATE_ORDERS[len(likely) :]:
        own, rare = usual[known], readings[order][known]
        tidier = (in_order(rare) - in_order(own)) * (own.nunique() > _CHANCE_ORDER)
        # Days that are taken for years spread a few weeks over decades.
        span, own_span = rare.max() - rare.min(), own.max() - own.min()
        if by_custom:
            shorter = tidier == 0 and 2 * span < own_span and (own.day > 1).any()
        else:
            shorter = span <= own_span
        if not known.any() or tidier > 0 or (shorter and order == "year-first"):
            likely.append(order)
    return likely


def _check_half_converted(
    table: Table, name: str, days: pd.DatetimeIndex, stored: np.ndarray
) -> None:
    """A spreadsheet of another country takes 03/04 the wrong way round, and leaves 13/04 text."""
    texts = days[~stored].dropna()
    if not (stored.any() and len(texts) and days[stored].day.max() <= 12 < texts.day.min()):
        return
    swapped = days.to_numpy().copy()
    swapped[stored] = [day.replace(month=day.day, day=day.month) for day in days[stored]]
    if in_order(pd.Index(swapped)) and not in_order(days):
        raise ValueError(
            f"{table.where(stored.argmax(), name)} as a date, but days above 12 as text, so a "
            "spreadsheet seems to have swapped day and month. Use the file that it opened."
        )


def _check_half_days(table: Table, name: str, times: pd.DatetimeIndex) -> None:
    hours = set(times.dropna().hour)
    twelve = hours <= {*range(1, 13)} and hours & {1, 2, 3} and hours & {11, 12}
    days = times.normalize()
    if twelve and days.nunique() > 1 and in_order(days) and not in_order(times):
        raise ValueError(
            f"The hours in {quoted(name)} lie between 1 and 12, and may lack AM and PM. Leave out "
            f"{option('time')} to keep the file's order, or confirm them with %H in "
            f"{option('date_format')}."
        )


def _check_yearless(table: Table, name: str, times: pd.DatetimeIndex, spelling: Spelling) -> None:
    """Dates without a year give an order only if no new year can lie among them."""
    known, row = times.dropna(), (times.year == stamps.NO_YEAR).argmax()
    cell = str(table.columns[name].iloc[row]).strip()
    month_year = not spelling.date_format and re.fullmatch(r"(?i)[a-z]+\W*\d\d|\d\d\W*[a-z]+", cell)
    in_doubt = may_cross_new_year(known)
    remedy = f"Add the year, or leave out {option('time')} to keep the file's order."
    if month_year:  # Oct-21: the rows must be in order whether 21 is a day or a year
        as_years = known.day.is_monotonic_increasing or np.ptp(known.day) > 15
        in_doubt = not (known.is_monotonic_increasing and as_years)
        codes = re.sub("[A-Za-z]+", lambda month: "%b" if len(month[0]) == 3 else "%B", cell)
        codes = re.sub(r"\d\d", "%y", codes)
        remedy += f" If the number is the year, pass {option('date_format', codes)}."
    if known.year.max() > stamps.NO_YEAR or in_doubt:
        raise ValueError(f"{table.where(row, name)}, which seems to have no year. {remedy}")
    table.notes.append(
        f"The dates in {quoted(name)} seem to have no year, and are taken to lie within one."
    )


def _to_utc(
    table: Table, name: str, times: pd.DatetimeIndex, names: np.ndarray, time_zone: str | None
) -> pd.DatetimeIndex:
    codes, written = pd.factorize(names)
    offsets = np.array([*map(zones.written_offset, written)], dtype="m8[us]")[codes]
    if time_zone:
        zone = zones.find_zone(time_zone)
        for row in np.flatnonzero(np.isnat(offsets) & times.notna()):
            moment: datetime = times[row].to_pydatetime()
            offsets[row] = zones.local_offset(moment, names[row], zone)  # type: ignore[assignment]
    open_rows = np.isnat(offsets) & times.notna()
    remedy = f"Name the zone, as in {option('time_zone', 'Europe/London')}."
    if (unknown := open_rows & names.astype(bool)).any():
        cause = f"is not one of {time_zone}" if time_zone else "is unknown or has several meanings"
        raise ValueError(f"{table.where(unknown.argmax(), name)}, whose zone {cause}. {remedy}")
    given = offsets[~np.isnat(offsets)]
    utc = times - np.where(open_rows, np.timedelta64(0, "us"), offsets)
    if open_rows.any() and given.any():
        where = f"{table.where(open_rows.argmax(), name)} without a zone, among times with one"
        for offset in (given.min(), given.max()):
            if not same_order(utc, times - np.where(open_rows, offset, offsets)):
                raise ValueError(f"{where}. {remedy}")
        table.notes.append(f"{where}. It is taken as UTC; {option('time_zone')} changes that.")
    return utc
