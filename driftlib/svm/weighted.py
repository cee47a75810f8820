"""The linear SVM with a weight per example (section 3.1)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from driftlib._rows.scaler import Rescaler, clip_outliers
from driftlib._utils.checks import check_number
from driftlib._utils.estimators import (
    BinaryClassifier,
    all_or_nothing,
    check_labels,
    check_matrix,
    check_same_order,
    check_weights,
    merge_classes,
    signs_of,
)
from driftlib.svm.dual import Solution, check_settings, solve
from driftlib.svm.estimates import Estimate, leave_one_out_errors, summarize, xi_alpha_values
from driftlib.svm.gram import Gram

_TOLERANCE = 1e-4  # a single fit can afford more than a search


@dataclass(eq=False, repr=False)
class WeightedSVM(BinaryClassifier):
    """Minimise ½‖w‖² + C Σᵢ cᵢ ξᵢ, where cᵢ is row i's weight and ξᵢ its hinge loss (eq. 9).

    The intercept is not penalised. A weight of 0, or of less than 1e-8 of the largest, is the same
    as leaving the row out. Trained on one class, it predicts that class.

    A wild value is clipped for training. If any column's size is outside 0.1 to 100, the problem is
    solved for standardised columns; ``coef_`` and ``intercept_`` still apply to X as it is.

    Parameters
    ----------
    C : float
        The cost of a margin violation.
    solver : {"auto", "cvxopt", "smo"}
        "auto" takes cvxopt's QP for up to 500 rows or for few columns, and otherwise SMO. A solver
        that does not reach the optimum hands over to the other, if that fits in memory.

    Attributes
    ----------
    alpha_ : ndarray of shape (n_rows,)
        The dual variables, between 0 and C times the row's weight.
    slack_ : ndarray of shape (n_rows,)
        The hinge loss ξ of each training row.
    support_ : ndarray
        The indices of the support vectors.
    coef_ : ndarray of shape (1, n_columns)
    intercept_ : ndarray of shape (1,)
    objective_ : float
        The dual objective (eq. 6).
    classes_ : ndarray

    Examples
    --------
    >>> svm = WeightedSVM(C=10).fit([[0.0], [2.0], [3.0]], ["no", "yes", "yes"])
    >>> svm.alpha_.round(3), svm.predict([[1.2]])
    (array([0.5, 0.5, 0. ]), array(['yes'], dtype='<U3'))
    """

    C: float = 1.0
    solver: str = "auto"

    @all_or_nothing
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Solve the dual for the dense or sparse rows X."""
        check_settings(self.C, self.solver)
        check_same_order(X=X, y=y, sample_weight=sample_weight)
        rows = sparse.csr_matrix(check_matrix(self, X, reset=True))
        labels = check_labels(y, rows.shape[0])
        weights = check_weights(sample_weight, len(labels))
        self._rescaler = Rescaler.of(used := rows[weights > 0])
        gram = Gram(self._rescaler.transform(clip_outliers(rows, used)))
        self.classes_ = merge_classes(labels)
        signs = signs_of(labels, self.classes_)
        solution = solve(
            gram, signs, self.C * weights, self.solver, tolerance=_TOLERANCE, single=True
        )
        self._adopt(gram.X, solution)
        return self

    def _adopt(self, X: Any, solution: Solution) -> None:
        self._rows, self._solution = X, solution  # the estimates need both
        self.alpha_, self.slack_ = solution.alpha, solution.slack
        self.support_ = np.flatnonzero(solution.support)
        weights = self._rescaler.in_own_units(np.append(solution.coef, solution.intercept))
        self.coef_, self.intercept_ = weights[None, :-1], weights[-1:]
        self.objective_ = solution.objective

    def decision_function(self, X: Any) -> np.ndarray:
        """Return w·x + b for each row."""
        check_is_fitted(self)
        return check_matrix(self, X, reset=False) @ self.coef_[0] + self.intercept_[0]

    def xi_alpha(self, rows: Any = None, rho: float = 1.0) -> Estimate:
        """Estimate the leave-one-out error, recall and precision without training again.

        A row counts as an error if ρ·α·R² + ξ ≥ 1 (eq. 14). R² is the largest x·x, or twice that
        if any value is negative.

        Parameters
        ----------
        rows : indices, mask or slice, optional
            The training rows to look at; by default, all of positive weight.
        rho : float
            1 is the paper's choice. 2 gives an upper bound on the leave-one-out error.
        """
        check_number("rho", rho, minimum=0)
        rows = self._chosen(rows)
        values = xi_alpha_values(Gram(self._rows), self._solution, rho)
        return summarize(values[rows] >= 1, self._solution.y[rows])

    def leave_one_out(self, rows: Any = None) -> Estimate:
        """Compute exactly what :meth:`xi_alpha` estimates.

        It trains again only for the rows that the bound with ρ = 2 cannot clear.
        """
        rows = self._chosen(rows)
        errors = leave_one_out_errors(Gram(self._rows), self._solution, rows, self.solver)
        return summarize(errors, self._solution.y[rows])

    def _chosen(self, rows: Any) -> np.ndarray:
        check_is_fitted(self)
        try:
            chosen = np.arange(len(self.alpha_))[self._solution.upper > 0 if rows is None else rows]
        except IndexError as error:
            raise ValueError(f"rows must select training rows: {error}.") from None
        if not chosen.size:
            raise ValueError("rows selects no training row.")
        return chosen.ravel()
