"""The transductive SVM, which also chooses labels for unlabelled rows (section 4.4)."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from driftlib._rows.scaler import clip_outliers
from driftlib._utils.checks import check_number
from driftlib._utils.estimators import all_or_nothing, check_matrix
from driftlib.svm.dual import Solution, solve
from driftlib.svm.gram import Gram
from driftlib.svm.weighted import WeightedSVM

_FIRST_COST = 1e-5  # of C
_COST_FACTOR = 4.0
_MIN_GAIN = 1e-4  # slacks that sum to exactly 2, as those of equal rows do, would swap for ever
_MAX_ROUNDS = 200  # of swaps at one cost; text needs a handful


@dataclass(eq=False, repr=False, kw_only=True)
class TransductiveSVM(WeightedSVM):
    """Minimise ½‖w‖² + C Σᵢ cᵢ ξᵢ + C* Σⱼ ξⱼ over w, b and the labels of the unlabelled rows j.

    The unlabelled rows are first labelled by their rank under the plain SVM, at the class ratio of
    the labelled rows. Their cost then rises in steps to C*, and at each step pairs of opposite
    labels swap while that lowers the objective. The result is a local minimum.

    The attributes and estimates of :class:`WeightedSVM` cover the labelled rows and then the
    unlabelled ones, and take the chosen labels as given.

    Parameters
    ----------
    C : float
        The cost of a margin violation by a labelled row.
    solver : {"auto", "cvxopt", "smo"}
    C_unlabeled : float, optional
        C*, by default the smaller of C and 1. With 0, the rows are only labelled by rank.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_unlabeled,)
        The label chosen for each unlabelled row.

    Examples
    --------
    The boundary moves from half-way between the labelled rows to the gap in the data.

    >>> unlabeled = [[0.5], [1.0], [1.5], [5.0], [7.0], [9.0]]
    >>> svm = TransductiveSVM().fit([[0.0], [10.0]], ["no", "yes"], X_unlabeled=unlabeled)
    >>> svm.transduction_.tolist(), svm.predict([[4.0]]).tolist()
    (['no', 'no', 'no', 'yes', 'yes', 'yes'], ['yes'])
    """

    C_unlabeled: float | None = None

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_unlabeled: Any = None,
    ) -> Self:
        """Learn from the labelled rows X and the rows ``X_unlabeled``, dense or sparse."""
        super().fit(X, y, sample_weight)
        cost = unlabeled_cost(self.C, self.C_unlabeled)
        plain, n_labeled = self._solution, len(self.alpha_)
        if has_rows(X_unlabeled):
            extra = sparse.csr_matrix(check_matrix(self, X_unlabeled, reset=False))
            rows = sparse.vstack([self._rows, self._rescaler.transform(extra)], "csr")
            gram = Gram(clip_outliers(rows, rows))
            free = np.arange(gram.n_rows) >= n_labeled
            signs, upper = (np.pad(part, (0, free.sum())) for part in (plain.y, plain.upper))
            solution = solve_transductive(gram, signs, upper, free, self.C, cost, self.solver)
            self._adopt(gram.X, solution)
        self.transduction_ = self.classes_[(self._solution.y[n_labeled:] > 0).astype(int)]
        return self


def has_rows(X: Any) -> bool:
    """Whether X is anything but None or empty. What is left goes to the usual checks."""
    if X is None or isinstance(X, list | tuple):
        return bool(X)
    return getattr(X, "shape", ())[:1] != (0,)


def unlabeled_cost(C: float, C_unlabeled: float | None) -> float:
    if C_unlabeled is None:
        return min(C, 1.0)
    check_number("C_unlabeled", C_unlabeled, minimum=0)
    return C_unlabeled


def solve_transductive(
    gram: Gram,
    y: np.ndarray,
    upper: np.ndarray,
    free: np.ndarray,
    C: float,
    final_cost: float,
    solver: str,
) -> Solution:
    """Label some rows by rank, then raise their cost in steps and swap labels at each.

    The mask ``free`` marks the rows whose label is to be chosen; their ``upper`` is 0.
    """
    y = np.where(free, -1.0, y)
    solution = solve(gram, y, upper, solver)
    rows = np.flatnonzero(free)
    n_positive = round(len(rows) * upper[y > 0].sum() / upper.sum())
    y[rows[np.argsort(-solution.scores[rows], kind="stable")[:n_positive]]] = 1.0
    if not (final_cost and free.any()):
        return solution  # it shares y, and rows without a cost do not affect it

    n_steps = max(0, int(np.ceil(np.log(final_cost / (_FIRST_COST * C)) / np.log(_COST_FACTOR))))
    for cost in final_cost / _COST_FACTOR ** np.arange(n_steps, -1, -1):
        costs = np.where(free, cost, upper)
        for _ in range(_MAX_ROUNDS):
            solution = solve(gram, y, costs, solver, solution.point)
            swapped = rows_to_swap(solution, free)
            if not len(swapped):
                break
            y = y.copy()
            y[swapped] *= -1
        else:
            warnings.warn(
                "Labels were still swapping at the limit of rounds; lower C.",
                ConvergenceWarning,
                stacklevel=2,
            )
            break
    return solution


def rows_to_swap(solution: Solution, free: np.ndarray) -> np.ndarray:
    """Return pairs of a positive and a negative row whose swap lowers the objective, best first.

    With w and b held, slacks ξ and ξ′ become at most 2 − ξ and 2 − ξ′, or 0. So any pair whose
    slacks sum to more than 2 gains, whatever the other pairs do, and all can swap at once.
    """
    slack = solution.slack
    rows = np.flatnonzero(free & (slack > 0))
    rows = rows[np.argsort(-slack[rows], kind="stable")]
    positive, negative = rows[solution.y[rows] > 0], rows[solution.y[rows] < 0]
    pairs = np.column_stack([positive[: len(negative)], negative[: len(positive)]])
    return pairs[slack[pairs].sum(axis=1) > 2 + _MIN_GAIN]
