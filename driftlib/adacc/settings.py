"""The presets, and the check that turns an estimator's parameters into settings."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from driftlib._validation import check_choice, check_integer, check_number
from driftlib.adacc.anticipation import FORECASTERS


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
