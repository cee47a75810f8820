"""Combines a few classifiers by their recent errors, and turns scores into probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

_RATE = 0.2  # each error multiplies a voter's share by exp(-_RATE)
_HEAD_START = 20.0  # errors forgiven to every other voter: those that expect a change to last
_HALF_LIFE = 2000.0  # rows
_SHARPNESS = np.geomspace(0.1, 10, 25)
_PRIOR_LOSS = 2 * np.log(_SHARPNESS / 1.5) ** 2


@dataclass(frozen=True, eq=False)
class Vote:
    """Running totals over rows that were predicted before their labels came. Old ones fade."""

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
