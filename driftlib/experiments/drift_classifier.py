"""DriftClassifier against the paper's strategies, without its parts, and without drift."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from driftlib.evaluation import Result, evaluate
from driftlib.experiments.paired import seeds
from driftlib.experiments.table1 import line_up
from driftlib.experiments.verdicts import Interval, interval
from driftlib.learners.drift_classifier import DriftClassifier
from driftlib.learners.drift_classifier.design import Design
from driftlib.learners.drift_svm import DriftSVM
from driftlib.strategies import PAPER_STRATEGIES
from driftlib.streams import Scenario, Stream, TopicStream, hyperplane

OURS = "DriftClassifier"
PAPER_TOPICS = "trade", "acq"

# Neither these topics nor seeds from 1000 on were tried while the method was being developed.
SET_ASIDE_TOPICS = ("interest", "trade"), ("grain", "crude"), ("earn", "acq")
_OTHER_MIX = {"earn": 600, "acq": 600, "grain": 400, "crude": 400, "trade": 300, "ship": 100}

ABLATIONS = {
    "everything": Design(),
    "no segments": Design(detect=False),
    "weights in place of the joint fit": Design(relate=False),
    "no latent or radial features": Design(nonlinear=False),
    "no trend": Design(trend=False),
    "no vote": Design(vote=False),
}
LOCAL_ABLATIONS = {
    "everything": Design(),
    "no trees": Design(trees=False),
    "no neighbours": Design(neighbours=False),
    "no voter sees time": Design(time=False),
    "SVMs alone": Design(trees=False, neighbours=False),
}


class Ablated(DriftClassifier):
    """DriftClassifier with some of its parts turned off."""

    def __init__(self, design: Design = Design()):  # noqa: B008 (it is immutable)
        super().__init__()
        self.design = design

    @property
    def _design(self) -> Design:  # type: ignore[override]
        return self.design


def two_topics(topics: tuple[str, str], first: Sequence[float], name: str) -> Scenario:
    """Give the first topic this relevance in each batch, and the second the rest."""
    relevance = {topics[0]: list(first), topics[1]: [1 - share for share in first]}
    scenario = Scenario(relevance, name=name)
    return scenario if set(topics) <= set(scenario.sizes) else replace(scenario, sizes=_OTHER_MIX)


def schedules(runs: int, seed: int, topics: tuple[str, str] = PAPER_TOPICS) -> list[TopicStream]:
    """Draw runs of the schedules A, B and C for two topics."""
    firsts = {name: Scenario.from_paper(name).relevance[PAPER_TOPICS[0]] for name in "ABC"}
    return [
        two_topics(topics, first, name).stream(run)
        for name, first in firsts.items()
        for run in seeds(runs, seed)
    ]


def contest(streams: Sequence[TopicStream]) -> tuple[Result, pd.DataFrame]:
    """Run the strategies and DriftClassifier, and return :func:`above_floor` too."""
    result = evaluate(line_up() | {OURS: DriftClassifier()}, streams)
    return result, above_floor(result, streams)


def above_floor(result: Result, streams: Sequence[TopicStream]) -> pd.DataFrame:
    """Return the errors and the floor in percent, and each learner's mean excess over it."""
    table = error_table(result)
    floors = pd.Series([100 * s.floor().mean() for s in streams], [s.name for s in streams])
    table.loc["floor"] = floors.groupby(level=0).mean()
    table["above floor"] = (table - table.loc["floor"]).mean(axis="columns")
    return table


def lead(table: pd.DataFrame) -> dict[str, Any]:
    """Set DriftClassifier's excess over the floor against that of the best strategy."""
    strategies = table.filter(PAPER_STRATEGIES, axis="index")
    rival = strategies["above floor"].idxmin()
    theirs, ours = table.loc[rival, "above floor"], table.loc[OURS, "above floor"]
    beaten = [name for name in "ABC" if strategies[name].min() < table.loc[OURS, name]]
    return {
        "best strategy": rival.replace("_", " "),
        "its excess": theirs,
        "our excess": ours,
        "cut": 1 - ours / theirs,
        "beaten in": ", ".join(beaten) or "none",
    }


