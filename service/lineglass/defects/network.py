"""A small perceptron that weighs a cell's channels into log odds."""

from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from lineglass.defects.stored import Floats, Stored, StoredArray, require_shape

BATCH = 256
LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.1
INPUT_NOISE = 0.3
"""In standard deviations of each input. With a few dozen defects to learn from, it stops them being memorised."""
POSITIVE_SHARE = 0.12
STAGES = 3
"""After each, negatives are drawn afresh in proportion to how wrong the network still is about them."""
EASY_WEIGHT = 0.005
"""What a negative still weighs once the network is sure of it."""
FOCUS = 0.7
MAX_FOCUS_ODDS = 0.0
"""Within its group, a positive weighs exp(`FOCUS` times its log odds), counting the odds up to this."""
CHUNK = 4096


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
    samples: Floats,
    targets: Floats,
    weights: Floats,
    groups: NDArray[np.intp],
    *,
    hidden: tuple[int, ...],
    steps: int,
    seed: int,
) -> Network:
    """Fit (samples, inputs) to (samples, outputs) by AdamW on the cross-entropy. A target of NaN is left out.

    Samples are drawn in proportion to their weights, so one that weighs 0 is never seen. The positives of a group
    keep their joint weight, but it drifts to the most convincing: a loosely drawn mask holds sound surface too.
    """
    random = np.random.default_rng(seed)
    positive = np.asarray((targets > 0).any(1))
    seen = samples[random.choice(np.flatnonzero(weights), 5000)]
    mean, gain = seen.mean(0), 1 / (seen.std(0) + np.float32(1e-2))
    noise = INPUT_NOISE * random.standard_normal((16 * BATCH, len(mean)), np.float32) - mean * gain

    sizes = list(pairwise([len(mean), *hidden, targets.shape[1]]))
    values = np.zeros(sum((inputs + 1) * outputs for inputs, outputs in sizes), np.float32)
    slopes, momentum, power = np.zeros((3, len(values)), np.float32)
    layers, layer_slopes = _as_layers(values, sizes), _as_layers(slopes, sizes)
    for layer in layers:
        layer[:-1] = random.standard_normal(layer[:-1].shape) / np.sqrt(len(layer))

    for stage, stretch in enumerate(np.array_split(np.arange(1, steps + 1), STAGES)):
        drawn = _reweigh(_export(layers, mean, gain), samples, weights, positive, groups) if stage else weights
        batches = _draw(drawn * positive, drawn * ~positive, len(stretch), random)
        for step, batch in zip(stretch.tolist(), batches, strict=True):
            start = random.integers(len(noise) - BATCH)
            _backpropagate(samples[batch] * gain + noise[start : start + BATCH], targets[batch], layers, layer_slopes)
            momentum += 0.1 * (slopes - momentum)
            power += 0.01 * (slopes * slopes - power)
            rate = LEARNING_RATE * min(step / 50, 1.02 - step / steps)
            values -= rate * (momentum / (np.sqrt(power / (1 - 0.99**step)) + 1e-6) + WEIGHT_DECAY * values)
            # Idle units would decay into subnormal numbers, on which processors are many times slower.
            momentum += 1e-20
            power += 1e-20
    return _export(layers, mean, gain)


def _draw(positives: Floats, negatives: Floats, batches: int, random: np.random.Generator) -> NDArray[np.intp]:
    """(batches, `BATCH`) indices, each side drawn in proportion to its weights."""
    count = round(POSITIVE_SHARE * BATCH)
    sides = []
    for weights, size in (positives, count), (negatives, BATCH - count):
        running = np.cumsum(weights, dtype=np.float64)
        marks = (np.arange(batches * size) + 0.5) * running[-1] / (batches * size)
        sides.append(random.permutation(np.searchsorted(running, marks)).reshape(batches, size))
    return np.hstack(sides)


def _reweigh(
    network: Network, samples: Floats, weights: Floats, positive: NDArray[np.bool_], groups: NDArray[np.intp]
) -> Floats:
    odds = np.zeros(len(samples), np.float32)
    for start in range(0, len(samples), CHUNK):
        if weights[start : start + CHUNK].any():
            odds[start : start + CHUNK] = network.log_odds(samples[start : start + CHUNK].T).max(0)
    factors = _sigmoid(odds) + np.float32(EASY_WEIGHT)
    credit, owners = np.exp(FOCUS * np.clip(odds[positive], -20, MAX_FOCUS_ODDS)), groups[positive]
    factors[positive] = credit * np.bincount(owners)[owners] / np.bincount(owners, credit)[owners]
    return weights * factors


def _sigmoid(odds: Floats) -> Floats:
    chance: Floats = 0.5 + 0.5 * np.tanh(0.5 * odds)
    return chance


def _export(layers: list[Floats], mean: Floats, gain: Floats) -> Network:
    """The network as it stands, with the inputs' standardisation folded into its first layer."""
    weights, biases = [layer[:-1].T.copy() for layer in layers], [layer[-1:].T.copy() for layer in layers]
    weights[0] *= gain
    biases[0] -= weights[0] @ mean[:, None]
    return Network(weights=weights, biases=biases)


def _as_layers(values: Floats, sizes: list[tuple[int, int]]) -> list[Floats]:
    """Views of one flat array as (inputs + 1, outputs) layers, whose last row is the bias."""
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in sizes])
    return [flat.reshape(-1, outputs) for flat, (_, outputs) in zip(np.split(values, ends[:-1]), sizes, strict=True)]


def _backpropagate(inputs: Floats, targets: Floats, layers: list[Floats], slopes: list[Floats]) -> None:
    activations = [inputs]
    for layer in layers[:-1]:
        activations.append(np.maximum(activations[-1] @ layer[:-1] + layer[-1], 0))
    error = _sigmoid(activations[-1] @ layers[-1][:-1] + layers[-1][-1]) - targets
    error[np.isnan(error)] = 0
    for index in reversed(range(len(layers))):
        np.matmul(activations[index].T, error, out=slopes[index][:-1])
        slopes[index][-1] = error.sum(0)
        if index:
            error = (error @ layers[index][:-1].T) * (activations[index] > 0)
