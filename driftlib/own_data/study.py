"""Run the learners over a user's stream, and put what happened into tables and words."""

import textwrap
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.exceptions import ConvergenceWarning

from driftlib._utils.cells import counted, listing, quoted
from driftlib._utils.checks import check_choice, check_integer
from driftlib.evaluation import Result, evaluate
from driftlib.learners.drift_classifier import DriftClassifier
from driftlib.own_data import ageing
from driftlib.own_data.files.reader import FileStream
from driftlib.own_data.files.times import lacks_year
from driftlib.own_data.line_up import check_size, full_name, line_up
from driftlib.own_data.ranking import WORDS, Classes, choose_classes, for_reading, rank, winner

STRONG_EVIDENCE = 15  # a change is reported from 6
_MOST_PRINTED_CHANGES = 8
_SHOWN_FEATURES = 6
_CHANCE = 0.001
_RARE_ODDS = 0.1  # below these, missing a whole class hardly shows in the error


@dataclass
class Study:
    """What :func:`study` found. ``print`` gives it as text."""

    stream: FileStream
    result: Result
    scores: pd.DataFrame
    facts: dict[str, str]
    notes: list[str]
    metric: str
    classes: Classes

    def __post_init__(self) -> None:
        [self.model] = self.result.learners["DriftClassifier"]
        self.starts = _starts(self.stream)  # of the batches
        self.changes = _change_table(self.model, self.stream, self.starts)
        self.strongest = self.changes.nlargest(_MOST_PRINTED_CHANGES, "evidence").sort_index()

    @cached_property
    def ages(self) -> pd.DataFrame:
        # The same model has had its say in the notes, as `retrained`.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return ageing.by_age(self.stream, self.metric, self.classes.about)

    @property
    def verdict(self) -> str:
        n_strong = sum(self.changes["evidence"] >= STRONG_EVIDENCE)
        return ageing.verdict(self.ages, self.metric, n_strong, self.model.drifts_constantly_)

    @property
    def winner(self) -> str:
        text = winner(self.scores, self.metric)
        sizes = _labels(self.stream).value_counts().to_dict()
        if self.metric != "error" or sizes[self.classes.rare] >= _RARE_ODDS * max(sizes.values()):
            return text
        learner, found = self.scores[["learner", "rare_recall"]].iloc[0]
        return (
            f"{text} Error says little about the rare class, of which {full_name(learner)} finds "
            f"{found:.1%}; the metric f1 or average_precision (--metric) ranks by it."
        )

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
        [retrained] = self.result.learners["retrained"]
        return (
            f"behind: distance to the best {WORDS[self.metric]}, ± margin at 95%. retrained is "
            "scikit-learn's usual model, trained anew on all history whenever that has grown by "
            f"{retrained.growth:.0%}. trained_once is DriftClassifier with only the first labels, "
            "so its gap is not all drift. The baselines majority and last_label ignore the inputs."
        )

    @property
    def age_legend(self) -> str:
        return (
            f"The {WORDS[self.metric]} of fresh and of aged models on the same rows. Each is "
            "scikit-learn's usual model, frozen after learning a third of the labels. loss: how "
            f"much worse the aged ones are, ± margin at {ageing.LEVEL:.0%}."
        )

    @property
    def preamble(self) -> str:
        """How the file was read, and how the learners were set."""
        facts = [f"{name}: {fact}" for name, fact in self.facts.items()]
        return _wrapped([*facts, *(f"- {note}" for note in self.notes)])

    def __str__(self) -> str:
        def shown(table: pd.DataFrame, legend: str) -> list[str]:
            look = {"index": False, "float_format": "{:.1%}".format, "sparsify": False}
            return [table.to_string(na_rep="-", **look), _wrapped([legend])] if len(table) else []

        changes = ["Possible sudden changes, with the shifts in DriftClassifier's weights:"]
        for change in self.strongest.itertuples():
            changes.append(
                f"- Batch {change.batch} ({change.start}), {change.concept}; "
                f"{strength(change.evidence)} evidence"
            )
            changes += [f"  gained: {change.gained}", f"  lost: {change.lost}"]
        if more := len(self.changes) - len(self.strongest):
            changes.append(f"--report also lists {more} with less evidence.")
        paragraphs = [
            self.preamble,
            *shown(for_reading(self.scores, self.classes, self.metric), self.legend),
            textwrap.fill(self.winner, 100),
            *shown(self.ages, self.age_legend),
            textwrap.fill(self.verdict, 100),
        ]
        return "\n\n".join([*paragraphs, _wrapped(changes)] if len(self.changes) else paragraphs)


