"""Numeric streams on which learners of drifting concepts are commonly compared, from river."""

import zlib
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from driftlib._utils.checks import check_choice
from driftlib._utils.resources import DATA
from driftlib.streams import Stream

MOA_ERRORS = DATA / "moa-errors.csv"

#: Fixed before DriftClassifier's neighbours and trees were designed, and first run after that.
SET_ASIDE = (
    "STAGGER",
    "Mixed",
    "LED",
    "moving RBF",
    "random trees",
    "Waveform",
    "Hyperplane",
    "gradual Agrawal",
    "Shuttle",
    "Segment",
    "Bananas",
    "Phishing",
)
#: Used in development, on other seeds.
DEVELOPED_ON = ("SEA", "Sine", "Agrawal")

_ROWS, _BATCH = 8000, 100
_CONCEPT_ROWS = 2030  # so that changes fall inside batches


def field_stream(name: str, seed: int = 1000) -> Stream:
    """Return one of the streams named above. The last four set aside are files, and use no seed."""
    from river import datasets
    from river.datasets import synth

    def in_turn(concept: Callable[[int, int], Any], variants: tuple[int, ...]) -> Stream:
        parts = (concept(v, seed + at).take(_CONCEPT_ROWS) for at, v in enumerate(variants))
        changes = [at * _CONCEPT_ROWS // _BATCH for at in range(1, len(variants))]
        return Stream.from_river(chain(*parts), _BATCH, n_rows=_ROWS, changes=changes, name=name)

    def whole(rows: Any, batch_size: int = _BATCH) -> Stream:
        return Stream.from_river(rows, batch_size, n_rows=_ROWS, name=name)

    def agrawal(function: int, seed: int) -> Any:
        return synth.Agrawal(function, seed, perturbation=0.05)

    def led(n_swapped: int, seed: int) -> Any:
        return synth.LEDDrift(seed, 0.1, irrelevant_features=True, n_drift_features=n_swapped)

    makers: dict[str, Callable[[], Stream]] = {
        "STAGGER": lambda: in_turn(synth.STAGGER, (0, 1, 2, 0)),
        "Mixed": lambda: in_turn(synth.Mixed, (0, 1, 0, 1)),
        "LED": lambda: in_turn(led, (0, 3, 5, 7)),
        "moving RBF": lambda: whole(synth.RandomRBFDrift(seed, seed, 5, change_speed=0.0005)),
        "random trees": lambda: in_turn(
            lambda tree, draws: synth.RandomTree(seed + tree, draws, n_classes=4), (0, 1, 2, 0)
        ),
        "Waveform": lambda: whole(synth.Waveform(seed, has_noise=True)),
        "Hyperplane": lambda: whole(synth.Hyperplane(seed, n_drift_features=5, mag_change=0.001)),
        "gradual Agrawal": lambda: whole(
            synth.ConceptDriftStream(agrawal(5, seed), agrawal(7, seed + 1), 4000, 2000, seed)
        ),
        "Shuttle": lambda: whole(datasets.Shuttle()),
        "Segment": lambda: whole(datasets.ImageSegments(), 50),
        "Bananas": lambda: whole(datasets.Bananas()),
        "Phishing": lambda: whole(datasets.Phishing(), 50),
        "SEA": lambda: in_turn(lambda variant, seed: synth.SEA(variant, 0.1, seed), (0, 1, 2, 3)),
        "Sine": lambda: in_turn(synth.Sine, (0, 1, 2, 3)),
        "Agrawal": lambda: in_turn(agrawal, (0, 1, 2, 3)),
    }
    check_choice("name", name, makers)
    return makers[name]()


def checksum(stream: Stream) -> int:
    """Return a number that tells these batches from those of another seed or version of river."""
    labels = ";".join(",".join(map(str, batch.y)) for batch in stream)
    return zlib.crc32(labels.encode())


def moa_errors(streams: Mapping[str, Stream]) -> pd.DataFrame:
    """Return the errors that benchmarks/against_moa.py recorded, where the batches are the same."""
    recorded = pd.read_csv(MOA_ERRORS, index_col="stream").reindex(list(streams))
    same = np.equal(recorded.pop("checksum"), [checksum(stream) for stream in streams.values()])
    return recorded[same]
