"""The loop over examples, compiled. ``pool.GeneralPool`` says the same in plain Python."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from driftlib._utils.compiled import compiled

REPLAY_SPAN = 200  # A learner replays examples from at most this far back.
VOTE_DECAY = 0.25  # What each mistake more than the best candidate's leaves of a vote.
_AGES = 2**44  # More than any time, so that one number ranks by errors and then by birth.

PERCEPTRON, PASSIVE_AGGRESSIVE, SIGMOID = range(3)  # How a learner learns.
BEST, WEIGHTED_VOTE, TIES_VOTE = range(3)  # Who predicts.


class Design(NamedTuple):
    """The choices that a preset fixes. The book's experiments vary them one by one."""

    learner: int = PERCEPTRON
    vote: int = BEST
    averaged_snapshots: bool = False
    learns_before_marking: bool = False
    sigmoid_rate: float = 1.0


class Pace(NamedTuple):
    """How fast the pool learns and is renewed, and what its random draws depend on."""

    replays: int
    maturity: int
    step_limit: float  # the most that one update may move an example's margin
    seed: int
    first_time: int


class CsrRows(NamedTuple):
    """A matrix in compressed sparse row form, so that one loop serves dense and sparse input."""

    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, X: Any) -> Self:
        if sparse.issparse(X):
            return cls(X.data.copy(), X.indices.astype(np.uint32), X.indptr.astype(np.int64))
        n_rows, n_features = X.shape
        columns = np.tile(np.arange(n_features, dtype=np.uint32), n_rows)
        return cls(X.flatten(), columns, np.arange(n_rows + 1) * n_features)


class Candidates(NamedTuple):
    """The arrays of ``State`` with these names, and the column sums of ``mistakes``."""

    weights: np.ndarray
    squared_norms: np.ndarray
    mistakes: np.ndarray
    errors: np.ndarray
    births: np.ndarray
    votes: np.ndarray  # of a candidate with so many more errors than the best


class Recent(NamedTuple):
    """The ring of recent examples: sparse rows that end with a 1, and their squared lengths."""

    values: np.ndarray
    columns: np.ndarray
    sizes: np.ndarray
    signs: np.ndarray
    squares: np.ndarray


