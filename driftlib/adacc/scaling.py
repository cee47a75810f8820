"""Bring ADACC's inputs near unit size, from past rows alone.

A perceptron's steps are as large as its inputs, and its intercept's are 1. The scales are reviewed
at fixed times, so it cannot matter how the rows are split into calls.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from driftlib._rows.scaler import CLIP, FOR_PERCEPTRON, Rescaler, Usual
from driftlib._utils.compiled import compiled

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

    def period(self) -> Any:
        """Return the rows of this period as one matrix."""
        if any(map(sparse.issparse, self.rows)):
            return sparse.vstack([*map(sparse.csr_matrix, self.rows)], "csr")
        return np.concatenate(self.rows)

    def after(self, X: Any, time: int) -> tuple["Scaling", Any]:
        """Note the rows up to this time, and measure the scales anew if they are due and unfit.

        If that happens while it still has every row, also return those, to be learned again.
        """
        scaling, again = self._replace(rows=(*self.rows, X.copy())), None
        if time == next_review(time - 1):
            usual = FOR_PERCEPTRON if time in _FIRST_REVIEWS[1:] else _TOLERABLE
            if not _suits(Scaling(self.rescaler).transform(rows := scaling.period()), usual):
                scaling = Scaling(
                    Rescaler.of(sparse.csr_matrix(rows), FOR_PERCEPTRON), scaling.rows
                )
                again = scaling.transform(rows) if rows.shape[0] == time else None
        return scaling if time % PERIOD else scaling._replace(rows=()), again


def next_review(time: int) -> int:
    return next((first for first in _FIRST_REVIEWS if first > time), time - time % PERIOD + PERIOD)


def _suits(scaled: Any, usual: Usual) -> bool:
    if not sparse.issparse(scaled) and _looks_usual(np.ascontiguousarray(scaled), usual):
        return True
    return not len(Rescaler.of(sparse.csr_matrix(scaled), usual).columns)


@compiled()
def _looks_usual(scaled: np.ndarray, usual: Usual) -> bool:
    """A quick look that errs towards doubt. Measuring would take longer than learning the rows."""
    for column in scaled.T:
        spread = column.std()
        if 1e-12 < spread < max(1.5 * usual.low, abs(column.mean()) - usual.offset):
            return False
        normal_tail = (column != 0).sum() // 50
        if (np.abs(column) > usual.high).sum() > normal_tail:
            return False
    return True
