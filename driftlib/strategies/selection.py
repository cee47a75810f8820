"""Strategies that keep or drop whole batches (sections 4.1, 4.3 and 5.1)."""

from math import ceil

import numpy as np

from driftlib._utils.checks import check_integer, check_number
from driftlib.strategies.base import History, Strategy, best_of

PAPER_BATCHES = 20


class FullMemory(Strategy):
    """Keep every batch."""

    def weights(self, history: History) -> np.ndarray:
        return np.ones(len(history))


class NoMemory(Strategy):
    """Keep only the newest batch."""

    def weights(self, history: History) -> np.ndarray:
        return (history.ages == 0).astype(float)


class FixedWindow(Strategy):
    """Keep the newest ``size`` batches."""

    def __init__(self, size: int = 3):
        self.size = size

    def weights(self, history: History) -> np.ndarray:
        check_integer("size", self.size, minimum=1)
        return (history.ages < self.size).astype(float)


class AdaptiveWindow(Strategy):
    """Keep the window whose SVM has the lowest estimated error on the newest batch.

    Parameters
    ----------
    growth : float, optional
        Each window that is tried is at least this many times as long as the one before: 2 tries 1,
        2, 4, 8, … and all batches, and 1 tries every window, as the paper does. By default it tries
        every window of the paper's 20 batches, and about as many of a longer history.
    """

    def __init__(self, growth: float | None = None):
        self.growth = growth

    def weights(self, history: History) -> np.ndarray:
        growth = self.growth
        if growth is None:
            growth = 1 if len(history) <= PAPER_BATCHES else len(history) ** (1 / PAPER_BATCHES)
        check_number("growth", growth, minimum=1)
        sizes = window_lengths(len(history), growth)
        return best_of((history.ages < size for size in sizes), history)


class BatchSelection(Strategy):
    """Keep the batches on which the newest batch's own SVM does well, and the newest.

    Parameters
    ----------
    factor : float
        A batch is kept if its error is below this multiple of the newest one's estimated error.
    """

    def __init__(self, factor: float = 2.0):
        self.factor = factor

    def weights(self, history: History) -> np.ndarray:
        check_number("factor", self.factor, above=0)
        newest = history.ages == 0
        local = history.fit(newest)
        return (newest | (local.batch_errors < self.factor * local.estimated_error)).astype(float)


def window_lengths(n_batches: int, growth: float) -> list[int]:
    """Return lengths from 1 that grow by at least this factor, until one covers all batches."""
    lengths = [1]
    while lengths[-1] < n_batches:
        lengths.append(max(lengths[-1] + 1, ceil(lengths[-1] * growth)))
    return lengths
