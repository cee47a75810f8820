"""Run the learners over a user's stream, and put what happened into tables and words."""

import textwrap
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline

from driftlib._utils.cells import counted, listing, quoted
from driftlib._utils.checks import check_choice, check_integer
from driftlib.evaluation import Result, evaluate
from driftlib.learners.drift_classifier import DriftClassifier
from driftlib.own_data.files.reader import FileStream
from driftlib.own_data.files.times import lacks_year
from driftlib.own_data.line_up import TRAINED_ONCE, check_size, full_name, rivals
from driftlib.own_data.ranking import (
    WORDS,
    Classes,
    choose_classes,
    cost_of_drift,
    for_reading,
    rank,
    verdict,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PRINTED_CHANGES = 8
_CHANCE = 0.001
_RARE_ODDS = 0.1  # below these, missing a whole class hardly shows in the error

_SHOWN_FEATURES = 6


@dataclass
class Study:
    """What :func:`study` found. ``print`` gives it as text."""

    stream: FileStream
    result: Result
    scores: pd.DataFrame
    notes: list[str]
    metric: str
    classes: Classes
    STRONG_EVIDENCE: ClassVar[int] = 15  # a change is reported from 6

    def __post_init__(self) -> None:
        [model] = self.result.learners["DriftClassifier"]
        self.starts = _starts(self.stream)  # of the batches
        self.changes = _change_table(model, self.stream, self.starts)
        self.facts = _facts(self.stream, self.classes, self.result)
        self.drifts_constantly = model.drifts_constantly_

    @property
    def verdict(self) -> str:
        sentences = [verdict(self.scores, self.metric)]
        if self.metric == "error" and self.classes.odds < _RARE_ODDS:
            learner, found = self.scores[["learner", "rare_recall"]].iloc[0]
            learner = full_name(learner)
            sentences.append(
                f"Error says little about the rare class, of which {learner} finds {found:.1%}; "
                "the metric f1 or average_precision (--metric) ranks by it."
            )
        sentences.append(cost_of_drift(self.result))
        if self.drifts_constantly:
            sentences.append("The stream drifts all the time, so single changes mean little.")
        return " ".join(sentences)

    @property
    def table(self) -> pd.DataFrame:
        """The ``scores`` that matter for the metric, under headers that name their class."""
        table = for_reading(self.scores, self.classes, self.metric)
        table = table.set_axis([" ".join(parts).strip() for parts in table.columns], axis=1)
        # In a download, a plain "behind" or "margin" is always the error's.
        others = {it: f"{it} in {WORDS[self.metric]}" for it in ("behind", "margin")}
        return table if self.metric == "error" else table.rename(columns=others)

    @property
    def legend(self) -> str:
        spread = "spread: standard deviation over batches. " if self.metric == "error" else ""
        return f"{spread}behind: distance to the best {WORDS[self.metric]}, ± margin at 95%."

    @classmethod
    def strength(cls, evidence: float) -> str:
        return "strong" if evidence >= cls.STRONG_EVIDENCE else "weak"

    @property
    def strongest_changes(self) -> pd.DataFrame:
        return self.changes.nlargest(_MOST_PRINTED_CHANGES, "evidence").sort_index()

    def plot_errors(self, also: Iterable[str] = ()) -> "Figure":
        from driftlib.own_data import plots  # matplotlib is slow to import

        ranked, changes = self.scores["learner"].tolist(), self.strongest_changes["batch"].tolist()
        return plots.plot_errors(self.result, ranked, also, self.starts, changes)

    def plot_weights(self) -> "Figure":
        from driftlib.own_data import plots

        sizes = np.array([batch.labeled.sum() for batch in self.stream])
        return plots.plot_weights(self.result, self.scores["learner"].tolist(), sizes)

    @property
    def preamble(self) -> str:
        """How the file was read, and how the learners were set."""
        facts = [f"{name}: {fact}" for name, fact in self.facts.items()]
        return _wrapped([*facts, *(f"- {note}" for note in self.notes)])

    def __str__(self) -> str:
        table = for_reading(self.scores, self.classes, self.metric).to_string(
            index=False, float_format="{:.1%}".format, na_rep="-", sparsify=False
        )
        legend = (
            f"{self.legend} The baselines majority and last_label ignore the inputs; "
            f"{TRAINED_ONCE} is DriftClassifier, never retrained."
        )
        count = counted(len(self.changes), "change") if len(self.changes) else "no change"
        changes = [f"DriftClassifier found {count} of concept."]
        if len(self.changes) > _MOST_PRINTED_CHANGES:
            changes[0] += " These have the most evidence; --report lists them all."
        for change in self.strongest_changes.itertuples():
            changes.append(
                f"- Batch {change.batch} ({change.start}), {change.concept}; "
                f"{self.strength(change.evidence)} evidence"
            )
            changes += [f"  gained: {change.gained}", f"  lost: {change.lost}"]
        return "\n\n".join(
            [
                self.preamble,
                table,
                _wrapped([legend]),
                textwrap.fill(self.verdict, 100),
                _wrapped(changes),
            ]
        )


def study(
    stream: FileStream,
    learners: Sequence[str] = (),
    seed: int = 0,
    progress: bool = False,
    own: Mapping[str, Any] | None = None,
    label_delay: int = 0,
    *,
    metric: str = "error",
    about: Any = None,
) -> Study:
    """Compare learners and baselines on a stream from ``read_stream``.

    Parameters
    ----------
    stream : FileStream
    learners : list of str
        Run only these, beside DriftClassifier and the baselines.
    seed : int
        For the learners that draw random numbers.
    progress : bool
        Show a bar.
    own : dict of estimators by name, optional
        More learners to compare.
    label_delay : int
        Labels arrive this many batches late.
    metric : {"error", "f1", "balanced_accuracy", "average_precision"}
        What the learners are ranked by.
    about : optional
        The class that F1 and average precision are about; by default the rarest.
    """
    metric = metric.lower().replace("-", "_")
    check_choice("metric", metric, WORDS)
    check_integer("seed", seed, minimum=0)
    labels = np.concatenate([batch.y[batch.labeled] for batch in stream])
    counts = pd.Series(labels.tolist()).value_counts()
    check_size(stream, len(counts))
    if len(counts) < 2:
        raise ValueError(
            f"The label {quoted(stream.label)} is always {quoted(counts.index[0])}. "
            "Pass another --label."
        )
    if about is not None and about not in counts.index.tolist():
        raise ValueError(f"There is no class {quoted(about)}, only {listing(counts.index)}.")
    if sum(batch.labeled.any() for batch in stream) < 2:
        raise ValueError(
            "All labels are in one batch, so nothing is left to test on. "
            "Pass a smaller --batch-size or a shorter --every."
        )
    others, notes = rivals(stream, len(counts), learners, seed)
    kinds = stream.columns if isinstance(stream[0].X, pd.DataFrame) else None
    others[TRAINED_ONCE] = make_pipeline(DriftClassifier(columns=kinds))  # it has no partial_fit
    if taken := {"DriftClassifier", *others} & {*(own or ())}:
        raise ValueError(f"A learner is already called {listing(taken)}; give yours another name.")
    others |= own or {}
    positive = max(counts.index.tolist())  # True, 1 or "yes"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        result = evaluate(
            {"DriftClassifier": DriftClassifier()} | others,
            stream,
            positive,
            label_delay=label_delay,
            progress=progress,
            keep_learners=True,
            keep_scores=True,
        )
    if label_delay:
        notes.append(f"Labels arrive {counted(label_delay, 'batch')} late.")
    notes += dict.fromkeys(f"A learner warned: {warning.message}" for warning in caught)
    classes = choose_classes(result, about)
    scores = rank(result, classes, metric)
    notes += _runs_of_labels(labels, counts, scores["error"].min())
    return Study(stream, result, scores, [*stream.notes, *notes], metric, classes)


