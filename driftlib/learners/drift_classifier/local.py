"""The voters for numbers and tables: extremely randomised trees, and the nearest neighbours."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from driftlib._utils.compiled import compiled
from driftlib.learners.drift_classifier import design

_NEAR = 1e-6  # the squared distance within which rows count alike

_STEPS = 2**16  # places for a cut between two values
_CUTS_OF_A_PAIR = 4  # more would be quicker, but too much alike
_MOST_TWINS = 8  # pairs of equal rows with different classes, after which a node stops looking

# A linear congruential generator, whose upper half is used. It touches no global state.
_MULTIPLIER, _HALF = np.uint64(6364136223846793005), np.uint64(32)
_ZERO, _ONE = np.uint64(0), np.uint64(1)


class Forest(NamedTuple):
    """A row goes from a node to ``child``, or to the node after that if it is above the threshold.

    At a leaf the column is −1, and ``child`` is the class.
    """

    roots: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    child: np.ndarray

    def chances(self, points: np.ndarray, n_classes: int) -> np.ndarray:
        """Return the share of the trees that give each row each class."""
        return _count_votes(*self, points, n_classes) / len(self.roots)


class Known(NamedTuple):
    """Remembered rows, oldest first."""

    points: np.ndarray
    codes: np.ndarray
    weights: np.ndarray

    def last(self, n_rows: int) -> "Known":
        return Known(*(part[-n_rows:] for part in self))


@dataclass(frozen=True, eq=False)
class LocalVoters:
    """Two forests, and the nearest neighbours under three clocks."""

    known: Known
    present: Forest  # of the rows of concepts like the present one
    timed: Forest  # of the newest rows, with time as a last column
    relevance: np.ndarray  # of each column to the distance between rows; 1 on average

    @classmethod
    def fit(cls, known: Known, likeness: np.ndarray, shares: np.ndarray, seed: int) -> Self:
        """A forest with a small share of the blend gets few trees: its noise counts for little."""
        sizes = np.clip(design.TREES_PER_SHARE * shares, design.FEWEST_TREES, design.MOST_TREES)
        points, codes, weights = (part[likeness > design.ALIKE] for part in known)
        present, gains = grow(points, codes, weights, int(sizes[0]), seed)
        points, codes, weights = known.last(design.TIMED_ROWS)
        points = _with_time(points, np.arange(-len(codes), 0))
        timed, more = grow(points, codes, weights, int(sizes[1]), seed)
        relevance = sum((part + 1e-9) / (part + 1e-9).sum() for part in (gains, more[:-1]))
        relevance = relevance**design.RELEVANCE_POWER
        known = known._replace(points=np.asfortranarray(known.points))  # read column by column
        return cls(known, present, timed, (relevance / relevance.mean()).astype(np.float32))

    def knowing(self, new: Known) -> Self:
        """Let the neighbours see more rows."""
        new = new._replace(points=np.asfortranarray(new.points))
        return replace(self, known=Known(*map(np.concatenate, zip(self.known, new, strict=True))))

    def chances(self, points: np.ndarray, n_classes: int, wanted: np.ndarray) -> np.ndarray:
        """Return chances by voter, row and class; 0 from the voters that are not wanted."""
        chances = np.zeros((len(wanted), len(points), n_classes))
        if wanted[0]:
            chances[0] = self.present.chances(points, n_classes)
        if wanted[1]:
            chances[1] = self.timed.chances(_with_time(points, np.zeros(len(points))), n_classes)
        if wanted[2:].any():
            known, clocks = self.known, np.array(design.CLOCKS)[wanted[2:]]
            columns = np.ascontiguousarray(known.points.T)
            chances[2:][wanted[2:]] = neighbour_chances(
                columns, known.codes, known.weights, self.relevance, clocks, points, n_classes
            )
        return chances


def _with_time(points: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.column_stack([points, times]).astype(np.float32)


@compiled(fastmath={"contract"})
def neighbour_chances(
    columns: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    relevance: np.ndarray,
    clocks: np.ndarray,
    points: np.ndarray,
    n_classes: int,
    n_neighbours: int = design.N_NEIGHBOURS,
    power: float = design.NEIGHBOUR_POWER,
) -> np.ndarray:
    """Return chances by clock, point and class, from remembered rows that are given by column.

    The squared distance to a row is Σ relevance · difference² + (its age in rows / clock)². So an
    old row still counts wherever no newer one lies near. Of rows as near, the newest are taken.
    """
    n_rows = len(codes)
    k = min(n_neighbours, n_rows)
    chances = np.zeros((len(clocks), len(points), n_classes))
    in_time = ((np.arange(n_rows) / clocks[:, None]) ** 2).astype(np.float32)
    nearest, found = np.empty(k, np.float32), np.zeros(k, np.uint64)
    fastest_first, beyond = clocks.argsort(), np.float32(np.inf)
    # A column of mostly zeros is summed up once for all the points that have a zero in it.
    is_rare = (2 * (columns != 0).sum(axis=1) < n_rows).astype(np.float32)
    from_zero = np.zeros(n_rows, np.float32)
    for rare in np.flatnonzero(is_rare):
        from_zero += relevance[rare] * columns[rare] ** 2
    for point in range(len(points)):
        in_space = from_zero.copy()
        for at in range(len(relevance)):
            value, factor, column = points[point, at], relevance[at], columns[at]
            summed = is_rare[at]
            for row in range(n_rows if value or not summed else 0):
                in_space[row] += factor * ((column[row] - value) ** 2 - summed * column[row] ** 2)
        farthest = beyond
        for clock in fastest_first:  # under a slower clock, the same rows are at least as near
            farthest, ages = np.nextafter(farthest, beyond), in_time[clock]
            nearest[:] = farthest
            for age in range(n_rows):
                distance = in_space[np.uint64(n_rows - 1 - age)] + ages[age]
                if distance < farthest:
                    place = k - 1
                    while place and nearest[place - 1] > distance:
                        nearest[place], found[place] = nearest[place - 1], found[place - 1]
                        place -= 1
                    nearest[place], found[place] = distance, n_rows - 1 - age
                    farthest = nearest[-1]
                elif ages[age] >= farthest:
                    break
            votes = chances[clock, point]
            for place in range(k):
                near = found[place]
                votes[codes[near]] += weights[near] / (abs(nearest[place]) + _NEAR) ** power
            votes /= votes.sum()
    return chances


def grow(
    points: np.ndarray, codes: np.ndarray, weights: np.ndarray, n_trees: int, seed: int
) -> tuple[Forest, np.ndarray]:
    """Grow trees until their leaves are pure. Also return how much each column helped.

    scikit-learn's ``ExtraTreesClassifier`` is the same idea, but takes many times as long.
    """
    every = np.arange(len(codes), dtype=np.uint32)
    shuffled = np.random.default_rng(seed).permutation(every)
    rows = np.array([np.roll(shuffled, len(codes) * tree // n_trees) for tree in range(n_trees)])
    for order in rows if np.ptp(weights) else ():  # repeat rows in proportion to their weight
        order[:] = order[np.searchsorted(weights[order].cumsum(), (every + 0.5) * weights.mean())]
    n_tries = min(max(2 * points.shape[1], design.FEWEST_TRIES), design.MOST_TRIES)
    points, codes = np.ascontiguousarray(points), codes.astype(np.uint32)
    *arrays, gains = _grow(points, codes, rows, n_tries, np.uint64(seed + 1), design.NODE_SAMPLE)
    return Forest._make(arrays), gains


# Indices below are unsigned, which spares numba its test for negative ones.
@compiled(error_model="numpy")
def _grow(
    points: np.ndarray,
    codes: np.ndarray,
    rows: np.ndarray,
    n_tries: int,
    state: np.uint64,
    sample_size: int,
) -> tuple:
    n_trees, n_rows = rows.shape
    roots, gains = np.zeros(n_trees, np.int32), np.zeros(points.shape[1])
    column, child = np.empty(2 * rows.size, np.int32), np.empty(2 * rows.size, np.int32)
    threshold, spans = np.zeros(2 * rows.size, np.float32), np.empty((2 * n_rows, 2), np.int64)
    counts, classes = np.zeros(codes.max() + 1), np.zeros(codes.max() + 2, np.uint32)
    ats, cuts = np.zeros(n_tries, np.uint32), np.zeros(n_tries, np.float32)
    low = np.zeros((len(counts), n_tries), np.float32)
    node, differing = 0, np.zeros(points.shape[1] + 1, np.uint32)
    for tree in range(n_trees):
        root, order, n_nodes = node, rows[tree], node + 1
        roots[tree], spans[0] = root, (0, n_rows)
        while node < n_nodes:
            start, end = spans[node - root]
            members = order[start:end]
            n, n_classes = _count_sample(codes, members, counts, classes, sample_size)
            sample, present = members[:n], classes[:n_classes]
            n_cuts = 0
            if n_classes > 1:
                wanted = cuts[: 2 * (n - 1)]  # a few rows can be parted in only a few ways
                n_cuts, state = _draw_cuts(points, codes, sample, state, ats, wanted, differing)
            for row in sample if n_cuts else sample[:0]:
                for k in range(n_cuts):
                    low[codes[row], k] += points[row, ats[k]] <= cuts[k]
            best, gain = _purest(counts, present, low, n, n_cuts) if n_cuts else (-1, 0.0)
            if best < 0:
                column[node], child[node] = -1, present[0] if n_classes == 1 else counts.argmax()
            else:
                at, cut = ats[best], cuts[best]
                column[node], threshold[node], child[node] = at, cut, n_nodes
                gains[at] += max(gain, 0.0) * len(members) / n
                middle = start + _low_first(points, members, at, cut)
                spans[n_nodes - root], spans[n_nodes - root + 1] = (start, middle), (middle, end)
                n_nodes += 2
            for code in present:
                counts[code] = 0
            node += 1
    return roots, column[:node].copy(), threshold[:node].copy(), child[:node].copy(), gains


@compiled(inline="always")
def _count_sample(
    codes: np.ndarray, members: np.ndarray, counts: np.ndarray, classes: np.ndarray, size: int
) -> tuple[int, int]:
    """Count the first members by class, and list their classes. Return how many there are of each.

    The sample goes on until it has two classes, as a rare one may be missing from it.
    """
    n, n_classes = 0, 0
    while n < len(members) and (n < size or n_classes == 1):
        code = codes[members[n]]
        classes[n_classes] = code
        n_classes += counts[code] == 0
        counts[code] += 1
        n += 1
    return n, n_classes


@compiled(inline="always")
def _draw_cuts(
    points: np.ndarray,
    codes: np.ndarray,
    sample: np.ndarray,
    state: np.uint64,
    ats: np.ndarray,
    cuts: np.ndarray,
    differing: np.ndarray,
) -> tuple[int, np.uint64]:
    """Fill in columns and thresholds. Return how many, and the generator's new state.

    Each cut parts two random rows of different classes, so it falls where the rows are.
    """
    n_cuts, n_twins = 0, 0
    while n_cuts < len(cuts) and n_twins < _MOST_TWINS:
        first, state = _below(len(sample), state)
        second, state = _below(len(sample), state)
        while codes[sample[first]] == codes[sample[second]]:
            second = _ZERO if second + 1 == len(sample) else second + _ONE
        one, other, n_left = sample[first], sample[second], _ZERO
        for at in range(points.shape[1]):
            differing[n_left] = at
            n_left += np.uint64(points[one, at] != points[other, at])
        n_twins += n_left == 0
        for _ in range(min(_CUTS_OF_A_PAIR, int(np.int64(n_left)), len(cuts) - n_cuts)):
            place, state = _below(n_left, state)
            step, state = _below(_STEPS, state)
            at, n_left = differing[place], n_left - _ONE
            differing[place], gap = differing[n_left], points[other, at] - points[one, at]
            ats[n_cuts], cuts[n_cuts] = at, points[one, at] + gap * (np.int64(step) + 0.5) / _STEPS
            n_cuts += 1
    return n_cuts, state


@compiled(inline="always")
def _below(n: int, state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return a random number below n, and the generator's new state."""
    state = state * _MULTIPLIER + _ONE
    return (state >> _HALF) * np.uint64(n) >> _HALF, state


