"""An ADACC's settings, and all that a fitted one knows, as plain arrays and numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from driftlib._utils.validation import check_choice, check_integer, check_number
from driftlib.adacc.anticipation import FORECASTERS
from driftlib.adacc.kernels import REPLAY_SPAN, Recent

KEPT_CHECKS = 1000

CHECK = {
    "time": int,
    "stability": float,
    "threshold": float,
    "error": float,
    "candidate": bool,
    "kept": bool,
}


class Settings(NamedTuple):
    """Every choice of one model, with nothing left to a preset."""

    strong: bool
    n_learners: int
    evaluation_window: int
    maturity: int
    stability_window: int
    stability_threshold: float
    redundancy_threshold: float
    follow_noise: bool
    replays: int
    max_snapshots: int
    forget: str
    anticipation: str | None


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "n_learners": 10,
        "evaluation_window": 20,
        "maturity": 20,
        "stability_window": 100,
        "stability_threshold": 0.9,
        "redundancy_threshold": 0.8,
        "follow_noise": False,
        "replays": 0,
    },
}
PRESETS["strong"] = PRESETS["paper"] | {"follow_noise": True, "replays": 10}

_LEAST = {
    "n_learners": 3,  # Agreement needs two learners in the better half.
    "evaluation_window": 1,
    "maturity": 1,
    "stability_window": 2,
    "replays": 0,
    "max_snapshots": 0,
}


def resolve(params: Mapping[str, Any]) -> Settings:
    """Fill in the preset's values and refuse any that make no sense."""
    check_choice("preset", params["preset"], PRESETS)
    preset = PRESETS[params["preset"]]
    values = {name: params[name] for name in ("max_snapshots", "forget", "anticipation")}
    values |= {name: preset[name] if params[name] is None else params[name] for name in preset}
    for name, least in _LEAST.items():
        check_integer(name, values[name], least)
        values[name] = int(values[name])
    for name in ("stability_threshold", "redundancy_threshold"):
        check_number(name, values[name], minimum=-1, maximum=1)
        values[name] = float(values[name])
    check_choice("follow_noise", values["follow_noise"], (True, False))
    check_choice("forget", values["forget"], ("least_recurring", "oldest"))
    check_choice("anticipation", values["anticipation"], (*FORECASTERS, None))
    return Settings(strong=params["preset"] == "strong", **values)


