"""An ADACC's settings, and all that a fitted one knows, as plain arrays and numbers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from driftlib._utils.checks import check_choice, check_integer, check_number
from driftlib.adacc.anticipation import FORECASTERS
from driftlib.adacc.kernels import REPLAY_SPAN, Recent

KEPT_CHECKS = 1000
CHECK = {"time": int, "stability": float, "threshold": float, "error": float}
CHECK |= {"candidate": bool, "kept": bool}


class Settings(NamedTuple):
    """Every choice of one model, with nothing left to a preset. The defaults are the paper's."""

    preset: str
    max_snapshots: int
    forget: str
    anticipation: str | None
    n_learners: int = 10
    evaluation_window: int = 20
    maturity: int = 20
    stability_window: int = 100
    stability_threshold: float = 0.9
    redundancy_threshold: float = 0.8
    follow_noise: bool = False
    replays: int = 0


_PRESETS: dict[str, dict] = {"paper": {}, "strong": {"follow_noise": True, "replays": 10}}
# Agreement needs two learners in the better half.
_LEAST = {"n_learners": 3, "evaluation_window": 1, "maturity": 1, "stability_window": 2}


def resolve(params: Mapping[str, Any]) -> Settings:
    """Fill in the preset's values and refuse any that make no sense."""
    check_choice("preset", params["preset"], _PRESETS)
    preset = Settings._field_defaults | _PRESETS[params["preset"]]
    values: dict[str, Any] = {
        it: preset.get(it) if params[it] is None else params[it] for it in Settings._fields
    }
    for name, least in (_LEAST | {"replays": 0, "max_snapshots": 0}).items():
        check_integer(name, values[name], least)
        values[name] = int(values[name])
    for name in ("stability_threshold", "redundancy_threshold"):
        check_number(name, values[name], minimum=-1, maximum=1)
    check_choice("follow_noise", values["follow_noise"], (True, False))
    check_choice("forget", values["forget"], ("least_recurring", "oldest"))
    check_choice("anticipation", values["anticipation"], (*FORECASTERS, None))
    return Settings._make(values.values())


class State:
    """The candidates and the recent examples.

    Candidates sit in slots: the pool, then the snapshots from oldest to newest, then the forecast
    if there is one. Example t sits in row ``t % length`` of each ring. A label is stored as a
    sign, +1 for the first label ever seen, because the other may not be known until later.
    """

    def __init__(self, n_features: int, settings: Settings, seed: int):
        n_slots = settings.n_learners
        length = max(settings.stability_window, settings.evaluation_window, REPLAY_SPAN)
        self.seed = seed  # Every random draw is a function of the seed and the time.
        self.time = 0  # Examples learned so far.
        self.both_signs_seen = False
        self.weights = np.zeros((n_features + 1, n_slots))  # the intercept last
        self.squared_norms = np.zeros(n_slots)
        # A user's learner, where a slot has one that has seen rows and its weights may not say all.
        self.learners: list[Any] = [None] * n_slots
        # A ring, which is 1 too from before a learner's birth.
        self.mistakes = np.ones((settings.evaluation_window, n_slots), dtype=np.uint8)
        self.births = np.zeros(settings.n_learners, dtype=np.int64)
        self.snapshot_times = np.zeros(0, dtype=np.int64)
        self.recurrences = np.zeros(0, dtype=np.int64)  # Returns of each snapshot's concept.
        self.current_snapshot = -1  # The one that matched the last stable concept.
        rows = np.zeros((length, 1)), np.zeros((length, 1), np.uint32), np.zeros(length, np.int64)
        self.recent = Recent(*rows, signs=np.zeros(length), squares=np.zeros(length))
        self.errors_since_check = 0
        self.noise = 0.0  # Estimated share of wrong labels; stays 0 unless it is followed.
        self.checks = np.zeros((KEPT_CHECKS, len(CHECK)))  # a ring

    @property
    def snapshot_slots(self) -> np.ndarray:
        return np.arange(len(self.births), len(self.births) + len(self.snapshot_times))

    def make_room(self, n_values: int) -> None:
        """Widen the ring of recent examples to hold a row with so many stored values."""
        if (missing := n_values + 1 - self.recent.values.shape[1]) > 0:
            values, columns = (np.pad(part, ((0, 0), (0, missing))) for part in self.recent[:2])
            self.recent = self.recent._replace(values=values, columns=columns)

    def remember(self, position: int, x: sparse.csr_matrix, sign: float) -> None:
        """Put an example in the ring, as the compiled loop does."""
        recent, values, size = self.recent, np.append(x.data, 1.0), x.nnz + 1
        recent.values[position, :size] = values
        recent.columns[position, :size] = np.append(x.indices, x.shape[1])
        recent.sizes[position], recent.signs[position] = size, sign
        recent.squares[position] = np.cumsum(values**2)[-1]  # summed in the same order

    def latest(self, count: int) -> np.ndarray:
        """Where the last examples sit in the ring, oldest first."""
        return np.arange(max(0, self.time - count), self.time) % len(self.recent.signs)

    def recent_rows(self, positions: np.ndarray) -> sparse.csr_matrix:
        """The examples at these positions in the ring, without their constant 1."""
        sizes = self.recent.sizes[positions] - 1
        used = np.arange(self.recent.values.shape[1]) < sizes[:, None]
        parts = self.recent.values[positions][used], self.recent.columns[positions][used]
        shape = len(positions), len(self.weights) - 1
        return sparse.csr_matrix((*parts, np.append(0, sizes.cumsum())), shape=shape)

    def keep_slots(self, slots: np.ndarray) -> None:
        self.weights = self.weights.take(slots, axis=1)
        self.mistakes = self.mistakes.take(slots, axis=1)
        self.squared_norms = self.squared_norms[slots]
        self.learners = [self.learners[slot] for slot in slots]

    def add_slot(self, concept: Any, wrong: np.ndarray) -> None:
        """Add weights or a learner, given its mistakes on the last examples, oldest first."""
        is_linear = isinstance(concept, np.ndarray)
        weights = concept if is_linear else np.zeros(len(self.weights))
        self.learners.append(None if is_linear else concept)
        record = np.ones(len(self.mistakes), dtype=np.uint8)
        record[np.arange(self.time - len(wrong), self.time) % len(record)] = wrong
        self.weights = np.ascontiguousarray(np.column_stack([self.weights, weights]))
        self.mistakes = np.ascontiguousarray(np.column_stack([self.mistakes, record]))
        self.squared_norms = np.append(self.squared_norms, weights @ weights)

    def last_checks(self, count: int = KEPT_CHECKS, *, every: int) -> np.ndarray:
        """The rows of the last stability checks, oldest first."""
        done = self.time // every
        return self.checks[np.arange(max(0, done - count), done) % KEPT_CHECKS]
