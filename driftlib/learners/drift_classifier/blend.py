"""Mixes the voters' probabilities in the shares that would have erred least of late.

Unlike a contest, this gives a share to a weaker voter whose mistakes are different ones.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import nnls

from driftlib.learners.drift_classifier import design


@dataclass(frozen=True, eq=False)
class Blend:
    first: np.ndarray  # the shares before any row is judged
    products: np.ndarray  # of each two voters' residuals, summed over rows; they fade

    @classmethod
    def new(cls) -> Self:
        first = np.array([*design.VOTERS.values()])
        return cls(first, np.zeros((len(first),) * 2))

    def shares(self, used: np.ndarray) -> np.ndarray:
        """Return the shares of the least squared error, among the marked voters."""
        first = self.first[used] / self.first[used].sum()
        moves = np.eye(len(first)) - first[:, None]
        costs = self.products[np.ix_(used, used)] + design.INERTIA * moves.T @ moves + 1e-3
        # Up to their sum, the shares that minimise sᵀ(costs)s also minimise it minus 2 Σs.
        root = np.linalg.cholesky(costs)
        shares = np.zeros(len(used))
        shares[used] = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))[0]
        shares[shares < 1e-9 * shares.sum()] = 0  # so that rounding has no voter asked in vain
        shares[0] = max(shares[0], design.LEAST_SVM_SHARE * shares.sum())
        return shares / shares.sum()

    def updated(self, chances: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Self:
        """Take note of probabilities (voters by rows by classes) for rows of the given classes."""
        residuals = chances - (truth[:, None] == np.arange(chances.shape[2]))
        flat = (residuals * np.sqrt(weights)[:, None]).reshape(len(chances), -1)
        fade = 0.5 ** (len(truth) / design.HALF_LIFE)
        return replace(self, products=fade * self.products + flat @ flat.T)
