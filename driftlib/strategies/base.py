"""The form of a strategy, what it may know about the past, and the fits that it can ask for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from driftlib._rows.store import Rows, Store
from driftlib._utils.checks import check_choice, check_number
from driftlib._utils.sharing import digest, shared
from driftlib.svm.dual import TOLERANCE, Solution, check_settings, rough_tolerances, solve
from driftlib.svm.estimates import Estimate, leave_one_out_errors, summarize, xi_alpha_values
from driftlib.svm.gram import Gram

_CLEAR_SHARE, _CLEAR_ROWS = 0.015, 2  # of the newest batch; a clear lead is the larger of the two


def gram_of(rows: Rows) -> Gram:
    """Return the vectors of all rows, with room for their dot products."""
    return shared(("gram", rows.key), lambda: Gram(rows.vectors()))


class _Solved(NamedTuple):
    weights: np.ndarray
    tolerance: float
    solution: Solution


@dataclass(eq=False, repr=False)
class Fit:
    """The SVM that one choice of batch weights gives. :meth:`History.fit` makes it.

    Attributes
    ----------
    weights : ndarray of shape (n_batches,)
    """

    weights: np.ndarray
    solution: Solution
    _starts: np.ndarray  # of the batches
    _estimate: Callable[[Solution], Estimate]

    @cached_property
    def estimate(self) -> Estimate:
        """The estimated error, recall and precision on the newest batch."""
        return self._estimate(self.solution)

    @property
    def estimated_error(self) -> float:
        """The estimated leave-one-out error on the newest batch, by eq. 14 or cross-validation."""
        return self.estimate.error

    @cached_property
    def batch_errors(self) -> np.ndarray:
        """The share of each batch's rows that this SVM gets wrong, whatever the batch's weight."""
        wrong = (self.solution.scores > 0) != (self.solution.y > 0)
        return np.add.reduceat(wrong, self._starts[:-1], dtype=int) / np.diff(self._starts)


class History:
    """The labelled batches that a learner remembers. A learner hands one to its strategy.

    It answers "fit with these weights". It solves no problem twice, and starts each from the most
    similar one that it has solved, so a search is quickest if it moves in small steps.

    If the newest batch is too small, blank or one-sided to judge by, it is one here with those
    before it. In a :class:`~driftlib.DriftAdapter`, read its classifier for "SVM".

    Attributes
    ----------
    ages : ndarray of shape (n_batches,)
        Oldest first; 0 for the newest batch.
    sizes : ndarray of shape (n_batches,)
        The number of rows in each batch.
    """

    def __init__(
        self,
        archive: Store,
        signs: np.ndarray,
        C: float,
        solver: str = "auto",
        estimate: str = "xi_alpha",
        rho: float = 1.0,
    ):
        check_settings(C, solver)
        check_choice("estimate", estimate, ("xi_alpha", "leave_one_out"))
        check_number("rho", rho, minimum=0)
        self.sizes = archive.sizes
        self.ages = np.arange(len(self.sizes))[::-1]
        self._starts = np.append(0, np.cumsum(self.sizes))
        key = archive.key
        self._signs, self._costs, self._solver = signs, C * archive.weights, solver
        self._gram = gram = gram_of(archive.rows)
        # Histories of the same rows share solutions; those with the same labels, also starts.
        self._solved: dict[bytes, _Solved] = shared(("solved", key, C, solver), dict)
        self._earlier: dict[bytes, _Solved] = shared(("fits", key, C, solver, digest(signs)), dict)
        # Few α of texts reach their bound, so the solution for another C is nearly this one's.
        self._at_any_C: dict[bytes, _Solved] = shared(("any C", key, solver), dict)
        self._fits: dict[bytes, Fit] = {}
        self._rho = rho if estimate == "xi_alpha" else None
        newest = np.arange(self._starts[-2], self._starts[-1])

        # A closure, as a fit that pointed back here would keep the Gram matrix from being freed.
        def on_newest_batch(solution: Solution) -> Estimate:
            if estimate == "xi_alpha":
                flagged = xi_alpha_values(gram, solution, rho)[newest] >= 1
            else:
                flagged = leave_one_out_errors(gram, solution, newest, solver)
            return summarize(flagged, signs[newest])

        self._estimate = on_newest_batch

    def __len__(self) -> int:
        return len(self.sizes)

    def fit(self, weights: ArrayLike) -> Fit:
        """Train an SVM in which each row has its batch's weight."""
        weights = self._checked(weights)
        if (key := weights.tobytes()) not in self._fits:
            self._fits[key] = Fit(weights, self._solution(weights), self._starts, self._estimate)
        return self._fits[key]

    def _clearly_worse(self, weights: ArrayLike, best: Fit) -> bool:
        """Tell whether a rough solution already shows that these weights lose to the best.

        Most of a search's time would go into finishing windows that mix two concepts. A row counts
        here only if ξα flags it by more than the solution's tolerance. That is strong evidence but
        no proof, so the best must also lead by some rows.
        """
        weights, size = self._checked(weights), self.sizes[-1]
        if self._rho is None:
            return False
        limit = best.estimate.flagged.sum() + max(_CLEAR_SHARE * size, _CLEAR_ROWS)
        for tolerance in rough_tolerances(self._gram, self._upper(weights), self._solver):
            rough = self._solution(weights, tolerance)
            values = xi_alpha_values(self._gram, rough, self._rho)[-size:]
            if (values >= 1 + tolerance).sum() >= limit:
                return True
            if (values >= 1).sum() < limit:
                break
        return False

    def _upper(self, weights: np.ndarray) -> np.ndarray:
        return self._costs * np.repeat(weights, self.sizes)

    def _solution(self, weights: np.ndarray, tolerance: float = TOLERANCE) -> Solution:
        upper = self._upper(weights)
        key = weights.tobytes() + np.packbits(self._signs[upper > 0] > 0).tobytes()
        if key not in self._solved or self._solved[key].tolerance > tolerance:
            near = self._solved.get(key) or self._at_any_C.get(key) or self._nearest(weights)
            start = near and near.solution.point
            solution = solve(self._gram, self._signs, upper, self._solver, start, tolerance)
            self._solved[key] = self._at_any_C[key] = _Solved(weights, tolerance, solution)
        self._earlier[key] = self._solved[key]
        solution = self._solved[key].solution
        # Labels outside the training set may differ in the history that solved it.
        return solution if solution.y is self._signs else replace(solution, y=self._signs)

    def _nearest(self, weights: np.ndarray) -> _Solved | None:
        if not (earlier := list(self._earlier.values())):
            return None
        distances = np.abs(np.array([solved.weights for solved in earlier]) - weights).sum(axis=1)
        return earlier[np.argmin(distances)]

    def _checked(self, weights: ArrayLike) -> np.ndarray:
        weights = np.array(weights, dtype=float)
        if weights.shape != (len(self),):
            raise ValueError(
                f"A strategy must give one weight to each of the {len(self)} batches, "
                f"not an array of shape {weights.shape}."
            )
        if not ((np.isfinite(weights) & (weights >= 0)).all() and weights.any()):
            raise ValueError(
                f"Batch weights must be finite, not negative and not all zero, but are {weights}."
            )
        return weights


