"""Label the rows of a file with a saved model, and say if they are unlike those it knows."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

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
    rule = None if threshold is None else _read_threshold(threshold, model)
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
    table.columns.clear()  # they take as much memory as X
    scores = saved.answers(X, "predict_proba" if has_probabilities else "predict")
    labels = model.classes_[scores.argmax(axis=1)] if has_probabilities else scores
    if rule:  # on the probabilities as they are written, so that the columns agree
        place, least = rule
        chances = scores.round(6)
        chances[:, place] = np.where(chances[:, place] >= least, np.inf, -np.inf)
        labels, favoured = model.classes_[chances.argmax(axis=1)], quoted(model.classes_[place])
        table.notes.append(f"{favoured} is predicted where its probability is at least {least:g}.")
    output["prediction"] = layout.spelled(labels)
    if has_probabilities:
        output[names] = scores.round(6)
    shares = unusual_shares(model, labels, scores if has_probabilities else None)
    alarms = [*unfamiliar(model, X), *shares]
    return output, table.notes + [f"Warning: {alarm}" for alarm in alarms]


def _as_written(cell: Any) -> str:
    """A kept id must still match its original, so text is not tidied."""
    return cell.encode(errors="replace").decode() if isinstance(cell, str) else clean(cell)


def _read_threshold(text: str, model: Any) -> tuple[int, float]:
    """Read ``P`` or ``CLASS=P`` as the class's place in the model, and the probability."""
    name, _, number = text.rpartition("=")
    if not 0 <= (probability := pd.to_numeric(number, errors="coerce")) <= 1:
        raise ValueError(
            "--threshold takes a probability from 0 to 1, such as 0.2 or fraud=0.2, "
            f"not {quoted(text)}."
        )
    if not hasattr(model, "predict_proba") or len(model.classes_) < 2:
        raise ValueError(
            "--threshold needs probabilities of two classes or more, which this model does not "
            "give. Train on such labels with --learner DriftClassifier."
        )
    if (place := _favoured(name, model)) is None:
        why = f"There is no class {quoted(name)}" if name else "No class is clearly the rare one"
        raise ValueError(
            f"{why}, so name one of {listing(model.classes_)}, as in --threshold CLASS={number}."
        )
    return place, probability


def _favoured(name: str, model: Any) -> int | None:
    """Return the place of the class that is named, or else of the one that is plainly meant."""
    classes = model.classes_.tolist()
    meanings = [*map(meaning, classes)]
    if name in classes:  # ARFF tells a from A
        return classes.index(name)
    if name:
        return meanings.index(meaning(name)) if meaning(name) in meanings else None
    if meanings in ([False, True], ["no", "yes"], [-1, 1]):  # 0 and 1 equal False and True
        return 1
    counts = [np.sum(model._store_.labels == label) for label in classes]
    rarest, next_rarest = np.argsort(counts)[:2]
    return int(rarest) if _CLEARLY_RARER * counts[rarest] < counts[next_rarest] else None


def unfamiliar(model: Any, X: Any) -> Iterator[str]:
    """Yield a sentence for each oddity that is far more common than usual, and beyond chance."""
    new = model._encoded(take(X, np.arange(0, n_rows(X), 1 + n_rows(X) // _SAMPLE_ROWS)))
    for what, flags, usual in _oddities(model._store_.rows, new, model._encoder_):
        chance = stats.binom.sf(flags.sum() - 1, len(flags), max(usual, 0.01))
        if chance < _CHANCE and flags.mean() > usual + _EXCESS:
            yield f"{flags.mean():.0%} of the {what}, where {usual:.0%} would be usual."


def _oddities(known: Rows, new: NewRows, encoder: Any) -> Iterator[tuple[str, np.ndarray, float]]:
    """Yield what the model can make little of, which words or rows are so, and the usual share.

    Good and Turing: the share that was seen just once estimates the share not seen at all.
    """
    if known.words:
        past, now = known.words.counts, new.words.counts
        once = (np.bincount(past.indices) == 1).sum() / max(1, past.nnz)
        yield "words are new to the model", _is_new(new.words, known.words)[now.indices], once
        yield "rows have no words", now.getnnz(axis=1) == 0, np.mean(past.getnnz(axis=1) == 0)
    if seen := known.categories:
        for name in encoder.named("category"):
            once = np.sum(seen.totals()[_belongs(seen, name)] == 1) / seen.counts.shape[0]
            strange = _belongs(new.categories, name) & _is_new(new.categories, seen)
            examples = listing(compress(new.categories.columns, strange), 3)
            what = f"rows have a {quoted(name)} that is new to the model ({examples})"
            yield what, new.categories.counts @ strange > 0, once
    if known.numbers is not None and hasattr(encoder, "numeric"):
        columns = known.numbers.toarray().T, new.numbers.toarray().T
        for name, past, now in zip(encoder.numeric, *columns, strict=True):
            low, high = np.fmin.reduce(past), np.fmax.reduce(past)
            what = f"rows have a {quoted(name)} outside the range {low:g} to {high:g}"
            yield what, (now < low) | (now > high), 2 / (len(past) + 1)
            yield f"rows have no {quoted(name)}", np.isnan(now), np.isnan(past).mean()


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


def _belongs(categories: WordCounts, column: str) -> np.ndarray:
    prefix, blank = f"{column} = ", missing(column)
    return np.array([it.startswith(prefix) or it == blank for it in categories.columns], bool)


def _is_new(new: WordCounts, known: WordCounts) -> np.ndarray:
    return np.array([name not in known.columns for name in new.columns], bool)
