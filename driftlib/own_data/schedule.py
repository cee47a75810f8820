"""Which batch a file's row belongs to."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from driftlib.own_data.files.options import PERIODS
from driftlib.own_data.files.times import lacks_year

_DAY = 86_400.0
_WIDE_GAP = 20  # times the gap between rows that nine in ten stay below
_FEW_ROWS = 10  # beyond a wide gap, fewer may all be mistyped


@dataclass
class Schedule:
    """Batches by period, or of so many rows; with neither, one per file. Its fields are saved.

    A *moment* is a time as a number; for a date, in seconds since 1970.
    """

    every: str | None = None
    batch_size: int | None = None
    has_dates: bool = False
    first_period: int = 0
    latest: float = 0.0  # the latest moment so far
    starts: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of the batches by size

    @classmethod
    def beginning(cls, times: pd.Index | None, every: str | None, batch_size: int | None) -> Self:
        schedule = cls(every, batch_size, isinstance(times, pd.DatetimeIndex))
        if times is not None:
            _check_year(times)
            schedule.latest = _usual_span(as_moments(times))[0]
        if every:
            schedule.first_period = int(schedule._periods(np.array([schedule.latest]))[0])
        return schedule

    def believed(self, moments: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Move the few moments that lie far from all others to the nearest end of the rest.

        Otherwise one mistyped date would stay the newest, and make every later row a late one.
        """
        first, last = _usual_span(np.concatenate([known, moments, [self.latest] * _FEW_ROWS]))
        return np.clip(moments, min(first, self._start(0)), last)

    def assign(self, moments: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the batch of each row, and the new number of each batch so far.

        The moments are in order, and the model's batches have these ``sizes``.
        """
        before, self.latest = self.latest, max(self.latest, float(moments[-1]))
        if self.every:
            periods = self._periods(moments)
            shift = max(0, self.first_period - int(periods[0]))
            self.first_period -= shift
            return periods - self.first_period, np.arange(len(sizes)) + shift
        # A row joins the batch of its time until that is full, and then opens a new one after it.
        # A past batch may grow to twice the size, so that a few late rows make none of their own.
        starts = np.append(self.starts, [before] * (len(sizes) - len(self.starts)))  # from Python
        size = self.batch_size or len(moments)
        room = np.maximum(2 * size - np.pad(sizes, (0, len(starts) - len(sizes))), 0)
        room[-1:] = np.maximum(room[-1:] - size, 0) if self.batch_size else 0
        home = np.searchsorted(starts, moments, side="right") - 1  # −1, before all, has no room
        excess = np.arange(len(home)) - np.searchsorted(home, home) - np.append(room, 0)[home]
        opens = (excess >= 0) & (excess % size == 0)
        self.starts = np.insert(starts, home[opens] + 1, moments[opens])
        numbers = np.arange(len(sizes))
        return home + np.cumsum(opens), numbers + np.searchsorted(home[opens], numbers)

    def describe(self, batch: int) -> str:
        """Say when a batch begins."""
        start = self._start(batch)
        return (
            f"{pd.Timestamp(start, unit='s'):%Y-%m-%d}" if self.has_dates else f"time {start:.12g}"
        )

    def check(self, times: pd.Index) -> None:
        """Refuse times that cannot follow those so far."""
        if isinstance(times, pd.DatetimeIndex) != self.has_dates:
            now, then = ("numbers", "dates") if self.has_dates else ("dates", "numbers")
            raise ValueError(f"The time column holds {now}, but in training it held {then}.")
        _check_year(times)

    def check_not_ahead(self, moment: float) -> None:
        if (
            self.has_dates
            and moment > max(self.latest, pd.Timestamp.now().timestamp()) + 366 * _DAY
        ):
            date = pd.Timestamp(int(moment), unit="s")
            raise ValueError(f"Rows are dated up to {date}, over a year ahead. Correct them.")

    def check_not_swapped(self, times: pd.DatetimeIndex, order: str) -> None:
        """Refuse dates that follow the model's far better with day and month swapped."""
        if times.day.max() > 12:
            return
        swapped = pd.to_datetime(times.strftime("%Y-%d-%m %H:%M"), format="%Y-%m-%d %H:%M")
        far, near = (np.median(abs(as_moments(it) - self.latest)) for it in (times, swapped))
        if far > max(27 * _DAY, 4 * near):
            raise ValueError(
                f"Read {order}, as in training, the new rows begin on {times[0]:%d %B %Y}; but "
                f"{swapped[0]:%d %B %Y} is far nearer to the model's last. Pass --date-order "
                "day-first or month-first."
            )

    def _periods(self, moments: np.ndarray) -> np.ndarray:
        dates = pd.DatetimeIndex((moments * 1e6).round().astype("M8[us]"))
        return dates.to_period(PERIODS[str(self.every)]).asi8

    def _start(self, batch: int) -> float:
        if self.every:
            period = pd.Period(ordinal=self.first_period + batch, freq=PERIODS[self.every])
            return period.start_time.timestamp()
        return float(self.starts[batch]) if len(self.starts) else self.latest


def as_moments(times: pd.Index) -> np.ndarray:
    if isinstance(times, pd.DatetimeIndex):
        return times.as_unit("us").asi8 / 1e6
    return times.to_numpy(float)


def _usual_span(moments: np.ndarray) -> tuple[float, float]:
    """Return the first and last moment, apart from a few that wide gaps part from the rest."""
    moments = np.sort(moments)
    if (gaps := np.diff(moments)).any():
        wide = _WIDE_GAP * np.quantile(gaps[gaps > 0], 0.9, method="lower")
        groups = np.split(moments, np.flatnonzero(gaps > wide) + 1)
        if large := [group for group in groups if len(group) >= _FEW_ROWS]:
            return float(large[0][0]), float(large[-1][-1])
    return float(moments[0]), float(moments[-1])


def _check_year(times: pd.Index) -> None:
    if lacks_year(times):
        raise ValueError(
            "The dates have no year, so a model could not place a later file's. Add the year, or "
            "train without --time."
        )
