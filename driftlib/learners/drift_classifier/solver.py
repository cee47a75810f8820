"""A linear SVM with squared hinge loss, in which each segment mixes a few shared classifiers."""

import numpy as np
from scipy import sparse

from driftlib._utils.compiled import compiled

_TOLERANCE = 0.05  # on the root mean square violation of the optimality conditions, in margins
_MAX_PASSES = 20
_LEAST_COST = 0.01
_TURN = 32  # rows that a segment gets on average before the next one has its turn
_LANES = 32  # dense rows are padded to a multiple of this, which the processor takes at once

# A linear congruential generator, whose upper half is used. It touches no global state.
_MULTIPLIER, _HALF = np.uint64(6364136223846793005), np.uint64(32)


def solve(
    plain: np.ndarray | sparse.csr_matrix,
    dense: np.ndarray,
    mixtures: np.ndarray,
    sizes: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    start: np.ndarray,
    tolerance: float = _TOLERANCE,
    max_passes: int = _MAX_PASSES,
) -> tuple[np.ndarray, np.ndarray]:
    """For each column y of targets, minimise Σₖ ‖wₖ‖² + Σᵢ costsᵢ max(0, 1 − yᵢ Σₖ mₖ wₖ·xᵢ)².

    Row xᵢ is ``plain[i]`` followed by ``dense[i]``. The rows come in segments of the given sizes,
    and m is the segment's row of ``mixtures``. Rows of negligible cost are left out. Returns
    weights by target, k and column, and the dual variables α by row and target, which a later fit
    can ``start`` from. The tolerance is loose and the passes are few by design: the aim is the sign
    of the scores, and the fit goes on with every batch.
    """
    width = plain.shape[1] + dense.shape[1]
    if isinstance(plain, np.ndarray):
        plain, dense = sparse.csr_matrix((len(dense), 0), dtype="f4"), np.hstack([plain, dense])
    padded = np.zeros((len(dense), dense.shape[1] + -dense.shape[1] % _LANES), dtype=np.float32)
    padded[:, : dense.shape[1]] = dense
    words = plain.indptr.astype(np.uint64), plain.indices.astype(np.uint32), plain.data
    mixtures = np.ascontiguousarray(mixtures, dtype=np.float32)

    penalties = 1 / np.maximum(costs, _LEAST_COST)
    lengths = _squared_lengths(words, padded) * np.repeat((mixtures**2).sum(axis=1), sizes)
    used = np.flatnonzero(costs >= _LEAST_COST).astype(np.uint32)
    bounds = np.searchsorted(used, np.append(0, np.cumsum(sizes)))
    rows = words, plain.shape[1], padded, penalties, penalties + lengths
    alphas = np.ascontiguousarray(start.T * (costs >= _LEAST_COST), dtype=np.float64)
    fits = [
        _descend(*rows, signs, alpha, mixtures, used.copy(), bounds, tolerance, max_passes)
        for signs, alpha in zip(np.ascontiguousarray(targets.T), alphas, strict=True)
    ]
    return np.array(fits)[..., :width], alphas.T.astype(np.float32)


@compiled(fastmath={"reassoc", "contract"})
def _squared_lengths(words: tuple, dense: np.ndarray) -> np.ndarray:
    indptr, _, values = words
    lengths = np.zeros(len(dense))
    for i in range(len(dense)):
        length = np.float32(0)
        for at in range(indptr[i], indptr[i + 1]):
            length += values[at] ** 2
        for j in range(dense.shape[1]):
            length += dense[i, j] ** 2
        lengths[i] = length
    return lengths


