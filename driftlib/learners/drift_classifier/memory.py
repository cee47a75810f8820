"""The labelled rows that the learner still holds."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from driftlib.text import WordCounts


@dataclass(frozen=True, eq=False)
class Memory:
    """Rows in time order, each with its label and batch number. Never changed in place."""

    rows: WordCounts | sparse.csr_matrix
    labels: np.ndarray
    batches: np.ndarray

    @classmethod
    def of(cls, rows: Any, labels: np.ndarray) -> "Memory":
        """Start with one batch of bags of words, or a matrix."""
        stored = WordCounts().extended(rows) if isinstance(rows, list) else rows
        return cls(stored, labels, np.zeros(len(labels), dtype=np.int64))

    def extended(self, rows: Any, labels: np.ndarray) -> "Memory":
        if isinstance(self.rows, WordCounts):
            stored = self.rows.extended(rows)
        else:
            stored = sparse.vstack([self.rows, rows], format="csr")
        batches = np.append(self.batches, np.full(len(labels), self.batches[-1] + 1))
        return Memory(stored, np.concatenate([self.labels, labels]), batches)

    def worth_keeping(self, starts: np.ndarray, reserve: int, room: int) -> np.ndarray:
        """Mark at most ``room`` rows: the last ``reserve`` of each segment, then the newest."""
        position = np.arange(len(self.batches))
        ends = np.append(np.searchsorted(self.batches, starts[1:]), len(position))
        reserved = ends[np.searchsorted(ends, position, side="right")] - position <= reserve
        keep = np.zeros(len(position), dtype=bool)
        keep[np.lexsort((position, reserved))[::-1][: max(room, 0)]] = True
        return keep

    def only(self, keep: np.ndarray) -> "Memory":
        """Drop the other rows, and the words that only they contain."""
        if keep.all():
            return self
        if isinstance(self.rows, WordCounts):
            counts = self.rows.counts[keep]
            used = np.bincount(counts.indices, minlength=counts.shape[1]) > 0
            words = compress(self.rows.columns, used.tolist())
            rows = WordCounts({word: at for at, word in enumerate(words)}, counts[:, used])
        else:
            rows = self.rows[keep]
        return Memory(rows, self.labels[keep], self.batches[keep])
