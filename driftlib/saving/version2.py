"""Records of format 2, rewritten as those of format 3. Only DriftClassifier's differ."""

import numpy as np
from scipy.special import softmax

from driftlib._rows.phrases import phrases_of
from driftlib.learners.drift_classifier import design
from driftlib.learners.drift_classifier.blend import Blend
from driftlib.saving.fields import Record, numbers, read_rows, write_rows
from driftlib.text import LtcVectorizer

# The voters of that format and their first shares. Its SVMs held a vote of their own.
VOTERS = {
    "SVM, sure": 0.5,
    "trees": 0.35,
    "trees with time": 0.0,
    "neighbours": 0.15,
    "neighbours with slow time": 0.0,
    "neighbours with fast time": 0.0,
}
_HEAD_START, _VOTE_RATE, _INERTIA = 20.0, 0.2, 5.0
_SHARPNESS, _USUAL_SHARPNESS = np.geomspace(0.1, 10, 25), 1.5


def converted(model: Record) -> Record:
    """The model starts from the answers that it gave. Its long memory has yet to earn a share."""
    old = model["learned"]
    if old is None or model["type"] != "DriftClassifier":
        return model
    products = numbers(old["residual_products"], len(VOTERS), len(VOTERS))
    products = products * design.INERTIA / _INERTIA
    shares = Blend(np.array([*VOTERS.values()]), products).shares(np.ones(len(VOTERS), bool))
    earned = dict(zip(VOTERS, shares, strict=True))
    new = {
        "svms": _outcome_of_vote(old)[None] / design.SHARPNESS[0],
        "blend": vars(Blend.new()) | {"first": [earned.get(it, 0) for it in design.VOTERS]},
        "long_memory": None,  # it is made from the remembered rows
    }
    if old["encoder"]["type"] in ("texts", "table"):
        new["store"] = old["store"] | {"phrases": _phrases(old["store"])}
    return model | {"learned": old | new}


def _outcome_of_vote(old: Record) -> np.ndarray:
    """Return the one set of weights that gives the SVMs' log odds."""
    errors = old["voters"]["errors"]
    shares = softmax(-_VOTE_RATE * (errors - np.resize([_HEAD_START, 0], len(errors))))
    losses = old["calibration_losses"] + 2 * np.log(_SHARPNESS / _USUAL_SHARPNESS) ** 2
    return np.tensordot(shares, old["voters"]["weights"], 1) * (softmax(-losses) @ _SHARPNESS)


def _phrases(store: Record) -> Record:
    """The texts are gone, so the words that it kept of each stand in for them."""
    texts = [""] * len(store["batches"])
    if words := store["words"]:
        names = np.array(words["names"], dtype=object)
        counts = read_rows(words["counts"], len(names))
        texts = [" ".join(row) for row in np.split(names[counts.indices], counts.indptr[1:-1])]
    return write_rows(phrases_of(texts, LtcVectorizer()))
