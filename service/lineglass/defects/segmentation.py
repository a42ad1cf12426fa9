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
from lineglass.defects.view import box_around, quantile, rescale, shrink, to_grey, to_unit

ITERATIONS = 50
FIRST_SMOOTHNESS = 0.4
LATER_SMOOTHNESS = 0.2
BAND = 5
"""How far the snake may leave the seed, in working pixels."""
CORE = 0.5
"""The quantile of contrast within the seed that counts as full."""
TEXTURE_WEIGHT = 2.0
"""A contrast of this many times the surface's own is trusted by half."""
SALIENCY_WEIGHT = 0.5
SALIENCY_SOFTNESS = 2.0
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
    last: tuple[int, int]
    """The first and the last pixel (x, y) of the frame that it shows."""
    step: float
    """Pixels of the frame to a pixel of the clip."""
    zoom: float
    """Pixels of the clip to a working pixel."""

    def to_frame(self, points: NDArray[Any]) -> NDArray[np.float64]:
        return np.minimum(rescale(points, self.step) + self.origin, self.last)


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
    return Clip(pixels, grey, *maps, origin, (columns.stop - 1, rows.stop - 1), step, view.reduction / step)


def segment_seed(clip: Clip) -> Segment:
    """The first round: the snake starts on the seed, and ends as one region."""
    inside = _snake(clip, evidence_of(clip), clip.seeded, FIRST_SMOOTHNESS)
    return (_pieces(clip, inside) or _pieces(clip, clip.seeded, smallest=1))[0]


def segment_again(clip: Clip, attempt: int) -> list[Segment]:
    """A later round: the clip is taken as bimodal, and a suppler snake starts on the mode that is like a defect."""
    evidence = evidence_of(clip)
    levels = cv2.normalize(evidence, np.empty(evidence.shape, np.uint8), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    start = clip.seeded & (cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1] > 0)
    inside = _snake(clip, evidence, start, LATER_SMOOTHNESS / (1 + attempt))
    return _pieces(clip, inside) or _pieces(clip, clip.seeded, smallest=1)[:1]


def grow(mask: Mask, reach: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)).view(np.bool_)


def evidence_of(clip: Clip) -> Floats:
    """The image that the snake sees: high where a pixel is like the candidate, be that dark, bright or coloured.

    It is the pixel's contrast in the direction of the candidate's, as far as that stands out from the surface's own
    texture, plus the saliency, which alone outlines a defect of texture. It levels off at the top, since a
    mean-separating snake would otherwise retreat to the darkest speck.
    """
    colours = np.atleast_3d(cv2.GaussianBlur(clip.pixels, (3, 3), 0))
    values, around = clip.saliency[clip.seeded], ~grow(clip.seeded, 1)
    peak = float(values.max())
    salient = np.tanh((clip.saliency - (peak + float(values.min())) / 2) / SALIENCY_SOFTNESS + 1) / 2 + 0.5
    contrast = contrast_against(colours, around, math.sqrt(len(values)) / 3 + 3 * clip.zoom)
    direction = np.average(contrast[clip.seeded], 0, np.exp((values - peak) / 2))
    along = contrast @ (direction / (np.linalg.norm(direction) + 1e-9))
    strength = max(quantile(along[clip.seeded], CORE), 1e-4)
    texture = float(np.abs(along[around]).mean()) if around.any() else strength
    trust = strength**2 / (strength**2 + (TEXTURE_WEIGHT * texture) ** 2)
    evidence: Floats = trust * np.clip(along / strength, 0, 1) + SALIENCY_WEIGHT * salient
    return evidence


def contrast_against(colours: NDArray[Any], ground: Mask, reach: float) -> Floats:
    """(rows, columns, channels) less their local mean over the `ground` pixels, which fills in across the others."""
    weights, side = ground[..., None] + np.float32(1e-4), (2 * round(reach) + 1,) * 2
    total, weight = (np.atleast_3d(cv2.blur(cv2.blur(plane, side), side)) for plane in (colours * weights, weights))
    contrast: Floats = colours - total / weight
    return contrast


def _snake(clip: Clip, evidence: Floats, start: Mask, smoothness: float) -> Mask:
    """Evolve near the seed; what would run farther out is following a groove or a shadow."""
    band = grow(clip.seeded, math.ceil(BAND * clip.zoom))
    return evolve(evidence, start, Energy.MEAN_SEPARATION, smoothness=smoothness, iterations=ITERATIONS, band=band)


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
