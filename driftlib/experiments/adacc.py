"""ADACC on many hyperplane streams: as it is, as others might read the paper, and with help."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from driftlib._utils.validation import check_choice
from driftlib.adacc import ADACC, kernels
from driftlib.adacc.pool import Pool
from driftlib.streams.hyperplanes import HyperplaneStream

Streams = Sequence[HyperplaneStream]

_CHOICES = {
    "learner": {
        "perceptron": kernels.PERCEPTRON,
        "passive-aggressive": kernels.PASSIVE_AGGRESSIVE,
        "sigmoid": kernels.SIGMOID,
    },
    "vote": {"best": kernels.BEST, "weighted": kernels.WEIGHTED_VOTE, "ties": kernels.TIES_VOTE},
}


def seeded(model: ADACC, run: int, **changes: Any) -> ADACC:
    """Return a copy whose seed is the number of the run, so that variants have the same pool."""
    return clone(model).set_params(random_state=run, **changes)


def hits(streams: Streams, model: ADACC, **changes: Any) -> np.ndarray:
    """Return 100 where an example was predicted rightly and 0 elsewhere, with a row per stream.

    A mean of these is an accuracy in percent, and a mean of differences a gain in points.
    """
    right = [
        seeded(model, run, **changes).prequential(stream.X, stream.y) == stream.y
        for run, stream in enumerate(streams)
    ]
    return 100.0 * np.array(right)


def by_change(values: np.ndarray, streams: Streams) -> np.ndarray:
    """Average each run's values from one change to the next. Column 0 precedes the first change."""
    parts = (np.split(row, it.transitions[:, 0]) for row, it in zip(values, streams, strict=True))
    return np.array([[stretch.mean() for stretch in run] for run in parts])


def follow_snapshots(stream: HyperplaneStream, model: ADACC) -> pd.DataFrame:
    """Teach a new, seeded model the stream, and record each snapshot with the forecast it led to.

    ``change`` counts the changes that were complete by then. The first forecast is None.
    """
    # A first pass finds the dates, so that the second can stop at each.
    checks = clone(model).fit(stream.X, stream.y).stability_
    rows = []
    for start, stop in pairwise([0, *checks.loc[checks["kept"], "time"]]):
        model.partial_fit(stream.X[start:stop], stream.y[start:stop])
        change = int(np.searchsorted(stream.transitions[:, 1], stop))
        rows.append((change, model.snapshots_[-1], model.forecast_))
    return pd.DataFrame(rows, columns=["change", "snapshot", "forecast"])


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
