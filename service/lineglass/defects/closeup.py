"""Describe a region and its surroundings as the backbone sees them, which is unlike the way it was found."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.defects.backbone import CHANNELS, STRIDE, Backbone
from lineglass.defects.stored import Floats
from lineglass.defects.view import View, box_around, rescale, shrink, to_unit

CLOSEUP_SIZE = 2 * CHANNELS
SIDE = 8 * STRIDE + 1
"""Of the patch, in its own pixels. The backbone's grid then has a point at its centre."""
MIDDLE = slice(3, 6)
MIN_SPAN = 56
"""The patch shows at least this many working pixels, or `CONTEXT` times the region's length."""
CONTEXT = 1.6
CONTRAST_GAIN = 1.8
DARK = 0.04
MIRRORS = ((1, 1), (-1, -1), (-1, 1), (1, -1))
"""For each round after the first, so that each sees something new."""


def describe_closeup(view: View, outline: NDArray[Any], backbone: Backbone, attempt: int) -> Floats:
    """`CLOSEUP_SIZE` values: the backbone's mean responses in the middle of the patch, and in all of it."""
    planes = backbone(cut_patch(view, outline, attempt))
    means: Floats = np.concatenate([planes[MIDDLE, MIDDLE].mean((0, 1)), planes.mean((0, 1))])
    return np.sqrt(means)


def cut_patch(view: View, outline: NDArray[Any], attempt: int) -> Floats:
    """(`SIDE`, `SIDE`, RGB) around an outline, as contrast to its own mean, which exposure does not change."""
    low, high = outline.min(0), outline.max(0)
    centre, span = (low + high) / 2, max(MIN_SPAN * view.reduction, CONTEXT * float((high - low).max()))
    rows, columns = box_around(centre[None], span / 2 + 2, view.image.shape)
    cutting = view.image[rows, columns]
    step = max(1.0, min(span / SIDE, min(cutting.shape[:2]) / 3))
    scales = np.multiply(MIRRORS[attempt], span / SIDE / step)
    start = rescale(centre - (columns.start, rows.start), 1 / step) - scales * (SIDE // 2)
    patch = cv2.warpAffine(
        to_unit(shrink(cutting, step)),
        np.column_stack([np.diag(scales), start]),
        (SIDE, SIDE),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    colours, mean = np.broadcast_to(np.atleast_3d(patch)[..., ::-1], (SIDE, SIDE, 3)), float(patch.mean())
    contrast: Floats = (colours - mean) * (CONTRAST_GAIN / (mean + DARK))
    return contrast
