"""The record of ADACC. Its rings are unrolled, so every sequence is stored oldest first."""

import numpy as np

from driftlib.adacc import ADACC
from driftlib.adacc.state import CHECK, KEPT_CHECKS, PRESETS, State, resolve
from driftlib.saving.fields import (
    Record,
    numbers,
    read_inputs,
    read_rows,
    refusal,
    require,
    write_inputs,
    write_rows,
)


def write(model: ADACC) -> Record:
    if model._learners is not None:
        raise refusal("An ADACC that has learned with another base learner")
    state, settings = model._state, model._settings
    in_force = {name: value for name, value in settings._asdict().items() if name != "strong"}
    recent = state.latest(len(state.recent_signs))
    checks = state.last_checks(every=settings.stability_window)
    return write_inputs(model) | {
        "settings": in_force | {"preset": "strong" if settings.strong else "paper"},
        "seed": state.seed,
        "examples_seen": state.time,
        "first_label": int(np.flatnonzero(model.classes_ == model._first_label)[0]),
        "both_labels_seen": state.both_signs_seen,
        # The pool, the snapshots and any forecast. A positive score means the first label.
        "candidates": {
            "weights": state.weights.T,
            "squared_norms": state.squared_norms,
            "mistakes": np.roll(state.mistakes, -state.time, axis=0).T.astype(bool),
        },
        "births": state.births,
        "snapshots": {
            "times": state.snapshot_times,
            "recurrences": state.recurrences,
            "current": None if state.current_snapshot < 0 else state.current_snapshot,
        },
        "recent": {
            "rows": write_rows(state.recent_rows(recent)),
            "has_first_label": state.recent_signs[recent] > 0,
        },
        "errors_since_check": state.errors_since_check,
        "label_noise": state.noise,
        "checks": dict(zip(CHECK, checks.T, strict=True)),
    }


def read(model: ADACC, record: Record) -> None:
    read_inputs(model, record)
    model._settings = settings = resolve(PRESETS[record["settings"]["preset"]] | record["settings"])
    model._first_label = np.asarray(model.classes_[record["first_label"]]).item()
    model._learners = None
    candidates, snapshots = record["candidates"], record["snapshots"]
    weights = numbers(candidates["weights"], None, model.n_features_in_ + 1)
    mistakes = numbers(candidates["mistakes"], len(weights), settings.evaluation_window)

    model._state = state = State.empty(0, settings, int(record["seed"]))
    state.time = int(record["examples_seen"])
    state.both_signs_seen = bool(record["both_labels_seen"])
    state.weights = np.ascontiguousarray(weights.T)
    state.squared_norms = numbers(candidates["squared_norms"], len(weights))
    state.mistakes = np.ascontiguousarray(np.roll(mistakes.T, state.time, axis=0), dtype=np.uint8)
    state.births = numbers(record["births"], settings.n_learners, dtype=np.int64)
    state.snapshot_times = numbers(snapshots["times"], None, dtype=np.int64)
    state.recurrences = numbers(snapshots["recurrences"], None, dtype=np.int64)
    state.current_snapshot = -1 if snapshots["current"] is None else int(snapshots["current"])
    state.errors_since_check = int(record["errors_since_check"])
    state.noise = float(record["label_noise"])
    checks = np.column_stack([record["checks"][name] for name in CHECK])[-KEPT_CHECKS:]
    done = state.time // settings.stability_window
    state.checks[np.arange(done - len(checks), done) % KEPT_CHECKS] = checks
    _read_recent(state, record["recent"], model.n_features_in_)
    state.check(model.n_features_in_, settings)


def _read_recent(state: State, record: Record, n_columns: int) -> None:
    rows, places = read_rows(record["rows"], n_columns), state.latest(len(state.recent_signs))
    require(rows.shape[0] == len(places), "the recent examples")
    state.make_room(int(np.diff(rows.indptr).max()))
    state.recent_signs[places] = np.where(record["has_first_label"], 1.0, -1.0)
    for place, start, stop in zip(places, rows.indptr[:-1], rows.indptr[1:], strict=True):
        values, size = np.append(rows.data[start:stop], 1.0), stop - start + 1
        state.recent_values[place, :size] = values
        state.recent_columns[place, :size] = np.append(rows.indices[start:stop], n_columns)
        state.recent_sizes[place] = size
        state.recent_squares[place] = np.cumsum(values**2)[-1]  # in the order of the compiled loop