@compiled(fastmath={"reassoc", "contract"}, error_model="numpy")
def _descend(
    words: tuple,
    n_plain: int,
    dense: np.ndarray,
    penalties: np.ndarray,
    curvatures: np.ndarray,
    signs: np.ndarray,
    alpha: np.ndarray,
    mixtures: np.ndarray,
    order: np.ndarray,
    bounds: np.ndarray,
    tolerance: float,
    max_passes: int,
) -> np.ndarray:
    """Coordinate descent on α, in place. The segments take turns, each with rows in shuffled order.

    Within a turn the mixture is fixed, so the dense columns need only one classifier, ``mixed``.
    """
    (n_segments, rank), n_dense = mixtures.shape, dense.shape[1]
    on_plain = np.zeros((rank, n_plain), np.float32)
    on_dense, at_start = np.zeros((rank, n_dense), np.float32), np.empty(n_dense, np.float32)
    mixed, squares = np.empty(n_dense, np.float32), (mixtures**2).sum(axis=1)
    for segment, mixture in enumerate(mixtures):  # the weights that the starting α imply
        mixed[:] = 0
        for i in order[bounds[segment] : bounds[segment + 1]]:
            if alpha[i]:
                _add(mixed, np.float32(alpha[i] * signs[i]), dense, i)
                if n_plain:
                    _add_plain(on_plain, np.float32(alpha[i] * signs[i]), mixture, words, i)
        on_dense += np.outer(mixture, mixed)

    state, work = np.uint64(1), 0
    ends = bounds[1:].copy()  # of each segment's active rows, in the order
    while work < max_passes * len(order):
        nexts = bounds[:-1].copy()
        n_active = (ends - nexts).sum()
        complete, violation, n_support = n_active == len(order), 0.0, 0
        work += n_active + 1
        for turns_left in range(1 + n_active // (_TURN * n_segments), 0, -1):
            for segment in range(n_segments):
                place, end, mixture = nexts[segment], ends[segment], mixtures[segment]
                if place == end:
                    continue
                mixed[:] = 0
                for k in range(rank):
                    _add(mixed, mixture[k], on_dense, k)
                for j in range(n_dense):
                    at_start[j] = mixed[j]
                for _ in range((end - place + turns_left - 1) // turns_left):
                    state = state * _MULTIPLIER + np.uint64(1)
                    pick = np.uint64(place) + ((state >> _HALF) * np.uint64(end - place) >> _HALF)
                    i = order[pick]
                    order[pick], order[place] = order[place], i
                    score = np.float32(0)
                    for j in range(n_dense):
                        score += dense[i, j] * mixed[j]
                    if n_plain:
                        score += _plain_score(on_plain, mixture, words, i)
                    gap = 1 - signs[i] * score - penalties[i] * alpha[i]
                    step = max(gap / curvatures[i], -alpha[i])
                    if step != 0:
                        alpha[i] += step
                        n_support += 1
                        violation += (step * curvatures[i]) ** 2
                        push = np.float32(step * signs[i])
                        _add(mixed, push * squares[segment], dense, i)
                        if n_plain:
                            _add_plain(on_plain, push, mixture, words, i)
                    elif gap < (-1.0 if complete else -0.3):
                        # Far on the right side of the margin: skip it until the others settle.
                        end -= 1
                        order[place], order[end] = order[end], i
                        continue
                    place += 1
                nexts[segment], ends[segment] = place, end
                for k in range(rank):
                    share = mixture[k] / squares[segment]
                    for j in range(n_dense):
                        on_dense[k, j] += share * (mixed[j] - at_start[j])
        if violation <= tolerance**2 * n_support:
            if complete:
                break
            ends = bounds[1:].copy()
    return np.hstack((on_plain, on_dense))


@compiled(inline="always")
def _add(total: np.ndarray, factor: np.float32, rows: np.ndarray, i: int) -> None:
    for j in range(len(total)):
        total[j] += factor * rows[i, j]


@compiled(fastmath={"reassoc", "contract"})
def _plain_score(weights: np.ndarray, mixture: np.ndarray, words: tuple, i: int) -> np.float32:
    indptr, indices, values = words
    score = np.float32(0)
    for k in range(len(mixture)):
        if mixture[k] != 0:
            dot = np.float32(0)
            for at in range(indptr[i], indptr[i + 1]):
                dot += values[at] * weights[k, indices[at]]
            score += dot * mixture[k]
    return score


@compiled(fastmath={"contract"})
def _add_plain(
    weights: np.ndarray, push: np.float32, mixture: np.ndarray, words: tuple, i: int
) -> None:
    indptr, indices, values = words
    for k in range(len(mixture)):
        if mixture[k] != 0:
            for at in range(indptr[i], indptr[i + 1]):
                weights[k, indices[at]] += push * mixture[k] * values[at]
