"""Label the rows of a file with a saved model, and say if they are unlike those it knows."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import stats

from driftlib._rows.containers import n_rows, take
from driftlib._rows.schema import missing
from driftlib._rows.store import NewRows, Rows
from driftlib._utils.cells import clean, listing, quoted
from driftlib.own_data.files.labels import meaning
from driftlib.own_data.filter import Filter
from driftlib.text import WordCounts

_CLEARLY_RARER = 2  # times; any closer, and the next update could turn the threshold round

_SAMPLE_ROWS = 2_000
_RECENT_LABELS = 1_000
_EXCESS = 0.2  # of a share over the expected one; less is ordinary change
_ODDS_RATIO = 3.0
_CHANCE = 1e-4


def predict(
    file: Path,
    path: Path,
    options: dict[str, Any],
    keep: Sequence[str] = (),
    threshold: str | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each row of the file, in its order, and notes."""
    saved = Filter.load(path)
    model, layout = saved.model, saved.layout.with_options(options)
    rule = None if threshold is None else Threshold.read(threshold, model)
    table = layout.open(file, *keep)
    table.restore_blank_rows()
    is_empty = not len(table.lines)
    kept = table.find_all(keep) if table.columns else keep
    has_probabilities = hasattr(model, "predict_proba")
    names = [
        f"probability_{label}" for label in layout.spelled(model.classes_) if has_probabilities
    ]
    if clashing := {"prediction", *names} & {*kept}:
        raise ValueError(f"The output has its own column {listing(clashing)}; rename the file's.")
    if is_empty:
        nothing = pd.DataFrame(columns=[*kept, "prediction", *names])
        return nothing, [f"Warning: {file.name} has no rows."]

    output = pd.DataFrame({name: [*map(_as_written, table.columns[name])] for name in kept})
    X = saved.as_learned(layout.read_inputs(table))
    scores = saved.answers(X, "predict_proba" if has_probabilities else "predict")
    labels = model.classes_[scores.argmax(axis=1)] if has_probabilities else scores
    if rule:  # on the probabilities as they are written, so that the columns agree
        labels = model.classes_[rule.choose(scores.round(6))]
        table.notes.append(
            f"{quoted(model.classes_[rule.place])} is predicted where its probability is at least "
            f"{rule.probability:g}."
        )
    output["prediction"] = layout.spelled(labels)
    if has_probabilities:
        output[names] = scores.round(6)
    shares = unusual_shares(model, labels, scores if has_probabilities else None)
    alarms = [*unfamiliar(model, X), *shares]
    return output, table.notes + [f"Warning: {alarm}" for alarm in alarms]


def _as_written(cell: Any) -> str:
    """A kept id must still match its original, so text is not tidied."""
    return cell.encode(errors="replace").decode() if isinstance(cell, str) else clean(cell)


class Threshold(NamedTuple):
    place: int  # in the model's classes_
    probability: float

    @classmethod
    def read(cls, text: str, model: Any) -> Self:
        """Read ``P`` or ``CLASS=P``."""
        name, _, number = text.rpartition("=")
        try:
            probability = float(number)
        except ValueError:
            probability = np.nan
        if not 0 <= probability <= 1:
            raise ValueError(
                "--threshold takes a probability from 0 to 1, such as 0.2 or fraud=0.2, "
                f"not {quoted(text)}."
            )
        if not hasattr(model, "predict_proba"):
            raise ValueError(
                f"--threshold needs probabilities, which this {type(model).__name__} does not "
                "give. Train with --learner DriftClassifier."
            )
        if len(model.classes_) < 2:
            raise ValueError("--threshold needs two classes, and the model has learned only one.")
        return cls(_named(name, model) if name else _implied(model, probability), probability)

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """Return each row's class: this one if it is likely enough, or else the likeliest other."""
        others = probabilities.copy()
        others[:, self.place] = -1
        reached = probabilities[:, self.place] >= self.probability
        return np.where(reached, self.place, others.argmax(axis=1))


def _named(name: str, model: Any) -> int:
    if name in model.classes_.tolist():  # ARFF tells a from A
        return model.classes_.tolist().index(name)
    known = [*map(meaning, model.classes_.tolist())]
    if meaning(name) not in known:
        raise ValueError(
            f"--threshold names {quoted(name)}, but the classes are {listing(model.classes_)}."
        )
    return known.index(meaning(name))


def _implied(model: Any, probability: float) -> int:
    known = [*map(meaning, model.classes_.tolist())]
    if known in ([False, True], ["no", "yes"], [-1, 1]):  # 0 and 1 equal False and True
        return 1
    counts = np.array([np.sum(model._store_.labels == label) for label in model.classes_])
    rarest, next_rarest = np.argsort(counts)[:2]
    if _CLEARLY_RARER * counts[rarest] >= counts[next_rarest]:
        raise ValueError(
            f"No class is clearly the rare one, so name one of {listing(model.classes_)}, "
            f"as in --threshold CLASS={probability:g}."
        )
    return int(rarest)