@compiled()
def draw(seed: int, time: int, index: int, count: int) -> int:
    """A random number below count that depends on the arguments alone (SplitMix64's mixer).

    There is no generator to carry along, so it cannot matter how the rows are split into calls.
    """
    z = np.uint64(seed) + np.uint64(time) * np.uint64(0x9E3779B97F4A7C15)
    z += np.uint64(index) * np.uint64(0xD1B54A32D192ED03)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(((z >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))  # type: ignore


@compiled()
def count_errors(mistakes: np.ndarray) -> np.ndarray:
    """Column sums; NumPy's take longer than the learning between two checks can afford."""
    errors = np.zeros(mistakes.shape[1], dtype=np.int64)
    for record in range(len(mistakes)):
        for slot in range(len(errors)):
            errors[slot] += mistakes[record, slot]
    return errors


@compiled()
def ranking(errors: np.ndarray, births: np.ndarray) -> np.ndarray:
    """The pool from best to worst; of equals, the older comes first."""
    return np.argsort(errors[: len(births)] * _AGES + births, kind="mergesort")


@compiled(inline="always")
def _leader(errors: np.ndarray, births: np.ndarray) -> int:
    leader = 0
    for learner in range(1, len(births)):
        if errors[learner] * _AGES + births[learner] < errors[leader] * _AGES + births[leader]:
            leader = learner
    return leader


@compiled(inline="always")
def _margins(weights: np.ndarray, rows: CsrRows, row: int, margins: np.ndarray) -> None:
    for slot in range(len(margins)):
        margins[slot] = 0.0
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        column, value = rows.columns[entry], rows.values[entry]
        for slot in range(len(margins)):
            margins[slot] += weights[column, slot] * value
    for slot in range(len(margins)):
        margins[slot] += weights[len(weights) - 1, slot]


@compiled(inline="always")
def _rescale(squared_norms: np.ndarray, count: int, scales: np.ndarray) -> None:
    """What brings each of the first candidates' margins to that of a unit vector."""
    for slot in range(count):
        scales[slot] = 1 / np.sqrt(squared_norms[slot]) if squared_norms[slot] > 0 else 0.0


@compiled(inline="always")
def _score(
    margins: np.ndarray, candidates: Candidates, scales: np.ndarray, leader: int, combination: int
) -> float:
    _, _, _, errors, births, votes = candidates
    best, fewest = leader, errors[leader]
    for slot in range(len(births), len(margins)):
        if errors[slot] < fewest:
            best, fewest = slot, errors[slot]
    if combination == BEST:
        return margins[best]
    score = total = 0.0
    if combination == TIES_VOTE:
        for slot in range(len(margins)):
            score += (errors[slot] == fewest) * np.sign(margins[slot])
        return score if score else margins[best]
    for slot in range(len(margins)):
        vote = votes[np.uint64(errors[slot] - fewest)]
        total += vote
        score += vote * margins[slot] * scales[slot]
    return score / total


@compiled(inline="always")
def _record_mistakes(
    margins: np.ndarray, sign: float, mistakes: np.ndarray, record: int, errors: np.ndarray
) -> None:
    for slot in range(len(margins)):
        wrong = sign * margins[slot] <= 0
        errors[slot] += np.int64(wrong) - np.int64(mistakes[record, slot])
        mistakes[record, slot] = wrong


@compiled(error_model="numpy")
def score_rows(rows: CsrRows, candidates: Candidates, design: Design) -> np.ndarray:
    """Score sparse rows without learning from them."""
    weights, squared_norms, _, errors, births, _ = candidates
    scores, margins = np.empty(len(rows.starts) - 1), np.empty(len(errors))
    leader, scales = _leader(errors, births), np.empty(len(errors))
    _rescale(squared_norms, len(scales), scales)
    for row in range(len(scores)):
        _margins(weights, rows, row, margins)
        scores[row] = _score(margins, candidates, scales, leader, design.vote)
    return scores


@compiled(error_model="numpy")
def learn_rows(
    rows: CsrRows,
    signs: np.ndarray,
    scores: np.ndarray,
    candidates: Candidates,
    recent: Recent,
    design: Design,
    pace: Pace,
) -> int:
    """Score, judge and learn each row in turn. Returns the errors of the pool's leader."""
    values, columns, starts = rows
    weights, squared_norms, mistakes, errors, births, _ = candidates
    seed, first_time = pace.seed, pace.first_time
    n_learners, length = len(births), len(recent.signs)
    margins, scales = np.empty(len(errors)), np.empty(len(errors))
    _rescale(squared_norms, len(scales), scales)
    # Unsigned indices spare the innermost loops a test for negative ones.
    positions, updates = np.empty(n_learners, np.uint64), np.empty(n_learners, np.uint64)
    # While every row is full, its entries are its columns and need no look-up.
    dense = starts[-1] - starts[0] == len(signs) * (len(weights) - 1)
    for size in recent.sizes[:first_time]:
        dense &= size == len(weights)
    # A learner takes a step if its margin on the right side is no more than this.
    needed = (0.0, 1.0, np.inf)[design.learner]
    leader_errors = 0
    for row in range(len(signs)):
        time, sign, start, stop = first_time + row, signs[row], starts[row], starts[row + 1]

        _margins(weights, rows, row, margins)
        if design.vote == WEIGHTED_VOTE:
            _rescale(squared_norms, n_learners, scales)
        leader = _leader(errors, births)
        scores[row] = _score(margins, candidates, scales, leader, design.vote)
        leader_errors += sign * margins[leader] <= 0
        if not design.learns_before_marking:
            _record_mistakes(margins, sign, mistakes, time % len(mistakes), errors)

        newest, size = time % length, stop - start
        for entry in range(size):
            recent.values[newest, entry] = values[start + entry]
            recent.columns[newest, entry] = columns[start + entry]
        recent.values[newest, size], recent.columns[newest, size] = 1.0, len(weights) - 1
        recent.sizes[newest], recent.signs[newest] = size + 1, sign

        recent.squares[newest] = 0.0
        for entry in range(size + 1):
            recent.squares[newest] += recent.values[newest, entry] ** 2

        positions[:] = newest
        for replay in range(pace.replays + 1):
            # A loop each for draws, margins and choices: without branches, the CPU overlaps them.
            if replay:
                for learner in range(n_learners):
                    span = min(time + 1 - births[learner], REPLAY_SPAN)
                    age = draw(seed, time, replay * n_learners + learner, span)
                    positions[learner] = newest - age + length * (age > newest)
                for learner in range(np.uint64(n_learners)):
                    position, margin = positions[learner], 0.0
                    if dense:
                        for column in range(np.uint64(len(weights))):
                            margin += weights[column, learner] * recent.values[position, column]
                    else:
                        for entry in range(np.uint64(recent.sizes[position])):
                            weight = weights[recent.columns[position, entry], learner]
                            margin += weight * recent.values[position, entry]
                    margins[learner] = margin
            n_updates = 0
            for learner in range(np.uint64(n_learners)):
                updates[n_updates] = learner
                n_updates += recent.signs[positions[learner]] * margins[learner] <= needed

            for update in range(n_updates):
                learner = updates[update]
                position, margin = positions[learner], margins[learner]
                step = recent.signs[position]
                if design.learner == PASSIVE_AGGRESSIVE:
                    step *= min(1 - step * margin, pace.step_limit) / recent.squares[position]
                elif design.learner == SIGMOID:  # the delta rule, on the squared error
                    residual = 1 / (1 + np.exp(step * margin))
                    step *= design.sigmoid_rate * residual**2 * (1 - residual)
                if dense:
                    for column in range(np.uint64(len(weights))):
                        weights[column, learner] += step * recent.values[position, column]
                else:
                    for entry in range(np.uint64(recent.sizes[position])):
                        change = step * recent.values[position, entry]
                        weights[recent.columns[position, entry], learner] += change
                squared_norms[learner] += step * (2 * margin + step * recent.squares[position])

        if design.learns_before_marking:
            _margins(weights, rows, row, margins)
            _record_mistakes(margins, sign, mistakes, time % len(mistakes), errors)
        if (time + 1) % pace.maturity == 0:
            rank = n_learners - 1 - draw(seed, time, 0, n_learners // 2)
            loser = ranking(errors, births)[rank]
            weights[:, loser], squared_norms[loser], births[loser] = 0.0, 0.0, time + 1
            mistakes[:, loser], errors[loser] = 1, len(mistakes)
    return leader_errors


@compiled()
def recent_margins(
    weights: np.ndarray, slots: np.ndarray, positions: np.ndarray, recent: Recent
) -> np.ndarray:
    """The margins of some candidates (columns) on some recent examples (rows)."""
    first = last = slots[0]
    for slot in slots:
        first, last = min(first, slot), max(last, slot)
    # Summing the whole run of neighbouring slots vectorises; picking some of them would not.
    margins, run = np.empty((len(positions), len(slots))), np.empty(last + 1 - first)
    for row, position in enumerate(positions):
        run[:] = 0.0
        for entry in range(recent.sizes[position]):
            column, value = recent.columns[position, entry], recent.values[position, entry]
            for index in range(np.uint64(len(run))):
                run[index] += weights[column, np.uint64(first) + index] * value
        for index in range(len(slots)):
            margins[row, index] = run[slots[index] - first]
    return margins
