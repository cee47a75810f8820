"""ADACC on the hyperplane streams: the paper's Figure 1, and a look at each forecast."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from driftlib._validation import check_integer
from driftlib.adacc import ADACC
from driftlib.adacc.anticipation import unit
from driftlib.adacc.kernels import count_errors, draw, ranking
from driftlib.experiments.verdicts import interval, written_out
from driftlib.streams.hyperplanes import HyperplaneStream, hyperplane

Preset = str | ADACC  # a preset's name, or a model with any settings
Presets = Sequence[str] | Mapping[str, ADACC]

# What each variant changes in the full model.
VARIANTS: dict[str, dict[str, Any]] = {
    "pool": {"max_snapshots": 0},
    "memory": {"anticipation": None},
    "placebo": {"anticipation": "placebo"},
    "elman": {"anticipation": "elman"},
    "elman, printed": {"anticipation": "elman_printed"},
    "linear": {"anticipation": "linear"},
    "great circle": {"anticipation": "great_circle"},
}


def draw_streams(kind: str, runs: int, seed: int, **options: Any) -> list[HyperplaneStream]:
    """One stream per run, from consecutive seeds. ``"no drift"`` is a kind too."""
    check_integer("runs", runs, minimum=1)
    if kind == "no drift":
        kind, options = "additive", options | {"step": 0}
    return [hyperplane(kind, seed + run, **options) for run in range(runs)]


def seeded(preset: Preset, run: int, **params: Any) -> ADACC:
    """A new model whose seed is the number of the run, so that its variants have the same pool."""
    model = ADACC(preset) if isinstance(preset, str) else clone(preset)
    return model.set_params(random_state=run, **params)


def named(presets: Presets) -> Mapping[str, Preset]:
    return presets if isinstance(presets, Mapping) else {name: name for name in presets}


def dice_of(model: ADACC) -> Callable[[int, int], int]:
    """Return a fitted model's random choice, at some time, among so many worst learners."""
    return lambda time, count: draw(model._state.seed, time, 0, count)


def hits(streams: Sequence[HyperplaneStream], preset: Preset, **params: Any) -> list[np.ndarray]:
    """For each stream, whether each row was predicted correctly before it was learned."""
    return [
        seeded(preset, run, **params).prequential(stream.X, stream.y) == stream.y
        for run, stream in enumerate(streams)
    ]


def accuracies(streams: Sequence[HyperplaneStream], preset: Preset, **params: Any) -> np.ndarray:
    """Each run's accuracy over all its rows, in percent."""
    return 100 * np.mean(hits(streams, preset, **params), axis=1)


def gains(streams: Sequence[HyperplaneStream], presets: Presets) -> pd.DataFrame:
    """The accuracy of the pool alone and of the full model, with a row per preset and run."""
    tables = []
    for name, preset in named(presets).items():
        pool, full = accuracies(streams, preset, max_snapshots=0), accuracies(streams, preset)
        columns = {"run": range(len(streams)), "pool": pool, "full": full, "gain": full - pool}
        tables.append(pd.DataFrame({"preset": name, **columns}))
    return pd.concat(tables, ignore_index=True)


def summarise_gains(results: pd.DataFrame) -> pd.DataFrame:
    table = results.groupby("preset", sort=False).agg(
        pool=("pool", "mean"),
        full=("full", "mean"),
        gain=("gain", interval),
        worse=("gain", lambda gain: f"{(gain < 0).sum()} of {len(gain)}"),
    )
    return table.assign(gain=written_out(table["gain"]))


def by_change(right: np.ndarray, stream: HyperplaneStream) -> np.ndarray:
    """Accuracy in percent before the first change, and then from each change to the next."""
    return np.array([100 * part.mean() for part in np.split(right, stream.transitions[:, 0])])


def gains_by_change(
    streams: Sequence[HyperplaneStream], more: Sequence[np.ndarray], less: Sequence[np.ndarray]
) -> np.ndarray:
    """The difference of two learners' :func:`hits` in points: a row per run, a column per change.

    Column 0 is the stretch before the first change.
    """
    runs = zip(more, less, streams, strict=True)
    return np.array([by_change(one.astype(int) - other, stream) for one, other, stream in runs])


def online_accuracy(right: np.ndarray, stream: HyperplaneStream) -> np.ndarray:
    """Accuracy in percent so far, counted afresh whenever a transition is complete.

    Examples
    --------
    >>> stream = hyperplane(n_changes=1, duration=2, transition=0)
    >>> online_accuracy(np.array([True, False, False, True]), stream).tolist()
    [100.0, 50.0, 0.0, 50.0]
    """
    parts = np.split(right, stream.transitions[:, 1])
    return np.concatenate([100 * part.cumsum() / np.arange(1, len(part) + 1) for part in parts])


