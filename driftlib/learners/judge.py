"""By which rows a strategy judges the past: the newest batch, unless that says too little."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from driftlib._rows.store import Store
from driftlib._utils.sharing import digest, shared
from driftlib.strategies import History

# Shares of what a usual batch has. The paper's shifts change a class's size up to fourfold.
_ENOUGH_ROWS, _ENOUGH_MINORITY = 1 / 4, 1 / 10
_FEW = 30  # with fewer rows, a batch of one class is nothing odd
_RUN = 2.5  # usual batches; from this many on, those of one class are no accident
_RUN_ERRORS = 15  # fewer could all be the false alarms of a rare class


class _Judge(NamedTuple):
    first: int  # the batches from this one on say enough together
    limit: float = np.inf  # from this error on those after it, these are a new concept


def as_judged(part: Store, store: Store, history_of: Callable[[Store], History]) -> Store:
    """Return some or all of the store's rows, with the batches that are to judge made into one.

    A run of batches of one class judges alone if it contradicts the past. If it merely lacks the
    other class, as in a quiet week, nothing is forgotten for it.
    """
    # Whether a batch is odd depends on all its rows: one cluster's share often has one class.
    first, limit = shared(("judge", store.key, digest(store.labels)), lambda: _judge(store))
    if np.isfinite(limit) and part.batches[0] <= first < part.batches[-1]:
        history = history_of(run := _joined(part, first + 1))
        if history.fit(history.ages > 0).batch_errors[-1] >= limit:
            return run
    return _joined(part, first)


def _judge(store: Store) -> _Judge:
    """Add to the newest batch until it is not far smaller than usual, blank, or of one class."""
    numbers, places = np.unique(store.batches, return_inverse=True)
    classes, codes = np.unique(store.labels, return_inverse=True)
    telling = (store.weights > 0) & ~store.rows.blank(store.place(numbers[-1] - 1))
    counts = np.zeros((len(numbers), len(classes)))
    np.add.at(counts, (places[telling], codes[telling]), 1)
    if not counts[:-1].any():
        return _Judge(int(numbers[-1]))
    usual = np.median(counts[:-1].sum(axis=1))
    usual_minority = usual * _minority(counts[:-1]) if usual >= _FEW else 0
    from_here = np.cumsum(counts[::-1], axis=0)[::-1]
    sizes = from_here.sum(axis=1)
    enough = sizes >= _ENOUGH_ROWS * usual
    enough &= sizes - from_here.max(axis=1) >= _ENOUGH_MINORITY * usual_minority
    at = np.flatnonzero(enough).max(initial=0)
    n_run = counts[at + 1 :].sum()
    if not n_run or n_run < _RUN * usual:
        return _Judge(int(numbers[at]))
    missing = n_run * _minority(counts[: at + 1])
    return _Judge(int(numbers[at]), max(missing / 2, _RUN_ERRORS) / n_run)


def _minority(counts: np.ndarray) -> float:
    """Return the share of the rows that are not of the commonest class."""
    return 1 - counts.sum(axis=0).max() / max(counts.sum(), 1)


def _joined(store: Store, first: int) -> Store:
    """Make one batch of all from ``first`` on."""
    if first >= store.next_batch - 1:
        return store
    return replace(store, batches=np.minimum(store.batches, first))
