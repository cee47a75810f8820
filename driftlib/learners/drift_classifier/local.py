"""The voters for numbers and tables that follow curved boundaries, and drift in one region."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from driftlib._rows.store import Store
from driftlib._utils.compiled import compiled
from driftlib.learners.drift_classifier.design import ALIKE, Design
from driftlib.learners.drift_classifier.trees import Forest, grow

_TIMED_ROWS = 2000
_CLOCKS = np.array([np.inf, 2000.0, 300.0])  # the age in rows that counts as a distance of 1
_RELEVANCE_POWER = 1.5

_N_NEIGHBOURS = 12
_POWER = 2.5  # a neighbour counts by 1 / (squared distance) ** _POWER
_NEAR = 1e-6  # the squared distance within which rows count alike


class Known(NamedTuple):
    """Remembered rows, oldest first."""

    points: np.ndarray
    codes: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, store: Store, points: np.ndarray) -> Self:
        codes = np.unique(store.labels, return_inverse=True)[1]
        return cls(points, codes, store.weights / store.weights.mean())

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
    def fit(cls, known: Known, likeness: np.ndarray, seed: int) -> Self:
        points, codes, weights = (part[likeness > ALIKE] for part in known)
        present, gains = grow(points, codes, weights, seed)
        points, codes, weights = known.last(_TIMED_ROWS)
        timed, more = grow(_with_time(points, np.arange(-len(codes), 0)), codes, weights, seed)
        shares = sum((part + 1e-9) / (part + 1e-9).sum() for part in (gains, more[:-1]))
        relevance = shares**_RELEVANCE_POWER
        return cls(known, present, timed, (relevance / relevance.mean()).astype(np.float32))

    def chances(self, points: np.ndarray, n_classes: int, wanted: np.ndarray) -> np.ndarray:
        """Return chances by voter, row and class; 0 from the voters that are not wanted."""
        chances = np.zeros((len(wanted), len(points), n_classes))
        if wanted[0]:
            chances[0] = self.present.chances(points, n_classes)
        if wanted[1]:
            chances[1] = self.timed.chances(_with_time(points, np.zeros(len(points))), n_classes)
        if wanted[2:].any():
            known, clocks = self.known, _CLOCKS[wanted[2:]]
            columns = np.ascontiguousarray(known.points.T)
            chances[2:][wanted[2:]] = neighbour_chances(
                columns, known.codes, known.weights, self.relevance, clocks, points, n_classes
            )
        return chances


def taking_part(design: Design) -> np.ndarray:
    """Mark the voters of a design, in the order of :meth:`LocalVoters.chances`."""
    timed = np.array([False, True, *np.isfinite(_CLOCKS)])
    return np.repeat([design.trees, design.neighbours], [2, len(_CLOCKS)]) & (design.time | ~timed)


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
