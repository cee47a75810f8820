"""The ξα estimate beside exact leave-one-out and the error on new rows."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from driftlib._sharing import sharing
from driftlib.evaluation import Result, evaluate
from driftlib.experiments.paired import seeds, vectors
from driftlib.learners.drift_svm import DriftSVM
from driftlib.strategies import AdaptiveWindow
from driftlib.streams import Stream, scenario
from driftlib.svm import WeightedSVM
from driftlib.text import LtcVectorizer

SIZES = (13, 26, 65, 130, 260, 520)
ESTIMATES = ["ξα, ρ = 1", "ξα, ρ = 2", "leave-one-out", "new rows"]
JUDGES: dict[str, dict[str, Any]] = {
    "ξα, ρ = 1": {},
    "ξα, ρ = 2": {"rho": 2.0},
    "leave-one-out": {"estimate": "leave_one_out"},
}
NUMERIC_C = 1.0


def measure(X: Any, y: np.ndarray, unseen: Any, truth: np.ndarray, C: float) -> dict[str, float]:
    """Train one SVM, and return its estimated and real errors in percent."""
    svm = WeightedSVM(C, "smo").fit(X, y)
    estimates = [svm.xi_alpha(rho=1), svm.xi_alpha(rho=2), svm.leave_one_out()]
    shares = [*(each.error for each in estimates), 1 - svm.score(unseen, truth)]
    percents = 100 * np.array([*shares, len(svm.support_) / len(y)])
    return dict(zip([*ESTIMATES, "support vectors"], percents, strict=True))


def by_size(runs: int, seed: int, C: float) -> pd.DataFrame:
    """Measure on more and more stories of one concept: a row per run and size."""
    rows = []
    for run in seeds(runs, seed):
        stream = scenario("A", run)
        texts, y, _ = map(np.concatenate, zip(*stream[:8], strict=True))
        for size in SIZES:
            words, test = LtcVectorizer(), slice(max(SIZES), None)
            X = words.fit_transform(texts[:size])
            figures = measure(X, y[:size], words.transform(texts[test]), y[test], C)
            rows.append({"run": run, "stories": size} | figures)
    return pd.DataFrame(rows)


def plot_by_size(table: pd.DataFrame) -> Figure:
    """Draw :func:`by_size`, with bands of one standard deviation over runs."""
    figure, ax = plt.subplots()
    groups = table.groupby("stories")
    names = table.columns.difference(["run", "stories", "support vectors"], sort=False)
    for name, marker in zip(names, cycle("os^Dv")):
        mean, spread = groups[name].mean(), groups[name].std()
        (line,) = ax.semilogx(mean, marker=marker, label=name)
        ax.fill_between(
            mean.index, mean - spread, mean + spread, color=line.get_color(), alpha=0.12, lw=0
        )
    ax.set_xticks([*groups.groups], map(str, groups.groups))
    ax.minorticks_off()
    ax.set(xlabel="Training stories", ylabel="Error, %", ylim=(0, None))
    ax.legend()
    return figure


def numeric_stream(seed: int, n_batches: int = 14, size: int = 50) -> Stream:
    """Draw two overlapping Gaussian classes in five columns, which never change."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_batches * size)
    X = rng.normal(size=(len(y), 5)) + 0.8 * (y[:, None] - 0.5)
    return Stream.from_arrays(X, y, size, name="numbers, no drift")


def by_kind(runs: int, seed: int, C: float) -> pd.DataFrame:
    """Measure on two batches of text, on the same twice, and on numbers; means over runs."""
    rows = [
        {"data": name} | measure(*problem)
        for run in seeds(runs, seed)
        for name, problem in _problems(run, C)
    ]
    return pd.DataFrame(rows).groupby("data", sort=False).mean()


def _problems(seed: int, C: float) -> Iterator[tuple[str, tuple]]:
    with sharing():
        X, y, *test = vectors(scenario("A", seed), range(2), range(2, 6))
    twice = np.tile(np.arange(len(y)), 2)
    yield "text", (X, y, *test, C)
    yield "text, every story twice", (X[twice], y[twice], *test, C)
    X, y, _ = map(np.concatenate, zip(*numeric_stream(seed), strict=True))
    yield "numbers", (X[:100], y[:100], X[100:], y[100:], NUMERIC_C)


def judges_compared(streams: list[Stream], C: float, solver: str = "smo") -> Result:
    """Evaluate the adaptive window, over doubling sizes, with each way to judge a window."""
    learners = {
        name: DriftSVM(AdaptiveWindow(growth=2), C, solver, **judge)
        for name, judge in JUDGES.items()
    }
    return evaluate(learners | {"full memory": DriftSVM("full_memory", C, solver)}, streams)


def errors_and_windows(*results: Result) -> pd.DataFrame:
    """Return each learner's error in percent and the mean number of batches that it kept."""
    tables = []
    for result in results:
        summary = result.summary().set_index(["stream", "learner"])
        kept = result.weights.groupby(["stream", "learner", "run", "step"]).size()
        table = 100 * summary[["error", "error_std"]].set_axis(["error, %", "sd"], axis=1)
        tables.append(table.assign(window=kept.groupby(["stream", "learner"]).mean()))
    return pd.concat(tables)
