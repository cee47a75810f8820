"""Combines the voters by their recent errors, and turns scores into probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import log_softmax

from driftlib.learners.drift_classifier import design

_PRIOR_LOSS = 2 * np.log(design.SHARPNESS / design.USUAL_SHARPNESS) ** 2


@dataclass(frozen=True, eq=False)
class Vote:
    """Among the SVMs: running totals over rows predicted before their labels came. They fade."""

    errors: np.ndarray  # per voter
    log_losses: np.ndarray  # per candidate sharpness

    @classmethod
    def among(cls, n_voters: int) -> "Vote":
        return cls(np.zeros(n_voters), np.zeros(len(design.SHARPNESS)))

    def shares(self) -> np.ndarray:
        expects_to_last = np.resize([True, False], len(self.errors))  # each SVM gives two voters
        errors = np.where(expects_to_last, self.errors - design.HEAD_START, self.errors)
        shares = np.exp(design.VOTE_RATE * (errors.min() - errors))
        return shares / shares.sum()

    def sharpness(self) -> float:
        """Return the factor from margins to log probabilities that has served best."""
        losses = self.log_losses + _PRIOR_LOSS
        return float(np.average(design.SHARPNESS, weights=np.exp(losses.min() - losses)))

    def updated(self, scores: np.ndarray, truth: np.ndarray, changed: bool) -> "Vote":
        """Take note of scores (voters by rows by classes) for rows of the given classes.

        A batch in which the concept changed says nothing of how sure to be between changes.
        """
        fade = 0.5 ** (len(truth) / design.HALF_LIFE)
        errors = fade * self.errors + (scores.argmax(axis=2) != truth).sum(axis=1)
        if changed:
            return Vote(errors, self.log_losses)
        joint = np.tensordot(self.shares(), scores, 1)
        logs = log_softmax(design.SHARPNESS[:, None, None] * joint, axis=2)
        return Vote(errors, fade * self.log_losses - logs[:, np.arange(len(truth)), truth].sum(1))


@dataclass(frozen=True, eq=False)
class Blend:
    """Mixes the probabilities of the SVMs and the local voters, as would have erred least of late.

    Unlike a contest, this gives a share to a weaker voter whose mistakes are different ones.
    """

    products: np.ndarray  # of each two voters' residuals, summed over rows; they fade

    @classmethod
    def new(cls) -> "Blend":
        return cls(np.zeros((len(design.FIRST_SHARES),) * 2))

    def shares(self, local: np.ndarray) -> np.ndarray:
        """Return the shares of the least squared error, among the SVMs and the marked voters."""
        used = np.append(True, local)
        first = design.FIRST_SHARES[used] / design.FIRST_SHARES[used].sum()
        moves = np.eye(len(first)) - first[:, None]
        costs = self.products[np.ix_(used, used)] + design.INERTIA * moves.T @ moves + 1e-3
        # Up to their sum, the shares that minimise sᵀ(costs)s also minimise it minus 2 Σs.
        root = np.linalg.cholesky(costs)
        shares = np.zeros(len(used))
        shares[used] = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))[0]
        shares[0] = max(shares[0], design.LEAST_SVM_SHARE * shares.sum())
        return shares / shares.sum()

    def updated(self, chances: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> "Blend":
        """Take note of probabilities (voters by rows by classes) for rows of the given classes."""
        residuals = chances - (truth[:, None] == np.arange(chances.shape[2]))
        flat = (residuals * np.sqrt(weights)[:, None]).reshape(len(chances), -1)
        return Blend(0.5 ** (len(truth) / design.HALF_LIFE) * self.products + flat @ flat.T)
