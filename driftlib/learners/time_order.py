"""Cut rows that came without batches, if their order means anything."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.optimize import brentq
from scipy.stats import hypergeom

from driftlib.strategies.selection import PAPER_BATCHES

_FEWEST_ROWS = 50  # of a batch; fewer are no fair test of the past
_NEWEST_ROWS = 200  # the most in the newest batch, so that a late change shows in a long history
_FALSE_ALARMS = 0.01  # a bound on the share of shuffled data sets that are cut
_SORTED = 0.2  # of the mixing that shuffled rows have

# Trains a learner on the first rows, and marks which of the second it gets wrong.
Trial = Callable[[np.ndarray, np.ndarray], np.ndarray]


def batches_in_time(labels: np.ndarray, trial: Trial) -> np.ndarray:
    """Return each row's batch. That is 0 for all, unless a model of some rows goes stale on others.

    Shuffled rows have no past to forget, and a learner that looked for one could only lose by it.
    """
    if len(labels) >= 2 * _FEWEST_ROWS and not is_sorted_by_class(labels):
        batches = _cut(len(labels))
        if _goes_stale(labels, batches, trial):
            return batches
    return np.zeros(len(labels), dtype=int)


def is_sorted_by_class(labels: np.ndarray) -> bool:
    """Whether each class comes in one or two runs, or a batch would have hardly any but one.

    Labels that merely stick for a while, as those of prices do, are in time order.
    """
    codes = np.unique(labels, return_inverse=True)[1]
    counts = np.bincount(codes)
    least, by_chance = len(counts) - 1, len(codes) - counts @ counts / len(codes)
    if np.count_nonzero(np.diff(codes)) - least < min(
        _SORTED * (by_chance - least), len(counts) + 1
    ):
        return True
    parts = np.array_split(codes, np.clip(len(codes) // _FEWEST_ROWS, 1, PAPER_BATCHES))
    mixed = sum(len(part) - np.bincount(part).max() for part in parts)
    return bool(mixed < _SORTED * (len(codes) - counts.max()))


def _cut(n_rows: int) -> np.ndarray:
    """Make equal batches or, of many rows, batches that grow by a fixed factor with their age."""
    ages = np.arange(min(PAPER_BATCHES, n_rows // _FEWEST_ROWS))[::-1]
    growth = 1.0
    if n_rows > _NEWEST_ROWS * len(ages):
        growth = brentq(lambda factor: _NEWEST_ROWS * np.sum(factor**ages) - n_rows, 1.0, 10.0)
    ends = np.cumsum(growth**ages)
    return np.searchsorted(n_rows * ends / ends[-1], np.arange(n_rows) + 0.5)


def _goes_stale(labels: np.ndarray, batches: np.ndarray, trial: Trial) -> bool:
    """Test models of the start, the older half and the end: a change may spoil one of them."""
    random, n_batches = np.random.default_rng(0), batches[-1] + 1
    # A sample of each batch bounds the time.
    rows = np.flatnonzero(random.random(len(labels)) < _NEWEST_ROWS / np.bincount(batches)[batches])
    may_train, few = random.random(len(rows)) < 0.5, -(-n_batches // 7)
    chances = [np.ones(1)]
    for first, end in {(0, few), (0, n_batches // 2), (n_batches - few, n_batches)}:
        trains = may_train & (first <= batches[rows]) & (batches[rows] < end)
        tested = rows[~trains]
        try:
            wrong = trial(rows[trains], tested)
        except ValueError:  # too few rows for a user's classifier; another fault recurs in the fit
            continue
        # Each class is also tested alone, since a rare one hardly moves the error of all.
        for group in [slice(None), *(labels[tested] == label for label in np.unique(labels))]:
            chances.append(_chances_of_stretches(wrong[group], batches[tested][group], n_batches))
    every = np.concatenate(chances)
    return bool(every.min() < _FALSE_ALARMS / len(every))


def _chances_of_stretches(wrong: np.ndarray, batches: np.ndarray, n_batches: int) -> np.ndarray:
    """Return for each run of batches the chance of so many errors, or so few, in shuffled rows."""
    if wrong.all() or not wrong.any():
        return np.ones(1)
    starts, ends = np.searchsorted(batches, np.transpose([*combinations(range(n_batches + 1), 2)]))
    so_far = np.append(0, np.cumsum(wrong))
    errors = so_far[ends] - so_far[starts]
    shuffled = hypergeom(len(wrong), wrong.sum(), ends - starts)
    return np.append(shuffled.cdf(errors), shuffled.sf(errors - 1))
