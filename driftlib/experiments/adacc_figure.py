"""Figure 1 of Jaber, Cornuéjols and Tarroux."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftlib.adacc import ADACC
from driftlib.evaluation.plots import color
from driftlib.experiments.adacc import Streams, hits, seeded
from driftlib.streams.hyperplanes import HyperplaneStream

POOL, SNAPSHOT, FORECAST, FULL = "#56B4E9", "#D55E00", "#009E73", color("ADACC")
_FEWEST_COUNTED = 20  # an accuracy over fewer examples jumps about, and would swamp the rest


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
