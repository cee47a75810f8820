"""Time zones, and the hour that comes twice when the clocks go back."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from driftlib.own_data.files.cells import option
from driftlib.own_data.files.stamps import NO_YEAR

# Only names with one meaning: CST, IST and BST each have several.
_HOURS = {
    **{"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2},
    **{"eet": 2, "eest": 3, "jst": 9, "est": -5, "edt": -4, "mst": -7, "mdt": -6},
    **{"pst": -8, "pdt": -7},
}
_MOST_CHANGES = 100


def find_zone(name: str) -> tzinfo:
    """Return the zone that the user names, as Asia/Tokyo or UTC+9."""
    names = {known.lower(): known for known in available_timezones()}
    spelled = str(name).strip().lower().replace(" ", "_")
    if spelled in names:
        return ZoneInfo(names[spelled])
    if "/" not in spelled and (offset := written_offset(spelled)) is not None:
        return timezone(offset)
    close = [known for known in names if known.endswith(f"/{spelled}")]
    close = close or get_close_matches(spelled, names, n=1)
    raise ValueError(
        f"{option('time_zone')} takes a name such as Asia/Tokyo or an offset such as UTC+9, not "
        f"{name!r}." + (f" Did you mean {names[close[0]]}?" if close else "")
    )


@cache
def written_offset(zone: str) -> timedelta | None:
    """Return how far ahead of UTC "+0200", "gmt+2" or "cest" is."""
    if parts := re.search(r"([-+])([01]?\d)(?::?([0-5]\d))?$", zone):
        return int(parts[1] + "1") * timedelta(hours=int(parts[2]), minutes=int(parts[3] or 0))
    return timedelta(hours=_HOURS[zone]) if zone in _HOURS else None


def local_offset(moment: datetime, name: str, zone: tzinfo) -> timedelta | None:
    """Return the offset of a local time, unless the zone then goes by another name."""
    for fold in (0, 1):
        local = moment.replace(tzinfo=zone, fold=fold)
        if name in ("", str(local.tzname()).lower()):
            return local.utcoffset()
    return None


def only_clocks_go_back(times: pd.DatetimeIndex) -> bool:
    """Whether the times fall only within hours that, in some one zone, came twice."""
    steps = np.diff(times.to_numpy())
    falls = np.flatnonzero(steps < np.timedelta64(0))
    if not 0 < len(falls) <= _MOST_CHANGES or steps.min() < -np.timedelta64(1, "h"):
        return False
    if not times[falls].normalize().is_unique:
        return False
    ends = times[np.r_[falls, falls + 1]].floor("us")
    # Without a year, any will do; among these, each date falls on every day of the week.
    shifts = range(2010 - NO_YEAR, 2022 - NO_YEAR) if ends[0].year == NO_YEAR else [0]
    return any(
        all(_comes_twice(moment, zone) for moment in moments)
        for moments in ([end + pd.DateOffset(years=years) for end in ends] for years in shifts)
        for zone in _all_zones()
    )


def _comes_twice(moment: pd.Timestamp, zone: tzinfo) -> bool:
    local = moment.to_pydatetime().replace(tzinfo=zone)
    return local.timestamp() < local.replace(fold=1).timestamp()


@cache
def _all_zones() -> list[ZoneInfo]:
    return [*map(ZoneInfo, available_timezones())]
