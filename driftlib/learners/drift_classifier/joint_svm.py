"""One SVM for all segments: places them in a space of concepts, and forecasts the next place."""

from typing import Any, NamedTuple

import numpy as np

from driftlib.learners.drift_classifier.design import LEAST_NOISE, PENALTY, SURE_EVIDENCE, Design
from driftlib.learners.drift_classifier.features import Vectors
from driftlib.learners.drift_classifier.segments import Segments
from driftlib.learners.drift_classifier.solver import solve

_OWN_VARIANCE = 0.02
_OWN_VARIANCE_TIMES_ROWS = 15.0  # more for wide rows, of which the regression sees only a part

_NEGLIGIBLE = 0.005  # of the strongest concept's variance
_OTHER_DIRECTIONS = 3
_COMMON = 0.2


class Trained(NamedTuple):
    """Weights on the plain columns, the nonlinear ones and a constant, in the last axis."""

    voters: np.ndarray  # voter, target, column
    concepts: np.ndarray  # segment, target, column
    alphas: np.ndarray  # row, SVM, target: the dual variables, for the next fit to start from


def train(
    vectors: Vectors,
    targets: np.ndarray,
    segments: Segments,
    products: np.ndarray,
    *,
    row_weights: np.ndarray,
    is_wide: bool,
    just_cut: bool,
    remember: bool,
    design: Design,
    alphas: np.ndarray | None,
) -> Trained:
    """Fit one SVM to all segments, and for narrow rows a second without the nonlinear features.

    Each gives two voters: the forecast concept, then one halfway back to the average concept, for
    streams whose changes do not last.
    """
    sure = np.flatnonzero(segments.evidence >= SURE_EVIDENCE)
    first = 0 if remember or not len(sure) else sure[-1]
    products, sizes = normalised(products[first:, first:]), segments.sizes[first:]
    weights = (LEAST_NOISE / segments.noise) ** 1.5
    weights[:first] = 0
    if design.relate:
        own_variance = _OWN_VARIANCE + is_wide * _OWN_VARIANCE_TIMES_ROWS / sizes[-1]
        places = coordinates(products, own_variance)
    else:
        places = np.ones((len(sizes), 1))
        weights[first:] *= likeness(products) ** 8

    forecast = places[-1]
    if design.trend and just_cut and len(places) > 1:
        forecast = forecast + momentum(products) * (places[-1] - places[-2])
    readings = [forecast, (forecast + np.average(places, axis=0, weights=sizes)) / 2]
    kinds = [design.nonlinear] if is_wide or not design.nonlinear else [True, False]
    if not design.vote:
        readings, kinds = readings[:1], kinds[:1]

    places = np.pad(places, [(first, 0), (0, 0)])
    costs = np.repeat(weights, segments.sizes) * row_weights / PENALTY
    if alphas is None or alphas.shape[1] != len(kinds):
        alphas = np.zeros((len(targets), len(kinds), targets.shape[1]))
    problem = places, segments.sizes, targets, costs
    solved = [_fit(vectors, kind, *problem, alphas[:, at]) for at, kind in enumerate(kinds)]
    fits, duals = zip(*solved, strict=True)
    voters = [reading @ fit for fit in fits for reading in readings]
    return Trained(np.array(voters), (places @ fits[0]).swapaxes(0, 1), np.stack(duals, axis=1))


def scores_of(weights: np.ndarray, vectors: Vectors) -> np.ndarray:
    """Return a score per row and class. A single target stands for the second of two classes."""
    n_plain = vectors.plain.shape[1]
    weights = weights.astype(np.float64)
    scores = vectors.plain @ weights[:, :n_plain].T + vectors.nonlinear @ weights[:, n_plain:-1].T
    scores += weights[:, -1]
    return np.hstack([-scores, scores]) if len(weights) == 1 else scores


def _fit(vectors: Vectors, nonlinear: bool, *problem: Any) -> tuple[np.ndarray, np.ndarray]:
    """Solve with or without the nonlinear features. Without, they get weights of 0."""
    ones = np.ones((len(vectors.nonlinear), 1), dtype=np.float32)
    if nonlinear:
        return solve(vectors.plain, np.hstack([vectors.nonlinear, ones]), *problem)
    fits, alphas = solve(vectors.plain, ones, *problem)
    unused = np.zeros((*fits.shape[:2], vectors.nonlinear.shape[1]), dtype=fits.dtype)
    return np.concatenate([fits[..., :-1], unused, fits[..., -1:]], axis=2), alphas


def covariance(coefs: np.ndarray, compact: np.ndarray) -> np.ndarray:
    """Return how the segments' scores vary together over all remembered rows, at most 1."""
    centre = compact.mean(axis=0)
    spread = compact.T @ compact / len(compact) - np.outer(centre, centre)
    # What all concepts share, such as "most rows are negative", must not make them look alike.
    levels = centre @ coefs
    levels -= levels.mean(axis=0)
    flat = coefs.reshape(len(coefs), -1)
    return normalised(flat @ (spread @ coefs).reshape(flat.shape).T + levels @ levels.T)


def normalised(products: np.ndarray) -> np.ndarray:
    largest = products.diagonal().max()
    return products / largest if largest > 1e-12 else np.ones_like(products)


def likeness(products: np.ndarray) -> np.ndarray:
    """Return each concept's correlation with the last, or 0 where that is negative."""
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    return np.append(np.clip(products[-1] / lengths / lengths[-1], 0, 1)[:-1], 1.0)


def coordinates(products: np.ndarray, own_variance: float) -> np.ndarray:
    """Return a row per segment: how much of each of a few shared classifiers its concept holds.

    The rows' dot products approximate the covariance. The first column is the present concept,
    so that its relation to every other is exact. The main directions of the rest follow, then a
    column for the present segment alone, and one that is common to all.
    """
    n_segments = len(products)
    if n_segments == 1:
        return np.ones((1, 1))
    present = products[-1] / np.sqrt(max(products[-1, -1], 1e-12))
    strengths, directions = np.linalg.eigh(products - np.outer(present, present))
    main = np.flatnonzero(strengths > _NEGLIGIBLE)[-_OTHER_DIRECTIONS:]
    others = directions[:, main] * np.sqrt(strengths[main])
    others[-1] = 0
    own = np.append(np.zeros(n_segments - 1), np.sqrt(own_variance))
    return np.column_stack([present, others, own, np.full(n_segments, _COMMON)])


def momentum(products: np.ndarray) -> float:
    """Return how far the last step repeated the one before, from 0 to 1."""
    if len(products) < 3:
        return 0.0
    steps = np.diff(np.eye(3), axis=0)
    overlap = steps @ products[-3:, -3:] @ steps.T
    return float(np.clip(overlap[0, 1] / max(overlap.diagonal().max(), 1e-12), 0, 1))
