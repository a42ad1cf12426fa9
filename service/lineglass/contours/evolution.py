"""Evolve a curve on a narrow band, under the Chan-Vese energy or the mean-separating snake's.

With u and v the means inside and outside, and A_u and A_v their areas, both energies push the curve outwards at a
speed proportional to (u - v)(I - t). They differ only in the level t:

    Chan-Vese        sum (I - u)^2 + sum (I - v)^2      t = (u + v) / 2
    mean separation  -(u - v)^2 / 2                     t = (u A_v + v A_u) / (A_u + A_v)

The level set is binary, as in the Vickers paper, and only pixels that touch the curve are visited. The speed is
divided by the contrast, so that `smoothness` means the same on faint and on strong images.
"""

from enum import Enum

import numpy as np
from numpy.typing import NDArray

from lineglass.compiled import kernel

Mask = NDArray[np.bool_]

# Length is the Gaussian-weighted count of near pixel pairs that the curve separates.
REACH = 2
_offsets = np.arange(-REACH, REACH + 1)
_PAIR_WEIGHTS = np.exp(-(_offsets[:, None] ** 2 + _offsets**2) / (2 * 1.3**2)).astype(np.float32)
_PAIR_WEIGHTS[REACH, REACH] = 0
_PAIR_WEIGHTS /= _PAIR_WEIGHTS.sum()


class Energy(Enum):
    CHAN_VESE = "chan-vese"
    MEAN_SEPARATION = "mean-separation"


def evolve(
    image: NDArray[np.generic],
    start: Mask,
    energy: Energy,
    *,
    smoothness: float,
    iterations: int,
    band: Mask | None = None,
) -> Mask:
    """Return the inside of the curve that `start` evolves into, on a grey `image` of the same shape.

    The curve moves about a pixel an iteration. Only pixels in `band` may change side, and only they count
    towards the means. At a `smoothness` of 0.5, a lone pixel needs the full contrast to stay on its side.
    """
    inside = np.array(start, dtype=np.bool_, order="C")
    free = np.ones_like(inside) if band is None else np.require(band, np.bool_, ["C", "W"])
    grey = np.require(image, np.float32, ["C", "W"])
    _evolve(grey, inside, free, energy is Energy.MEAN_SEPARATION, float(smoothness), iterations, _PAIR_WEIGHTS)
    return inside


@kernel
def _on_curve(inside: Mask, y: int, x: int) -> bool:
    rows, columns = inside.shape
    side = inside[y, x]
    return bool(
        (inside[max(y - 1, 0), x] != side)
        | (inside[min(y + 1, rows - 1), x] != side)
        | (inside[y, max(x - 1, 0)] != side)
        | (inside[y, min(x + 1, columns - 1)] != side)
    )


@kernel
def _curvature_pull(inside: Mask, y: int, x: int, weights: NDArray[np.float32]) -> float:
    """From -1 where all neighbours are outside to 1 where all are inside."""
    rows, columns = inside.shape
    share = 0.0
    for j in range(-REACH, REACH + 1):
        row = min(max(y + j, 0), rows - 1)
        for i in range(-REACH, REACH + 1):
            share += weights[j + REACH, i + REACH] * inside[row, min(max(x + i, 0), columns - 1)]
    return 2 * share - 1


@kernel
def _evolve(
    image: NDArray[np.float32],
    inside: Mask,
    free: Mask,
    separate_means: bool,
    smoothness: float,
    iterations: int,
    weights: NDArray[np.float32],
) -> None:
    rows, columns = image.shape
    listed = np.zeros((rows, columns), np.bool_)
    front = np.empty(rows * columns, np.int32)
    count = 0
    area_in = area_out = sum_in = sum_out = 0.0
    for y in range(rows):
        for x in range(columns):
            if not free[y, x]:
                continue
            if inside[y, x]:
                area_in += 1
                sum_in += image[y, x]
            else:
                area_out += 1
                sum_out += image[y, x]
            if _on_curve(inside, y, x):
                listed[y, x] = True
                front[count] = y * columns + x
                count += 1

    for _ in range(iterations):
        if area_in == 0 or area_out == 0:
            return
        u, v = sum_in / area_in, sum_out / area_out
        if u == v:
            return
        level = (u * area_out + v * area_in) / (area_in + area_out) if separate_means else (u + v) / 2
        moved = False
        for k in range(count):
            y, x = divmod(front[k], columns)
            speed = (image[y, x] - level) / (u - v) + smoothness * _curvature_pull(inside, y, x, weights)
            if (speed > 0) == inside[y, x] or not _on_curve(inside, y, x):
                continue
            moved = True
            inside[y, x] = speed > 0
            change = 1.0 if speed > 0 else -1.0
            area_in += change
            area_out -= change
            sum_in += change * image[y, x]
            sum_out -= change * image[y, x]
            for j, i in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if 0 <= j < rows and 0 <= i < columns and free[j, i] and not listed[j, i]:
                    listed[j, i] = True
                    front[count] = j * columns + i
                    count += 1
        if not moved:
            return
        kept = 0
        for k in range(count):
            y, x = divmod(front[k], columns)
            listed[y, x] = _on_curve(inside, y, x)
            front[kept] = front[k]
            kept += int(listed[y, x])
        count = kept
