"""What a model knows of its files' rows: which batch each belongs to, and which it has had."""

from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from driftlib._utils.cells import clean, key
from driftlib.own_data.files.options import PERIODS
from driftlib.own_data.files.times import lacks_year

_YEAR = pd.Timedelta(days=366)

_DISTINCT_SHARE = 0.95
_SHORTEST_PART = 20  # rows; fewer may match the end of another file by chance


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


def _no_prints() -> np.ndarray:
    return np.zeros(0, dtype=np.uint64)


@dataclass
class Ledger:
    """Fingerprints of rows or of whole files. Its fields are saved as they are.

    A row is known by its time, inputs and label. Without times, or if such rows often recur, a
    repeat may well be a new example. Then only a file is known: in any order, or with rows added
    at either end.
    """

    by_row: bool = False
    prints: np.ndarray = field(default_factory=_no_prints)
    file_sizes: np.ndarray = field(default_factory=_no_prints)

    @classmethod
    def suited_to(cls, prints: np.ndarray, has_times: bool) -> Self:
        return cls(by_row=has_times and len(np.unique(prints)) >= _DISTINCT_SHARE * len(prints))

    def enter(self, prints: np.ndarray) -> np.ndarray:
        """Take note of a file's rows, and return which of them are new."""
        if self.by_row:
            # The second of two equal rows in a file is an example of its own.
            prints = prints + pd.Series(prints).groupby(prints).cumcount().to_numpy(np.uint64)
            new = ~np.isin(prints, self.prints)
            self.prints = np.append(self.prints, prints[new])
            return new
        head, tail = self._known_start(prints), self._known_start(prints[::-1])
        rows = np.arange(len(prints))
        new = rows >= head if head >= tail else rows < len(prints) - tail
        if new.any():
            self.prints = np.append(self.prints, prints.sum())
            self.file_sizes = np.append(self.file_sizes, np.uint64(len(prints)))
        return new

    def _known_start(self, prints: np.ndarray) -> int:
        sizes = self.file_sizes.astype(np.int64)
        possible = (min(_SHORTEST_PART, len(prints)) <= sizes) & (sizes <= len(prints))
        matching = np.cumsum(prints)[sizes[possible] - 1] == self.prints[possible]
        return int(sizes[possible][matching].max(initial=0))


def fingerprints(X: Any, y: np.ndarray, times: pd.Index | None) -> np.ndarray:
    """Return 64 bits for each row. Saved models hold these, so the recipe cannot change."""
    if sparse.issparse(X):
        columns = [[f"{row.indices.tolist()}{row.data.tolist()}" for row in X.sorted_indices()]]
    else:
        columns = [[*map(clean, column.tolist())] for _, column in X.items()]
    columns += [[*map(key, y)], *([] if times is None else [[*map(clean, as_numbers(times))]])]
    rows = ("\0".join(cells).encode() for cells in zip(*columns, strict=True))
    digests = b"".join(blake2b(row, digest_size=8).digest() for row in rows)
    return np.frombuffer(digests, "<u8").astype(np.uint64)
