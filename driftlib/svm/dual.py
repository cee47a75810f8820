"""One weighted SVM problem: choosing its solver, and making its solution unique."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from driftlib._utils.checks import check_choice, check_number
from driftlib._utils.compiled import compiled
from driftlib.svm import qp
from driftlib.svm.gram import Gram, Point
from driftlib.svm.smo import solve_smo

TOLERANCE = 1e-3  # on the scores' distance from the optimality conditions, as in libsvm
_NEGLIGIBLE = 1e-8  # of the largest weight; a thinner box only upsets the interior-point method
_MODEST_ROWS = 500
_FEW_COLUMNS = 200


@dataclass(frozen=True)
class Solution:
    """A solved problem. Every array but ``coef`` has one entry per row of the Gram matrix."""

    y: np.ndarray  # ±1
    upper: np.ndarray  # each α's bound; 0 for a row that takes no part
    alpha: np.ndarray
    support: np.ndarray  # mask of the support vectors
    coef: np.ndarray
    intercept: float
    scores: np.ndarray  # w·x + b

    @property
    def point(self) -> Point:
        """A start for a similar problem."""
        return Point(self.alpha * self.y, self.coef, self.scores - self.intercept)

    @property
    def slack(self) -> np.ndarray:
        return np.maximum(0, 1 - self.y * self.scores)

    @property
    def objective(self) -> float:
        """The dual objective (eq. 6), which at the optimum equals the primal one (eq. 9)."""
        return float(self.alpha.sum() - self.coef @ self.coef / 2)

    @property
    def primal_objective(self) -> float:
        return float(self.coef @ self.coef / 2 + self.upper @ self.slack)


def check_settings(C: float, solver: str) -> None:
    check_number("C", C, above=0)
    check_choice("solver", solver, ("auto", "cvxopt", "smo"))


def solve(
    gram: Gram,
    y: np.ndarray,
    upper: np.ndarray,
    solver: str = "auto",
    start: Point | None = None,
    tolerance: float = TOLERANCE,
    *,
    single: bool = False,
) -> Solution:
    """Solve the dual with labels y = ±1 and boxes 0 ≤ α ≤ upper.

    ``start`` comes from a similar problem; it need not be feasible. ``single`` says that the fit
    is not one of a search's many. A solver that does not reach the optimum hands over to the other.
    """
    solvers = _pick_solvers(gram, upper, solver, single=single)
    active = _active(upper)
    upper = np.where(active, upper, 0.0)
    if np.ptp(y[active]) == 0:  # one class: predict it
        sign, nothing = float(y[active][0]), np.zeros(gram.n_rows)
        coef = np.zeros(gram.X.shape[1])
        return Solution(y, upper, nothing, nothing > 0, coef, sign, nothing + sign)

    attempts = []
    for method in solvers:
        if method == "smo":
            point, converged = solve_smo(gram, y, upper, start, tolerance)
            solution = _completed(gram, y, upper, point, point.beta != 0)
        else:
            alpha, multipliers = np.zeros((2, gram.n_rows))
            X = gram.X[active][:, gram.used_columns]
            alpha[active], multipliers[active] = qp.solve_qp(X, y[active], upper[active])
            solution = _completed(gram, y, upper, gram.point(alpha * y), alpha > multipliers)
            converged, start = _is_optimal(solution), solution.point
        if converged:
            return solution
        attempts.append(solution)
    warnings.warn(
        "The SVM solver stopped short of the optimum; lower C.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return min(attempts, key=lambda attempt: attempt.primal_objective)


def rough_tolerances(gram: Gram, upper: np.ndarray, solver: str) -> tuple[float, ...]:
    """Return the tolerances at which a look at an unfinished solution is worth its cost."""
    if _pick_solvers(gram, upper, solver)[0] != "smo":
        return ()
    return (4.0, 1.0, 0.25) if _active(upper)[: gram.first_shared].any() else (1.0, 0.25)


def _active(upper: np.ndarray) -> np.ndarray:
    return upper > _NEGLIGIBLE * upper.max()


def _pick_solvers(gram: Gram, upper: np.ndarray, solver: str, single: bool = False) -> list[str]:
    """Return the solvers to try, in order.

    "auto" means SMO, except where cvxopt's QP is cheap: for a single fit of modest size, and on
    few columns, where SMO can need millions of steps.
    """
    shape = int(_active(upper).sum()), len(gram.used_columns)
    qp_possible = qp.fits_in_memory(*shape)
    modest = single and np.count_nonzero(upper) <= _MODEST_ROWS
    few_columns = qp.is_low_rank(*shape) and shape[1] <= _FEW_COLUMNS and qp_possible
    if solver == "cvxopt" or (solver == "auto" and (modest or few_columns)):
        return ["cvxopt", "smo"]
    return ["smo", "cvxopt"] if qp_possible else ["smo"]


def _completed(
    gram: Gram, y: np.ndarray, upper: np.ndarray, point: Point, support: np.ndarray
) -> Solution:
    alpha, coef, scores = np.abs(point.beta), point.coef, point.scores
    rows, groups = gram.twins
    order = np.argsort(upper[rows])
    _share_among_twins(rows[order], (2 * groups + (y[rows] > 0))[order], upper, alpha, support)
    active = upper > 0
    intercept = _best_intercept((y - scores)[active], y[active], upper[active])
    return Solution(y, upper, alpha, support, coef, intercept, scores + intercept)


def _is_optimal(solution: Solution) -> bool:
    """Compare the primal and the dual objective, whatever status cvxopt gave."""
    primal = solution.primal_objective
    return bool(abs(primal - solution.objective) <= 1e-3 * primal)


def _best_intercept(kinks: np.ndarray, y: np.ndarray, upper: np.ndarray) -> float:
    """Minimise the primal over b, taking the middle where it is flat, as libsvm does.

    Row i's hinge has its kink at b = yᵢ − w·xᵢ. The slope starts at minus the positive rows' total
    weight, and each kink adds its row's weight.
    """
    order = np.argsort(kinks)
    passed, positive = np.cumsum(upper[order]), upper[y > 0].sum()
    ends = np.searchsorted(passed, [positive * (1 - 1e-12), positive * (1 + 1e-12)])
    return float(kinks[order[np.minimum(ends, len(order) - 1)]].mean())


@compiled()
def _share_among_twins(
    rows: np.ndarray,
    keys: np.ndarray,
    upper: np.ndarray,
    alpha: np.ndarray,
    support: np.ndarray,
) -> None:
    """Spread α over equal rows of one label, as evenly as their boxes allow.

    The problem fixes only their sum, but the ξα estimate looks at each. Such rows have the same
    key, and come from the smallest box up.
    """
    size = 2 * len(alpha)
    left, waiting, supports = np.zeros(size), np.zeros(size), np.zeros(size)
    for at in range(len(rows)):
        row, key = rows[at], keys[at]
        left[key] += alpha[row]
        waiting[key] += 1
        supports[key] += support[row]
    for at in range(len(rows)):
        row, key = rows[at], keys[at]
        alpha[row] = min(upper[row], max(left[key], 0) / waiting[key])
        support[row] = supports[key] > 0 and alpha[row] > 0
        left[key] -= alpha[row]
        waiting[key] -= 1
