"""More pictures from the taught ones: mirrored, zoomed and relit, or with a taught defect grafted on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lineglass.defects.segmentation import contrast_against, grow
from lineglass.defects.stored import Floats
from lineglass.defects.teach_picture import Picture, shrink_truth
from lineglass.defects.view import CELL, Box, make_view, rescale, shrink, to_unit
from lineglass_drivers.frame import Image

ZOOMS = (0.65, 1.6)
TURNED_SHARE = 0.3
CONTRASTS = (0.7, 1.25)
"""Down to the haze that the frame rules may let pass."""
GRAFTS_A_PICTURE = 3
GRAFTS_AN_IMAGE = 2
GRAFT_SIZES = (0.5, 1.4)
GRAFT_CONTRASTS = (0.6, 1.2)
GRAFT_MARGIN = 10
RIM_CELLS = 3
"""A defect this near to the background is grafted as near to it, facing the same way."""
IN_PLACE_SHARE = 0.15
"""Where the part fills the frame, this share of grafts stay where they were: some defects have their haunts."""
ZONED_SHARE = 0.5
"""This share of grafts favour no octave of distance to the background, or corners would hardly see a defect."""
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
    gain, contrast = log_uniform(random, 0.82, 1.22), log_uniform(random, *CONTRASTS)
    lift = (1 - contrast) * float(view.cells.mean()) * np.iinfo(pixels.dtype).max
    return remake(picture, cv2.addWeighted(pixels, gain * contrast, pixels, 0, gain * lift), truth)


def remake(picture: Picture, pixels: Image, truth: NDArray[Any]) -> Picture:
    return Picture(make_view(pixels, 1), truth, picture.setup)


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
    position: NDArray[Any]
    """The anchor's (x, y) as shares of the frame."""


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
        logarithms = np.atleast_3d(np.log(to_unit(pixels[box]) + DARK))
        contrast = contrast_against(logarithms, ~grow(truth[box] > 0, 2), max(4.0, math.sqrt(area) / 3))
        label = int(truth[box][mask].max())
        place = depths.min(), _inwards(depth, cell), (cell + 0.5) / depth.shape[::-1]
        grafts.append(Graft(contrast, mask.view(np.uint8), label, tuple(anchor), *place))
    return grafts


def _depth(picture: Picture) -> Floats:
    """On a belt, depth in the hull: a crack that lets the belt show would be at the part's own outline everywhere."""
    return picture.scene.depths[1] if picture.blobs else picture.scene.depth


def _inwards(depth: Floats, cell: NDArray[Any]) -> float:
    near = cv2.getRectSubPix(depth, (5, 5), (float(cell[0]), float(cell[1])))
    return math.degrees(math.atan2((near[-1] - near[0]).sum(), (near[:, -1] - near[:, 0]).sum()))


def graft_onto(picture: Picture, grafts: Sequence[Graft], random: Generator) -> Picture:
    """A good part at the working resolution with some of `grafts` on it, turned and resized."""
    pixels = shrink(picture.view.image, picture.view.reduction).copy()
    truth = np.zeros(pixels.shape[:2], np.uint8)
    for choice in random.integers(len(grafts), size=GRAFTS_A_PICTURE):
        graft = grafts[choice]
        cell, angle = _choose_place(graft, picture, random)
        move = cv2.getRotationMatrix2D(graft.anchor, angle, log_uniform(random, *GRAFT_SIZES))
        move[:, 2] += rescale(cell + picture.scene.origin, CELL) - graft.anchor
        _lay(graft, move, log_uniform(random, *GRAFT_CONTRASTS), pixels, truth)
    return remake(picture, pixels, truth)


def _choose_place(graft: Graft, picture: Picture, random: Generator) -> tuple[NDArray[Any], float]:
    """A cell (x, y) for the anchor, and the angle to turn the graft by."""
    depth = _depth(picture)
    if not picture.blobs and random.random() < IN_PLACE_SHARE:
        return graft.position * depth.shape[::-1] - 0.5, 0.0
    at_rim = graft.depth < RIM_CELLS and random.random() < 0.8
    offset = np.abs(depth - max(graft.depth, 0))
    places = np.argwhere(offset <= offset.min() + 0.5 if at_rim else depth >= min(1, depth.max()))
    first, second = (np.log2(np.abs(each[*places.T]) + 2).astype(int) for each in picture.scene.depths)
    zones = 16 * first + second
    if random.random() < ZONED_SHARE:
        places = places[zones == random.choice(np.unique(zones))]
    cell = random.choice(places)[::-1]
    if at_rim:
        return cell, graft.inwards - _inwards(depth, cell)
    return cell, random.uniform(0, 360) if random.random() < 0.5 else random.normal(180 * random.integers(2), 5)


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
    if not (opacity > 0.5).any() or under[opacity > 0.5].mean() * white < 0.25 * pixels[::8, ::8].mean():
        return False
    mixed = under + opacity[..., None] * (paint - under)
    pixels[box] = np.clip(mixed * white + 0.5, 0, white).reshape(pixels[box].shape)
    return True
