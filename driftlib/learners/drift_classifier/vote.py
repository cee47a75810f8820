"""Combines the voters by their recent errors, and turns scores into probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import log_softmax

_RATE = 0.2  # each error multiplies a voter's share by exp(-_RATE)
_HEAD_START = 20.0  # errors forgiven to every other voter: those that expect a change to last
_HALF_LIFE = 2000.0  # rows
_SHARPNESS = np.geomspace(0.1, 10, 25)
_PRIOR_LOSS = 2 * np.log(_SHARPNESS / 1.5) ** 2

# The SVMs, then the local voters. Rows may not be in time order, so the timed ones earn their say.
_FIRST_SHARES = np.array([0.5, 0.35, 0.0, 0.15, 0.0, 0.0])
_INERTIA = 5.0  # the squared error that it takes to move away from those
_LEAST_SVM_SHARE = 0.02  # so that no class is ever impossible


@dataclass(frozen=True, eq=False)
class Vote:
    """Among the SVMs: running totals over rows predicted before their labels came. They fade."""

    errors: np.ndarray  # per voter
    log_losses: np.ndarray  # per candidate sharpness

    @classmethod
    def among(cls, n_voters: int) -> "Vote":
        return cls(np.zeros(n_voters), np.zeros(len(_SHARPNESS)))

    def shares(self) -> np.ndarray:
        errors = self.errors.copy()
        errors[::2] -= _HEAD_START
        shares = np.exp(_RATE * (errors.min() - errors))
        return shares / shares.sum()

    def sharpness(self) -> float:
        """Return the factor from margins to log probabilities that has served best."""
        losses = self.log_losses + _PRIOR_LOSS
        return float(np.average(_SHARPNESS, weights=np.exp(losses.min() - losses)))

    def updated(self, scores: np.ndarray, truth: np.ndarray, changed: bool) -> "Vote":
        """Take note of scores (voters by rows by classes) for rows of the given classes.

        A batch in which the concept changed says nothing of how sure to be between changes.
        """
        fade = 0.5 ** (len(truth) / _HALF_LIFE)
        errors = fade * self.errors + (scores.argmax(axis=2) != truth).sum(axis=1)
        if changed:
            return Vote(errors, self.log_losses)
        joint = np.tensordot(self.shares(), scores, 1)
        logs = log_softmax(_SHARPNESS[:, None, None] * joint, axis=2)
        return Vote(errors, fade * self.log_losses - logs[:, np.arange(len(truth)), truth].sum(1))


@dataclass(frozen=True, eq=False)
class Blend:
    """Mixes the probabilities of the SVMs and the local voters, as would have erred least of late.

    Unlike a contest, this gives a share to a weaker voter whose mistakes are different ones.
    """

    products: np.ndarray  # of each two voters' residuals, summed over rows; they fade

    @classmethod
    def new(cls) -> "Blend":
        return cls(np.zeros((len(_FIRST_SHARES),) * 2))

    def shares(self, local: np.ndarray) -> np.ndarray:
        """Return the shares of the least squared error, among the SVMs and the marked voters."""
        used = np.append(True, local)
        first = _FIRST_SHARES[used] / _FIRST_SHARES[used].sum()
        moves = np.eye(len(first)) - first[:, None]
        costs = self.products[np.ix_(used, used)] + _INERTIA * moves.T @ moves + 1e-3
        # Up to their sum, the shares that minimise sᵀ(costs)s also minimise it minus 2 Σs.
        root = np.linalg.cholesky(costs)
        shares = np.zeros(len(used))
        shares[used] = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))[0]
        shares[0] = max(shares[0], _LEAST_SVM_SHARE * shares.sum())
        return shares / shares.sum()

    def updated(self, chances: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> "Blend":
        """Take note of probabilities (voters by rows by classes) for rows of the given classes."""
        residuals = chances - (truth[:, None] == np.arange(chances.shape[2]))
        flat = (residuals * np.sqrt(weights)[:, None]).reshape(len(chances), -1)
        return Blend(0.5 ** (len(truth) / _HALF_LIFE) * self.products + flat @ flat.T)