class Strategy(BaseEstimator, ABC):
    """A rule that gives each past batch a weight. A window is weights of 0 and 1.

    As in any scikit-learn estimator, ``__init__`` only stores its arguments.

    Examples
    --------
    >>> class Halving(Strategy):
    ...     def __init__(self, rates=(0.5, 0.9)):
    ...         self.rates = rates
    ...
    ...     def weights(self, history):
    ...         candidates = [rate**history.ages for rate in self.rates]
    ...         return min(candidates, key=lambda weights: history.fit(weights).estimated_error)
    >>> from driftlib import DriftSVM
    >>> model = DriftSVM(Halving(rates=[0.5]))
    >>> model.fit([[0], [1], [0], [1]], [0, 1, 0, 1], batches=[0, 0, 1, 1]).batch_weights_
    array([0.5, 1. ])
    """

    @abstractmethod
    def weights(self, history: History) -> ArrayLike:
        """Return one weight per batch of the history, oldest first."""


def best_of(candidates: Iterable[np.ndarray], history: History) -> np.ndarray:
    """Return the weights with the lowest estimated error. Of equals, the last wins.

    Pass the candidates from the shortest memory to the longest: ties then keep more data.
    """
    others = iter(candidates)
    best = history.fit(next(others))
    for weights in others:
        if not history._clearly_worse(weights, best):
            best = min(history.fit(weights), best, key=lambda fit: fit.estimated_error)
    return best.weights
