"""The figures of the ADACC chapters."""

from collections.abc import Mapping
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from driftlib.adacc.anticipation import unit
from driftlib.evaluation.plots import color
from driftlib.experiments.adacc import foreseeable
from driftlib.experiments.verdicts import interval
from driftlib.streams.hyperplanes import HyperplaneStream

POOL, SNAPSHOT, FORECAST, FULL = "#56B4E9", "#D55E00", "#009E73", color("ADACC")
_FEWEST_COUNTED = 20  # examples behind an online accuracy, before Figure 1 draws it


def _mark_changes(ax: Axes, stream: HyperplaneStream) -> None:
    for start, end in stream.transitions:
        ax.axvspan(start, end, color="0.88", lw=0, zorder=0)
        for edge in {start, end}:
            ax.axvline(edge, color="0.45", ls=":", lw=0.7, zorder=1)
    ax.set_xlim(0, len(stream.y))


def plot_pool(trace: pd.DataFrame, stream: HyperplaneStream) -> Figure:
    """A line for the life of each learner: how much of the present concept it gets wrong."""
    fig, ax = plt.subplots(figsize=(7.5, 3.6))
    starts = stream.transitions[:, 0]
    change = starts[np.abs(starts - trace["time"].median()).argmin()]
    for (_, birth), life in trace.groupby(["learner", "birth"]):
        life = life[life["time"] >= birth]  # before its first example, a learner has no line
        shade = POOL if birth >= change else "0.6"
        ax.plot(life["time"], life["wrong"], color=shade, lw=1)
        if len(life) and life["time"].max() < trace["time"].max():
            ax.plot(*life[["time", "wrong"]].iloc[-1], "x", color="black", ms=5)
    best = trace[trace["best"]]
    ax.plot(best["time"], best["wrong"], color=SNAPSHOT, lw=2, label="the one that predicts")
    ax.plot([], color="0.6", lw=1, label="born before the change")
    ax.plot([], color=POOL, lw=1, label="born after it")
    ax.plot([], "x", color="black", ms=5, label="dropped")
    ax.axvline(change, color="0.3", ls=":", lw=1)
    ax.set(xlabel="Examples seen", ylabel="Error on the present concept", ylim=(0, None))
    ax.yaxis.set_major_formatter("{x:.0%}")
    fig.legend(loc="outside upper center", ncols=4)
    return fig


def plot_stability(
    checks: pd.DataFrame, stream: HyperplaneStream, ax: Axes | None = None
) -> Figure:
    """The first run's stability index and snapshots, over the range of all runs."""
    ax = ax or plt.subplots(figsize=(7.5, 3))[1]
    _mark_changes(ax, stream)
    first = checks[checks["run"] == 0]
    if len(first) < len(checks):
        spread = checks.groupby("time")["stability"].agg(["min", "mean", "max"])
        ax.fill_between(spread.index, spread["min"], spread["max"], color=POOL, alpha=0.3, lw=0)
        ax.plot(spread["mean"], color=POOL, label="mean and range")
    ax.plot(first["time"], first["stability"], color=FULL, lw=1, label="one run")
    ax.plot(first["time"], first["threshold"], color="black", ls="--", lw=0.8, label="threshold")
    for column, face, size in (("candidate", "white", 3.5), ("kept", SNAPSHOT, 6)):
        marked = first.loc[first[column], ["time", "stability"]].to_numpy().T
        ax.plot(*marked, "s", ms=size, mfc=face, mec="black", mew=0.6, label=column)
    ax.set(xlabel="Examples seen", ylabel="Stability index")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, borderaxespad=0.1)
    return ax.get_figure(root=True)  # type: ignore[return-value]


