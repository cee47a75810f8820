"""The inner loop for problems too large for a Gram matrix: one β at a time, straight from X.

:mod:`driftlib.svm.smo` explains the notation. A step on one β breaks Σβ = 0, so this minimises the
augmented Lagrangian, which adds b·Σβ + ρ(Σβ)²/2, and moves b after each pass. A step reads one
sparse row, where a step of SMO reads two rows of the Gram matrix.
"""

import numpy as np

from driftlib._utils.compiled import compiled
from driftlib.svm.gram import Centred

# Stepping past the best point halves the passes. The longer a problem takes, the further it pays.
_FIRST_OVERSHOOT, _LAST_OVERSHOOT = 1.5, 1.8
_STEPS_AT_ONCE = 10**7  # a few seconds, as Ctrl-C has to wait for compiled code


def descend_singly(
    rows: Centred, offset: int, g: np.ndarray, box: tuple, tolerance: float, max_steps: int
) -> int:
    """Improve β in place. Row k of β is row offset + k of the rows, and g is centred on 0."""
    beta, low, high = box
    # A small ρ leaves the steps long, but b must be able to move however thin the boxes are.
    rho = max(rows.squared_norms[offset:].mean() / 100, 10 / (high - low).sum())
    free, wants_to_rise, wants_to_fall = (low < beta) & (beta < high), beta < high, beta > low
    near = g[wants_to_rise].max() / 2
    g = g - g[free].mean() if free.any() else g
    order = np.flatnonzero((wants_to_rise & (g > -near)) | (wants_to_fall & (g < near)))
    max_steps = min(max_steps, _STEPS_AT_ONCE)
    steps = _sweep(rows, offset, order, g, box, rho, tolerance, max_steps)
    # The free rows take up what is left of Σβ.
    room, excess = np.minimum(beta - low, high - beta), beta.sum()
    if excess:
        beta -= excess * room / max(room.sum(), abs(excess))
    return steps


@compiled(fastmath={"reassoc", "contract"}, error_model="numpy")
def _sweep(
    rows: Centred,
    offset: int,
    order: np.ndarray,
    g: np.ndarray,
    box: tuple,
    rho: float,
    tolerance: float,
    max_steps: int,
) -> int:
    """Pass over the rows in ``order``, shuffled anew each time. Those that rest drop out."""
    beta, low, high = box
    starts, columns, values = rows.starts[offset:], rows.columns, rows.values
    along_mean, squared_norms = rows.along_mean[offset:], rows.squared_norms[offset:]
    w = np.zeros(rows.n_columns)  # the change since g was computed, before centring
    w_along_mean, total, b, resting = 0.0, 0.0, 0.0, np.inf
    n_active, steps, passes, state = len(order), 0, 0, 1
    while steps < max_steps:
        overshoot = _LAST_OVERSHOOT - (_LAST_OVERSHOOT - _FIRST_OVERSHOOT) / (1 + passes / 10)
        steps, passes, top, bottom = steps + n_active + 1, passes + 1, -np.inf, np.inf
        for place in range(n_active - 1, -1, -1):
            state = state * 48271 % 2147483647  # Lehmer's generator: no global state is touched
            pick = state * (place + 1) >> 31
            i = order[pick]
            order[pick], order[place] = order[place], i
            score = 0.0
            for at in range(starts[i], starts[i + 1]):
                score += values[at] * w[columns[at]]
            slope = g[i] - (score - w_along_mean - total * along_mean[i]) - b - rho * total
            top = max(top, slope if beta[i] < high[i] else -np.inf)
            bottom = min(bottom, slope if beta[i] > low[i] else np.inf)
            moved = min(
                max(beta[i] + overshoot * slope / (squared_norms[i] + rho), low[i]), high[i]
            )
            step = moved - beta[i]
            if step != 0:
                beta[i] = moved
                total += step
                w_along_mean += step * (along_mean[i] + rows.mean_squared)
                for at in range(starts[i], starts[i + 1]):
                    w[columns[at]] += step * values[at]
            elif abs(slope) > resting:
                n_active -= 1
                order[place], order[n_active] = order[n_active], i
        b += rho * total / 4  # a whole step would swing, as one pass does not settle β
        gap, shift = top - bottom, abs(rho * total)
        if gap < tolerance and shift < tolerance / 100:
            break
        resting = gap / 2
        if shift > gap:  # b is on the move, and Σβ = 0 may need the rows that dropped out
            resting, n_active = np.inf, len(order)
    return steps