def unfamiliar(model: Any, X: Any) -> Iterator[str]:
    """Yield a sentence for each input that the model can make little of."""
    new = model._encoded(take(X, np.arange(0, n_rows(X), 1 + n_rows(X) // _SAMPLE_ROWS)))
    known = model._store_.rows
    if known.words:
        yield from _words(known, new)
    if known.categories:
        yield from _categories(known, new, model._encoder_.named("category"))
    if known.numbers is not None and hasattr(model._encoder_, "numeric"):
        yield from _numbers(known, new, model._encoder_.numeric)


def unusual_shares(
    model: Any, predicted: np.ndarray, probabilities: np.ndarray | None = None
) -> Iterator[str]:
    """Yield a sentence if a class is predicted far more or less often than it lately occurred.

    Any probabilities must agree: on the same kind of rows, a rare class is seldom the likeliest,
    and a threshold moves the predictions on purpose.
    """
    recent = model._store_.labels[model._store_.weights > 0][-_RECENT_LABELS:]
    for place, label in reversed([*enumerate(model.classes_)]):
        now, then = np.sum(predicted == label), np.sum(recent == label)
        expected = now if probabilities is None else round(probabilities[:, place].sum())
        if all(_differ(count, len(predicted), then, len(recent)) for count in (now, expected)):
            yield (
                f"{now / len(predicted):.0%} of the rows are predicted {quoted(label)}, "
                f"against {then / len(recent):.0%} of the recent labels."
            )
            return


def _differ(count: int, total: int, usual_count: int, usual_total: int) -> bool:
    counts = np.array([[total - count, count], [usual_total - usual_count, usual_count]])
    odds = (counts[:, 1] + 0.5) / (counts[:, 0] + 0.5)
    return odds.max() > _ODDS_RATIO * odds.min() and stats.fisher_exact(counts).pvalue < _CHANCE


def _words(known: Rows, new: NewRows) -> Iterator[str]:
    assert known.words
    counts = known.words.counts
    unknown = _is_new(new.words, known.words)[new.words.counts.indices]
    # Good and Turing: the share seen just once estimates the share not seen at all.
    usual = (np.bincount(counts.indices) == 1).sum() / max(1, counts.nnz)
    if _exceeds(unknown, usual):
        yield (
            f"{np.mean(unknown):.0%} of the words are new to the model, "
            f"where {usual:.0%} would be usual."
        )
    empty = np.diff(new.words.counts.indptr) == 0
    if _exceeds(empty, np.mean(np.diff(counts.indptr) == 0)):
        yield f"{np.mean(empty):.0%} of the rows have no words."


def _categories(known: Rows, new: NewRows, columns: list[str]) -> Iterator[str]:
    assert known.categories
    past, now = known.categories, new.categories
    for name in columns:
        usual = np.sum(past.totals()[_belongs(past, name)] == 1) / past.counts.shape[0]
        strange = _belongs(now, name) & _is_new(now, past)
        unknown = now.counts @ strange > 0
        if _exceeds(unknown, usual):
            yield (
                f"{np.mean(unknown):.0%} of the rows have a {quoted(name)} that is new to the "
                f"model: {listing(compress(now.columns, strange), 3)}."
            )


def _belongs(categories: WordCounts, column: str) -> np.ndarray:
    prefix, blank = f"{column} = ", missing(column)
    return np.array([it.startswith(prefix) or it == blank for it in categories.columns], bool)


def _is_new(new: WordCounts, known: WordCounts) -> np.ndarray:
    return np.array([name not in known.columns for name in new.columns], bool)


def _numbers(known: Rows, new: NewRows, columns: list[str]) -> Iterator[str]:
    assert known.numbers is not None
    for name, past, now in zip(
        columns, known.numbers.toarray().T, new.numbers.toarray().T, strict=True
    ):
        low, high = np.fmin.reduce(past), np.fmax.reduce(past)
        outside = (now < low) | (now > high)
        if _exceeds(outside, 2 / (len(past) + 1)):
            yield (
                f"{outside.mean():.0%} of the rows have a {quoted(name)} outside the range that "
                f"the model knows, {low:g} to {high:g}."
            )
        if _exceeds(np.isnan(now), np.isnan(past).mean()):
            yield f"{np.isnan(now).mean():.0%} of the rows have no {quoted(name)}."


def _exceeds(flags: Any, usual: float) -> bool:
    """Whether the share of true flags is above the usual one by much, and beyond chance."""
    if not len(flags) or np.mean(flags) <= usual + _EXCESS:
        return False
    return bool(stats.binom.sf(np.sum(flags) - 1, len(flags), max(usual, 0.01)) < _CHANCE)
