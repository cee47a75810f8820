"""ADACC as other readers of the paper might build it, and with help that no learner could have."""

from typing import Any

import numpy as np

from driftlib._validation import check_choice
from driftlib.adacc import ADACC, kernels
from driftlib.adacc.pool import Pool
from driftlib.experiments.adacc import Streams, seeded
from driftlib.streams.hyperplanes import HyperplaneStream

_CHOICES = {
    "learner": {
        "perceptron": kernels.PERCEPTRON,
        "passive-aggressive": kernels.PASSIVE_AGGRESSIVE,
        "sigmoid": kernels.SIGMOID,
    },
    "vote": {"best": kernels.BEST, "weighted": kernels.WEIGHTED_VOTE, "ties": kernels.TIES_VOTE},
}


def variant(model: ADACC, **design: Any) -> ADACC:
    """Return a copy of a model that differs in choices which its preset fixes.

    Parameters
    ----------
    learner : {"perceptron", "passive-aggressive", "sigmoid"}
    sigmoid_rate : float
        The learning rate of a sigmoid unit, which follows the gradient of its squared error.
    vote : {"best", "weighted", "ties"}
        With "ties", all candidates with the best record vote.
    averaged_snapshots : bool
        A snapshot is the mean of the better half, and is refined when its concept is seen again.
    learns_before_marking : bool
        A learner is marked on an example after it has learned it, and not before.
    """
    if model.estimator is not None:
        raise ValueError("A variant changes the preset's own learners; leave out estimator.")
    for name, value in design.items():
        check_choice("A choice of design", name, kernels.Design._fields)
        if name in _CHOICES:
            check_choice(name, value, _CHOICES[name])
            design[name] = _CHOICES[name][value]

    class Variant(type(model)):  # type: ignore[misc]
        def _pool(self, matrix: Any) -> Pool:
            pool = super()._pool(matrix)
            pool.design = pool.design._replace(**design)
            return pool

    return Variant(**model.get_params())


def oracle_hits(streams: Streams, model: ADACC, told: str) -> np.ndarray:
    """As ``hits``, with the true concept in place of each "snapshot" or each "forecast"."""
    check_choice("told", told, ("snapshot", "forecast"))
    right = [
        _told(seeded(model, run), stream, told).prequential(stream.X, stream.y) == stream.y
        for run, stream in enumerate(streams)
    ]
    return 100.0 * np.array(right)


def _told(model: ADACC, stream: HyperplaneStream, told: str) -> ADACC:
    concepts = stream.concepts * stream.y[0]  # a model's weights favour the first label it saw

    class Told(type(model)):  # type: ignore[misc]
        def _pool(self, matrix: Any) -> Pool:
            pool, state = super()._pool(matrix), self._state

            def truth(ahead: int) -> np.ndarray:
                changes = np.searchsorted(stream.transitions[:, 1], state.time)
                return concepts[(changes + ahead) % len(concepts)]

            def add(concept: np.ndarray) -> None:
                is_forecast = state.time in state.snapshot_times  # it follows its snapshot
                Pool.add(pool, truth(ahead=1) if is_forecast else concept)

            if told == "snapshot":
                pool.present_concept = lambda better_half: truth(ahead=0)
            else:
                pool.add = add
            return pool

    return Told(**model.get_params())
