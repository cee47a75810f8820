"""Strategies that let batches fade (sections 4.2, 4.3 and 5.2)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from driftlib._utils.checks import check_number
from driftlib.strategies.base import History, Strategy, best_of

_RATES = (0.01, 0.1, 0.2, 0.4, 0.6, 1.0, 2.0, 4.0)


class GlobalWeights(Strategy):
    """Weight by exp(−λ · age), with the λ in ``rates`` that has the lowest estimated error."""

    def __init__(self, rates: Sequence[float] = _RATES):
        self.rates = rates

    def weights(self, history: History) -> np.ndarray:
        decays = [np.exp(-rate * history.ages) for rate in _fastest_first(self.rates)]
        return best_of(decays, history)


class LocalWeights(Strategy):
    """Weight each batch by how well the newest batch's own SVM does on it.

    The weight falls in a straight line from 1 at an error of ``low`` to 0 at ``high``. The newest
    batch always has weight 1.
    """

    def __init__(self, low: float = 0.1, high: float = 0.3):
        self.low = low
        self.high = high

    def weights(self, history: History) -> np.ndarray:
        check_number("low", self.low, minimum=0)
        check_number("high", self.high, above=self.low)
        newest = history.ages == 0
        errors = history.fit(newest).batch_errors
        return np.where(newest, 1.0, np.interp(errors, [self.low, self.high], [1.0, 0.0]))


class CombinedWeights(Strategy):
    """Multiply :class:`LocalWeights` by exp(−λ · age), and choose λ for the product."""

    def __init__(self, rates: Sequence[float] = _RATES, low: float = 0.1, high: float = 0.3):
        self.rates = rates
        self.low = low
        self.high = high

    def weights(self, history: History) -> np.ndarray:
        local = LocalWeights(self.low, self.high).weights(history)
        decays = [np.exp(-rate * history.ages) for rate in _fastest_first(self.rates)]
        return best_of((local * decay for decay in decays), history)


class SigmoidWeights(Strategy):
    """Weight batch t by tanh((t − a) / b) + 1, with the a and b of the lowest estimated error.

    Batches count from 1 to t₀, the newest. Weights reach 2, as the paper prints them.

    Parameters
    ----------
    centers, widths : sequence of float
        The values of a and of b to try, as multiples of t₀.
    """

    def __init__(
        self,
        centers: Sequence[float] = (1.0, 0.85, 0.68, 0.5),
        widths: Sequence[float] = (0.01, 0.1, 0.3, 0.6, 5.0),
    ):
        self.centers = centers
        self.widths = widths

    def weights(self, history: History) -> np.ndarray:
        t = 1 - history.ages / len(history)  # as a multiple of t₀
        centers = _grid("centers", self.centers, maximum=1)
        widths = _grid("widths", self.widths, above=0)
        candidates = [np.tanh((t - a) / b) + 1 for a in centers for b in widths]
        candidates.sort(key=lambda weights: weights.sum() / weights[-1])
        return best_of(candidates, history)


def _fastest_first(rates: Sequence[float]) -> list[float]:
    return sorted(_grid("rates", rates, minimum=0), reverse=True)


def _grid(name: str, values: Any, **limits: float) -> list[float]:
    if np.ndim(values) != 1 or not len(values):
        raise ValueError(f"{name} must be a list of one or more numbers, not {values!r}.")
    for value in values:
        check_number(f"Each of {name}", value, **limits)
    return list(values)
