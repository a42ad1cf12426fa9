"""How much a close-up resembles the taught defects: Gaussian kernels on prototypes, weighed by ridge regression.

A PNN gives every prototype the same say, which fails among a thousand features that mostly tell other things apart.
"""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from lineglass.defects.closeup import CLOSEUP_SIZE
from lineglass.defects.pnn import squared_distances
from lineglass.defects.stored import Floats, RoundedArray, Stored, StoredArray, require_shape

MAX_PROTOTYPES = 1200
"""So that inspection takes the same time however much was taught."""
RADIUS = 0.4
"""The root mean square distance of the taught close-ups from their mean, over the kernel's width."""
RIDGE = 0.02
LOG_ODDS = 4.0
"""What a close-up adds to its region's log odds if it is just like a taught defect, or takes if like a harmless one."""


class Resemblance(Stored):
    centre: StoredArray
    gains: StoredArray
    prototypes: RoundedArray
    """(count, `CLOSEUP_SIZE`), centred and multiplied by the gains."""
    weights: StoredArray

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        require_shape(self.centre, CLOSEUP_SIZE)
        require_shape(self.gains, CLOSEUP_SIZE)
        require_shape(self.prototypes, self.weights.size, CLOSEUP_SIZE)
        require_shape(self.weights, self.weights.size)
        return self

    def log_odds(self, closeups: Floats) -> Floats:
        """One for each row."""
        return _kernels((closeups - self.centre) * self.gains, self.prototypes) @ self.weights


def learn_resemblance(closeups: Floats, defective: NDArray[np.bool_]) -> Resemblance:
    """Fit all the close-ups with kernels on a random few (the subset of regressors)."""
    centre, spreads = closeups.mean(0), closeups.std(0)
    gains = 1 / (spreads + spreads.mean() + np.float32(1e-6))
    gains *= RADIUS / (np.linalg.norm(spreads * gains) + np.float32(1e-6))
    points = (closeups - centre) * gains
    prototypes = np.random.default_rng(0).permutation(points)[:MAX_PROTOTYPES].astype(np.float16).astype(np.float32)
    kernels, among = (_kernels(each, prototypes).astype(np.float64) for each in (points, prototypes))
    normal = kernels.T @ kernels + RIDGE * (among + 1e-4 * np.eye(len(among)))
    weights = np.linalg.solve(normal, kernels.T @ np.where(defective, LOG_ODDS, -LOG_ODDS))
    return Resemblance(centre=centre, gains=gains, prototypes=prototypes, weights=weights)


def _kernels(points: Floats, prototypes: Floats) -> Floats:
    return np.exp(-squared_distances(points, prototypes))
