"""Which of a model's batches a row belongs to."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from driftlib.streams.files.times import PERIODS, lacks_year

_YEAR = pd.Timedelta(days=366)


@dataclass
class Schedule:
    """Batches by period, or of so many rows; with neither, one per file. Its fields are saved."""

    every: str | None = None
    batch_size: int | None = None
    has_dates: bool = False
    first_period: int = 0
    latest: float = 0.0  # the latest time so far; for a date, in seconds since 1970
    starts: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of the batches by size
    room: int = 0  # in the last of them

    @classmethod
    def beginning(cls, times: pd.Index | None, every: str | None, batch_size: int | None) -> Self:
        schedule = cls(every, batch_size, isinstance(times, pd.DatetimeIndex))
        if times is not None:
            _check_year(times)
            schedule.latest = float(as_numbers(times)[0])
            schedule.first_period = int(times.to_period(PERIODS[every]).asi8[0]) if every else 0
        return schedule

    def assign(self, times: pd.Index | None, n_rows: int, next_batch: int) -> np.ndarray:
        """Return the batch of each row, which is negative before the first, and note the new ones.

        The rows are in time order, and ``next_batch`` is the one after the model's last.
        """
        moments, before = np.full(n_rows, self.latest), self.latest
        if times is not None:
            moments = as_numbers(times)
            self.latest = max(self.latest, float(moments[-1]))
            if self.every:
                return times.to_period(PERIODS[self.every]).asi8 - self.first_period
        if (learned_in_python := next_batch - len(self.starts)) > 0:
            self.starts, self.room = np.append(self.starts, [before] * learned_in_python), 0
        batches = np.searchsorted(self.starts, moments, side="right") - 1
        new, size = np.flatnonzero(moments >= before), self.batch_size or n_rows
        batches[new] = len(self.starts) + (np.arange(len(new)) - self.room) // size
        self.starts = np.append(self.starts, moments[new][self.room :: size])
        self.room = (self.room - len(new)) % size
        return batches

    def check(self, times: pd.Index) -> None:
        """Refuse times that cannot follow those so far."""
        if isinstance(times, pd.DatetimeIndex) != self.has_dates:
            now, then = ("numbers", "dates") if self.has_dates else ("dates", "numbers")
            raise ValueError(f"The time column holds {now}, but in training it held {then}.")
        _check_year(times)
        # One mistyped year would make every later row count as late.
        leaps = as_numbers(times)[-1] > self.latest + _YEAR.total_seconds()
        if self.has_dates and leaps and times[-1] > far_future():
            raise ValueError(f"A row is dated {times[-1]}, over a year ahead. Correct it.")


def _check_year(times: pd.Index) -> None:
    if lacks_year(times):
        raise ValueError(
            "The dates have no year, so a model could not place a later file's. Add the year, or "
            "train without --time."
        )


def far_future() -> pd.Timestamp:
    return pd.Timestamp.now() + _YEAR


def as_numbers(times: pd.Index) -> np.ndarray:
    if isinstance(times, pd.DatetimeIndex):
        return times.as_unit("us").asi8 / 1e6
    return times.to_numpy(float)
