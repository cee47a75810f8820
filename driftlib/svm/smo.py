"""Sequential minimal optimisation of the dual that :mod:`driftlib.svm.qp` defines.

It works on βᵢ = yᵢαᵢ, which lies in a box between low and high, and on the gradient
gᵢ = yᵢ − w·xᵢ. The optimum is reached when no β that can rise has a larger gradient than a β that
can fall. The largest such difference is the gap.

The outer loop, here, recomputes the gradient from X in float64 and decides when to stop, so
rounding and shortcuts in an inner loop cost time but never accuracy. The inner loop moves pairs on
a float32 Gram matrix, or, where the rows are too many for one, single coordinates.
"""

from typing import Any

import numpy as np

from driftlib._utils.compiled import compiled
from driftlib.svm.coordinates import descend_singly
from driftlib.svm.gram import Gram, Point, Products

_MAX_ROUNDS = 300
_PAIR_STEPS_PER_ROW = 200  # text needs about 3
_SINGLE_STEPS_PER_ROW = 2000  # text needs about 10, and text with contrary labels 500

_OVERSHOOT = 1.25  # stepping past the best point of a pair saves a fifth of the steps

# A search for the best row is one integer maximum, which vectorises: the row's number replaces
# the last bits of its float32 score. The two digits that remain are enough to choose by.
_ROW_BITS = np.int32(2**17 - 1)
_SCORE_BITS = ~_ROW_BITS
_BLOCKED = np.float32(1e30)
# Fast arithmetic, but not reordered: numba orders it differently in the run that compiles it.
_IN_ORDER = {"nnan", "ninf", "nsz", "contract"}


def solve_smo(
    gram: Gram, y: np.ndarray, upper: np.ndarray, start: Point | None, tolerance: float
) -> tuple[Point, bool]:
    """Return the last point, and whether its gap is below the tolerance."""
    alpha = np.zeros(len(y)) if start is None else np.abs(start.beta)
    every, low, high = _feasible_start(y, upper, alpha)
    point = start if start and np.array_equal(every, start.beta) else gram.point(every.copy())

    first = int(np.argmax(upper > 0))
    y, upper, beta, low, high = (part[first:] for part in (y, upper, every, low, high))
    box, in_pairs = (beta, low, high), first >= gram.first_shared
    per_row = _PAIR_STEPS_PER_ROW if in_pairs else _SINGLE_STEPS_PER_ROW
    steps = 5_000 + per_row * int(np.count_nonzero(upper))
    for _ in range(_MAX_ROUNDS):
        gradient = y - point.scores[first:]
        top = gradient.max(where=beta < high, initial=-np.inf)
        bottom = gradient.min(where=beta > low, initial=np.inf)
        if top - bottom < tolerance or steps <= 0:
            break
        gradient -= (top + bottom) / 2
        if in_pairs:
            offset, gradient = first - gram.first_shared, gradient.astype(np.float32)
            enough = 0.9 * tolerance
            steps -= descend(gram.products, offset, gradient, box, enough, steps)
        else:
            enough = max(0.8 * tolerance, (top - bottom) / 100)  # then look at the resting rows
            steps -= descend_singly(gram.centred, first, gradient, box, enough, steps)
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


