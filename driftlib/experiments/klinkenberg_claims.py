"""The empirical claims of Klinkenberg and Rüping's sections 4 to 6, each as a range.

"Better" means by more than 0. "Clearly", "considerably" and "seriously" mean by more than one point
of error, and "similar" or "as well" by less. "Almost all" and "reliably" mean more than 90%.
Errors are means over scenarios A, B and C unless the quantity names one.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from driftlib.experiments.table1 import PAPER_STRATEGIES, published_table1
from driftlib.experiments.verdicts import NEGLIGIBLE, Claim

WEIGHTING = ("global_weights", "local_weights")
SELECTION = ("adaptive_window", "batch_selection")
BEFORE_SHIFT = range(1, 10)
# The three batches before each scenario first changes, and the first three that follow a labelled
# batch of its final concept.
AROUND_DRIFT = {
    "A": (range(7, 10), range(11, 14)),
    "B": (range(5, 8), range(13, 16)),
    "C": (range(6, 9), range(12, 15)),
}


@dataclass(frozen=True)
class Evidence:
    """What the claims are judged by, all in percent."""

    errors: pd.DataFrame  # a row per stream, learner, run and batch, with its error
    probes: pd.DataFrame  # a row per run, and a column per measurement outside the streams

    def error(
        self,
        learners: str | Sequence[str],
        streams: Iterable[str] = "ABC",
        batches: Iterable[int] | None = None,
    ) -> pd.Series:
        """Return each run's mean error over these learners, streams and batches."""
        names, rows = [learners] if isinstance(learners, str) else learners, self.errors
        rows = rows[rows["learner"].isin(names) & rows["stream"].isin(list(streams))]
        rows = rows if batches is None else rows[rows["batch"].isin(list(batches))]
        return rows.groupby("run")["error"].mean()


Measure = Callable[[Evidence], pd.Series]


def _gap(first: Any, second: Any, *where: Any) -> Measure:
    return lambda evidence: evidence.error(first, *where) - evidence.error(second, *where)


def _lead(learner: str, rivals: Iterable[str], streams: str = "ABC") -> Measure:
    """The lead over the rival of the lowest mean; the best rival of each run would be unfair."""

    def measure(evidence: Evidence) -> pd.Series:
        errors = [evidence.error(rival, streams) for rival in rivals if rival != learner]
        return min(errors, key=lambda runs: runs.mean()) - evidence.error(learner, streams)

    return measure


def _probe(name: str, minus: str | None = None) -> Measure:
    return lambda evidence: evidence.probes[name] - (evidence.probes[minus] if minus else 0)


def _recovery(learners: str | Sequence[str], scenarios: str) -> Measure:
    def measure(evidence: Evidence) -> pd.Series:
        rises = [
            evidence.error(learners, name, after) - evidence.error(learners, name, before)
            for name, (before, after) in AROUND_DRIFT.items()
            if name in scenarios
        ]
        return pd.concat(rises, axis=1).mean(axis=1)

    return measure


def _in_table1(claim: Claim) -> Claim:
    """Add the paper's figure, by measuring its Table 1 as we measure our runs."""
    table = published_table1().rename(columns={"scenario": "stream", "strategy": "learner"})
    evidence = Evidence(table.assign(run=0, error=100 * table["error"]), pd.DataFrame())
    return replace(claim, paper=float(pd.Series(claim.measure(evidence)).item()))


# fmt: off
_METHODS = (
    Claim("xi-alpha", "4", "ξα is a good estimate of the leave-one-out error.",
          "ξα − exact, on the newest of five batches",
          _probe("xi_alpha", "leave_one_out"), above=-NEGLIGIBLE, below=NEGLIGIBLE),
    Claim("separable", "4.3", "Classes of text are linearly separable.",
          "training error on five batches", _probe("training"), below=NEGLIGIBLE),
    Claim("several-topics", "4.3, 4.5", "Several topics are as easy to separate as one.",
          "two topics together − the harder one alone",
          _probe("two_topics", "one_topic"), below=NEGLIGIBLE),
    Claim("small-sample", "4.3", "Without drift, a small sample gives an error below 10%.",
          "no memory, A, before the shift",
          lambda evidence: evidence.error("no_memory", "A", BEFORE_SHIFT), below=10),
    Claim("shift-hurts", "4.3", "A change makes almost all stories of its topics wrong.",
          "error on the two topics in the batch of the shift", _probe("changed_topics"), above=90),
    Claim("transduction", "4.4", "With few labels, transduction helps considerably.",
          "inductive − transductive, A, 10% of labels",
          _gap("inductive", "two windows", ["few labels"]), above=NEGLIGIBLE),
    Claim("few-labels", "4.4", "Transduction helps most where labels are few.",
          "its gain with 26 labels − with 260, without drift",
          _probe("gain_few_labels", "gain_many_labels"), above=0),
    Claim("stale-rows", "4.4", "Stale examples help as unlabelled ones, in a window of their own.",
          "one window − two windows, A, 10% of labels",
          _gap("one window", "two windows", ["few labels"]), above=0),
    Claim("any-rule", "4.5", "A rule per cluster helps, with a story marked if any rule fires.",
          "one window − any rule fires, staggered topics",
          _gap("one window", "any rule fires", ["staggered"]), above=0),
    Claim("clusters", "4.5", "Learning each cluster apart helps when topics change apart.",
          "one window − routing, staggered topics",
          _gap("one window", "routing", ["staggered"]), above=0),
    Claim("cluster-quality", "4.5", "The gain depends largely on the quality of the clusters.",
          "routing − true topics, staggered topics",
          _gap("routing", "true topics", ["staggered"]), above=NEGLIGIBLE),
    Claim("capacity", "5.1", "C = 1000 is as good as 1, 10 or 100.",
          "best other C − C = 1000, batch selection, A",
          _lead("batch_selection", ("C=1", "C=10", "C=100"), "A"), above=-NEGLIGIBLE),
)

