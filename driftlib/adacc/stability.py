"""Agreement between candidates, and the index that says when a concept has settled."""

import numpy as np

from driftlib._compiled import compiled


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
