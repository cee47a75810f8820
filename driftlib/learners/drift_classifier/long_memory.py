"""A softmax regression that sees each row once, and so remembers any number of them.

Its inputs are hash codes: a text's phrases, and a table's categories, numbers and bins of numbers.
Each code has a weight for each class, which AdaGrad moves by

    − rate · gradient / √(the code's squared gradients so far),

so that a rare code learns fast and a common one settles. The weights give two voters: the latest,
which follow a slow drift, and their mean over all history, which a passing season does not move.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from driftlib._rows.phrases import N_CODES, code_of, combined
from driftlib._rows.scaler import CLIP, Moments, Scaler
from driftlib._rows.store import NewRows, Rows
from driftlib._utils.compiled import compiled
from driftlib.learners.drift_classifier import design
from driftlib.text import unit_rows


class Lesson(NamedTuple):
    """What learning some rows did. With the rows, that is enough to take it back."""

    residuals: np.ndarray  # by row and class: the chance that it got, less the truth, by its weight
    kept: np.ndarray  # by row; their product is the factor by which the weights shrank beforehand


@dataclass(frozen=True, eq=False)
class LongMemory:
    """Never changed in place. The arrays have a row for each code that has occurred."""

    classes: np.ndarray  # in order of arrival
    codes: np.ndarray
    weights: np.ndarray
    totals: np.ndarray  # of the weights that it had after each row's batch
    squares: np.ndarray  # of the gradients
    n_rows: int
    units: Scaler  # in which numbers are binned

    @classmethod
    def empty(cls, like: np.ndarray) -> Self:
        table, none = np.zeros((0, 0), np.float32), np.zeros(0)
        return cls(like[:0], none.astype(np.int32), table, table, none, 0, Scaler(none, none))

    def chances(self, rows: NewRows, classes: np.ndarray) -> np.ndarray:
        """Return chances by voter, row and class: from the latest weights, and from their mean."""
        inputs = _in_places(_inputs(rows, self.units), self.codes)
        scores = np.array([inputs @ self.weights, inputs @ self.totals / max(self.n_rows, 1)])
        return softmax(scores[..., pd.Index(self.classes).get_indexer(classes)].astype(float), 2)

    def in_units_of(self, known: Rows) -> Self:
        """Give a column a new unit, and so new bins, if its spread has changed a lot."""
        if known.numbers is None or not 0 < known.numbers.shape[1] <= design.MOST_NARROW_COLUMNS:
            return self
        now = Moments.of(known.numbers).scaler()
        old = np.zeros_like(now)
        old[:, : len(self.units.scale)] = np.array(self.units)[:, : old.shape[1]]
        low, high = np.sort([old[1], now.scale], axis=0)
        is_stale = (now.scale > 0) & (high / design.NEW_UNIT > low)
        return replace(self, units=Scaler(*np.where(is_stale, now, old)))

    def learned(
        self, rows: NewRows, labels: np.ndarray, weights: np.ndarray, kept: float
    ) -> tuple[Self, Lesson]:
        """Shrink the weights by the factor ``kept``, and then take a step for each row."""
        inputs = _inputs(rows, self.units)
        codes = pd.unique(np.append(self.codes, inputs.indices.astype(np.int32)))
        classes = np.append(self.classes, np.setdiff1d(labels, self.classes))
        shape = len(codes), len(classes)
        table, squares = _padded(self.weights * kept, shape), _padded(self.squares * kept**2, shape)

        residuals = np.zeros((rows.size, len(classes)), np.float32)
        truth = pd.Index(classes).get_indexer(labels)
        _learn(table, squares, *_steps(inputs, codes), truth, weights, residuals)
        totals = _padded(self.totals, shape) + rows.size * table

        # When it is full, the codes that have taught it least go.
        room = min(design.MOST_CODES, design.MOST_WEIGHTS // len(classes))
        stay = slice(None) if len(codes) <= room else np.argsort(-squares, kind="stable")[:room]
        tables = codes[stay], table[stay], totals[stay], squares[stay]
        memory = type(self)(classes, *tables, self.n_rows + rows.size, self.units)
        return memory, Lesson(residuals, np.append(kept, np.ones(rows.size - 1)))

    def unlearned(self, rows: NewRows, lesson: Lesson) -> Self:
        """Take the steps back. That is exact if no rows were learned after these."""
        table, squares, kept = self.weights.copy(), self.squares.copy(), float(lesson.kept.prod())
        _unlearn(table, squares, *_steps(_inputs(rows, self.units), self.codes), lesson.residuals)
        return replace(
            self,
            weights=table / kept,
            totals=self.totals - rows.size * self.weights,
            squares=squares / kept**2,
            n_rows=self.n_rows - rows.size,
        )


def _padded(table: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.pad(table, [(0, new - old) for old, new in zip(table.shape, shape, strict=False)])


def _inputs(rows: NewRows, units: Scaler) -> sparse.csr_matrix:
    """Return a column for each code. Each kind of input gets a length of its own."""
    parts = [_by_code(np.full((rows.size, 1), code_of("a constant")), 1.0)]
    if rows.phrases is not None:
        parts.append(design.TEXT_LENGTH * unit_rows(rows.phrases.astype(np.float32)))
    counts, codes = rows.categories.counts, np.array([*map(code_of, rows.categories.columns)], int)
    marks = [_with_columns(counts, codes[counts.indices])] if len(codes) else []
    if rows.numbers is not None and rows.n_numbers > design.MOST_NARROW_COLUMNS:
        wide = _with_columns(rows.numbers, rows.numbers.indices)
        wide.data = np.nan_to_num(np.sign(wide.data) * np.log1p(np.abs(wide.data)))
        parts.append(design.TEXT_LENGTH * unit_rows(wide))
    elif used := np.flatnonzero(units.scale).tolist():
        with np.errstate(over="ignore"):
            values = (rows.numbers[:, used].toarray() - units.centre[used]) / units.scale[used]
        names = np.array([code_of(f"{at} in {units.scale[at]:e}") for at in used])
        straight = np.nan_to_num(values.clip(-CLIP, CLIP))
        parts.append(_by_code(np.tile(names, (rows.size, 1)), design.NUMBER_LENGTH * straight))
        marks += [_by_code(_bins(values, combined(names, np.array(n)), n), 1) for n in design.BINS]
    if marks:
        parts.append(design.BIN_LENGTH * unit_rows(_summed(marks)))
    return _summed(parts)


def _summed(parts: list[sparse.csr_matrix]) -> sparse.csr_matrix:
    """SciPy's own sum may make room for every possible code."""
    joined = sparse.hstack(parts, "csr", np.float32)
    return _with_columns(joined, joined.indices % N_CODES)


