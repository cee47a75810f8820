"""Forecasts of the next concept. Each takes the snapshots as unit rows, oldest first.

The paper's is an Elman network, which learns by backpropagation through time:

    h[t] = tanh(W_in x[t] + W_context h[t-1] + b_hidden)
    output[t] = W_out h[t] + b_out

Its parameters are one flat vector: the matrix [W_in, W_context, b_hidden], then [W_out, b_out].
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from driftlib._utils.compiled import compiled

HORIZON = 12  # Snapshots that a forecast looks back on; it bounds the cost of training.

N_HIDDEN = 11
EPOCHS = 60
LEARNING_RATE = 0.03
WEIGHT_DECAY = 0.3


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale rows to length 1, which leaves a hyperplane as it is. Zero stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def _elman(snapshots: np.ndarray, rng: np.random.Generator, printed: bool = False) -> np.ndarray:
    if snapshots.shape[1] > HORIZON:
        # Wide snapshots span few dimensions: train on their coordinates in that span.
        basis, coordinates = np.linalg.qr(snapshots.T)
        return basis @ _elman(np.ascontiguousarray(coordinates.T), rng, printed)
    parameters = initial_parameters(snapshots.shape[1], rng)
    inputs = 3 * snapshots  # Entries of order 1, where tanh is responsive.
    if printed:  # The paper's network maps a snapshot to the next.
        train(parameters, inputs[:-1], inputs[1:])
        return forward(parameters, inputs)[0][-1]
    # Learning the step, not the next snapshot, makes "no change" the untrained answer.
    train(parameters, inputs[:-1], np.diff(inputs, axis=0))
    return inputs[-1] + forward(parameters, inputs)[0][-1]


def _linear(snapshots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return 2 * snapshots[-1] - snapshots[-2]


def _great_circle(snapshots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    before, last = snapshots[-2:]
    return 2 * (before @ last) * last - before


def _placebo(snapshots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Turn by the last step's angle, but in a random direction."""
    before, last = snapshots[-2:]
    direction = rng.standard_normal(len(last))
    cosine = np.clip(before @ last, -1, 1)
    return cosine * last + np.sqrt(1 - cosine**2) * unit(direction - (direction @ last) * last)


FORECASTERS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "elman": _elman,
    "elman_printed": partial(_elman, printed=True),
    "linear": _linear,
    "great_circle": _great_circle,
    "placebo": _placebo,
}


def forecast(method: str, snapshots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The unit weights of the next concept, from two snapshots or more."""
    return unit(FORECASTERS[method](np.ascontiguousarray(unit(snapshots[-HORIZON:])), rng))


def initial_parameters(size: int, rng: np.random.Generator) -> np.ndarray:
    """Small random weights for inputs and outputs of this size."""
    return rng.normal(0, 0.1, N_HIDDEN * (size + N_HIDDEN + 1) + size * (N_HIDDEN + 1))


@compiled()
def _matrices(parameters: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    cut = N_HIDDEN * (size + N_HIDDEN + 1)
    return parameters[:cut].reshape(N_HIDDEN, -1), parameters[cut:].reshape(size, -1)


@compiled(fastmath=True)
def forward(parameters: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the outputs, and the hidden layer's feed [x[t], h[t-1], 1] up to one step past."""
    n_steps, size = inputs.shape
    to_hidden, to_output = _matrices(parameters, size)
    feeds, outputs = np.zeros((n_steps + 1, size + N_HIDDEN + 1)), np.zeros((n_steps, size))
    for t in range(n_steps):
        for i in range(size):
            feeds[t, i] = inputs[t, i]
        feeds[t, -1] = feeds[t + 1, -1] = 1.0
        for unit in range(N_HIDDEN):
            total = 0.0
            for i in range(feeds.shape[1]):
                total += to_hidden[unit, i] * feeds[t, i]
            feeds[t + 1, size + unit] = np.tanh(total)
        for i in range(size):
            for unit in range(N_HIDDEN + 1):
                outputs[t, i] += to_output[i, unit] * feeds[t + 1, size + unit]
    return outputs, feeds


@compiled(fastmath=True)
def gradient(parameters: np.ndarray, inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The gradient of (|outputs - targets|² + WEIGHT_DECAY |parameters|²) / 2."""
    n_steps, size = inputs.shape
    outputs, feeds = forward(parameters, inputs)
    result = WEIGHT_DECAY * parameters
    to_hidden, to_output = _matrices(parameters, size)
    hidden_gradient, output_gradient = _matrices(result, size)
    d_hidden, d_earlier = np.zeros(N_HIDDEN + 1), np.zeros(N_HIDDEN + 1)
    for t in range(n_steps - 1, -1, -1):
        for i in range(size):
            residual = outputs[t, i] - targets[t, i]
            for unit in range(N_HIDDEN + 1):
                output_gradient[i, unit] += residual * feeds[t + 1, size + unit]
                d_hidden[unit] += residual * to_output[i, unit]
        d_earlier[:] = 0.0
        for unit in range(N_HIDDEN):
            delta = d_hidden[unit] * (1 - feeds[t + 1, size + unit] ** 2)
            for i in range(feeds.shape[1]):
                hidden_gradient[unit, i] += delta * feeds[t, i]
            for earlier in range(N_HIDDEN):
                d_earlier[earlier] += delta * to_hidden[unit, size + earlier]
        d_hidden, d_earlier = d_earlier, d_hidden
    return result


@compiled(fastmath=True, error_model="numpy")
def train(parameters: np.ndarray, inputs: np.ndarray, targets: np.ndarray) -> None:
    """Fit the parameters in place, by Adam on the whole sequence."""
    mean, square = np.zeros(len(parameters)), np.zeros(len(parameters))
    for epoch in range(1, EPOCHS + 1):
        slopes = gradient(parameters, inputs, targets)
        rate = LEARNING_RATE * np.sqrt(1 - 0.999**epoch) / (1 - 0.9**epoch)
        for i in range(len(parameters)):
            mean[i] = 0.9 * mean[i] + 0.1 * slopes[i]
            square[i] = 0.999 * square[i] + 0.001 * slopes[i] ** 2
            parameters[i] -= rate * mean[i] / (np.sqrt(square[i]) + 1e-8)
