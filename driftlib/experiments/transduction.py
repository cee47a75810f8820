"""Transduction on a drifting stream with few labels (section 4.4), and its controls."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from driftlib.evaluation import Result, evaluate
from driftlib.experiments.paired import seeds
from driftlib.learners.drift_svm import DriftSVM
from driftlib.learners.transductive import TransductiveDriftSVM
from driftlib.streams import Stream, scenario
from driftlib.svm.transductive import TransductiveSVM
from driftlib.svm.weighted import WeightedSVM


class _TransduceOnly(TransductiveDriftSVM):
    """Skips the fit that only ``predict`` needs, as ``evaluate`` calls ``transduce``."""

    def _fit_rule(self) -> None:
        pass


def learners(**settings: Any) -> dict[str, DriftSVM]:
    """Return the learners to compare. All but the last have the same labelled window."""
    paper: dict[str, Any] = settings | {"n_components": 0}
    return {
        "inductive": DriftSVM(**{name: settings[name] for name in {"C", "solver"} & {*settings}}),
        "threshold only": _TransduceOnly(**paper).set_params(C_unlabeled=0, unlabeled_window=0),
        "one window": _TransduceOnly(**paper, unlabeled_window="labeled"),
        "all unlabelled": _TransduceOnly(**paper, unlabeled_window="all"),
        "two windows": _TransduceOnly(**paper),
        "two windows, latent": _TransduceOnly(**settings),
    }


def partly_labeled(name: str, share: float, seed: int) -> Stream:
    stream = scenario(name, seed).with_labels(share, seed)
    stream.name = f"{share:.0%} of labels"
    return stream


def compare(name: str, runs_by_share: Mapping[float, int], seed: int, **settings: Any) -> Result:
    """Evaluate the learners on a scenario, with so many runs at each share of labels."""
    streams = [
        partly_labeled(name, share, run)
        for share, runs in runs_by_share.items()
        for run in seeds(runs, seed)
    ]
    compared = learners(**settings)
    del compared["one window"]  # only the scoreboard asks about it
    return evaluate(compared, streams)


def plot_two_clouds() -> Figure:
    """Draw the boundaries of the plain and the transductive SVM for two labelled points."""
    rng = np.random.default_rng(1)
    unlabeled = rng.normal(size=(80, 2)) * [0.7, 0.2] + np.tile([[0, -1], [0, 1]], (40, 1))
    X, y = np.array([[-1.3, -0.8], [1.3, 0.8]]), np.array([0, 1])
    models = {
        "Plain": WeightedSVM(10).fit(X, y),
        "Transductive": TransductiveSVM(10).fit(X, y, X_unlabeled=unlabeled),
    }
    figure, axes = plt.subplots(1, 2, figsize=(7.5, 3.2))
    grid = np.meshgrid(np.linspace(-2.4, 2.4, 2), np.linspace(-1.8, 1.8, 2))
    colors = np.array(["#0072B2", "#D55E00"])
    for ax, (title, svm) in zip(axes, models.items(), strict=True):
        scores = svm.decision_function(np.reshape(grid, (2, -1)).T).reshape(2, 2)
        ax.contour(*grid, scores, [-1, 0, 1], colors="0.3", linestyles=[":", "-", ":"])
        ax.scatter(*unlabeled.T, s=14, facecolors="none", edgecolors=colors[svm.predict(unlabeled)])
        ax.scatter(*X.T, s=110, marker="s", color=colors[y], edgecolors="black")
        ax.set(title=title, xticks=[], yticks=[], aspect="equal")
    return figure
