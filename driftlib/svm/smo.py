"""Sequential minimal optimisation of the dual that :mod:`driftlib.svm.qp` defines.

It works on βᵢ = yᵢαᵢ, which lies between low and high, and on the gradient gᵢ = yᵢ − w·xᵢ. The
optimum is reached when no β that can rise has a larger gradient than a β that can fall. The
largest such difference is the gap.

The inner loop runs in float32. The outer loop recomputes the gradient from X in float64 and
decides when to stop, so rounding in the inner loop costs time but never accuracy. Where
the rows are too many for one Gram matrix, the outer loop also picks a block of them to work on.
"""

import numpy as np

from driftlib._compiled import compiled
from driftlib.svm.descent import MAX_BLOCK, descend
from driftlib.svm.gram import Gram, products_of

_NEWCOMERS = 2048
_MAX_ROUNDS = 300


def solve_smo(
    gram: Gram,
    y: np.ndarray,
    upper: np.ndarray,
    start: np.ndarray | None,
    tolerance: float,
    max_steps: int,
) -> tuple[np.ndarray, bool]:
    """Return α, and whether the gap fell below the tolerance within ``max_steps`` steps."""
    first = int(np.argmax(upper > 0))
    y, upper = y[first:], upper[first:]
    beta, low, high = _feasible_start(
        y, upper, np.zeros(len(y)) if start is None else start[first:]
    )
    in_blocks = first < gram.first_shared
    for _ in range(_MAX_ROUNDS):
        gradient = y - gram.scores(beta, first)[1] if beta.any() else y.copy()
        top, bottom = _extremes(gradient, beta, low, high)
        if top - bottom < tolerance or max_steps <= 0:
            break
        gradient = (gradient - (top + bottom) / 2).astype(np.float32)
        if in_blocks:
            rows = _block(gradient, beta, low, high)
            part = beta[rows]
            products = products_of(gram.X[first + rows])
            enough = max(0.9 * tolerance, (top - bottom) / 10)
            max_steps -= descend(
                products, 0, gradient[rows], part, low[rows], high[rows], enough, max_steps
            )
            beta[rows] = part
        else:
            offset = first - gram.first_shared
            max_steps -= descend(
                gram.products, offset, gradient, beta, low, high, 0.9 * tolerance, max_steps
            )
    return np.concatenate([np.zeros(first), np.abs(beta)]), top - bottom < tolerance


def _block(gradient: np.ndarray, beta: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Choose the rows strictly inside their box, and those that most want to rise and to fall."""
    free = np.flatnonzero((low < beta) & (beta < high))
    free = free[np.argsort(-np.abs(gradient[free]))[: MAX_BLOCK // 2]]
    half = min(max(_NEWCOMERS, len(free)) // 2, len(beta) - 1)
    rising = np.argpartition(np.where(beta < high, -gradient, np.inf), half)[:half]
    falling = np.argpartition(np.where(beta > low, gradient, np.inf), half)[:half]
    return np.unique(np.concatenate([free, rising, falling]))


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
