"""What leaving out each training row would do: the ξα estimate, and the exact answer."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from driftlib.svm.dual import TOLERANCE, Solution, solve
from driftlib.svm.gram import Gram


class Estimate(NamedTuple):
    """Estimated performance. Recall or precision is NaN where its denominator is 0.

    Attributes
    ----------
    error, recall, precision : float
    flagged : ndarray of bool
        For each row that was asked about, whether it counts as an error.
    """

    error: float
    recall: float
    precision: float
    flagged: np.ndarray


def summarize(flagged: np.ndarray, y: np.ndarray) -> Estimate:
    positives = int((y > 0).sum())
    found = positives - int(flagged[y > 0].sum())
    marked = found + int(flagged[y < 0].sum())
    recall = found / positives if positives else np.nan
    return Estimate(float(flagged.mean()), recall, found / marked if marked else np.nan, flagged)


def xi_alpha_values(gram: Gram, solution: Solution, rho: float) -> np.ndarray:
    """Return ρ·α·R² + ξ for each row. The estimate counts those of 1 or more (eq. 14)."""
    active = solution.upper > 0
    # R² bounds max x·x − min x·x′, and the minimum is not negative unless some value is.
    radius = gram.squared_norms[active].max() * (2 if gram.signed[active].any() else 1)
    return rho * radius * solution.alpha + solution.slack


def leave_one_out_errors(
    gram: Gram, solution: Solution, rows: Iterable[int], solver: str
) -> np.ndarray:
    """Return, for each of the rows, whether the SVM trained without it gets it wrong."""
    y, upper, alpha = solution.y, solution.upper, solution.alpha
    margins = y * solution.scores
    # With ρ = 2, ξα misses no error, provided that some α is strictly inside its box.
    bound_holds = (solution.support & (alpha < 0.999 * upper) & (alpha > 1e-6 * alpha.max())).any()
    cleared = bound_holds & (xi_alpha_values(gram, solution, rho=2.0) < 1 - 10 * TOLERANCE)

    def is_error(row: int) -> bool:
        if margins[row] < -10 * TOLERANCE:  # wrong even when trained on
            return True
        if cleared[row]:
            return False
        without = upper.copy()
        without[row] = 0
        if not without.any():
            return True
        score = solve(gram, y, without, solver, solution.point).scores[row]
        return bool((score > 0) != (y[row] > 0))

    return np.array([is_error(row) for row in rows], dtype=bool)
