"""Every learner on every stream, with the same labels at the same time."""

from collections.abc import Callable, Iterable

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from driftlib._validation import is_text
from driftlib.evaluation import plots
from driftlib.evaluation.comparison import Comparison
from driftlib.evaluation.parallel import in_processes
from driftlib.experiments.drift_classifier import OURS, PAPER_STRATEGIES
from driftlib.experiments.transfer_peers import grids
from driftlib.experiments.tuning import Grids, Ladder, search
from driftlib.learners.drift_classifier import DriftClassifier
from driftlib.learners.drift_svm import DriftSVM
from driftlib.own_data.line_up import BASELINES, Blind
from driftlib.streams import Stream, hyperplane, reuters, scenario
from driftlib.streams.datasets import DATASETS, dataset

LONG_STREAM = 30  # batches; on a longer stream, DriftSVM's memory is limited
_FEW_COLUMNS = 64


def gather(seed: int) -> tuple[dict[str, Stream], dict[str, str]]:
    """Return the streams that can be had, and for each of the others the reason."""
    corpus = reuters()
    streams: dict[str, Stream] = {f"scenario {name}": scenario(name, seed) for name in "ABC"}
    for topic in ("acq", "earn"):
        streams[f"Reuters {topic}"] = Stream.from_arrays(corpus.texts, corpus.about(topic), 260)
    streams |= {f"{kind} plane": hyperplane(kind, seed) for kind in ("additive", "rotating")}
    missing = {}
    for name in DATASETS:
        try:
            streams[name] = dataset(name)
        except OSError as error:
            missing[name] = str(error)
    return streams, missing


def run(streams: dict[str, Stream], max_batches: int, seed: int) -> pd.DataFrame:
    """Return :func:`best_settings` for DriftClassifier, the paper's strategies and the peers."""

    def line_up(stream: Stream) -> Grids:
        C, memory = best_cost(stream), max_batches if len(stream) > LONG_STREAM else None
        learners: Grids = {OURS: {"": DriftClassifier()}}
        for name in PAPER_STRATEGIES:
            kept = 3 if name == "fixed_window" else memory
            learners[name] = {f"C {C:g}": DriftSVM(name, C, max_batches=kept)}
        return (
            learners
            | grids(has_words(stream), seed)
            | {name: {"": Blind(name)} for name in BASELINES}
        )

    return best_settings(line_up, streams)


def best_settings(
    line_up: Callable[[Stream], Grids],
    streams: dict[str, Stream],
    progress: bool = False,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Return the error of each learner's best setting on each stream, and that setting."""
    found = in_processes(lambda it: search(line_up(it), it), streams.values(), n_jobs, progress)
    rows = [
        {"stream": name, "learner": learner, "setting": setting, "error": error}
        for name, best in zip(streams, found, strict=True)
        for learner, (setting, error) in best.items()
    ]
    return pd.DataFrame(rows)


def best_cost(stream: Stream) -> float:
    """Return the best C for the fixed window, which is the cheapest to try."""
    costs = Ladder(lambda C: DriftSVM("fixed_window", C, max_batches=3), start=3.0)
    return float(search({"window": {"": costs}}, stream)["window"][0])


def has_words(stream: Stream) -> bool:
    return is_text(stream[0].X) or stream[0].X.shape[1] > _FEW_COLUMNS


def margins(errors: pd.DataFrame) -> pd.DataFrame:
    """Set DriftClassifier against the best other learner on each stream."""
    others = errors.drop(columns=OURS)
    best = others.min(axis="columns")
    return pd.DataFrame(
        {
            "best other learner": others.idxmin(axis="columns").map(plots.label),
            "its error, %": 100 * best,
            "our error, %": 100 * errors[OURS],
            "our lead, points": 100 * (best - errors[OURS]),
        }
    )


def listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"


def plot_ranks(comparison: Comparison) -> Figure:
    means = comparison.mean_ranks
    figure, panel = plt.subplots(figsize=(7.5, 4))
    panel.axvspan(means.iloc[0], means.iloc[0] + comparison.critical_difference, color="0.92")
    for row, (learner, mean) in enumerate(means.items()):
        ranks, shade = comparison.ranks[learner], plots.color(str(learner))
        panel.plot(ranks, [row] * len(ranks), "|", color=shade, alpha=0.5)
        panel.plot(mean, row, "o", color=shade)
    panel.set_yticks(range(len(means)), [plots.label(learner) for learner in means.index])
    panel.set(xlabel="Rank (1 is best)", xticks=range(1, len(means) + 1))
    panel.invert_yaxis()
    return figure
