"""The drawings that explain the scenarios, the SVM, ξα and the weighting schemes."""

from collections.abc import Iterable

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from driftlib.evaluation.plots import color, label
from driftlib.learners.drift_svm import DriftSVM
from driftlib.streams import Scenario, Stream
from driftlib.svm import WeightedSVM

_BLUE, _ORANGE = "#0072B2", "#D55E00"


def plot_relevance() -> Figure:
    """Figure 4: the relevance of the two topics in each scenario."""
    figure, axes = plt.subplots(1, 3, figsize=(7.5, 2.6), sharey=True)
    for ax, name in zip(axes, "ABC", strict=True):
        relevance = Scenario.from_paper(name).relevance
        ax.plot(relevance["trade"], "o-", color=_BLUE, markersize=3, label="trade (topic 1)")
        ax.plot(relevance["acq"], "s:", color=_ORANGE, markersize=3, label="acq (topic 3)")
        ax.set(title=f"Scenario {name}", xlabel="Batch", xticks=range(0, 20, 5))
    axes[0].set_ylabel("Chance of being relevant")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def plot_protocol(n_batches: int = 8) -> Figure:
    """Show which batches may be trained on, and which one is predicted, at each step."""
    figure, ax = plt.subplots(figsize=(6, 2.6))
    steps, batches = np.arange(1, n_batches)[:, None], np.arange(n_batches)
    shades = {"labels known": _BLUE, "predicted and scored": _ORANGE, "not yet seen": "0.9"}
    cells = np.sign(batches - steps)
    ax.pcolormesh(batches, steps[:, 0], cells, cmap=ListedColormap([*shades.values()]), ec="white")
    ax.set(xlabel="Batch", ylabel="Step", xticks=batches, yticks=steps[:, 0])
    ax.invert_yaxis()
    handles = [Patch(color=shade, label=text) for text, shade in shades.items()]
    figure.legend(handles=handles, loc="outside right center")
    return figure


def two_clouds(seed: int, size: int = 15) -> tuple[np.ndarray, np.ndarray]:
    """Return two groups of points in the plane that a line separates, labelled ±1."""
    y = np.repeat([-1.0, 1.0], size)
    X = np.random.default_rng(seed).uniform(-1, 1, (2 * size, 2)) + np.outer(y, [1.3, 0.6])
    return X, y


def plot_margin(X: np.ndarray, y: np.ndarray, svm: WeightedSVM, ax: Axes | None = None) -> Figure:
    """Figure 1: the hyperplane, its margin, and the support vectors."""
    ax = ax or plt.subplots(figsize=(5.5, 3.8))[1]
    grid = np.meshgrid(np.linspace(-2.6, 2.6, 60), np.linspace(-2, 2, 60))
    scores = svm.decision_function(np.column_stack([part.ravel() for part in grid])).reshape(60, 60)
    ax.contourf(*grid, scores, levels=[-1, 1], colors="0.92")
    ax.contour(*grid, scores, levels=[-1, 0, 1], colors="0.2", linestyles=[":", "-", ":"])
    ax.scatter(X[y > 0, 0], X[y > 0, 1], color=_BLUE, marker="o", s=22)
    ax.scatter(X[y < 0, 0], X[y < 0, 1], color=_ORANGE, marker="s", s=22)
    support = X[svm.support_]
    ax.scatter(support[:, 0], support[:, 1], s=130, facecolors="none", edgecolors="black")
    ax.set(aspect="equal", xlabel="$x_1$", ylabel="$x_2$")
    return plt.gcf()


def plot_weighted_outlier(
    X: np.ndarray, y: np.ndarray, weights: Iterable[float], C: float, solver: str
) -> Figure:
    """Add a positive point among the negative ones, and refit for each weight that it gets."""
    weights, outlier = list(weights), [-0.9, 0.9]
    X, y = np.vstack([X, outlier]), np.append(y, 1)
    figure, axes = plt.subplots(1, len(weights), figsize=(7.5, 2.5), sharey=True)
    for ax, weight in zip(axes, weights, strict=True):
        svm = WeightedSVM(C, solver).fit(X, y, np.append(np.ones(len(y) - 1), weight))
        plot_margin(X, y, svm, ax)
        ax.scatter(*outlier, marker="*", s=110, color=_BLUE)
        ax.set_title(f"weight {weight:g}")
        ax.label_outer()
    return figure


def plot_flags(svm: WeightedSVM, wrong: np.ndarray, rho: float) -> Figure:
    """Place each unit-length training row by its ρα + ξ, apart by its leave-one-out outcome."""
    figure, ax = plt.subplots(figsize=(7.5, 2.4))
    values = rho * svm.alpha_ + svm.slack_
    heights = wrong + np.random.default_rng(0).uniform(-0.25, 0.25, len(wrong))
    ax.scatter(values, heights, s=14, c=np.where(wrong, _ORANGE, _BLUE), alpha=0.7, linewidths=0)
    ax.axvline(1, color="0.2", linestyle=":")
    ax.set_xscale("symlog", linthresh=1)
    ax.set(xlabel=r"$\rho\,\alpha R^2 + \xi$", xlim=(-0.05, None), yticks=[0, 1])
    ax.set_yticklabels(["right when\nleft out", "wrong when\nleft out"])
    ax.xaxis.set_major_formatter("{x:g}")
    return figure


def plot_schemes(stream: Stream, strategies: Iterable[str], C: float, solver: str) -> Figure:
    """Figure 2: the weights that each strategy gives after learning the whole stream."""
    strategies = list(strategies)
    figure, axes = plt.subplots(2, (len(strategies) + 1) // 2, sharex=True, sharey=True)
    for spare in axes.flat[len(strategies) :]:
        spare.remove()
    for ax, name in zip(axes.flat, strategies, strict=False):
        model = DriftSVM(name, C=C, solver=solver)
        for batch in stream:
            model.partial_fit(batch.X, batch.y)
        ax.bar(range(len(stream)), model.batch_weights_, color=color(name))
        for change in stream.changes:
            ax.axvline(change - 0.5, color="0.3", linestyle=":", linewidth=1)
        ax.set(title=label(name), xlabel="Batch", ylabel="Weight", xticks=range(0, len(stream), 3))
        ax.label_outer()
    return figure
