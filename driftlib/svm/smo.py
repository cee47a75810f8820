"""Sequential minimal optimisation of the dual that :mod:`driftlib.svm.qp` defines.

It works on βᵢ = yᵢαᵢ, which lies between low and high, and on the gradient gᵢ = yᵢ − w·xᵢ. The
optimum is reached when no β that can rise has a larger gradient than a β that can fall. The
largest such difference is the gap.

The inner loop runs in float32. The outer loop recomputes the gradient from X in float64 and
decides when to stop, so rounding in the inner loop costs time but never accuracy.
"""

import numpy as np
from numba import njit

from driftlib.svm.gram import MAX_ROWS, Gram, Products, fill_row, products_of

_OVERSHOOT = 1.25  # stepping past the best point of a pair saves a fifth of the steps
_BLOCK_ROWS = 2048
_MAX_ROUNDS = 30  # of the outer loop, when all rows are in the Gram matrix

# A search for the best row is one integer maximum, which vectorises: the row's number replaces
# the last bits of its float32 score. The three digits that remain are enough to choose by.
_ROW_BITS = np.int32(2 ** MAX_ROWS.bit_length() - 1)
_SCORE_BITS = ~_ROW_BITS
_BLOCKED = np.float32(1e30)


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
    in_blocks = first < gram.first_cached
    for _ in range(max_steps // _BLOCK_ROWS if in_blocks else _MAX_ROUNDS):
        gradient = y - gram.scores(beta, first)[1] if beta.any() else y.copy()
        top, bottom = _extremes(gradient, beta, low, high)
        if top - bottom < tolerance or max_steps <= 0:
            break
        gradient -= (top + bottom) / 2
        if in_blocks:
            rows = _block(gradient, beta, low, high)
            part = beta[rows]
            products = products_of(gram.X[first + rows])
            enough = max(0.9 * tolerance, (top - bottom) / 10)
            max_steps -= _descend(
                products, 0, gradient[rows], part, low[rows], high[rows], enough, max_steps
            )
            beta[rows] = part
        else:
            offset = first - gram.first_cached
            max_steps -= _descend(
                gram.products, offset, gradient, beta, low, high, 0.9 * tolerance, max_steps
            )
    return np.concatenate([np.zeros(first), np.abs(beta)]), top - bottom < tolerance


def _block(gradient: np.ndarray, beta: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Choose the rows that most want to rise and to fall, as SVMlight does."""
    half = min(_BLOCK_ROWS // 2, len(beta) - 1)
    rising = np.argpartition(np.where(beta < high, -gradient, np.inf), half)[:half]
    falling = np.argpartition(np.where(beta > low, gradient, np.inf), half)[:half]
    return np.union1d(rising, falling)


@njit(cache=True, nogil=True)
def _feasible_start(y: np.ndarray, upper: np.ndarray, alpha: np.ndarray) -> tuple:
    """Clip α to its box, and scale the heavier class down until Σβ = 0."""
    alpha = np.minimum(alpha, upper)
    positive, negative = alpha[y > 0].sum(), alpha[y < 0].sum()
    if abs(positive - negative) > 1e-12 * (positive + negative):
        heavier = y > 0 if positive > negative else y < 0
        alpha[heavier] *= min(positive, negative) / max(positive, negative)
    return y * alpha, np.minimum(y * upper, 0), np.maximum(y * upper, 0)


@njit(cache=True, nogil=True)
def _extremes(
    gradient: np.ndarray, beta: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[float, float]:
    top, bottom = -np.inf, np.inf
    for k in range(len(beta)):
        top = max(top, gradient[k] if beta[k] < high[k] else -np.inf)
        bottom = min(bottom, gradient[k] if beta[k] > low[k] else np.inf)
    return top, bottom


@njit(cache=True, nogil=True, error_model="numpy")
def _descend(
    products: Products,
    offset: int,
    gradient: np.ndarray,
    beta: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    tolerance: float,
    max_steps: int,
) -> int:
    """Improve β in place, one pair at a time. Row k of β is row offset + k of the products."""
    g = gradient.astype(np.float32)
    diagonal = products.diagonal[offset:]
    # Penalties in place of branches: 0 where β can move that way, and huge where it cannot.
    cannot_rise = np.where(beta < high, np.float32(0), _BLOCKED)
    cannot_fall = np.where(beta > low, np.float32(0), _BLOCKED)
    i = np.argmax(g - cannot_rise)
    for steps in range(max_steps):
        if not products.filled[offset + i]:
            fill_row(products, offset + i)
        row_i = products.matrix[offset + i][offset:]
        j, gap = _best_partner(g, cannot_fall, diagonal, row_i, g[i], diagonal[i])
        if gap < tolerance:
            return steps
        if not products.filled[offset + j]:
            fill_row(products, offset + j)
        row_j = products.matrix[offset + j][offset:]

        rise, fall = high[i] - beta[i], beta[j] - low[j]
        curvature = max(diagonal[i] + diagonal[j] - 2 * row_i[j], 1e-30)
        step = min(_OVERSHOOT * max(g[i] - g[j], 0) / curvature, rise, fall)
        beta[i] = high[i] if step == rise else beta[i] + step
        beta[j] = low[j] if step == fall else beta[j] - step
        for k in (i, j):
            cannot_rise[k] = 0 if beta[k] < high[k] else _BLOCKED
            cannot_fall[k] = 0 if beta[k] > low[k] else _BLOCKED
        # Only differences of g matter, so keep it near 0, where float32 is finest.
        centre = (g[i] + g[j] - step * (row_i[i] - row_j[j])) / 2
        i = _update(g, cannot_rise, row_i, row_j, np.float32(step), np.float32(centre))
    return max_steps


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _best_partner(
    g: np.ndarray,
    cannot_fall: np.ndarray,
    diagonal: np.ndarray,
    row_i: np.ndarray,
    g_i: np.float32,
    diagonal_i: np.float32,
) -> tuple[int, float]:
    """Return the row whose fall gains most when row i rises (second-order rule), and the gap."""
    best, widest = np.int32(0), np.int32(0)
    for k in range(len(g)):
        slope = max(g_i - g[k] - cannot_fall[k], np.float32(0))
        curvature = max(diagonal_i + diagonal[k] - row_i[k] - row_i[k], np.float32(1e-20))
        gain = np.float32(slope * slope / curvature).view(np.int32)
        best = max(best, np.int32(np.int32(gain & _SCORE_BITS) | np.int32(k)))
        widest = max(widest, np.float32(slope).view(np.int32))
    return best & _ROW_BITS, np.int32(widest).view(np.float32)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _update(
    g: np.ndarray,
    cannot_rise: np.ndarray,
    row_i: np.ndarray,
    row_j: np.ndarray,
    step: np.float32,
    centre: np.float32,
) -> int:
    """Apply a step to the gradient, and return the row that most wants to rise."""
    best = np.int32(-(2**31))
    for k in range(len(g)):
        value = g[k] - centre - step * (row_i[k] - row_j[k])
        g[k] = value
        bits = np.float32(value - cannot_rise[k]).view(np.int32)
        ordered = np.int32(bits ^ np.int32(np.int32(bits >> 31) & 0x7FFFFFFF))  # negatives too
        best = max(best, np.int32(np.int32(ordered & _SCORE_BITS) | np.int32(k)))
    return best & _ROW_BITS
