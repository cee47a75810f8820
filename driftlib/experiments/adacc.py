"""Jaber, Cornuéjols and Tarroux's experiment: its runs, variants of ADACC, and Figure 1."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.base import clone

from driftlib._utils.checks import check_choice
from driftlib.adacc import ADACC, kernels
from driftlib.adacc.pool import Pool
from driftlib.evaluation.plots import color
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

POOL, SNAPSHOT, FORECAST, FULL = "#56B4E9", "#D55E00", "#009E73", color("ADACC")
_FEWEST_COUNTED = 20  # an accuracy over fewer examples jumps about, and would swamp the rest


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


def figure_1(streams: Streams, model: ADACC) -> Figure:
    """Draw the paper's two panels, and the gain below. The streams must share their dates."""
    figure, (top, middle, bottom) = plt.subplots(3, figsize=(7.5, 7), sharex=True)
    plot_stability(top, streams[0], seeded(model, 0).fit(streams[0].X, streams[0].y).stability_)
    pool = online_accuracy(hits(streams, model, max_snapshots=0), streams[0])
    full = online_accuracy(hits(streams, model), streams[0])
    middle.plot(pool.mean(axis=0), color=POOL, lw=1.1, label="pool alone")
    middle.plot(full.mean(axis=0), color=FULL, lw=1.1, label="full ADACC")
    middle.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.1)
    middle.set(ylabel="Online accuracy, %")
    low, high = np.quantile(full - pool, [0.1, 0.9], axis=0)
    bottom.fill_between(range(len(low)), low, high, color=FULL, alpha=0.2, lw=0)
    bottom.plot((full - pool).mean(axis=0), color=FULL, lw=1)
    bottom.axhline(0, color="black", lw=0.6)
    bottom.set(xlabel="Examples seen", ylabel="Gain, points")
    for ax in (middle, bottom):
        _mark_changes(ax, streams[0])
    return figure


def online_accuracy(hits: np.ndarray, stream: HyperplaneStream) -> np.ndarray:
    """Return each run's accuracy so far, counted afresh whenever a transition is complete."""
    curves = []
    for part in np.split(hits, stream.transitions[:, 1], axis=1):
        counted = np.arange(1, part.shape[1] + 1)
        curves.append(np.where(counted < _FEWEST_COUNTED, np.nan, part.cumsum(axis=1) / counted))
    return np.hstack(curves)


def plot_stability(ax: Axes, stream: HyperplaneStream, checks: pd.DataFrame) -> None:
    """Draw a model's ``stability_``: the index, its threshold, and the snapshots."""
    _mark_changes(ax, stream)
    ax.plot("time", "stability", data=checks, color=FULL, lw=1, label="index")
    ax.plot("time", "threshold", data=checks, color="black", ls="--", lw=0.8)
    for column, face, size in (("candidate", "white", 3.5), ("kept", SNAPSHOT, 6)):
        marked = checks.loc[checks[column], ["time", "stability"]].to_numpy().T
        ax.plot(*marked, "s", ms=size, mfc=face, mec="black", mew=0.6, label=column)
    ax.set(ylabel="Stability index")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0.1)


def _mark_changes(ax: Axes, stream: HyperplaneStream) -> None:
    for start, end in stream.transitions:
        ax.axvspan(start, end, color="0.88", lw=0, zorder=0)
        for edge in {start, end}:
            ax.axvline(edge, color="0.45", ls=":", lw=0.7, zorder=1)
    ax.set_xlim(0, len(stream.y))
