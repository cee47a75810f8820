"""The runs that Klinkenberg and Rüping's claims are judged by."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from driftlib._sharing import sharing
from driftlib.evaluation import Result, evaluate, plots
from driftlib.evaluation.parallel import in_processes
from driftlib.experiments import topics, transduction
from driftlib.experiments.klinkenberg_claims import OTHER_COSTS, Evidence
from driftlib.experiments.paired import seeds, vectors
from driftlib.experiments.table1 import line_up
from driftlib.experiments.weights import decay_chosen, stale_batch_errors
from driftlib.strategies import PAPER_STRATEGIES
from driftlib.streams import Stream, TopicStream, scenario
from driftlib.svm.transductive import TransductiveSVM
from driftlib.svm.weighted import WeightedSVM

_C = 1000.0


Experiments = list[tuple[dict[str, Any], dict[str, Any]]]  # learners, and the streams that they get


def gather(
    runs: int = 20,
    seed: int = 0,
    experiments: Callable[[int], Experiments] | None = None,
    progress: bool = False,
    n_jobs: int = 1,
) -> Evidence:
    """Run every experiment once per seed.

    ``experiments`` makes those of a seed. Its first is the paper's strategies on A, B and C.
    """
    make = experiments or _experiments
    done = in_processes(lambda run: _one_run(make(run)), seeds(runs, seed), n_jobs, progress)
    errors, probes = zip(*done, strict=True)
    rows = pd.concat([table.assign(run=run) for run, table in enumerate(errors)])
    return Evidence(rows.assign(error=100 * rows["errors"] / rows["size"]), pd.DataFrame(probes))


def plot_disagreements(evidence: Evidence) -> Figure:
    """Draw the errors around the changes, where our rankings depart from the paper's."""
    panels = {
        "A": ["global_weights", "sigmoid_weights", "local_weights", "batch_selection"],
        "B": ["global_weights", "adaptive_window", "batch_selection"],
    }
    means = evidence.errors.groupby(["stream", "learner", "batch"])["error"].mean()
    figure, axes = plt.subplots(1, 2, figsize=(7.5, 3.4))
    for ax, (name, learners), first in zip(axes, panels.items(), (11, 7), strict=True):
        for place, learner in enumerate(learners):
            line = "--" if learner == "batch_selection" else "-"
            errors = means[name][learner].loc[first:]
            look = {"color": plots.color(learner), "label": plots.label(learner)}
            ax.plot(errors, line, **look, **plots.marks(place))
        ax.set(title=f"Scenario {name}", xlabel="Batch", ylabel="Error, %", ylim=(0, None))
        ax.set_xticks(range(first, 20, 2))
        ax.legend()
    return figure


def _experiments(seed: int) -> Experiments:
    streams = {name: scenario(name, seed) for name in "ABC"}
    few = _only(transduction.learners(growth=1), "inductive", "one window", "two windows")
    staggered = topics.STAGGERED.stream(seed)
    return [
        (line_up([*PAPER_STRATEGIES, "sigmoid_weights"]), streams),
        (line_up(costs=OTHER_COSTS), {"A": streams["A"]}),
        (few, {"few labels": transduction.partly_labeled("A", 0.1, seed)}),
        (topics.learners([staggered]), {"staggered": staggered}),
    ]


def _one_run(experiments: Experiments) -> tuple[pd.DataFrame, dict[str, float]]:
    results = [evaluate(learners, streams) for learners, streams in experiments]
    main, (_, streams) = results[0], experiments[0]
    with sharing():
        probes = _text_probes(streams["A"]) | _transduction_probes(streams["A"])
    return pd.concat([result.batches for result in results]), probes | _choices(main, streams)


def _only(learners: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: learners[name] for name in names}


def _svm(X: Any, y: np.ndarray) -> WeightedSVM:
    return WeightedSVM(_C, "smo").fit(X, y)


def _error(predicted: np.ndarray, truth: np.ndarray) -> float:
    return 100 * float(np.mean(predicted != truth))


def _text_probes(stream: TopicStream) -> dict[str, float]:
    X, y, unseen, _ = vectors(stream, range(5), range(5, 10))
    svm, newest = _svm(X, y), slice(-len(stream[4].y), None)
    known, hidden = np.concatenate(stream.topics[:5]), np.concatenate(stream.topics[5:10])

    def separating(*chosen: str) -> float:
        return _error(_svm(X, np.isin(known, chosen)).predict(unseen), np.isin(hidden, chosen))

    *before, shifted, truth = vectors(stream, range(10), range(10, 11))
    changed = np.isin(stream.topics[10], ["trade", "acq"])
    shuffled = np.random.default_rng(0).permutation(y)
    without_stale, with_stale = stale_batch_errors(stream, [0, 0.01], _C)
    return {
        "xi_alpha": 100 * svm.xi_alpha(newest).error,
        "leave_one_out": 100 * svm.leave_one_out(newest).error,
        "training": _error(svm.predict(X), y),
        "training_shuffled": _error(_svm(X, shuffled).predict(X), shuffled),
        "one_topic": max(separating("trade"), separating("acq")),
        "two_topics": separating("trade", "acq"),
        "changed_topics": _error(_svm(*before).predict(shifted)[changed], truth[changed]),
        "without_stale": without_stale,
        "with_stale": with_stale,
    }


def _transduction_probes(stream: Stream) -> dict[str, float]:
    X, y, _, _ = vectors(stream, range(6), range(1))  # a transductive learner sees the test texts
    test = slice(260, None)

    def gain(n_labels: int) -> float:
        known = X[:n_labels], y[:n_labels]
        jointly = TransductiveSVM(_C, "smo").fit(*known, X_unlabeled=X[test]).transduction_
        return _error(_svm(*known).predict(X[test]), y[test]) - _error(jointly, y[test])

    return {"gain_few_labels": gain(26), "gain_many_labels": gain(260)}


def _choices(result: Result, streams: dict[str, TopicStream]) -> dict[str, float]:
    decay, right = 100 * decay_chosen(result, "A").iloc[0], []
    kept = result.weights.query("learner == 'batch_selection'").groupby(["stream", "step"])["batch"]
    for (name, step), batches in kept:
        if name != "B":  # there, no batch is plainly useful or useless
            concept = streams[name].relevance["trade"]
            right += list(np.isin(range(step), batches) == (concept[:step] == concept[step]))
    drifting = result.weights.query("stream == 'B' and 9 <= step <= 11 and batch < 8")
    outdated = drifting["learner"].value_counts() / 3
    return {
        "outdated_selected": outdated.get("batch_selection", 0),
        "outdated_in_window": outdated.get("adaptive_window", 0),
        "decay_before": decay.loc[7:9].mean(),
        "decay_after": decay.loc[10:12].mean(),
        "right_choices": 100 * float(np.mean(right)),
    }
