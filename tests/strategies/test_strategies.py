from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.svm import SVC

from driftlib import DriftSVM, LtcVectorizer, WeightedSVM
from driftlib import strategies as s
from driftlib.streams import scenario


class ScriptedHistory:
    """Answers fits from a formula, so that each rule can be checked against the paper's text."""

    def __init__(self, n, estimate=lambda weights: 0.1, batch_errors=None):
        self.ages = np.arange(n)[::-1]
        self.estimate, self.batch_errors, self.asked = estimate, np.array(batch_errors), []

    def __len__(self):
        return len(self.ages)

    def _clearly_worse(self, weights, best):
        return False

    def fit(self, weights):
        weights = np.array(weights, dtype=float)
        self.asked.append(weights)
        return SimpleNamespace(
            weights=weights, estimated_error=self.estimate(weights), batch_errors=self.batch_errors
        )


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        (s.FullMemory(), [1, 1, 1, 1, 1]),
        (s.NoMemory(), [0, 0, 0, 0, 1]),
        (s.FixedWindow(), [0, 0, 1, 1, 1]),
        (s.LocalWeights(), [1, 0.75, 0.5, 0, 1]),
        (s.BatchSelection(), [1, 1, 0, 0, 1]),
        # All estimates tie, so the longest memory wins.
        (s.AdaptiveWindow(), [1, 1, 1, 1, 1]),
        (s.GlobalWeights(), np.exp([-0.04, -0.03, -0.02, -0.01, 0])),
        (s.CombinedWeights([2, 1]), np.exp([-4, -3, -2, -1, 0]) * [1, 0.75, 0.5, 0, 1]),
        (s.SigmoidWeights([0.6], [0.01, 0.4]), np.tanh((np.arange(1, 6) - 3) / 2) + 1),
    ],
)
def test_each_rule_by_hand(strategy, expected):
    history = ScriptedHistory(5, batch_errors=[0.05, 0.15, 0.2, 0.4, 0.5])
    np.testing.assert_allclose(strategy.weights(history), expected)


def test_searches_take_the_lowest_estimate():
    history = ScriptedHistory(6, lambda weights: abs(weights.sum() - 1.6))
    assert s.AdaptiveWindow().weights(history).tolist() == [0, 0, 0, 0, 1, 1]
    np.testing.assert_allclose(s.GlobalWeights().weights(history), np.exp(-history.ages))


def test_the_ladder_doubles_and_ends_with_everything():
    s.AdaptiveWindow(growth=2).weights(history := ScriptedHistory(20))
    assert [weights.sum() for weights in history.asked] == [1, 2, 4, 8, 16, 20]


def stacked(stream):
    X, y = (np.concatenate([batch[part] for batch in stream]) for part in (0, 1))
    return X, y, np.repeat(np.arange(len(stream)), 130)


def fitted(model, stream):
    X, y, batches = stacked(stream)
    return model.fit(X, y, batches=batches)


@pytest.fixture(scope="module")
def shift():
    return scenario("A", seed=2)[8:13]


def test_history_answers_as_separate_fits_do(shift):
    texts, y, batches = stacked(shift[:3])
    X, answers = LtcVectorizer().fit_transform(texts), {}

    class Spy(s.Strategy):
        def weights(self, history):
            if len(history) == 3:
                history.fit([1, 1, 1])
                answers["fit"] = history.fit([0, 0.001, 1])
            return np.ones(len(history))

    DriftSVM(Spy()).fit(texts, y, batches=batches)
    svm = WeightedSVM(1000, "cvxopt").fit(X, y, np.repeat([0, 0.001, 1], 130))
    errors = (svm.predict(X) != y).reshape(3, 130).mean(axis=1)
    assert answers["fit"].estimated_error == svm.xi_alpha(batches == 2).error > 0
    np.testing.assert_allclose(answers["fit"].batch_errors, errors)


def test_a_window_is_libsvm_on_its_rows_with_the_vocabulary_of_all(shift):
    texts, y, batches = stacked(shift[:4])
    vectorizer = LtcVectorizer().fit(texts)
    svc = SVC(kernel="linear", C=1000).fit(vectorizer.transform(texts[260:]), y[260:])
    scores = DriftSVM(s.FixedWindow(2)).fit(texts, y, batches=batches).decision_function(shift[4].X)
    expected = svc.decision_function(vectorizer.transform(shift[4].X))
    np.testing.assert_allclose(scores, expected, atol=1e-2)


@pytest.mark.parametrize("estimate", ["xi_alpha", "leave_one_out"])
def test_the_window_drops_the_old_interest(shift, estimate):
    model = fitted(DriftSVM(estimate=estimate), shift[:3])
    assert model.batch_weights_.tolist() == [0, 0, 1]


