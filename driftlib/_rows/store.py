"""The examples that a learner remembers, and the vectors that they give."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self
from uuid import uuid4

import numpy as np
from scipy import sparse

from driftlib._rows.containers import n_rows, stacked, take
from driftlib._rows.scaler import Moments, Rescaler, Usual, clip_outliers
from driftlib._rows.schema import missing
from driftlib._utils.sharing import digest, shared
from driftlib.text import WordCounts, ltc

# The length of a table's other columns together, beside a text of unit length. At full length they
# double ξα's R², and the adaptive window errs more; at a third, a column that matters is underused.
_BESIDE_TEXT = 0.5


class NewRows(NamedTuple):
    """What an encoder makes of X. It does not depend on any other row."""

    size: int
    key: bytes  # equal for equal rows
    numbers: Any = None  # sparse, with NaN for a blank
    categories: WordCounts = WordCounts()
    words: WordCounts = WordCounts()
    phrases: Any = None  # the texts once more, for a learner that reads all of them
    raw: Any = None  # X itself, if the user's own code is to read it again

    @classmethod
    def of_matrix(cls, X: Any) -> Self:
        matrix = sparse.csr_matrix(X, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return cls(matrix.shape[0], digest(matrix), matrix)

    def with_raw(self, X: Any) -> Self:
        """Keep a copy of X. It may hold anything, so it equals no other rows."""
        return self._replace(raw=take(X, np.arange(self.size)), key=uuid4().bytes)

    @property
    def n_numbers(self) -> int:
        return self.numbers.shape[1]


class Blocks(NamedTuple):
    """Some rows in the columns that the remembered rows have. A kind that they lack is None."""

    numbers: Any  # blanks are filled, and marked in further columns
    categories: Any
    words: Any  # counts


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows as they came, in the parts that their encoder gives. Never changed in place.

    They are not kept as vectors, because every new batch changes the vocabulary, the idf and the
    scales, and with them the vectors of all earlier rows.
    """

    numbers: sparse.csr_matrix | None = None
    categories: WordCounts | None = None
    words: WordCounts | None = None
    min_count: int = 1  # of a word
    scaled: bool = False  # whether vectors() standardises the numbers
    usual: Usual | None = None  # or does so only if they are not like this
    phrases: sparse.csr_matrix | None = None
    raw: Any = None
    key: bytes = field(default=b"", repr=False)  # equal for rows that were built alike

    def __post_init__(self) -> None:
        if not self.key:
            counted = [part for part in (self.categories, self.words) if part]
            content = [item for part in counted for item in (part.counts, list(part.columns))]
            settings = self.min_count, self.scaled, self.usual, self.raw is not None and uuid4()
            key = digest(self.numbers, self.phrases, not self.words, *content, *settings)
            object.__setattr__(self, "key", key)

    def extended(self, new: NewRows) -> "Rows":
        """Append rows. New words and categories get new columns."""
        key, numbers = digest(self.key, new.key, new.phrases is None), self.numbers
        phrases = [part for part in (self.phrases, new.phrases) if part is not None]
        return shared(
            ("rows", key),
            lambda: replace(
                self,
                numbers=None if numbers is None else sparse.vstack([numbers, new.numbers], "csr"),
                categories=self.categories and self.categories.extended(new.categories),
                words=self.words and self.words.extended(new.words),
                phrases=sparse.vstack(phrases, "csr") if phrases else None,
                raw=new.raw if self.raw is None else stacked([self.raw, new.raw]),
                key=key,
            ),
        )

    def only(self, rows: np.ndarray) -> "Rows":
        """Keep these rows, and the words and categories that they have."""
        key = digest(self.key, "only", rows)
        return shared(
            ("rows", key),
            lambda: replace(
                self,
                numbers=None if self.numbers is None else self.numbers[rows],
                categories=self.categories and self.categories.only(rows),
                words=self.words and self.words.only(rows),
                phrases=None if self.phrases is None else self.phrases[rows],
                raw=None if self.raw is None else take(self.raw, np.arange(n_rows(self.raw))[rows]),
                key=key,
            ),
        )

    def blocks(self, new: NewRows | None = None, scaled: bool = False) -> Blocks:
        """Return new rows, or else the remembered ones."""

        def counts(known: WordCounts | None, bags: Any) -> Any:
            if known is None:
                return None
            return known.counts if new is None else bags.in_columns(known.columns)

        numbers = self.numbers if new is None else new.numbers
        return Blocks(
            self._complete(numbers, scaled) if self._has_numbers() else None,
            counts(self.categories, new and new.categories),
            counts(self.words, new and new.words),
        )

    def names(self, number_names: list[str] | None) -> Blocks:
        """Name the columns of :meth:`blocks`. A number without a name has its index."""
        numbers: Any = None
        if self.numbers is not None and self._has_numbers():
            numbers = range(self.numbers.shape[1])
            if number_names is not None:
                numbers = number_names + [missing(number_names[at]) for at in self._gappy()]
        return Blocks(
            numbers, *(part and list(part.columns) for part in (self.categories, self.words))
        )

    def vectors(self, new: NewRows | None = None) -> sparse.csr_matrix:
        """Return new rows, or else the remembered ones, as an SVM takes them."""
        return shared(("vectors", self.key, new and new.key), lambda: self._vectors(new))

    def blank(self, n_usual: int) -> np.ndarray:
        """Mark the rows that lack what most of the first ``n_usual`` have: words, or any value."""
        values = []
        if self.numbers is not None:
            values += [np.diff(self.numbers.indptr) - (self.numbers != self.numbers).getnnz(axis=1)]
        if self.categories:
            given = [not name.endswith(missing("")) for name in self.categories.columns]
            values += [self.categories.counts @ np.array(given, dtype=int)]
        words = [np.diff(self.words.counts.indptr)] if self.words else []
        for parts in filter(None, (words, words + values)):
            blank = np.sum(parts, axis=0) == 0
            if 2 * blank[:n_usual].sum() < n_usual:
                return blank
        return np.zeros_like(blank)

    def idf(self) -> np.ndarray:
        words = self.words
        assert words is not None
        return shared(("idf", self.key), lambda: words.idf(self.min_count))

    def _vectors(self, new: NewRows | None) -> sparse.csr_matrix:
        numbers, categories, words = self.blocks(new, self.scaled)
        if numbers is not None and not self.scaled:
            numbers = self._rescaler.transform(clip_outliers(numbers, self.numbers))
        parts = [part for part in (numbers, categories) if part is not None]
        if words is not None:
            n_columns = 0 if self.numbers is None else self.numbers.shape[1]
            n_columns += np.diff(self.categories.counts.indptr).max() if self.categories else 0
            weight = np.sqrt(max(1, n_columns)) / _BESIDE_TEXT if words.shape[1] else 1
            parts = [*(part / weight for part in parts), ltc(words, self.idf())]
        return (
            parts[0].astype(float, copy=False) if len(parts) == 1 else sparse.hstack(parts, "csr")
        )

    @cached_property
    def _rescaler(self) -> Rescaler:
        return Rescaler.of(self.numbers, self.usual) if self.usual else Rescaler.none()

    def _has_numbers(self) -> bool:
        return self.numbers is not None and self.numbers.shape[1] > 0

    @cached_property
    def _moments(self) -> Moments:
        return Moments.of(self.numbers)

    def _gappy(self) -> np.ndarray:
        """Return the columns in which a remembered row has a blank."""
        assert self.numbers is not None
        return np.unique(self.numbers.indices[np.isnan(self.numbers.data)])

    def _complete(self, numbers: Any, scaled: bool) -> sparse.csr_matrix:
        gappy = self._gappy()
        if not (scaled or len(gappy) or np.isnan(numbers.data).any()):
            return numbers
        dense = numbers.toarray()
        values = self._moments.completed(dense, scaled)
        return sparse.csr_matrix(np.hstack([values, np.isnan(dense[:, gappy])]))


