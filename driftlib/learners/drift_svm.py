"""An SVM that decides after each batch how much each past batch still counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from driftlib._utils.checks import check_choice
from driftlib.learners.base import SVMLearner


@dataclass(eq=False, repr=False, kw_only=True)
class DriftSVM(SVMLearner):
    """After each batch, let a strategy weight the past batches, and train an SVM on them.

    Texts become ltc vectors, and the numbers of a DataFrame are standardised. So are those of a
    matrix, if any column's size is outside 0.1 to 100. A wild value is clipped.

    A newest batch that is far smaller than usual, blank or of one class is no new concept: the
    strategy sees it as one with the batch before. Three of one class that contradict the past are.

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
    max_batches : int, "auto" or None
        Remember only this many batches, and their words, so that time per batch stays flat. None
        keeps all. So does "auto", except for the adaptive window: that keeps the paper's 20
        batches, or as many more as make 2,000 rows.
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

    vocabulary: str = "history"

    def _check_settings(self) -> None:
        check_choice("vocabulary", self.vocabulary, ("history", "window"))

    def _refit(self, X: Any, order: np.ndarray) -> None:
        store = self._store_
        self.batch_weights_, fit = self._choose(store, self._history)
        self._window_ = None
        if self.vocabulary == "window" and store.rows.words:
            self._window_ = store.only(self.batch_weights_[store.batches] > 0)
            fit = self._history(self._window_).fit(self.batch_weights_[self._window_.numbers])
        self._coef_, self._intercept_ = fit.solution.coef, fit.solution.intercept
