"""A small Bayesian linear model, which says how well one concept explains a run of batches."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv

from driftlib.learners.drift_classifier.design import LEAST_NOISE, PRIOR_VARIANCE

# The prior of a new concept mixes every pair of these: its variance along the differences between
# known concepts, and in all other directions.
_ALONG = np.repeat([0.05, 1.0], 3)[:, None, None]
_ACROSS = np.tile([0.01, 0.1, 1.0], 2)[:, None, None]
_FIRST = np.array([0.3, 1.0, 3.0, 10.0])[:, None, None]
_RESCALING = 0.3  # variance of the factor by which the previous concept may fade or sharpen


class Concept(NamedTuple):
    """The posterior for one run of batches."""

    coef: np.ndarray  # compact columns by targets
    uncertainty: np.ndarray  # the covariance of each target's coefficients
    log_evidence: float  # up to a term that depends on the labels and the noise alone


class Sums(NamedTuple):
    """All that the model needs to know of some rows P with targets Y."""

    gram: np.ndarray  # PᵀP
    moment: np.ndarray  # PᵀY
    n_rows: int
    n_blank: int  # rows that are left out, by zeros in P and Y

    @classmethod
    def of(cls, compact: np.ndarray, targets: np.ndarray) -> "Sums":
        n_blank = int((targets[:, 0] == 0).sum())
        return cls(compact.T @ compact, compact.T @ targets, len(compact), n_blank)

    def plus(self, other: "Sums", sign: int = 1) -> "Sums":
        return Sums(
            self.gram + sign * other.gram,
            self.moment + sign * other.moment,
            self.n_rows + sign * other.n_rows,
            self.n_blank + sign * other.n_blank,
        )

    def noise(self) -> float:
        """Return the variance of ±1 targets that a ridge fit leaves.

        It has a lower limit, as residuals are far from Gaussian when most labels are easy: one
        odd label would then pass for a change.
        """
        ridge = self.gram + np.eye(len(self.gram)) * 0.5 / PRIOR_VARIANCE
        explained = (np.linalg.solve(ridge, self.moment) * self.moment).sum(axis=0).mean()
        # One class's target follows from the others', so k of them hold the evidence of k − 1.
        n_targets = self.moment.shape[1]
        repeated = n_targets / max(1, n_targets - 1)
        return max(LEAST_NOISE, repeated * (1 - explained / max(1, self.n_rows - self.n_blank)))


def infer(
    sums: Sums,
    known: list[np.ndarray],
    noise: float,
    last_uncertainty: np.ndarray | float = 0.0,
) -> Concept:
    """Fit one concept, which a priori lies near a known one, most likely the last.

    ``last_uncertainty`` is the covariance with which the last is known.
    """
    identity = np.eye(len(sums.gram))
    if known:
        means = np.array(known)
        steps = means - means[-1]
        steps[-1] = means[-1] * _RESCALING**0.5
        steps = _side_by_side(steps)
        along = steps @ steps.T / max(1, len(known) - 1)
        covariances = _ALONG * along + _ACROSS * PRIOR_VARIANCE * identity + last_uncertainty
    else:
        means = np.zeros((1, *sums.moment.shape))
        covariances = _FIRST * PRIOR_VARIANCE * identity
    chances = np.append(np.ones(len(means) - 1), max(1, len(means) - 1))
    if known:  # or it has nothing to do with any of them
        means = np.append(means, np.zeros_like(means[:1]), axis=0)
        chances = np.append(chances, chances[-1])
    n_means, n_columns, n_targets = means.shape

    # Axes: covariance, compact column, and mean by target.
    centres, moments = _side_by_side(means), np.tile(sums.moment, n_means)
    fitted = sums.gram @ centres
    pulls = (moments - fitted) / noise
    posteriors, log_determinants = _posteriors(covariances, sums.gram / noise)
    moves = posteriors @ pulls
    fits = (centres * (moments - fitted / 2)).sum(0) / noise
    fits = fits + np.einsum("ckm,km->cm", moves, pulls) / 2
    logs = fits.reshape(-1, n_means, n_targets).sum(2)
    logs -= n_targets * log_determinants[:, None] / 2
    logs += np.log(chances / chances.sum() / len(covariances))

    shares = np.exp(logs - logs.max())
    weights = shares / shares.sum()
    coef = np.einsum("cm,ckmt->kt", weights, moves.reshape(-1, n_columns, n_means, n_targets))
    coef += np.einsum("m,mkt->kt", weights.sum(axis=0), means)
    likeliest = shares.sum(axis=1).argmax()
    return Concept(coef, posteriors[likeliest], logs.max() + np.log(shares.sum()))


def _side_by_side(matrices: np.ndarray) -> np.ndarray:
    return matrices.swapaxes(0, 1).reshape(matrices.shape[1], -1)


def _posteriors(priors: np.ndarray, precision: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (I + CP)⁻¹C and ln det(I + CP) for each prior covariance C, from one factorisation."""
    posteriors, pivots = np.empty_like(priors), np.empty(priors.shape[:2])
    # Transposed, as LAPACK stores matrices by column; C and P are symmetric.
    for at, system in enumerate(precision @ priors + np.eye(len(precision))):
        factors, _, solved, _ = dgesv(system.T, priors[at].T, overwrite_a=True)
        posteriors[at], pivots[at] = solved.T, factors.diagonal()
    return posteriors, np.log(np.abs(pivots)).sum(axis=1)