def plot_figure_1(
    checks: pd.DataFrame, curves: Mapping[str, np.ndarray], stream: HyperplaneStream
) -> Figure:
    """The paper's two panels, and below them the difference between the two curves."""
    fig, axes = plt.subplots(3, figsize=(7.5, 7), sharex=True, height_ratios=[3, 3, 2.4])
    top, middle, bottom = axes
    plot_stability(checks, stream, top)
    # Each count starts from one example, and its first values would swamp the rest.
    early = np.add.outer([0, *stream.transitions[:, 1]], np.arange(_FEWEST_COUNTED - 1))
    hidden = np.isin(np.arange(len(stream.y)), early)
    curves = {name: np.where(hidden, np.nan, runs) for name, runs in curves.items()}
    for name, label, shade in (("pool", "pool alone", POOL), ("elman", "full ADACC", FULL)):
        middle.plot(curves[name].mean(axis=0), color=shade, lw=1.1, label=label)
    gains = curves["elman"] - curves["pool"]
    bottom.fill_between(
        range(gains.shape[1]), *np.quantile(gains, [0.1, 0.9], axis=0), color=FULL, alpha=0.2, lw=0
    )
    bottom.plot(gains.mean(axis=0), color=FULL, lw=1)
    bottom.axhline(0, color="black", lw=0.6)
    for ax in (middle, bottom):
        _mark_changes(ax, stream)
    top.set(xlabel="")
    middle.set(ylabel="Online accuracy (%)")
    bottom.set(xlabel="Examples seen", ylabel="Gain (points)")
    middle.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.1)
    return fig


def plot_boundaries(trace: pd.DataFrame, stream: HyperplaneStream) -> Figure:
    """For a stream with two features: each concept, its snapshot, and the forecast made of it."""
    count = len(stream.concepts)
    fig, axes = plt.subplots(1, count, figsize=(7.5, 0.9 + 7 / count), sharey=True, squeeze=False)
    forecasts = foreseeable(trace, stream)
    for concept, ax in enumerate(axes[0]):
        rows = np.flatnonzero(stream.row_concepts == concept)[:250]
        ax.scatter(*stream.X[rows].T, c=np.where(stream.y[rows] > 0, "0.35", "0.82"), s=5)
        snapshots = trace.loc[trace["concept"] == concept, "snapshot"].head(1)
        guesses = forecasts.loc[forecasts["following"] == concept, "forecast"].tail(1)
        for vectors, shade, style in ((snapshots, SNAPSHOT, "-"), (guesses, FORECAST, "--")):
            for a, b, c in vectors:
                ax.axline(*_two_points(a, b, c), color=shade, ls=style, lw=2)
        ax.set(title=f"Concept {concept}", xlim=(-1, 1), ylim=(-1, 1), xticks=[], yticks=[])
        ax.set_aspect("equal")
        ax.spines[:].set_visible(True)
    keys = Line2D([], [], color=SNAPSHOT, lw=2), Line2D([], [], color=FORECAST, ls="--", lw=2)
    labels = "snapshot", "forecast, made before the concept began"
    fig.legend(keys, labels, loc="outside lower center", ncols=2)
    return fig


def _two_points(a: float, b: float, c: float) -> tuple[tuple[float, float], tuple[float, float]]:
    """Two points on the line a x + b y + c = 0."""
    x, y = -c * np.array([a, b]) / (a**2 + b**2)
    return (x, y), (x - b, y + a)


