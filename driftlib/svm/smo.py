"""Sequential minimal optimisation of the dual that :mod:`driftlib.svm.qp` defines.

It works on βᵢ = yᵢαᵢ, which lies between low and high, and on the gradient gᵢ = yᵢ − w·xᵢ. The
optimum is reached when no β that can rise has a larger gradient than a β that can fall. The
largest such difference is the gap.

The outer loop, here, recomputes the gradient from X in float64 and decides when to stop, so
rounding and shortcuts in an inner loop cost time but never accuracy. The inner loop moves pairs on
a float32 Gram matrix, or, where the rows are too many for one, single coordinates.
"""

import numpy as np

from driftlib._compiled import compiled
from driftlib.svm.coordinates import descend_singly
from driftlib.svm.descent import descend
from driftlib.svm.gram import Gram, Point

_MAX_ROUNDS = 300
_PAIR_STEPS_PER_ROW = 200  # text needs about 3
_SINGLE_STEPS_PER_ROW = 2000  # text needs about 10, and text with contrary labels 500


def solve_smo(
    gram: Gram, y: np.ndarray, upper: np.ndarray, start: Point | None, tolerance: float
) -> tuple[Point, bool]:
    """Return the last point, and whether its gap is below the tolerance."""
    alpha = np.zeros(len(y)) if start is None else np.abs(start.beta)
    every, low, high = _feasible_start(y, upper, alpha)
    point = start if start and np.array_equal(every, start.beta) else gram.point(every.copy())

    first = int(np.argmax(upper > 0))
    y, upper, beta, low, high = (part[first:] for part in (y, upper, every, low, high))
    in_pairs = first >= gram.first_shared
    per_row = _PAIR_STEPS_PER_ROW if in_pairs else _SINGLE_STEPS_PER_ROW
    steps = 5_000 + per_row * int(np.count_nonzero(upper))
    for _ in range(_MAX_ROUNDS):
        gradient = y - point.scores[first:]
        top, bottom = _extremes(gradient, beta, low, high)
        if top - bottom < tolerance or steps <= 0:
            break
        gradient -= (top + bottom) / 2
        if in_pairs:
            offset, gradient = first - gram.first_shared, gradient.astype(np.float32)
            enough = 0.9 * tolerance
            steps -= descend(gram.products, offset, gradient, beta, low, high, enough, steps)
        else:
            enough = max(0.8 * tolerance, (top - bottom) / 100)  # then look at the resting rows
            steps -= descend_singly(gram.centred, first, gradient, beta, low, high, enough, steps)
            beta[:] = _feasible_start(y, upper, np.abs(beta))[0]
        point = gram.point(every.copy())
    return point, top - bottom < tolerance


def _feasible_start(y: np.ndarray, upper: np.ndarray, alpha: np.ndarray) -> tuple:
    """Clip α to its box, and scale the heavier class down until Σβ = 0."""
    alpha = np.minimum(alpha, upper)
    positive, negative = alpha @ (y > 0), alpha @ (y < 0)
    if abs(positive - negative) > 1e-12 * (positive + negative):
        heavier = y > 0 if positive > negative else y < 0
        alpha[heavier] *= min(positive, negative) / max(positive, negative)
    return y * alpha, np.minimum(y * upper, 0), np.maximum(y * upper, 0)


@compiled()
def _extremes(
    gradient: np.ndarray, beta: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[float, float]:
    top, bottom = -np.inf, np.inf
    for k in range(len(beta)):
        top = max(top, gradient[k] if beta[k] < high[k] else -np.inf)
        bottom = min(bottom, gradient[k] if beta[k] > low[k] else np.inf)
    return top, bottom
