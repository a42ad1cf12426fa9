"""Tell the parts from the belt, on cells. Where no belt was taught, the part fills the frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.defects.stored import Floats, Stored, StoredArray
from lineglass.defects.view import Box

Bytes = NDArray[np.uint8]

CRUMB_SHARE = 0.04
"""A blob under this share of a usual part is debris."""
AREA_MARGIN = 1.25
SOLIDITY_MARGIN = 0.05
BRIGHTNESS_WEIGHT = 0.5
"""Against colour, when belt and part are first told apart: glare and shade change brightness more than hue."""
MIN_BELT_ON_RIM = 0.8
MIN_SEPARATION = 4.0
"""Between the colours of belt and part, in their standard deviations."""


class Belt(Stored):
    """A plane in colour space with the parts on its positive side, and the outlines that single parts have."""

    normal: StoredArray
    offset: float
    usual_area: float
    """In cells, like the other areas."""
    min_area: float
    max_area: float
    min_solidity: float

    def explains(self, blob: "Blob") -> bool:
        """Whether the outline is like that of one taught part."""
        return self.min_area <= blob.area <= self.max_area and blob.solidity >= self.min_solidity


@dataclass(frozen=True)
class Blob:
    outline: NDArray[Any]
    """(points, 2), in cells."""
    hull: NDArray[Any]
    area: float
    centre: tuple[float, float]
    whole: bool

    @property
    def solidity(self) -> float:
        return self.area / cv2.contourArea(self.hull)


def find_blobs(cells: Floats, belt: Belt, window: Box) -> list[Blob]:
    """The parts inside `window`, largest first. Any piece that the window cuts may be a part coming into view."""
    blobs = _blobs(cells[window] @ belt.normal > belt.offset, (window[1].start, window[0].start))
    return [blob for blob in blobs if blob.area >= CRUMB_SHARE * belt.usual_area]


def _blobs(on_part: NDArray[np.bool_], origin: tuple[int, int] = (0, 0)) -> list[Blob]:
    solid = cv2.medianBlur(on_part.view(np.uint8), 3)
    last = np.add(origin, solid.shape[::-1]) - 1
    blobs = []
    for contour in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=origin)[0]:
        moments, outline = cv2.moments(contour), contour.reshape(-1, 2)
        if (area := moments["m00"]) >= 4:
            whole = bool((outline > origin).all() and (outline < last).all())
            centre = moments["m10"] / area, moments["m01"] / area
            blobs.append(Blob(outline, cv2.convexHull(outline).reshape(-1, 2), area, centre, whole))
    return sorted(blobs, key=lambda blob: -blob.area)


def depth_inside(outlines: Sequence[NDArray[Any]], shape: tuple[int, ...]) -> Floats:
    """Each cell's distance to the background in cells, negative outside the outlines."""
    inside = np.zeros(shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(inside, [outline], 1)
    inwards, outwards = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (inside, 1 - inside))
    return np.clip(inwards - outwards, -sum(shape), sum(shape)).astype(np.float32)


def learn_belt(frames: Sequence[Floats]) -> Belt | None:
    """Learn from the cells of good frames. None where they do not show a compact part on a distinct belt."""
    rims = np.concatenate([side for cells in frames for side in (cells[0], cells[-1], cells[:, 0], cells[:, -1])])
    colours = np.concatenate([cells[::3, ::3].reshape(-1, cells.shape[2]) for cells in frames])
    plane = _split_colours(colours, np.median(rims, 0))
    if plane is None or np.mean(rims @ plane[0] <= plane[1]) < MIN_BELT_ON_RIM:
        return None
    normal, offset = plane
    largest = [blobs[0] for cells in frames if (blobs := _blobs(cells @ normal > offset))]
    if len(largest) < 0.98 * len(frames):
        return None
    areas, solidities = np.array([(blob.area, blob.solidity) for blob in largest]).T
    usual = float(np.median(areas))
    if np.mean((areas > usual / 2) & (areas < usual * 2)) < 0.9:
        return None
    return Belt(
        normal=normal,
        offset=offset,
        usual_area=usual,
        min_area=areas.min() / AREA_MARGIN**2,
        max_area=areas.max() * AREA_MARGIN,
        min_solidity=solidities.min() - SOLIDITY_MARGIN,
    )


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
