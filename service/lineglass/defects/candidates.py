"""Find the places worth segmenting: peaks of the learned saliency of cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.defects.network import Network
from lineglass.defects.scene import Scene
from lineglass.defects.stored import Floats

MAX_CANDIDATES = 6
"""Per part. It bounds the time on a frame full of speckle; the most salient places come first."""
FLOOR = -12.0
"""The saliency, in log odds, of cells that are not searched."""
MIN_PEAK = -3.0
SEED_DROP = 2.5
"""A seed holds the cells around its peak that lie within this of it, and all that are more likely defect than not."""


@dataclass(frozen=True)
class Seed:
    cells: NDArray[Any]
    """(count, 2) as (x, y) in the scene's maps."""
    peak: float


def rate_cells(scene: Scene, networks: Sequence[Network]) -> Floats:
    """The log odds that each cell lies on a defect."""
    columns = scene.channels.reshape(len(scene.channels), -1)
    odds = networks[0].log_odds(columns)[0]
    if len(networks) > 1:
        best = np.argpartition(odds, -min(600, len(odds)))[-600:]
        chosen = columns[:, best]
        odds[best] = np.mean([network.log_odds(chosen)[0] for network in networks], 0)
    odds = np.maximum(odds.reshape(scene.depth.shape), FLOOR)
    return np.where(scene.searched, odds, np.float32(FLOOR))


def find_seeds(saliency: Floats) -> list[Seed]:
    """The most salient places, best first. There is always one, so that every part gets a score."""
    left = cv2.addWeighted(saliency, 0.5, cv2.GaussianBlur(saliency, (3, 3), 0), 0.5, 0)
    seeds: list[Seed] = []
    while len(seeds) < MAX_CANDIDATES:
        _, peak, _, place = cv2.minMaxLoc(left)
        if seeds and peak < MIN_PEAK:
            break
        grown = np.zeros(np.add(left.shape, 2), np.uint8)
        drop = max(SEED_DROP, 0.7 * peak)
        flags = 8 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
        cv2.floodFill(left, grown, place, 0, drop, 0, flags)
        inside = grown[1:-1, 1:-1]
        seeds.append(Seed(cv2.findNonZero(inside).reshape(-1, 2), peak))
        left[cv2.dilate(inside, np.ones((5, 5), np.uint8)) > 0] = FLOOR
    return seeds
