"""The record of ADACC. Its rings are unrolled, so every sequence is stored oldest first."""

import numpy as np
from scipy import sparse

from driftlib._rows.scaler import Rescaler
from driftlib.adacc import ADACC
from driftlib.adacc.scaling import Scaling
from driftlib.adacc.state import CHECK, KEPT_CHECKS, State, resolve
from driftlib.saving import fields
from driftlib.saving.fields import Record, numbers, require


def write(model: ADACC) -> Record:
    if model._estimator is not None:
        raise fields.refusal("An ADACC that has learned with another base learner")
    state, settings = model._state, model._settings
    recent = state.latest(len(state.recent.signs))
    checks = state.last_checks(every=settings.stability_window)
    return fields.write_inputs(model) | {
        "settings": settings._asdict(),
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
            "rows": fields.write_rows(state.recent_rows(recent)),
            "has_first_label": state.recent.signs[recent] > 0,
        },
        "scaling": _write_scaling(model._scaling),
        "errors_since_check": state.errors_since_check,
        "label_noise": state.noise,
        "checks": dict(zip(CHECK, checks.T, strict=True)),
    }


def read(model: ADACC, record: Record) -> None:
    fields.read_inputs(model, record)
    model._settings = settings = resolve(record["settings"])
    model._first_label = np.asarray(model.classes_[record["first_label"]]).item()
    model._estimator = None
    model._scaling = _read_scaling(record.get("scaling"), model.n_features_in_)
    candidates, snapshots = record["candidates"], record["snapshots"]
    weights = numbers(candidates["weights"], None, model.n_features_in_ + 1)
    mistakes = numbers(candidates["mistakes"], len(weights), settings.evaluation_window)

    model._state = state = State(0, settings, int(record["seed"]))
    state.time = int(record["examples_seen"])
    state.both_signs_seen = bool(record["both_labels_seen"])
    state.learners = [None] * len(weights)
    state.weights = np.ascontiguousarray(weights.T)
    state.squared_norms = numbers(candidates["squared_norms"], len(weights))
    state.mistakes = np.ascontiguousarray(np.roll(mistakes.T, state.time, axis=0), dtype=np.uint8)
    state.births = numbers(record["births"], settings.n_learners, dtype=np.int64)
    state.snapshot_times = numbers(snapshots["times"], None, dtype=np.int64)
    state.recurrences = numbers(snapshots["recurrences"], len(snapshots["times"]), dtype=np.int64)
    state.current_snapshot = -1 if snapshots["current"] is None else int(snapshots["current"])
    state.errors_since_check = int(record["errors_since_check"])
    state.noise = float(record["label_noise"])
    checks = np.column_stack([record["checks"][name] for name in CHECK])[-KEPT_CHECKS:]
    done = state.time // settings.stability_window
    state.checks[np.arange(done - len(checks), done) % KEPT_CHECKS] = checks

    rows = fields.read_rows(record["recent"]["rows"], model.n_features_in_)
    state.make_room(int(np.diff(rows.indptr).max()))
    examples = state.latest(len(state.recent.signs)), rows, record["recent"]["has_first_label"]
    for position, x, has_first_label in zip(*examples, strict=True):
        state.remember(position, x, 1.0 if has_first_label else -1.0)
    n_others = len(weights) - settings.n_learners - len(state.snapshot_times)  # any forecast
    require(n_others in (0, 1) and np.isin(mistakes, (0, 1)).all(), "the candidates")
    require(0 <= state.births.min() <= state.births.max() <= state.time < 2**44, "the times")
    require(0 <= state.seed < 2**62, "the seed")


def _write_scaling(scaling: Scaling) -> Record:
    rows = fields.write_rows(sparse.csr_matrix(scaling.period())) if scaling.rows else None
    return {
        "rescaler": fields.write_rescaler(scaling.rescaler),
        "rows": rows,
        "clips": scaling.clips,
    }


def _read_scaling(record: Record | None, width: int) -> Scaling:
    if record is None:
        return Scaling(Rescaler.none(), clips=False)
    rows = (fields.read_rows(record["rows"], width),) if record["rows"] else ()
    return Scaling(fields.read_rescaler(record["rescaler"], width), rows, bool(record["clips"]))