def online_curves(streams: Sequence[HyperplaneStream], preset: Preset) -> dict[str, np.ndarray]:
    """The online accuracy of the pool alone and of the full model, with a row per run."""
    return {
        name: np.array(list(map(online_accuracy, hits(streams, preset, **params), streams)))
        for name, params in {"pool": VARIANTS["pool"], "elman": {}}.items()
    }


def stability_checks(streams: Sequence[HyperplaneStream], preset: Preset) -> pd.DataFrame:
    """Every run's ``stability_``."""
    tables = [
        seeded(preset, run).fit(stream.X, stream.y).stability_.assign(run=run)
        for run, stream in enumerate(streams)
    ]
    return pd.concat(tables, ignore_index=True)


def weights_of(model: ADACC) -> np.ndarray:
    """A row for each learner, then each snapshot, then any forecast; positive means class 1."""
    return model._orientation * model._state.weights.T


def true_errors(weights: np.ndarray, stream: HyperplaneStream, concept: int) -> np.ndarray:
    """The share of the stream's points that each row of weights labels unlike the concept."""
    points = np.column_stack([stream.X, np.ones(len(stream.X))]).T
    return np.mean((weights @ points > 0) != (stream.concepts[concept] @ points > 0), axis=-1)


def follow_pool(stream: HyperplaneStream, model: ADACC, start: int, stop: int) -> pd.DataFrame:
    """Teach a new model the stream, recording each learner after each row from start to stop.

    ``errors`` is its record on the last examples, and ``wrong`` its :func:`true_errors`.
    """
    model.fit(stream.X[:start], stream.y[:start])
    rows = []
    for time in range(start, stop):
        state = model.partial_fit(stream.X[[time]], stream.y[[time]])._state
        errors = count_errors(state.mistakes)
        wrong = true_errors(weights_of(model), stream, stream.row_concepts[time])
        best = ranking(errors, state.births)[0]
        rows += [
            (time, k, birth, errors[k], k == best, wrong[k]) for k, birth in enumerate(state.births)
        ]
    return pd.DataFrame(rows, columns=["time", "learner", "birth", "errors", "best", "wrong"])


def angle(one: np.ndarray, other: np.ndarray) -> Any:
    """The angle between weight vectors, in degrees."""
    return np.degrees(np.arccos(np.clip(unit(one) @ unit(other), -1, 1)))


def follow_snapshots(stream: HyperplaneStream, model: ADACC) -> pd.DataFrame:
    """Teach a new, seeded model the stream, recording each snapshot and forecast when made.

    ``change`` counts the changes that are complete by then, ``concept`` is the one that the last
    of them led to, and ``following`` the true next one. ``forecast`` is None for the first.
    """
    # A first pass finds the dates, so that the second can stop at each.
    checks = clone(model).fit(stream.X, stream.y).stability_
    rows = []
    for start, stop in pairwise([0, *checks.loc[checks["kept"], "time"]]):
        model.partial_fit(stream.X[start:stop], stream.y[start:stop])
        change = int(np.searchsorted(stream.transitions[:, 1], stop))
        concept, following = (change + np.arange(2)) % len(stream.concepts)
        rows.append((stop, change, concept, following, model.snapshots_[-1], model.forecast_))
    names = ["time", "change", "concept", "following", "snapshot", "forecast"]
    return pd.DataFrame(rows, columns=names)


def foreseeable(trace: pd.DataFrame, stream: HyperplaneStream) -> pd.DataFrame:
    """The forecasts made while the next concept was still a new one."""
    return trace[trace["forecast"].notna() & (trace["change"] < len(stream.concepts) - 1)]


def forecast_angles(
    streams: Sequence[HyperplaneStream], preset: Preset, anticipation: str = "elman"
) -> pd.DataFrame:
    """The angle to the next concept of each foreseeable forecast, and of its last snapshot."""
    rows = []
    for run, stream in enumerate(streams):
        model = seeded(preset, run, anticipation=anticipation)
        for _, made in foreseeable(follow_snapshots(stream, model), stream).iterrows():
            truth = stream.concepts[made["following"]]
            rows.append((run, angle(made["snapshot"], truth), angle(made["forecast"], truth)))
    return pd.DataFrame(rows, columns=["run", "snapshot", "forecast"], dtype=float)


def forecast_table(streams: Sequence[HyperplaneStream], presets: Presets) -> pd.DataFrame:
    """The mean angle to the true next concept, for each way to forecast it."""
    rows = {}
    for label, preset in named(presets).items():
        angles = {
            name: forecast_angles(streams, preset, params["anticipation"])
            for name, params in VARIANTS.items()
            if params.get("anticipation")
        }
        rows[label] = {
            "forecasts per run": len(angles["elman"]) / len(streams),
            "last snapshot": angles["elman"]["snapshot"].mean(),
        } | {name: table["forecast"].mean() for name, table in angles.items()}
    # The compiled network can differ in its last bit from one build to the next.
    return pd.DataFrame(rows).T.rename_axis("preset").round(6)
