"""Error and batch weights over the stream's own time."""

from collections.abc import Iterable

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from driftlib.own_data.line_up import BASELINES, full_name
from driftlib.own_data.study import Study


def plot_errors(found: Study, also: Iterable[str] = ()) -> Figure:
    ranked, starts = found.scores["learner"].tolist(), found.starts
    baseline = next(name for name in ranked if name in BASELINES)
    shown = [ranked[0], "DriftClassifier", "retrained", "trained_once", baseline, *also]
    figure, ax = plt.subplots(figsize=(7.5, 3.8), layout="constrained")
    found.result.plot(learners=shown, ax=ax)
    for line in ax.get_lines():
        line.set_label(full_name(str(line.get_label())))
    for batch in found.strongest["batch"]:
        ax.axvline(batch, color="0.4", linestyle=":", linewidth=1, zorder=0)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)
    ticks = MaxNLocator(6, integer=True).tick_values(0, len(starts) - 1)
    ticks = [int(tick) for tick in ticks if 0 <= tick < len(starts)]
    ax.set_xticks(ticks, [f"{tick}\n" + starts[tick].replace(" ", "\n") for tick in ticks])
    ax.set_xlabel("Batch, and where it starts")
    return figure


def plot_weights(found: Study) -> Figure:
    """If the labels outgrow ``max_rows``, a line marks its edge and the figure gets a legend."""
    figure = found.result.plot_weights(learners=["DriftClassifier"])
    held = np.cumsum([batch.labeled.sum() for batch in found.stream[:-1]])
    oldest = np.searchsorted(held, held - found.model.max_rows, side="right")
    if oldest.any():
        edge = figure.axes[0].plot(oldest - 0.5, ds="steps-mid", color="#D55E00", scalex=False)
        figure.legend(edge, ["Edge of its stored rows"], loc="outside upper center")
    return figure
