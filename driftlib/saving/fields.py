"""Labels, matrices, checked arrays and parameters, as fields of a record.

Compiled code does not check its indices, so whatever it will be given is checked here. A file can
name only the classes that are listed here and in ``__init__``.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from driftlib._rows.scaler import Rescaler, Scaler
from driftlib.strategies import STRATEGIES
from driftlib.text import LtcVectorizer

Record = dict[str, Any]

_SETTINGS: dict[str, type] = {**STRATEGIES, "LtcVectorizer": LtcVectorizer}
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}


def refusal(what: str) -> ValueError:
    return ValueError(
        f"{what} cannot be saved, because the file holds only data and driftlib's own estimators. "
        "Use pickle for this model."
    )


def require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"{what} do not fit the rest")


def numbers(values: Any, *shape: int | None, dtype: type = np.float64) -> np.ndarray:
    """Return a finite array of this shape, in which None stands for any length."""
    array = np.asarray(values)
    fits = all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True))
    require(fits and np.isfinite(array).all(), "the sizes or values of an array")
    return np.ascontiguousarray(array, dtype=dtype)


def write_labels(labels: np.ndarray) -> Any:
    """NumPy would pickle an array of Python strings, so that becomes a list."""
    if not labels.dtype.hasobject:
        return labels
    for label in labels.flat:
        if not isinstance(label, str | int | float):
            raise refusal(f"A value of type {type(label).__name__}")
    return labels.tolist()


def read_labels(field: Any, length: int | None = None) -> np.ndarray:
    labels = np.array(field, dtype=object) if isinstance(field, list) else field
    require(labels.ndim == 1 and length in (None, len(labels)), "the labels")
    return labels


def write_rows(X: sparse.csr_matrix) -> Record:
    return {"width": X.shape[1], "values": X.data, "columns": X.indices, "row_starts": X.indptr}


def read_rows(field: Record, width: int, blanks: bool = False) -> sparse.csr_matrix:
    """With ``blanks``, a value may be NaN."""
    shape = len(field["row_starts"]) - 1, field["width"]
    valid = np.isfinite(field["values"]) | (blanks & np.isnan(field["values"]))
    require(width == shape[1] and valid.all(), "the rows")
    require((np.diff(field["row_starts"]) >= 0).all(), "the rows")
    X = sparse.csr_matrix((field["values"], field["columns"], field["row_starts"]), shape=shape)
    X.check_format(full_check=True)
    return X


def write_rescaler(rescaler: Rescaler) -> Record:
    return {"columns": rescaler.columns, **rescaler.scaler._asdict()}


def read_rescaler(field: Record | None, width: int) -> Rescaler:
    if field is None:
        return Rescaler.none()
    columns = numbers(field["columns"], None, dtype=np.int64)
    scaler = Scaler(numbers(field["centre"], len(columns)), numbers(field["scale"], len(columns)))
    require(((columns >= 0) & (columns < width) & (scaler.scale > 0)).all(), "the scales")
    return Rescaler(columns, scaler)


def read_words(field: Any) -> dict[str, int]:
    columns = {word: column for column, word in enumerate(field)}
    require(len(columns) == len(field), "the words")
    return columns


def write_inputs(model: Any) -> Record:
    """What scikit-learn's conventions have a classifier know about its input."""
    names = getattr(model, "feature_names_in_", None)
    return {
        "classes": write_labels(model.classes_),
        "n_columns": getattr(model, "n_features_in_", None),
        "column_names": None if names is None else names.tolist(),
    }


def read_inputs(model: Any, record: Record) -> None:
    model.classes_ = read_labels(record["classes"])
    require(len(model.classes_), "the classes")
    if record["n_columns"] is not None:
        model.n_features_in_ = int(record["n_columns"])
    if record["column_names"] is not None:
        model.feature_names_in_ = read_labels(record["column_names"], model.n_features_in_)


class UnknownError(Exception):
    """A record names a class or a parameter that only a later release has."""


def write_parameters(estimator: Any) -> Record:
    given = estimator.get_params(deep=False)
    return {name: write_value(name, value) for name, value in given.items()}


def construct(cls: type, record: Record) -> Any:
    """Parameters that were added after the record was written keep their defaults."""
    if unknown := set(record) - set(cls().get_params(deep=False)):
        raise UnknownError(f"the parameter {min(unknown)!r} of {cls.__name__}")
    return cls(**{name: read_value(value) for name, value in record.items()})


def write_value(name: str, value: Any) -> Any:
    """Return the value as data, or refuse it by this name."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list | range):
        return [write_value(name, item) for item in value]
    if type(value) in _COLLECTIONS.values():
        items = value if isinstance(value, tuple) else sorted(value, key=repr)
        return {"type": type(value).__name__, "items": [write_value(name, item) for item in items]}
    if isinstance(value, Mapping):  # as pairs, since a key may be a number, "array" or "type"
        return {"type": "dict", "items": [write_value(name, [*pair]) for pair in value.items()]}
    if isinstance(value, np.ndarray):
        return {"type": "ndarray", "items": write_labels(value)}
    if isinstance(value, np.random.RandomState):
        state = value.get_state(legacy=False)
        if isinstance(state, dict) and state["bit_generator"] == "MT19937":
            return {"type": "RandomState", "state": state}
    for kind, cls in _SETTINGS.items():
        if type(value) is cls:
            return {"type": kind, "parameters": write_parameters(value)}
    raise refusal(f"{name}={getattr(value, '__name__', type(value).__name__)}")


def read_value(value: Any) -> Any:
    if isinstance(value, list):
        return [read_value(item) for item in value]
    if not isinstance(value, dict):
        return value
    kind = value["type"]
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](read_value(value["items"]))
    if kind == "dict":
        return dict(read_value(value["items"]))
    if kind == "ndarray":
        items = value["items"]
        return items if isinstance(items, np.ndarray) else np.array(items, dtype=object)
    if kind == "RandomState":
        if not 0 <= value["state"]["state"]["pos"] <= 624:  # NumPy would read out of bounds
            raise ValueError("the random state is not valid")
        generator = np.random.RandomState()
        generator.set_state(value["state"])
        return generator
    if kind not in _SETTINGS:
        raise UnknownError(f"a {kind!r}")
    return construct(_SETTINGS[kind], value["parameters"])
