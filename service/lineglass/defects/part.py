"""Tell the parts from the belt, on cells. Where no belt was taught, the part fills the frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.defects.exposure import WHITE, LightLimits
from lineglass.defects.stored import Floats, Stored, StoredArray
from lineglass.defects.view import Box, to_grey

SHAPE_MEASURES = 4
CRUMB_SHARE = 0.04
"""A blob under this share of a usual part is debris."""
BRIGHTNESS_WEIGHT = 0.5
"""Against colour, when belt and part are first told apart: glare and shade change brightness more than hue."""
MIN_BELT_ON_RIM = 0.8
MAX_PARTS_IN_VIEW = 6
MIN_PART_CELLS = 100
"""More blobs than that, or smaller ones, are a pattern on a part that fills the frame."""
MIN_SEPARATION = 4.0
"""Between the colours of belt and part, in their standard deviations."""


class Belt(Stored):
    """A plane in colour space with the parts on its positive side."""

    normal: StoredArray
    offset: float
    usual_area: float
    """In cells."""
    light: LightLimits
    """For a whole frame, which may show nothing but belt."""


@dataclass(frozen=True)
class Blob:
    outline: NDArray[Any]
    """(points, 2), in cells."""
    hull: NDArray[Any]
    area: float
    centre: tuple[float, float]
    cut: int
    """How many of its cells lie on the edge of the view."""

    @property
    def whole(self) -> bool:
        return self.cut == 0

    @property
    def shape(self) -> tuple[float, float, float, float]:
        """The area, two measures of concavity that grow where parts touch, and how much the view cuts off."""
        hull = self.hull.astype(np.float64)
        edges = np.roll(hull, -1, 0) - hull
        normals = edges[:, ::-1] * (1, -1) / np.hypot(*edges.T)[:, None]
        deepest_bay = np.abs(self.outline @ normals.T - (hull * normals).sum(1)).min(1).max()
        fill = self.area / cv2.contourArea(self.hull)
        size = math.sqrt(self.area)
        return math.log(self.area), math.log(fill), math.log1p(deepest_bay / size), self.cut / size


def find_blobs(cells: Floats, belt: Belt, window: Box) -> list[Blob]:
    """The parts inside `window`, largest first."""
    blobs = _blobs(cells[window] @ belt.normal > belt.offset, (window[1].start, window[0].start))
    return [blob for blob in blobs if blob.area >= CRUMB_SHARE * belt.usual_area]


def _blobs(on_part: NDArray[np.bool_], origin: tuple[int, int] = (0, 0)) -> list[Blob]:
    solid = cv2.medianBlur(on_part.view(np.uint8), 3)
    last = np.add(origin, solid.shape[::-1]) - 1
    blobs = []
    for contour in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=origin)[0]:
        moments, outline = cv2.moments(contour), contour.reshape(-1, 2)
        if (area := moments["m00"]) >= 4:
            cut = sum(int(np.ptp(side, axis=0).max()) + 1 for side in _on_sides(outline, origin, last) if len(side))
            centre = moments["m10"] / area, moments["m01"] / area
            blobs.append(Blob(outline, cv2.convexHull(outline).reshape(-1, 2), area, centre, cut))
    return sorted(blobs, key=lambda blob: -blob.area)


def _on_sides(outline: NDArray[Any], first: Any, last: Any) -> list[NDArray[Any]]:
    """The points of an outline on each of the view's four sides."""
    return [outline[outline[:, axis] == corner[axis]] for corner in (first, last) for axis in (0, 1)]


def depth_inside(outlines: Sequence[NDArray[Any]], shape: tuple[int, ...]) -> Floats:
    """Each cell's distance to the background in cells, negative outside the outlines."""
    inside = np.zeros(shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(inside, [outline], 1)
    inwards, outwards = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (inside, 1 - inside))
    return np.asarray(np.clip(inwards - outwards, -sum(shape), sum(shape)), np.float32)


def learn_belt(frames: Sequence[Floats]) -> Belt | None:
    """Learn from the cells of good frames. None where they do not show a compact part on a distinct belt."""
    rims = np.concatenate([side for cells in frames for side in (cells[0], cells[-1], cells[:, 0], cells[:, -1])])
    colours = np.concatenate([cells[::3, ::3].reshape(-1, cells.shape[2]) for cells in frames])
    plane = _split_colours(colours, np.median(rims, 0))
    if plane is None or np.mean(rims @ plane[0] <= plane[1]) < MIN_BELT_ON_RIM:
        return None
    normal, offset = plane
    found = [_blobs(cells @ normal > offset) for cells in frames]
    areas = np.array([blobs[0].area if blobs else 0 for blobs in found])
    usual = float(np.median(areas))
    crowd = np.median([sum(blob.area > usual / 4 for blob in blobs) for blobs in found])
    typical = (areas > usual / 2) & (areas < 2 * usual)
    if usual < MIN_PART_CELLS or crowd > MAX_PARTS_IN_VIEW or typical.mean() < 0.9:
        return None
    shown = compress(frames, typical)
    greys = [grey for cells in shown for grey in (to_grey(cells), to_grey(cells)[cells @ normal <= offset])]
    levels = np.array([(grey.mean(), np.mean(grey >= WHITE)) for grey in greys])
    light = LightLimits.around(levels[:, 0].min(), levels[:, 1].max())
    return Belt(normal=normal, offset=offset, usual_area=usual, light=light)


def _split_colours(colours: Floats, belt: Floats) -> tuple[Floats, float] | None:
    """Two-means, started from the belt's colour and from the colours farthest from it."""
    count = colours.shape[1]
    metric = (np.eye(count) - (1 - BRIGHTNESS_WEIGHT**2) / count).astype(np.float32)
    distances = (((colours - belt) @ metric) * (colours - belt)).sum(1)
    on_part = distances > np.quantile(distances, 0.95)
    for _ in range(10):
        if on_part.all() or not on_part.any():
            return None
        part, belt = colours[on_part].mean(0), colours[~on_part].mean(0)
        normal = metric @ (part - belt)
        heights, offset = colours @ normal, float(normal @ (part + belt) / 2)
        on_part = heights > offset
    spread = np.sqrt((heights[on_part].var() + heights[~on_part].var()) / 2)
    return (normal, offset) if normal @ (part - belt) > MIN_SEPARATION * spread else None
