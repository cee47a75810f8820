"""Training rows and their dot products, shared by every fit on those rows."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from driftlib._utils.compiled import compiled

SHARED_ROWS = 5_000  # the newest rows, whose dot products all fits share: 100 MB


class Point(NamedTuple):
    """Some β, with what follows from it."""

    beta: np.ndarray  # yᵢαᵢ
    coef: np.ndarray  # w = Σ βᵢxᵢ
    scores: np.ndarray  # w·x for each row


class Products(NamedTuple):
    """The rows of a float32 Gram matrix, each computed when it is first needed."""

    lines: np.ndarray  # filled from the top, so that the rest takes no memory
    line_of_row: np.ndarray  # −1 for a row that has not been needed yet
    next_line: np.ndarray  # one number
    diagonal: np.ndarray
    # The examples, row by row.
    row_starts: np.ndarray
    row_columns: np.ndarray
    row_values: np.ndarray
    # Frequent columns are dense, so that adding one vectorises. The slot of any other is -1.
    slots: np.ndarray
    frequent: np.ndarray
    # For the rare columns, an inverted index.
    column_starts: np.ndarray
    column_rows: np.ndarray
    column_values: np.ndarray


class Centred(NamedTuple):
    """Sparse rows x, and what it takes to work on x − μ, for the mean row μ, without forming it.

    Σβ = 0 makes the problem blind to that shift, and single steps are far longer after it.
    """

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    n_columns: int
    squared_norms: np.ndarray  # of x − μ
    along_mean: np.ndarray  # (x − μ)·μ
    mean_squared: float  # μ·μ


class Gram:
    """The rows X of a family of SVM problems, with what does not depend on labels or weights."""

    def __init__(self, X: Any) -> None:
        self.X = sparse.csr_matrix(X, dtype=np.float64)
        if not (self.X.has_canonical_format and self.X.data.all()):
            self.X = self.X.copy()
            self.X.sum_duplicates()
            self.X.eliminate_zeros()
        self.n_rows = self.X.shape[0]
        self.first_shared = max(0, self.n_rows - SHARED_ROWS)

    @cached_property
    def squared_norms(self) -> np.ndarray:
        return _row_sums(self.X, self.X.data**2)

    @cached_property
    def signed(self) -> np.ndarray:
        """Mask of the rows that have a negative value."""
        return _row_sums(self.X, np.minimum(self.X.data, 0)) < 0

    @cached_property
    def used_columns(self) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.X.indices))

    @cached_property
    def twins(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that equal another row, and for each a number that it shares with its equals."""
        # Equal rows have the same random projection to the last bit; unequal ones almost never do.
        direction = np.random.default_rng(0).standard_normal(self.X.shape[1])
        _, groups, sizes = np.unique(self.X @ direction, return_inverse=True, return_counts=True)
        rows = np.flatnonzero(sizes[groups] > 1)
        return rows, groups[rows]

    @cached_property
    def products(self) -> Products:
        """Dot products among the rows from ``first_shared`` on."""
        return _products_of(self.X[self.first_shared :] if self.first_shared else self.X)

    @cached_property
    def centred(self) -> Centred:
        mean = self.X.T @ np.full(self.n_rows, 1 / self.n_rows)
        mean_squared = float(mean @ mean)
        along_mean = self.X @ mean - mean_squared
        squared_norms = np.maximum(self.squared_norms - 2 * along_mean - mean_squared, 0)
        return Centred(*_arrays(self.X), len(mean), squared_norms, along_mean, mean_squared)

    def point(self, beta: np.ndarray) -> Point:
        X = self.X
        return Point(beta, *_scores(X.indptr, X.indices, X.data, X.shape[1], beta))


def _products_of(X: sparse.csr_matrix) -> Products:
    n_rows, n_columns = X.shape
    lines, line_of_row = np.empty((n_rows, n_rows), dtype=np.float32), np.full(n_rows, -1)
    if X.nnz > n_rows * n_columns / 4:  # dense: all at once, by BLAS
        # Σβ = 0 makes the problem blind to a shift, and centring saves float32's few digits.
        dense = X.toarray()
        dense = (dense - dense.mean(axis=0)).astype(np.float32)
        np.matmul(dense, dense.T, out=lines)
        line_of_row[:] = np.arange(n_rows)
        X = sparse.csr_matrix(X.shape)
        diagonal = lines.diagonal().copy()
    else:
        diagonal = _row_sums(X, X.data**2).astype(np.float32)
    X, next_line = X.astype(np.float32), np.zeros(1, dtype=int)
    return Products(lines, line_of_row, next_line, diagonal, *_arrays(X), *_index_columns(X))


def _row_sums(X: sparse.csr_matrix, values: np.ndarray) -> np.ndarray:
    """Sum, for each row, numbers that stand for its stored values."""
    return sparse.csr_matrix((values, X.indices, X.indptr), X.shape) @ np.ones(X.shape[1])


def _index_columns(X: sparse.csr_matrix) -> tuple[np.ndarray, ...]:
    columns = X.tocsc()
    is_frequent = np.diff(columns.indptr) > X.shape[0] // 10
    slots = np.where(is_frequent, np.cumsum(is_frequent) - 1, -1)
    frequent = columns[:, is_frequent].T.toarray(order="C")
    return slots, frequent, *_arrays(columns)


def _arrays(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return X.indptr.astype(np.uint32), X.indices.astype(np.uint32), X.data


@compiled(fastmath=True)
def _scores(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, n_columns: int, beta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    # Unsigned indices spare numba its test for negative ones.
    w = np.zeros(n_columns)
    for i in range(len(beta)):
        if beta[i] != 0:
            for at in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                w[np.uint32(columns[at])] += beta[i] * values[at]
    scores = np.empty(len(beta))
    for i in range(len(beta)):
        total = 0.0
        for at in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            total += w[np.uint32(columns[at])] * values[at]
        scores[i] = total
    return w, scores
