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

_SIEVE = 2**18  # holes; so many that a batch's codes fill few of them


class _Cells(NamedTuple):
    """One kind of input, row after row. A SciPy matrix for each would take too long to build."""

    sizes: np.ndarray  # of the rows
    codes: np.ndarray
    values: np.ndarray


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
        cells = _in_places(_inputs(rows, self.units), self.codes)
        inputs = sparse.csr_matrix(cells, (rows.size, len(self.codes)))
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
        is_new = _places(inputs.indices, self.codes) < 0
        codes = np.append(self.codes, pd.unique(inputs.indices[is_new]).astype(np.int32))
        classes = np.append(self.classes, np.setdiff1d(labels, self.classes))
        table, squares = np.zeros((len(codes), len(classes)), np.float32), np.zeros(len(codes))
        old = np.s_[: len(self.codes), : len(self.classes)]
        np.multiply(self.weights, kept, out=table[old])
        np.multiply(self.squares, kept**2, out=squares[old[0]])

        residuals = np.zeros((rows.size, len(classes)), np.float32)
        truth = pd.Index(classes).get_indexer(labels)
        _learn(table, squares, *_steps(inputs, codes), truth, weights, residuals)
        totals = rows.size * table
        totals[old] += self.totals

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


def _inputs(rows: NewRows, units: Scaler) -> sparse.csr_matrix:
    """Return a column for each code. Each kind of input gets a length of its own."""
    parts, marks = [_dense(np.full((rows.size, 1), code_of("a constant")))], []
    if rows.phrases is not None:
        sizes = np.diff(rows.phrases.indptr)
        values = (design.TEXT_LENGTH / np.sqrt(np.maximum(sizes, 1))).astype(np.float32)
        parts.append(_Cells(sizes, rows.phrases.indices, values.repeat(sizes)))
    if names := rows.categories.columns:
        counts, codes = rows.categories.counts, np.array([*map(code_of, names)])
        marks.append(_Cells(np.diff(counts.indptr), codes[counts.indices], counts.data))
    if rows.numbers is not None and rows.n_numbers > design.MOST_NARROW_COLUMNS:
        wide = rows.numbers
        values = np.nan_to_num(np.sign(wide.data) * np.log1p(np.abs(wide.data)))
        parts += _of_length(
            design.TEXT_LENGTH, [_Cells(np.diff(wide.indptr), wide.indices, values)]
        )
    elif used := np.flatnonzero(units.scale).tolist():
        with np.errstate(over="ignore"):
            values = (rows.numbers.toarray()[:, used] - units.centre[used]) / units.scale[used]
        codes = np.array([code_of(f"{at} in {units.scale[at]:e}") for at in used])
        straight = np.nan_to_num(values.clip(-CLIP, CLIP))
        parts.append(_dense(np.tile(codes, (rows.size, 1)), design.NUMBER_LENGTH * straight))
        marks += [_dense(_bins(values, combined(codes, np.array(n)), n)) for n in design.BINS]
    return _side_by_side(parts + _of_length(design.BIN_LENGTH, marks))


def _dense(codes: np.ndarray, values: np.ndarray | float = 1.0) -> _Cells:
    sizes = np.full(len(codes), codes.shape[1])
    return _Cells(sizes, codes.ravel(), np.full(codes.shape, values).ravel())


def _of_length(length: float, parts: list[_Cells]) -> list[_Cells]:
    """Scale each row, so that its parts together have this length."""
    squares = sum(np.bincount(np.arange(len(n)).repeat(n), it**2, len(n)) for n, _, it in parts)
    norms = np.maximum(np.sqrt(squares), 1e-9)
    return [it._replace(values=length * (it.values / norms.repeat(it.sizes))) for it in parts]


def _side_by_side(parts: list[_Cells]) -> sparse.csr_matrix:
    """Stack the parts, and then take their rows in turns. That is quicker than SciPy's hstack."""
    sizes, codes, values = zip(*parts, strict=True)
    starts = np.append(0, np.cumsum(sizes))
    cells = np.concatenate(values, dtype=np.float32), np.concatenate(codes, dtype=np.int32), starts
    turns = np.arange(len(starts) - 1).reshape(len(parts), -1).T
    rows = sparse.csr_matrix(cells, (turns.size, N_CODES))[turns.ravel()]
    cells = rows.data, rows.indices, rows.indptr[:: len(parts)].copy()
    return sparse.csr_matrix(cells, (len(turns), N_CODES))


def _bins(values: np.ndarray, names: np.ndarray, per_spread: int) -> np.ndarray:
    """Bins widen away from the centre, so that they hold a long tail. A blank has its own."""
    places = np.floor(per_spread * 2 * np.arcsinh(values.clip(-1e9, 1e9) / 2))
    return combined(names, np.nan_to_num(places, nan=N_CODES // 2).astype(np.int64))


def _places(wanted: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return where each is among the codes, or −1. A sieve spares the time to index them all."""
    sieve = np.zeros(_SIEVE, bool)
    sieve[wanted & (_SIEVE - 1)] = True
    near = np.flatnonzero(sieve.take(codes & (_SIEVE - 1)))
    return np.append(near, -1).astype(np.int32)[pd.Index(codes[near]).get_indexer(wanted)]


def _in_places(inputs: sparse.csr_matrix, codes: np.ndarray) -> tuple:
    """Return the inputs' CSR arrays with a column for each of these codes. Others count as 0."""
    places = _places(inputs.indices, codes)
    return inputs.data * (places >= 0), np.maximum(places, 0), inputs.indptr


def _steps(inputs: sparse.csr_matrix, codes: np.ndarray) -> tuple:
    """Return what both kernels take. The rows are shuffled, as a batch may be sorted by class."""
    order = np.random.default_rng(0).permutation(inputs.shape[0])
    return _in_places(inputs, codes), order, design.RATE, design.FIRST_SQUARE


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
    values, places, starts = rows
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
    values, places, starts = rows
    for i in order[::-1]:
        square = (residuals[i] ** 2).sum()
        for at in range(starts[i], starts[i + 1]):
            step = np.float32(rate * values[at] / np.sqrt(first_square + squares[places[at]]))
            for k in range(residuals.shape[1]):
                table[places[at], k] += step * residuals[i, k]
            squares[places[at]] = max(squares[places[at]] - square * values[at] ** 2, 0.0)