@compiled(inline="always")
def _purest(
    counts: np.ndarray, classes: np.ndarray, low: np.ndarray, n: int, n_cuts: int
) -> tuple[int, float]:
    """Return the cut that lowers Gini's impurity most, or −1, and its gain.

    ``low`` counts the rows below each cut by class, and is left at zero.
    """
    best, purity, before = -1, 0.0, 0.0
    for code in classes:
        before += counts[code] ** 2 / n
    for k in range(n_cuts):
        n_low, below, above = 0.0, 0.0, 0.0
        for code in classes:
            n_low += low[code, k]
            below += low[code, k] ** 2
            above += (counts[code] - low[code, k]) ** 2
            low[code, k] = 0
        own = below / n_low + above / (n - n_low)  # NaN for a cut with nothing on one side
        if own > purity:
            best, purity = k, own
    return best, purity - before


@compiled(inline="always")
def _low_first(points: np.ndarray, members: np.ndarray, at: np.uint32, cut: np.float32) -> int:
    """Move the members that are not above the cut to the front, and return their number."""
    n_low = 0
    for place in range(len(members)):
        row = members[place]
        members[place], members[np.uint64(n_low)] = members[np.uint64(n_low)], row
        n_low += points[row, at] <= cut
    return n_low


@compiled()
def _count_votes(
    roots: np.ndarray,
    column: np.ndarray,
    threshold: np.ndarray,
    child: np.ndarray,
    points: np.ndarray,
    n_classes: int,
) -> np.ndarray:
    votes = np.zeros((len(points), n_classes))
    for root in roots:
        for row in range(len(points)):
            node = root
            while column[node] >= 0:
                node = child[node] + (points[row, column[node]] > threshold[node])
            votes[row, child[node]] += 1
    return votes