@compiled(error_model="numpy")
def descend(
    products: Products, offset: int, g: np.ndarray, box: tuple, tolerance: float, max_steps: int
) -> int:
    """Improve β in place, one pair at a time. Row k of β is row offset + k of the products."""
    diagonal, (beta, low, high) = products.diagonal[offset:], box
    # Penalties in place of branches: 0 where β can move that way, and huge where it cannot.
    cannot_rise, cannot_fall = np.empty_like(g), np.empty_like(g)
    i = np.int32(0)
    for k in range(len(g)):
        cannot_rise[k] = 0 if beta[k] < high[k] else _BLOCKED
        cannot_fall[k] = 0 if beta[k] > low[k] else _BLOCKED
        i = np.int32(k) if g[k] - cannot_rise[k] > g[i] - cannot_rise[i] else i
    for steps in range(max_steps):
        row_i = _product_row(products, offset + i)[offset:]
        j, gap = _best_partner(g, cannot_fall, diagonal, row_i, i)
        if gap < tolerance:
            return steps
        row_j = _product_row(products, offset + j)[offset:]

        rise, fall = high[i] - beta[i], beta[j] - low[j]
        curvature = max(diagonal[i] + diagonal[j] - 2 * row_i[j], 1e-30)
        step = min(_OVERSHOOT * max(g[i] - g[j], 0) / curvature, rise, fall)
        beta[i] = high[i] if step == rise else beta[i] + step
        beta[j] = low[j] if step == fall else beta[j] - step
        for row in (i, j):
            cannot_rise[row] = 0 if beta[row] < high[row] else _BLOCKED
            cannot_fall[row] = 0 if beta[row] > low[row] else _BLOCKED
        # Only differences of g matter, so keep it near 0, where float32 is finest.
        centre = (g[i] + g[j] - step * (row_i[i] - row_j[j])) / 2
        i = _update(g, cannot_rise, row_i, row_j, np.float32(step), np.float32(centre))
    return max_steps


@compiled(fastmath=_IN_ORDER, error_model="numpy")
def _best_partner(
    g: np.ndarray, cannot_fall: np.ndarray, diagonal: np.ndarray, row_i: np.ndarray, i: Any
) -> tuple[np.int32, np.float32]:
    """Return the row whose fall gains most when row i rises (second-order rule), and the gap."""
    best, widest, g_i, diagonal_i = np.int32(0), np.int32(0), g[i], diagonal[i]
    for k in range(len(g)):
        slope = max(g_i - g[k] - cannot_fall[k], np.float32(0))
        curvature = max(diagonal_i + diagonal[k] - row_i[k] - row_i[k], np.float32(1e-20))
        gain = np.float32(slope * slope / curvature).view(np.int32)
        best = max(best, np.int32(np.int32(gain & _SCORE_BITS) | np.int32(k)))
        widest = max(widest, np.float32(slope).view(np.int32))
    return best & _ROW_BITS, np.int32(widest).view(np.float32)


@compiled(fastmath=_IN_ORDER, error_model="numpy")
def _update(
    g: np.ndarray,
    cannot_rise: np.ndarray,
    row_i: np.ndarray,
    row_j: np.ndarray,
    step: np.float32,
    centre: np.float32,
) -> np.int32:
    """Apply a step to the gradient, and return the row that most wants to rise."""
    best = np.int32(-(2**31))
    for k in range(len(g)):
        value = g[k] - centre - step * (row_i[k] - row_j[k])
        g[k] = value
        bits = np.float32(value - cannot_rise[k]).view(np.int32)
        ordered = np.int32(bits ^ np.int32(np.int32(bits >> 31) & 0x7FFFFFFF))  # negatives too
        best = max(best, np.int32(np.int32(ordered & _SCORE_BITS) | np.int32(k)))
    return best & _ROW_BITS


@compiled(inline="always")
def _product_row(products: Products, i: Any) -> np.ndarray:
    if products.line_of_row[i] < 0:
        _fill_line(products, i)
    return products.lines[products.line_of_row[i]]


@compiled(fastmath=_IN_ORDER)
def _fill_line(p: Products, i: int) -> None:
    p.line_of_row[i] = p.next_line[0]
    p.next_line[0] += 1
    row = p.lines[p.line_of_row[i]]
    row[:] = 0
    for at in range(p.row_starts[i], p.row_starts[i + 1]):
        column, value = p.row_columns[at], p.row_values[at]
        if p.slots[column] >= 0:
            others = p.frequent[p.slots[column]]
            for k in range(len(row)):
                row[k] += value * others[k]
        else:
            rows = p.column_rows[p.column_starts[column] : p.column_starts[column + 1]]
            values = p.column_values[p.column_starts[column] : p.column_starts[column + 1]]
            for k in range(len(rows)):
                row[rows[k]] += value * values[k]
