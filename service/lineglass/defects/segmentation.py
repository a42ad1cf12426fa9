"""Outline a candidate with the mean-separating snake: from its seed at first, then as a bimodal clip."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.contours.evolution import Energy, Mask, evolve
from lineglass.defects.candidates import Seed
from lineglass.defects.scene import Scene
from lineglass.defects.stored import Floats
from lineglass.defects.view import box_around, rescale, shrink, to_grey, to_unit

ITERATIONS = 50
FIRST_SMOOTHNESS = 0.4
LATER_SMOOTHNESS = 0.2
CLIP_MARGIN_CELLS = 3
MAX_CLIP_PIXELS = 6_000
"""A larger clip is reduced, so that a region's cost is bounded."""
MAX_PIECES = 2
MIN_PIECE_PIXELS = 4


@dataclass(frozen=True)
class Clip:
    """A cutting of the frame, with the scene's maps on the same grid."""

    pixels: Floats
    grey: Floats
    saliency: Floats
    depth: Floats
    seeded: Mask
    origin: tuple[int, int]
    step: float
    """Pixels of the frame to a pixel of the clip."""
    zoom: float
    """Pixels of the clip to a working pixel."""

    def to_frame(self, points: NDArray[Any]) -> NDArray[np.float64]:
        return rescale(points, self.step) + self.origin


@dataclass(frozen=True)
class Segment:
    clip: Clip
    inside: Mask
    contour: NDArray[Any]
    """(points, 2) in the clip."""
    extent_px: float
    """The area of this piece and its siblings, in pixels of the frame."""

    @property
    def area_px(self) -> float:
        return float(np.count_nonzero(self.inside) * self.clip.step**2)


def cut_clip(scene: Scene, saliency: Floats, seed: Seed, finest: float) -> Clip:
    """The surroundings of a seed, at `finest` pixels of the frame to a pixel where its size allows."""
    view = scene.view
    corners = rescale(seed.cells + scene.origin, view.cell_px)
    rows, columns = box_around(corners, CLIP_MARGIN_CELLS * view.cell_px, view.image.shape)
    cutting = view.image[rows, columns]
    step = max(finest, math.sqrt(cutting.shape[0] * cutting.shape[1] / MAX_CLIP_PIXELS))
    step = max(1.0, min(step, min(cutting.shape[:2]) / 3))
    pixels = to_unit(shrink(cutting, step))
    origin = columns.start, rows.start

    scale = step / view.cell_px
    x, y = rescale(rescale(np.zeros(2), step) + origin, 1 / view.cell_px) - scene.origin
    to_cells = np.array([[scale, 0, x], [0, scale, y]])

    def resample(cells: Floats) -> Any:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(cells, to_cells, pixels.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)

    own = np.zeros_like(saliency)
    own[seed.cells[:, 1], seed.cells[:, 0]] = 1
    seeded = resample(own)
    grey: Any = cv2.GaussianBlur(to_grey(pixels), (3, 3), 0)
    maps = resample(saliency), resample(scene.depth), seeded >= 0.4 * seeded.max()
    return Clip(pixels, grey, *maps, origin, step, view.reduction / step)


def segment_seed(clip: Clip) -> Segment:
    """The first round: the snake starts on the seed, and ends as one region."""
    inside = _snake(clip, clip.seeded, FIRST_SMOOTHNESS)
    return (_pieces(clip, inside) or _pieces(clip, clip.seeded, smallest=1))[0]


def segment_again(clip: Clip, attempt: int) -> list[Segment]:
    """A later round: the clip is taken as bimodal, and the snake starts on the mode that is more like a defect.

    Each further attempt looks only at the more salient half of what the one before saw.
    """
    within = clip.seeded & (clip.saliency >= np.quantile(clip.saliency[clip.seeded], 1 - 0.5**attempt))
    values = clip.grey[grow(within, 2)]
    level = values.mean()
    for _ in range(4):
        dark, bright = values[values <= level], values[values > level]
        level = (dark.mean() + bright.mean()) / 2 if len(dark) and len(bright) else level
    darker = clip.grey[within].mean() <= np.median(clip.grey)
    start = within & ((clip.grey <= level) == darker)
    pieces = _pieces(clip, _snake(clip, start, LATER_SMOOTHNESS))
    return pieces or _pieces(clip, within, smallest=1)[:1]


def grow(mask: Mask, reach: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)).view(np.bool_)


def _snake(clip: Clip, start: Mask, smoothness: float) -> Mask:
    """Evolve near the seed; what runs farther out has followed a groove or a shadow, and is cut off."""
    band = grow(clip.seeded, math.ceil(6 * clip.zoom))
    inside = evolve(clip.grey, start, Energy.MEAN_SEPARATION, smoothness=smoothness, iterations=ITERATIONS, band=band)
    return inside & grow(clip.seeded, math.ceil(2 * clip.zoom))


def _pieces(clip: Clip, inside: Mask, smallest: int = MIN_PIECE_PIXELS) -> list[Segment]:
    """The connected pieces, those that hold most saliency first."""
    count, labels = cv2.connectedComponents(inside.view(np.uint8))
    owners, saliency = labels[inside], clip.saliency[inside]
    mass = np.bincount(owners, np.exp(0.5 * (saliency - clip.saliency.max())), count)
    large = np.flatnonzero(np.bincount(owners, minlength=count) >= smallest)
    pieces = []
    for label in large[np.argsort(-mass[large])][:MAX_PIECES]:
        piece = labels == label
        contours = cv2.findContours(piece.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        pieces.append(Segment(clip, piece, contours[0].reshape(-1, 2), len(owners) * clip.step**2))
    return pieces
