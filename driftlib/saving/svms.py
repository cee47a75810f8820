"""Records of the SVMs: their training data and their solution, but nothing of the solver."""

import numpy as np

from driftlib.learners.drift_svm import DriftSVM
from driftlib.learners.topics import TopicDriftSVM, cluster_centers
from driftlib.saving import batch_learner
from driftlib.saving.fields import (
    Record,
    numbers,
    read_inputs,
    read_labels,
    read_rows,
    require,
    write_inputs,
    write_labels,
    write_rows,
)
from driftlib.strategies.base import gram_of
from driftlib.svm.dual import Solution
from driftlib.svm.transductive import TransductiveSVM
from driftlib.svm.weighted import WeightedSVM


def write_weighted(model: WeightedSVM) -> Record:
    solution = model._solution
    return write_inputs(model) | {
        "rows": write_rows(model._rows),
        "positive": solution.y > 0,
        "costs": solution.upper,
        "alpha": solution.alpha,
        "support": solution.support,
        "scores": solution.scores,
        "coef": solution.coef,
        "intercept": solution.intercept,
    }


def read_weighted(model: WeightedSVM, record: Record) -> None:
    read_inputs(model, record)
    rows = read_rows(record["rows"], model.n_features_in_)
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
    model._adopt(rows, solution)


def write_transductive(model: TransductiveSVM) -> Record:
    return write_weighted(model) | {"chosen_labels": write_labels(model.transduction_)}


def read_transductive(model: TransductiveSVM, record: Record) -> None:
    read_weighted(model, record)
    model.transduction_ = read_labels(record["chosen_labels"])


def write_drift(model: DriftSVM) -> Record:
    return _write_rule(model) | {"window_vocabulary": model._window_ is not None}


def read_drift(model: DriftSVM, record: Record) -> None:
    batch_learner.read(model, record)
    store = model._store_
    model.batch_weights_ = numbers(record["batch_weights"], store.next_batch)
    if record["window_vocabulary"]:
        model._window_ = store.only(model.batch_weights_[store.batches] > 0)
    model._coef_ = numbers(record["coef"], model._vocabulary_source().rows.vectors().shape[1])
    model._intercept_ = float(record["intercept"])


def write_topics(model: TopicDriftSVM) -> Record:
    """Batch weights, coef and intercept have an entry per cluster."""
    return _write_rule(model) | {
        "clusters": model._clusters_,
        "by_direction": model._by_direction_,
        "clustered_at": model.clustered_at_,
    }


def read_topics(model: TopicDriftSVM, record: Record) -> None:
    batch_learner.read(model, record)
    store, vectors = model._store_, gram_of(model._store_.rows).X
    model._clusters_ = clusters = numbers(record["clusters"], len(store.labels), dtype=np.int64)
    model._intercept_ = numbers(record["intercept"], None)
    count = len(model._intercept_)
    require(np.array_equal(np.unique(clusters), np.arange(count)), "the clusters")
    model._coef_ = numbers(record["coef"], count, vectors.shape[1])
    model.batch_weights_ = numbers(record["batch_weights"], count, store.next_batch)
    model.clustered_at_ = numbers(record["clustered_at"], None, dtype=np.int64)
    model._by_direction_ = bool(record["by_direction"])
    model._centers_ = cluster_centers(vectors, clusters, model._by_direction_)


def _write_rule(model: DriftSVM | TopicDriftSVM) -> Record:
    return batch_learner.write(model) | {
        "batch_weights": model.batch_weights_,
        "coef": model._coef_,
        "intercept": model._intercept_,
    }
