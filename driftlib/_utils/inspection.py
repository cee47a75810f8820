"""What a user's estimator needs and gives, found by looking inside it."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

_OF_COUNTS = ("BernoulliNB", "ComplementNB", "MultinomialNB")  # in river too, which has no tags


def parts(model: Any) -> Iterator[Any]:
    """Yield a model of scikit-learn's or river's, and every one inside it."""
    if isinstance(model, list | tuple | dict):
        inner = model.values() if isinstance(model, dict) else model
    elif hasattr(type(model), "get_params") or hasattr(type(model), "learn_one"):
        yield model
        inner = vars(model).values()
    else:
        return
    for each in inner:
        yield from parts(each)


def takes_counts(model: Any) -> bool:
    """Whether centring would spoil its input, as it does for naive Bayes on counts."""
    return any(
        type(part).__name__ in _OF_COUNTS
        or (isinstance(part, BaseEstimator) and get_tags(part).input_tags.positive_only)
        for part in parts(model)
    )


def learns(transformer: Any) -> bool:
    """Whether fitting it to other rows may change what it does."""
    if isinstance(transformer, FrozenEstimator | str | None):  # such as "passthrough"
        return False
    for name in ("steps", "transformer_list"):
        if steps := getattr(transformer, name, None):
            return any(learns(step) for _, step in steps)
    return not isinstance(transformer, BaseEstimator) or get_tags(transformer).requires_fit


def scores_by_class(model: Any, X: Any) -> np.ndarray:
    """Return its decision values, with one for each class where it gives one for each pair."""
    scores, n_classes = np.asarray(model.decision_function(X)), len(model.classes_)
    if n_classes < 3 or not _gives_pairs(model, n_classes):
        return scores
    first, second = np.eye(n_classes)[np.transpose([*combinations(range(n_classes), 2)])]
    wins, margins = (scores >= 0) @ first + (scores < 0) @ second, scores @ (first - second)
    return wins + margins / (3 * (1 + np.abs(margins)))  # margins only break ties


def _gives_pairs(model: Any, n_classes: int) -> bool:
    # An SVC of one class against the rest has no pairs, and a DriftAdapter converts its own.
    whole = [part for part in parts(model) if len(getattr(part, "classes_", ())) == n_classes]
    has_pairs = any(getattr(part, "decision_function_shape", "") == "ovo" for part in whole)
    return has_pairs and not any(hasattr(part, "batch_weights_") for part in whole)
