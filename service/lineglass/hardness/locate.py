"""The paper's first stage: shape-prior descent of a strict square on a reduced image.

With f = (grey value, gradient size), and densities p that a Parzen window smooths along the gradient,

    E = - sum inside log p_in(f) - sum outside log p_out(f)

The square's place and angle take sign steps against the slope of E, while a balloon shrinks it by a pixel a step.
Of all the squares on the way, the directed edge template picks one. The paper reduces the whole image tenfold and
starts outside it; here each start gets a patch of its own, reduced so that the start has a fixed size.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lineglass.compiled import kernel
from lineglass.hardness.pyramid import Pyramid, Samples
from lineglass.hardness.shapes import Square

Bins = NDArray[np.uint8]

START_RADIUS = 14
"""In pixels of the patch, as are the next three."""
LARGEST_RADIUS = 18
SMALLEST_RADIUS = 11
PATCH_REACH = 21
GREY_BINS = 8
GRADIENT_BINS = 8
PARZEN_SIGMA_BINS = 0.7
TEMPLATE_POINTS = 12
"""On each side."""

_distances = np.subtract.outer(np.arange(GRADIENT_BINS), np.arange(GRADIENT_BINS))
PARZEN_WINDOW = np.exp(-0.5 * (_distances / PARZEN_SIGMA_BINS) ** 2).astype(np.float32)
PARZEN_WINDOW /= PARZEN_WINDOW.sum(axis=0)


def descend(pyramid: Pyramid, start: Square) -> Square:
    """Return the square near `start` that best fits the image."""
    pitch = start.radius / START_RADIUS
    x, y, radius, angle = _descend(pyramid.patch(start.x, start.y, PATCH_REACH, pitch), start.angle)
    return Square(start.x + (x - PATCH_REACH) * pitch, start.y + (y - PATCH_REACH) * pitch, radius * pitch, angle)


@kernel
def feature_bins(patch: Samples) -> tuple[Bins, Samples]:
    """Each pixel's cell in the histogram of (grey value, gradient size), and that histogram."""
    size = len(patch)
    darkest = brightest = patch[0, 0]
    for value in patch.flat:
        darkest, brightest = min(darkest, value), max(brightest, value)
    span = brightest - darkest + 1e-3
    bins, counts = np.empty((size, size), np.uint8), np.zeros(GREY_BINS * GRADIENT_BINS, np.float32)
    for y in range(size):
        for x in range(size):
            dx = patch[y, min(x + 1, size - 1)] - patch[y, max(x - 1, 0)]
            dy = patch[min(y + 1, size - 1), x] - patch[max(y - 1, 0), x]
            grey = min(int((patch[y, x] - darkest) / span * GREY_BINS), GREY_BINS - 1)
            gradient = min(int(math.sqrt(math.sqrt(dx * dx + dy * dy) / span) * GRADIENT_BINS), GRADIENT_BINS - 1)
            bins[y, x] = grey * GRADIENT_BINS + gradient
            counts[bins[y, x]] += 1
    return bins, counts


@kernel
def statistical_energy(bins: Bins, counts: Samples, x: float, y: float, radius: float, angle: float) -> float:
    size = len(bins)
    inside, area = np.zeros(GREY_BINS * GRADIENT_BINS, np.float32), 0
    cos, sin, half_side = math.cos(angle + math.pi / 4), math.sin(angle + math.pi / 4), radius / math.sqrt(2)
    for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, size)):
        left, right = 0.0, size - 1.0
        for nx, ny in ((cos, sin), (-sin, cos)):
            slope = nx if abs(nx) > 1e-6 else 1e-6
            middle, reach = x - (row - y) * ny / slope, half_side / abs(slope)
            left, right = max(left, middle - reach), min(right, middle + reach)
        for column in range(math.ceil(left), math.floor(right) + 1):
            inside[bins[row, np.uint32(column)]] += 1
            area += 1
    energy = 0.0
    for cell in range(len(counts)):
        if counts[cell] > 0:
            gradient = cell % GRADIENT_BINS
            smooth_in = smooth_out = np.float32(1e-6)
            for other in range(GRADIENT_BINS):
                k = np.uint32(cell - gradient + other)
                smooth_in += PARZEN_WINDOW[gradient, other] * inside[k]
                smooth_out += PARZEN_WINDOW[gradient, other] * (counts[k] - inside[k])
            energy -= inside[cell] * math.log(smooth_in / np.float32(max(area, 1)))
            energy -= (counts[cell] - inside[cell]) * math.log(smooth_out / np.float32(size * size - area))
    return energy


@kernel
def _grey_at(patch: Samples, x: float, y: float) -> float:
    x, y = min(max(x, 0.0), len(patch) - 1.001), min(max(y, 0.0), len(patch) - 1.001)
    i, j = int(x), int(y)
    upper = patch[j, i] + (x - i) * (patch[j, i + 1] - patch[j, i])
    lower = patch[j + 1, i] + (x - i) * (patch[j + 1, i + 1] - patch[j + 1, i])
    return float(upper + (y - j) * (lower - upper))


@kernel
def template_response(patch: Samples, x: float, y: float, radius: float, angle: float) -> float:
    """The directed edge template, three pixels thick. Each side has its own sign, since one facet may be bright."""
    response, half_side = 0.0, radius / math.sqrt(2)
    nx, ny = math.cos(angle + math.pi / 4), math.sin(angle + math.pi / 4)
    for _ in range(4):
        step = 0.0
        for point in range(TEMPLATE_POINTS):
            along = half_side * ((2 * point + 1) / TEMPLATE_POINTS - 1)
            px, py = x + half_side * nx - along * ny, y + half_side * ny + along * nx
            step += _grey_at(patch, px + nx, py + ny) - _grey_at(patch, px - nx, py - ny)
        response += math.sqrt(abs(step))
        nx, ny = -ny, nx
    return response


@kernel
def _descend(patch: Samples, angle: float) -> tuple[float, float, float, float]:
    bins, counts = feature_bins(patch)
    x = y = float(PATCH_REACH)
    best = (x, y, float(START_RADIUS), angle)
    best_response = template_response(patch, *best)
    for size in range(LARGEST_RADIUS, SMALLEST_RADIUS - 1, -1):
        r = float(size)
        turn = 0.5 / r
        slope_x = statistical_energy(bins, counts, x + 1, y, r, angle)
        slope_x -= statistical_energy(bins, counts, x - 1, y, r, angle)
        slope_y = statistical_energy(bins, counts, x, y + 1, r, angle)
        slope_y -= statistical_energy(bins, counts, x, y - 1, r, angle)
        slope_angle = statistical_energy(bins, counts, x, y, r, angle + 2 * turn)
        slope_angle -= statistical_energy(bins, counts, x, y, r, angle - 2 * turn)
        x, y, angle = x - np.sign(slope_x) / 2, y - np.sign(slope_y) / 2, angle - turn * np.sign(slope_angle)
        response = template_response(patch, x, y, r, angle)
        if response > best_response:
            best, best_response = (x, y, r, angle), response
    return best
