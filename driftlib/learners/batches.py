"""Which batch a row belongs to, and when a batch says too little to judge the past by."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from driftlib._rows.store import Store
from driftlib._utils.checks import check_integer

_LONGEST_GAP = 100_000  # batches
_NUMBERED = re.compile(r"(\D*)(?:\d+|\d{4}\D.*)")

# Shares of what a usual batch has. The paper's shifts change a class's size up to fourfold.
_ENOUGH_ROWS, _ENOUGH_MINORITY = 1 / 4, 1 / 10
_FEW = 30  # with fewer rows, a batch of one class is nothing odd


def rows_by_batch(n_rows: int, batches: Any, batch_size: int | None) -> list[np.ndarray]:
    """Return the rows of each batch, oldest first."""
    if batch_size is not None:
        check_integer("batch_size", batch_size, minimum=1)
    if batches is None:
        size = batch_size or n_rows
        # Strategies judge by the newest batch, so a few rows left over join the one before.
        return np.split(np.arange(n_rows), range(size, n_rows - (size - 1) // 4, size))
    if np.shape(batches) != (n_rows,) or pd.isna(np.asarray(batches)).any():
        raise ValueError(f"batches must give the batch of each of the {n_rows} rows.")
    in_order = getattr(getattr(batches, "dtype", None), "ordered", False)
    values = pd.Categorical(batches).codes if in_order else np.asarray(batches)
    ranks, names = pd.factorize(values, sort=not isinstance(values[0], str))
    if isinstance(names[0], str) and _sort_by_number(names):
        padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in values]
        ranks = np.unique(padded, return_inverse=True)[1]
    return np.split(np.argsort(ranks, kind="stable"), np.cumsum(np.bincount(ranks))[:-1])


def _sort_by_number(names: np.ndarray) -> bool:
    """Whether they are such as "week 2" or "2024-03". Others, such as "Jan 5", go as they come."""
    matches = [_NUMBERED.fullmatch(name) for name in names]
    return all(matches) and len({match[1] for match in matches if match}) == 1


def check_batch(batch: Any, next_batch: int) -> int:
    if batch is None:
        return next_batch
    check_integer("batch", batch, minimum=0)
    if batch > next_batch + _LONGEST_GAP:
        raise ValueError(f"Batches count from 0 and the next is {next_batch}, so not {batch}.")
    return int(batch)


def check_classes(classes: Any, labels: np.ndarray) -> Any:
    given = np.asarray(classes)
    if given.shape == labels.shape and given.dtype.kind in "iuf":
        repeats = len(np.unique(given)) < len(given) and not np.isin(labels, given).all()
        if repeats or (given % 1).any():
            raise ValueError(
                "The third argument of partial_fit lists the classes, but these values look like "
                "weights. Pass weights as sample_weight=."
            )
    return classes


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
