"""One linear SVM for all segments, in which each mixes a few shared classifiers.

The segments are placed in a small space of concepts, which gives their mixtures and a forecast of
the next one. Coordinate descent then minimises the squared hinge loss.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from driftlib._utils.compiled import compiled
from driftlib.learners.drift_classifier import design
from driftlib.learners.drift_classifier.features import Vectors
from driftlib.learners.drift_classifier.segments import Segments

_TURN = 32  # rows that a segment gets on average before the next one has its turn
_LANES = 32  # dense rows are padded to a multiple of this, which the processor takes at once

# A linear congruential generator, whose upper half is used. It touches no global state.
_MULTIPLIER, _HALF = np.uint64(6364136223846793005), np.uint64(32)


class Trained(NamedTuple):
    """Weights on the plain columns, the nonlinear ones and a constant, in the last axis."""

    weights: np.ndarray  # SVM, target, column: the forecast for the next batch
    concepts: np.ndarray  # segment, target, column
    alphas: np.ndarray  # row, SVM, target: the dual variables, for the next fit to start from


def train(
    vectors: Vectors,
    targets: np.ndarray,
    segments: Segments,
    products: np.ndarray,
    *,
    row_weights: np.ndarray,
    is_wide: bool,
    just_cut: bool,
    remember: bool,
    switches: design.Switches,
    alphas: np.ndarray | None,
) -> Trained:
    """Fit one SVM to all segments, and for narrow rows a second without the nonlinear features."""
    sure = np.flatnonzero(segments.evidence >= design.SURE_EVIDENCE)
    first = 0 if remember or not len(sure) else sure[-1]
    products, sizes = normalised(products[first:, first:]), segments.sizes[first:]
    weights = (design.LEAST_NOISE / segments.noise) ** design.NOISE_POWER
    weights[:first] = 0
    if switches.relate:
        unseen = design.OWN_VARIANCE_TIMES_ROWS / sizes[-1] if is_wide else 0
        places = coordinates(products, design.OWN_VARIANCE + unseen)
    else:
        places = np.ones((len(sizes), 1))
        weights[first:] *= likeness(products) ** design.LIKENESS_POWER

    forecast = places[-1]
    if switches.trend and just_cut and len(places) > 1:
        forecast = forecast + momentum(products) * (places[-1] - places[-2])
    has_straight = switches.nonlinear and switches.straight and not is_wide
    kinds = [True, False] if has_straight else [switches.nonlinear]

    places = np.pad(places, [(first, 0), (0, 0)])
    costs = np.repeat(weights, segments.sizes) * row_weights / design.PENALTY
    if alphas is None or alphas.shape[1] != len(kinds):
        alphas = np.zeros((len(targets), len(kinds), targets.shape[1]))
    problem = places, segments.sizes, targets, costs
    solved = [_fit(vectors, kind, *problem, alphas[:, at]) for at, kind in enumerate(kinds)]
    fits, duals = zip(*solved, strict=True)
    concepts = (places @ fits[-1]).swapaxes(0, 1)  # the straight one has all its weight on columns
    return Trained(forecast @ np.array(fits), concepts, np.stack(duals, axis=1))


def scores_of(weights: np.ndarray, vectors: Vectors) -> np.ndarray:
    """Return a score per row and class. A single target stands for the second of two classes."""
    n_plain = vectors.plain.shape[1]
    weights = weights.astype(np.float64)
    scores = vectors.plain @ weights[:, :n_plain].T + vectors.nonlinear @ weights[:, n_plain:-1].T
    scores += weights[:, -1]
    return np.hstack([-scores, scores]) if len(weights) == 1 else scores


def _fit(vectors: Vectors, nonlinear: bool, *problem: Any) -> tuple[np.ndarray, np.ndarray]:
    """Solve with or without the nonlinear features. Without, they get weights of 0."""
    ones = np.ones((len(vectors.nonlinear), 1), dtype=np.float32)
    if nonlinear:
        return solve(vectors.plain, np.hstack([vectors.nonlinear, ones]), *problem)
    fits, alphas = solve(vectors.plain, ones, *problem)
    unused = np.zeros((*fits.shape[:2], vectors.nonlinear.shape[1]), dtype=fits.dtype)
    return np.concatenate([fits[..., :-1], unused, fits[..., -1:]], axis=2), alphas


def covariance(coefs: np.ndarray, compact: np.ndarray) -> np.ndarray:
    """Return how the segments' scores vary together over all remembered rows, at most 1."""
    centre = compact.mean(axis=0)
    spread = compact.T @ compact / len(compact) - np.outer(centre, centre)
    # What all concepts share, such as "most rows are negative", must not make them look alike.
    levels = centre @ coefs
    levels -= levels.mean(axis=0)
    flat = coefs.reshape(len(coefs), -1)
    return normalised(flat @ (spread @ coefs).reshape(flat.shape).T + levels @ levels.T)


