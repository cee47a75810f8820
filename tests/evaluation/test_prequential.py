import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import Normalizer

from driftlib import DriftSVM, evaluate
from driftlib._utils.resources import DATA
from driftlib.streams import Stream, read_stream, scenario


class LastLabel(BaseEstimator):
    def partial_fit(self, X, y):
        self.label_ = y[-1]

    def predict(self, X):
        return np.full(len(X), self.label_)


def labels(*batches):
    return Stream((np.zeros((len(y), 1)), list(y)) for y in batches)


def test_counts_by_hand():
    learner = LastLabel()
    result = evaluate(learner, labels("ab", "abb", "ba", "aab"))
    columns = ["batch", "size", "errors", "tp", "fp", "fn", "tn"]
    assert result.batches[columns].to_numpy().tolist() == [
        [1, 3, 1, 2, 1, 0, 0],
        [2, 2, 1, 1, 1, 0, 0],
        [3, 3, 1, 0, 0, 1, 2],
    ]
    assert result.summary()[["error", "recall", "precision"]].values.tolist() == [
        [3 / 8, 3 / 4, 3 / 5]
    ]
    assert not hasattr(learner, "label_")
    assert evaluate(learner, labels("ab", "abb"), pos_label="a").batches["fn"].item() == 1


def test_late_labels():
    result = evaluate(LastLabel(), labels("a", "b", "a", "b", "b"), label_delay=1)
    assert result.batches[["batch", "errors"]].values.tolist() == [[2, 0], [3, 0], [4, 1]]


def test_hidden_labels_are_scored_but_not_told_and_missing_ones_neither():
    X, told = np.zeros((2, 1)), np.array([True, False])
    stream = Stream(
        [(X, ["a", "b"], told), (X, [None, None]), (X, ["a", None]), (X, [*"ab"], told)]
    )
    rows = evaluate(LastLabel(), stream).batches
    assert rows[["batch", "size", "errors"]].values.tolist() == [[2, 1, 0], [3, 2, 1]]


@pytest.fixture(scope="module")
def streams():
    return [scenario(name, seed)[7:13] for name in "AC" for seed in (0, 1)]


@pytest.fixture(scope="module")
def learners():
    names = ["fixed_window", "adaptive_window", "batch_selection"]
    return {name: DriftSVM(name) for name in names} | {"sgd": SGDClassifier(random_state=0)}


@pytest.fixture(scope="module")
def result(learners, streams):
    return evaluate(learners, streams)


def test_sharing_gives_what_a_plain_loop_gives(result, learners, streams):
    for name in ("adaptive_window", "batch_selection"):
        model, errors = DriftSVM(name), []
        for past, batch in zip(streams[3], streams[3][1:], strict=False):
            errors.append((model.partial_fit(past.X, past.y).predict(batch.X) != batch.y).sum())
        query = f"learner == '{name}' and stream == 'C' and run == 1"
        assert result.batches.query(query)["errors"].tolist() == errors
        weights = result.weights.query(query + " and step == 4")
        assert weights["batch"].tolist() == np.flatnonzero(model.batch_weights_).tolist()


@pytest.mark.parametrize("costs", [(0.1, 10, 1000), (1000, 10, 0.1)])
def test_learners_of_several_costs_err_together_as_they_do_alone(costs):
    stream = scenario("A")[8:13]
    learners = {str(C): DriftSVM("full_memory", C) for C in costs}
    together = evaluate(learners, stream).batches.groupby("learner")["errors"].agg(list)
    for name, learner in learners.items():
        assert together[name] == evaluate(learner, stream).batches["errors"].tolist()
    assert together["0.1"] != together["1000"]


def test_jobs_do_not_change_results(result, learners, streams):
    pd.testing.assert_frame_equal(evaluate(learners, streams, n_jobs=2).batches, result.batches)


def test_the_future_does_not_reach_the_past(result, learners, streams):
    short = evaluate(learners, [stream[:4] for stream in streams]).batches
    pd.testing.assert_frame_equal(short, result.batches.query("batch < 4").reset_index(drop=True))


def test_scikit_learn_learns_from_texts():
    assert evaluate(MultinomialNB(alpha=0.01), scenario("A")[:6]).summary()["error"].item() < 0.1


def test_plots_show_the_results(result):
    line = result.plot("A", ["sgd"]).axes[0].lines[0]
    expected = result.batches.query("stream == 'A' and learner == 'sgd'").groupby("batch")
    np.testing.assert_allclose(line.get_ydata(), expected["errors"].mean() / 130)
    grid = result.plot_weights("A", ["fixed_window"]).axes[0].images[0].get_array()
    assert grid[:, -1].tolist() == [0, 0, 1, 1, 1]
    evaluate({"$^$": LastLabel()}, labels("ab", "ab")).plot().canvas.draw()
    plt.close("all")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Normalizer(), labels("ab", "ab")), "not a classifier"),
        ((LastLabel(), labels("ab")), "nothing to score"),
        ((LastLabel(), [([[0]], [1])]), "Stream.from_arrays"),
        ((LastLabel(), labels("ab", "ab"), "c"), "pos_label"),
    ],
)
def test_bad_calls_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        evaluate(*arguments)


def tickets(**options):
    return read_stream(
        DATA / "example_tickets_synthetic.csv", label="urgent", batch_size=50, **options
    )[:6]


def test_kept_learners_have_learned_every_batch_and_scored_the_same():
    stream, model = tickets(text="body"), DriftSVM("full_memory")
    result = evaluate(model, stream, label_delay=2, keep_learners=True)
    assert result.batches.equals(evaluate(model, stream, label_delay=2).batches)
    assert not hasattr(model, "classes_")
    for X, y, labeled in stream:
        model.partial_fit(X[labeled], y[labeled])
    [kept] = result.learners["DriftSVM"]
    np.testing.assert_allclose(kept.decision_function(X), model.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("columns", [None, "channel"])
def test_a_learner_of_numbers_gets_the_matrices_in_place_of_frames(columns):
    model = SGDClassifier(random_state=0)
    frames, matrices = (tickets(text="body", columns=columns, encode=it) for it in (False, True))
    assert frames[0].X.columns.tolist() == ["body", *filter(None, [columns])]
    assert evaluate(model, frames).batches.equals(evaluate(model, matrices).batches)
