"""An estimator as a record: its type, its parameters and what it has learned.

The names of types and fields are the file format. A release may add a field, if it can do without
it when reading, or else raises ``archive.VERSION`` and converts older records here.
"""

from collections.abc import Callable
from typing import Any

import driftlib
from driftlib.saving import adacc, drift_classifier, parameters, svms, text
from driftlib.saving.fields import Record, refusal

_ESTIMATORS: dict[str, tuple[Callable[[Any], Record], Callable[[Any, Record], None]]] = {
    "LtcVectorizer": (text.write_vectorizer, text.read_vectorizer),
    "WeightedSVM": (svms.write_weighted, svms.read_weighted),
    "TransductiveSVM": (svms.write_transductive, svms.read_transductive),
    "DriftSVM": (svms.write_drift, svms.read_drift),
    "TransductiveDriftSVM": (svms.write_transductive_drift, svms.read_transductive_drift),
    "TopicDriftSVM": (svms.write_topics, svms.read_topics),
    "ADACC": (adacc.write, adacc.read),
    "DriftClassifier": (drift_classifier.write, drift_classifier.read),
}


def describe(model: Any) -> Record:
    name = type(model).__name__
    if name not in _ESTIMATORS or type(model) is not getattr(driftlib, name):
        raise refusal(f"An object of type {name}")
    fitted = hasattr(model, "classes_") or hasattr(model, "vocabulary_")
    return {
        "type": name,
        "parameters": parameters.write_all(model),
        "learned": _ESTIMATORS[name][0](model) if fitted else None,
    }


def rebuild(record: Record) -> Any:
    name = record["type"]
    if name not in _ESTIMATORS:
        raise parameters.UnknownError(f"a {name!r}")
    model = parameters.construct(getattr(driftlib, name), record["parameters"])
    if record["learned"] is not None:
        _ESTIMATORS[name][1](model, record["learned"])
    return model
