"""Fit a picture of a blurred indentation to the pixels of a small one.

Under about 130 px, blur mixes each side with its neighbour and with the ridge between them over much of the stretch
that a tip's line is fitted to. A picture that is blurred alike has no such bias, and it draws on every pixel.

The picture is a sloping surface plus layers of free brightness: four facets, shading towards the apex, a thin and
a broad cross of ridges, and cracks that run on from the tips. Gauss-Newton steps move its vertices, bow and blur.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lineglass.compiled import kernel
from lineglass.hardness.pyramid import Floats, Pyramid, Samples
from lineglass.hardness.shapes import Outline

LARGEST_PX = 130
PATCH_DIAGONAL = 40
"""Larger indentations are reduced to this many samples, which are the unit of the lengths below."""
SURROUND = 5
BROAD_RIDGE = 3.5
FIRST_BLUR, BLUR_RANGE = 1.1, (0.3, 4.0)
MISFIT_SIGMA = 1.5
"""Residuals are smoothed by this, so that grain averages out but a wrong shape or a mark does not."""
LENIENCE = (3.5, 2, 1.3, 1, 1, 1, 1)
"""Step by step, how many times the wanted misfit a picture may have before it is given up."""
NUDGE, SETTLED, LONGEST_STEP = 0.05, 0.08, 1.5
DAMPING = 1e-4

LAYERS, FACET_LAYERS = 8, 5
BOW, BLUR = 8, 9
"""A pose is the four vertices as x and y, and then these."""


class Likeness(NamedTuple):
    outline: Outline
    misfit: float
    """The root mean square of the smoothed residuals, against that of the facets' contrast."""
    error_px: float
    """The standard error of the mean diagonal, were those residuals noise."""
    blur_px: float


def fit_likeness(pyramid: Pyramid, guess: Outline, most_misfit: float) -> Likeness | None:
    """Return the picture near `guess` that is most like the image, or None where none fits."""
    pitch, centre = max(guess.diagonal / PATCH_DIAGONAL, 1), np.round(guess.centre)
    reach = min(math.ceil(np.abs(guess.vertices - centre).max() / pitch), PATCH_DIAGONAL) + SURROUND
    patch = pyramid.patch(centre[0], centre[1], reach, pitch)
    pose = np.append((guess.vertices - centre) / pitch + reach, (guess.bows.mean() / pitch, FIRST_BLUR))
    surface = np.concatenate([np.ones_like(patch)[None], np.indices(patch.shape, np.float32) / reach - 1])
    for lenience in LENIENCE:
        layers = np.concatenate([_blurred(_layers(pose, len(patch)), pose[BLUR]), surface])
        greys = _inverse_normal(layers) @ _project(layers, patch)
        picture = _painted(layers[:LAYERS], greys[:LAYERS])
        residuals = patch - picture - _painted(surface, greys[LAYERS:])
        near = _blurred(layers[:4].sum(axis=0), MISFIT_SIGMA) > 0.05
        misfit = _mean_size(_blurred(residuals, MISFIT_SIGMA), near)
        strength = _mean_size(_painted(layers[:FACET_LAYERS], greys[:FACET_LAYERS]), near)
        if misfit >= lenience * most_misfit * strength:
            return None
        slopes = np.concatenate([_pose_slopes(pose, greys[:LAYERS], picture), layers])
        covariance = _inverse_normal(slopes)
        step = (covariance @ _project(slopes, residuals))[: len(pose)].clip(-LONGEST_STEP, LONGEST_STEP)
        pose += step
        pose[BLUR] = np.clip(pose[BLUR], *BLUR_RANGE)
        if np.abs(step[:BOW]).max() < SETTLED:
            break
    if not np.abs(step[:BOW]).max() < 4 * SETTLED:
        return None
    vertices = pose[:BOW].reshape(4, 2)
    outline = Outline((vertices - reach) * pitch + centre, np.full(4, pose[BOW] * pitch))
    outwards = outline.arms.ravel() / 2
    noise = misfit * 2 * math.sqrt(math.pi) * MISFIT_SIGMA
    error = noise * math.sqrt(max(float(outwards @ covariance[:BOW, :BOW] @ outwards), 0))
    return Likeness(outline, misfit / strength, error * pitch, float(pose[BLUR]) * pitch)


