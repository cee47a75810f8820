import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier

from driftlib import DriftClassifier, evaluate
from driftlib.learners.drift_classifier.blend import Blend
from driftlib.learners.drift_classifier.design import Switches
from driftlib.learners.drift_classifier.local import grow, neighbour_chances
from driftlib.streams import Stream

DIGITS, NUMERALS = load_digits(return_X_y=True)
DIGITS = DIGITS.astype("f4")


@pytest.mark.parametrize("clock", [np.inf, 100.0])
def test_the_neighbours_are_scikit_learns_with_age_as_a_column(clock):
    rng = np.random.default_rng(0)
    known, points = rng.normal(size=(300, 3)).astype("f4"), rng.normal(size=(40, 3)).astype("f4")
    known[:240, 0] = points[::2, 0] = 0  # a column of mostly zeros is summed up in another way
    codes, relevance = rng.integers(4, size=300), np.array([2.0, 0.9, 0.1], "f4")
    [ours] = neighbour_chances(
        known.T.copy(), codes, np.ones(300), relevance, np.array([clock]), points, 4
    )

    def placed(rows, ages):
        return np.column_stack([rows * np.sqrt(relevance), ages / clock])

    theirs = KNeighborsClassifier(12, weights=lambda distances: distances**-5)
    theirs.fit(placed(known, np.arange(300)[::-1]), codes)
    assert ours == pytest.approx(theirs.predict_proba(placed(points, np.zeros(40))), abs=1e-3)


def test_the_trees_fit_their_rows_and_generalise_as_scikit_learns_do():
    X, y = DIGITS[:1200], NUMERALS[:1200]
    gaps = []
    for seed in range(5):
        forest, gains = grow(X, y, np.ones(1200), n_trees=16, seed=seed)
        assert forest.chances(X, 10)[np.arange(1200), y].mean() > 0.99
        ours = np.mean(forest.chances(DIGITS[1200:], 10).argmax(axis=1) == NUMERALS[1200:])
        theirs = ExtraTreesClassifier(16, random_state=seed).fit(X, y)
        gaps.append(theirs.score(DIGITS[1200:], NUMERALS[1200:]) - ours)
        assert np.corrcoef(gains, theirs.feature_importances_)[0, 1] > 0.8
    assert np.mean(gaps) < 0.02


def test_the_trees_side_with_the_heavier_of_two_rows_that_disagree():
    X, codes = np.repeat(np.arange(20, dtype="f4"), 2)[:, None], np.tile([0, 1], 20)
    for heavy in (0, 1):
        forest, _ = grow(X, codes, np.where(codes == heavy, 3.0, 1.0), n_trees=16, seed=0)
        assert forest.chances(X, 2)[:, heavy].mean() > 0.7


def test_after_many_rows_the_blend_is_the_mixture_of_least_squared_error():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=20_000)
    noise = np.array([0.2, 0.3, 0.4, 0.5, 0.6, 0.7])[:, None] * rng.normal(size=(6, 20_000))
    second = np.clip(truth + noise, 0, 1)
    blend = Blend(np.full(6, 1 / 6), np.zeros((6, 6)))
    blend = blend.updated(np.stack([1 - second, second], 2), truth, np.ones(20_000))
    best = minimize(
        lambda shares: ((shares @ second - truth) ** 2).sum(),
        np.full(6, 1 / 6),
        bounds=[(0, 1)] * 6,
        constraints={"type": "eq", "fun": lambda shares: shares.sum() - 1},
    )
    assert blend.shares(np.ones(6, bool)) == pytest.approx(best.x, abs=0.01)


def board(rng, corner=(0, 0), side=6):
    X = corner + side * rng.random((100, 2))
    return X, np.floor(X).sum(axis=1).astype(int) % 2


def test_a_board_shown_piece_by_piece_is_remembered_whole():
    rng, model = np.random.default_rng(0), DriftClassifier()
    for corner in [(x, y) for x in (0, 2, 4) for y in (0, 2, 4)] * 2:
        model.partial_fit(*board(rng, corner, side=2))
    assert np.mean([model.score(*board(rng)) for _ in range(5)]) > 0.88


def test_a_change_in_one_corner_is_followed_and_the_rest_is_kept():
    def flipped(X, y):
        return X, np.where((X < 2).all(axis=1), 1 - y, y)

    rng, model = np.random.default_rng(0), DriftClassifier()
    for step in range(25):
        X, y = board(rng, side=4)
        model.partial_fit(*(flipped(X, y) if step >= 20 else (X, y)))
    assert model.score(*flipped(*board(rng, side=2))) > 0.75
    assert model.score(*board(rng, (2, 2), side=2)) > 0.85


def test_each_local_voter_counts_and_together_they_beat_the_svms_on_a_board():
    rng = np.random.default_rng(0)
    stream = Stream([board(rng, side=4) for _ in range(12)])
    designs = {
        "everything": Switches(),
        "no trees": Switches(trees=False),
        "no neighbours": Switches(neighbours=False),
        "no time": Switches(time=False),
        "SVMs alone": Switches(trees=False, neighbours=False, long_memory=False),
    }
    learners = {
        name: type("Ablated", (DriftClassifier,), {"_switches": design})()
        for name, design in designs.items()
    }
    result = evaluate(learners, stream, keep_scores=True)
    assert len({rows.scores.tobytes() for rows in result.scored.values()}) == len(learners)
    errors = result.summary().set_index("learner")["error"]
    assert errors["everything"] < 0.7 * errors["SVMs alone"]
