"""Where to start the descent: the likeliest squares, ridge crosses and blobs, at every scale."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from lineglass.compiled import kernel
from lineglass.hardness.hough import Shifts
from lineglass.hardness.pyramid import Pyramid
from lineglass.hardness.shapes import Square
from lineglass.hardness.templates import ANGLES, FULL_SCORE, HALF_SIDES, Signed, match_templates

FINE_LEVEL = 1
"""The finest level searched, for diagonals from 28 px. It holds three quarters of all the pixels to search."""
FINE_DIAGONAL_PX = 50
"""The largest diagonal of that level."""
LEAST_SCORE = 0.2
STRONG_SCORE = 0.6
"""A clean indentation scores more than this, and little else does."""
WEAK_PEAKS, MOST_PEAKS = 12, 400
"""Of one kind on one level: how many are kept whatever their score, and how many strong ones."""
CELL = 4
OFF_CENTRE_COST = 0.8
"""Operators put the indentation near the centre: a start at the frame's edge ranks 40% lower."""

BLOB_LEVEL = 3
BLOB_SIGMAS = (1.3, 2.4)
BLOB_RADIUS = 5.2
BLOB_SURROUND = 25
BLOB_FULL_SCORE = 12
"""A blob scores by how many times it stands out more than its surround and the image as a whole."""
MOST_SPECKS, SPECK_REACH, SPECK_SLACK = 6, 18, 5
"""How many small blobs are searched for a square; and in pixels of the finest level, how widely and how far off."""
_SPOTS = np.arange(-10, 11) + 1j * np.arange(-10, 11)[:, None]
_FOURFOLD = np.exp(4j * np.angle(_SPOTS) - ((abs(_SPOTS) - 7) / 2.5) ** 2)


class Start(NamedTuple):
    score: float
    """From 0 to 1."""
    square: Square


class Starts(NamedTuple):
    """Each kind best first."""

    squares: list[Start]
    crosses: list[Start]
    """Two bright ridges. Their size is a guess."""
    blobs: list[Start]
    """Faint patches on a smooth surface. Their size is a guess, and their angle is left to `turn_blob`."""


def coarse_starts(pyramid: Pyramid) -> Starts:
    """Search the whole frame, at all levels above the finest."""
    squares, crosses, blobs = Starts([], [], [])
    for level in range(FINE_LEVEL + 1, len(pyramid.levels)):
        scores, poses = match_templates(pyramid.levels[level])
        squares += _template_starts(scores[0], poses[0], level, 0, 0)
        crosses += _template_starts(scores[1], poses[1], level, 0, 0)
        if level >= BLOB_LEVEL:
            blobs += _blob_starts(pyramid, level)
    return Starts(_ranked(squares, pyramid), _ranked(crosses, pyramid), _ranked(blobs, pyramid))


def fine_starts(pyramid: Pyramid, reach_px: float) -> Starts:
    """Search the finest level for centres up to `reach_px` from the frame's."""
    if len(pyramid.levels) <= FINE_LEVEL:
        return Starts([], [], [])
    grey = pyramid.levels[FINE_LEVEL]
    reach = (reach_px + FINE_DIAGONAL_PX / 2) / 2**FINE_LEVEL
    top, left = (int(max(length / 2 - reach, 0)) for length in grey.shape)
    scores, poses = match_templates(grey[top : grey.shape[0] - top, left : grey.shape[1] - left])
    squares, crosses = (list(_template_starts(scores[k], poses[k], FINE_LEVEL, left, top)) for k in range(2))
    return Starts(_ranked(squares, pyramid), _ranked(crosses, pyramid), [])


def speck_starts(pyramid: Pyramid, blobs: list[Start]) -> list[Start]:
    """Search the finest level only around the strongest small blobs, which costs next to nothing."""
    small = [blob for blob in blobs if blob.square.radius <= BLOB_RADIUS * 2**BLOB_LEVEL]
    specks = [blob.square for blob in sorted(small, reverse=True)[:MOST_SPECKS]]
    if not specks:
        return []
    tiles = [pyramid.patch(speck.x, speck.y, SPECK_REACH, 2**FINE_LEVEL) for speck in specks]
    scores, poses = (
        both[0].reshape(len(tiles), *tiles[0].shape) for both in match_templates(np.vstack(tiles).astype(np.uint8))
    )
    starts, rim = [], SPECK_REACH - SPECK_SLACK
    for speck, tile_scores, tile_poses in zip(specks, scores, poses, strict=True):
        middle = tile_scores[rim:-rim, rim:-rim]
        y, x = divmod(int(middle.argmax()), len(middle))
        left, top = ((place + 0.5) / 2**FINE_LEVEL - 0.5 - SPECK_SLACK for place in speck[:2])
        starts.append(_posed(int(middle[y, x]), int(tile_poses[y + rim, x + rim]), x + left, y + top, FINE_LEVEL))
    return sorted(starts, reverse=True)