_RANKINGS = (
    Claim("fixed-best", "5.2", "Of the three fixed rules, the fixed window is best in general.",
          "best of full and no memory − fixed window",
          _lead("fixed_window", ("full_memory", "no_memory")), above=0),
    Claim("global-beats-fixed", "5.2", "Global weights beat the fixed rules.",
          "best fixed rule − global weights",
          _lead("global_weights", PAPER_STRATEGIES[:3]), above=0),
    Claim("local-beats-fixed", "5.2", "Local weights beat the fixed rules.",
          "best fixed rule − local weights", _lead("local_weights", PAPER_STRATEGIES[:3]), above=0),
    Claim("weights-alike", "5.2", "The two weighting schemes give very similar results.",
          "global − local weights, A",
          _gap(*WEIGHTING, "A"), above=-NEGLIGIBLE, below=NEGLIGIBLE),
    Claim("selection-beats-fixed", "5.2", "Selecting examples clearly beats the fixed rules.",
          "fixed window − mean of the two selection strategies",
          _gap("fixed_window", SELECTION), above=NEGLIGIBLE),
    Claim("selection-clearly", "5.2", "Selecting examples clearly beats weighting them.",
          "mean of weighting − mean of selection", _gap(WEIGHTING, SELECTION), above=NEGLIGIBLE),
    Claim("batches-beat-window", "5.2", "Batch selection beats the adaptive window.",
          "adaptive window − batch selection", _gap(*SELECTION), above=0),
    Claim("concept-returns", "5.2", "Batch selection beats the window when a concept returns.",
          "adaptive window − batch selection, C", _gap(*SELECTION, "C"), above=0),
    *(
        Claim(f"lowest-{name}", "5.2", f"Batch selection has the lowest error: scenario {name}.",
              f"best other strategy − batch selection, {name}",
              _lead("batch_selection", PAPER_STRATEGIES, name), above=0)
        for name in "ABC"
    ),
    Claim("selection-better", "6", "Selecting examples works better than weighting them.",
          "mean of weighting − mean of selection", _gap(WEIGHTING, SELECTION), above=0),
    Claim("grades-useless", "6", "Graded weights add nothing to keeping or dropping a batch.",
          "batch selection − local weights",
          _gap("batch_selection", "local_weights"), below=NEGLIGIBLE),
)

_BEHAVIOUR = (
    Claim("full-before-drift", "5.2", "Until the concept changes, full memory is best.",
          "fixed window − full memory, A, before the shift",
          _gap("fixed_window", "full_memory", "A", BEFORE_SHIFT), above=0),
    Claim("none-recovers", "5.2", "After a shift, no memory is soon back at its earlier error.",
          "three batches after − three before, A", _recovery("no_memory", "A"), below=NEGLIGIBLE),
    Claim("fixed-slower", "5.2", "The fixed window takes longer to recover than no memory.",
          "fixed window − no memory, A, batches 11 and 12",
          _gap("fixed_window", "no_memory", "A", (11, 12)), above=0),
    Claim("fixed-ends-lower", "5.2", "The fixed window then settles below no memory.",
          "no memory − fixed window, A, from batch 13",
          _gap("no_memory", "fixed_window", "A", range(13, 20)), above=0),
    Claim("full-stays-high", "5.2", "Nine batches on, full memory has three times their error.",
          "full memory − 3 × mean of no memory and fixed window, A, batch 19",
          lambda evidence: evidence.error("full_memory", "A", [19])
          - 3 * evidence.error(("no_memory", "fixed_window"), "A", [19]), above=0),
    Claim("no-pattern", "5.2", "The chosen decay shows no pattern related to drift.",
          "exp(−λ) in %, A, steps 7 to 9 − steps 10 to 12",
          _probe("decay_before", "decay_after"), above=-10, below=10),
    Claim("sigmoid", "5.2", "Sigmoid weights do as exponential ones do.",
          "sigmoid − global weights, A",
          _gap("sigmoid_weights", "global_weights", "A"), above=-NEGLIGIBLE, below=NEGLIGIBLE),
    Claim("selection-recovers", "5.2", "Both selection strategies soon regain their earlier error.",
          "three batches after − three before", _recovery(SELECTION, "ABC"), below=NEGLIGIBLE),
    Claim("outliers", "5.2", "A few outdated examples hurt seriously, even at a low weight.",
          "five batches and a stale one of weight 0.01 − the five alone",
          _probe("with_stale", "without_stale"), above=NEGLIGIBLE),
    Claim("right-batches", "5.2", "Batch selection reliably finds the useful batches.",
          "% of its choices that match the true concept, A and C",
          _probe("right_choices"), above=90),
)
# fmt: on

CLAIMS = (*_METHODS, *map(_in_table1, _RANKINGS), *_BEHAVIOUR)
