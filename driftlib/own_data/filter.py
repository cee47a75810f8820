"""Train a model on a file, and update it with later ones."""

import warnings
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from filelock import FileLock
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from driftlib._rows import encoders
from driftlib._rows.encoders import stacked, take
from driftlib._rows.schema import joined_texts
from driftlib._utils.cells import counted, listing, quoted
from driftlib._utils.checks import check_choice
from driftlib._utils.progress import progress_bar
from driftlib.learners.base import BatchLearner, ForgottenBatchWarning
from driftlib.learners.drift_classifier import DriftClassifier
from driftlib.learners.drift_svm import DriftSVM
from driftlib.own_data.files.layout import Layout
from driftlib.own_data.files.reader import read_stream
from driftlib.own_data.files.times import sort_by_time
from driftlib.own_data.line_up import TRAINABLE, check_size, svm_settings
from driftlib.own_data.schedule import Ledger, Schedule, far_future, fingerprints
from driftlib.saving import load, save


@dataclass
class Filter:
    model: Any
    layout: Layout
    schedule: Schedule
    ledger: Ledger

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.is_file():
            raise FileNotFoundError(f"There is no model {path}. 'driftlib train' makes one.")
        model = load(path)
        if not isinstance(model, BatchLearner) or not hasattr(model, "classes_"):
            raise ValueError(
                f"{path} holds no trained learner of texts or tables, such as DriftClassifier or "
                "DriftSVM. 'driftlib train' makes one."
            )
        if (source := getattr(model, "_source_", None)) is None:
            schedule = Schedule(batch_size=model.batch_size)
            return cls(model, _layout_of(model), schedule, Ledger())
        try:
            layout, schedule = Layout(**source["layout"]), Schedule(**source["schedule"])
            return cls(model, layout, schedule, Ledger(**source["ledger"]))
        except (TypeError, KeyError):
            raise ValueError(
                f"{path} is damaged, or is from a later release of driftlib."
            ) from None

    def save(self, path: Path) -> None:
        parts = {name: part for name, part in vars(self).items() if name != "model"}
        self.model._source_ = {name: asdict(part) for name, part in parts.items()}
        save(self.model, path)

    def as_learned(self, X: Any) -> Any:
        """Return a file's inputs as the model takes them: in Python it may have had bare texts."""
        took_table = isinstance(getattr(self.model, "_encoder_", None), encoders.Frames | None)
        return joined_texts(X) if isinstance(X, pd.DataFrame) and not took_table else X


def _layout_of(model: BatchLearner) -> Layout:
    """Describe what a model has learned in Python."""
    if isinstance(encoder := model._encoder_, encoders.Matrix):
        raise ValueError(
            "This model learned a matrix, whose columns cannot be matched with a file's. "
            "Train it with 'driftlib train', or on a DataFrame."
        )
    used = {name: kind for name, kind in getattr(encoder, "kinds", {}).items() if kind != "ignore"}
    return Layout(inputs=[*used], kinds=[None if it == "blank" else it for it in used.values()])