def turn_blob(pyramid: Pyramid, blob: Square) -> Square:
    """Point a blob's vertices to where its shade reaches furthest."""
    patch = pyramid.patch(blob.x, blob.y, 10, blob.radius / 10)
    patch -= patch.mean()
    harmonic = np.sum(patch * _FOURFOLD) * patch[6:-6, 6:-6].sum()
    return blob._replace(angle=float(np.angle(harmonic)) / 4)


def _template_starts(scores: Signed, poses: Signed, level: int, left: int, top: int) -> Iterator[Start]:
    for score, x, y in _best_peaks(scores):
        yield _posed(score, int(poses[y, x]), x + left, y + top, level)


def _posed(score: int, pose: int, x: float, y: float, level: int) -> Start:
    size, turn = divmod(pose, ANGLES)
    return _start(score, x, y, HALF_SIDES[size] * math.sqrt(2), (turn / ANGLES + 0.5) * math.pi / 2, level)


def _blob_starts(pyramid: Pyramid, level: int) -> Iterator[Start]:
    grey = pyramid.levels[level].astype(np.float32)
    near, far = (cv2.GaussianBlur(grey, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE) for sigma in BLOB_SIGMAS)
    relief = cv2.absdiff(near, far)
    sample = np.sort(relief[::3, ::3], axis=None)
    usual = cv2.blur(relief, (BLOB_SURROUND, BLOB_SURROUND)) + (3 * sample[len(sample) // 2] + 0.1)
    scores = np.minimum(relief / usual * (FULL_SCORE / BLOB_FULL_SCORE), FULL_SCORE).astype(np.int8)
    for score, x, y in _best_peaks(scores):
        yield _start(score, x, y, BLOB_RADIUS, 0.0, level)


def _start(score: int, x: float, y: float, radius: float, angle: float, level: int) -> Start:
    scale = 2**level
    return Start(score / FULL_SCORE, Square((x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5, radius * scale, angle))


def _ranked(starts: list[Start], pyramid: Pyramid) -> list[Start]:
    width, height = pyramid.size

    def merit(start: Start) -> float:
        off_centre = math.hypot(start.square.x / width - 0.5, start.square.y / height - 0.5)
        return start.score * (1 - OFF_CENTRE_COST * off_centre)

    return sorted(starts, key=merit, reverse=True)


def _best_peaks(scores: Signed) -> list[list[int]]:
    peaks = _peaks(np.ascontiguousarray(scores), int(LEAST_SCORE * FULL_SCORE))
    count = max(WEAK_PEAKS, int(np.count_nonzero(peaks[:, 0] >= STRONG_SCORE * FULL_SCORE)))
    return list(peaks[np.argsort(-peaks[:, 0], kind="stable")[: min(count, MOST_PEAKS)]].tolist())


@kernel
def _peaks(scores: Signed, least: int) -> Shifts:
    """(score, x, y) of the best pixel in each cell that no neighbouring cell beats."""
    rows, columns = scores.shape
    tops = np.zeros(((rows + CELL - 1) // CELL + 2, (columns + CELL - 1) // CELL + 2), np.int8)
    band = np.zeros(columns + CELL, np.int8)
    for row in range(1, len(tops) - 1):
        band[:] = 0
        for y in range(CELL * (row - 1), min(CELL * row, rows)):
            for x in range(columns):
                band[x] = max(band[x], scores[y, x])
        for cell in range(tops.shape[1] - 2):
            for x in range(CELL):
                tops[row, cell + 1] = max(tops[row, cell + 1], band[CELL * cell + x])
    peaks, count = np.empty((tops.size, 3), np.int64), 0
    for row in range(len(tops) - 2):
        for cell in range(tops.shape[1] - 2):
            top = around = tops[row + 1, cell + 1]
            for j in range(3):
                for i in range(3):
                    around = max(around, tops[row + j, cell + i])
            if top >= max(around, least):
                for y in range(CELL * row, min(CELL * row + CELL, rows)):
                    for x in range(CELL * cell, min(CELL * cell + CELL, columns)):
                        if scores[y, x] == top:
                            peaks[count, 0], peaks[count, 1], peaks[count, 2] = top, x, y
                count += 1
    return peaks[:count]
