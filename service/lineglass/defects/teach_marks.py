"""Paint random foreign marks on good parts, so that the networks learn what does not belong on the surface."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lineglass.defects.teach_picture import Picture
from lineglass.defects.teach_variations import blend, log_uniform, remake
from lineglass.defects.view import CELL, box_around, rescale, to_unit

MARKS_A_PICTURE = 4
RADII = (4, 60)
LENGTHS = (30, 250)
"""Of blots and of scratches, in working pixels."""
CONTRASTS = (0.3, 2.0)
"""As logarithms of brightness against the surface, darker or brighter."""
SUBPIXEL_BITS = 4


def paint_marks(picture: Picture, random: Generator) -> Picture:
    """A variation of a good part with blots and scratches of any colour and texture on it."""
    pixels, truth, scene = picture.view.image.copy(), picture.truth.copy(), picture.scene
    largest = math.sqrt(scene.searched.sum()) * CELL
    for cell in random.choice(np.argwhere(scene.depth >= min(1, scene.depth.max())), MARKS_A_PICTURE):
        scratch = random.random() < 0.35
        points = _scratch(random, largest) if scratch else _blot(random, largest / 5)
        points += rescale(cell[::-1] + scene.origin, CELL)
        box = box_around(points, 6, truth.shape)
        corners = [((points - (box[1].start, box[0].start)) * 2**SUBPIXEL_BITS).astype(np.int32)]
        shape = np.zeros_like(truth[box])
        if scratch:
            cv2.polylines(shape, corners, False, 255, int(random.integers(1, 5)), cv2.LINE_AA, SUBPIXEL_BITS)
        else:
            cv2.fillPoly(shape, corners, 255, cv2.LINE_AA, SUBPIXEL_BITS)
        opacity = cv2.GaussianBlur(to_unit(shape), (0, 0), log_uniform(random, 0.3, 1.0 if scratch else 2.5))
        under = np.atleast_3d(to_unit(pixels[box]))
        paint = _paint(under, random)
        if np.abs(paint - under)[shape > 0].sum() > 0.05 * under[shape > 0].size and blend(pixels, box, paint, opacity):
            truth[box] |= shape > 127
    return remake(picture, pixels, truth)


def _scratch(random: Generator, longest: float) -> NDArray[Any]:
    steps = max(3, int(min(log_uniform(random, *LENGTHS), longest) / 4))
    heading = random.uniform(0, np.pi) if random.random() < 0.7 else random.choice([0, np.pi / 2])
    headings = heading + np.cumsum(random.normal(0, log_uniform(random, 0.003, 0.2), steps))
    points = np.cumsum(4 * np.column_stack([np.cos(headings), np.sin(headings)]), 0)
    return np.asarray(points - points.mean(0))


def _blot(random: Generator, largest: float) -> NDArray[Any]:
    angles, lobes = np.linspace(0, 2 * np.pi, 40, endpoint=False), np.arange(2, 10)[:, None]
    waves = random.normal(size=lobes.shape) * np.cos(lobes * angles + random.uniform(0, 7, lobes.shape)) / lobes
    radii = min(log_uniform(random, *RADII), largest) * np.exp(log_uniform(random, 0.03, 0.5) * waves.sum(0))
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def _paint(under: NDArray[Any], random: Generator) -> NDArray[Any]:
    """Darker, brighter or of another hue than the surface; flat, or with its texture or a new one."""
    channels = under.shape[2]
    tinted = channels > 1 and random.random() < 0.6
    gain = random.normal(0, 0.8, channels) if tinted else random.choice([-1, 1]) * log_uniform(random, *CONTRASTS)
    ground = under if random.random() < 0.5 else under.mean((0, 1) if random.random() < 0.7 else None, keepdims=True)
    coarse = np.ceil(np.array(under.shape[:2]) / log_uniform(random, 1, 8)).astype(int)
    grain = cv2.resize(random.standard_normal(coarse, np.float32), under.shape[1::-1])[..., None]
    return np.asarray(np.minimum(ground * np.exp(gain + log_uniform(random, 0.003, 0.4) * grain), 1))
