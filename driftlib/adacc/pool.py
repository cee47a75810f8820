"""The pool of linear learners, on the compiled loop."""

from typing import Any

import numpy as np

from driftlib.adacc import kernels
from driftlib.adacc.kernels import CsrRows
from driftlib.adacc.state import Settings, State

# Up to this estimated noise the steps are full; beyond it they shrink, to a floor.
CLEAN_ERROR = 0.035
LEAST_STEP_LIMIT = 0.15
REFINEMENT = 0.2

PAPER = kernels.Design()
STRONG = kernels.Design(
    learner=kernels.PASSIVE_AGGRESSIVE, vote=kernels.WEIGHTED_VOTE, averaged_snapshots=True
)


class Pool:
    """Perceptrons, or passive-aggressive learners, and the snapshots that compete with them."""

    def __init__(self, state: State, settings: Settings) -> None:
        self.state, self.settings = state, settings
        self.design = STRONG if settings.strong else PAPER
        self.votes = kernels.VOTE_DECAY ** np.arange(settings.evaluation_window + 1)

    def errors(self) -> np.ndarray:
        """Each candidate's mistakes in the evaluation window."""
        return kernels.count_errors(self.state.mistakes)

    def better_half(self) -> np.ndarray:
        births = self.state.births
        return kernels.ranking(self.errors(), births)[: (len(births) + 1) // 2]

    def scores(self, rows: CsrRows) -> np.ndarray:
        return kernels.score_rows(rows, self._candidates(), self.votes, self.design)

    def learn(self, rows: CsrRows, signs: np.ndarray, scores: np.ndarray) -> None:
        """Write each row's score to ``scores``, then learn the row."""
        state, settings = self.state, self.settings
        pace = kernels.Pace(settings.replays, settings.maturity, step_limit(state.noise))
        state.errors_since_check += kernels.learn_rows(
            rows=rows,
            signs=signs,
            scores=scores,
            candidates=self._candidates(),
            recent=state.recent,
            votes=self.votes,
            design=self.design,
            pace=pace,
            seed=state.seed,
            first_time=state.time,
        )
        state.time += len(signs)

    def margins(self, slots: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """The margins of candidates (columns) on the examples at these positions in the ring."""
        return kernels.recent_margins(self.state.weights, slots, positions, self.state.recent)

    def present_concept(self, better_half: np.ndarray) -> Any:
        """What a snapshot taken now would hold."""
        if self.design.averaged_snapshots:
            return kernels.mean_direction(self.state.weights, better_half)
        return self.state.weights[:, better_half[0]].copy()

    def margins_of(self, concept: Any, positions: np.ndarray) -> np.ndarray:
        """The margins of a concept that has no slot."""
        weights, only = concept.reshape(-1, 1), np.zeros(1, dtype=np.int64)
        return kernels.recent_margins(weights, only, positions, self.state.recent)[:, 0]

    def add(self, concept: Any) -> None:
        """Put a concept in a new last slot, with a record that lets it compete at once."""
        state = self.state
        positions = state.latest(len(state.mistakes))
        wrong = state.recent_signs[positions] * self.margins_of(concept, positions) <= 0
        state.add_slot(self._weights_of(concept), wrong)

    def refine(self, slot: int, concept: Any) -> None:
        """Move a snapshot a little towards a new sighting of its concept."""
        blend = (1 - REFINEMENT) * self.state.weights[:, slot] + REFINEMENT * concept
        self.state.weights[:, slot] = blend
        self.state.squared_norms[slot] = blend @ blend

    def _candidates(self) -> kernels.Candidates:
        state = self.state
        return kernels.Candidates(
            state.weights, state.squared_norms, state.mistakes, self.errors(), state.births
        )

    def _weights_of(self, concept: Any) -> np.ndarray:
        return concept

    def keep_slots(self, slots: np.ndarray) -> None:
        self.state.keep_slots(slots)


def step_limit(noise: float) -> float:
    """The most that one update may move an example's margin."""
    return max(LEAST_STEP_LIMIT, (CLEAN_ERROR / max(noise, CLEAN_ERROR)) ** 2)