@dataclass(eq=False)
class State:
    """The candidates and the recent examples.

    Candidates sit in slots: the pool, then the snapshots from oldest to newest, then the forecast
    if there is one. Example t sits in row ``t % length`` of each ring. A label is stored as a
    sign, +1 for the first label ever seen, because the other may not be known until later.
    """

    seed: int  # Every random draw is a function of the seed and the time.
    time: int  # Examples learned so far.
    both_signs_seen: bool
    weights: np.ndarray  # (n_features + 1, n_slots), the intercept last
    squared_norms: np.ndarray  # (n_slots,)
    mistakes: np.ndarray  # ring (evaluation_window, n_slots); 1 too from before a learner's birth
    births: np.ndarray  # (n_learners,)
    snapshot_times: np.ndarray  # (n_snapshots,)
    recurrences: np.ndarray  # (n_snapshots,) returns of each snapshot's concept
    current_snapshot: int  # The one that matched the last stable concept, or -1.
    recent_values: np.ndarray  # ring (length, width) of sparse rows, each ending with a 1
    recent_columns: np.ndarray  # ring (length, width)
    recent_sizes: np.ndarray  # ring (length,)
    recent_signs: np.ndarray  # ring (length,)
    recent_squares: np.ndarray  # ring (length,) of squared lengths
    errors_since_check: int
    noise: float  # Estimated share of wrong labels; stays 0 unless it is followed.
    checks: np.ndarray  # ring (KEPT_CHECKS, 6) with the fields of CHECK

    @classmethod
    def empty(cls, n_features: int, settings: Settings, seed: int) -> Self:
        n_learners = settings.n_learners
        length = max(settings.stability_window, settings.evaluation_window, REPLAY_SPAN)
        return cls(
            seed=seed,
            time=0,
            both_signs_seen=False,
            weights=np.zeros((n_features + 1, n_learners)),
            squared_norms=np.zeros(n_learners),
            mistakes=np.ones((settings.evaluation_window, n_learners), dtype=np.uint8),
            births=np.zeros(n_learners, dtype=np.int64),
            snapshot_times=np.zeros(0, dtype=np.int64),
            recurrences=np.zeros(0, dtype=np.int64),
            current_snapshot=-1,
            recent_values=np.zeros((length, 1)),
            recent_columns=np.zeros((length, 1), dtype=np.uint32),
            recent_sizes=np.zeros(length, dtype=np.int64),
            recent_signs=np.zeros(length),
            recent_squares=np.zeros(length),
            errors_since_check=0,
            noise=0.0,
            checks=np.zeros((KEPT_CHECKS, len(CHECK))),
        )

    def check(self, n_features: int, settings: Settings) -> None:
        """Refuse a restored state that the compiled loop, which tests no index, cannot trust."""
        n_snapshots, n_slots = np.size(self.snapshot_times), np.size(self.squared_norms)
        width = np.shape(self.recent_values)[-1:]
        blank = State.empty(0, settings, seed=0)
        shapes = {
            "weights": (n_features + 1, n_slots),
            "squared_norms": (n_slots,),
            "mistakes": (settings.evaluation_window, n_slots),
            "snapshot_times": (n_snapshots,),
            "recurrences": (n_snapshots,),
            "recent_values": (len(blank.recent_signs), *width),
            "recent_columns": (len(blank.recent_signs), *width),
        }
        for name, model in vars(blank).items():
            value = getattr(self, name)
            if isinstance(model, np.ndarray):
                wanted = model.dtype, shapes.get(name, model.shape)
                fits = isinstance(value, np.ndarray) and (value.dtype, value.shape) == wanted
            else:
                fits = type(value) is type(model)
            _require(fits, name)
        _require(0 <= self.time < 2**62 and 0 <= self.seed < 2**62, "time or seed")
        _require(n_slots - settings.n_learners - n_snapshots in (0, 1), "number of candidates")
        _require(n_snapshots <= settings.max_snapshots, "number of snapshots")
        _require(self.mistakes.max() <= 1, "mistakes")
        _require(self.births.min() >= 0 and self.births.max() <= self.time, "births")
        _require(self.recent_columns.max(initial=0) <= n_features, "recent_columns")
        sizes = self.recent_sizes
        _require(sizes.min() >= 0 and sizes.max() <= width[0], "recent_sizes")

    @property
    def snapshot_slots(self) -> np.ndarray:
        return np.arange(len(self.births), len(self.births) + len(self.snapshot_times))

    @property
    def recent(self) -> Recent:
        return Recent(
            values=self.recent_values,
            columns=self.recent_columns,
            sizes=self.recent_sizes,
            signs=self.recent_signs,
            squares=self.recent_squares,
        )

    def make_room(self, n_values: int) -> None:
        """Widen the ring of recent examples to hold a row with so many stored values."""
        missing = n_values + 1 - self.recent_values.shape[1]
        if missing > 0:
            self.recent_values = np.pad(self.recent_values, ((0, 0), (0, missing)))
            self.recent_columns = np.pad(self.recent_columns, ((0, 0), (0, missing)))

    def latest(self, count: int) -> np.ndarray:
        """Where the last examples sit in the ring, oldest first."""
        return np.arange(max(0, self.time - count), self.time) % len(self.recent_signs)

    def recent_rows(self, positions: np.ndarray) -> sparse.csr_matrix:
        """The examples at these positions in the ring, without their constant 1."""
        sizes = self.recent_sizes[positions] - 1
        used = np.arange(self.recent_values.shape[1]) < sizes[:, None]
        parts = self.recent_values[positions][used], self.recent_columns[positions][used]
        shape = len(positions), len(self.weights) - 1
        return sparse.csr_matrix((*parts, np.append(0, sizes.cumsum())), shape=shape)

    def keep_slots(self, slots: np.ndarray) -> None:
        self.weights = self.weights.take(slots, axis=1)
        self.mistakes = self.mistakes.take(slots, axis=1)
        self.squared_norms = self.squared_norms[slots]

    def add_slot(self, weights: np.ndarray, wrong: np.ndarray) -> None:
        """Add a candidate, given its mistakes on the last examples, oldest first."""
        record = np.ones(len(self.mistakes), dtype=np.uint8)
        record[np.arange(self.time - len(wrong), self.time) % len(record)] = wrong
        self.weights = np.ascontiguousarray(np.column_stack([self.weights, weights]))
        self.mistakes = np.ascontiguousarray(np.column_stack([self.mistakes, record]))
        self.squared_norms = np.append(self.squared_norms, weights @ weights)

    def last_checks(self, count: int = KEPT_CHECKS, *, every: int) -> np.ndarray:
        """The rows of the last stability checks, oldest first."""
        done = self.time // every
        return self.checks[np.arange(max(0, done - count), done) % KEPT_CHECKS]


def _require(condition: bool, what: str) -> None:
    if not condition:
        raise ValueError(f"The saved ADACC is damaged ({what}); load another copy or fit again.")
