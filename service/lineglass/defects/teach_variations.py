"""More pictures from the taught ones: mirrored, zoomed and relit, or with a taught defect grafted on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lineglass.defects.stored import Floats
from lineglass.defects.teach_course import Picture
from lineglass.defects.view import CELL, Box, make_view, rescale, shrink, to_unit
from lineglass_drivers.frame import Image

ZOOMS = (0.78, 1.45)
TURNED_SHARE = 0.1
GRAFTS_A_PICTURE = 3
GRAFTS_AN_IMAGE = 2
GRAFT_SIZES = (0.5, 1.4)
GRAFT_CONTRASTS = (0.6, 1.2)
GRAFT_MARGIN = 10
RIM_CELLS = 3
"""A defect this near to the background is grafted as near to it, facing the same way."""
DARK = 0.016
"""Added before taking ratios of brightness."""


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def vary(picture: Picture, random: Generator) -> Picture:
    """The same part as another frame might show it, at the working resolution."""
    view = picture.view
    pixels = shrink(view.image, view.reduction / log_uniform(random, *ZOOMS))
    truth = shrink_truth(picture.truth, pixels.shape)
    for axis in np.flatnonzero(random.random(2) < 0.5).tolist():
        pixels, truth = cv2.flip(pixels, axis), cv2.flip(truth, axis)
    if random.random() < TURNED_SHARE:
        pixels, truth = cv2.transpose(pixels), cv2.transpose(truth)
    gain, contrast = log_uniform(random, 0.82, 1.22), log_uniform(random, 0.8, 1.2)
    lift = (1 - contrast) * float(view.cells.mean()) * np.iinfo(pixels.dtype).max
    return remake(picture, cv2.addWeighted(pixels, gain * contrast, pixels, 0, gain * lift), truth)


def remake(picture: Picture, pixels: Image, truth: NDArray[Any]) -> Picture:
    return Picture(make_view(pixels, 1), truth, picture.setup)


def shrink_truth(truth: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Resize a map of labels without losing a hairline."""
    if not truth.any():
        return np.zeros(shape[:2], np.uint8)
    reach = math.ceil(truth.shape[0] / shape[0] - 0.25)
    thick = cv2.dilate(truth, np.ones((reach, reach), np.uint8)) if reach > 1 else truth
    return cv2.resize(thick, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


@dataclass(frozen=True)
class Graft:
    """A defect, cut from its part."""

    contrast: Floats
    """The logarithm of its brightness over that of its surroundings."""
    mask: NDArray[Any]
    label: int
    anchor: tuple[float, float]
    """In the cutting: the centre of the cell of the defect that is nearest to the background."""
    depth: float
    inwards: float
    """The anchor's distance to the background in cells, and the direction away from it in degrees."""


def cut_grafts(picture: Picture) -> list[Graft]:
    """The largest defects of a picture, at the working resolution."""
    pixels, scene = shrink(picture.view.image, picture.view.reduction), picture.scene
    truth = shrink_truth(picture.truth, pixels.shape)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(truth)
    grafts = []
    for piece in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:GRAFTS_AN_IMAGE]:
        left, top, width, height, area = stats[piece].tolist()
        x, y = max(left - GRAFT_MARGIN, 0), max(top - GRAFT_MARGIN, 0)
        box = slice(y, top + height + GRAFT_MARGIN), slice(x, left + width + GRAFT_MARGIN)
        mask = pieces[box] == piece
        cells = np.unique((np.argwhere(mask)[:, ::-1] + (x, y)) // CELL, axis=0) - scene.origin
        cells = np.clip(cells, 0, np.array(scene.depth.shape[::-1]) - 1)
        depth = _depth(picture)
        depths = depth[cells[:, 1], cells[:, 0]]
        nearest = cells[depths <= depths.min() + 0.5]
        cell = nearest[np.abs(nearest - nearest.mean(0)).sum(1).argmin()]
        anchor = rescale(cell + scene.origin, CELL) - (x, y)
        contrast = _contrast(to_unit(pixels[box]), truth[box], max(4.0, math.sqrt(area) / 3))
        label = int(truth[box][mask].max())
        grafts.append(Graft(contrast, mask.view(np.uint8), label, tuple(anchor), depths.min(), _inwards(depth, cell)))
    return grafts


def _depth(picture: Picture) -> Floats:
    """On a belt, depth in the hull: a crack that lets the belt show would be at the part's own outline everywhere."""
    return picture.scene.depths[1] if picture.blobs else picture.scene.depth


def _inwards(depth: Floats, cell: NDArray[Any]) -> float:
    near = cv2.getRectSubPix(depth, (5, 5), (float(cell[0]), float(cell[1])))
    return math.degrees(math.atan2((near[-1] - near[0]).sum(), (near[:, -1] - near[:, 0]).sum()))


def _contrast(pixels: Floats, truth: NDArray[Any], reach: float) -> Floats:
    logarithms = np.atleast_3d(np.log(pixels + DARK))
    sound = (cv2.dilate(truth, np.ones((5, 5), np.uint8)) == 0).astype(np.float32)[..., None] + np.float32(1e-4)
    side = 2 * round(reach) + 1
    total, weight = (cv2.blur(cv2.blur(plane, (side, side)), (side, side)) for plane in (logarithms * sound, sound))
    contrast: Floats = logarithms - np.atleast_3d(total) / np.atleast_3d(weight)
    return contrast


def graft_onto(picture: Picture, grafts: Sequence[Graft], random: Generator) -> Picture:
    """A variation of a good part with some of `grafts` on it, turned and resized."""
    pixels, truth = picture.view.image.copy(), picture.truth.copy()
    depth = _depth(picture)
    for choice in random.integers(len(grafts), size=GRAFTS_A_PICTURE):
        graft = grafts[choice]
        at_rim = graft.depth < RIM_CELLS and random.random() < 0.8
        places = np.argwhere(np.abs(depth - max(graft.depth, 0)) <= 0.5 if at_rim else depth >= 1)
        if not len(places):
            continue
        cell = random.choice(places)[::-1]
        any_way = random.choice(
            [random.uniform(0, 360), random.normal(0, 5), random.normal(180, 5)], p=[0.5, 0.25, 0.25]
        )
        angle = graft.inwards - _inwards(depth, cell) if at_rim else any_way
        move = cv2.getRotationMatrix2D(graft.anchor, angle, log_uniform(random, *GRAFT_SIZES))
        move[:, 2] += rescale(cell + picture.scene.origin, CELL) - graft.anchor
        _lay(graft, move, log_uniform(random, *GRAFT_CONTRASTS), pixels, truth)
    return remake(picture, pixels, truth)


def _lay(graft: Graft, move: NDArray[Any], strength: float, pixels: Image, truth: NDArray[Any]) -> None:
    rows, columns = graft.mask.shape
    corners = np.array([[0, 0, 1], [columns, 0, 1], [0, rows, 1], [columns, rows, 1]]) @ move.T
    start, stop = (np.clip(end, 0, truth.shape[::-1]).astype(int) for end in (corners.min(0), corners.max(0)))
    if (stop <= start).any():
        return
    move, size = move - np.column_stack([np.zeros((2, 2)), start]), tuple((stop - start).tolist())
    box = slice(start[1], stop[1]), slice(start[0], stop[0])
    soft = cv2.GaussianBlur(cv2.dilate(graft.mask, np.ones((3, 3), np.uint8)).astype(np.float32), (0, 0), 1.2)
    contrast = np.atleast_3d(cv2.warpAffine(graft.contrast, move, size, flags=cv2.INTER_CUBIC))
    ground = np.atleast_3d(cv2.blur(to_unit(pixels[box]), (9, 9)))
    if blend(pixels, box, ground * np.exp(strength * contrast), cv2.warpAffine(soft, move, size)):
        truth[box][cv2.warpAffine(graft.mask, move, size) > 0] = graft.label


def blend(pixels: Image, box: Box, paint: NDArray[Any], opacity: NDArray[Any]) -> bool:
    """Lay `paint`, with white at 1, over a box, unless the place is too dark for it to show."""
    white, under = np.iinfo(pixels.dtype).max, np.atleast_3d(to_unit(pixels[box]))
    if not (opacity > 0.5).any() or under[opacity > 0.5].mean() * white < 0.35 * pixels[::8, ::8].mean():
        return False
    mixed = under + opacity[..., None] * (paint - under)
    pixels[box] = np.clip(mixed * white + 0.5, 0, white).reshape(pixels[box].shape)
    return True
