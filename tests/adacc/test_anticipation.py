import numpy as np
import pytest

from driftlib.adacc import anticipation
from driftlib.adacc.anticipation import HORIZON, forecast, unit


def circle(count, size=11, degrees=30):
    plane = np.linalg.qr(np.random.default_rng(0).standard_normal((size, 2)))[0].T
    angles = np.radians(degrees * np.arange(count))
    return np.c_[np.cos(angles), np.sin(angles)] @ plane


def angle(one, other):
    return np.degrees(np.arccos(np.clip(one @ other, -1, 1)))


def textbook_loss(parameters, inputs, targets):
    size, units = inputs.shape[1], anticipation.N_HIDDEN
    first, second = np.split(parameters, [units * (size + units + 1)])
    hidden, loss = np.zeros(units), anticipation.WEIGHT_DECAY * parameters @ parameters
    for x, target in zip(inputs, targets, strict=True):
        hidden = np.tanh(first.reshape(units, -1) @ np.r_[x, hidden, 1])
        loss += np.sum((second.reshape(size, -1) @ np.r_[hidden, 1] - target) ** 2)
    return loss / 2


@pytest.mark.parametrize("n_steps", [1, 6])
def test_the_gradient_through_time_matches_finite_differences(n_steps):
    rng = np.random.default_rng(0)
    parameters = 4 * anticipation.initial_parameters(3, rng)
    data = rng.standard_normal((2, n_steps, 3))
    expected = [
        (textbook_loss(parameters + h, *data) - textbook_loss(parameters - h, *data)) / 2e-6
        for h in 1e-6 * np.eye(len(parameters))
    ]
    np.testing.assert_allclose(anticipation.gradient(parameters, *data), expected, atol=1e-6)


@pytest.mark.parametrize("network", ["elman", "elman_printed"])
@pytest.mark.parametrize("length, following", [(11, 2), (9, 1)])
def test_the_network_uses_its_context(network, length, following):
    # After 0 comes 1 or 2, and only the snapshot before that 0 tells which.
    concepts = np.eye(11)[:3]
    sequence = concepts[np.resize([0, 1, 0, 2], length)]
    guess = forecast(network, sequence, np.random.default_rng(0))
    assert angle(guess, concepts[following]) < 20


@pytest.mark.parametrize("size", [11, 500])
def test_the_network_forecasts_a_rotation(size):
    *past, following = circle(6, size)
    assert angle(forecast("elman", np.array(past), np.random.default_rng(0)), following) < 15


@pytest.mark.parametrize("size", [11, 500])
def test_from_one_pair_the_printed_network_repeats_its_target_and_ours_its_step(size):
    first, second = pair = circle(2, size)
    printed, ours = (
        forecast(network, pair, np.random.default_rng(0)) for network in ("elman_printed", "elman")
    )
    assert angle(printed, second) < 8 < angle(printed, unit(2 * second - first))
    assert angle(ours, unit(2 * second - first)) < 8 < angle(ours, second)


def test_extrapolations_by_hand():
    snapshots = np.array([[5.0, 0.0], [0.0, 0.1]])
    np.testing.assert_allclose(forecast("linear", snapshots, None), unit(np.array([-1, 2])))
    np.testing.assert_allclose(forecast("great_circle", snapshots, None), [-1, 0])
    np.testing.assert_allclose(forecast("great_circle", circle(4), None), circle(5)[-1])


def test_the_placebo_turns_as_far_but_anywhere():
    *past, following = circle(5)
    rng = np.random.default_rng(0)
    guesses = np.array([forecast("placebo", np.array(past), rng) for _ in range(50)])
    np.testing.assert_allclose(angle(guesses, past[-1]), 30)
    assert angle(guesses, following).mean() > 30


def test_a_forecast_looks_back_a_bounded_way():
    long, short = (
        forecast("elman", past, np.random.default_rng(0))
        for past in (circle(40), circle(40)[-HORIZON:])
    )
    np.testing.assert_array_equal(long, short)
