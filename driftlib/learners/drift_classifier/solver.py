"""A linear SVM with squared hinge loss, in which each row mixes a few shared classifiers."""

import numpy as np
from scipy import sparse

from driftlib._compiled import compiled

_TOLERANCE = 0.05  # on the root mean square violation of the optimality conditions, in margins
_MAX_PASSES = 20
_LEAST_COST = 0.01


def solve(
    plain: sparse.csr_matrix,
    dense: np.ndarray,
    mixtures: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    tolerance: float = _TOLERANCE,
    max_passes: int = _MAX_PASSES,
) -> np.ndarray:
    """Minimise Σₖ ‖wₖ‖² + Σᵢ costsᵢ max(0, 1 − yᵢ Σₖ mixturesᵢₖ wₖ·xᵢ)².

    Row xᵢ is ``plain[i]`` followed by ``dense[i]``. Rows of negligible cost are left out.
    Returns one row of weights for each column of ``mixtures``. The tolerance is loose and the
    passes are few by design: the aim is the sign of the scores, and the fit is redone every batch.
    """
    return _descend(
        plain.indptr.astype(np.uint64),
        plain.indices.astype(np.uint32),
        plain.data,
        plain.shape[1],
        np.ascontiguousarray(dense, dtype=np.float32),
        np.ascontiguousarray(mixtures, dtype=np.float32),
        np.ascontiguousarray(signs, dtype=np.float64),
        np.where(costs < _LEAST_COST, np.inf, 1 / np.maximum(costs, _LEAST_COST)),
        tolerance,
        max_passes,
    )


@compiled(fastmath={"reassoc", "contract"})
def _descend(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    n_plain: int,
    dense: np.ndarray,
    mixtures: np.ndarray,
    signs: np.ndarray,
    penalties: np.ndarray,
    tolerance: float,
    max_passes: int,
) -> np.ndarray:
    """Coordinate descent on the dual, in shuffled order."""
    n_rows, rank = mixtures.shape
    n_dense = dense.shape[1]
    on_plain = np.zeros((rank, n_plain), dtype=np.float32)
    on_dense = np.zeros((rank, n_dense), dtype=np.float32)
    alpha, curvature = np.zeros(n_rows), penalties.copy()
    order = np.flatnonzero(np.isfinite(penalties))
    for i in order:
        length = 0.0
        for at in range(indptr[i], indptr[i + 1]):
            length += values[at] ** 2
        for j in range(n_dense):
            length += dense[i, j] ** 2
        for k in range(rank):
            curvature[i] += length * mixtures[i, k] ** 2

    state = 1
    n_active, work = len(order), 0
    while work < max_passes * len(order):
        complete = n_active == len(order)
        work += n_active + 1
        violation, place, n_support = 0.0, 0, 0
        while place < n_active:
            state = state * 48271 % 2147483647  # Lehmer's generator: no global state is touched
            pick = place + state % (n_active - place)
            i = order[pick]
            order[pick], order[place] = order[place], i
            score = np.float32(0)
            for k in range(rank):
                if mixtures[i, k] != 0:
                    dot = np.float32(0)
                    for at in range(indptr[i], indptr[i + 1]):
                        dot += values[at] * on_plain[k, indices[at]]
                    for j in range(n_dense):
                        dot += dense[i, j] * on_dense[k, j]
                    score += dot * mixtures[i, k]
            gap = 1 - signs[i] * score - penalties[i] * alpha[i]
            step = max(gap / curvature[i], -alpha[i])
            if step != 0:
                alpha[i] += step
                n_support += 1
                violation += (step * curvature[i]) ** 2
                for k in range(rank):
                    if mixtures[i, k] != 0:
                        push = np.float32(step * signs[i] * mixtures[i, k])
                        for at in range(indptr[i], indptr[i + 1]):
                            on_plain[k, indices[at]] += push * values[at]
                        for j in range(n_dense):
                            on_dense[k, j] += push * dense[i, j]
            elif gap < (-1.0 if complete else -0.3):
                # Far on the right side of the margin: skip it until the others have settled.
                n_active -= 1
                order[place], order[n_active] = order[n_active], i
                continue
            place += 1
        if violation <= tolerance**2 * n_support:
            if complete:
                break
            n_active = len(order)
    return np.hstack((on_plain, on_dense))
