import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import Perceptron

from driftlib import ADACC
from driftlib.adacc.kernels import draw
from driftlib.experiments.adacc import hits, oracle_hits, variant
from driftlib.streams import hyperplane

STREAM = hyperplane("rotating", 1, n_changes=3, duration=200, transition=0)
X, y = STREAM.X, STREAM.y


def test_the_listed_changes_are_all_that_separates_the_presets():
    paper = ADACC("paper", replays=10, follow_noise=True, random_state=0)
    rebuilt = variant(paper, learner="passive-aggressive", vote="weighted", averaged_snapshots=True)
    strong = ADACC("strong", random_state=0)
    np.testing.assert_array_equal(rebuilt.prequential(X, y), strong.prequential(X, y))
    np.testing.assert_array_equal(rebuilt.snapshots_, strong.snapshots_)
    assert len(strong.snapshots_) > 1


def plain_pool(dice, step, learns_first, ties_vote):
    W, wrong, born, predictions = np.zeros((10, 11)), np.ones((10, 20)), np.zeros(10), []
    for t, (x, label) in enumerate(zip(np.c_[X, np.ones(len(X))], y, strict=True)):
        margins, errors = W @ x, wrong.sum(axis=1)
        votes = ties_vote * np.sign(margins[errors == errors.min()]).sum()
        predictions.append(1 if (votes or margins[np.lexsort([born, errors])[0]]) > 0 else -1)
        W += np.outer(step(margins, label), x)
        wrong = np.c_[wrong[:, 1:], label * (W @ x if learns_first else margins) <= 0]
        if t % 20 == 19:
            loser = np.lexsort([born, wrong.sum(axis=1)])[-1 - dice(t, 5)]
            W[loser], wrong[loser], born[loser] = 0, 1, t + 1
    return predictions


def delta_rule(margins, label):
    output = expit(margins)
    return 0.3 * ((label > 0) - output) * output * (1 - output)


@pytest.mark.parametrize("vote", ["best", "ties"])
@pytest.mark.parametrize("learns_first", [False, True])
@pytest.mark.parametrize(
    ("learner", "step"),
    [("perceptron", lambda margins, y: y * (y * margins <= 0)), ("sigmoid", delta_rule)],
)
def test_a_variant_matches_a_plain_loop(learner, step, learns_first, vote):
    design = {"learner": learner, "learns_before_marking": learns_first, "vote": vote}
    model = variant(ADACC(max_snapshots=0, random_state=0), sigmoid_rate=0.3, **design)
    predictions = model.prequential(X, y)
    seed = model._state.seed
    expected = plain_pool(lambda t, n: draw(seed, t, 0, n), step, learns_first, vote == "ties")
    assert predictions[20:].tolist() == expected[20:]


def test_learning_before_marking_leaks_no_label_into_its_prediction():
    model = variant(ADACC(), learns_before_marking=True, vote="ties")
    coins = hyperplane(noise=0.5)
    assert hits([coins], model).mean() == pytest.approx(50, abs=2)


@pytest.mark.parametrize("seed", range(4))  # the first label is of either sign
def test_an_oracles_concept_is_right_once_it_leads(seed):
    stream = hyperplane("random", seed, n_concepts=3, n_changes=4, duration=500, transition=0)
    always = ADACC(stability_threshold=-1, redundancy_threshold=1)
    remembered, foreseen = (
        oracle_hits([stream], always, told).reshape(5, 500)[:, 20:100]
        for told in ("snapshot", "forecast")
    )
    assert remembered[3:].mean() > 95 > remembered[1:3].mean()  # only concepts that return
    assert foreseen[1:3].mean() > 95


@pytest.mark.parametrize(
    ("model", "design", "message"),
    [
        (ADACC(), {"votes": "best"}, "Did you mean 'vote'"),
        (ADACC(), {"learner": "tree"}, "learner must be one of"),
        (ADACC(estimator=Perceptron()), {}, "leave out estimator"),
    ],
)
def test_a_mistake_is_named(model, design, message):
    with pytest.raises(ValueError, match=message):
        variant(model, **design)
