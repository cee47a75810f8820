"""A saved model together with what it knows of its files."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from filelock import FileLock
from threadpoolctl import threadpool_limits

from driftlib._rows import encoders
from driftlib._rows.containers import n_rows, take
from driftlib._rows.schema import joined_texts
from driftlib._utils.output import replace_file
from driftlib.learners.base import BatchLearner
from driftlib.own_data.files.layout import Layout
from driftlib.own_data.ledger import Ledger
from driftlib.own_data.monitor import Monitor
from driftlib.own_data.schedule import Schedule
from driftlib.own_data.unentered import OldRecord
from driftlib.saving import container, load, record_of

_ROWS_AT_ONCE = 5_000  # their vectors take far more memory than their texts
_PARTS: dict[str, Any] = {  # by their names in a model's file
    "layout": Layout,
    "schedule": Schedule,
    "rows": Ledger,
    "monitor": Monitor,
    "ledger": OldRecord,
}


@dataclass
class Filter:
    model: Any
    layout: Layout
    schedule: Schedule
    rows: Ledger = field(default_factory=Ledger)
    monitor: Monitor = field(default_factory=Monitor)
    ledger: OldRecord | None = None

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
        model.__dict__.pop("_reader_", None)  # the commands read for it
        if (source := getattr(model, "_source_", None)) is None:
            return cls(model, _layout_of(model), Schedule(batch_size=model.batch_size))
        try:
            source["schedule"].pop("room", None)  # release 0.1.0 stored what the model can tell
            parts = {name: _PARTS[name](**fields) for name, fields in source.items()}
            return cls(model, **parts)
        except (TypeError, KeyError):
            raise ValueError(
                f"{path} is damaged, or is from a later release of driftlib."
            ) from None

    def save(self, path: Path, file: Path) -> None:
        """Keep any model that is replaced. Neither is more readable than the file just learned."""
        if kinds := getattr(self.model._encoder_, "kinds", None):
            pairs = zip(self.layout.inputs, self.layout.kinds, strict=True)
            found = [kind or kinds[name] for name, kind in pairs]
            self.layout = replace(
                self.layout, kinds=[None if it == "blank" else it for it in found]
            )
        parts = {name: getattr(self, name) for name in _PARTS}
        self.model._source_ = {name: vars(it) for name, it in parts.items() if it is not None}
        if path.exists():
            replace_file(previous(path), lambda copy: copy.write(path.read_bytes()), [path])
        container.write(record_of(self.model), path, [file])

    def when(self, batch: int) -> str:
        return f"batch {batch}" if self.layout.time is None else self.schedule.describe(batch)

    def as_learned(self, X: Any) -> Any:
        """Return a file's inputs as the model takes them: in Python it may have had bare texts."""
        took_table = isinstance(getattr(self.model, "_encoder_", None), encoders.Frames | None)
        return joined_texts(X) if isinstance(X, pd.DataFrame) and not took_table else X

    def answers(self, X: Any, method: str = "predict") -> np.ndarray:
        """Have the model score inputs that are already as it takes them."""
        chunks = np.split(np.arange(n_rows(X)), range(_ROWS_AT_ONCE, n_rows(X), _ROWS_AT_ONCE))
        with threadpool_limits(1):
            return np.concatenate([getattr(self.model, method)(take(X, it)) for it in chunks])


def previous(path: Path) -> Path:
    return path.with_name(f"{path.name}.previous")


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
