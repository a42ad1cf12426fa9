"""An image as 8-bit grey at every halving of its size, and sampling from it."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.compiled import kernel
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image

Grey = NDArray[np.uint8]
Samples = NDArray[np.float32]
Floats = NDArray[np.float64]

SMALLEST_LEVEL_PX = 12
SAMPLE_SPACING = 2.0
"""The widest gap between samples along an arc, in pixels of the level, until a column has its most samples."""
MOST_SAMPLES_A_COLUMN = 6
FAINT_CHANNEL = 0.15
"""A channel shows something when its spread is this share of the widest."""
OVEREXPOSED = 0.25
"""A channel is overexposed when it is at its top in this much more of the frame than another."""
TIE_BREAK = 0.001
"""Added before rounding, so that a grey half way between two levels goes up in every depth of image."""


def to_grey(image: Image) -> Grey:
    """Stretch grey, BGR or BGRA pixels of any depth over 0 to 255, so that depth and exposure stop mattering."""
    if image.ndim not in (2, 3) or (image.ndim == 3 and not 1 <= image.shape[2] <= 4):
        raise InputError(f"expected a grey, BGR or BGRA image, not an array of shape {image.shape}")
    if image.dtype not in (np.uint8, np.uint16):
        image = _finite(image.astype(np.float32, copy=False))
    if image.ndim == 3:
        image = _brightness(image) if image.shape[2] >= 3 else image[..., 0]
    # The darker of each two pixels, so that one hot pixel does not squeeze 12-bit data into a few grey levels.
    darkest, brightest = float(image.min()), float(np.minimum(image[:-1:2], image[1::2]).max())
    if image.dtype == np.uint8 and (darkest, brightest) == (0, 255):
        return np.require(image, np.uint8, ["C", "W"])
    gain = 255 / (brightest - darkest) if brightest > darkest else 0
    return np.asarray(cv2.convertScaleAbs(image, alpha=gain, beta=TIE_BREAK - gain * darkest), np.uint8)


def _finite(image: Image) -> Image:
    """The image itself, or a copy that is darkest wherever it is not a number."""
    if np.isfinite(image.min()) and np.isfinite(image.max()):
        return image
    finite = np.isfinite(image)
    return np.where(finite, image, image.min(where=finite, initial=image.max(where=finite, initial=0)))


def _brightness(colour: Image) -> Image:
    """Luma, which is mostly green; under coloured light, the channel that holds the picture best.

    An overexposed channel eats into a dark indentation, so it gives way to any other that shows something.
    """
    stride = max(1, min(colour.shape[:2]) // 32)
    samples = colour[::stride, ::stride, :3].reshape(-1, 3).T.astype(np.float64, order="C")
    spreads, clipped = samples.std(axis=1), (samples >= 0.96 * samples.max()).mean(axis=1)
    usable = clipped <= clipped[spreads >= FAINT_CHANNEL * spreads.max()].min() + OVEREXPOSED
    if spreads[1] < 0.5 * spreads.max() or not usable.all():
        return cv2.extractChannel(colour, int((spreads * usable).argmax()))
    return cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)


class Pyramid:
    """A pixel of level k is the mean of 2^k by 2^k pixels of the image. All coordinates are the image's."""

    def __init__(self, grey: Grey) -> None:
        self.levels = [grey]
        self.size = (grey.shape[1], grey.shape[0])
        while min(grey.shape) >= 2 * SMALLEST_LEVEL_PX:
            rows, columns = grey.shape[0] // 2, grey.shape[1] // 2
            halved = cv2.resize(grey[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
            grey = np.asarray(halved, np.uint8)
            self.levels.append(grey)

    def strips(self, ends: Floats, bows: Floats, columns: int, reach: int, pitch_px: float) -> Samples:
        """Straighten the bands around some arcs into an array of (arc, column, 2 * reach + 1).

        `ends` is (arc, start or end, xy), and `bows` is how far the middle of each arc stands off its chord. A column
        is the mean over its share of the arc's length. Its samples lie `pitch_px` apart along the chord's normal,
        which points outwards on an outline that runs clockwise on the screen.
        """
        level = min(max(int(math.log2(pitch_px)), 0), len(self.levels) - 1)
        strips = np.zeros((len(ends), columns, 2 * reach + 1), np.float32)
        _sample_strips(self.levels[level], 0.5**level, ends, bows, float(pitch_px), strips)
        return strips

    def patch(self, x: float, y: float, reach: int, pitch_px: float) -> Samples:
        """An upright patch of 2 * `reach` + 1 samples each way, around (x, y)."""
        half = (reach + 0.5) * pitch_px
        downwards = np.array([[(x, y - half), (x, y + half)]])
        return np.asarray(self.strips(downwards, np.zeros(1), 2 * reach + 1, reach, pitch_px)[0])


@kernel
def _sample_strips(grey: Grey, scale: float, ends: Floats, bows: Floats, pitch: float, strips: Samples) -> None:
    """Interpolate in fixed point, with 16 bits after the point for places and 8 for weights."""
    arcs, columns, depth = strips.shape
    pixels, width = grey.reshape(-1), grey.shape[1]
    last_x, last_y = ((width - 1) << 16) - 1, ((len(grey) - 1) << 16) - 1
    for arc in range(arcs):
        x0, y0 = (ends[arc, 0, 0] + 0.5) * scale - 0.5, (ends[arc, 0, 1] + 0.5) * scale - 0.5
        dx, dy = (ends[arc, 1, 0] - ends[arc, 0, 0]) * scale, (ends[arc, 1, 1] - ends[arc, 0, 1]) * scale
        length = max(math.hypot(dx, dy), 1e-6)
        nx, ny = dy / length * scale, -dx / length * scale
        step_x, step_y = int(nx * pitch * 65536), int(ny * pitch * 65536)
        samples = min(int(length / columns / SAMPLE_SPACING) + 1, MOST_SAMPLES_A_COLUMN)
        share = np.float32(1 / (65536 * samples))
        for column in range(columns):
            out = strips[arc, column]
            for sample in range(samples):
                t = (column + (sample + 0.5) / samples) / columns
                first = 4 * bows[arc] * t * (1 - t) - depth // 2 * pitch
                first_x, first_y = int((x0 + t * dx + first * nx) * 65536), int((y0 + t * dy + first * ny) * 65536)
                for k in range(depth):
                    x, y = min(max(first_x + k * step_x, 0), last_x), min(max(first_y + k * step_y, 0), last_y)
                    at, right, down = (y >> 16) * width + (x >> 16), (x >> 8) & 255, (y >> 8) & 255
                    upper = pixels[np.uint64(at)] * (256 - right) + pixels[np.uint64(at + 1)] * right
                    lower = pixels[np.uint64(at + width)] * (256 - right) + pixels[np.uint64(at + width + 1)] * right
                    out[k] += share * np.float32(upper * (256 - down) + lower * down)