@pytest.mark.parametrize(("name", "n_batches"), [("A", 13), ("B", 15), ("C", 13)])
@pytest.mark.parametrize("strategy", [s.AdaptiveWindow(), s.GlobalWeights()], ids=str)
@pytest.mark.parametrize(("shared_rows", "keep_words"), [(130, 1.0), (5000, 1.0), (5000, 0.3)])
def test_a_search_skips_fits_and_chooses_alike(
    name, n_batches, strategy, shared_rows, keep_words, monkeypatch
):
    batches = scenario(name, seed=2, keep_words=keep_words)[4:n_batches]
    X, y = np.concatenate([b.X for b in batches]), np.concatenate([b.y for b in batches])
    finished = []

    class Counting(s.Strategy):
        def weights(self, history):
            weights = strategy.weights(history)
            finished.append(len(history._fits))
            return weights

    def learn():
        finished.clear()
        model = DriftSVM(Counting()).fit(X, y, batches=np.arange(len(y)) // 130)
        return model, sum(finished)

    with monkeypatch.context() as patch:
        patch.setattr(s.History, "_clearly_worse", lambda *args: False)
        exhaustive, n_exhaustive = learn()
    monkeypatch.setattr("driftlib.svm.gram.SHARED_ROWS", shared_rows)
    screened, n_screened = learn()
    assert n_screened < n_exhaustive
    np.testing.assert_array_equal(screened.batch_weights_, exhaustive.batch_weights_)
    np.testing.assert_allclose(
        screened.decision_function(X), exhaustive.decision_function(X), atol=1e-2
    )


def test_no_decay_is_full_memory(shift):
    models = (fitted(DriftSVM(rule), shift) for rule in (s.GlobalWeights([0]), "full_memory"))
    np.testing.assert_array_equal(*(model.decision_function(shift[0].X) for model in models))


def test_a_memory_limit_forgets_batches_and_words(shift):
    limited = fitted(DriftSVM("full_memory", max_batches=2), shift)
    fresh = fitted(DriftSVM("full_memory"), shift[3:])
    assert limited.batch_weights_.tolist() == [0, 0, 0, 1, 1]
    assert limited._store_.rows.words.columns.keys() == fresh._store_.rows.words.columns.keys()
    scores = [model.decision_function(shift[0].X) for model in (limited, fresh)]
    np.testing.assert_allclose(*scores, atol=1e-2)


@pytest.mark.parametrize(("strategy", "size"), [("no_memory", 1), ("fixed_window", 3)])
def test_a_window_with_its_own_vocabulary_is_a_memory_limit(shift, strategy, size):
    own, limited, shared = (
        fitted(DriftSVM(strategy, **settings), shift[:4]).decision_function(shift[4].X)
        for settings in ({"vocabulary": "window"}, {"max_batches": size}, {})
    )
    np.testing.assert_allclose(own, limited, atol=1e-5)
    assert np.abs(own - shared).max() > 0.1


def test_chosen_batches_with_their_own_vocabulary_are_libsvm_on_them_alone():
    stream = scenario("C", seed=0)[7:13]
    texts, y, batches = stacked(stream[:5])
    model = DriftSVM("batch_selection", vocabulary="window").fit(texts, y, batches=batches)
    assert model.batch_weights_.tolist() == [1, 1, 0, 0, 1]
    chosen, words = np.isin(batches, [0, 1, 4]), LtcVectorizer()
    svc = SVC(kernel="linear", C=1000).fit(words.fit_transform(texts[chosen]), y[chosen])
    expected = svc.decision_function(words.transform(stream[5].X))
    np.testing.assert_allclose(model.decision_function(stream[5].X), expected, atol=1e-2)


def test_the_vocabulary_can_change_between_batches(shift):
    model = fitted(DriftSVM("no_memory", vocabulary="window"), shift[:3])
    before = model.decision_function(shift[4].X)
    model.set_params(vocabulary="history")
    np.testing.assert_array_equal(model.decision_function(shift[4].X), before)
    scores = model.partial_fit(*shift[3][:2]).decision_function(shift[4].X)
    expected = fitted(DriftSVM("no_memory"), shift[:4]).decision_function(shift[4].X)
    np.testing.assert_array_equal(scores, expected)


@pytest.mark.parametrize(
    ("X", "remedy"), [([["oil"], ["gas"]], "one column"), (iter(["oil", "gas"]), r"list\(X\)")]
)
def test_texts_in_the_wrong_shape_get_a_remedy(X, remedy):
    with pytest.raises(ValueError, match=remedy):
        DriftSVM().fit(X, [0, 1])


class Returns(s.Strategy):
    def __init__(self, value):
        self.value = value

    def weights(self, history):
        return self.value


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"strategy": "adaptive"}, "Did you mean 'adaptive_window'"),
        ({"strategy": s.FixedWindow}, "an instance"),
        ({"strategy": s.FixedWindow(0)}, "size"),
        ({"strategy": s.GlobalWeights([])}, "rates"),
        ({"strategy": Returns([1, 1])}, "one weight to each"),
        ({"strategy": Returns([0])}, "not all zero"),
        ({"C": 0}, "C must"),
        ({"solver": "qp"}, "solver"),
        ({"vocabulary": "own"}, "vocabulary must be one of 'history', 'window'"),
        ({"max_batches": 0}, "max_batches"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        DriftSVM(**settings).fit([[0], [1]], [0, 1])
