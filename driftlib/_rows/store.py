"""The examples that a learner remembers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from driftlib._rows.rows import NewRows, Rows
from driftlib._sharing import digest


class Examples(NamedTuple):
    """Rows that are about to join one batch."""

    rows: NewRows
    labels: np.ndarray
    weights: np.ndarray
    batch: int


@dataclass(frozen=True, eq=False)
class Store:
    """Rows in time order, each with its label, weight and batch. Never changed in place.

    A row of weight 0 is unlabelled, and its label means nothing. Batch numbers may have gaps.
    """

    rows: Rows
    labels: np.ndarray
    weights: np.ndarray
    batches: np.ndarray

    @classmethod
    def empty(cls, rows: Rows, like: np.ndarray) -> Self:
        return cls(rows, like[:0], np.zeros(0), np.zeros(0, dtype=np.int64))

    @property
    def next_batch(self) -> int:
        return int(self.batches[-1]) + 1 if len(self.batches) else 0

    @property
    def numbers(self) -> np.ndarray:
        """The batches that have rows."""
        return np.unique(self.batches)

    @property
    def sizes(self) -> np.ndarray:
        return np.unique(self.batches, return_counts=True)[1]

    @cached_property
    def key(self) -> bytes:
        """Equal for stores that differ only in their labels."""
        return digest(self.rows.key, self.weights, self.batches)

    def place(self, batch: int) -> int:
        """Return where :meth:`added` puts rows of this batch: after those that it has."""
        return int(np.searchsorted(self.batches, batch, side="right"))

    def added(self, new: Examples) -> "Store":
        store = Store(
            self.rows.extended(new.rows),
            np.concatenate([self.labels, new.labels]),
            np.append(self.weights, new.weights),
            np.append(self.batches, np.full(new.rows.size, new.batch)),
        )
        is_late = self.place(new.batch) < len(self.batches)
        return store.only(np.argsort(store.batches, kind="stable")) if is_late else store

    def only(self, rows: np.ndarray) -> "Store":
        """Keep these rows. They then have a vocabulary, an idf and scales of their own."""
        if rows.dtype == bool and rows.all():
            return self
        return Store(
            self.rows.only(rows), self.labels[rows], self.weights[rows], self.batches[rows]
        )

    def as_matrix(self, X: Any, rows: np.ndarray, variant: Any = None) -> "Store":
        """Keep some rows as the vectors X. Vectors that are made otherwise need a ``variant``."""
        matrix = Rows(X, key=digest(self.rows.key, rows, variant))
        return Store(matrix, self.labels[rows], self.weights[rows], self.batches[rows])
