"""The centre and spread of numeric columns, which a few wild values do not move."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from driftlib.text import idf

CLIP = 5.0  # spreads, so that one wild value cannot decide a fit
SAMPLE_ROWS = 500  # enough to tell what is usual

# A value is wild if it is this many times as far from the median as this share of the others.
_WILD_FACTOR, _USUAL_SHARE = 10.0, 0.97
_WILD_INFLATION = 2.0  # wild values still count unless they widen the spread this many times
_LARGEST = 1e100  # its square is finite


def usual_range(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return for each column the limits beyond which a value is wild; NaN if there are none."""

    def quantile(values: np.ndarray, share: float) -> np.ndarray:
        rank = (share * np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)).astype(int)
        return np.sort(values, axis=0)[rank, np.arange(values.shape[1])]

    median = quantile(sample, 0.5)
    with np.errstate(over="ignore", invalid="ignore"):
        distances = np.abs(sample - median)
        # Without the values at the median, or all others would be wild in a column of mostly zeros.
        reach = _WILD_FACTOR * quantile(np.where(distances > 0, distances, np.nan), _USUAL_SHARE)
        return median - reach, median + reach


class _Moments(NamedTuple):
    n: np.ndarray
    mean: np.ndarray
    squares: np.ndarray

    def including(self, rows: np.ndarray) -> "_Moments":
        """Welford's update, for a block of rows with NaN in it."""
        n, deviations = self.n + (~np.isnan(rows)).sum(axis=0), rows - self.mean
        mean = self.mean + np.nansum(deviations, axis=0) / np.maximum(n, 1)
        return _Moments(n, mean, self.squares + np.nansum(deviations * (rows - mean), axis=0))

    def spread(self) -> np.ndarray:
        return np.sqrt(np.maximum(self.squares, 0) / np.maximum(self.n, 1))


class Scales(NamedTuple):
    """For the columns of a table, in which NaN is a blank. More rows can be added."""

    every: _Moments
    tame: _Moments
    is_flag: np.ndarray

    @classmethod
    def none(cls, n_columns: int) -> Self:
        nothing = _Moments(*np.zeros((3, n_columns)))
        return cls(nothing, nothing, np.ones(n_columns, dtype=bool))

    @classmethod
    def of(cls, rows: np.ndarray) -> "Scales":
        return cls.none(rows.shape[1]).including(rows, rows[:: 1 + len(rows) // SAMPLE_ROWS])

    def including(self, rows: np.ndarray, sample: np.ndarray) -> "Scales":
        """Add rows, whose values are wild or not by comparison with the sample."""
        rows, (low, high) = np.clip(rows, -_LARGEST, _LARGEST), usual_range(sample)
        return Scales(
            self.every.including(rows),
            self.tame.including(np.where((rows < low) | (rows > high), np.nan, rows)),
            self.is_flag & ((rows == 0) | (rows == 1) | np.isnan(rows)).all(axis=0),
        )

    def filled(self, rows: np.ndarray) -> np.ndarray:
        """Put the mean in place of each blank."""
        return np.where(np.isnan(rows), self._mean_and_spread()[0], rows)

    def standardised(self, rows: np.ndarray) -> np.ndarray:
        """Fill, centre, scale and clip. Columns of 0 and 1 are only filled."""
        mean, spread = self._mean_and_spread()
        spread[self.is_flag | (spread <= 1e-7 * np.abs(mean))] = 1
        with np.errstate(over="ignore"):
            centred = self.filled(rows) - np.where(self.is_flag, 0, mean)
            return np.clip(centred / spread, -CLIP, CLIP)

    def _mean_and_spread(self) -> tuple[np.ndarray, np.ndarray]:
        every, tame = self.every.spread(), self.tame.spread()
        spoilt = _is_spoilt(every, tame)
        return np.where(spoilt, self.tame.mean, self.every.mean), np.where(spoilt, tame, every)


class SparseScales(NamedTuple):
    """For a matrix that must stay sparse: columns of mostly zeros keep them, and count as words."""

    columns: np.ndarray  # those that vary
    centred: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    idf: np.ndarray

    @classmethod
    def of(cls, rows: sparse.csr_matrix, all_may_be_wild: bool) -> Self:
        """Look for wild values in the centred columns, or in all if they are few."""
        n_rows = rows.shape[0]
        columns, at, filled = np.unique(rows.indices, return_inverse=True, return_counts=True)
        centred = filled > n_rows / 2

        def moments(at: np.ndarray, values: np.ndarray) -> np.ndarray:
            count, largest = np.bincount(at, minlength=len(columns)), np.full(len(columns), 1e-300)
            np.maximum.at(largest, at, np.abs(values))
            values = values / largest[at]  # no square below can overflow
            n = np.maximum(n_rows - filled + count, 1)
            centre = np.where(centred, np.bincount(at, values, len(columns)) / n, 0.0)
            squares = np.bincount(at, (values - centre[at]) ** 2, len(columns))
            squares = squares + (n_rows - filled) * centre**2
            scale = np.sqrt(squares / np.where(centred, n, np.maximum(count, 1)))
            return np.array([centre, np.where(scale > 1e-12, scale, 0)]) * largest

        found = moments(at, rows.data)
        checked = centred | all_may_be_wild
        sample = rows[:: 1 + n_rows // SAMPLE_ROWS][:, columns[checked]].toarray()
        limits = np.full((2, len(columns)), np.nan)
        limits[:, checked] = usual_range(sample)
        if (wild := (rows.data < limits[0][at]) | (rows.data > limits[1][at])).any():
            tame = moments(at[~wild], rows.data[~wild])
            found = np.where(_is_spoilt(found[1], tame[1]), tame, found)
        used = found[1] > 0
        weights = np.where(centred, 1.0, idf(n_rows, filled))
        return cls(columns[used], centred[used], found[0][used], found[1][used], weights[used])

    @classmethod
    def of_words(cls, weights: np.ndarray) -> Self:
        """Use the words that have an idf. They are neither centred nor scaled."""
        columns, none = np.flatnonzero(weights), np.zeros(0)
        return cls(columns, centred=none > 0, centre=none, scale=none, idf=weights[columns])

    def standardised_dense(self, rows: sparse.csr_matrix) -> np.ndarray:
        """The same as :meth:`standardised`, and quicker for few columns."""
        with np.errstate(over="ignore"):
            return np.clip(
                (rows.toarray()[:, self.columns] - self.centre) / self.scale, -CLIP, CLIP
            )

    def standardised(self, rows: sparse.csr_matrix) -> sparse.csr_matrix:
        rows = rows[:, self.columns].astype(np.float64)
        if self.centred.any():
            at, n = np.flatnonzero(self.centred), rows.shape[0]
            offsets = np.tile(self.centre[at], n), np.tile(at, n), np.arange(n + 1) * len(at)
            rows = rows - sparse.csr_matrix(offsets, shape=rows.shape)
        with np.errstate(over="ignore"):
            rows.data = np.clip(rows.data / self.scale[rows.indices], -CLIP, CLIP)
        return rows


def _is_spoilt(spread: np.ndarray, tame_spread: np.ndarray) -> np.ndarray:
    return (tame_spread > 0) & (spread / _WILD_INFLATION > tame_spread)
