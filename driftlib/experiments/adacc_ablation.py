"""What each part of ADACC is worth: variants, controls, noise and thresholds, on paired runs."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from driftlib.adacc import ADACC
from driftlib.experiments.adacc import VARIANTS, accuracies, draw_streams
from driftlib.experiments.verdicts import interval
from driftlib.streams.hyperplanes import HyperplaneStream, labels_of

CONTRASTS = (
    ("memory", "pool"),
    ("placebo", "memory"),
    ("elman", "placebo"),
    ("linear", "placebo"),
    ("great circle", "placebo"),
)


def ablation(
    presets: Sequence[str], kinds: Sequence[str], runs: int, seed: int = 0
) -> pd.DataFrame:
    """Accuracy in percent, with a row per preset, stream and run and a column per variant."""
    streams = {kind: draw_streams(kind, runs, seed) for kind in kinds}
    tables = {
        (preset, kind): pd.DataFrame(
            {name: accuracies(streams[kind], preset, **params) for name, params in VARIANTS.items()}
        )
        for preset, kind in product(presets, kinds)
    }
    return pd.concat(tables, names=["preset", "stream", "run"])


def contrasts(results: pd.DataFrame) -> pd.DataFrame:
    """The paired differences of an ablation, each with its 95% interval."""
    rows = [
        (*group, f"{more} − {less}", *interval(runs[more] - runs[less]))
        for group, runs in results.groupby(["preset", "stream"], sort=False)
        for more, less in CONTRASTS
    ]
    return pd.DataFrame(rows, columns=["preset", "stream", "contrast", "mean", "low", "high"])


def under_noise(kind: str, noises: Iterable[float], runs: int, seed: int = 0) -> pd.DataFrame:
    """What the memory of ``strong`` stores and gains, following the noise and not following it."""
    rows = []
    for noise, follow in product(noises, (True, False)):
        streams = draw_streams(kind, runs, seed, noise=noise)
        full, snapshots = _with_snapshots(streams, "strong", follow_noise=follow)
        pool = accuracies(streams, "strong", follow_noise=follow, max_snapshots=0)
        rows.append((noise, follow, snapshots.mean(), full.mean(), f"{interval(full - pool):.2f}"))
    names = ["noise", "follow_noise", "snapshots", "accuracy", "gain"]
    return pd.DataFrame(rows, columns=names)


def sensitivity(
    presets: Sequence[str],
    kind: str,
    stability_thresholds: Sequence[float],
    redundancy_thresholds: Sequence[float],
    runs: int,
    seed: int = 0,
) -> pd.DataFrame:
    """The mean gain over the pool, and the snapshots kept, for each pair of thresholds."""
    streams, rows = draw_streams(kind, runs, seed), []
    for preset in presets:
        pool = accuracies(streams, preset, max_snapshots=0)
        for index, kappa in product(stability_thresholds, redundancy_thresholds):
            full, snapshots = _with_snapshots(
                streams, preset, stability_threshold=index, redundancy_threshold=kappa
            )
            rows.append((preset, index, kappa, (full - pool).mean(), snapshots.mean()))
    return pd.DataFrame(rows, columns=["preset", "stability", "redundancy", "gain", "snapshots"])


def bounded_memory(sizes: Iterable[int], runs: int, seed: int = 0) -> pd.DataFrame:
    """The mean gain of ``strong`` over its pool, by size of memory and rule for forgetting.

    Of 24 unrelated concepts in a row, two come back every fourth time and the others never do.
    """
    unrelated = draw_streams("random", runs, seed, n_concepts=24, n_changes=23)
    streams = [_with_two_regulars(stream) for stream in unrelated]
    pool = accuracies(streams, "strong", max_snapshots=0)
    rows = []
    for size, rule in product(sizes, ("oldest", "least_recurring")):
        full = accuracies(streams, "strong", max_snapshots=size, forget=rule)
        rows.append((size, rule, (full - pool).mean()))
    table = pd.DataFrame(rows, columns=["max_snapshots", "forget", "gain"])
    return table.pivot(index="max_snapshots", columns="forget", values="gain")


def _with_two_regulars(stream: HyperplaneStream) -> HyperplaneStream:
    concepts = stream.concepts.copy()
    concepts[0::4], concepts[2::4] = stream.concepts[0], stream.concepts[2]
    y = labels_of(stream.X, concepts[stream.row_concepts])
    parts = stream.row_concepts, stream.transitions, len(stream[0].y), "two regulars"
    return HyperplaneStream(stream.X, y, concepts, *parts)


def _with_snapshots(streams: Sequence[HyperplaneStream], preset: str, **params: Any) -> np.ndarray:
    """Each run's accuracy in percent, and the number of snapshots that it ends with."""
    rows = []
    for run, stream in enumerate(streams):
        model = ADACC(preset, random_state=run, **params)
        right = model.prequential(stream.X, stream.y) == stream.y
        rows.append((100 * right.mean(), len(model.snapshots_)))
    return np.transpose(rows)
