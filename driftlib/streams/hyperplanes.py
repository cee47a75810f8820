"""Streams labelled by a hyperplane that moves in regular steps and then returns."""

from typing import Any

import numpy as np

from driftlib._utils.checks import check_choice, check_integer, check_number
from driftlib.streams.stream import Stream

_DEFAULT_STEPS = {"additive": 0.4, "rotating": 40.0, "random": 1.0}


class HyperplaneStream(Stream):
    """What :func:`hyperplane` returns: a stream that also gives its rows and its true concepts.

    Attributes
    ----------
    X : ndarray of shape (n_rows, n_features)
    y : ndarray of shape (n_rows,)
        The labels, -1 or 1, with their noise.
    concepts : ndarray of shape (n_concepts, n_features + 1)
        The weights of each concept, the intercept last.
    row_concepts : ndarray of shape (n_rows,)
        The concept that labelled each row.
    transitions : ndarray of shape (n_changes, 2)
        For each change, its first row and the first row after it; equal if it is sudden.
        Change ``i``, counted from 0, leads to concept ``(i + 1) % n_concepts``.
    """

    X: np.ndarray
    y: np.ndarray
    concepts: np.ndarray
    row_concepts: np.ndarray
    transitions: np.ndarray


def hyperplane(
    kind: str = "additive",
    seed: int = 0,
    *,
    n_features: int = 10,
    n_concepts: int = 7,
    n_changes: int = 12,
    duration: int | tuple[int, int] = (400, 700),
    transition: int | tuple[int, int] = (0, 200),
    step: float | None = None,
    noise: float = 0.0,
    batch_size: int = 50,
    timing_seed: int | None = None,
) -> HyperplaneStream:
    """Draw a stream of predictable and recurring changes; by default that of Jaber et al.

    Rows are uniform on [-1, 1] in each feature and labelled ``sign(w @ x + w0)``. The concepts
    come in order and then repeat from the first.

    Parameters
    ----------
    kind : {"additive", "rotating", "random"}
        With u and v random and orthonormal, the weights of concept k, intercept included, are
        ``u + step * (k - middle) * v`` (additive) or ``cos(step * k) u + sin(step * k) v``
        (rotating). Random concepts are unrelated, so they recur but cannot be foreseen.
    seed : int
    n_features, n_concepts, n_changes : int
    duration : int or (int, int)
        Least and most rows from the start of one change to the start of the next. The stream
        has ``n_changes + 1`` times their mean, rounded down: 7,150 rows by default.
    transition : int or (int, int)
        Least and most rows that a change takes; each change draws one of five evenly spaced
        lengths. Meanwhile a row follows the new concept with linearly rising probability.
    step : float, optional
        0.4 if additive, 40 (degrees) if rotating; 0 gives a stream without drift. Random
        concepts take none.
    noise : float
        The probability that a label is flipped. It changes nothing else in the stream.
    batch_size : int
        Rows per batch when the stream is iterated.
    timing_seed : int, optional
        Draws the dates and lengths of the changes, so that runs can share them. Defaults to
        ``seed``.

    Returns
    -------
    HyperplaneStream
        Batches for ``evaluate``, and the rows ``X`` and ``y`` for ``ADACC.prequential``.

    Examples
    --------
    >>> stream = hyperplane("rotating", seed=0)
    >>> stream.X.shape, stream.concepts.shape, len(stream.transitions), len(stream)
    ((7150, 10), (7, 11), 12, 143)
    """
    check_choice("kind", kind, _DEFAULT_STEPS)
    timing_seed = seed if timing_seed is None else timing_seed
    for name, value in {"seed": seed, "timing_seed": timing_seed, "n_changes": n_changes}.items():
        check_integer(name, value, minimum=0)
    sizes = {"n_features": n_features, "n_concepts": n_concepts, "batch_size": batch_size}
    for name, value in sizes.items():
        check_integer(name, value, minimum=1)
    check_number("noise", noise, minimum=0, maximum=0.5)
    if step is not None and kind == "random":
        raise ValueError("Random concepts are unrelated and take no step; leave it out.")
    step = _DEFAULT_STEPS[kind] if step is None else step
    check_number("step", step)
    duration, transition = _limits("duration", duration, 1), _limits("transition", transition, 0)
    if transition[1] > duration[0]:
        raise ValueError(
            f"A transition of {transition[1]} rows does not fit in a duration of {duration[0]}; "
            "shorten transition or lengthen duration."
        )

    timing = np.random.default_rng([timing_seed, 1])
    ends = np.cumsum(_durations(n_changes + 1, *duration, timing))
    lengths = timing.choice(np.linspace(*transition, 5).round().astype(int), n_changes)
    transitions = np.column_stack([ends[:-1], ends[:-1] + lengths])

    rng = np.random.default_rng([seed, 0])
    concepts = _concepts(kind, n_concepts, n_features + 1, step, rng)
    X = rng.uniform(-1, 1, (ends[-1], n_features))
    segments = np.searchsorted(ends, np.arange(len(X)), side="right")
    draws = rng.random(len(X))
    for start, end in transitions:
        segments[start:end] -= draws[start:end] > np.linspace(0, 1, end - start + 2)[1:-1]
    row_concepts = segments % n_concepts
    y = labels_of(X, concepts[row_concepts]) * np.where(rng.random(len(X)) < noise, -1, 1)
    moved = np.diff(concepts[np.arange(n_changes + 1) % n_concepts], axis=0).any(axis=1)
    spans = np.minimum(transitions[moved], len(y) - 1) // batch_size
    changes = {batch for first, last in spans for batch in range(max(1, first), last + 1)}
    stream = HyperplaneStream(Stream.from_arrays(X, y, batch_size), sorted(changes), kind)
    stream.X, stream.y, stream.transitions = X, y, transitions
    stream.concepts, stream.row_concepts = concepts, row_concepts
    return stream


def labels_of(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Label each row -1 or 1 by its own row of weights, the intercept last."""
    return np.where(np.einsum("ij,ij->i", X, weights[:, :-1]) + weights[:, -1] > 0, 1, -1)


def _limits(name: str, value: Any, minimum: int) -> tuple[int, int]:
    limits = tuple(value) if isinstance(value, tuple | list | np.ndarray) else (value, value)
    for limit in limits:
        check_integer(name, limit, minimum)
    if len(limits) != 2 or limits[0] > limits[1]:
        raise ValueError(f"{name} must be a number of rows or (least, most), not {value!r}.")
    return limits[0], limits[1]


def _durations(count: int, least: int, most: int, rng: np.random.Generator) -> np.ndarray:
    # Mirrored pairs keep each duration uniform and the total fixed.
    half = rng.integers(least, most, count // 2, endpoint=True)
    odd_one = np.full(count % 2, (least + most) // 2)
    return rng.permutation(np.concatenate([half, least + most - half, odd_one]))


def _concepts(
    kind: str, count: int, n_weights: int, step: float, rng: np.random.Generator
) -> np.ndarray:
    if kind == "random":
        concepts = rng.standard_normal((count, n_weights))
        return concepts / np.linalg.norm(concepts, axis=1, keepdims=True)
    u, v = rng.standard_normal((2, n_weights))
    u /= np.linalg.norm(u)
    v -= (v @ u) * u
    v /= np.linalg.norm(v)
    k = np.arange(count)[:, None]
    if kind == "additive":
        return u + step * (k - (count - 1) / 2) * v
    return np.cos(np.radians(step) * k) * u + np.sin(np.radians(step) * k) * v
