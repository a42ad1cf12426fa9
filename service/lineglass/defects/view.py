"""A frame at the working resolution, which bounds the time that an inspection takes."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.defects.stored import Floats
from lineglass_drivers.frame import Image

CELL = 4
"""The side, in working pixels, of the cells on which parts and candidates are found."""
WORKING_PIXELS = 240_000

Box = tuple[slice, slice]
"""Rows and columns."""


@dataclass(frozen=True)
class View:
    image: Image
    """The frame as it came."""
    reduction: float
    """Pixels of the frame to a working pixel."""
    pixels: Image
    """The reduced frame, padded to whole cells."""
    grey: Floats
    """The same in grey, with white at 1."""
    cells: Floats
    """The mean colour of each cell, (rows, columns, 1 or 3), with white at 1."""

    @property
    def cell_px(self) -> float:
        """The side of a cell in pixels of the frame."""
        return CELL * self.reduction

    @property
    def all_cells(self) -> Box:
        return slice(0, self.cells.shape[0]), slice(0, self.cells.shape[1])


def reduction_for(image: Image) -> float:
    """The reduction that brings a frame down to `WORKING_PIXELS`."""
    return max(1.0, math.sqrt(image.shape[0] * image.shape[1] / WORKING_PIXELS))


def make_view(image: Image, reduction: float) -> View:
    pixels = shrink(image, reduction)
    rows, columns = pixels.shape[:2]
    pixels = cv2.copyMakeBorder(pixels, 0, -rows % CELL, 0, -columns % CELL, cv2.BORDER_REPLICATE)
    cells = to_unit(_halve(_halve(pixels)))
    return View(image, reduction, pixels, to_unit(to_grey(pixels)), np.atleast_3d(cells))


def shrink(image: Image, reduction: float) -> Image:
    """Reduce by halves and then linearly, which is several times faster than OpenCV's area average at odd factors."""
    while reduction >= 2 and min(image.shape[:2]) >= 4:
        image, reduction = _halve(image), reduction / 2
    if reduction == 1 or min(image.shape[:2]) < reduction:
        return image
    return cv2.resize(image, None, fx=1 / reduction, fy=1 / reduction, interpolation=cv2.INTER_LINEAR)


def _halve(image: Image) -> Image:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def to_grey(image: Image) -> Image:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.shape[2:] == (3,) else image.reshape(image.shape[:2])


def to_unit(image: Image) -> Floats:
    return np.multiply(image, np.float32(1 / np.iinfo(image.dtype).max), dtype=np.float32)


def quantile(values: NDArray[Any], share: float) -> float:
    """The value that `share` of them lie under. NumPy's own takes longer to start than this takes to finish."""
    rank = int(share * values.size)
    return float(np.partition(values, rank, axis=None)[rank])


def rescale(points: NDArray[Any], factor: float) -> NDArray[np.float64]:
    """Carry (x, y) pixel centres to a grid that is `factor` times as fine."""
    return (np.asarray(points, np.float64) + 0.5) * factor - 0.5


def box_around(points: NDArray[Any], margin: float, shape: tuple[int, ...]) -> Box:
    """The bounding box of (x, y) points with a margin, cut to an array's shape and never empty."""
    (left, top), (right, bottom) = points.min(0) - margin, points.max(0) + margin
    top, left = min(max(int(top), 0), shape[0] - 1), min(max(int(left), 0), shape[1] - 1)
    return slice(top, min(int(bottom) + 2, shape[0])), slice(left, min(int(right) + 2, shape[1]))


def in_pixels(cells: Box) -> Box:
    """A box of cells as a box of working pixels."""
    rows, columns = (slice(side.start * CELL, side.stop * CELL) for side in cells)
    return rows, columns


def crop(view: View, cells: Box) -> View:
    pixels = in_pixels(cells)
    return View(view.image, view.reduction, view.pixels[pixels], view.grey[pixels], view.cells[cells])
