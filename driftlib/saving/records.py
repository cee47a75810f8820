"""An estimator as a record: its type, its parameters and what it has learned.

The names of types and fields are the file format. A release may add a field, if it can do without
it when reading, or else raises ``container.VERSION`` and converts older records, as
``version1`` does.
"""

from collections.abc import Callable
from typing import Any

import driftlib
from driftlib.saving import adacc, drift_classifier, parameters, svms, vectorizer, version1
from driftlib.saving.fields import Record, refusal

_ESTIMATORS: dict[str, tuple[Callable[[Any], Record], Callable[[Any, Record], None]]] = {
    "LtcVectorizer": (vectorizer.write, vectorizer.read),
    "WeightedSVM": (svms.write_weighted, svms.read_weighted),
    "TransductiveSVM": (svms.write_transductive, svms.read_transductive),
    "DriftSVM": (svms.write_drift, svms.read_drift),
    "TransductiveDriftSVM": (svms.write_drift, svms.read_drift),
    "TopicDriftSVM": (svms.write_topics, svms.read_topics),
    "ADACC": (adacc.write, adacc.read),
    "DriftClassifier": (drift_classifier.write, drift_classifier.read),
}


def describe(model: Any) -> Record:
    name = type(model).__name__
    if type(model) is driftlib.DriftAdapter:
        raise refusal("A DriftAdapter, with the code of its classifier,")
    if name not in _ESTIMATORS or type(model) is not getattr(driftlib, name):
        raise refusal(f"An object of type {name}")
    fitted = hasattr(model, "classes_") or hasattr(model, "vocabulary_")
    record = {
        "type": name,
        "parameters": parameters.write_all(model),
        "learned": _ESTIMATORS[name][0](model) if fitted else None,
    }
    if hasattr(model, "_source_"):  # how the commands read the user's file
        record["source"] = parameters.write_value("source", model._source_)
    return record


def rebuild(record: Record, version: int) -> Any:
    if version == 1:
        record = version1.converted(record)
    name = record["type"]
    if name not in _ESTIMATORS:
        raise parameters.UnknownError(f"a {name!r}")
    model = parameters.construct(getattr(driftlib, name), record["parameters"])
    if record["learned"] is not None:
        _ESTIMATORS[name][1](model, record["learned"])
    if "source" in record:
        model._source_ = parameters.read_value(record["source"])
    return model
