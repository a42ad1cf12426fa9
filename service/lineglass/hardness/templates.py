"""Score every pixel of an image as the centre of a small square, and of a cross of ridges, at every angle.

Gradients are divided by their neighbourhood's, so a faint side on glass counts like a black one on etched steel.
The image is kept as one padded row of bytes, in which a shift in any direction is a slice that vectorises.
"""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.compiled import kernel
from lineglass.hardness.hough import Shifts
from lineglass.hardness.pyramid import Grey

Signed = NDArray[np.int8]

ANGLES = 8
"""Steps in a quarter turn."""
HALF_SIDES = (5.0, 6.0, 7.1, 8.4)
"""The sizes of square, in pixels: one octave."""
STROKE_TAPS = (-2.6, -1.3, 0.0, 1.3, 2.6)
"""A stroke is a short straight piece of edge. Two in line make a side, and two back to back make a ridge."""
ARM_MIDDLE = 5.0
"""How far from the centre of a cross its ridges are looked at."""
NEIGHBOURHOOD = 11
STIFFNESS = 6
"""A gradient counts 70% when its square is this many times the square of its neighbourhood's mean."""
MOST_STRENGTH = 72
"""A gradient counts at most this towards its neighbourhood, so that a bright facet does not hide the dark ones."""
FULL_SCORE = 125
PAD = 13
BLOCK = 8192
"""Pixels scored at a time, so that the sums stay in the nearest cache."""

