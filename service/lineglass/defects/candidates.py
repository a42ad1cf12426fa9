"""Find the places worth segmenting: peaks of the learned saliency of cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lineglass.defects.network import Network
from lineglass.defects.stored import Floats, Stored
from lineglass.defects.view import quantile

DEFECT, STRANGE = 0, 1
"""The networks' outputs: like a taught defect, and foreign to the taught surface."""
FLOOR = -10.0
"""The lowest saliency, in log odds. Cells that are not searched lie under it, so no seed starts there."""
SHORTLIST = 360
"""How many of the cells that the gate finds most like a defect go on to the panel."""
STRANGE_SHORTLIST = 80
MIN_PEAK = -2.5
"""A fainter peak is no candidate, unless the part has no other."""
SEED_DROP = 2.0
"""A seed holds the cells around its peak that lie within this of it, or are more likely defect than not.

Where the peak stands little above the rest of the part, the seed keeps to its upper slopes.
"""


@dataclass(frozen=True)
class Seed:
    cells: NDArray[Any]
    """(count, 2) as (x, y) in the scene's maps."""
    place: tuple[int, int]
    peak: float


class Rater(Stored):
    """A slim network rates every cell, and a panel of wider ones rates the most salient again."""

    gate: Network
    panel: list[Network] = Field(min_length=1)

    def rate(self, channels: Floats) -> Floats:
        """(channels, rows, columns) to (outputs, rows, columns) of log odds."""
        columns = channels.reshape(len(channels), -1)
        odds = self.gate.log_odds(columns)
        counts = np.minimum((SHORTLIST, STRANGE_SHORTLIST), odds.shape[1])
        best = np.union1d(*(np.argpartition(-row, count - 1)[:count] for row, count in zip(odds, counts, strict=True)))
        chosen = columns.take(best, axis=1)
        odds[:, best] = np.mean([network.log_odds(chosen) for network in self.panel], 0)
        return np.maximum(odds, FLOOR).reshape(-1, *channels.shape[1:])


def find_seeds(saliency: Floats, min_peak: float = MIN_PEAK) -> Iterator[Seed]:
    """The salient places, best first. The best is given however faint it is, so that every part gets a score."""
    left = _smooth(saliency)
    ground = max(quantile(left[::3, ::3], 0.5), FLOOR)
    _, peak, _, (x, y) = cv2.minMaxLoc(left)
    while True:
        grown = np.zeros(np.add(left.shape, 2), np.uint8)
        height = max(peak - ground, 0)
        drop = max(min(SEED_DROP, height / 4), min(peak, height / 2))
        cv2.floodFill(left, grown, (x, y), 0, drop, 0, 8 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY)
        inside = grown[1:-1, 1:-1]
        yield Seed(cv2.findNonZero(inside).reshape(-1, 2), (x, y), peak)
        left[cv2.dilate(inside, np.ones((5, 5), np.uint8)) > 0] = FLOOR
        _, peak, _, (x, y) = cv2.minMaxLoc(left)
        if peak <= min_peak:
            return


def _smooth(saliency: Floats) -> NDArray[Any]:
    """Half a cell's own rating and half its neighbourhood's: a lone cell is often noise, but may be a pinhole."""
    return cv2.addWeighted(saliency, 0.5, cv2.GaussianBlur(saliency, (3, 3), 0), 0.5, 0)