class Examples(NamedTuple):
    """Rows that are about to join one batch or, if they are late, a batch each."""

    rows: NewRows
    labels: np.ndarray
    weights: np.ndarray
    batch: Any
    serials: Any = 0


@dataclass(frozen=True, eq=False)
class Store:
    """Rows in time order, each with its label, weight and batch. Never changed in place.

    A row of weight 0 is unlabelled, and its label means nothing. Batch numbers may have gaps.
    The commands give each row a serial number, by which they find it again; other rows have 0.
    """

    rows: Rows
    labels: np.ndarray
    weights: np.ndarray
    batches: np.ndarray
    serials: np.ndarray

    @classmethod
    def empty(cls, rows: Rows, like: np.ndarray) -> Self:
        return cls(rows, like[:0], np.zeros(0), *np.zeros((2, 0), dtype=np.int64))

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
            np.append(self.serials, np.full(new.rows.size, new.serials)),
        )
        is_late = self.place(np.min(new.batch)) < len(self.batches)
        return store.only(np.argsort(store.batches, kind="stable")) if is_late else store

    def only(self, rows: np.ndarray) -> "Store":
        """Keep these rows. They then have a vocabulary, an idf and scales of their own."""
        if rows.dtype == bool and rows.all():
            return self
        return self._with(self.rows.only(rows), rows)

    def examples(self, rows: np.ndarray) -> Examples:
        """Return some rows of one batch as they came."""
        part = self.only(rows)
        own = part.rows
        counts = own.categories or WordCounts(), own.words or WordCounts()
        new = NewRows(len(part.labels), own.key, own.numbers, *counts, own.phrases, own.raw)
        return Examples(new, part.labels, part.weights, part.batches[-1], part.serials)

    def as_matrix(self, X: Any, rows: np.ndarray, variant: Any = None) -> "Store":
        """Keep some rows as the vectors X. Vectors that are made otherwise need a ``variant``."""
        return self._with(Rows(X, key=digest(self.rows.key, rows, variant)), rows)

    def _with(self, rows: Rows, kept: np.ndarray) -> "Store":
        about = self.labels, self.weights, self.batches, self.serials
        return Store(rows, *(each[kept] for each in about))
