import numpy as np
import pytest

from driftlib import DriftSVM, LtcVectorizer, TransductiveDriftSVM, evaluate
from driftlib.experiments import estimates, paired, transduction, weights
from driftlib.streams import scenario


def test_vectors_know_the_training_words_only():
    stream, words = scenario("A", 0), LtcVectorizer()
    X, _, unseen, truth = paired.vectors(stream, range(1), range(1, 2))
    own, later = words.fit_transform(stream[0].X), words.transform(stream[1].X)
    np.testing.assert_allclose((unseen @ X.T).toarray(), (later @ own.T).toarray(), atol=1e-12)
    np.testing.assert_array_equal(truth, stream[1].y)


def test_a_gain_is_a_fall_in_error_in_points():
    learners = {name: DriftSVM(name) for name in ("full_memory", "no_memory")}
    result = evaluate(learners, [scenario("A", seed)[8:12] for seed in range(2)])
    full, none = 100 * result.summary()["error"]
    assert paired.gain(result, "A", "no_memory", "full_memory").mean == pytest.approx(full - none)
    assert full > none + 1


def test_a_stale_batch_hurts_by_its_weight_times_c():
    study = weights.stale_batch_study([1e-5, 1e-2], runs=1, seed=0)
    assert study.loc[1e-2, 1000] > study.loc[1e-2, 10] + 2
    assert study.loc[1e-2, 10] == pytest.approx(study.loc[1e-5, 1000], abs=0.5)


def test_twins_fool_the_estimates_and_numbers_count_support_vectors():
    text, twice, numbers = (row for _, row in estimates.by_kind(1, 0, C=1000).iterrows())
    assert twice["new rows"] == pytest.approx(text["new rows"], abs=0.3)
    assert twice["leave-one-out"] == 0 < text["leave-one-out"] <= text["ξα, ρ = 2"]
    assert numbers["ξα, ρ = 1"] == pytest.approx(numbers["support vectors"], abs=3)


def test_the_chapters_shortcut_labels_as_the_real_learner_does():
    quick = transduction.learners()["two windows, latent"]
    stream = transduction.partly_labeled("A", 0.2, 0)[8:12]
    first, second = (evaluate({"": m}, stream).batches for m in (quick, TransductiveDriftSVM()))
    assert first.equals(second)