def paired_lead(result: Result) -> Interval:
    """Return the lead in points over the best strategy, with each run's streams averaged."""
    errors = 100 * result.runs().pivot_table("error", "run", "learner")
    return interval(errors[errors.filter(PAPER_STRATEGIES).mean().idxmin()] - errors[OURS])


def other_topics(runs: int, seed: int) -> pd.DataFrame:
    """Return :func:`lead` for each pair of topics that was set aside."""
    leads = {
        " to ".join(topics): lead(contest(schedules(runs, seed, topics))[1])
        for topics in SET_ASIDE_TOPICS
    }
    return pd.DataFrame.from_dict(leads, orient="index").rename_axis("topics")


def ablation(runs: int, seed: int) -> pd.DataFrame:
    """Return errors in percent with each part turned off, on short stretches with changes."""
    texts = [stream[5:15] for stream in schedules(runs, seed) if stream.name != "A"]
    planes = [hyperplane("additive", run, n_changes=3) for run in seeds(runs, seed)]
    learners = {name: Ablated(design) for name, design in ABLATIONS.items()}
    table = error_table(evaluate(learners, [*texts, *planes])).rename_axis(None)
    return table.rename(columns={"additive": "hyperplane"})


def learn(stream: Stream) -> DriftClassifier:
    model = DriftClassifier()
    for batch in stream:
        model.partial_fit(batch.X, batch.y)
    return model


def without_drift(runs: int, seed: int) -> tuple[Interval, int, int]:
    """Return :func:`false_alarms` for a reader who wants trade stories throughout."""
    still = two_topics(PAPER_TOPICS, [1.0] * 20, "no drift")
    return false_alarms(DriftClassifier(), [still.stream(run) for run in seeds(runs, seed)])


def false_alarms(learner: DriftClassifier, streams: Sequence[Stream]) -> tuple[Interval, int, int]:
    """Return its error minus full memory's in points, the changes reported, and the steps."""
    behind, alarms, steps = [], 0, 0
    for stream in streams:
        model, errors = clone(learner), []
        for past, batch in zip(stream, stream[1:], strict=False):
            errors.append(np.mean(model.partial_fit(past.X, past.y).predict(batch.X) != batch.y))
        full_memory = evaluate(DriftSVM("full_memory"), stream).summary()["error"][0]
        behind.append(100 * (np.mean(errors) - full_memory))
        alarms, steps = alarms + len(model.changes_), steps + len(errors)
    return interval(behind), alarms, steps


def shifts_found(streams: Sequence[TopicStream]) -> tuple[int, int]:
    """Count the shifts of A and C reported at their own batch as soon as it is learned, and all."""
    found = total = 0
    for stream in streams:
        if stream.name != "B":
            model = learn(stream[: stream.changes[-1] + 1])
            prompt = {change.batch for change in model.changes_ if change.noticed == change.batch}
            found, total = found + len(prompt & set(stream.changes)), total + len(stream.changes)
    return found, total


def changes_table(model: DriftClassifier, n_words: int = 6) -> pd.DataFrame:
    rows = [
        {
            "batch": change.batch,
            "concept": "new" if change.returns_to is None else f"as in batch {change.returns_to}",
            "gained": ", ".join(str(word) for word, _, _ in change.gained[:n_words]),
            "lost": ", ".join(str(word) for word, _, _ in change.lost[:n_words]),
        }
        for change in model.changes_
    ]
    return pd.DataFrame(rows, columns=["batch", "concept", "gained", "lost"])


def error_table(result: Result) -> pd.DataFrame:
    """Return the error in percent, with a row per learner and a column per stream."""
    table = result.summary().pivot_table("error", "learner", "stream", sort=False)
    return 100 * table.rename_axis(columns=None)
