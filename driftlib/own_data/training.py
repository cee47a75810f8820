"""Train a model on a file, and update it with later ones."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from driftlib._rows.containers import stacked, take
from driftlib._utils.cells import clean, counted, listing, quoted
from driftlib._utils.checks import check_choice
from driftlib._utils.progress import progress_bar
from driftlib.learners.drift_classifier import DriftClassifier
from driftlib.learners.drift_svm import DriftSVM
from driftlib.own_data import monitor
from driftlib.own_data.files.layout import Layout
from driftlib.own_data.files.reader import FileStream, read_stream
from driftlib.own_data.files.table import Table
from driftlib.own_data.files.times import sort_by_time, turn_oldest_first
from driftlib.own_data.filter import Filter, lock, previous
from driftlib.own_data.ledger import Ledger
from driftlib.own_data.line_up import TRAINABLE, check_size, svm_settings
from driftlib.own_data.new_classes import check_new_classes, check_not_cut_off, check_not_swapped
from driftlib.own_data.schedule import Schedule, as_moments
from driftlib.own_data.unentered import claim
from driftlib.saving import load

Outcome = tuple[str, list[str]]  # a summary, and notes


class Labelled(NamedTuple):
    """The rows of a file that have a label, oldest first."""

    places: np.ndarray  # in the file
    X: Any
    y: np.ndarray
    entries: Ledger

    def only(self, rows: np.ndarray) -> "Labelled":
        return Labelled(self.places[rows], take(self.X, rows), self.y[rows], self.entries[rows])


def _labelled(saved: Filter, X: Any, y: np.ndarray, moments: np.ndarray, ids: Any) -> Labelled:
    places = np.flatnonzero(~pd.isna(y))
    X, y = take(X, places), np.array(y[places].tolist())
    # A column that is filled in later must not make a known row look new.
    lasting = X.drop(columns=saved.layout.optional) if saved.layout.optional else X
    entries = Ledger.of(lasting, y, moments[places], None if ids is None else ids.iloc[places])
    rows = Labelled(places, X, y, entries)
    return rows.only(np.flatnonzero(~saved.rows.superseded(entries)))


def train(
    file: Path,
    path: Path,
    options: dict[str, Any],
    learner: str,
    max_rows: int | None,
    C: float | None,
    max_batches: int | None,
    progress: bool,
) -> Outcome:
    """Learn a file batch by batch, and save the model."""
    check_choice("--learner", learner, TRAINABLE)
    if learner == "DriftClassifier" and (C, max_batches) != (None, None):
        raise ValueError("--C and --max-batches set an SVM strategy; name one with --learner.")
    if learner != "DriftClassifier" and max_rows is not None:
        raise ValueError("--max-rows sets DriftClassifier; an SVM strategy takes --max-batches.")
    with lock(path):
        _check_replaceable(path)
        stream = read_stream(file, encode=False, scale=False, **options)
        layout, notes = stream.layout, stream.notes
        X, y, _ = map(stacked, zip(*stream, strict=True))
        if layout.sparse_names and layout.inputs:
            raise ValueError(
                "A model takes a sparse file's numbers or its other columns "
                f"({listing(layout.inputs)}), but not both. Save the file in a dense form, or "
                "name the others in --columns."
            )
        if layout.sparse_names:
            layout.sparse_sizes = np.maximum(abs(X).max(axis=0).toarray().ravel(), 1).tolist()
            X = layout.shrunk(X)
        else:
            X = X.reindex(columns=layout.inputs)
        times = None if stream.time is None else stream.times
        schedule = Schedule.beginning(times, options.get("every"), stream.batch_size)
        saved = Filter(_new_model(stream, learner, max_rows, C, max_batches), layout, schedule)
        moments = np.zeros(len(y)) if times is None else as_moments(times)
        rows = _labelled(saved, X, y, moments, stream.ids)
        _check_classes(stream, rows.y, learner)
        batches = schedule.assign(_believed(saved, moments, notes), np.zeros(0, int))[0]
        batches = batches[rows.places]
        serials = saved.rows.enter(rows.entries, np.full(len(rows.y), -1))
        with _learning(notes):
            tested_from = batches[max(len(batches) // 2, len(batches) - monitor.RECENT_ROWS)]
            _learn(saved, rows, batches, serials, progress, tested_from)
        if path.exists():
            notes.append(f"The model that was there is now {previous(path)}.")
        saved.save(path, file)
    inputs = f"{listing(stream.columns)} for {quoted(stream.label)}"
    return f"{learner} learned {_count(batches)} from {inputs}. Saved as {path}.", notes


def _new_model(
    stream: FileStream, learner: str, max_rows: int | None, C: float | None, max_batches: int | None
) -> Any:
    kinds = {it: kind for it, kind in stream.columns.items() if it not in stream.layout.optional}
    columns = None if stream.layout.sparse_names else kinds
    if learner == "DriftClassifier":
        return DriftClassifier(columns=columns, max_rows=max_rows or DriftClassifier.max_rows)
    usual_C, memory = svm_settings(stream)
    return DriftSVM(
        learner, usual_C if C is None else C, max_batches=max_batches or memory, columns=columns
    )


def _check_classes(stream: FileStream, y: np.ndarray, learner: str) -> None:
    check_size(stream, len(classes := np.unique(y)))
    check_not_cut_off(y)
    if len(classes) > 2 and learner != "DriftClassifier":
        raise ValueError(
            f"An SVM strategy takes two classes, not {listing(classes)}. Correct the labels, or "
            "train with --positive or with DriftClassifier."
        )
    if len(classes) == 1:
        stream.notes.append(
            f"Warning: the label is always {quoted(classes[0])}, and so is every prediction."
        )


def _check_replaceable(path: Path) -> None:
    if path.exists():
        try:
            load(path)
        except (ValueError, IsADirectoryError):
            raise ValueError(
                f"{path} is not a model that can be read, so it is not replaced. "
                "Give --model another name, or delete the file."
            ) from None


def update(
    file: Path,
    path: Path,
    options: dict[str, Any],
    new_classes: Collection[str] = (),
    progress: bool = False,
) -> Outcome:
    """Have a saved model learn the labelled rows that it lacks, and correct changed labels."""
    with lock(path):
        saved = Filter.load(path)
        layout, unchanged = saved.layout.with_options(options), f"{path} is unchanged."
        if layout.label is None:
            raise ValueError("This model was saved from Python. Name the labels with --label.")
        table = layout.open(file, *filter(None, [layout.label, layout.time, layout.id]))
        notes = table.notes
        if not len(table.lines):
            return f"{file.name} has no rows. {unchanged}", notes
        times = _put_in_order(saved, layout, table)
        y = layout.read_labels(table, saved.model.classes_.tolist())
        if pd.isna(y).all():
            return f"{file.name} has no labels. {unchanged}", notes
        _widen(saved, layout, table)
        moments = np.zeros(len(y)) if times is None else as_moments(times)
        ids = None if layout.id is None else table.column(table.find(layout.id))
        rows = _labelled(saved, layout.read_inputs(table), y, moments, ids)
        cells = table.column(table.find(layout.label))
        added = check_new_classes(saved.model, layout, rows.y, cells.iloc[rows.places], new_classes)
        saved.layout.note_labels(cells, y)

        places = _find(saved, rows)
        is_new = places < 0
        is_changed = ~is_new
        is_changed[~is_new] = saved.rows.labels[places[~is_new]] != rows.entries.labels[~is_new]
        check_not_swapped(saved.model, places[is_changed] + 1, rows.y[is_changed], new_classes)
        n_corrected = is_changed.sum()
        if not is_new.any() and not n_corrected:
            return f"The model has had all of these labels before. {unchanged}", notes
        if n_skipped := (~pd.isna(y)).sum() - is_new.sum() - n_corrected:
            notes.append(f"Skipped {counted(n_skipped, 'row')} that it has had before.")
        if added:
            notes.append(f"New beside {listing(saved.model.classes_)}: {listing(added)}.")
        if times is not None and is_new.any():
            _check_date_order(saved, layout, table, times[rows.places[is_new]])
        with _learning(notes):
            summary = _upsert(saved, rows, places, notes, progress)
        saved.save(path, file)
    corrected = f", and corrected {counted(n_corrected, 'label')}" if n_corrected else ""
    return f"{summary}{corrected}. Saved as {path}.", notes


def _put_in_order(saved: Filter, layout: Layout, table: Table) -> pd.Index | None:
    if layout.time is None:
        turn_oldest_first(table)
        return None
    times = sort_by_time(table, table.find(layout.time), saved.schedule.every)
    saved.schedule.check(times)
    return times


def _check_date_order(saved: Filter, layout: Layout, table: Table, times: pd.Index) -> None:
    """The training file's order of day and month is only a guess for this one."""
    order, first = layout.conventions.get("date_order"), table.column(table.find(layout.time))
    is_told = layout.date_order or layout.date_format
    if order and not is_told and re.match(r"\d\d?[-/]\d\d?[-/]", clean(first.iloc[0])):
        saved.schedule.check_not_swapped(times, order)


