"""The paper's second stage: Chan-Vese at full resolution, on a narrow band around the located sides.

The band is straightened, and each column is scaled so that its facet is 0 and its surface 1. That keeps the two
regions uniform, as the energy assumes, where one facet is bright or the light is uneven.
"""

import math
from typing import NamedTuple

import numpy as np

from lineglass.contours.evolution import Energy, evolve
from lineglass.hardness.pyramid import Floats, Pyramid, Samples
from lineglass.hardness.sides import Sides

COLUMNS = 48
REACH = 15
ONE_PX_SIDE = 240
"""The side at which samples across the band lie a pixel apart. Their pitch goes with the root of the side."""
SMOOTHNESS = 0.7
ITERATIONS = 6
SHADE_DEPTH = 6
"""The shades of facet and surface are the means of patches this many samples from the side."""
SHADE_PATCH = (11, 7)
"""Columns, samples."""
FAR_DEPTH = 10
"""The same for judging the step, clear of any rim along the side."""


def _box_means(places: Floats, middles: Floats, width: int) -> Samples:
    """A matrix whose columns average over the `width` places around each of `middles`."""
    boxes = np.abs(np.subtract.outer(places, middles)) <= width // 2
    return np.asarray(boxes / boxes.sum(axis=0), np.float32)


_OFFSETS = np.arange(-REACH, REACH + 1.0)
_START = np.tile(_OFFSETS <= 0, (4 * COLUMNS, 1))
_ACROSS = _box_means(_OFFSETS, np.array([-SHADE_DEPTH, SHADE_DEPTH]), SHADE_PATCH[1])
_FAR = _box_means(_OFFSETS, np.array([-FAR_DEPTH, FAR_DEPTH]), SHADE_PATCH[1])
_ALONG = _box_means(np.arange(float(COLUMNS)), np.arange(float(COLUMNS)), SHADE_PATCH[0]).T


class Band(NamedTuple):
    strips: Samples
    """(side, column, offset), with the sign that makes each facet darker than its surface."""
    pitch_px: float
    contour: Floats
    """(side, column): how many samples outside the side the evolved curve lies."""

    def roughness_px(self) -> float:
        """The mean distance of the evolved curve from the sides."""
        return float(np.minimum(np.abs(self.contour), SHADE_DEPTH).sum()) / self.contour.size * self.pitch_px

    def shading(self) -> tuple[list[float], float]:
        """How much of the change across each side is a lasting step, and how mottled the facets are against it.

        The steps are sorted. A scratch or a grain boundary has edges but no step.
        """
        middle = self.strips[:, COLUMNS // 5 : -COLUMNS // 5]
        profiles = middle.sum(axis=1) / middle.shape[1]
        changes = profiles.max(axis=1) - profiles.min(axis=1) + 1e-3
        facets, surfaces = (profiles @ _FAR).T
        mottles = np.sqrt(((middle - facets[:, None, None]) ** 2 @ _FAR[:, 0]).sum(axis=1) / middle.shape[1])
        steps, mottles = sorted(((surfaces - facets) / changes).tolist()), sorted((mottles / changes).tolist())
        return steps, (mottles[1] + mottles[2]) / 2

    def contrast(self) -> float:
        """The step from facet to surface across the median side, in grey levels, and at least 1."""
        facets, surfaces = (self.strips[:, COLUMNS // 5 : -COLUMNS // 5].mean(axis=1) @ _FAR).T
        return max(sum(sorted((surfaces - facets).tolist())[1:3]) / 2, 1.0)

    def blur_px(self) -> float:
        """The standard deviation of the Gaussian that would spread a step as widely as the median side is spread."""
        slopes = np.diff(self.strips.mean(axis=1))
        widths = slopes.clip(0, None).sum(axis=1) / np.maximum(slopes.max(axis=1), 1e-6)
        return float(np.sort(widths)[1:3].sum() / 2) * self.pitch_px / math.sqrt(2 * math.pi)


def evolve_band(pyramid: Pyramid, sides: Sides) -> Band:
    """Sample the band, and evolve the curve in it from the sides themselves."""
    pitch = math.sqrt(sides.outline.side / ONE_PX_SIDE)
    strips = pyramid.strips(sides.outline.ends, sides.outline.bows, COLUMNS, REACH, pitch)
    strips[sides.edges < 0] *= -1
    facet, surface = (_ALONG @ (strips @ _ACROSS)).transpose(2, 0, 1)[..., None]
    scaled = ((strips - facet) / np.maximum(surface - facet, 1)).clip(0, 1).reshape(4 * COLUMNS, -1)
    inside = evolve(scaled, _START, Energy.CHAN_VESE, smoothness=SMOOTHNESS, iterations=ITERATIONS)
    return Band(strips, pitch, inside.sum(axis=1).reshape(4, COLUMNS) - (REACH + 0.5))
