"""A drifting-concept SVM with one window for labelled rows and one for unlabelled rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from driftlib._rows.store import Examples, Rows, Store
from driftlib._utils.checks import check_choice, check_integer, check_number
from driftlib._utils.estimators import signs_of
from driftlib._utils.sharing import digest, shared
from driftlib.learners.base import SVMLearner
from driftlib.learners.latent import latent_directions
from driftlib.strategies.base import gram_of
from driftlib.strategies.selection import window_lengths
from driftlib.svm.dual import Solution
from driftlib.svm.estimates import xi_alpha_values
from driftlib.svm.transductive import has_rows, solve_transductive, unlabeled_cost


@dataclass(eq=False, repr=False, kw_only=True)
class TransductiveDriftSVM(SVMLearner):
    """A :class:`DriftSVM` that also learns from unlabelled rows, and from stale ones (section 4.4).

    The strategy weights the labelled rows, with inductive SVMs. A second window then says which
    batches give a :class:`TransductiveSVM` its unlabelled rows: those that came without a label,
    and those whose batch has weight 0. All texts count towards that SVM's vocabulary and idf.

    It takes the parameters of :class:`DriftSVM` other than ``vocabulary``, and four more. The
    paper's method is ``growth=1, n_components=0``.

    Parameters
    ----------
    C_unlabeled : float, optional
        The cost of a margin violation by an unlabelled row; by default the smaller of C and 1.
    unlabeled_window : "adaptive", "all", "labeled" or int
        With "adaptive", :meth:`transduce` takes the window with the lowest ξα estimate on the rows
        that it is given; ``predict``, which has no such batch, uses all. "labeled" takes the
        batches of positive weight, so no stale row. A number takes that many of the newest.
    growth : float
        Each unlabelled window that is tried is at least this many times as long as the one before.
        1 tries them all, as the paper does.
    n_components : int
        A few labelled texts share too few words to reveal a change. So if some rows have no label,
        the strategy also sees this many latent semantic components of all rows. With 0, as in the
        paper, or with dense data, it gives the weights that :class:`DriftSVM` would.

    Attributes
    ----------
    batch_weights_ : ndarray
        The weight of each batch's labelled rows, oldest first.
    classes_ : ndarray

    Examples
    --------
    >>> from driftlib.streams import scenario
    >>> stream = scenario("A", seed=0).with_labels(0.2)
    >>> model = TransductiveDriftSVM()
    >>> for X, y, labeled in stream[:4]:
    ...     model = model.partial_fit(X[labeled], y[labeled], X_unlabeled=X[~labeled])
    >>> bool(np.mean(model.transduce(stream[4].X) == stream[4].y) > 0.9)
    True
    """

    C_unlabeled: float | None = None
    unlabeled_window: str | int = "adaptive"
    growth: float = 3.0
    n_components: int = 10

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        *,
        X_unlabeled: Any = None,
        batch: Any = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn one batch: one or more labelled texts or rows X, and any without a label."""
        return self._partial_fit(X, y, classes, batch, sample_weight, unlabeled=X_unlabeled)

    def transduce(self, X: Any) -> np.ndarray:
        """Label the rows of a new batch jointly, as the paper does, and leave the model as it is.

        Each label depends on the other rows, which are assumed to have about the class ratio of
        the labelled window. For a few rows, or a biased sample, use ``predict``.
        """
        self._check_settings()
        added = self._encoded(X)
        rows = self._store_.rows.extended(added)
        gram, new = gram_of(rows), slice(-added.size, None)
        longest_first = (self._solve(rows, window) for window in reversed(self._windows()))
        best = min(
            longest_first, key=lambda s: (xi_alpha_values(gram, s, self.rho)[new] >= 1).sum()
        )
        return self.classes_[(best.y[new] > 0).astype(int)]

    def _check_settings(self) -> None:
        check_number("growth", self.growth, minimum=1)
        check_integer("n_components", self.n_components, minimum=0)
        if isinstance(self.unlabeled_window, str):
            check_choice("unlabeled_window", self.unlabeled_window, ("adaptive", "all", "labeled"))
        else:
            check_integer("unlabeled_window", self.unlabeled_window, minimum=0)

    def _learn_batch(self, new: Examples, X: Any, unlabeled: Any = None) -> bool:
        if not has_rows(unlabeled):
            return super()._learn_batch(new, X)
        rows = self._encoded(unlabeled)
        more = Examples(rows, new.labels[:1].repeat(rows.size), np.zeros(rows.size), new.batch)
        return super()._learn_batch(new, X, more)

    def _refit(self, X: Any, order: np.ndarray) -> None:
        labeled = _labeled_part(self._store_, self.n_components)
        self.batch_weights_, _ = self._choose(labeled, self._history)
        self._fit_rule()

    def _fit_rule(self) -> None:
        """Find the w and b that ``predict`` uses."""
        solution = self._solve(self._store_.rows, self._windows()[-1])
        self._coef_, self._intercept_ = solution.coef, solution.intercept

    def _windows(self) -> list[np.ndarray]:
        """Return the distinct sets of remembered rows to try as unlabelled, smallest first."""
        store = self._store_
        sizes, weighted = store.sizes, self.batch_weights_[store.batches] > 0
        available = ~(weighted & (store.weights > 0))
        if self.unlabeled_window == "labeled":
            return [available & weighted]
        if self.unlabeled_window == "all":
            return [available]
        if isinstance(self.unlabeled_window, str):
            lengths = window_lengths(len(sizes), self.growth)
        else:
            lengths = [self.unlabeled_window]
        ages = np.repeat(np.arange(len(sizes))[::-1], sizes)
        windows = (available & (ages < length) for length in lengths)
        return list({window.sum(): window for window in windows}.values())

    def _solve(self, rows: Rows, window: np.ndarray) -> Solution:
        """Train on the labelled window, the unlabelled one, and any rows beyond the store's."""
        store, gram = self._store_, gram_of(rows)
        n_new = (0, gram.n_rows - len(window))
        signs = signs_of(store.labels, self.classes_)
        upper = self.C * self.batch_weights_[store.batches] * store.weights
        problem = (
            np.pad(np.where(upper > 0, signs, -1.0), n_new),
            np.pad(upper, n_new),
            np.pad(window, n_new, constant_values=True),
            self.C,
            unlabeled_cost(self.C, self.C_unlabeled),
            self.solver,
        )
        key = "transductive", digest(rows.key, *problem)
        return shared(key, lambda: solve_transductive(gram, *problem))


def _labeled_part(store: Store, n_components: int) -> Store:
    """Return the labelled rows as the strategy sees them."""
    labeled = store.weights > 0
    if labeled.all() or (latent := latent_directions(store.rows, n_components)) is None:
        return store.only(labeled)
    gram = gram_of(store.rows)
    # Positive and negative parts get columns of their own, as a sign would double ξα's R².
    halves = np.maximum(np.hstack([latent, -latent]), 0) * np.sqrt(gram.squared_norms)[:, None]
    both = sparse.hstack([gram.X[labeled], sparse.csr_matrix(halves[labeled])], format="csr")
    return store.as_matrix(both / np.sqrt(2), labeled, n_components)
