"""One written date, taken apart. Nothing is guessed: what fits no spelling here is no date."""

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from driftlib.own_data.files.cells import DATE_ORDERS, option

#: Where dates without a year are put: a leap year that no record has.
NO_YEAR = 4

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH = rf"(?:{'|'.join(name[:3] for name in _MONTHS)})[a-z]{{0,6}}\.?"
_WEEKDAY = r"\(?(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\b\.?\)?"
_NUMBER = r"(?:\d{4}|\d\d?(?:st|nd|rd|th)?)(?!\d)"
_STAMP = re.compile(
    rf"""
    (?:{_WEEKDAY},?\ ?)?
    (?P<day>
        \d{{4}}[-/.年년]\ ?\d\d?[-/.月월]\ ?\d\d?(?!\d)[.日일]?
      | \d\d?(?P<mark>[-/.])\ ?\d\d?(?P=mark)\ ?(?:\d{{4}}|\d\d)(?!\d)\.?
      | (?:19|20)\d{{6}}(?=[t\ _])
      | (?:\d{{4}}[-/年]\d\d?月?|\d\d?[-/]\d{{4}})$
      | {_NUMBER}\.?(?:\ of)?[-/\ ,]*{_MONTH}(?:[-/\ ,']*{_NUMBER})?
      | {_MONTH}[-/\ ,']*{_NUMBER}(?:[-/\ ,.']+{_NUMBER})?
    )
    (?:,?\ ?{_WEEKDAY})?
    (?:
        (?:[,;]?\ (?:at\ |-\ |t\ ?)?|[t_,]|(?<!\ \d\d):|(?<!\d-\d\d)-|(?<=[日일]))
        (?P<hour>\d\d?)
        (?:(?P<colon>[:.h-]?)(?P<minute>(?<=:)\d\d?|\d\d)
           (?:(?:(?P=colon)|m)(?P<second>(?<=:)\d\d?|\d\d)(?:[.,](?P<fraction>\d*))?)?)?
        (?:\ ?(?P<half>[ap])\.?\ ?m\b\.?|\ ?(?:[hms]|hrs|uhr)\b)?
        (?:,?\ {_WEEKDAY})?
    )?
    (?:\ ?\(?(?P<zone>(?(hour)(?:[a-z]{{3,5}}\ ?)?[-+]\d\d?(?::?\d\d)?|(?!))|z|[a-z]{{2,5}})\)?
       (?:\ [a-z]{{3,5}}|\ ?[(\[][^()]*[)\]])?)?
    (?:,?\ (?P<year>\d{{4}}))?
    """,
    re.VERBOSE,
)


class Stamp(NamedTuple):
    day: str  # as written, since only the whole column can tell the day from the month
    microseconds: int
    zone: str  # "" where none is written


def is_date(cell: str) -> bool:
    stamp = split(cell)
    return stamp is not None and any(read_day(stamp.day, order) for order in DATE_ORDERS)


def split(cell: str) -> Stamp | None:
    if len(cell) > 80 or not (parts := _STAMP.fullmatch(cell.lower().replace("−", "-"))):
        return None
    day, _, hours, _, minutes, seconds, fraction, half, zone, year = parts.groups("")
    hour, minute, second = int(hours or 0), int(minutes or 0), int(seconds or 0)
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    clock = 3600 * hour + 60 * minute + second
    if minute > 59 or second > 60 or clock > 86_400 or (half == "a" and hour > 12):
        return None
    microseconds = clock * 10**6 + int(fraction[:6].ljust(6, "0"))
    return Stamp(f"{day} {year}" if year else day, microseconds, zone)


def read_day(day: str, order: str) -> date | None:
    """Read the day of a stamp. The order counts only where the spelling leaves it open."""
    numbers = re.findall(r"\d+", day)
    if len(numbers[0]) == 8:
        numbers = [day[:4], day[4:6], day[6:]]
    name = re.search(_MONTH, day)
    long = [at for at, number in enumerate(numbers) if len(number) == 4]
    if name and len(numbers) == 1:
        roles = "y" if long or "'" in day or int(numbers[0]) > 31 else "d"
    elif name:
        begins_with_year = long == [0] or (order == "year-first" and name.start() and not long)
        roles = "yd" if begins_with_year else "dy"
    elif len(numbers) == 2:
        roles = "ym" if long == [0] else "my"
    elif long == [0]:
        roles = "ymd"
    else:
        roles = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}[order]
    written = dict(zip(roles, numbers, strict=False))
    if len(numbers) > len(roles) or len(written.get("y", "")) == 1:
        return None
    year = int(written.get("y", NO_YEAR))
    if len(written.get("y", "")) == 2:
        year += 2000 if year < 69 else 1900  # as strptime does
    try:
        month = _month(name[0]) if name else int(written["m"])
        return date(year, month, int(written.get("d", 1)))
    except ValueError:
        return None


def _month(name: str) -> int:
    return [month.startswith(name.rstrip(".")) for month in _MONTHS].index(True) + 1


class Format:
    """A spelling in the codes of ``strptime``, such as ``%b-%y``."""

    def __init__(self, codes: str) -> None:
        codes = codes.replace("%-", "%")  # strptime needs no mark for a number without its zero
        used = set(re.findall("%(.)", codes))
        try:
            example = datetime(2000, 10, 10).strftime(codes)
        except ValueError:
            used = set()
        lacks_hour = "M" in used and not used & {"H", "I"}  # %M is easily taken for the month
        if not used & {*"YyGmbBjcx"} or lacks_hour or len(used) < codes.count("%"):
            raise ValueError(
                f"{option('date_format')} takes the codes of strptime, such as '%d.%m.%Y %H:%M' "
                f"for 31.01.2024 09:30, or the word number; not {codes!r}."
            )
        self._digits = len(example) if example.isdigit() else 0
        self._ends_in_decimals = codes.endswith((".%Y", ".%G", ",%Y", ",%G"))
        self._codes, self._suffix = codes, ""
        if not used & {*"YyGcx"}:
            self._codes, self._suffix = f"{self._codes} %Y", f" {NO_YEAR:04}"
        if used & {*"UVW"} and not used & {*"aAuwdj"}:  # or strptime would ignore the week
            self._codes, self._suffix = f"{self._codes} %u", f"{self._suffix} 1"

    def read(self, cell: str) -> datetime | None:
        # A spreadsheet takes 01022024 and 10.2020 for numbers, and drops their zeros.
        if cell.isdigit():
            cell = cell.zfill(self._digits)
        elif self._ends_in_decimals and re.fullmatch(r"\d+[.,](199|20\d)", cell):
            cell += "0"
        try:
            return datetime.strptime(cell + self._suffix, self._codes)
        except ValueError:
            return None

    def split(self, cell: str) -> Stamp | None:
        if (moment := self.read(cell)) is None:
            return None
        clock = moment - moment.replace(hour=0, minute=0, second=0, microsecond=0)
        zone = f"{moment:%z}" or "utc" * ("%Z" in self._codes)
        return Stamp(moment.date().isoformat(), clock // timedelta(microseconds=1), zone)
