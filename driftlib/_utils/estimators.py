"""What the estimators have in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

Method = TypeVar("Method", bound=Callable[..., Any])


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of dense or sparse rows, whose positive scores mean ``classes_[1]``."""

    classes_: np.ndarray
    decision_function: Callable[..., np.ndarray]

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of each row."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags


def all_or_nothing(method: Method) -> Method:
    """Put the estimator's attributes back if the method fails or is interrupted.

    The method must replace attributes, and not change their values in place.
    """

    @wraps(method)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(Method, guarded)


def forget(estimator: BaseEstimator) -> None:
    """Remove everything that was learned: the attributes whose name ends in an underscore."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)


def signs_of(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return +1 for ``classes[1]`` and −1 for ``classes[0]``, which may be the only class."""
    return np.where(labels == classes[0], -1.0, 1.0)
