import numpy as np
import pytest

from driftlib.streams import hyperplane


@pytest.mark.parametrize("seed", range(5))
def test_the_default_has_the_papers_timing(seed):
    stream = hyperplane(seed=seed)
    starts, ends = stream.transitions.T
    gaps = np.diff([0, *starts, len(stream.y)])
    assert stream.X.shape == (7150, 10) and len(starts) == 12
    assert gaps.min() >= 400 and gaps.max() <= 700 and len(set(gaps)) > 5
    assert (ends - starts).min() >= 0 and (ends - starts).max() <= 200
    assert stream.row_concepts[[0, *ends]].tolist() == [*range(7), *range(6)]


def test_additive_concepts_step_every_weight_by_a_constant():
    steps = np.diff(hyperplane("additive", step=0.3).concepts, axis=0)
    np.testing.assert_allclose(steps, np.tile(steps[0], (6, 1)))
    assert np.linalg.norm(steps[0]) == pytest.approx(0.3)
    assert np.abs(steps[0]).min() > 1e-4


def test_rotating_concepts_turn_in_one_plane():
    concepts = hyperplane("rotating", n_features=4, step=25).concepts
    np.testing.assert_allclose(concepts @ concepts[0], np.cos(np.radians(25 * np.arange(7))))
    assert concepts.shape == (7, 5) and np.linalg.matrix_rank(concepts) == 2


@pytest.mark.parametrize("kind", ["additive", "rotating", "random"])
def test_labels_follow_the_stated_concepts(kind):
    stream = hyperplane(kind, seed=1)
    margins = np.c_[stream.X, np.ones(7150)] @ stream.concepts.T
    np.testing.assert_array_equal(stream.y, np.sign(margins[range(7150), stream.row_concepts]))


def test_noise_flips_its_share_of_labels_and_nothing_else():
    clean, noisy = hyperplane(), hyperplane(noise=0.1)
    np.testing.assert_array_equal(clean.X, noisy.X)
    np.testing.assert_array_equal(clean.row_concepts, noisy.row_concepts)
    assert (clean.y != noisy.y).mean() == pytest.approx(0.1, abs=0.01)


def test_the_new_concept_takes_over_linearly():
    stream = hyperplane(n_changes=1, duration=8000, transition=8000)
    shares = stream.row_concepts[8000:].reshape(4, -1).mean(axis=1)
    np.testing.assert_allclose(shares, [1 / 8, 3 / 8, 5 / 8, 7 / 8], atol=0.03)


def test_runs_can_share_their_timing():
    one, other = (hyperplane(seed=seed, timing_seed=7) for seed in (1, 2))
    np.testing.assert_array_equal(one.transitions, other.transitions)
    assert not np.allclose(one.concepts, other.concepts)
    assert not np.array_equal(one.transitions, hyperplane(seed=1).transitions)


def test_batches_hold_the_rows_and_know_the_changes():
    stream = hyperplane(n_changes=2, duration=100, transition=0, batch_size=25)
    np.testing.assert_array_equal(np.vstack([batch.X for batch in stream]), stream.X)
    assert len(stream) == 12 and stream.changes == (4, 8)
    assert hyperplane(step=0).changes == ()
    assert hyperplane(n_changes=0).changes == ()
    assert hyperplane(n_changes=1, duration=50, transition=50, batch_size=25).changes == (2, 3)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"kind": "rotation"}, "Did you mean 'rotating'"),
        ({"noise": 5}, "noise"),
        ({"duration": (700, 400)}, "least, most"),
        ({"duration": 100}, "does not fit"),
        ({"transition": -1}, "transition"),
        ({"n_features": 0}, "n_features"),
        ({"seed": None}, "seed"),
        ({"kind": "random", "step": 1}, "take no step"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        hyperplane(**options)
