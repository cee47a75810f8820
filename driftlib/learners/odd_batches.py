"""A batch that says too little for a strategy to judge the past by it."""

from dataclasses import replace

import numpy as np

from driftlib._rows.store import Store

# Shares of what a usual batch has. The paper's shifts change a class's size up to fourfold.
_ENOUGH_ROWS, _ENOUGH_MINORITY = 1 / 4, 1 / 10
_FEW = 30  # with fewer rows, a batch of one class is nothing odd


def first_judge(store: Store) -> int:
    """Return the batch from which on all count as one, the newest, by which a strategy judges.

    That is the newest batch alone, unless it is far smaller than usual, nearly all blank, or nearly
    all of one class. Then the batches before it are added, until together they are none of these.
    """
    numbers, places = np.unique(store.batches, return_inverse=True)
    classes, codes = np.unique(store.labels, return_inverse=True)
    telling = (store.weights > 0) & ~store.rows.blank(store.place(numbers[-1] - 1))
    counts = np.zeros((len(numbers), len(classes)))
    np.add.at(counts, (places[telling], codes[telling]), 1)
    if not counts[:-1].any():
        return int(numbers[-1])
    usual, earlier = np.median(counts[:-1].sum(axis=1)), counts[:-1].sum(axis=0)
    usual_minority = usual * (1 - earlier.max() / earlier.sum()) if usual >= _FEW else 0
    from_here = np.cumsum(counts[::-1], axis=0)[::-1]
    sizes = from_here.sum(axis=1)
    enough = sizes >= _ENOUGH_ROWS * usual
    enough &= sizes - from_here.max(axis=1) >= _ENOUGH_MINORITY * usual_minority
    return int(numbers[enough].max(initial=numbers[0]))


def joined(store: Store, first: int) -> Store:
    """Make one batch of all from ``first`` on."""
    if first >= store.next_batch - 1:
        return store
    return replace(store, batches=np.minimum(store.batches, first))