def _pose_slopes(pose: Floats, greys: Floats, picture: Samples) -> Samples:
    """How the picture changes with each part of its pose."""
    sharp = np.stack([_painted(_layers(nudged, len(picture)), greys) for nudged in pose + NUDGE * np.eye(len(pose))])
    nudged = np.concatenate([_blurred(sharp[:BLUR], pose[BLUR]), _blurred(sharp[BLUR:], pose[BLUR] + NUDGE)])
    return np.asarray((nudged - picture) / NUDGE)


def _mean_size(image: Samples, where: NDArray[np.bool_]) -> float:
    """The root mean square."""
    return math.sqrt(float(np.sum(image[where] ** 2)) / max(int(where.sum()), 1))


def _painted(layers: Samples, greys: Floats) -> Samples:
    return (greys.astype(np.float32) @ layers.reshape(len(layers), -1)).reshape(layers.shape[1:])


def _project(layers: Samples, image: Samples) -> Samples:
    return np.asarray(layers.reshape(len(layers), -1) @ image.ravel())


def _inverse_normal(layers: Samples) -> Floats:
    rows = layers.reshape(len(layers), -1)
    normal = (rows @ rows.T).astype(np.float64)
    return np.asarray(np.linalg.inv(normal + np.diag(DAMPING * normal.diagonal() + 1e-3)), np.float64)


def _blurred(images: Samples, sigma: float) -> Samples:
    places = np.arange(images.shape[-1], dtype=np.float32)
    distances = np.abs(np.subtract.outer(places, places)) / np.float32(sigma)
    taps = np.exp(-0.5 * np.minimum(distances, 5) ** 2) * (distances < 5)
    taps /= taps[len(taps) // 2].sum()
    return np.asarray(taps @ images @ taps)


@kernel
def _layers(pose: Floats, size: int) -> Samples:
    """Draw the sharp layers, in coordinates (u, v) that run from the apex along the diagonals to 1 at each tip."""
    layers = np.zeros((LAYERS, size, size), np.float32)
    ux, uy, vx, vy = pose[0] - pose[4], pose[1] - pose[5], pose[2] - pose[6], pose[3] - pose[7]
    u_length, v_length = math.hypot(ux, uy) + 1e-6, math.hypot(vx, vy) + 1e-6
    area = max(ux * vy - uy * vx, 1.0)
    u_share = min(max(((pose[0] - pose[2]) * vy - (pose[1] - pose[3]) * vx) / area, 0.2), 0.8)
    v_share = min(max(((pose[3] - pose[1]) * ux - (pose[2] - pose[0]) * uy) / area, 0.2), 0.8)
    apex_x, apex_y = pose[0] - u_share * ux, pose[1] - u_share * uy
    half_side = (u_length + v_length) / math.sqrt(32)
    for y in range(size):
        for x in range(size):
            p, q = ((x - apex_x) * vy - (y - apex_y) * vx) / area, ((y - apex_y) * ux - (x - apex_x) * uy) / area
            u, v = max(p / u_share, p / (u_share - 1)), max(q / v_share, q / (v_share - 1))
            depth = 1 - u - v
            inside = min(0.5 + depth * half_side + pose[BOW] * (1 - min((u - v) ** 2, 1.0)), 1.0)
            p, q = p * u_length, q * v_length
            off_ridge = min(abs(p), abs(q))
            layers[7, y, x] = (1 - max(inside, 0.0)) * max(1 - off_ridge, 0.0)
            if inside > 0:
                right, below = min(max(0.5 + p, 0.0), 1.0), min(max(0.5 + q, 0.0), 1.0)
                layers[0, y, x], layers[1, y, x] = inside * right * below, inside * (1 - right) * below
                layers[2, y, x], layers[3, y, x] = inside * (1 - right) * (1 - below), inside * right * (1 - below)
                layers[4, y, x], layers[5, y, x] = inside * depth, inside * max(1 - off_ridge, 0.0)
                layers[6, y, x] = inside * max(1 - off_ridge / BROAD_RIDGE, 0.0)
    return layers