def normalised(products: np.ndarray) -> np.ndarray:
    largest = products.diagonal().max()
    return products / largest if largest > 1e-12 else np.ones_like(products)


def likeness(products: np.ndarray) -> np.ndarray:
    """Return each concept's correlation with the last, or 0 where that is negative."""
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    return np.append(np.clip(products[-1] / lengths / lengths[-1], 0, 1)[:-1], 1.0)


def coordinates(products: np.ndarray, own_variance: float) -> np.ndarray:
    """Return a row per segment: how much of each of a few shared classifiers its concept holds.

    The rows' dot products approximate the covariance. The first column is the present concept,
    so that its relation to every other is exact. The main directions of the rest follow, then a
    column for the present segment alone, and one that is common to all.
    """
    n_segments = len(products)
    if n_segments == 1:
        return np.ones((1, 1))
    present = products[-1] / np.sqrt(max(products[-1, -1], 1e-12))
    strengths, directions = np.linalg.eigh(products - np.outer(present, present))
    main = np.flatnonzero(strengths > design.NEGLIGIBLE)[-design.OTHER_DIRECTIONS :]
    others = directions[:, main] * np.sqrt(strengths[main])
    others[-1] = 0
    own = np.append(np.zeros(n_segments - 1), np.sqrt(own_variance))
    return np.column_stack([present, others, own, np.full(n_segments, design.COMMON)])


def momentum(products: np.ndarray) -> float:
    """Return how far the last step repeated the one before, from 0 to 1."""
    if len(products) < 3:
        return 0.0
    steps = np.diff(np.eye(3), axis=0)
    overlap = steps @ products[-3:, -3:] @ steps.T
    return float(np.clip(overlap[0, 1] / max(overlap.diagonal().max(), 1e-12), 0, 1))


def solve(
    plain: np.ndarray | sparse.csr_matrix,
    dense: np.ndarray,
    mixtures: np.ndarray,
    sizes: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    start: np.ndarray,
    tolerance: float = design.TOLERANCE,
    max_passes: int = design.MAX_PASSES,
) -> tuple[np.ndarray, np.ndarray]:
    """For each column y of targets, minimise Σₖ ‖wₖ‖² + Σᵢ costsᵢ max(0, 1 − yᵢ Σₖ mₖ wₖ·xᵢ)².

    Row xᵢ is ``plain[i]`` followed by ``dense[i]``. The rows come in segments of the given sizes,
    and m is the segment's row of ``mixtures``. Rows of negligible cost are left out. Returns
    weights by target, k and column, and the dual variables α by row and target, which a later fit
    can ``start`` from.
    """
    width = plain.shape[1] + dense.shape[1]
    if isinstance(plain, np.ndarray):
        plain, dense = sparse.csr_matrix((len(dense), 0), dtype="f4"), np.hstack([plain, dense])
    padded = np.zeros((len(dense), dense.shape[1] + -dense.shape[1] % _LANES), dtype=np.float32)
    padded[:, : dense.shape[1]] = dense
    words = plain.indptr.astype(np.uint64), plain.indices.astype(np.uint32), plain.data
    mixtures = np.ascontiguousarray(mixtures, dtype=np.float32)

    penalties = 1 / np.maximum(costs, design.LEAST_COST)
    lengths = row_norms(plain, squared=True) + row_norms(padded, squared=True)
    lengths = lengths * np.repeat((mixtures**2).sum(axis=1), sizes)
    used = np.flatnonzero(costs >= design.LEAST_COST).astype(np.uint32)
    bounds = np.searchsorted(used, np.append(0, np.cumsum(sizes)))
    rows = words, plain.shape[1], padded, penalties, penalties + lengths
    alphas = np.ascontiguousarray(start.T * (costs >= design.LEAST_COST), dtype=np.float64)
    fits = [
        _descend(rows, (mixtures, used, bounds), signs, alpha, tolerance, max_passes)
        for signs, alpha in zip(np.ascontiguousarray(targets.T), alphas, strict=True)
    ]
    return np.array(fits)[..., :width], alphas.T.astype(np.float32)


@compiled(fastmath={"reassoc", "contract"}, error_model="numpy")
def _descend(
    rows: tuple,
    segments: tuple,
    signs: np.ndarray,
    alpha: np.ndarray,
    tolerance: float,
    max_passes: int,
) -> np.ndarray:
    """Coordinate descent on α, in place. The segments take turns, each with rows in shuffled order.

    Within a turn the mixture is fixed, so the dense columns need only one classifier, ``mixed``.
    """
    words, n_plain, dense, penalties, curvatures = rows
    mixtures, order, bounds = segments[0], segments[1].copy(), segments[2]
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
