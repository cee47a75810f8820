"""Tells a change in what is relevant from a change in which rows arrive.

The regression is only a rough model, so its best fit moves when the inputs move, even though every
row keeps its label. Unusual rows are therefore a new concept only if the learner got them wrong.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from driftlib._rows.rows import Rows
from driftlib.learners.drift_classifier.design import FEW_ROWS, MOST_NARROW_COLUMNS

_UNUSUAL = 0.01  # the chance below which rows are not taken to be of the usual mix
_ONE_TOPIC = 1.0  # the shift of a batch that is far from the usual mix
_RECENT_ROWS = 1000
_LEAST_ROWS = 10  # of a new concept; fewer may all be slips of the labeller
# How far a class's mean loss wanders without a change, because the rows of a batch share a topic or
# follow one another in time. However many such rows there are, they count as at most 25.
_WANDER = 0.1
_LOSS_VARIANCE = 0.25  # the most that a loss between 0 and 1 can have
_SURPRISE_BY_CHANCE = 2.0
_NONE = -10.0  # evidence so low that it makes no cut, and undoes one


class Record(NamedTuple):
    """The remembered rows, as the search for changes sees them."""

    batches: np.ndarray
    compact: np.ndarray
    targets: np.ndarray  # ±1, and 0 for a row that is left out
    codes: np.ndarray
    losses: np.ndarray  # of the prediction made before the label came; NaN if there was none

    def rows(self, which: slice | np.ndarray) -> "Record":
        return Record(*(part[which] for part in self))

    @property
    def shown(self) -> np.ndarray:
        return self.targets[:, 0] != 0

    def without(self, rows: np.ndarray) -> "Record":
        """Leave rows out by zeros, so that every row keeps its place."""
        if not rows.any():
            return self
        kept = ~rows[:, None]
        return self._replace(compact=self.compact * kept, targets=self.targets * kept)


def blank_rows(rows: Rows) -> np.ndarray:
    """Mark rows that have nothing but blanks, or lack the text that most others have."""
    empty = [np.diff(part.counts.indptr) == 0 for part in (rows.categories, rows.words) if part]
    if rows.words and empty[-1].mean() < 0.5:
        return empty[-1]
    if rows.numbers is not None:
        (n_rows, width), cells = rows.numbers.shape, rows.numbers.tocoo()
        n_blanks = np.bincount(cells.row, np.isnan(cells.data), n_rows)
        # Among many columns, which may be words, zeros say nothing. Among few they are values.
        is_wide = width > MOST_NARROW_COLUMNS
        empty.append(n_blanks == (np.diff(rows.numbers.indptr) if is_wide else width))
    return np.all(empty, axis=0)


def is_one_off(record: Record, batch: int) -> bool:
    """Whether a batch has one class or topic, unlike the one before. It says nothing of the rest.

    A second such batch in a row is no one-off: that kind of row may have come to stay.
    """
    batches, shown = record.batches, record.shown
    rows, n_earlier = record.rows(shown & (batches == batch)), np.searchsorted(batches, batch)
    before = np.flatnonzero(shown[:n_earlier])[-_RECENT_ROWS:]
    if not len(rows.codes) or not len(before) or batches[before[-1]] < batches[n_earlier - 1]:
        return False
    chance = np.mean(record.codes[before] == rows.codes[0]) ** len(rows.codes)
    is_one_class = np.ptp(rows.codes) == 0 and chance < _UNUSUAL
    return is_one_class or _shift(rows.compact, record.compact[before]) > _ONE_TOPIC


def most_evidence(record: Record, first: int, cut: int, changes: np.ndarray) -> float:
    """Return the most evidence that a cut can have, in the segment that starts at batch ``first``.

    ``changes`` are the batches whose losses were high for a known reason.
    """
    batches, shown = record.batches, record.shown
    before = record.compact[shown & (batches >= first) & (batches < cut)]
    tail = record.rows(shown & (batches >= cut))
    if not len(before) or len(tail.codes) < _LEAST_ROWS:
        return _NONE
    starts = np.unique(tail.batches, return_index=True)[1]
    mixed = np.minimum.reduceat(tail.codes, starts) < np.maximum.reduceat(tail.codes, starts)
    if mixed.all() and len(tail.codes) >= FEW_ROWS and not _shift(tail.compact, before):
        return np.inf
    usual = shown & (batches < cut) & ~np.isin(batches, changes) & ~np.isnan(record.losses)
    return _surprise(tail.rows(~np.isnan(tail.losses)), record.codes[usual], record.losses[usual])


def _surprise(tail: Record, usual_codes: np.ndarray, usual_losses: np.ndarray) -> float:
    """Compare the losses class by class, so that more rows of a hard class are no surprise."""
    if not len(tail.codes):  # their labels came late
        return np.inf
    n_classes = max(tail.codes.max(), usual_codes.max(initial=0)) + 1
    n_usual = np.bincount(usual_codes, minlength=n_classes)
    expected = np.bincount(usual_codes, usual_losses, n_classes) / np.maximum(n_usual, 1)
    # Once the learner has adapted, later rows hide the surprise, so try every end of the tail.
    ends = np.unique(tail.batches, return_inverse=True)[1]
    sizes, losses = np.zeros((2, ends[-1] + 1, n_classes))
    np.add.at(sizes, (ends, tail.codes), 1)
    np.add.at(losses, (ends, tail.codes), tail.losses)
    sizes = np.maximum(sizes.cumsum(axis=0), 1e-9)
    excess = np.maximum(losses.cumsum(axis=0) / sizes - expected, 0)
    variance = _WANDER**2 + _LOSS_VARIANCE * (1 / sizes + 1 / (n_usual + 2))
    return float(np.maximum(excess**2 / variance - 1, 0).sum(axis=1).max()) - _SURPRISE_BY_CHANCE


def _shift(rows: np.ndarray, before: np.ndarray) -> float:
    """Return the squared Mahalanobis distance of the means, less the most that chance explains."""
    both = np.vstack([before, rows], dtype=np.float64)
    both -= both.mean(axis=0)
    strengths, directions = np.linalg.eigh(both.T @ both / len(both))
    strong = strengths > max(1e-3 * strengths[-1], 1e-12)
    if not strong.any():
        return 0.0
    step = (both[: len(before)].mean(axis=0) - both[len(before) :].mean(axis=0)) @ directions
    by_chance = chdtri(strong.sum(), _UNUSUAL) * (1 / len(before) + 1 / len(rows))
    return max((step[strong] ** 2 / strengths[strong]).sum() - by_chance, 0.0)
