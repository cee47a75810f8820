"""Save an estimator as data, and load it without running code.

An estimator becomes a record of its type, its parameters and what it has learned. The names of
types and fields are the file format. A release may add a field, if it can do without it when
reading, or else raises ``container.VERSION`` and converts older records, as ``version2`` does.
"""

import os
from functools import partial
from pathlib import Path
from typing import Any

import driftlib
from driftlib.saving import adacc, container, drift_classifier, fields, learners, version1, version2

_ESTIMATORS: dict[str, tuple[Any, Any]] = {
    "LtcVectorizer": (learners.write_vectorizer, learners.read_vectorizer),
    "WeightedSVM": (learners.write_weighted, learners.read_weighted),
    "TransductiveSVM": (learners.write_weighted, learners.read_weighted),
    "DriftSVM": (learners.write_drift, learners.read_drift),
    "TransductiveDriftSVM": (learners.write_drift, learners.read_drift),
    "TopicDriftSVM": (learners.write_drift, learners.read_drift),
    "ADACC": (adacc.write, adacc.read),
    "DriftClassifier": (drift_classifier.write, drift_classifier.read),
}
_MISFITS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write one of driftlib's estimators, fitted or not, to a file that later releases can load.

    A file that is already there is replaced only once the new one is complete.

    Raises
    ------
    ValueError
        If the model holds code from outside driftlib, such as your own strategy or encoder, or is a
        :class:`DriftAdapter`. Use pickle then.

    Examples
    --------
    >>> import tempfile
    >>> from driftlib import DriftSVM
    >>> model = DriftSVM().fit([[0.0], [1.0]], ["no", "yes"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, f"{folder}/model.driftlib")
    ...     print(load(f"{folder}/model.driftlib").predict([[0.9]]))
    ['yes']
    """
    container.write(record_of(model), Path(path).expanduser())


def record_of(model: Any) -> fields.Record:
    name = type(model).__name__
    if name not in _ESTIMATORS or type(model) is not getattr(driftlib, name):
        raise fields.refusal(f"An object of type {name}")
    record = {"type": name, "parameters": fields.write_parameters(model), "learned": None}
    if hasattr(model, "classes_") or hasattr(model, "vocabulary_"):
        record["learned"] = _ESTIMATORS[name][0](model)
    if hasattr(model, "_source_"):  # how the commands read the user's file
        record["source"] = fields.write_value("source", model._source_)
    return record


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that :func:`save` wrote. It predicts, and goes on learning, as before.

    Raises
    ------
    ValueError
        If the file is cut off, is not from :func:`save`, or is from a newer release.
    """
    path = Path(path).expanduser()
    record, version = container.read(path)
    try:
        record = version1.converted(record) if version == 1 else record
        record = version2.converted(record) if version <= 2 else record
        if (name := record["type"]) not in _ESTIMATORS:
            raise fields.UnknownError(f"a {name!r}")
        model = fields.construct(getattr(driftlib, name), record["parameters"])
        if record["learned"] is not None:
            _ESTIMATORS[name][1](model, record["learned"])
        if "source" in record:
            model._source_ = fields.read_value(record["source"])
            model._reader_ = partial(_read_as_its_files, model._source_)
    except fields.UnknownError as what:
        raise ValueError(
            f"{path} holds {what}, unknown to this release. Upgrade driftlib."
        ) from None
    except _MISFITS as error:
        raise container.damaged(path, error) from error
    return model


def _read_as_its_files(source: fields.Record, X: Any) -> Any:
    from driftlib.own_data.files.layout import Layout

    return Layout(**source["layout"]).read_from_python(X)
