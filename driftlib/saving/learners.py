"""Records of the vectorizer, of the encoder and store of every batch learner, and of the SVMs."""

from typing import Any

import numpy as np

from driftlib._rows.encoders import Encoder, Frames, Matrix, Texts, Transformed
from driftlib._rows.phrases import N_CODES
from driftlib._rows.scaler import FOR_SVM
from driftlib._rows.schema import KINDS
from driftlib._rows.store import Rows, Store
from driftlib.learners.base import BatchLearner, SVMLearner
from driftlib.learners.drift_svm import DriftSVM
from driftlib.learners.topics import TopicDriftSVM, cluster_centers
from driftlib.saving import fields
from driftlib.saving.fields import Record, numbers, require
from driftlib.strategies.base import gram_of
from driftlib.svm.dual import Solution
from driftlib.svm.transductive import TransductiveSVM
from driftlib.svm.weighted import WeightedSVM
from driftlib.text import LtcVectorizer, WordCounts


def write_vectorizer(model: LtcVectorizer) -> Record:
    return {"words": list(model.vocabulary_), "idf": model.idf_}


def read_vectorizer(model: LtcVectorizer, record: Record) -> None:
    model.vocabulary_ = fields.read_words(record["words"])
    model.idf_ = numbers(record["idf"], len(model.vocabulary_))


def write_learner(model: BatchLearner) -> Record:
    own: Record = {"encoder": _write_encoder(model._encoder_), "store": _write_store(model._store_)}
    own["batch_names"] = [[*name, number] for name, number in model._batch_names_.items()]
    return fields.write_inputs(model) | own


def read_learner(model: BatchLearner, record: Record) -> None:
    fields.read_inputs(model, record)
    model._encoder_ = encoder = _read_encoder(record["encoder"])
    model._store_ = store = _read_store(record["store"], _n_numbers(encoder, record))
    require(np.isin(store.labels, model.classes_).all(), "the labels")
    names = {(kind, value): int(number) for kind, value, number in record.get("batch_names", [])}
    require(all(0 <= number < store.next_batch for number in names.values()), "the batches' names")
    model._batch_names_ = names
    if isinstance(encoder, Frames):
        require(store.rows.categories or not encoder.named("category", "blank"), "the categories")
        require(store.rows.words or not encoder.named("text", "blank"), "the words")


def _write_encoder(encoder: Any) -> Record:
    if isinstance(encoder, Matrix):
        return {"type": "matrix"}
    settings = encoder.transformer if isinstance(encoder, Transformed) else encoder.settings
    if type(settings) is not LtcVectorizer:
        raise fields.refusal(f"encoder={type(settings).__name__}")
    record: Record = {"type": "texts", "text_settings": fields.write_parameters(settings)}
    if isinstance(encoder, Frames):
        kinds = list(encoder.kinds.items())  # a user's names are never keys of a record
        record.update(type="table", kinds=kinds, numeric=encoder.numeric, scaled=encoder.scaled)
    if isinstance(encoder, Transformed):
        inputs = fields.write_value("column", encoder.inputs)
        record.update(type="LtcVectorizer", inputs=inputs, learned=write_vectorizer(settings))
    return record


def _read_encoder(record: Record) -> Encoder:
    if record["type"] == "matrix":
        return Matrix()
    if record["type"] not in ("texts", "table", "LtcVectorizer"):
        raise fields.UnknownError(f"the encoder {record['type']!r}")
    settings = fields.construct(LtcVectorizer, record["text_settings"])
    if record["type"] == "texts":
        return Texts(settings)
    if record["type"] == "LtcVectorizer":
        read_vectorizer(settings, record["learned"])
        return Transformed(transformer=settings, inputs=fields.read_value(record["inputs"]))
    table = Frames(dict(record["kinds"]), list(record["numeric"]), settings, bool(record["scaled"]))
    known = set(table.named("number", "blank")) <= set(table.numeric) <= set(table.kinds)
    require(known and set(table.kinds.values()) <= {*KINDS, "blank"}, "the kinds of the columns")
    return table


def _n_numbers(encoder: Encoder, record: Record) -> int | None:
    """Return how many numbers the encoder gives for a row; None if it gives only words."""
    if isinstance(encoder, Texts):
        return None
    if isinstance(encoder, Transformed):
        return len(encoder.transformer.vocabulary_)
    return len(encoder.numeric) if isinstance(encoder, Frames) else int(record["n_columns"])


def _write_store(store: Store) -> Record:
    def counted(part: WordCounts | None) -> Record | None:
        if part is None:
            return None
        return {"names": list(part.columns), "counts": fields.write_rows(part.counts)}

    rows = store.rows
    return {
        "numbers": None if rows.numbers is None else fields.write_rows(rows.numbers),
        "categories": counted(rows.categories),
        "words": counted(rows.words),
        "phrases": None if rows.phrases is None else fields.write_rows(rows.phrases),
        "min_count": rows.min_count,
        "scaled": rows.scaled,
        "rescales": rows.usual is not None,
        "labels": fields.write_labels(store.labels),
        "weights": store.weights,
        "batches": store.batches,
        "serials": store.serials,
    }


