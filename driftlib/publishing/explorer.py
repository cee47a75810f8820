"""An interactive figure of batch weights and errors that needs no kernel and no network."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from IPython.display import HTML

from driftlib.evaluation import Result
from driftlib.evaluation.plots import color
from driftlib.streams import Scenario


def explorer(result: Result) -> HTML:
    """Return the figure for a result on the paper's scenarios, with means over its runs."""
    return interactive("explorer.html", {name: _scenario(result, name) for name in result.changes})


def interactive(template: str, data: dict[str, Any]) -> HTML:
    """Put the data in a template of this folder, after what all such figures share."""
    files = (Path(__file__).with_name(name) for name in ("interactive.html", template))
    markup = "".join(file.read_text(encoding="utf-8") for file in files)
    compact = json.dumps(data, separators=(",", ":"))
    return HTML(markup.replace("DATA", compact.replace("<", r"\u003c")))


def _scenario(result: Result, name: str) -> dict[str, Any]:
    topic, interest = next(iter(Scenario.from_paper(name).relevance.items()))
    weights = result.weights[result.weights["stream"] == name]
    batches = result.batches[result.batches["stream"] == name]
    strategies = {}
    for learner, rows in weights.groupby("learner", sort=False):
        largest = rows.groupby(["run", "step"])["weight"].transform("max")
        trust = np.zeros((len(interest), len(interest)))
        np.add.at(trust, (rows["step"], rows["batch"]), rows["weight"] / largest)
        scored = batches[batches["learner"] == learner]
        errors = (scored["errors"] / scored["size"]).groupby(scored["batch"]).mean()
        strategies[learner] = {
            "color": color(learner),
            "weights": (trust / rows["run"].nunique()).round(3).tolist(),
            "errors": errors.round(5).tolist(),  # errors[t] follows from weights[t]
        }
    return {"topic": topic, "interest": list(interest), "strategies": strategies}
