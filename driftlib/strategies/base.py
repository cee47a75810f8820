"""The form that every strategy has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from driftlib.strategies.history import History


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
