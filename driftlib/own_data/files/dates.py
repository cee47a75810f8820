"""A column of dates: the one reading that fits all its cells, or a refusal with the remedy."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from driftlib._utils.cells import key
from driftlib._utils.checks import did_you_mean
from driftlib.own_data.files.options import DATE_ORDERS, option
from driftlib.own_data.files.table import NO_VALUE, Table, distinct

NO_YEAR = 1680  # where dates without a year are put: a leap year that no record has

# The formats of a day, with its parts joined by hyphens. A reading is one row and the plain ones.
_PLAIN = ("%Y-%m-%d", "%Y%m%d", "%d-%b-%Y", "%b-%d-%Y", "%b-%d-%y", "%Y-%b-%d", "%Y-%m", "%m-%Y")
_PLAIN_NAMED = ("%b-%Y", "%Y-%b", "%b-'%y", "%d-%b-'%y", "%b-%d-'%y", "%b-%d", "%d-%b")
_READINGS = {
    "day-first": ("%d-%m-%Y", "%d-%m-%y", "%d-%b-%y"),
    "month-first": ("%m-%d-%Y", "%m-%d-%y", "%d-%b-%y"),
    "year-first": ("%y-%m-%d", "%y-%b-%d"),
}
# Only names with one meaning: CST, IST and BST each have several.
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2}
_ZONES |= {"eest": 3, "jst": 9, "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

_MONTH = """(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
    |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"""
_WEEKDAY = r"(?:,?\ ?\(?(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\b\.?\)?,?\ ?)?"
_PART = rf"(?:{_MONTH}|'?(?:\d{{4}}|\d\d?)(?!\d)(?:st|nd|rd|th|\ of)*)"
_STAMP = re.compile(
    rf"""(?!\d+[.,]?\d*$){_WEEKDAY}
    (?P<day>\d{{8}}|{_PART}(?:[-/.,年月년월]*(?:\ (?!\d\d?(?::|\ ?[ap]m)))?{_PART}){{1,2}})
    [.日月일]?{_WEEKDAY}
    (?:(?:[,;]?\ (?:at\ |-\ |t\ ?)?|[-t_,:]|(?<=[ 日일]))(?P<hour>\d\d?)
       (?:[-:.h]?(?P<minute>[0-5]?\d)(?:[-:.m]?(?P<second>[0-6]?\d(?:[.,]\d*)?))?)?
       (?:\ ?(?P<half>[ap])\.?\ ?m\b\.?|\ ?(?:[hms]|hrs|uhr)\b)?{_WEEKDAY})?
    (?:\ ?\(?(?P<zone>(?(hour)(?:[a-z]{{3,5}}\ ?)?[-+]\d\d?(?::?\d\d)?|(?!))|z|[a-z]{{2,5}})\)?
       (?:\ [a-z]{{3,5}}|\ ?[(\[][^()]*[)\]])?)?
    (?:,?\ (?P<year>\d{{4}}))?""",
    re.VERBOSE,
)


def read_dates(table: Table, name: str, codes: str | None = None) -> pd.DatetimeIndex:
    """Return the dates, with NaT for a blank: in UTC if any has a zone, or else without one.

    ``codes`` is the user's own format. A workbook's dates are not spelled in it.
    """
    column = table.column(name)
    if column.dtype.kind == "M":
        return pd.DatetimeIndex(column)
    rows, cells = distinct(column)
    stored = np.bincount(rows, [hasattr(cell, "year") for cell in column]) > 0
    if codes:
        own = pd.Series(by_format(cells, codes)).astype(str).fillna("NaT")
        cells = [*np.where(stored, cells, own.replace("NaT", "unreadable"))]
    days, seconds, zones = (np.array(part)[rows] for part in zip(*map(_split, cells), strict=True))
    given = ~column.map(key).isin([*table.blanks, *NO_VALUE]).to_numpy()
    midnights = _settle_days(table, name, days, given)
    _check_half_converted(table, name, midnights, stored[rows])
    times = midnights + pd.to_timedelta(seconds, "s").round("us")
    return _in_utc(table, name, times, zones) if any(zones) else times


def share_of_dates(column: pd.Series, sample: int = 500) -> float:
    """Return the share of a sample of cells that some reading takes for dates."""
    readings = loose_readings(distinct(column.iloc[:: 1 + len(column) // sample])[1])
    return np.any([times.notna() for times in readings], axis=0).mean() if readings else 0.0


def loose_readings(cells: list[str]) -> list[pd.DatetimeIndex]:
    """Read the cells in each order of day, month and year, with no zones and no checks."""
    days, seconds, _ = map(np.array, zip(*map(_split, cells or [""]), strict=True))
    return [_days(days, it) + seconds.astype("m8[s]") for it in DATE_ORDERS if any(days)]


def by_format(cells: list[str], codes: str) -> pd.DatetimeIndex:
    """Read cells by the codes of ``strptime``, with NaT for those that do not fit."""
    codes = codes.replace("%-", "%")  # a number without its zero needs no mark
    used = set(re.findall("%(.)", codes))
    lacks_hour = "M" in used and not used & {*"HI"}  # %M is easily taken for the month
    if not used & {*"YyGmbBjcx"} or lacks_hour or len(used) < codes.count("%"):
        raise ValueError(
            f"{option('date_format')} takes the codes of strptime, such as '%d.%m.%Y %H:%M' for "
            f"31.01.2024 09:30, or the word number; not {codes!r}."
        )
    # A spreadsheet takes 01022024 and 10.2020 for numbers, and drops their zeros.
    if (example := pd.Timestamp("2000-10-10").strftime(codes)).isdigit():
        cells = [cell.zfill(len(example)) for cell in cells]
    elif re.search("^%.[.,]%[YG]$", codes):
        cells = [re.sub(r"[.,](199|20\d)$", r"\g<0>0", cell) for cell in cells]
    if not used & {*"YyGcx"}:
        cells, codes = [f"{cell} {NO_YEAR}" for cell in cells], f"{codes} %Y"
    if used & {*"UVW"} and not used & {*"aAuwdj"}:  # a week begins on its Monday
        cells, codes = [f"{cell} 1" for cell in cells], f"{codes} %u"
    return pd.to_datetime(cells, format=codes, errors="coerce", utc=bool(used & {*"zZ"}))


def find_zone(name: str) -> tzinfo:
    """Return the zone that the user names, as Asia/Tokyo or UTC+9."""
    names = {known.lower(): known for known in available_timezones()}
    if (spelled := str(name).strip().lower().replace(" ", "_")) in names:
        return ZoneInfo(names[spelled])
    if "/" not in spelled and (offset := _offset(spelled)) is not None:
        return timezone(offset)
    cities = [known for folded, known in names.items() if folded.endswith(f"/{spelled}")]
    raise ValueError(
        f"{option('time_zone')} takes a name such as Asia/Tokyo or an offset such as UTC+9, not "
        f"{name!r}.{did_you_mean(name, cities or names.values())}"
    )


def in_order(times: pd.Index) -> bool:
    return times.dropna().is_monotonic_increasing or times.dropna().is_monotonic_decreasing


def _split(cell: str) -> tuple[str, float, str]:
    """Return the day as it is written, the seconds into it, and the zone; or else no day."""
    if len(cell) > 80 or not (parts := _STAMP.fullmatch(cell.lower().replace("−", "-"))):
        return "", 0.0, ""
    day, hours, minutes, seconds, half, zone, year = parts.groups("")
    hour = int(hours or 0)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    clock = 3600 * hour + 60 * int(minutes or 0) + float(seconds.replace(",", ".") or 0)
    return (f"{day} {year}".strip() if clock <= 86_400 else ""), clock, zone


def _days(written: np.ndarray, order: str) -> pd.DatetimeIndex:
    rows, cells = pd.factorize(written)
    parts = [re.findall(rf"(?x)'?\d+|{_MONTH}", cell) for cell in cells]
    cells = ["-".join(it[:3] if it.isalpha() else it for it in each) for each in parts]
    days = pd.Series(pd.NaT, range(len(cells)), "M8[us]")
    for codes in (*_PLAIN, *_PLAIN_NAMED, *_READINGS[order]):
        if days.hasnans:
            days = days.fillna(pd.Series(by_format(cells, codes)).astype("M8[us]"))
    return pd.DatetimeIndex(days)[rows]


def _settle_days(table: Table, name: str, days: np.ndarray, given: np.ndarray) -> pd.DatetimeIndex:
    """Read the days in the one order of day, month and year that suits them all."""
    chosen = table.dialect.date_order
    # 03.04.24 and 03-Apr-24 are day-first by custom; 03/04/24 is as often month-first.
    by_custom = not any(re.fullmatch(r"\d\d?[-/] ?\d\d?[-/] ?\d+", day) for day in set(days))
    convention = "customary date_order" if by_custom else "date_order"
    readings = {order: _days(days, order) for order in ([chosen] if chosen else DATE_ORDERS)}
    misfits = {order: given & dates.isna() for order, dates in readings.items()}
    if (earlier := table.conventions.get(convention)) in readings and not misfits[earlier].any():
        return readings[earlier]
    usual = [chosen] if chosen else DATE_ORDERS[: 1 if by_custom else 2]
    base = readings[min(usual, key=lambda order: misfits[order].sum())]
    likely = [it for it in readings if it in usual or _is_tidier(readings[it], base, by_custom)]
    best, *others = sorted(likely, key=lambda order: misfits[order].sum())
    if misfits[best].any():
        spelling = table.dialect.date_format or chosen or "like the others, or in a known way"
        raise ValueError(
            f"{table.where(misfits[best].argmax(), name)}, which is not a date written {spelling}. "
            f"Correct it, or describe the dates, as in {option('date_format', '%d.%m.%Y %H:%M')}. "
            f"A file that is in time order needs no {option('time')}."
        )
    rivals = [order for order in readings if not readings[order].equals(readings[best])]
    if fitting := [it for it in [*others, *rivals] if it in rivals and not misfits[it].any()]:
        order = fitting[0]
        where = table.where((given & (readings[order] != readings[best])).argmax(), name)
        if order in others:
            raise ValueError(
                f"{where}, and no date in it settles the order of day, month and year. "
                f"Pass {option('date_order', best)} or {option('date_order', order)}."
            )
        table.notes.append(f"{where}, read as {best}; {option('date_order')} changes that.")
    if rivals and set(others) <= set(rivals):  # a later file may be too short to tell
        table.conventions[convention] = best
    return readings[best]


def _is_tidier(rare: pd.DatetimeIndex, usual: pd.DatetimeIndex, by_custom: bool) -> bool:
    """Whether the file speaks for a rare reading: by its order, or else by its span."""
    if usual.isna().all():
        return True
    rare, usual = rare[usual.notna()], usual.dropna()
    if usual.nunique() > 4 and in_order(rare) != in_order(usual):  # fewer may be so by chance
        return in_order(rare)
    # Days that are taken for years spread a few weeks over decades. Months are all on the 1st.
    span = (rare.max() - rare.min()).days
    if by_custom:
        return 2 * span < 365 * np.ptp(usual.year) and usual.day.max() > 1
    return span <= (usual.max() - usual.min()).days


def _check_half_converted(
    table: Table, name: str, days: pd.DatetimeIndex, stored: np.ndarray
) -> None:
    """A spreadsheet of another country takes 03/04 the wrong way round, and leaves 13/04 text."""
    if days[stored].day.max() <= 12 < days[~stored].day.min() and not in_order(days):
        raise ValueError(
            f"{table.where(stored.argmax(), name)} as a date, but days above 12 as text, so a "
            "spreadsheet seems to have swapped day and month. Use the file that it opened."
        )


@cache
def _offset(zone: str) -> timedelta | None:
    """Return how far ahead of UTC "+0200", "gmt+2" or "cest" is."""
    if parts := re.search(r"([-+])([01]?\d)(?::?([0-5]\d))?$", zone):
        return int(parts[1] + "1") * timedelta(hours=int(parts[2]), minutes=int(parts[3] or 0))
    return timedelta(hours=_ZONES[zone]) if zone in _ZONES else None


def _in_utc(
    table: Table, name: str, times: pd.DatetimeIndex, zones: np.ndarray
) -> pd.DatetimeIndex:
    offsets = np.array([*map(_offset, zones)], dtype="m8[us]")
    if time_zone := table.dialect.time_zone:
        home = find_zone(time_zone)
        for row in np.flatnonzero(np.isnat(offsets) & times.notna()):
            for fold in (1, 0):  # the zone's name tells apart an hour that comes twice
                local = times[row].to_pydatetime().replace(tzinfo=home, fold=fold)
                if zones[row] in ("", local.tzname().lower()):
                    offsets[row] = local.utcoffset()
    unsure = np.isnat(offsets) & times.notna()
    # Among times in UTC, one without a zone is in UTC too.
    if any(zones[unsure]) or (unsure.any() and offsets[~np.isnat(offsets)].any()):
        cause = f"not one of {time_zone}" if time_zone else "missing, unknown or ambiguous"
        raise ValueError(
            f"{table.where(unsure.argmax(), name)}, whose zone is {cause}. Name the zone, as in "
            f"{option('time_zone', 'Europe/London')}."
        )
    return (times - np.where(unsure, np.timedelta64(0, "us"), offsets)).tz_localize("UTC")
