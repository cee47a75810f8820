"""Error and batch weights over the stream's own time."""

from collections.abc import Iterable

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from driftlib.evaluation import Result
from driftlib.own_data.line_up import BASELINES, TRAINED_ONCE, full_name


def plot_errors(
    result: Result, ranked: list[str], also: Iterable[str], starts: list[str], changes: list[int]
) -> Figure:
    baseline = next(name for name in ranked if name in BASELINES)
    shown = dict.fromkeys([*ranked[:2], "DriftClassifier", TRAINED_ONCE, baseline, *also])
    figure, ax = plt.subplots(figsize=(7.5, 3.8), layout="constrained")
    result.plot(learners=[name for name in shown if name in ranked], ax=ax)
    for line in ax.get_lines():
        line.set_label(full_name(str(line.get_label())))
    for batch in changes:
        ax.axvline(batch, color="0.4", linestyle=":", linewidth=1, zorder=0)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)
    _show_starts(ax, starts)
    return figure


def plot_weights(result: Result, ranked: list[str], sizes: np.ndarray) -> Figure:
    """Hatch what lies beyond a learner's memory, given the number of labels in each batch."""
    weighted = set(result.weights["learner"]) - {"full_memory", "no_memory", "fixed_window"}
    shown = [name for name in dict.fromkeys(["DriftClassifier", *ranked]) if name in weighted][:3]
    figure = result.plot_weights(learners=shown)
    for ax, name in zip(figure.axes, shown, strict=False):
        [model], steps = result.learners[name], np.arange(ax.get_xlim()[1])
        held, room = np.cumsum(sizes > 0), getattr(model, "max_batches", None)
        if hasattr(model, "max_rows"):
            held, room = np.cumsum(sizes), model.max_rows
        forgotten = np.searchsorted(held, held[: len(steps)] - (room or np.inf), side="right")
        if forgotten.any():
            ax.autoscale(False)
            ax.fill_between(
                steps, -0.5, forgotten - 0.5, step="mid", hatch="///", fc="none", ec="0.55", lw=0
            )
            ground = {"color": "white", "pad": 1}
            ax.text(0.97, 0.04, "memory full", transform=ax.transAxes, ha="right", bbox=ground)
    return figure


def _show_starts(ax: Axes, starts: list[str]) -> None:
    ticks = np.array(MaxNLocator(6, integer=True).tick_values(0, len(starts) - 1), dtype=int)
    ticks = ticks[(ticks >= 0) & (ticks < len(starts))]
    ax.set_xticks(ticks, [f"{tick}\n" + starts[tick].replace(" ", "\n") for tick in ticks])
    ax.set_xlabel("Batch, and where it starts")
