"""The record of DriftClassifier: what it remembers, what it has concluded, and how it predicts."""

from typing import Any

import numpy as np
from scipy import sparse

from driftlib.learners.drift_classifier import Change, DriftClassifier
from driftlib.learners.drift_classifier.features import Features
from driftlib.learners.drift_classifier.memory import Memory
from driftlib.learners.drift_classifier.vote import Vote
from driftlib.saving import text
from driftlib.saving.fields import (
    Record,
    numbers,
    read_inputs,
    read_labels,
    require,
    write_inputs,
    write_labels,
)
from driftlib.text import WordCounts


def write(model: DriftClassifier) -> Record:
    memory, features, vote = model._memory_, model._features_, model._vote_
    return write_inputs(model) | {
        "memory": text.write_examples(memory.rows, model._vectorizer_)
        | {"labels": write_labels(memory.labels), "batches": memory.batches},
        "segments": {"starts": model._starts_, "evidence": model._evidence_},
        "batch_weights": model.batch_weights_,
        "changes": [_write_change(change, model.classes_.tolist()) for change in model.changes_],
        "features": {
            "wide": features.is_wide,
            "columns": features.columns,
            "centred": features.centred,
            "centre": features.centre,
            "scale": features.scale,
            "idf": features.idf,
            "basis": features.basis,
        },
        "voters": {"weights": model._voters_, "errors": vote.errors},
        "calibration_losses": vote.log_losses,
    }


def read(model: DriftClassifier, record: Record) -> None:
    read_inputs(model, record)
    rows, model._vectorizer_ = text.read_examples(record["memory"], record["n_columns"])
    matrix: sparse.csr_matrix = rows.counts if isinstance(rows, WordCounts) else rows
    labels = read_labels(record["memory"]["labels"], matrix.shape[0])
    batches = numbers(record["memory"]["batches"], len(labels), dtype=np.int64)
    starts = numbers(record["segments"]["starts"], None, dtype=np.int64)
    require((np.diff(batches) >= 0).all() and (np.diff(starts) > 0).all(), "the batch numbers")
    model._memory_, model._starts_ = Memory(rows, labels, batches), starts
    model._evidence_ = numbers(record["segments"]["evidence"], len(starts))
    model.batch_weights_ = numbers(record["batch_weights"], batches[-1] + 1)
    model.changes_ = [_read_change(item, model.classes_.tolist()) for item in record["changes"]]

    stored = record["features"]
    model._features_ = Features(
        is_text=isinstance(rows, WordCounts),
        is_wide=bool(stored["wide"]),
        columns=stored["columns"],
        centred=stored["centred"],
        centre=stored["centre"],
        scale=stored["scale"],
        idf=stored["idf"],
        basis=stored["basis"],
    )
    vectors = model._features_.transform(matrix)
    model._topics_, model._trained_classes_ = vectors.topics, np.unique(labels)
    width = vectors.plain.shape[1] + vectors.curved.shape[1] + 1
    weights = record["voters"]["weights"]
    model._voters_ = numbers(weights, None, None, width, dtype=weights.dtype)
    errors = numbers(record["voters"]["errors"], len(weights))
    losses = numbers(record["calibration_losses"], len(Vote.among(1).log_losses))
    model._vote_ = Vote(errors, losses)


def _write_change(change: Change, classes: list[Any]) -> Record:
    def moved(items: tuple) -> list[list[Any]]:
        return [[feature, classes.index(label), shift] for feature, label, shift in items]

    return {
        "batch": change.batch,
        "noticed": change.noticed,
        "returns_to": change.returns_to,
        "evidence": change.evidence,
        "gained": moved(change.gained),
        "lost": moved(change.lost),
    }


def _read_change(record: Record, classes: list[Any]) -> Change:
    def moved(items: list) -> tuple:
        return tuple((feature, classes[label], shift) for feature, label, shift in items)

    when = record["batch"], record["noticed"], record["returns_to"], record["evidence"]
    return Change(*when, gained=moved(record["gained"]), lost=moved(record["lost"]))