def _widen(saved: Filter, layout: Layout, table: Table) -> None:
    """Give the model the sparse columns that the file adds."""
    layout.widen(table)
    if (width := len(layout.sparse_names)) > len(saved.layout.sparse_names):
        saved.layout.widen(table)
        saved.model._widen(width)


def _find(saved: Filter, rows: Labelled) -> np.ndarray:
    """Return each row's place in the ledger, and −1 for one that the model has not had."""
    places, old, model = saved.rows.find(rows.entries), saved.ledger, saved.model
    loose, moments = np.flatnonzero(places < 0), rows.entries.moments
    had, possible = np.zeros(len(places), bool), moments <= saved.schedule.latest
    if old:
        timed = None if saved.layout.time is None else moments
        had = old.has(rows.X, rows.y, timed, model.classes_.tolist())
        possible &= not old.by_row
    if len(loose):
        X = saved.as_learned(take(rows.X, loose))
        places[loose] = claim(
            model, saved.rows, rows.entries[loose], X, had[loose], possible[loose]
        )
    return places


def _upsert(
    saved: Filter, rows: Labelled, places: np.ndarray, notes: list[str], progress: bool
) -> str:
    """Test the model on the new rows, learn all of them, and return the summary."""
    model, new = saved.model, rows.only(np.flatnonzero(places < 0))
    if not len(new.y):
        _revise(saved, rows, places, np.zeros(0, int), np.arange(model._store_.next_batch))
        return "Learned 0 rows"
    moments = _believed(saved, new.entries.moments, notes)
    saved.schedule.check_not_ahead(moments[-1])
    batches, numbers = saved.schedule.assign(moments, np.bincount(model._store_.batches))
    is_wrong = saved.answers(saved.as_learned(new.X)) != new.y
    is_present = batches >= numbers[monitor.present_since(model)]
    n_changes = len(getattr(model, "changes_", []))

    serials = _revise(saved, rows, places, batches, numbers)
    is_learned = (batches >= numbers[-1]) | np.isin(serials, model._store_.serials)
    if not is_learned.all():
        notes.append(
            f"Warning: {counted((~is_learned).sum(), 'row')} came too late to be learned, for a "
            "time that the model's full memory has no room for."
        )
    timely = np.flatnonzero(batches >= numbers[-1])
    _learn(saved, new.only(timely), batches[timely], serials[timely], progress)

    line = saved.monitor.summary(is_wrong[is_present] if is_present.any() else is_wrong)
    notes += saved.monitor.alarms(is_wrong[is_present])
    # Late rows may move a known change a little, which is no news.
    for change in getattr(model, "changes_", [])[n_changes:]:
        is_sure = saved.monitor.confirms(is_wrong[batches >= change.batch])
        notes.append(monitor.describe(change, is_sure, saved.when, saved.layout.sparse_names))
    saved.monitor.note(is_wrong[is_present])
    return f"{line}\nLearned {_count(batches[is_learned])}"