def plot_forecasts(runs: Mapping[str, tuple[pd.DataFrame, HyperplaneStream]]) -> Figure:
    """Snapshots and forecasts as unit vectors, projected on the plane of the true concepts."""
    centred = {"ha": "center", "va": "center"}
    fig, axes = plt.subplots(1, len(runs), figsize=(7.5, 3.6), squeeze=False)
    for ax, (name, (trace, stream)) in zip(axes[0], runs.items(), strict=True):
        concepts = unit(stream.concepts)
        up = concepts[len(concepts) // 2]
        plane = np.array([unit(concepts[-1] - (concepts[-1] @ up) * up), up]).T
        truth = concepts @ plane
        reach = np.abs(np.arctan2(*truth.T)).max() + 0.15
        turn = np.pi / 2 + np.linspace(-reach, reach, 200)
        ax.plot(np.cos(turn), np.sin(turn), color="0.85", lw=1, zorder=0)
        ax.plot(*truth.T, "o", mfc="none", mec="black", ms=9, label="true concept")
        for number, point in enumerate(truth):
            ax.annotate(str(number), point, 14 * point, textcoords="offset points", **centred)
        made = foreseeable(trace, stream)
        starts, ends = (
            unit(np.reshape(made[column].tolist(), (-1, len(up)))) @ plane
            for column in ("snapshot", "forecast")
        )
        ax.plot(*starts.T, "s", color=SNAPSHOT, ms=4, label="snapshot")
        ax.plot(*ends.T, "D", color=FORECAST, ms=4, label="its forecast")
        for start, end, target in zip(starts, ends, truth[made["following"].tolist()], strict=True):
            ax.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": FORECAST})
            ax.plot(*np.transpose([end, target]), ":", color="black", lw=1)
        ax.margins(0.1, 0.16)
        ax.set(title=name, aspect="equal", adjustable="datalim")
        ax.set_axis_off()
    handles, labels = axes[0, 0].get_legend_handles_labels()
    keys = [*handles, Line2D([], [], ls=":", color="black", lw=1)], [*labels, "miss"]
    fig.legend(*keys, loc="outside lower center", ncols=4)
    return fig


def plot_contrasts(contrasts: pd.DataFrame) -> Figure:
    """Paired differences with their intervals, in a panel per stream."""
    streams, names = contrasts["stream"].unique(), contrasts["contrast"].unique()
    shape = {"figsize": (7.5, 3.2), "sharex": True, "sharey": True, "squeeze": False}
    fig, axes = plt.subplots(1, len(streams), **shape)  # type: ignore[call-overload]
    presets = contrasts["preset"].unique()
    shifts = 0.56 / len(presets) * (np.arange(len(presets)) - (len(presets) - 1) / 2)
    looks = cycle([(SNAPSHOT, "s"), (FULL, "o"), (FORECAST, "D"), (POOL, "^")])
    styles = {preset: (shift, *next(looks)) for preset, shift in zip(presets, shifts, strict=True)}
    for ax, stream in zip(axes[0], streams, strict=True):
        ax.axvline(0, color="0.5", lw=0.8)
        for preset, rows in contrasts[contrasts["stream"] == stream].groupby("preset"):
            shift, shade, marker = styles[str(preset)]
            heights = np.arange(len(rows)) + shift
            ax.hlines(heights, rows["low"], rows["high"], color=shade)
            ax.plot(rows["mean"], heights, marker, color=shade, ms=3.5, label=preset)
        ax.set(title=stream)
    axes[0, 0].set_yticks(range(len(names)), names)
    axes[0, 0].invert_yaxis()
    axes[0, -1].legend(loc="lower right")
    fig.supxlabel("Difference in accuracy (points)", fontsize="medium")
    return fig


def plot_sensitivity(table: pd.DataFrame) -> Figure:
    """The gain for each pair of thresholds, in a panel per preset."""
    fig, axes = plt.subplots(1, table["preset"].nunique(), figsize=(7.5, 3.4), squeeze=False)
    reach = max(table["gain"].abs().max(), 1e-9)
    for ax, (preset, rows) in zip(axes[0], table.groupby("preset", sort=False), strict=True):
        gains, kept = (
            rows.pivot(index="stability", columns="redundancy", values=column)
            for column in ("gain", "snapshots")
        )
        ax.imshow(gains, cmap="RdBu", vmin=-reach, vmax=reach, origin="lower", aspect="auto")
        for (row, column), gain in np.ndenumerate(gains):
            text = f"{gain:+.2f} ({kept.iloc[row, column]:.0f})".replace("-", "−")
            ink = "white" if abs(gain) > 0.6 * reach else "black"
            ax.text(column, row, text, ha="center", va="center", color=ink, fontsize=8)
        ax.set_xticks(range(gains.shape[1]), gains.columns)
        ax.set_yticks(range(gains.shape[0]), gains.index)
        ax.set(title=preset, xlabel=r"Redundancy threshold $\theta_d$")
    axes[0, 0].set_ylabel(r"Stability threshold $\theta_I$")
    return fig


def plot_gains_by_change(gains: Mapping[str, np.ndarray], first_return: int) -> Figure:
    """The mean and interval of each matrix, which has a row per run and a column per change."""
    fig, ax = plt.subplots(figsize=(7.5, 3.2))
    looks = cycle([(SNAPSHOT, "s"), (FULL, "o"), ("0.5", "^")])
    for place, (name, runs) in enumerate(gains.items()):
        shade, marker = next(looks)
        means, lows, highs = np.transpose([interval(change) for change in runs.T])
        at = np.arange(len(means)) + 0.18 * (place - (len(gains) - 1) / 2)
        ax.vlines(at, lows, highs, color=shade)
        ax.plot(at, means, marker, color=shade, ms=4, label=name)
    ax.axvspan(first_return - 0.5, len(at) - 0.5, color="0.93", zorder=0, label="concepts return")
    ax.axhline(0, color="0.5", lw=0.8, zorder=1)
    ax.set(xlabel="Change", ylabel="Gain (points)", xticks=range(len(at)))
    fig.legend(loc="outside upper center", ncols=4)
    return fig
