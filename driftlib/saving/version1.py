"""Records of format 1, rewritten as those of format 2. Its models go on cutting words as then."""

import numpy as np

from driftlib.saving import version2
from driftlib.saving.fields import Record, numbers, read_labels, require
from driftlib.text import LtcVectorizer

_WORDS_ONLY = {"words_only": True}


def converted(model: Record) -> Record:
    old = model["learned"]
    if old is not None and model["type"] == "LtcVectorizer":
        return model | {"parameters": model["parameters"] | _WORDS_ONLY}
    if old is not None and model["type"] == "DriftClassifier":
        return model | {"learned": _drift_classifier(old)}
    if old is not None and model["type"] in ("DriftSVM", "TransductiveDriftSVM", "TopicDriftSVM"):
        return model | {"learned": _svm(old)}
    return model


def _drift_classifier(old: Record) -> Record:
    memory = old["memory"]
    part = old["features"] | {"sources": ["words" if "words" in memory else "numbers"]}
    examples = {
        "labels": memory["labels"],
        "weights": np.ones(len(memory["labels"])),
        "batches": memory["batches"],
    }
    later = {
        "features": [part],
        "local_voters": None,  # they join at the next batch
        "residual_products": np.zeros((len(version2.VOTERS),) * 2),
        "row_losses": np.full(len(memory["labels"]), np.nan),
        "left_out": np.zeros(len(memory["labels"]), dtype=bool),
        "unrest": 0.0,
    }
    return old | _encoder_and_store(memory, old["column_names"], examples) | later


def _svm(old: Record) -> Record:
    labels, sizes = read_labels(old["labels"]), numbers(old["batches"]["sizes"], None, dtype=int)
    labeled = numbers(old.get("labeled", np.ones(len(labels))), sizes.sum(), dtype=bool)
    require(labeled.sum() == len(labels) and (sizes > 0).all(), "the labelled rows")
    # Batches beyond max_batches have a weight but no size.
    n_seen = old["batch_weights"].shape[-1]
    examples = {
        "labels": labels[np.cumsum(labeled) - 1],  # any label will do where the weight is 0
        "weights": labeled,
        "batches": np.repeat(np.arange(n_seen - len(sizes), n_seen), sizes),
    }
    new = _encoder_and_store(old["batches"], old["column_names"], examples)
    return {"window_vocabulary": False} | old | new


def _encoder_and_store(rows: Record, names: list[str] | None, examples: Record) -> Record:
    store = examples | {"numbers": rows.get("rows"), "categories": None, "words": None}
    store |= {"min_count": 1, "scaled": False}
    encoder: Record = {"type": "matrix"}
    if "words" in rows:
        encoder = {"type": "texts", "text_settings": rows["text_settings"] | _WORDS_ONLY}
        store["words"] = {"names": rows["words"], "counts": rows["word_counts"]}
        store["min_count"] = rows["text_settings"]["min_count"]
    elif names is not None and len(set(names)) == len(names):  # or else they go by position
        encoder = {"type": "table", "kinds": [(name, "number") for name in names]}
        encoder |= {"numeric": names, "scaled": False, "text_settings": {}}
        store["min_count"] = LtcVectorizer().min_count
    return {"encoder": encoder, "store": store}
