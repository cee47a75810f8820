"""Bring ADACC's inputs near unit size, from past rows alone.

A perceptron's steps are as large as its inputs, and its intercept's are 1. The scales are reviewed
at fixed times, so it cannot matter how the rows are split into calls.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from driftlib._rows.scaler import CLIP, FOR_PERCEPTRON, Rescaler, Usual

PERIOD = 200  # rows between reviews; ADACC remembers the labels of as many
_FIRST_REVIEWS = (10, 40, PERIOD)
# For ten rows, which say little, and once new scales would spoil what has been learned.
_TOLERABLE = Usual(low=0.02, high=4.0)


class Scaling(NamedTuple):
    """The scales in use, and the rows of this period as they came."""

    rescaler: Rescaler
    rows: tuple[Any, ...] = ()
    clips: bool = True  # not in a model that was saved before it had scales

    def transform(self, X: Any) -> Any:
        X = self.rescaler.transform(X)
        if not self.clips:
            return X
        if not sparse.issparse(X):
            return X.clip(-CLIP, CLIP)
        return sparse.csr_matrix((X.data.clip(-CLIP, CLIP), X.indices, X.indptr), X.shape)

    def with_rows(self, X: Any) -> "Scaling":
        return self._replace(rows=(*self.rows, X.copy()))

    def period(self) -> Any:
        """Return the rows of this period as one matrix."""
        if any(map(sparse.issparse, self.rows)):
            return sparse.vstack([*map(sparse.csr_matrix, self.rows)], "csr")
        return np.concatenate(self.rows)

    def reviewed(self, time: int) -> "Scaling":
        """Measure the scales anew if those in use do not suit this period's rows."""
        usual, rows = FOR_PERCEPTRON if time in _FIRST_REVIEWS[1:] else _TOLERABLE, self.period()
        if _suits(Scaling(self.rescaler).transform(rows), usual):
            return self
        return Scaling(Rescaler.of(sparse.csr_matrix(rows), FOR_PERCEPTRON), self.rows)


def next_review(time: int) -> int:
    return next((first for first in _FIRST_REVIEWS if first > time), time - time % PERIOD + PERIOD)


def _suits(scaled: Any, usual: Usual) -> bool:
    if not sparse.issparse(scaled):  # a quick look, which errs towards doubt, settles most reviews
        spread, centre = scaled.std(axis=0), np.abs(scaled.mean(axis=0))
        least = np.maximum(2 * usual.low, centre / usual.offset)
        is_small = (spread > 1e-12) & (spread < least)
        tail = np.count_nonzero(scaled, axis=0) // 50  # which even a standardised column has
        is_large = (np.abs(scaled) > usual.high).sum(axis=0) > tail
        if not (is_small | is_large).any():
            return True
            return True
    return not len(Rescaler.of(sparse.csr_matrix(scaled), usual).columns)
