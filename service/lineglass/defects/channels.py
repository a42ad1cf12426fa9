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
from lineglass.defects.view import CELL, View

BLACK_LEVEL = 0.15
"""Added before the logarithm, as a share of the mean brightness, so that noise in the dark stays small."""
QUIET = 2e-3
"""A contrast too faint to matter, which keeps logarithms and ratios finite."""
RESPONSES = 9
GREY_CHANNELS = 100
COLOUR_CHANNELS = GREY_CHANNELS + 10


def describe_cells(view: View, depths: tuple[Floats, Floats]) -> Floats:
    """Return (channels, rows, columns). `depths` are two maps of the distance to the background."""
    rows, columns, colours = view.cells.shape
    channels = np.empty((GREY_CHANNELS if colours == 1 else COLOUR_CHANNELS, rows, columns), np.float32)
    for channel, plane in zip(channels, _planes(view, depths), strict=True):
        channel[:] = plane
    return channels


def _planes(view: View, depths: tuple[Floats, Floats]) -> Iterator[NDArray[Any]]:
    mean = float(view.cells.mean())
    black = BLACK_LEVEL * mean + 0.004
    levels = [cv2.GaussianBlur(np.log(view.grey + np.float32(black)), (3, 3), 0)]
    for _ in range(5):
        levels.append(_halve(levels[-1]))
    shape = levels[2].shape
    surround = [_enlarge(level, shape) for level in levels[3:]]

    for index, level in enumerate(levels[:5]):
        responses = _responses(level, max(CELL >> index, 1))
        own = [*_squash(responses[:4]), *_texture(responses[4:7])]
        yield from (_enlarge(plane, shape) for plane in own)
        if index < 2:
            yield from _squash(responses[7:] - surround[index])
            near = [cv2.GaussianBlur(plane, (5, 5), 0) for plane in responses[4:7]]
            yield from _texture(near)
            yield from (_enlarge(plane, shape) for plane in _texture([_halve(_halve(plane)) for plane in near]))
            for plane in own[0], own[3]:
                yield cv2.blur(plane, (3, 3))
                yield cv2.blur(plane, (15, 15))
            yield np.median(own[4][::3, ::3])
        if index == 0:
            darkest, brightest = responses[7:]

    grey = levels[2]
    yield from _squash(np.array([grey - plane for plane in surround] + [grey - np.median(grey[::3, ::3])]))
    yield from _squash(_hats(grey))
    for size in (25, 1), (1, 25):
        yield _squash(darkest - cv2.blur(darkest, size))
        yield _squash(brightest - cv2.blur(brightest, size))
    yield grey
    yield surround[2]
    yield from (depth / (np.abs(depth) + reach) for depth in depths for reach in (2, 16))

    if view.cells.shape[2] == 3:
        blue, green, red = cv2.split(np.log(view.cells + np.float32(black)))
        for hue in red - green, (red + green) / 2 - blue:
            near = cv2.blur(hue, (3, 3))
            yield hue
            yield from _squash(np.array([hue - near, hue - cv2.blur(hue, (9, 9)), near - cv2.blur(hue, (31, 31))]))
            yield np.log(cv2.blur(np.abs(hue - near), (3, 3)) + QUIET)


def _halve(plane: NDArray[Any]) -> NDArray[Any]:
    """Smooth and halve, keeping pixel corners aligned so that levels share one grid of cells."""
    size = (plane.shape[1] + 1) // 2, (plane.shape[0] + 1) // 2
    return cv2.GaussianBlur(cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR), (3, 3), 0)


def _enlarge(plane: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    return plane if plane.shape == shape else cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_LINEAR)


def _squash(contrast: NDArray[Any]) -> NDArray[Any]:
    """A signed square root, so that faint and strong contrasts both keep their detail."""
    squashed: Floats = contrast / np.sqrt(np.abs(contrast) + 5 * QUIET)
    return squashed


def _texture(tensor: Any) -> list[NDArray[Any]]:
    """From a structure tensor (xx, yy, xy): its energy, its energy along the grain, and the grain's direction."""
    xx, yy, xy = tensor
    energy, upright, slanted = xx + yy + QUIET**2, xx - yy, 2 * xy
    along = np.abs(energy - np.sqrt(upright * upright + slanted * slanted)) + QUIET**2
    return [np.log(energy), np.log(along), upright / energy, slanted / energy]


def _hats(grey: NDArray[Any]) -> NDArray[Any]:
    """How far each cell lies under the closing and over the opening, for squares and for lines along each axis."""
    hats = []
    for size in (3, 3), (7, 7), (21, 21), (1, 15), (15, 1), (1, 41), (41, 1), (41, 41):
        for operation in cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT:
            hats.append(cv2.morphologyEx(grey, operation, np.ones(size, np.uint8)))
    return np.array(hats)


def _responses(level: NDArray[Any], pool: int) -> Floats:
    pooled = np.empty((RESPONSES, level.shape[0] // pool, level.shape[1] // pool), np.float32)
    _pool_responses(cv2.copyMakeBorder(level, 1, 1, 1, 1, cv2.BORDER_REPLICATE), pool, pooled)
    return pooled


@kernel
def _pool_responses(padded: NDArray[Any], pool: int, pooled: Floats) -> None:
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
