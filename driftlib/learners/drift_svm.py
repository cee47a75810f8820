"""An SVM that decides after each batch how much each past batch still counts."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from driftlib._base import BinaryClassifier, all_or_nothing, signs_of
from driftlib._validation import check_integer, check_labels, merge_classes
from driftlib.learners.base import BatchLearner
from driftlib.strategies import History, Strategy, resolve_strategy
from driftlib.strategies.archive import Archive, checked_rows
from driftlib.text import LtcVectorizer


class DriftSVM(BinaryClassifier, BatchLearner):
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
        strategy = resolve_strategy(self.strategy)
        if self.max_batches is not None:
            check_integer("max_batches", self.max_batches, minimum=1)
        past = getattr(self, "_archive_", None)
        X = checked_rows(self, X, past)
        archive = (past or Archive.empty_for(X, self.vectorizer)).extended(X, self.max_batches)
        labels = check_labels(y, archive.sizes[-1])
        self.classes_: np.ndarray = merge_classes(getattr(self, "classes_", None), labels, classes)
        if past:
            labels = np.concatenate([self._labels_, labels])[-sum(archive.sizes) :]

        signs = signs_of(labels, self.classes_)
        history = History(archive, signs, self.C, self.solver, self.estimate, self.rho)
        fit = history.fit(strategy.weights(history))

        n_dropped = len(getattr(self, "batch_weights_", ())) + 1 - len(history)
        self.batch_weights_ = np.concatenate([np.zeros(n_dropped), fit.weights])
        self._archive_ = archive
        self._labels_: np.ndarray = labels
        self._coef_, self._intercept_ = fit._solution.coef, fit._solution.intercept
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return w·x + b for each text or row."""
        check_is_fitted(self)
        vectors = self._archive_.transform(checked_rows(self, X, self._archive_))
        return vectors @ self._coef_ + self._intercept_