def _runs_of_labels(labels: np.ndarray, counts: pd.Series, best_error: float) -> list[str]:
    """Say so if, beyond chance, labels come in runs that beat every learner."""
    flips, pairs = int(np.sum(labels[1:] != labels[:-1])), len(labels) - 1
    shuffled = 1 - ((counts / counts.sum()) ** 2).sum()
    if stats.binom.cdf(flips, pairs, min(shuffled, best_error)) > _CHANCE:
        return []
    return [
        f"Only {flips / pairs:.1%} of the labels differ from the one before. If labels arrive one "
        "by one, repeating the last beats every learner here. If the file is sorted by label, "
        "pass --time."
    ]


def _facts(stream: FileStream, classes: Classes, result: Result) -> dict[str, str]:
    counts = pd.Series([label for _, y, told in stream for label in y[told]]).value_counts()
    rows = sum(len(batch.y) for batch in stream)
    scored = result.batches.groupby("batch")["size"].first().sum()
    shares = [f"{quoted(name)} {count / counts.sum():.1%}" for name, count in counts[:6].items()]
    if len(counts) > len(shares):
        shares.append("…")
    kinds = pd.Series(stream.columns)
    return {
        "File": stream.name,
        "Rows": f"{rows:,} in {len(stream):,} batches; {scored:,} scored, as the first labels "
        "only train",
        "Label": f"{quoted(stream.label)} with {', '.join(shares)}; "
        f"F1 and average precision are for {quoted(classes.about)}; a word or column that gained "
        f"weight in a change now speaks more for {quoted(classes.positive)}",
        "Inputs": "; ".join(
            f"{kind} {listing(group.index)}" for kind, group in kinds.groupby(kinds)
        ),
    }


def _starts(stream: FileStream) -> list[str]:
    """Name each batch's start, as coarsely as tells them apart."""
    starts = pd.Index(stream.starts)
    if not isinstance(starts, pd.DatetimeIndex):
        prefix = "row " if stream.time is None else ""
        return [f"{prefix}{start:.12g}" for start in starts]
    day = "%b-%d" if lacks_year(starts) else "%Y-%m-%d"
    return starts.strftime(day if starts.normalize().is_unique else f"{day} %H:%M").tolist()


def _wrapped(lines: list[str]) -> str:
    wrapper = textwrap.TextWrapper(100, subsequent_indent="    ", break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, lines))


def _change_table(model: DriftClassifier, stream: FileStream, starts: list[str]) -> pd.DataFrame:
    """Return a row per change, numbered by the stream's batches, unlabelled ones included."""
    learned = [index for index, batch in enumerate(stream) if batch.labeled.any()]

    def names(moved: tuple) -> str:
        return ", ".join(
            (stream.feature_names[feature] if stream.feature_names else feature)
            + (f" (for {label})" if len(model.classes_) > 2 else "")
            for feature, label, _ in moved[:_SHOWN_FEATURES]
        )

    rows = []
    for change in model.changes_:
        batch, back = learned[change.batch], change.returns_to
        concept = "new concept" if back is None else f"return to batch {learned[back]}"
        moved = names(change.gained), names(change.lost)
        rows.append((batch, starts[batch], concept, change.evidence, *moved))
    table = pd.DataFrame(rows, columns=["batch", "start", "concept", "evidence", "gained", "lost"])
    return table.astype({"batch": int, "evidence": float})
