"""Find and measure the Vickers indentations in an image."""

import math
from collections.abc import Callable

import numpy as np

from lineglass.hardness.confidence import Estimate
from lineglass.hardness.indentation import Indentation
from lineglass.hardness.pyramid import SMALLEST_LEVEL_PX, Pyramid, to_grey
from lineglass.hardness.shapes import Square
from lineglass.hardness.stages import from_cross, from_square
from lineglass.hardness.starts import FINE_DIAGONAL_PX, Start, Starts, coarse_starts, fine_starts, turn_blob
from lineglass_drivers.frame import Image

LISTED_ODDS = 0.0
"""The log odds from which a doubtful estimate is reported beside others."""
PROPOSED_ODDS = -3.0
"""The log odds from which the best estimate is proposed, where there is no other."""
ALIKE = 1.8
"""Indentations in one frame seldom differ in size by more than this factor."""
STRONG_START = 0.55
MOST_MISSES = {"squares": 5, "crosses": 2, "blobs": 3}
MOST_STRONG_MISSES = 8


def measure_indentations(image: Image) -> list[Indentation]:
    """Return the indentations in a grey, BGR or BGRA image of any depth."""
    if min(image.shape[:2], default=0) < 2 * SMALLEST_LEVEL_PX:
        return []
    pyramid = Pyramid(to_grey(image))
    search = _Search(pyramid)
    search.follow(coarse_starts(pyramid))
    search.follow(fine_starts(pyramid, search.reach_for_small_ones()))
    return [estimate.report() for estimate in search.results()]


def warm_up() -> None:
    """Load every kernel, so that the first image is as quick as the rest."""
    offsets = np.abs(np.arange(-40, 41))
    measure_indentations((np.add.outer(offsets, offsets) > 28).astype(np.uint8))


class _Search:
    """The estimates so far, which decide what further starts are worth their time."""

    def __init__(self, pyramid: Pyramid) -> None:
        self.pyramid = pyramid
        self.estimates: list[Estimate] = []
        self.sure: list[Square] = []

    def follow(self, starts: Starts) -> None:
        self._try(starts.squares, from_square, MOST_MISSES["squares"], 1.3)
        self._try(starts.crosses, from_cross, MOST_MISSES["crosses"], 3)
        self._try(starts.blobs, lambda p, blob: from_cross(p, turn_blob(p, blob)), MOST_MISSES["blobs"], 3)

    def _try(self, starts: list[Start], measure: Callable[[Pyramid, Square], Estimate | None], misses: int, ratio: float) -> None:
        tried: list[Square] = []
        missed = 0
        for score, start in starts:
            if missed >= MOST_STRONG_MISSES:
                return
            if score < STRONG_START and (missed >= misses or not self._may_matter(start, score)):
                continue
            if any(found.holds(start.x, start.y) and start.radius < 1.5 * found.radius for found in self.sure):
                continue
            if any(math.dist(start[:2], other[:2]) < other.radius / 2 and 1/ratio < start.radius / other.radius < ratio for other in tried):
                continue
            tried.append(start)
            estimate = measure(self.pyramid, start)
            if estimate:
                self.estimates.append(estimate)
            if estimate and estimate.sure and not any(found.holds(*estimate.outline.centre) and estimate.outline.diagonal < 3 * found.radius for found in self.sure):
                self.sure.append(estimate.outline.square())
            else:
                missed += 1

    def _off_centre(self, x: float, y: float) -> float:
        return math.hypot(x - (self.pyramid.size[0] - 1) / 2, y - (self.pyramid.size[1] - 1) / 2)

    def _may_matter(self, start: Square, score: float) -> bool:
        if not self.sure:
            return True
        first = min(self.sure, key=lambda found: self._off_centre(found.x, found.y))
        nearer = self._off_centre(start.x, start.y) < self._off_centre(first.x, first.y)
        return (nearer and (start.radius > first.radius / 4 or score > 0.45)) or (score > 0.36 and 1 / 1.4 < start.radius / first.radius < 1.4)

    def reach_for_small_ones(self) -> float:
        if not self.sure or any(2 * found.radius < ALIKE * FINE_DIAGONAL_PX for found in self.sure):
            return math.inf
        return min(self._off_centre(found.x, found.y) for found in self.sure)

    def results(self) -> list[Estimate]:
        kept: list[Estimate] = []
        for estimate in sorted(self.estimates, key=lambda e: (e.sure, e.log_odds), reverse=True):
            if estimate.log_odds < (LISTED_ODDS if kept else PROPOSED_ODDS):
                continue
            square = estimate.outline.square()
            if any(other.outline.square().holds(square.x, square.y) for other in kept):
                continue
            if not estimate.sure and kept and estimate.log_odds < 2.5 and estimate.outline.diagonal * ALIKE < kept[0].outline.diagonal:
                continue
            kept.append(estimate)
        kept = [e for e in kept if not any(o is not e and o.log_odds > 0 and o.outline.diagonal > e.outline.diagonal and o.outline.square().holds(*e.outline.centre) for o in kept)]
        return sorted(kept, key=lambda e: (not e.whole, self._off_centre(*e.outline.centre)))
