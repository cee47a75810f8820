"""The record of DriftClassifier: what it remembers, what it has concluded, and how it predicts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driftlib._rows.scaler import Scaler
from driftlib._rows.store import Blocks
from driftlib.learners.drift_classifier import Change, DriftClassifier
from driftlib.learners.drift_classifier.blend import Blend
from driftlib.learners.drift_classifier.features import Features, Part
from driftlib.learners.drift_classifier.local import Forest, Known, LocalVoters
from driftlib.learners.drift_classifier.long_memory import LongMemory
from driftlib.learners.drift_classifier.remembered import Notes
from driftlib.saving.fields import Record, numbers, read_labels, require, write_labels
from driftlib.saving.learners import read_learner, write_learner


def write(model: DriftClassifier) -> Record:
    return write_learner(model) | {
        "segments": {"starts": model._starts_, "evidence": model._evidence_},
        "batch_weights": model.batch_weights_,
        "changes": [_relabelled(vars(it), model.classes_.tolist().index) for it in model.changes_],
        "features": [_write_part(part) for part in model._features_.parts],
        "svms": model._svms_,
        "alphas": model._alphas_,
        "local_voters": model._local_ and _write_local(model._local_),
        "long_memory": _write_memory(model._memory_, model._notes_),
        "blend": vars(model._blend_),
        "row_losses": model._notes_.losses,
        "left_out": model._notes_.left_out,
        "n_waiting": model._n_waiting_,
        "unrest": model._drift_rate_,
    }


def read(model: DriftClassifier, record: Record) -> None:
    read_learner(model, record)
    store = model._store_
    model._starts_ = starts = numbers(record["segments"]["starts"], None, dtype=np.int64)
    require(len(starts) and (np.diff(starts) > 0).all(), "the segments")
    model._evidence_ = numbers(record["segments"]["evidence"], len(starts))
    model.batch_weights_ = numbers(record["batch_weights"], store.next_batch)
    model.changes_ = [Change(**_relabelled(it, model.classes_.item)) for it in record["changes"]]

    n_rows, model._n_waiting_ = len(store.batches), int(record.get("n_waiting", 0))
    require(0 <= model._n_waiting_ < n_rows, "the rows that wait")
    reviewed = store.only(np.arange(n_rows) < n_rows - model._n_waiting_)
    model._features_ = Features([_read_part(item) for item in record["features"]], reviewed.rows)
    vectors = model._features_.transform(store.examples(np.ones(n_rows, bool)).rows)
    model._projections_ = vectors.projections
    model._trained_classes_, codes = np.unique(store.labels, return_inverse=True)
    width = vectors.plain.shape[1] + vectors.nonlinear.shape[1] + 1
    model._svms_ = svms = numbers(record["svms"], None, None, width, dtype=record["svms"].dtype)
    model._alphas_ = alphas = record.get("alphas")  # without them, the next fit starts from 0
    if alphas is not None:
        shape = len(reviewed.batches), None, svms.shape[1]
        model._alphas_ = numbers(alphas, *shape, dtype=np.float32)
        require((alphas >= 0).all(), "the dual variables")

    local, n_classes = record["local_voters"], len(model._trained_classes_)
    model._local_ = local and _read_local(
        local, Known(vectors.points, codes, store.weights), n_classes
    )
    blend, shape = record["blend"], Blend.new().products.shape
    model._blend_ = Blend(numbers(blend["first"], shape[0]), numbers(blend["products"], *shape))
    model._drift_rate_ = float(record["unrest"])

    losses = np.array(record["row_losses"], dtype=np.float64)
    require(losses.shape == (n_rows,), "the losses")
    left_out = numbers(record["left_out"], n_rows, dtype=bool)
    model._notes_ = Notes.blank(n_rows)._replace(losses=losses, left_out=left_out)
    if record["long_memory"] is None:
        model._start_memory()
    else:
        model._memory_, model._notes_ = _read_memory(record["long_memory"], model._notes_)
        require(np.isin(store.labels, model._memory_.classes).all(), "the long memory's classes")


def _write_memory(memory: LongMemory, notes: Notes) -> Record:
    plain = {"classes": write_labels(memory.classes), "units": memory.units._asdict()}
    return vars(memory) | plain | {"residuals": notes.residuals, "kept": notes.kept}


def _read_memory(record: Record, notes: Notes) -> tuple[LongMemory, Notes]:
    classes, codes = read_labels(record["classes"]), numbers(record["codes"], None, dtype=np.int32)
    shape, scale = (len(codes), len(classes)), numbers(record["units"]["scale"], None)
    memory = LongMemory(
        classes,
        codes,
        weights=numbers(record["weights"], *shape, dtype=np.float32),
        totals=numbers(record["totals"], *shape, dtype=np.float32),
        squares=numbers(record["squares"], len(codes)),
        n_rows=int(record["n_rows"]),
        units=Scaler(numbers(record["units"]["centre"], len(scale)), scale),
    )
    residuals = numbers(record["residuals"], len(notes.kept), len(classes), dtype=np.float32)
    return memory, notes._replace(
        residuals=residuals, kept=numbers(record["kept"], len(notes.kept))
    )


def _write_local(local: LocalVoters) -> Record:
    forests = {"present": local.present._asdict(), "timed": local.timed._asdict()}
    return forests | {"n_rows": len(local.known.codes), "relevance": local.relevance}


def _read_local(record: Record, known: Known, n_classes: int) -> LocalVoters:
    require(0 < record["n_rows"] <= len(known.codes), "the neighbours")
    n_columns = known.points.shape[1]
    return LocalVoters(
        known.last(record["n_rows"]),
        present=_read_forest(record["present"], n_columns, n_classes),
        timed=_read_forest(record["timed"], n_columns + 1, n_classes),
        relevance=numbers(record["relevance"], n_columns, dtype=np.float32),
    )


def _read_forest(record: Record, n_columns: int, n_classes: int) -> Forest:
    roots, column = (numbers(record[name], None, dtype=np.int32) for name in ("roots", "column"))
    child, nodes = numbers(record["child"], len(column), dtype=np.int32), np.arange(len(column))
    # Children come after their parents, so every walk ends at a leaf.
    leads_on = (column < n_columns) & (child > nodes) & (child < len(nodes) - 1)
    valid = np.where(column < 0, (child >= 0) & (child < n_classes), leads_on)
    require(len(roots) and np.isin(roots, nodes).all() and valid.all(), "the trees")
    return Forest(roots, column, numbers(record["threshold"], len(nodes), dtype=np.float32), child)


def _write_part(part: Part) -> Record:
    return {
        "sources": part.sources,
        "wide": part.is_wide,
        "columns": part.columns,
        "centred": part.scaler.centre != 0,
        "centre": part.scaler.centre,
        "scale": part.scaler.scale,
        "idf": part.idf,
        "basis": part.basis,
    }


def _read_part(record: Record) -> Part:
    sources, n_columns = tuple(record["sources"]), len(record["columns"])
    require(set(sources) <= set(Blocks._fields), "the features")
    n_scaled = 0 if sources == ("words",) else n_columns
    return Part(
        sources,
        is_wide=bool(record["wide"]),
        columns=numbers(record["columns"], n_columns, dtype=record["columns"].dtype),
        idf=numbers(record["idf"], n_columns),
        scaler=Scaler(numbers(record["centre"], n_scaled), numbers(record["scale"], n_scaled)),
        basis=numbers(record["basis"], n_columns, None, dtype=record["basis"].dtype),
    )


def _relabelled(change: Record, convert: Callable[[Any], Any]) -> Record:
    """A file has the place of each label among the classes."""
    return change | {
        way: tuple((feature, convert(label), shift) for feature, label, shift in change[way])
        for way in ("gained", "lost")
    }
