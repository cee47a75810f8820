"""What every batch learner has: its encoder, and its store of remembered rows."""

import numpy as np

from driftlib._rows.encoders import Encoder, Matrix, Table, Texts, Transformed
from driftlib._rows.store import Rows, Store
from driftlib.learners.base import BatchLearner
from driftlib.saving import parameters, vectorizer
from driftlib.saving.fields import (
    Record,
    numbers,
    read_inputs,
    read_labels,
    read_rows,
    read_words,
    refusal,
    require,
    write_inputs,
    write_labels,
    write_rows,
)
from driftlib.text import LtcVectorizer, WordCounts

_KINDS = {"text", "number", "category", "ignore", "blank"}


def write(model: BatchLearner) -> Record:
    own = {"encoder": _write_encoder(model._encoder_), "store": _write_store(model._store_)}
    return write_inputs(model) | own


def read(model: BatchLearner, record: Record) -> None:
    read_inputs(model, record)
    model._encoder_ = encoder = _read_encoder(record["encoder"])
    model._store_ = store = _read_store(record["store"], _n_numbers(encoder, record))
    require(np.isin(store.labels, model.classes_).all(), "the labels")
    if isinstance(encoder, Table):
        require(store.rows.categories or not encoder.named("category", "blank"), "the categories")
        require(store.rows.words or not encoder.named("text", "blank"), "the words")


def _write_encoder(encoder: Encoder) -> Record:
    if isinstance(encoder, Matrix):
        return {"type": "matrix"}
    if isinstance(encoder, Texts):
        return {"type": "texts", "text_settings": parameters.write_all(encoder.settings)}
    if isinstance(encoder, Table):
        return {
            "type": "table",
            "kinds": list(encoder.kinds.items()),  # a user's names are never keys of a record
            "numeric": encoder.numeric,
            "scaled": encoder.scaled,
            "text_settings": parameters.write_all(encoder.settings),
        }
    assert isinstance(encoder, Transformed)
    if type(encoder.transformer) is not LtcVectorizer:
        raise refusal(f"encoder={type(encoder.transformer).__name__}")
    return {
        "type": "LtcVectorizer",
        "inputs": parameters.write_value("column", encoder.inputs),
        "text_settings": parameters.write_all(encoder.transformer),
        "learned": vectorizer.write(encoder.transformer),
    }


def _read_encoder(record: Record) -> Encoder:
    if record["type"] == "matrix":
        return Matrix()
    if record["type"] not in ("texts", "table", "LtcVectorizer"):
        raise parameters.UnknownError(f"the encoder {record['type']!r}")
    settings = parameters.construct(LtcVectorizer, record["text_settings"])
    if record["type"] == "texts":
        return Texts(settings)
    if record["type"] == "LtcVectorizer":
        vectorizer.read(settings, record["learned"])
        return Transformed(transformer=settings, inputs=parameters.read_value(record["inputs"]))
    table = Table(
        kinds=dict(record["kinds"]),
        numeric=list(record["numeric"]),
        scaled=bool(record["scaled"]),
        settings=settings,
    )
    known = set(table.named("number", "blank")) <= set(table.numeric) <= set(table.kinds)
    require(known and set(table.kinds.values()) <= _KINDS, "the kinds of the columns")
    return table


def _n_numbers(encoder: Encoder, record: Record) -> int | None:
    """Return how many numbers the encoder gives for a row; None if it gives only words."""
    if isinstance(encoder, Texts):
        return None
    if isinstance(encoder, Transformed):
        return len(encoder.transformer.vocabulary_)
    return len(encoder.numeric) if isinstance(encoder, Table) else int(record["n_columns"])


def _write_store(store: Store) -> Record:
    def counted(part: WordCounts | None) -> Record | None:
        if part is None:
            return None
        return {"names": list(part.columns), "counts": write_rows(part.counts)}

    rows = store.rows
    return {
        "numbers": None if rows.numbers is None else write_rows(rows.numbers),
        "categories": counted(rows.categories),
        "words": counted(rows.words),
        "min_count": rows.min_count,
        "scaled": rows.scaled,
        "labels": write_labels(store.labels),
        "weights": store.weights,
        "batches": store.batches,
    }


def _read_store(record: Record, n_numbers: int | None) -> Store:
    labels = read_labels(record["labels"])
    weights = numbers(record["weights"], len(labels))
    batches = numbers(record["batches"], len(labels), dtype=np.int64)
    require((weights >= 0).all() and weights.any(), "the weights")
    require((np.diff(batches, prepend=0) >= 0).all(), "the batch numbers")

    def counted(field: Record | None) -> WordCounts | None:
        if field is None:
            return None
        names = read_words(field["names"])
        counts = read_rows(field["counts"], len(names))
        require(counts.shape[0] == len(labels) and (counts.data > 0).all(), "the counts")
        return WordCounts(names, counts)

    matrix = None if n_numbers is None else read_rows(record["numbers"], n_numbers, blanks=True)
    require(record["words"] if matrix is None else matrix.shape[0] == len(labels), "the rows")
    rows = Rows(
        numbers=matrix,
        categories=counted(record["categories"]),
        words=counted(record["words"]),
        min_count=int(record["min_count"]),
        scaled=bool(record["scaled"]),
    )
    return Store(rows=rows, labels=labels, weights=weights, batches=batches)
