"""Trains the classifiers that vote."""

from typing import NamedTuple

import numpy as np

from driftlib.learners.drift_classifier.concepts import coordinates, momentum
from driftlib.learners.drift_classifier.design import Design, Expert
from driftlib.learners.drift_classifier.features import Vectors
from driftlib.learners.drift_classifier.segments import Segments
from driftlib.learners.drift_classifier.solver import solve

_LEAST_WEIGHT = 0.01


class Trained(NamedTuple):
    """Weights on the plain columns, the curved ones and a constant, in the last axis."""

    voters: np.ndarray  # voter, target, column
    segments: np.ndarray  # segment, target, column: each one's concept, by the first expert


def train(
    experts: tuple[Expert, ...],
    vectors: Vectors,
    targets: np.ndarray,
    batches: np.ndarray,
    segments: Segments,
    products: np.ndarray,
    remember: bool,
    design: Design,
) -> Trained:
    n_rows, n_segments = len(targets), len(segments.sizes)
    of_row = np.repeat(np.arange(n_segments), segments.sizes)
    usable = np.ones(n_rows) if remember else 1.0 * (of_row == n_segments - 1)
    noise = segments.noise[of_row] / design.least_noise
    related = remember and design.relate
    places = coordinates(products, design) if related else np.ones((n_segments, 1))
    forecast = places[-1]
    if related and design.trend and n_segments > 1 and segments.starts[-1] == batches[-1]:
        forecast = forecast + momentum(products) * (places[-1] - places[-2])
    average = np.average(places, axis=0, weights=segments.sizes)

    voters, concepts = [], []
    for expert in experts:
        if expert.half_life is None:
            weights = usable / noise
            if not design.relate:
                weights = weights * np.maximum(products[-1] / products[-1, -1], 0)[of_row] ** 4
            shared = _fit(expert, vectors, targets, places[of_row], weights)
            concepts.append(shared)
            voters.append(forecast @ shared)
            if design.average:
                voters.append((forecast + average) / 2 @ shared)
        else:
            ages = n_rows - np.searchsorted(batches, batches, side="right")
            weights = usable * 0.5 ** (ages / expert.half_life)
            voters.append(_fit(expert, vectors, targets, np.ones((n_rows, 1)), weights)[:, 0])
    return Trained(np.array(voters), (places @ concepts[0]).swapaxes(0, 1))


def scores_of(weights: np.ndarray, vectors: Vectors) -> np.ndarray:
    """Return a score per row and class. A single target stands for the second of two classes."""
    n_plain = vectors.plain.shape[1]
    weights = weights.astype(np.float64)
    scores = vectors.plain @ weights[:, :n_plain].T + vectors.curved @ weights[:, n_plain:-1].T
    scores += weights[:, -1]
    return np.hstack([-scores, scores]) if len(weights) == 1 else scores


def _fit(
    expert: Expert, vectors: Vectors, targets: np.ndarray, mixtures: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return weights by target, shared classifier and column."""
    ones = np.ones((len(targets), 1), dtype=np.float32)
    dense = np.hstack([vectors.curved, ones]) if expert.curved else ones
    penalties = expert.penalty / np.maximum(weights, _LEAST_WEIGHT)
    penalties[weights < _LEAST_WEIGHT] = np.inf
    fits = np.array([solve(vectors.plain, dense, mixtures, y, penalties) for y in targets.T])
    if expert.curved:
        return fits
    unused = np.zeros((*fits.shape[:2], vectors.curved.shape[1]), dtype=fits.dtype)
    return np.concatenate([fits[..., :-1], unused, fits[..., -1:]], axis=2)
