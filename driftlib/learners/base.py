"""What the learners that take one batch at a time have in common."""

from collections.abc import Callable
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from driftlib._base import all_or_nothing, forget, split_batches
from driftlib._validation import check_labels
from driftlib.strategies.archive import checked_rows


class BatchLearner(BaseEstimator):
    """Gives ``fit`` to a learner of texts or matrices that has ``partial_fit``."""

    partial_fit: Callable[..., Any]

    @all_or_nothing
    def fit(self, X: Any, y: ArrayLike, batches: ArrayLike | None = None) -> Self:
        """Start afresh, and learn batch after batch.

        Parameters
        ----------
        X : sequence of str, or matrix
        y : array of shape (n_rows,)
        batches : array of shape (n_rows,), optional
            Each row's batch, as numbers or dates that sort in time order. By default, all rows
            form one batch.
        """
        forget(self)
        rows = checked_rows(self, X, None)
        labels = check_labels(y, len(rows) if isinstance(rows, list) else rows.shape[0])
        names = self.__dict__.pop("feature_names_in_", None)  # the parts below are plain arrays
        for part, part_labels in split_batches(rows, labels, batches):
            self.partial_fit(part, part_labels)
        if names is not None:
            self.feature_names_in_ = names
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags
