"""The pool: of linear learners on the compiled loop, or of any learner in plain Python."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from driftlib.adacc import kernels
from driftlib.adacc.anticipation import unit
from driftlib.adacc.kernels import REPLAY_SPAN, VOTE_DECAY, CsrRows, draw
from driftlib.adacc.state import Settings, State

# Up to this estimated noise the steps are full; beyond it they shrink, to a floor.
CLEAN_ERROR = 0.035
LEAST_STEP_LIMIT = 0.15
REFINEMENT = 0.2

PAPER = kernels.Design()
STRONG = kernels.Design(
    learner=kernels.PASSIVE_AGGRESSIVE, vote=kernels.WEIGHTED_VOTE, averaged_snapshots=True
)


@dataclass(eq=False)
class Pool:
    """Perceptrons, or passive-aggressive learners, and the snapshots that compete with them."""

    state: State
    settings: Settings

    def __post_init__(self) -> None:
        self.design = STRONG if self.settings.preset == "strong" else PAPER
        self.votes = kernels.VOTE_DECAY ** np.arange(self.settings.evaluation_window + 1)

    def errors(self) -> np.ndarray:
        """Each candidate's mistakes in the evaluation window."""
        return kernels.count_errors(self.state.mistakes)

    def ranking(self) -> np.ndarray:
        return kernels.ranking(self.errors(), self.state.births)

    def scores(self, rows: CsrRows) -> np.ndarray:
        return kernels.score_rows(rows, self._candidates(), self.design)

    def learn(self, rows: CsrRows, signs: np.ndarray, scores: np.ndarray) -> None:
        """Write each row's score to ``scores``, then learn the row."""
        state, settings = self.state, self.settings
        step_limit = max(LEAST_STEP_LIMIT, (CLEAN_ERROR / max(state.noise, CLEAN_ERROR)) ** 2)
        pace = kernels.Pace(settings.replays, settings.maturity, step_limit, state.seed, state.time)
        state.errors_since_check += kernels.learn_rows(
            rows, signs, scores, self._candidates(), state.recent, self.design, pace
        )
        state.time += len(signs)

    def margins(self, slots: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """The margins of candidates (columns) on the examples at these positions in the ring."""
        return kernels.recent_margins(self.state.weights, slots, positions, self.state.recent)

    def present_concept(self, better_half: np.ndarray) -> Any:
        """What a snapshot taken now would hold."""
        if self.design.averaged_snapshots:
            return unit(unit(self.state.weights.T[better_half]).sum(axis=0))
        return self.state.weights[:, better_half[0]].copy()

    def margins_of(self, concept: Any, positions: np.ndarray) -> np.ndarray:
        """The margins of a concept that has no slot."""
        weights, only = concept.reshape(-1, 1), np.zeros(1, dtype=np.int64)
        return kernels.recent_margins(weights, only, positions, self.state.recent)[:, 0]

    def add(self, concept: Any) -> None:
        """Put a concept in a new last slot, with a record that lets it compete at once."""
        state = self.state
        positions = state.latest(len(state.mistakes))
        wrong = state.recent.signs[positions] * self.margins_of(concept, positions) <= 0
        state.add_slot(concept, wrong)

    def refine(self, slot: int, concept: Any) -> None:
        """Move a snapshot a little towards a new sighting of its concept."""
        blend = (1 - REFINEMENT) * self.state.weights[:, slot] + REFINEMENT * concept
        self.state.weights[:, slot] = blend
        self.state.squared_norms[slot] = blend @ blend

    def _candidates(self) -> kernels.Candidates:
        state = self.state
        return kernels.Candidates(
            state.weights,
            state.squared_norms,
            state.mistakes,
            self.errors(),
            state.births,
            self.votes,
        )


@dataclass(eq=False)
class GeneralPool(Pool):
    """A pool of clones of one estimator.

    ``labels`` are the two classes in the order of their signs, -1 then +1.
    """

    estimator: Any
    labels: np.ndarray
    sparse_input: bool

    def scores(self, rows: CsrRows) -> np.ndarray:
        return self._combine(self._margins(self._matrix(rows)))

    def learn(self, rows: CsrRows, signs: np.ndarray, scores: np.ndarray) -> None:
        state, n_learners = self.state, self.settings.n_learners
        X = self._matrix(rows)
        for row, sign in enumerate(signs):
            margins = self._margins(X[row])
            scores[row] = self._combine(margins)[0]
            wrong = sign * margins[0] <= 0
            state.errors_since_check += int(wrong[self.ranking()[0]])
            state.mistakes[state.time % len(state.mistakes)] = wrong

            state.remember(state.time % len(state.recent.signs), X[row], sign)
            for slot in range(n_learners):
                self._train(slot)
            if (state.time + 1) % self.settings.maturity == 0:
                loser = self.ranking()[-1 - draw(state.seed, state.time, 0, n_learners // 2)]
                state.learners[loser], state.births[loser] = None, state.time + 1
                state.weights[:, loser], state.squared_norms[loser] = 0, 0
                state.mistakes[:, loser] = 1
            state.time += 1

    def margins(self, slots: np.ndarray, positions: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self._margins(self.state.recent_rows(positions))[:, slots])

    def present_concept(self, better_half: np.ndarray) -> Any:
        best = self.state.learners[better_half[0]]
        if best is None or hasattr(best, "coef_"):
            return super().present_concept(better_half)
        return deepcopy(best)

    def margins_of(self, concept: Any, positions: np.ndarray) -> np.ndarray:
        X = self.state.recent_rows(positions)
        if isinstance(concept, np.ndarray):
            return X @ concept[:-1] + concept[-1]
        return self._predicted_signs(concept, X)

    def _matrix(self, rows: CsrRows) -> sparse.csr_matrix:
        used = slice(rows.starts[0], rows.starts[-1])
        parts = rows.values[used], rows.columns[used], rows.starts - rows.starts[0]
        return sparse.csr_matrix(parts, shape=(len(rows.starts) - 1, len(self.state.weights) - 1))

    def _as_given(self, X: sparse.csr_matrix) -> Any:
        return X if self.sparse_input else X.toarray()

    def _margins(self, X: sparse.csr_matrix) -> np.ndarray:
        """Margins where there are weights, and otherwise the predicted signs."""
        margins = X @ self.state.weights[:-1] + self.state.weights[-1]
        for slot, learner in enumerate(self.state.learners):
            if learner is not None and not hasattr(learner, "coef_"):
                margins[:, slot] = self._predicted_signs(learner, X)
        return margins

    def _predicted_signs(self, learner: Any, X: sparse.csr_matrix) -> np.ndarray:
        return np.where(learner.predict(self._as_given(X)) == self.labels[1], 1.0, -1.0)

    def _combine(self, margins: np.ndarray) -> np.ndarray:
        errors = self.errors()
        if self.settings.preset == "paper":
            contenders = [self.ranking()[0], *range(self.settings.n_learners, len(errors))]
            return margins[:, min(contenders, key=lambda slot: errors[slot])]
        votes, norms = VOTE_DECAY ** (errors - errors.min()), np.sqrt(self.state.squared_norms)
        return (margins / np.where(norms > 0, norms, 1) * votes).sum(axis=1) / votes.sum()

    def _train(self, slot: int) -> None:
        """One call of ``partial_fit``: the newest example, then the replays."""
        state, settings = self.state, self.settings
        if state.learners[slot] is None:
            state.learners[slot] = self._new_learner(slot)
        span = min(state.time + 1 - state.births[slot], REPLAY_SPAN)
        ages = [
            draw(state.seed, state.time, replay * settings.n_learners + slot, span)
            for replay in range(1, settings.replays + 1)
        ]
        positions = (state.time - np.array([0, *ages])) % len(state.recent.signs)
        X = self._as_given(state.recent_rows(positions))
        y = self.labels[(state.recent.signs[positions] > 0).astype(int)]
        learner = state.learners[slot]
        learner.partial_fit(X, y, classes=np.sort(self.labels))

        if hasattr(learner, "coef_"):
            weights = np.append(learner.coef_, getattr(learner, "intercept_", 0.0))
            state.weights[:, slot] = weights if self.labels[1] > self.labels[0] else -weights
            state.squared_norms[slot] = weights @ weights
        elif settings.anticipation is not None and settings.max_snapshots:
            raise ValueError(
                f"Anticipation forecasts weight vectors, and {type(self.estimator).__name__} has "
                "none (no coef_). Pass anticipation=None, or use a linear estimator."
            )

    def _new_learner(self, slot: int) -> Any:
        learner = clone(self.estimator)
        if learner.get_params().get("random_state", 0) is None:
            learner.set_params(random_state=draw(self.state.seed, self.state.time, slot, 2**31))
        return learner