# Offsets (x + iy) by (turn, direction): the two axes of a square, then both again 45 degrees on.
_NORMALS = np.exp(0.5j * np.pi * np.add.outer(np.arange(ANGLES // 2) / ANGLES, [0, 1, 0.5, 1.5]))[..., None]
_TAPS = np.round(_NORMALS * 1j * STROKE_TAPS)
_SIDES = np.outer(HALF_SIDES, [1 + 0.5j, 1 - 0.5j, -1 + 0.5j, -1 - 0.5j])
_ARMS = np.array([-1, 1, -1, 1]) + ARM_MIDDLE * np.array([1j, 1j, -1j, -1j])
_LIMBS = np.round(_NORMALS[..., None] * np.vstack([_SIDES, _ARMS]))


def match_templates(grey: Grey) -> tuple[Signed, Signed]:
    """Return the best scores and their poses, each as (square or cross, row, column).

    A score runs up to `FULL_SCORE`. A pose is size * `ANGLES` + turn, where the turn is that of a side's normal.
    """
    rows, columns = grey.shape
    width = columns + PAD
    dx, dy = cv2.spatialGradient(grey, borderType=cv2.BORDER_REPLICATE)
    strength = cv2.addWeighted(cv2.convertScaleAbs(dx), 0.5, cv2.convertScaleAbs(dy), 0.5, 0)
    planes = np.zeros((12, rows + 2 * PAD, width), np.int8)
    around = np.asarray(cv2.blur(np.minimum(strength, MOST_STRENGTH), (NEIGHBOURHOOD, NEIGHBOURHOOD)), np.uint8)
    _normalise(np.asarray(dx, np.int16), np.asarray(dy, np.int16), around, planes)
    _match(planes.reshape(12, -1), *_shifts(width), width)
    return planes[8:10, PAD:-PAD, :columns], planes[10:12, PAD:-PAD, :columns]


@lru_cache(maxsize=32)
def _shifts(width: int) -> tuple[Shifts, Shifts]:
    taps, limbs = ((offsets.real + width * offsets.imag).astype(np.int64) for offsets in (_TAPS, _LIMBS))
    return taps, limbs


@kernel
def _normalise(dx: NDArray[np.int16], dy: NDArray[np.int16], around: Grey, directions: Signed) -> None:
    for y in range(dx.shape[0]):
        out_x, out_y = directions[0, y + PAD], directions[1, y + PAD]
        for x in range(dx.shape[1]):
            gx, gy, usual = np.float32(dx[y, x]), np.float32(dy[y, x]), np.float32(around[y, x]) + np.float32(2)
            gain = np.float32(120) / np.sqrt(gx * gx + gy * gy + np.float32(STIFFNESS) * usual * usual)
            out_x[x], out_y[x] = np.int32(gx * gain), np.int32(gy * gain)


@kernel
def _select_direction(directions: Signed, angle: float, edges: Signed) -> None:
    """Keep, with its sign, what of each gradient lies within about 30 degrees of either axis."""
    xs, ys, first, second = directions[0], directions[1], edges[0], edges[1]
    cos, sin = np.float32(math.cos(angle) / 4), np.float32(math.sin(angle) / 4)
    zero, most, slant = np.float32(0), np.float32(FULL_SCORE // len(STROKE_TAPS)), np.float32(1.5)
    for i in range(len(xs)):
        x, y = np.float32(xs[i]), np.float32(ys[i])
        p, q = x * cos + y * sin, y * cos - x * sin
        keep_p, keep_q = min(max(abs(p) - slant * abs(q), zero), most), min(max(abs(q) - slant * abs(p), zero), most)
        first[i], second[i] = np.int32(math.copysign(keep_p, p)), np.int32(math.copysign(keep_q, q))


@kernel
def _draw_strokes(edges: Signed, taps: Shifts, margin: int, strokes: Signed) -> None:
    a, b, c = edges[margin + taps[0] :], edges[margin + taps[1] :], edges[margin + taps[2] :]
    d, e, out = edges[margin + taps[3] :], edges[margin + taps[4] :], strokes[margin:-margin]
    for i in range(len(out)):
        out[i] = a[i] + b[i] + c[i] + d[i] + e[i]


@kernel
def _opposite_limbs(
    strokes: Signed, at: int, shifts: Shifts, cross: int, weaker: Signed, stronger: Signed, count: int
) -> None:
    """Score two opposite sides, each of either sign, or two opposite arms of a bright cross."""
    a, b = strokes[at + shifts[0] :], strokes[at + shifts[1] :]
    c, d = strokes[at + shifts[2] :], strokes[at + shifts[3] :]
    byte = np.int8
    if cross:
        for i in range(count):
            near, far = byte((a[i] >> 1) - (b[i] >> 1)), byte((c[i] >> 1) - (d[i] >> 1))
            weaker[i], stronger[i] = min(near, far), max(near, far)
    else:
        for i in range(count):
            near, far = byte((a[i] + b[i]) >> 1), byte((c[i] + d[i]) >> 1)
            near, far = max(near, byte(-near)), max(far, byte(-far))
            weaker[i], stronger[i] = min(near, far), max(near, far)


@kernel
def _three_weakest(pairs: Signed, out: Signed, count: int) -> None:
    """Weigh the three weakest of four limbs, so that one may be missing but a corner or a groove scores little."""
    low_a, high_a, low_b, high_b = pairs[0], pairs[1], pairs[2], pairs[3]
    for i in range(count):
        weakest, second = min(low_a[i], low_b[i]), max(low_a[i], low_b[i])
        third = min(high_a[i], high_b[i])
        out[i] = (weakest >> 2) + (min(second, third) >> 1) + (max(second, third) >> 2)


@kernel
def _raise_best(own: Signed, turned: Signed, pose: int, scores: Signed, poses: Signed, count: int) -> None:
    """A disc scores alike when the template turns 45 degrees, and a square does not."""
    byte = np.int8
    for i in range(count):
        score = byte(own[i] - (max(turned[i], byte(0)) >> 1))
        old_score, old_pose = scores[i], poses[i]
        poses[i] = byte(pose) if score > old_score else old_pose
        scores[i] = max(score, old_score)


@kernel
def _match(planes: Signed, taps: Shifts, limbs: Shifts, width: int) -> None:
    directions, edges, strokes, scores, poses = planes[:2], planes[2:4], planes[4:8], planes[8:10], planes[10:]
    pairs, totals = np.empty((4, BLOCK), np.int8), np.empty((2, BLOCK), np.int8)
    end = planes.shape[1] - PAD * width
    for turn in range(ANGLES // 2):
        for half in range(2):
            _select_direction(directions, (turn / ANGLES + half / 2) * math.pi / 2, edges)
            for axis in range(2):
                _draw_strokes(edges[axis], taps[turn, 2 * half + axis], 4 * width, strokes[2 * half + axis])
        for at in range(PAD * width, end, BLOCK):
            count = min(BLOCK, end - at)
            for size in range(len(HALF_SIDES) + 1):
                cross = int(size == len(HALF_SIDES))
                for k in range(4):
                    weaker, stronger = pairs[2 * (k % 2)], pairs[2 * (k % 2) + 1]
                    _opposite_limbs(strokes[k], at, limbs[turn, k, size], cross, weaker, stronger, count)
                    if k % 2:
                        _three_weakest(pairs, totals[k // 2], count)
                for half in range(2):
                    pose = (size - cross) * ANGLES + turn + (half ^ cross) * (ANGLES // 2)
                    _raise_best(totals[half], totals[1 - half], pose, scores[cross, at:], poses[cross, at:], count)
