"""The centre and spread of numeric columns, which a few outliers do not move."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

CLIP = 5.0  # spreads, so that one outlier cannot decide a fit
SAMPLE_ROWS = 500  # enough to tell what is usual

# An outlier is this many times as far from the median as this share of the other values.
_OUTLIER_FACTOR, _USUAL_SHARE = 10.0, 0.97
_INFLATION = 2.0  # outliers still count unless they widen the spread this many times
_FEW = 30  # values; too few to tell an outlier

_NARROW = 64  # columns; more that are mostly zeros are taken for words


class Scaler(NamedTuple):
    """Maps a value to (value − centre) / scale, and clips that."""

    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def dividing_by(cls, scale: np.ndarray) -> Self:
        return cls(np.zeros(len(scale)), scale)

    @np.errstate(over="ignore")
    def transform(self, rows: Any) -> Any:
        """Return dense or sparse rows in the same form. A centre of 0 keeps a column sparse."""
        if not sparse.issparse(rows):
            return np.clip((rows - self.centre) / self.scale, -CLIP, CLIP)
        ones = sparse.csr_matrix(np.ones((rows.shape[0], 1)))
        rows = sparse.csr_matrix(rows - ones @ sparse.csr_matrix(self.centre))
        rows.data = np.clip(rows.data / self.scale[rows.indices], -CLIP, CLIP)
        return rows


class Moments(NamedTuple):
    """What a scaler is made from. The first axis has all values, and then all but the outliers."""

    n: np.ndarray
    n_nonzero: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    is_flag: np.ndarray  # only 0 and 1

    @classmethod
    def of(cls, rows: Any, sample: Any = None, checked: Any = slice(None)) -> Self:
        """Measure rows, in which NaN is a blank. Only ``checked`` columns can have outliers."""
        rows = sparse.csr_matrix(rows)
        (n_rows, width), at, values = rows.shape, rows.indices, rows.data
        if sample is None:
            sample = rows[:: 1 + n_rows // SAMPLE_ROWS][:, checked].toarray()
        low, high = np.full((2, width), np.nan)
        low[checked], high[checked] = _usual_range(sample)

        def moments(used: np.ndarray, n_zeros: np.ndarray) -> list[np.ndarray]:
            own, unit = at[used], np.full(width, 1e-300)
            np.maximum.at(unit, own, np.abs(values[used]))
            value = values[used] / unit[own]  # so that no square can overflow or vanish
            n = (n_nonzero := np.bincount(own, minlength=width)) + n_zeros
            mean = np.bincount(own, value, width) / np.maximum(n, 1)
            squares = np.bincount(own, (value - mean[own]) ** 2, width) + n_zeros * mean**2
            return [n, n_nonzero, mean * unit, np.sqrt(squares / np.maximum(n, 1)) * unit]

        given, n_zeros = ~np.isnan(values), n_rows - np.bincount(at, minlength=width)
        is_outlier = (values < low[at]) | (values > high[at])
        every = usual = moments(given, n_zeros)
        usual_zeros = np.where((low > 0) | (high < 0), 0, n_zeros)
        if is_outlier.any() or (usual_zeros < n_zeros).any():
            usual = moments(given & ~is_outlier, usual_zeros)
        is_flag = np.bincount(at[given & (values != 1)], minlength=width) == 0
        return cls._make([*np.stack([every, usual], axis=1), is_flag])

    def plus(self, other: "Moments") -> "Moments":
        n, n_nonzero = self.n + other.n, self.n_nonzero + other.n_nonzero
        share, step = other.n / np.maximum(n, 1), other.mean - self.mean
        variance = (1 - share) * (self.spread**2 + share * step**2) + share * other.spread**2
        mean, is_flag = self.mean + share * step, self.is_flag & other.is_flag
        return Moments(n, n_nonzero, mean, np.sqrt(variance), is_flag)

    def scaler(self, centred: Any = True) -> Scaler:
        """A column that is not centred is scaled by its values other than 0. A constant gets 0."""
        size = np.hypot(self.spread, self.mean) * np.sqrt(self.n / np.maximum(self.n_nonzero, 1))
        every, usual = np.where(centred, self.spread, size)
        is_inflated = (usual > 0) & (every / _INFLATION > usual)
        centre = np.where(is_inflated, self.mean[1], self.mean[0]) * centred
        scale = np.where(is_inflated, usual, every)
        return Scaler(centre, np.where(scale > 1e-12 * np.abs(centre), scale, 0))

    def completed(self, rows: np.ndarray, scaled: bool) -> np.ndarray:
        """Put the mean in place of each blank, and scale the columns other than flags if asked."""
        mean, spread = self.scaler()
        spread[self.is_flag | (spread <= 1e-7 * np.abs(mean))] = 1
        rows = np.where(np.isnan(rows), mean, rows)
        return Scaler(np.where(self.is_flag, 0, mean), spread).transform(rows) if scaled else rows


class Usual(NamedTuple):
    """The columns that a learner can take as they are, in any mix."""

    low: float  # the least spread; less among so many columns that the rows have length ½
    high: float  # the largest root mean square
    offset: float = np.inf  # how much further than one spread the centre may be from 0
    ratio: float = np.inf  # of the largest spread to the least


FOR_SVM = Usual(0.1, 100.0)  # which is solved exactly
FOR_DISTANCES = FOR_SVM._replace(ratio=4.0)  # as in a radial kernel, or among neighbours
FOR_PERCEPTRON = Usual(0.15, 2.0, offset=0.5)  # which admits inputs from 0 to 1


class Rescaler(NamedTuple):
    """Standardises some columns of a matrix, and leaves the others as they are."""

    columns: np.ndarray
    scaler: Scaler

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, dtype=int), Scaler.dividing_by(np.ones(0)))

    @classmethod
    def of(cls, rows: Any, usual: Usual = FOR_SVM) -> Self:
        """Standardise all columns but flags, if any is not as usual.

        In vectors of words, or of unit length, a small column is meant to count for little. There
        only the large ones are standardised.
        """
        (n_rows, width), large = rows.shape, np.abs(rows.data) > usual.high
        is_vectors = width > _NARROW and rows.nnz < n_rows * width / 2
        if not (is_vectors or large.any()):
            lengths = rows.multiply(rows).sum(axis=1)
            is_vectors = width > 1 and np.allclose(lengths[lengths > 0], 1)
        columns = np.unique(rows.indices[large] if is_vectors else rows.indices).astype(np.int64)
        if not len(columns):
            return cls.none()
        moments = Moments.of(rows[:, columns])
        is_full = 2 * moments.n_nonzero[0] > n_rows
        centre, spread = moments.scaler(centred=is_full)
        # A rare word's counts would be scaled by chance.
        is_large = np.hypot(centre, spread) > np.where(
            is_full | (not is_vectors), usual.high, FOR_SVM.high
        )
        varies = (spread > 0) & ~moments.is_flag
        least = max(min(usual.low, 0.5 / np.sqrt(width)), spread.max() / usual.ratio)
        is_odd = (spread < least) | (np.abs(centre) > spread + usual.offset)
        if is_vectors or not (is_large | (varies & is_odd)).any():
            varies[:] = False
        used, scale = is_large | varies, np.where(spread > 0, spread, np.abs(centre))
        return cls(columns[used], Scaler(centre[used], scale[used]))

    def transform(self, rows: Any) -> Any:
        if not len(self.columns):
            return rows
        scaled, others = self.scaler.transform(rows[:, self.columns]), rows.copy()
        if not sparse.issparse(rows):
            others[:, self.columns] = scaled
            return others
        others.data[np.isin(rows.indices, self.columns)] = 0
        in_place = scaled.data, self.columns[scaled.indices], scaled.indptr
        return (others + sparse.csr_matrix(in_place, rows.shape)).sorted_indices()

    def in_own_units(self, weights: np.ndarray) -> np.ndarray:
        """Convert weights on the result, with the intercept last, to weights on the columns."""
        weights = weights.copy()
        weights[..., self.columns] /= self.scaler.scale
        weights[..., -1] -= weights[..., self.columns] @ self.scaler.centre
        return weights


def clip_outliers(rows: sparse.csr_matrix, known: sparse.csr_matrix) -> sparse.csr_matrix:
    """Clip the columns in which the known rows have an outlier, and leave the others unscaled.

    Outliers end up just beyond the rest, so they can still mark a rare class.
    """
    # Values that scaling would not clip are never outliers.
    columns = np.flatnonzero(np.bincount(known.indices[np.abs(known.data) > CLIP]))
    if not len(columns):
        return rows
    latest = known[-SAMPLE_ROWS:, columns]
    columns = columns[latest.getnnz(axis=0) - (latest != latest).getnnz(axis=0) >= _FEW]
    part, rows = known[:, columns], rows.copy()
    # What is usual in the latest rows is no outlier either: the column has moved.
    samples = part[:: 1 + part.shape[0] // SAMPLE_ROWS], part[-SAMPLE_ROWS:]
    lows, highs = zip(*(_usual_range(sample.toarray()) for sample in samples), strict=True)
    low, high = np.min(lows, axis=0, initial=-CLIP), np.max(highs, axis=0, initial=CLIP)
    is_outlier = (part.data < low[part.indices]) | (part.data > high[part.indices])
    for at in np.unique(part.indices[is_outlier]):
        values, cells = part[:, at].toarray(), rows.indices == columns[at]
        rest = values[(values >= low[at]) & (values <= high[at])]
        reach = max(CLIP * rest.std(), np.abs(rest - rest.mean()).max())
        rows.data[cells] = np.clip(rows.data[cells], rest.mean() - reach, rest.mean() + reach)
    return rows


@np.errstate(over="ignore", invalid="ignore")
def _usual_range(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return for each column the limits beyond which a value is an outlier, or NaN."""

    def quantile(values: np.ndarray, share: float) -> np.ndarray:
        rank = (share * np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)).astype(int)
        return np.sort(values, axis=0)[rank, np.arange(values.shape[1])]

    distances = np.abs(sample - (median := quantile(sample, 0.5)))
    # Without the values at the median, or all others would be outliers in a column of mostly zeros.
    reach = _OUTLIER_FACTOR * quantile(np.where(distances > 0, distances, np.nan), _USUAL_SHARE)
    return median - reach, median + reach
