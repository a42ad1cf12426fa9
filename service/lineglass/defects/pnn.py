"""A probabilistic neural network: each class's density is a sum of Gaussian kernels on its prototypes."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from lineglass.defects.stored import Floats, Stored, StoredArray, require_shape

MAX_PROTOTYPES = 200
"""Per class, so that inspection takes the same time however much was taught."""
MAX_FITTED = 1200
FIT_STEPS = 60
WIDTH_PENALTY = 0.006


class Pnn(Stored):
    centre: StoredArray
    gains: StoredArray
    """One over the kernel's width along each feature."""
    prototypes: list[StoredArray]
    """For each class, (count, features), centred and multiplied by the gains."""
    weights: list[StoredArray]
    """How many taught regions each prototype stands for."""

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        require_shape(self.centre, self.centre.size)
        require_shape(self.gains, self.centre.size)
        for prototypes, weights in zip(self.prototypes, self.weights, strict=True):
            require_shape(prototypes, weights.size, self.centre.size)
            require_shape(weights, weights.size)
            if (weights <= 0).any():
                raise ValueError("expected prototypes of positive weight")
        return self

    def log_densities(self, features: Floats) -> NDArray[np.float64]:
        """(regions, features) to (regions, classes): the logarithm of each class's prior times its density."""
        points = (features - self.centre) * self.gains
        densities = np.full((len(points), len(self.prototypes)), -np.inf)
        for index, (prototypes, weights) in enumerate(zip(self.prototypes, self.weights, strict=True)):
            if len(weights):
                exponents = -0.5 * squared_distances(points, prototypes)
                highest = exponents.max(1)
                densities[:, index] = highest + np.log(np.exp(exponents - highest[:, None]) @ weights)
        return densities


def make_pnn(features: Floats, classes: NDArray[Any], count: int, gains: Floats) -> Pnn:
    """A network on regions of `count` classes, condensed."""
    centre = features.mean(0)
    condensed = [_condense((features[classes == index] - centre) * gains) for index in range(count)]
    prototypes, weights = zip(*condensed, strict=True)
    return Pnn(centre=centre, gains=gains, prototypes=list(prototypes), weights=list(weights))


def learn_gains(features: Floats, classes: NDArray[Any], parts: NDArray[Any], start: Floats) -> Floats:
    """Kernel widths under which the regions of all other parts best tell each region's class.

    Descends the cross-entropy with whole parts left out, from the gains `start` on standardised features.
    """
    spread = features.std(0) + np.float32(1e-3)
    chosen = np.random.default_rng(0).permutation(len(features))[:MAX_FITTED]
    points, classes, parts = (features[chosen] - features.mean(0)) / spread, classes[chosen], parts[chosen]
    barred = np.where(parts[:, None] == parts, np.float32(-1e4), np.float32(0))
    alike = (classes[:, None] == classes).astype(np.float32)
    log_gains, momentum, power = np.log(start), np.zeros_like(start), np.zeros_like(start)
    for step in range(1, FIT_STEPS + 1):
        scaled = points * np.exp(log_gains)
        exponents = barred - 0.5 * squared_distances(scaled, scaled)
        kernels = np.exp(np.maximum(exponents - exponents.max(1, keepdims=True), -60))
        kernels /= kernels.sum(1, keepdims=True)
        right = (kernels * alike).sum(1, keepdims=True)
        pull = kernels * (alike - right) / (right + 0.01)
        slope = pull.sum(0) @ scaled**2 - 2 * ((pull @ scaled) * scaled).sum(0)
        slope = slope / len(points) + WIDTH_PENALTY * (np.exp(log_gains) - start) * np.exp(log_gains)
        momentum += 0.3 * (slope - momentum)
        power += (slope**2 - power) / step
        log_gains -= 0.1 * momentum / (np.sqrt(power) + 1e-6)
    gains: Floats = np.exp(log_gains) / spread
    return gains


def squared_distances(points: Floats, others: Floats) -> Floats:
    distances: Floats = np.vecdot(points, points)[:, None] + np.vecdot(others, others) - 2 * points @ others.T
    return distances


def _condense(points: Floats) -> tuple[Floats, Floats]:
    """Merge the points into clusters around a farthest-point sample, which keeps the rare ones."""
    if len(points) <= MAX_PROTOTYPES:
        return points, np.ones(len(points), np.float32)
    owners, distances = np.zeros(len(points), np.intp), np.full(len(points), np.inf, np.float32)
    for cluster in range(MAX_PROTOTYPES):
        fresh = ((points - points[distances.argmax()]) ** 2).sum(1)
        owners[fresh < distances] = cluster
        distances = np.minimum(distances, fresh)
    sums = np.zeros((MAX_PROTOTYPES, points.shape[1]), np.float32)
    np.add.at(sums, owners, points)
    counts = np.bincount(owners, minlength=MAX_PROTOTYPES).astype(np.float32)
    return sums[counts > 0] / counts[counts > 0, None], counts[counts > 0]
