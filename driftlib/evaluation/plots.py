"""Plots of results, in which a learner always has the same colour."""

from itertools import cycle
from math import ceil
from typing import Any, cast

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from driftlib._utils.checks import check_choice

# Okabe and Ito's palette, then colours of Paul Tol's; both are made for colour-blind readers.
_COLORS = {
    "full_memory": "#777777",
    "no_memory": "#E69F00",
    "fixed_window": "#56B4E9",
    "global_weights": "#009E73",
    "local_weights": "#CC79A7",
    "adaptive_window": "#0072B2",
    "batch_selection": "#D55E00",
    "combined_weights": "#999933",
    "sigmoid_weights": "#882255",
    "ADACC": "#332288",
    "DriftClassifier": "#000000",
}
# For other learners. The first are the least like those above.
_SPARE_COLORS = ("#7B2FBE", "#8C510A", "#44AA99", "#CC6677", "#225555", "#6699CC")
_MARKERS = (("o", 6), ("s", 8), ("^", 4), ("x", 6), ("D", 6), ("v", 7), ("+", 9))


def color(learner: str) -> str:
    """Return the colour of a strategy or learner."""
    return _COLORS.get(learner) or _SPARE_COLORS[sum(str(learner).encode()) % len(_SPARE_COLORS)]


def label(name: Any) -> str:
    """Return a name as a plot shows it. A dollar sign stays one, and starts no formula."""
    if name in _COLORS and name.islower():
        return name.replace("_", " ").capitalize()
    return str(name).replace("$", r"\$")


def marks(place: int) -> dict[str, Any]:
    """Return a hollow marker for the line in this place, so that lines that coincide all show."""
    shape, size = _MARKERS[place % len(_MARKERS)]
    return {"marker": shape, "markersize": size, "markerfacecolor": "none"}


def plot_errors(
    batches: pd.DataFrame,
    changes: dict[str, tuple],
    stream: str | None = None,
    learners: list[str] | None = None,
    ax: Axes | None = None,
    bands: bool = True,
    close_up: bool = False,
) -> Figure:
    """See :meth:`Result.plot`."""
    streams = list(changes) if stream is None else [stream]
    if ax is not None and len(streams) > 1:
        raise ValueError(f"One ax shows one stream; pass stream as one of {streams}.")
    if ax is not None and close_up:
        raise ValueError("One ax shows one panel; leave out close_up.")
    tables = {name: _by_learner(batches, changes, name, learners) for name in streams}
    views = [(name, near) for name in streams for near in ([False, True] if close_up else [False])]
    axes: Any = [ax]
    if ax is None:
        size = 7, 0.8 + (2 if close_up else 2.6) * len(views)
        axes = plt.subplots(len(views), figsize=size, squeeze=False, layout="constrained")[1][:, 0]
    for panel, (name, near) in zip(axes, views, strict=True):
        means = _draw_errors(panel, tables[name], bands and not near)
        for change in changes[name]:
            panel.axvline(change, color="0.5", linestyle=":", linewidth=1, zorder=0)
        # Three times the usual error leaves out the peaks.
        ceiling = np.clip(3 * pd.concat(means).median(), 0.01, 1) if near else None
        panel.set(xlabel="Batch", ylabel="Error", ylim=(0, ceiling))
        panel.set_title("Close-up" if near else label(name) if len(streams) > 1 else "")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        panel.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    keys = axes[int(close_up)].get_legend_handles_labels()
    axes[0].legend(*keys, frameon=False, ncols=ceil(len(tables[streams[0]]) / 6))
    return cast(Figure, axes[0].figure)


def _draw_errors(panel: Axes, parts: dict, bands: bool) -> list[pd.Series]:
    """Draw a line for each learner, and return their mean errors by batch."""
    spare, means = cycle((shade, line) for line in ("-", "--", ":") for shade in _SPARE_COLORS), []
    for place, (learner, rows) in enumerate(parts.items()):
        shade, line = (_COLORS[learner], "-") if learner in _COLORS else next(spare)
        line = "--" if learner == "batch_selection" else line  # often equal to another
        errors = (rows["errors"] / rows["size"]).groupby(rows["batch"])
        means.append(mean := errors.mean())
        # Each later line is thinner, so that an equal one shows beneath it.
        width = 2.6 - 1.5 * (place + 1) / len(parts)
        look: dict[str, Any] = marks(place) | {"markevery": 1 + len(mean) // 30, "linewidth": width}
        panel.plot(mean.index, mean, line, color=shade, label=label(learner), **look)
        if bands:
            panel.fill_between(
                mean.index, errors.min(), errors.max(), color=shade, alpha=0.15, lw=0
            )
    return means


def plot_weights(
    weights: pd.DataFrame,
    changes: dict[str, tuple],
    stream: str | None = None,
    learners: list[str] | None = None,
) -> Figure:
    """See :meth:`Result.plot_weights`."""
    if stream is None and len(changes) > 1:
        raise ValueError(f"Pass stream as one of {list(changes)}.")
    stream = next(iter(changes)) if stream is None else stream
    parts = _by_learner(weights, changes, stream, learners)
    if not parts:
        raise ValueError("None of these learners has batch_weights_.")
    n_columns = 2 if len(parts) == 4 else min(3, len(parts))
    n_rows = ceil(len(parts) / n_columns)
    size = 1.6 + 2.1 * max(n_columns, 1.5), 0.5 + 2.2 * max(n_rows, 1.4)
    figure, axes = plt.subplots(
        n_rows, n_columns, figsize=size, squeeze=False, sharey=True, layout="constrained"
    )
    shades = plt.get_cmap("Blues").with_extremes(bad="0.85")
    for panel, (learner, rows) in zip(axes.flat, parts.items(), strict=False):
        n_steps = rows["step"].max() + 1
        grid = np.zeros((n_steps, n_steps))
        np.add.at(grid, (rows["batch"], rows["step"]), rows["weight"] / rows["run"].nunique())
        grid /= np.maximum(grid.max(axis=0), 1e-12)
        grid[np.tril_indices(n_steps, -1)] = np.nan  # batches that have not come yet
        image = panel.imshow(grid, origin="lower", cmap=shades, vmin=0, vmax=1)
        for change in changes[stream]:
            if change < n_steps:
                panel.axhline(change - 0.5, color="#E69F00", linestyle=":", linewidth=1)
        panel.set_title(label(learner))
        panel.grid(False)
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    for panel in axes.flat[len(parts) :]:
        panel.remove()
    figure.supxlabel("Newest batch learned", fontsize="medium")
    figure.supylabel("Past batch", fontsize="medium")
    figure.colorbar(image, ax=figure.axes, label="Weight, relative to the largest", shrink=0.8)
    return figure


def _by_learner(
    table: pd.DataFrame, streams: dict, stream: str, learners: list[str] | None
) -> dict:
    check_choice("stream", stream, streams)
    parts = dict(iter(table[table["stream"] == stream].groupby("learner", sort=False)))
    for learner in learners or ():
        check_choice("learner", learner, parts)
    return {learner: parts[learner] for learner in learners or parts}
