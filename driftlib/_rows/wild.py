"""Wild cells among numbers that are otherwise used as they are."""

import numpy as np
from scipy import sparse

from driftlib._rows.scales import CLIP, SAMPLE_ROWS, usual_range

_FEW = 30  # values; too few to tell what is wild


def tamed(rows: sparse.csr_matrix, known: sparse.csr_matrix) -> sparse.csr_matrix:
    """Clip the columns in which the known rows have a wild value, and leave the others.

    Wild values end up just beyond the rest, so they can still mark a rare class.
    """
    # Values that standardising would not clip are never wild.
    columns = np.flatnonzero(np.bincount(known.indices[np.abs(known.data) > CLIP]))
    if not len(columns):
        return rows
    part = known[:, columns]
    spread, latest = part[:: 1 + part.shape[0] // SAMPLE_ROWS], part[-SAMPLE_ROWS:]
    filled = np.bincount(latest.indices[~np.isnan(latest.data)], minlength=len(columns)) >= _FEW
    # What is usual in the latest rows is not wild either: the column has moved.
    lows, highs = zip(*(usual_range(s[:, filled].toarray()) for s in (spread, latest)), strict=True)
    low, high = np.minimum(np.minimum(*lows), -CLIP), np.maximum(np.maximum(*highs), CLIP)
    part, columns = part[:, filled], columns[filled]
    is_wild = (part.data < low[part.indices]) | (part.data > high[part.indices])
    rows = rows.copy() if is_wild.any() else rows
    for at in np.unique(part.indices[is_wild]):
        values = part[:, at].toarray()
        rest, cells = (
            values[(values >= low[at]) & (values <= high[at])],
            rows.indices == columns[at],
        )
        reach = max(CLIP * rest.std(), np.abs(rest - rest.mean()).max())
        rows.data[cells] = np.clip(rows.data[cells], rest.mean() - reach, rest.mean() + reach)
    return rows
