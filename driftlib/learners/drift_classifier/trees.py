"""Extremely randomised trees, as flat arrays that can be saved as data."""

from typing import NamedTuple

import numpy as np

from driftlib._compiled import compiled

_N_TREES = 16
_FEWEST_TRIES, _MOST_TRIES = 10, 30  # random cuts of a node; between these, two for each column
_SAMPLE = 128  # rows of a large node by which its cuts are compared
_CHANCE_GAIN = 2.5  # about what the best of the cuts gains on noise, in rows of the node's impurity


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


def grow(
    points: np.ndarray, codes: np.ndarray, weights: np.ndarray, seed: int
) -> tuple[Forest, np.ndarray]:
    """Grow trees until their leaves are pure. Also return how much each column helped.

    scikit-learn's ``ExtraTreesClassifier`` is the same idea, but takes over twice as long, and
    these trees are grown anew for every batch.
    """
    every = np.arange(len(codes))
    rows = np.random.default_rng(seed).permuted(np.tile(every, (_N_TREES, 1)), axis=1)
    for order in rows:  # repeat rows in proportion to their weight; equal weights change nothing
        order[:] = order[np.searchsorted(weights[order].cumsum(), (every + 0.5) * weights.mean())]
    n_tries = min(max(2 * points.shape[1], _FEWEST_TRIES), _MOST_TRIES)
    *arrays, gains = _grow(np.ascontiguousarray(points.T), codes, rows, n_tries, seed + 1)
    return Forest._make(arrays), gains


@compiled()
def _grow(
    columns: np.ndarray, codes: np.ndarray, rows: np.ndarray, n_tries: int, state: int
) -> tuple:
    n_trees, n_rows = rows.shape
    roots, gains = np.zeros(n_trees, np.int32), np.zeros(len(columns))
    column, child = np.empty(2 * rows.size, np.int32), np.empty(2 * rows.size, np.int32)
    threshold, spans = np.empty(2 * rows.size, np.float32), np.empty((2 * n_rows, 2), np.int64)
    counts = np.zeros((2, codes.max() + 1), np.int64)
    node = 0
    for tree in range(n_trees):
        root, order, n_nodes = node, rows[tree], node + 1
        roots[tree], spans[0] = root, (0, n_rows)
        while node < n_nodes:
            start, end = spans[node - root]
            members = order[start:end]
            at, cut, gain, state = _best_cut(columns, codes, members, n_tries, state, counts)
            column[node], threshold[node] = at, cut
            if at < 0:
                child[node] = counts[0].argmax()
            else:
                gains[at] += gain
                n_low = 0
                for place in range(len(members)):
                    row = members[place]
                    members[place], members[n_low] = members[n_low], row
                    n_low += columns[at, row] <= cut
                spans[n_nodes - root] = start, start + n_low
                spans[n_nodes - root + 1] = start + n_low, end
                child[node], n_nodes = n_nodes, n_nodes + 2
            node += 1
    return roots, column[:node].copy(), threshold[:node].copy(), child[:node].copy(), gains


@compiled()
def _best_cut(
    columns: np.ndarray,
    codes: np.ndarray,
    members: np.ndarray,
    n_tries: int,
    state: int,
    counts: np.ndarray,
) -> tuple:
    """Return the column, threshold and gain of the random cut that lowers Gini's impurity most.

    The column is −1 if nothing can be cut. ``counts[0]`` is left with the sample's classes.
    """
    size, total, low = len(members), counts[0], counts[1]
    n = min(size, _SAMPLE)
    total[:] = 0
    for place in range(n):
        total[codes[members[place]]] += 1
    while n < size and total.max() == n:  # a rare class may be missing from the sample
        total[codes[members[n]]] += 1
        n += 1
    best_at, best_cut = -1, np.float32(0)
    best = 0.0
    if total.max() == size:
        return best_at, best_cut, best, state
    left = n_tries
    for _ in range(10 * n_tries):  # columns that are constant here use up no try
        state = state * 48271 % 2147483647  # Lehmer's generator: no global state is touched
        at = state * len(columns) >> 31
        state = state * 48271 % 2147483647
        one = columns[at, members[(state >> 16) * n >> 15]]
        other = columns[at, members[(state & 32767) * n >> 15]]
        if one == other:
            continue
        # Between the values of two rows, so that cuts fall where the rows are.
        state = state * 48271 % 2147483647
        cut = np.float32(one + (other - one) * (state / 2147483647))
        low[:] = 0
        n_low = 0
        for place in range(n):
            is_low = columns[at, members[place]] <= cut
            low[codes[members[place]]] += is_low
            n_low += is_low
        if n_low < n:
            below, above = 0.0, 0.0
            for code in range(len(total)):
                below += low[code] ** 2
                above += (total[code] - low[code]) ** 2
            purity = below / n_low + above / (n - n_low)
            if purity > best:
                best_at, best_cut, best = at, cut, purity
        left -= 1
        if not left:
            break
    before = 0.0
    for count in total:
        before += count**2 / n
    gain = max(best - before - _CHANCE_GAIN * (1 - before / n), 0.0) * size / n
    return best_at, best_cut, gain, state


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
