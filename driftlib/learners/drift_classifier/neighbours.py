"""Nearest neighbours in space and time."""

import numpy as np

from driftlib._compiled import compiled

_N_NEIGHBOURS = 12
_POWER = 2.5  # a neighbour counts by 1 / (squared distance) ** _POWER
_NEAR = 1e-6  # the squared distance within which rows count alike


@compiled(fastmath={"contract"})
def neighbour_chances(
    columns: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    relevance: np.ndarray,
    clocks: np.ndarray,
    points: np.ndarray,
    n_classes: int,
) -> np.ndarray:
    """Return chances by clock, point and class, from remembered rows that are given by column.

    The squared distance to a row is Σ relevance · difference² + (its age in rows / clock)². So an
    old row still counts wherever no newer one lies near. Of rows as near, the newest are taken.
    """
    n_rows = len(codes)
    k = min(_N_NEIGHBOURS, n_rows)
    chances = np.zeros((len(clocks), len(points), n_classes))
    in_time = ((np.arange(n_rows)[::-1] / clocks[:, None]) ** 2).astype(np.float32)
    in_space, nearest, found = np.empty(n_rows, np.float32), np.empty(k), np.zeros(k, np.int64)
    for point in range(len(points)):
        in_space[:] = 0
        for at in range(len(relevance)):
            value, factor, column = points[point, at], relevance[at], columns[at]
            for row in range(n_rows):
                in_space[row] += factor * (column[row] - value) ** 2
        for clock in range(len(clocks)):
            nearest[:], farthest, ages = np.inf, np.inf, in_time[clock]
            for row in range(n_rows - 1, -1, -1):
                distance = in_space[row] + ages[row]
                if distance < farthest:
                    place = k - 1
                    while place and nearest[place - 1] > distance:
                        nearest[place], found[place] = nearest[place - 1], found[place - 1]
                        place -= 1
                    nearest[place], found[place] = distance, row
                    farthest = nearest[-1]
                elif ages[row] >= farthest:
                    break
            votes = chances[clock, point]
            for place in range(k):
                votes[codes[found[place]]] += (
                    weights[found[place]] / (nearest[place] + _NEAR) ** _POWER
                )
            votes /= votes.sum()
    return chances