def _revise(
    saved: Filter, rows: Labelled, places: np.ndarray, batches: np.ndarray, numbers: np.ndarray
) -> np.ndarray:
    """Enter the rows, correct labels, and learn the late ones. Return the new rows' serials."""
    store, serials = saved.model._store_, saved.rows.enter(rows.entries, places)
    sent = pd.Index(serials).get_indexer(store.serials)
    labels = np.where(sent < 0, store.labels, rows.y[sent])
    is_late = batches < numbers[-1]
    late = np.flatnonzero(places < 0)[is_late]
    if len(late) or (labels != store.labels).any():
        X = saved.as_learned(take(rows.X, late))
        saved.model._amend(labels, numbers, X, rows.y[late], batches[is_late], serials[late])
    return serials[places < 0]


def _believed(saved: Filter, moments: np.ndarray, notes: list[str]) -> np.ndarray:
    believed = saved.schedule.believed(moments, saved.rows.moments)
    if n_odd := (believed != moments).sum():
        notes.append(f"{counted(n_odd, 'row')} far in time from the rest joined the nearest batch.")
    return believed


@contextmanager
def _learning(notes: list[str]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1):
        warnings.simplefilter("always", ConvergenceWarning)
        yield
    notes += dict.fromkeys(f"The learner warned: {warning.message}" for warning in caught)


def _learn(
    saved: Filter,
    rows: Labelled,
    batches: np.ndarray,
    serials: np.ndarray,
    progress: bool,
    tested_from: float = np.inf,
) -> None:
    """Hand each batch its rows, oldest first. From one on, predict them first for the monitor."""
    model, X, classes = saved.model, saved.as_learned(rows.X), np.unique(rows.y)
    for batch in progress_bar(np.unique(batches), show=progress, unit="batch"):
        at = np.flatnonzero(batches == batch)
        if batch >= tested_from and batch > batches[0]:
            saved.monitor.note(saved.answers(take(X, at)) != rows.y[at])
        model._partial_fit(
            take(X, at), rows.y[at], classes, None, number=int(batch), serials=serials[at]
        )


def _count(batches: np.ndarray) -> str:
    where = f" in {counted(len(np.unique(batches)), 'batch')}" if len(batches) else ""
    return counted(len(batches), "row") + where
