import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from driftlib import DriftSVM, TopicDriftSVM
from driftlib.learners.topics import shift_score
from driftlib.streams import reuters, scenario


def blobs(seed, centres=(0, 20), size=30):
    """Far-apart clouds along the first column. Also returns each row's cloud."""
    rng, cloud = np.random.default_rng(seed), np.repeat(np.arange(len(centres)), size)
    return rng.normal(size=(len(cloud), 2)) + np.outer(np.array(centres)[cloud], [1, 0]), cloud


@pytest.mark.parametrize("settings", [{}, {"strategy": "global_weights", "max_batches": 3}])
def test_one_cluster_is_drift_svm(settings):
    stream = scenario("A", 0)
    ours, plain = TopicDriftSVM(n_clusters=1, **settings), DriftSVM(**settings)
    for X, y, _ in stream[8:12]:
        ours.partial_fit(X, y), plain.partial_fit(X, y)
    np.testing.assert_array_equal(ours.batch_weights_, [plain.batch_weights_])
    X = stream[12].X
    np.testing.assert_allclose(ours.decision_function(X), plain.decision_function(X), atol=1e-12)
    assert plain.batch_weights_[0] == 0


@pytest.mark.parametrize("rule", ["route", "any"])
@pytest.mark.parametrize("share", [0, 0.3])
def test_scores_are_those_of_one_drift_svm_per_cluster_and_one_for_all(rule, share):
    model = TopicDriftSVM("full_memory", C=1, n_clusters=2, rule=rule, global_share=share)
    whole, *apart = (DriftSVM("full_memory", C=1) for _ in range(3))
    for seed in range(3):
        X, cloud = blobs(seed)
        y = (X[:, 1] > 0) == cloud
        model.partial_fit(X, y), whole.partial_fit(X, y)
        for k, learner in enumerate(apart):
            learner.partial_fit(X[cloud == k], y[cloud == k])
    X, cloud = blobs(9)
    scores = np.array([learner.decision_function(X) for learner in apart])
    own = scores.max(axis=0) if rule == "any" else np.choose(cloud, scores)
    expected = share * whole.decision_function(X) + (1 - share) * own
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-3)


def test_clusters_of_texts_follow_their_topics():
    stream, model = scenario("A", 0), TopicDriftSVM(n_clusters=5)
    for X, y, _ in stream[:4]:
        model.partial_fit(X, y)
    assert adjusted_rand_score(stream.topics[4], model.predict_cluster(stream[4].X)) > 0.5


@pytest.mark.parametrize(("threshold", "expected"), [(4.0, [0, 1, 3, 5]), (None, [0, 1, 3])])
def test_it_clusters_again_when_the_rows_double_or_move(threshold, expected):
    model = TopicDriftSVM(n_clusters=3, shift_threshold=threshold)
    for seed in range(6):
        X, cloud = blobs(seed, (0, 20) if seed < 5 else (20, 60))
        model.partial_fit(X, cloud)
    assert model.clustered_at_.tolist() == expected
    if threshold:
        weights = model.batch_weights_[model.predict_cluster([[0, 0], [60, 0]])]
        assert weights.tolist() == [[1, 1, 1, 1, 1, 0], [0, 0, 0, 0, 0, 1]]


def test_the_shift_score_is_about_standard_normal_without_a_shift():
    rng = np.random.default_rng(0)
    samples = (sparse.csr_matrix(rng.poisson(0.1, (120, 1000))) for _ in range(60))
    scores = [shift_score(X, first_new=80) for X in samples]
    assert abs(np.mean(scores)) < 0.4 and 0.7 < np.std(scores) < 1.3
    assert shift_score(sparse.csr_matrix(np.full((90, 3), 0.1)), 60) == 0


def test_it_notices_a_new_topic_in_the_news():
    stream, model = scenario("A", 0), TopicDriftSVM("no_memory")
    for X, y, _ in stream[:5]:
        model.partial_fit(X, y)
    X, y, _ = stream[5]
    X[:40] = reuters().texts[reuters().about("grain")][:40]
    assert model.partial_fit(X, y).clustered_at_.tolist() == [0, 1, 3, 5]


def test_a_cluster_whose_rows_are_all_forgotten_disappears():
    model = TopicDriftSVM(n_clusters=2, max_batches=4, shift_threshold=None)
    for seed in range(5):
        X, _ = blobs(seed, (0, 50) if seed == 0 else (0, 0))
        model.partial_fit(X, X[:, 1] > 0)
    assert model.clustered_at_.tolist() == [0, 1, 3] and model.batch_weights_.shape == (1, 5)
    assert model.score(X, X[:, 1] > 0) > 0.9


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_clusters", 0),
        ("rule", "all"),
        ("global_share", 2),
        ("n_components", -1),
        ("shift_threshold", "high"),
        ("random_state", None),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        TopicDriftSVM(**{name: value}).fit(*blobs(0))
