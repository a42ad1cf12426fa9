"""Describe every cell by its contrast, ridges, texture and colour at several scales.

All but the brightness are taken on the logarithm of the image, so exposure and shading do not change them.
"""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.compiled import kernel
from lineglass.defects.stored import Floats
from lineglass.defects.view import CELL, View, quantile

Plane = NDArray[Any]

BLACK_LEVEL = 0.15
"""Added before the logarithm, as a share of the mean brightness, so that noise in the dark stays small."""
QUIET = 2e-3
"""A contrast too faint to matter, which keeps logarithms and ratios finite."""
RESPONSES = 9
RIDGES, TENSOR, EXTREMES = slice(0, 4), slice(4, 7), slice(7, 9)
GREY_CHANNELS = 112
COLOUR_CHANNELS = GREY_CHANNELS + 10
HUES = slice(GREY_CHANNELS, COLOUR_CHANNELS, 5)


def describe_cells(view: View, depths: tuple[Floats, Floats]) -> Floats:
    """Return (channels, rows, columns). `depths` are two maps of the distance to the background."""
    rows, columns, colours = view.cells.shape
    channels = np.empty((GREY_CHANNELS if colours == 1 else COLOUR_CHANNELS, rows, columns), np.float32)
    for channel, plane in zip(channels, _planes(view, depths), strict=True):
        channel[:] = plane
    return channels


def _planes(view: View, depths: tuple[Floats, Floats]) -> Iterator[Plane]:
    black = np.float32(BLACK_LEVEL * float(view.cells.mean()) + 0.004)
    levels: list[Plane] = [cv2.GaussianBlur(np.log(view.grey + black), (3, 3), 0)]
    for _ in range(5):
        levels.append(_halve(levels[-1]))
    grey = levels[2]
    surrounds = [_enlarge(level, grey.shape) for level in levels[3:]]
    responses = [_responses(level, max(CELL >> index, 1)) for index, level in enumerate(levels[:5])]

    for fine, surround in zip(responses[:2], surrounds, strict=False):
        yield from _fine_detail(fine, surround)
    for coarse in responses[2:]:
        yield from (_enlarge(plane, grey.shape) for plane in (*_squash(coarse[RIDGES]), *_texture(coarse[TENSOR])))
    yield from _against_grain([level[TENSOR] for level in responses[:3]])
    yield from _shading(grey, surrounds, responses[0][EXTREMES])
    yield from (depth / (np.abs(depth) + reach) for depth in depths for reach in (2, 16))
    if view.cells.shape[2] == 3:
        yield from _colour(np.log(view.cells + black))


def _fine_detail(responses: Floats, surround: Plane) -> Iterator[Plane]:
    """Lines, spots and texture smaller than a cell: in the cell, next to it, and in its wider surroundings."""
    ridges, texture = _squash(responses[RIDGES]), _texture(responses[TENSOR])
    near = [cv2.GaussianBlur(plane, (5, 5), 0) for plane in responses[TENSOR]]
    yield from (*ridges, *texture, *_squash(responses[EXTREMES] - surround), *_texture(near))
    yield from (_enlarge(plane, surround.shape) for plane in _texture([_halve(_halve(plane)) for plane in near]))
    yield from (cv2.blur(ridges[index], (size, size)) for index in (0, 3) for size in (3, 15))
    yield _median(texture[0])


def _against_grain(tensors: list[Floats]) -> Iterator[Plane]:
    """Change along the direction in which the surroundings do not change: grinding marks, threads and fibres."""
    xx, yy, xy = tensors[0]
    energy = xx + yy + QUIET**2
    upright, slanted = (cv2.blur(cv2.blur(plane / energy, (15, 15)), (15, 15)) for plane in (xx - yy, 2 * xy))
    length = np.sqrt(upright * upright + slanted * slanted) + 1e-3
    upright, slanted = upright / length, 2 * slanted / length
    for xx, yy, xy in tensors:
        along = np.abs(xx + yy - upright * (xx - yy) - slanted * xy) + QUIET**2
        own = np.log(along)
        usual = cv2.blur(own, (15, 15))
        yield from (own, own - usual, *(np.log(cv2.blur(along, (size, size))) - usual for size in (3, 7)))


def _shading(grey: Plane, surrounds: list[Plane], extremes: Floats) -> Iterator[Plane]:
    """Brightness against several backgrounds: Gaussian, median, closed and opened, and along each axis."""
    yield from (grey, surrounds[-1])
    yield from (_squash(grey - background) for background in (*surrounds, _median(grey)))
    for size in (3, 3), (7, 7), (21, 21), (41, 41), (1, 15), (15, 1), (1, 41), (41, 1):
        for operation in cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT:
            yield _squash(cv2.morphologyEx(grey, operation, np.ones(size, np.uint8)))
    yield from (_squash(plane - cv2.blur(plane, size)) for plane in extremes for size in ((25, 1), (1, 25)))


