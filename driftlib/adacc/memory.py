"""Second-order learning: notice a settled concept, remember it, and forecast the next."""

import numpy as np

from driftlib._utils.compiled import compiled
from driftlib.adacc.anticipation import forecast
from driftlib.adacc.pool import Pool
from driftlib.adacc.state import KEPT_CHECKS

# The noise is taken to be the pool's error in its calmer windows: a low quantile of the last ones.
NOISE_CHECKS = 20
NOISE_QUANTILE = 0.15
# Wrong labels cost the index twice: as errors, and through the disagreement they cause.
NOISE_ALLOWANCE = 2.0


def check_stability(pool: Pool) -> None:
    """Close a stability window: measure the index, and offer a snapshot if it is high."""
    state, settings = pool.state, pool.settings
    window = settings.stability_window
    positions, better_half = state.latest(window), pool.ranking()[: (settings.n_learners + 1) // 2]
    predictions = pool.margins(better_half, positions) > 0
    stability = stability_index(predictions, state.recent.signs[positions] > 0)

    threshold = settings.stability_threshold - NOISE_ALLOWANCE * state.noise
    candidate = stability > threshold and settings.max_snapshots > 0
    kept = candidate and _offer_snapshot(pool, better_half, positions)
    error, state.errors_since_check = state.errors_since_check / window, 0
    row = (state.time // window - 1) % KEPT_CHECKS
    state.checks[row] = state.time, stability, threshold, error, candidate, kept
    if settings.follow_noise:
        errors = np.sort(state.last_checks(NOISE_CHECKS, every=window)[:, 3])
        state.noise = float(errors[int(len(errors) * NOISE_QUANTILE)])


def _offer_snapshot(pool: Pool, better_half: np.ndarray, positions: np.ndarray) -> bool:
    """Keep the present concept unless a snapshot already agrees with it."""
    state = pool.state
    concept = pool.present_concept(better_half)
    if len(state.snapshot_times):
        stored = pool.margins(state.snapshot_slots, positions) > 0
        agreement = kappas(pool.margins_of(concept, positions) > 0, stored)
        match = int(agreement.argmax())
        if agreement[match] >= pool.settings.redundancy_threshold:
            state.recurrences[match] += match != state.current_snapshot
            state.current_snapshot = match
            if pool.design.averaged_snapshots and isinstance(concept, np.ndarray):
                pool.refine(state.snapshot_slots[match], concept)
            return False

    stay = np.arange(len(state.snapshot_times))
    if len(stay) == pool.settings.max_snapshots:
        dropped = 0 if pool.settings.forget == "oldest" else state.recurrences.argmin()
        stay = np.delete(stay, dropped)
    # The old forecast is left out here: the real next snapshot has arrived.
    state.keep_slots(np.r_[: len(state.births), state.snapshot_slots[stay]])
    pool.add(concept)
    state.snapshot_times = np.append(state.snapshot_times[stay], state.time)
    state.recurrences = np.append(state.recurrences[stay], 0)
    state.current_snapshot = len(stay)
    if pool.settings.anticipation is not None and len(stay):
        snapshots = state.weights[:, state.snapshot_slots].T
        rng = np.random.default_rng([state.seed, state.time])
        pool.add(forecast(pool.settings.anticipation, snapshots, rng))
    return True


@compiled()
def kappas(one: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Cohen's kappa of a vector of boolean predictions with each column of a matrix of them.

    Two identical constant predictions agree fully; the formula alone would give 0/0.
    """
    n_rows, n_others = others.shape
    result = np.ones(n_others)
    for other in range(n_others):
        ones = twos = differences = 0
        for row in range(n_rows):
            ones += one[row]
            twos += others[row, other]
            differences += one[row] != others[row, other]
        by_chance = ones * (n_rows - twos) + twos * (n_rows - ones)
        if by_chance:
            result[other] = 1 - differences * n_rows / by_chance
    return result


@compiled()
def stability_index(predictions: np.ndarray, truth: np.ndarray) -> float:
    """Mean pairwise kappa of the columns of boolean predictions, minus their mean error."""
    n_rows, n_learners = predictions.shape
    agreement = errors = 0.0
    for learner in range(n_learners):
        own = predictions[:, learner].copy()
        for kappa in kappas(own, predictions)[:learner]:
            agreement += kappa
        for row in range(n_rows):
            errors += own[row] != truth[row]
    return agreement / (n_learners * (n_learners - 1) / 2) - errors / (n_learners * n_rows)
