"""A small perceptron that weighs a cell's channels into log odds of a defect."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from lineglass.defects.stored import Floats, Stored, StoredArray, require_shape

BATCH = 256
LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.1
INPUT_NOISE = 0.2
"""In standard deviations of each input. With a few dozen defects to learn from, it stops them being memorised."""


class Network(Stored):
    """Layers of (outputs, inputs) weights, rectified between layers."""

    weights: list[StoredArray] = Field(min_length=1)
    biases: list[StoredArray]

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        inputs = self.inputs
        for weights, biases in zip(self.weights, self.biases, strict=True):
            require_shape(weights, len(biases), inputs)
            require_shape(biases, len(biases), 1)
            inputs = len(biases)
        return self

    @property
    def inputs(self) -> int:
        return int(self.weights[0].shape[-1])

    def log_odds(self, columns: Floats) -> Floats:
        """(inputs, samples) to (outputs, samples)."""
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer:
                np.maximum(columns, 0, out=columns)
            columns = weights @ columns
            columns += biases
        return columns


def train_network(
    samples: Floats, targets: Floats, shares: Floats, *, hidden: Sequence[int], steps: int, seed: int
) -> Network:
    """Fit (samples, inputs) to (samples, outputs) by AdamW on the cross-entropy. A target of NaN is left out.

    Each sample is drawn in proportion to its share, so one with a share of 0 is never seen.
    """
    random = np.random.default_rng(seed)
    batches = random.choice(len(samples), (steps, BATCH), p=shares.astype(np.float64) / shares.sum(dtype=np.float64))
    seen = samples[batches[:40].ravel()]
    mean, gain = seen.mean(0), 1 / (seen.std(0) + np.float32(1e-3))
    noise = INPUT_NOISE * random.standard_normal((16 * BATCH, len(mean)), np.float32) - mean * gain

    sizes = list(pairwise([len(mean), *hidden, targets.shape[1]]))
    values = np.zeros(sum((inputs + 1) * outputs for inputs, outputs in sizes), np.float32)
    slopes, momentum, power = np.zeros((3, len(values)), np.float32)
    layers, layer_slopes = _as_layers(values, sizes), _as_layers(slopes, sizes)
    for layer in layers:
        layer[:-1] = random.standard_normal(layer[:-1].shape) / np.sqrt(len(layer))

    for step, batch in enumerate(batches, 1):
        start = random.integers(len(noise) - BATCH)
        _backpropagate(samples[batch] * gain + noise[start : start + BATCH], targets[batch], layers, layer_slopes)
        momentum += 0.1 * (slopes - momentum)
        power += 0.01 * (slopes * slopes - power)
        rate = LEARNING_RATE * min(step / 50, 1.02 - step / steps)
        values -= rate * (momentum / (np.sqrt(power / (1 - 0.99**step)) + 1e-6) + WEIGHT_DECAY * values)

    layers[0][:-1] *= gain[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return Network(weights=[layer[:-1].T for layer in layers], biases=[layer[-1:].T for layer in layers])


def _as_layers(values: Floats, sizes: list[tuple[int, int]]) -> list[Floats]:
    """Views of one flat array as (inputs + 1, outputs) layers, whose last row is the bias."""
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in sizes])
    return [flat.reshape(-1, outputs) for flat, (_, outputs) in zip(np.split(values, ends[:-1]), sizes, strict=True)]


def _backpropagate(inputs: Floats, targets: Floats, layers: list[Floats], slopes: list[Floats]) -> None:
    activations = [inputs]
    for layer in layers[:-1]:
        activations.append(np.maximum(activations[-1] @ layer[:-1] + layer[-1], 0))
    error = 0.5 + 0.5 * np.tanh(0.5 * (activations[-1] @ layers[-1][:-1] + layers[-1][-1])) - targets
    error[np.isnan(error)] = 0
    for index in reversed(range(len(layers))):
        np.matmul(activations[index].T, error, out=slopes[index][:-1])
        slopes[index][-1] = error.sum(0)
        if index:
            error = (error @ layers[index][:-1].T) * (activations[index] > 0)