def _colour(logarithms: Floats) -> Iterator[Plane]:
    blue, green, red = cv2.split(logarithms)
    for hue in red - green, (red + green) / 2 - blue:
        near = cv2.blur(hue, (3, 3))
        yield hue
        yield from map(_squash, (hue - near, hue - cv2.blur(hue, (9, 9)), near - cv2.blur(hue, (31, 31))))
        yield np.log(cv2.blur(np.abs(hue - near), (3, 3)) + QUIET)


def _median(plane: Plane) -> Plane:
    return np.array([quantile(plane[::3, ::3], 0.5)], np.float32)


def _halve(plane: Plane) -> Plane:
    """Smooth and halve, keeping pixel corners aligned so that levels share one grid of cells."""
    size = (plane.shape[1] + 1) // 2, (plane.shape[0] + 1) // 2
    return cv2.GaussianBlur(cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR), (3, 3), 0)


def _enlarge(plane: Plane, shape: tuple[int, ...]) -> Plane:
    return plane if plane.shape == shape else cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_LINEAR)


def _squash(contrast: Plane) -> Plane:
    """A signed square root, so that faint and strong contrasts both keep their detail."""
    squashed: Plane = contrast / np.sqrt(np.abs(contrast) + 5 * QUIET)
    return squashed


def _texture(tensor: Any) -> list[Plane]:
    """From a structure tensor (xx, yy, xy): its energy, its energy along the grain, and the grain's direction."""
    xx, yy, xy = tensor
    energy, upright, slanted = xx + yy + QUIET**2, xx - yy, 2 * xy
    along = np.abs(energy - np.sqrt(upright * upright + slanted * slanted)) + QUIET**2
    return [np.log(energy), np.log(along), upright / energy, slanted / energy]


def _responses(level: Plane, pool: int) -> Floats:
    pooled = np.empty((RESPONSES, level.shape[0] // pool, level.shape[1] // pool), np.float32)
    _pool_responses(cv2.copyMakeBorder(level, 1, 1, 1, 1, cv2.BORDER_REPLICATE), pool, pooled)
    return pooled


@kernel
def _pool_responses(padded: Plane, pool: int, pooled: Floats) -> None:
    """Over each `pool` x `pool` block, fill `pooled` with these planes:

    0, 1   the highest of the Hessian's upper and lower eigenvalue: dark lines and dark spots
    2, 3   the lowest of the same: bright spots and bright lines
    4 - 6  the mean structure tensor: xx, yy, xy
    7, 8   the lowest and the highest value
    """
    width = padded.shape[1] - 2
    half, quarter = np.float32(0.5), np.float32(0.25)
    upper, lower = np.empty((pool, width), np.float32), np.empty((pool, width), np.float32)
    across, down = np.empty((pool, width), np.float32), np.empty((pool, width), np.float32)
    line = np.empty(width, np.float32)
    for row in range(pooled.shape[1]):
        for j in range(pool):
            above, here, below = padded[row * pool + j], padded[row * pool + j + 1], padded[row * pool + j + 2]
            for x in range(width):
                xx = here[x] + here[x + 2] - here[x + 1] - here[x + 1]
                yy = above[x + 1] + below[x + 1] - here[x + 1] - here[x + 1]
                xy = quarter * (above[x] + below[x + 2] - above[x + 2] - below[x])
                radius = np.sqrt(quarter * (xx - yy) * (xx - yy) + xy * xy)
                upper[j, x] = half * (xx + yy) + radius
                lower[j, x] = half * (xx + yy) - radius
            for x in range(width):
                across[j, x] = half * (here[x + 2] - here[x])
                down[j, x] = half * (below[x + 1] - above[x + 1])
        for plane in range(RESPONSES):
            out = pooled[plane, row]
            if 4 <= plane <= 6:
                first, second = (down if plane == 5 else across), (across if plane == 4 else down)
                line[:] = 0
                for j in range(pool):
                    for x in range(width):
                        line[x] += first[j, x] * second[j, x]
                out[:] = 0
                for i in range(pool):
                    for x in range(len(out)):
                        out[x] += line[x * pool + i] * np.float32(1 / (pool * pool))
                continue
            sign = np.float32(1 if plane < 2 or plane == 8 else -1)
            line[:] = -1e9
            for j in range(pool):
                source = padded[row * pool + j + 1, 1:] if plane > 6 else lower[j] if plane % 2 else upper[j]
                for x in range(width):
                    line[x] = max(line[x], sign * source[x])
            for x in range(len(out)):
                best = line[x * pool]
                for i in range(1, pool):
                    best = max(best, line[x * pool + i])
                out[x] = sign * best