def _read_store(record: Record, n_numbers: int | None) -> Store:
    labels = fields.read_labels(record["labels"])
    weights = numbers(record["weights"], len(labels))
    batches = numbers(record["batches"], len(labels), dtype=np.int64)
    require((weights >= 0).all() and weights.any(), "the weights")
    require((np.diff(batches, prepend=0) >= 0).all(), "the batch numbers")

    def counted(field: Record | None) -> WordCounts | None:
        if field is None:
            return None
        names = fields.read_words(field["names"])
        counts = fields.read_rows(field["counts"], len(names))
        require(counts.shape[0] == len(labels) and (counts.data > 0).all(), "the counts")
        return WordCounts(names, counts)

    matrix = (
        None if n_numbers is None else fields.read_rows(record["numbers"], n_numbers, blanks=True)
    )
    require(record["words"] if matrix is None else matrix.shape[0] == len(labels), "the rows")
    counts = counted(record["categories"]), counted(record["words"])
    scaling = bool(record["scaled"]), FOR_SVM if record.get("rescales") else None
    phrases = record.get("phrases") and fields.read_rows(record["phrases"], N_CODES)
    require(phrases is None or phrases.shape[0] == len(labels), "the phrases")
    rows = Rows(matrix, *counts, int(record["min_count"]), *scaling, phrases)
    serials = numbers(record.get("serials", np.zeros(len(labels))), len(labels), dtype=np.int64)
    return Store(rows, labels, weights, batches, serials)


def write_weighted(model: WeightedSVM) -> Record:
    solution, record = model._solution, fields.write_inputs(model)
    if isinstance(model, TransductiveSVM):
        record["chosen_labels"] = fields.write_labels(model.transduction_)
    return record | {
        "rows": fields.write_rows(model._rows),
        "rescaler": fields.write_rescaler(model._rescaler),
        "positive": solution.y > 0,
        "costs": solution.upper,
        "alpha": solution.alpha,
        "support": solution.support,
        "scores": solution.scores,
        "coef": solution.coef,
        "intercept": solution.intercept,
    }


def read_weighted(model: WeightedSVM, record: Record) -> None:
    fields.read_inputs(model, record)
    rows = fields.read_rows(record["rows"], model.n_features_in_)
    n_rows, n_columns = rows.shape
    solution = Solution(
        y=np.where(numbers(record["positive"], n_rows, dtype=bool), 1.0, -1.0),
        upper=numbers(record["costs"], n_rows),
        alpha=numbers(record["alpha"], n_rows),
        support=numbers(record["support"], n_rows, dtype=bool),
        coef=numbers(record["coef"], n_columns),
        intercept=float(record["intercept"]),
        scores=numbers(record["scores"], n_rows),
    )
    model._rescaler = fields.read_rescaler(record.get("rescaler"), n_columns)
    model._adopt(rows, solution)
    if isinstance(model, TransductiveSVM):
        model.transduction_ = fields.read_labels(record["chosen_labels"])


def write_drift(model: SVMLearner) -> Record:
    """With clusters, batch weights, coef and intercept have an entry for each."""
    rule: Record = {
        "batch_weights": model.batch_weights_,
        "coef": model._coef_,
        "intercept": model._intercept_,
    }
    if isinstance(model, TopicDriftSVM):
        rule.update(
            clusters=model._clusters_,
            by_direction=model._by_direction_,
            clustered_at=model.clustered_at_,
        )
    else:
        rule["window_vocabulary"] = model._window_ is not None
    return write_learner(model) | rule


def read_drift(model: SVMLearner, record: Record) -> None:
    read_learner(model, record)
    store, shape = model._store_, np.shape(record["intercept"])
    model._intercept_ = numbers(record["intercept"], None) if shape else float(record["intercept"])
    model.batch_weights_ = numbers(record["batch_weights"], *shape, store.next_batch)
    if isinstance(model, DriftSVM):
        chosen = model.batch_weights_[store.batches] > 0
        model._window_ = store.only(chosen) if record["window_vocabulary"] else None
    vectors = gram_of((model._window_ or store).rows).X
    model._coef_ = numbers(record["coef"], *shape, vectors.shape[1])
    if isinstance(model, TopicDriftSVM):
        model._clusters_ = clusters = numbers(record["clusters"], len(store.labels), dtype=np.int64)
        require(np.array_equal(np.unique(clusters), np.arange(*shape)), "the clusters")
        model.clustered_at_ = numbers(record["clustered_at"], None, dtype=np.int64)
        model._by_direction_ = bool(record["by_direction"])
        model._centers_ = cluster_centers(vectors, clusters, model._by_direction_)
