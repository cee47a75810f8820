"""An SVM that decides after each batch how much each past batch still counts."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from driftlib._rows.store import Store
from driftlib._utils.estimators import all_or_nothing
from driftlib._utils.validation import check_choice
from driftlib.learners.base import SVMLearner
from driftlib.strategies import Strategy
from driftlib.text import LtcVectorizer


class DriftSVM(SVMLearner):
    """After each batch, let a strategy weight the past batches, and train an SVM on them.

    Texts become ltc vectors, and the numbers of a DataFrame are standardised. A matrix is used as
    it is, so scale its columns first. So is a DataFrame of numbers alone, unless ``columns`` is
    given; ``{}`` will do. Only a wild value is clipped.

    A newest batch that is far smaller than usual, blank or of one class is no new concept: the
    strategy sees it as one with the batch before.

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
    vocabulary : {"history", "window"}
        With "history", words and idf come from all remembered batches. With "window" the strategy
        still searches on those, but the final SVM takes its words and idf from the batches of
        positive weight. That helps a short memory, and costs one more fit.
    columns, encoder, batch_size
        As for :class:`DriftClassifier`.

    Attributes
    ----------
    batch_weights_ : ndarray
        One weight per batch, oldest first; 0 for one without labels, or beyond ``max_batches``.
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

    _window_: Store | None = None  # the chosen batches, if the SVM has their vocabulary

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
        vocabulary: str = "history",
        columns: Mapping[str, str] | None = None,
        encoder: Any = None,
        batch_size: int | None = None,
    ):
        self.strategy = strategy
        self.C = C
        self.solver = solver
        self.estimate = estimate
        self.rho = rho
        self.max_batches = max_batches
        self.vectorizer = vectorizer
        self.vocabulary = vocabulary
        self.columns = columns
        self.encoder = encoder
        self.batch_size = batch_size

    @all_or_nothing
    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        *,
        batch: int | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn one batch, as :meth:`DriftClassifier.partial_fit` does."""
        check_choice("vocabulary", self.vocabulary, ("history", "window"))
        before = dict(vars(self))
        new = self._examples(X, y, classes, batch, sample_weight)
        if self._remember(new) is None:
            return self._too_late(new, before)
        store = self._store_
        self.batch_weights_, fit = self._choose(store, self._history)
        self.__dict__.pop("_window_", None)
        if self.vocabulary == "window" and store.rows.words:
            self._window_ = store.only(self.batch_weights_[store.batches] > 0)
            fit = self._history(self._window_).fit(self.batch_weights_[self._window_.numbers])
        self._coef_, self._intercept_ = fit._solution.coef, fit._solution.intercept
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return w·x + b for each text or row."""
        return self._vectors(X) @ self._coef_ + self._intercept_

    def _vocabulary_source(self) -> Store:
        return self._window_ or self._store_