def strength(evidence: float) -> str:
    return "strong" if evidence >= STRONG_EVIDENCE else "weak"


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
        Run only these, beside those that always run.
    seed : int
        For the learners that draw random numbers.
    progress : bool
        Show a bar.
    own : dict of estimators by name, optional
        More learners to compare.
    label_delay : int
        Labels arrive this many batches late.
    metric : {"error", "f1", "balanced_accuracy", "average_precision", "roc_auc"}
        What the learners are ranked by.
    about : optional
        The class that F1 and average precision are about; by default the rarest.
    """
    metric = metric.lower().replace("-", "_")
    check_choice("metric", metric, WORDS)
    check_integer("seed", seed, minimum=0)
    counts = _labels(stream).value_counts()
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
    models, notes = line_up(stream, len(counts), learners, seed)
    if taken := {*models} & {*(own or ())}:
        raise ValueError(f"A learner is already called {listing(taken)}; give yours another name.")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        result = evaluate(
            {**models, **(own or {})},
            stream,
            label_delay=label_delay,
            progress=progress,
            keep_learners=True,
            keep_scores=True,
        )
    scored = {learner: rows for (_, learner, _), rows in result.scored.items()}
    classes = choose_classes(scored["majority"], about)
    scores, facts = rank(scored, classes, metric), _facts(stream, len(scored["majority"].truth))
    if label_delay:
        notes.append(f"Labels arrive {counted(label_delay, 'batch')} late.")
    notes += dict.fromkeys(f"A learner warned: {warning.message}" for warning in caught)
    notes += _runs_of_labels(_labels(stream), scores["error"].min())
    return Study(stream, result, scores, facts, [*stream.notes, *notes], metric, classes)


def _labels(stream: FileStream) -> pd.Series:
    return pd.Series(np.concatenate([y[told] for _, y, told in stream]).tolist())


def _runs_of_labels(labels: pd.Series, best_error: float) -> list[str]:
    """Say so if, beyond chance, labels come in runs that beat every learner."""
    flips, pairs = (labels != labels.shift()).sum() - 1, len(labels) - 1
    shuffled = 1 - (labels.value_counts(normalize=True) ** 2).sum()
    if stats.binom.cdf(flips, pairs, min(shuffled, best_error)) > _CHANCE:
        return []
    return [
        f"Only {flips / pairs:.1%} of the labels differ from the one before. If labels arrive one "
        "by one, repeating the last beats every learner here. If the file is sorted by label, "
        "pass --time."
    ]


def _facts(stream: FileStream, n_scored: int) -> dict[str, str]:
    shares, kinds = _labels(stream).value_counts(normalize=True), pd.Series(stream.columns)
    largest = ", ".join(f"{quoted(name)} {share:.1%}" for name, share in shares.head(6).items())
    return {
        "File": stream.name,
        "Rows": f"{len(stream.times):,} in {len(stream):,} batches; {n_scored:,} scored, as the "
        "first labels only train",
        "Label": f"{quoted(stream.label)} with {largest}{', …' if len(shares) > 6 else ''}",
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
        by_class: dict[Any, list[str]] = {}
        for feature, label, shift in moved[:_SHOWN_FEATURES]:
            name = stream.feature_names[feature] if stream.feature_names else feature
            by_class.setdefault(label, []).append(f"{name} {shift:+.2f}")
        lists = (f"for {quoted(label)}: {', '.join(it)}" for label, it in by_class.items())
        return "; ".join(lists) or "nothing stands out"

    rows = []
    for change in model.changes_:
        batch, back = learned[change.batch], change.returns_to
        concept = "new concept" if back is None else f"return to batch {learned[back]}"
        moved = names(change.gained), names(change.lost)
        rows.append((batch, starts[batch], concept, change.evidence, *moved))
    table = pd.DataFrame(rows, columns=["batch", "start", "concept", "evidence", "gained", "lost"])
    return table.astype({"batch": int, "evidence": float})