def _with_columns(rows: sparse.csr_matrix, codes: np.ndarray) -> sparse.csr_matrix:
    return sparse.csr_matrix((rows.data, codes, rows.indptr), (rows.shape[0], N_CODES))


def _bins(values: np.ndarray, names: np.ndarray, per_spread: int) -> np.ndarray:
    """Bins widen away from the centre, so that they hold a long tail. A blank has its own."""
    places = np.floor(per_spread * 2 * np.arcsinh(values.clip(-1e9, 1e9) / 2))
    return combined(names, np.nan_to_num(places, nan=N_CODES // 2).astype(np.int64))


def _by_code(codes: np.ndarray, values: np.ndarray | float) -> sparse.csr_matrix:
    (n_rows, width), values = codes.shape, np.broadcast_to(values, codes.shape).astype(np.float32)
    cells = values.ravel(), codes.ravel(), np.arange(n_rows + 1) * width
    return sparse.csr_matrix(cells, (n_rows, N_CODES))


def _in_places(inputs: sparse.csr_matrix, codes: np.ndarray) -> sparse.csr_matrix:
    """Give the inputs a column for each of these codes, and leave out the others."""
    places = pd.Index(codes).get_indexer(inputs.indices.astype(np.int32))
    known = places >= 0
    cells = inputs.data[known], places[known], np.append(0, known.cumsum())[inputs.indptr]
    return sparse.csr_matrix(cells, (inputs.shape[0], len(codes)))


def _steps(inputs: sparse.csr_matrix, codes: np.ndarray) -> tuple:
    """Return what both kernels take. The rows are shuffled, as a batch may be sorted by class."""
    rows, order = _in_places(inputs, codes), np.random.default_rng(0).permutation(inputs.shape[0])
    return (rows.indptr, rows.indices, rows.data), order, design.RATE, design.FIRST_SQUARE


@compiled(fastmath={"contract"})
def _learn(
    table: np.ndarray,
    squares: np.ndarray,
    rows: tuple,
    order: np.ndarray,
    rate: float,
    first_square: float,
    truth: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
) -> None:
    starts, places, values = rows
    for i in order:
        residual = residuals[i]
        for at in range(starts[i], starts[i + 1]):
            for k in range(len(residual)):
                residual[k] += values[at] * table[places[at], k]
        residual[:] = np.exp(residual - residual.max())
        residual /= residual.sum()
        residual[truth[i]] -= 1
        residual *= weights[i]
        square = (residual**2).sum()
        for at in range(starts[i], starts[i + 1]):
            squares[places[at]] += square * values[at] ** 2
            step = np.float32(rate * values[at] / np.sqrt(first_square + squares[places[at]]))
            for k in range(len(residual)):
                table[places[at], k] -= step * residual[k]


@compiled(fastmath={"contract"})
def _unlearn(
    table: np.ndarray,
    squares: np.ndarray,
    rows: tuple,
    order: np.ndarray,
    rate: float,
    first_square: float,
    residuals: np.ndarray,
) -> None:
    starts, places, values = rows
    for i in order[::-1]:
        square = (residuals[i] ** 2).sum()
        for at in range(starts[i], starts[i + 1]):
            step = np.float32(rate * values[at] / np.sqrt(first_square + squares[places[at]]))
            for k in range(residuals.shape[1]):
                table[places[at], k] += step * residuals[i, k]
            squares[places[at]] = max(squares[places[at]] - square * values[at] ** 2, 0.0)
