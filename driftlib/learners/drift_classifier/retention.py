"""Which rows stay when the memory is full."""

import numpy as np
import pandas as pd

from driftlib._rows.store import Store
from driftlib.learners.drift_classifier.design import MAX_SEGMENTS

_ALL_CLASSES = 0.25  # the share of the memory that is set aside for the classes' last rows
# Where classes overlap, as numbers often do, many extra rows would make a rare one seem common.
_ONE_CLASS_OF_NUMBERS = 0.01


def worth_keeping(
    store: Store, starts: np.ndarray, max_rows: int, is_text: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the rows to keep, and those of them that were spared only for their class.

    After the newest batch come the last rows of each segment and class, and then the newest rows.
    """
    batches = store.batches
    position = np.flatnonzero(batches < batches[-1])
    ends = np.append(np.searchsorted(batches[position], starts[1:]), len(position))
    to_end = ends[np.searchsorted(ends, position, side="right")] - position
    ends_segment = to_end <= max_rows // (2 * MAX_SEGMENTS)

    classes = pd.Series(position).groupby(store.labels[position])
    share = min(_ALL_CLASSES / max(1, classes.ngroups), 1 if is_text else _ONE_CLASS_OF_NUMBERS)
    ends_class = classes.cumcount(ascending=False).to_numpy() < int(share * max_rows)

    ranked = np.lexsort((position, ends_segment | ends_class))[::-1]
    keep, spared = batches == batches[-1], np.zeros(len(batches), dtype=bool)
    keep[ranked[: max(max_rows - keep.sum(), 0)]] = True
    spared[position] = ~ends_segment & (position < np.flatnonzero(~keep).max(initial=0))
    return keep, spared & keep
