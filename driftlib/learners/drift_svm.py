"""An SVM that decides after each batch how much each past batch still counts."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from driftlib._base import all_or_nothing
from driftlib.learners.base import StrategyLearner
from driftlib.strategies import Strategy
from driftlib.text import LtcVectorizer


class DriftSVM(StrategyLearner):
    """After each batch, let a strategy weight the past batches, and train an SVM on them.

    Texts become ltc vectors, with the vocabulary and idf of all remembered batches. A matrix is
    used as it is, so scale its columns first.

    Parameters
    ----------
    strategy : str or Strategy
        A name in :data:`driftlib.strategies.STRATEGIES`, or an instance.
    C : float
        The cost of a margin violation; the default is the paper's.
    solver : {"auto", "cvxopt", "smo"}
        "auto" takes SMO, or cvxopt's QP if there are few columns.
    estimate : {"xi_alpha", "leave_one_out"}
        How the strategy judges a fit on the newest batch. The second is exact, and far slower.
    rho : float
        The ρ of the ξα estimate.
    max_batches : int, optional
        Remember only this many batches, and their words. Time per batch then stays flat.
    vectorizer : LtcVectorizer, optional
        The settings for texts, such as stop words.

    Attributes
    ----------
    batch_weights_ : ndarray
        One weight per batch seen, oldest first; 0 for a batch beyond ``max_batches``.
    classes_ : ndarray

    Examples
    --------
    >>> from driftlib.streams import scenario
    >>> model = DriftSVM("batch_selection")
    >>> for batch in scenario("C", seed=0)[6:13]:
    ...     model = model.partial_fit(batch.X, batch.y)
    >>> model.batch_weights_
    array([1., 1., 1., 0., 0., 1., 1.])
    """

    def __init__(
        self,
        strategy: str | Strategy = "adaptive_window",
        C: float = 1000.0,
        solver: str = "auto",
        *,
        estimate: str = "xi_alpha",
        rho: float = 1.0,
        max_batches: int | None = None,
        vectorizer: LtcVectorizer | None = None,
    ):
        self.strategy = strategy
        self.C = C
        self.solver = solver
        self.estimate = estimate
        self.rho = rho
        self.max_batches = max_batches
        self.vectorizer = vectorizer

    @all_or_nothing
    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn one batch of texts or rows. ``classes`` may name labels that have yet to come."""
        self._remember(X, y, classes)
        fit = self._chosen_fit(self._archive_, self._labels_)
        self.batch_weights_ = self._with_dropped(fit.weights)
        self._coef_, self._intercept_ = fit._solution.coef, fit._solution.intercept
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return w·x + b for each text or row."""
        return self._vectors(X) @ self._coef_ + self._intercept_
