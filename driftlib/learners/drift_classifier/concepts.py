"""Places the segments in a small space of concepts, and forecasts the next position."""

import numpy as np

from driftlib.learners.drift_classifier.design import Design

_NEGLIGIBLE = 0.005  # of the strongest concept's variance


def covariance(coefs: np.ndarray, probe: np.ndarray) -> np.ndarray:
    """Return how the segments' scores vary together over all remembered rows, at most 1."""
    centre = probe.mean(axis=0)
    spread = probe.T @ probe / len(probe) - np.outer(centre, centre)
    # What all concepts share, such as "most rows are negative", must not make them look alike.
    levels = centre @ coefs
    levels -= levels.mean(axis=0)
    flat = coefs.reshape(len(coefs), -1)
    products = flat @ (spread @ coefs).reshape(flat.shape).T + levels @ levels.T
    largest = products.diagonal().max()
    return products / largest if largest > 1e-12 else np.ones_like(products)


def correlation(products: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    return products / np.outer(lengths, lengths)


def coordinates(products: np.ndarray, design: Design) -> np.ndarray:
    """Return a row per segment: how much of each of a few shared classifiers its concept holds.

    The main directions of the covariance come first, then one that belongs to the present segment
    alone, and one that is common to all.
    """
    if len(products) == 1:
        return np.ones((1, 1))
    strengths, directions = np.linalg.eigh(products)
    main = np.flatnonzero(strengths > _NEGLIGIBLE)[-design.max_rank :]
    shared = directions[:, main] * np.sqrt(strengths[main])
    own = np.zeros(len(products))
    own[-1] = np.sqrt(design.own + max(0.0, products[-1, -1] - shared[-1] @ shared[-1]))
    return np.column_stack([shared, own, np.full(len(products), design.common)])


def momentum(products: np.ndarray) -> float:
    """Return the share of the last step that is expected again: as much as it repeated its own."""
    if len(products) < 3:
        return 0.0
    steps = np.diff(np.eye(3), axis=0)
    overlap = steps @ products[-3:, -3:] @ steps.T
    return float(np.clip(overlap[0, 1] / max(overlap.diagonal().max(), 1e-12), 0, 1))