def lock(path: Path) -> FileLock:
    """Return the lock that makes commands which change this model wait for one another."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent}.")
    return FileLock(path.with_name(f".{path.name}.lock"))


def train(
    file: Path,
    path: Path,
    options: dict[str, Any],
    learner: str,
    C: float | None,
    max_batches: int | None,
    progress: bool,
) -> tuple[str, list[str]]:
    """Learn a file batch by batch, and save the model. Return a summary, and notes."""
    check_choice("--learner", learner, TRAINABLE)
    if learner == "DriftClassifier" and (C, max_batches) != (None, None):
        raise ValueError("--C and --max-batches set an SVM strategy; name one with --learner.")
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
        rows = np.flatnonzero(~pd.isna(y))
        classes = np.unique(y[rows].tolist())
        check_size(stream, len(classes))
        if len(classes) == 1:
            notes.append(
                f"Warning: the label is always {quoted(classes[0])}, and so is every prediction."
            )

        columns = None if layout.sparse_names else stream.columns
        model: Any = DriftClassifier(columns=columns)
        if learner != "DriftClassifier":
            usual_C, memory = svm_settings(stream)
            C, max_batches = usual_C if C is None else C, max_batches or memory
            model = DriftSVM(learner, C, max_batches=max_batches, columns=columns)
        _check_classes(model, classes)
        times = None if stream.time is None else stream.times
        schedule = Schedule.beginning(times, options.get("every"), stream.batch_size)
        batches = schedule.assign(times, len(y), next_batch=0)
        if times is not None and schedule.has_dates and times[-1] > far_future():
            notes.append(f"Warning: a row is dated {times[-1]}. Updates before then count as late.")
        X, y, times = take(X, rows), y[rows], None if times is None else times[rows]
        prints = fingerprints(X, y, times)
        saved = Filter(model, layout, schedule, Ledger.suited_to(prints, times is not None))
        saved.ledger.enter(prints)
        learned = _learn(saved, X, y, batches[rows], notes, progress)
        saved.save(path)
    inputs = f"{listing(stream.columns)} for {quoted(stream.label)}"
    return f"{learner} learned {learned} from {inputs}. Saved as {path}.", notes


def update(
    file: Path, path: Path, options: dict[str, Any], progress: bool = False
) -> tuple[str, list[str]]:
    """Have a saved model learn the labelled rows that it lacks. Return a summary, and notes."""
    with lock(path):
        saved = Filter.load(path)
        layout, unchanged = saved.layout.with_options(options), f"{path} is unchanged."
        if layout.label is None:
            raise ValueError("This model was saved from Python. Name the labels with --label.")
        table = layout.open(file, *filter(None, [layout.label, layout.time]))
        if not len(table.lines):
            return f"{file.name} has no rows. {unchanged}", table.notes
        times = None
        if layout.time is not None:
            times = sort_by_time(table, table.find(layout.time), saved.schedule.every)
        y = layout.read_labels(table, saved.model.classes_.tolist())
        X, rows = layout.read_inputs(table), np.flatnonzero(~pd.isna(y))
        if not len(rows):
            return f"{file.name} has no labels. {unchanged}", table.notes
        _check_classes(saved.model, {*saved.model.classes_.tolist(), *y[rows]})

        prints = fingerprints(take(X, rows), y[rows], None if times is None else times[rows])
        is_new = saved.ledger.enter(prints)
        if not is_new.any():
            return f"The model has had all of these labels before. {unchanged}", table.notes
        if not is_new.all():
            table.notes.append(f"Skipped {counted((~is_new).sum(), 'row')} that it has had before.")
        rows = rows[is_new]
        if times is not None:
            saved.schedule.check(times := times[rows])
        batches = saved.schedule.assign(times, len(rows), saved.model._store_.next_batch)
        learned = _learn(saved, take(X, rows), y[rows], batches, table.notes, progress)
        saved.layout = replace(saved.layout, conventions=table.conventions)
        saved.save(path)
    return f"Learned {learned}. Saved as {path}.", table.notes


def _learn(
    saved: Filter, X: Any, y: np.ndarray, batches: np.ndarray, notes: list[str], progress: bool
) -> str:
    """Hand each batch its rows, oldest first, and say how many were learned."""
    X, numbers, forgotten = saved.as_learned(X), np.unique(batches), [*batches[batches < 0]]
    classes = np.unique(y.tolist())
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1):
        warnings.simplefilter("always", ConvergenceWarning)
        warnings.simplefilter("error", ForgottenBatchWarning)
        for batch in progress_bar(numbers[numbers >= 0], show=progress, unit="batch"):
            rows = np.flatnonzero(batches == batch)
            try:
                saved.model.partial_fit(take(X, rows), y[rows], classes, batch=batch)
            except ForgottenBatchWarning:
                forgotten.append(batch)
    notes += dict.fromkeys(f"The learner warned: {warning.message}" for warning in caught)
    kept = batches[~np.isin(batches, forgotten)]
    if lost := len(batches) - len(kept):
        notes.append(
            f"Warning: {counted(lost, 'row')} came too late to be learned, for a time that the "
            "model has forgotten or never had."
        )
    return f"{counted(len(kept), 'row')} in {counted(len(np.unique(kept)), 'batch')}"


def _check_replaceable(path: Path) -> None:
    if path.exists():
        try:
            load(path)
        except (ValueError, IsADirectoryError):
            raise ValueError(
                f"{path} is not a model that can be read, so it is not replaced. "
                "Give --model another name, or delete the file."
            ) from None


def _check_classes(model: Any, classes: Any) -> None:
    if len(classes) > 2 and not isinstance(model, DriftClassifier):
        raise ValueError(
            f"An SVM strategy takes two classes, not {listing(sorted(classes))}. Correct the "
            "labels, or train with --positive or with DriftClassifier."
        )
