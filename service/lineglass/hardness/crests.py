"""Find the ends of thin ridges at full resolution, as the tips on a glassy surface.

Each crest is a step in noise. The chances of every length are pooled over the four arms, which are about equally
long, so that a clear arm helps one that texture hides. What spread remains is the error.
"""

import math

import numpy as np

from lineglass.hardness.hough import places
from lineglass.hardness.pyramid import Floats, Pyramid
from lineglass.hardness.shapes import Outline

WINDOW, WINDOW_PX = 0.24, 7.0
"""How far to either side of the expected ends to look: in half diagonals, and at least."""
COLUMNS, REACH = 120, 16
PITCH, PITCH_PX = 1 / 200, 0.6
OFFSETS = np.arange(-5, 6)
WIDTHS = np.geomspace(1.3, 4.6, 8)
"""The standard deviations of the crests that are tried, in samples."""
GRAIN_PX = 4
"""Noise is judged by its means over this length."""
ARM_SPREAD = 0.018
"""How much one arm's length differs from the others', in half diagonals."""
TAPER, BLUR_PX = 0.72, 0.72
"""A ridge narrows to a point, so it has half its height this many widths short of the tip, once blur is taken off."""

_across = (np.arange(-REACH, REACH + 1)[:, None, None] - OFFSETS) / WIDTHS[:, None]
_CRESTS = (1 - _across**2 / 2) * np.exp(-(_across**2) / 4)
_CRESTS = ((_CRESTS - _CRESTS.mean(axis=0)) / WIDTHS[:, None]).reshape(2 * REACH + 1, -1)


def pin_ends(pyramid: Pyramid, guess: Outline, bright: bool) -> tuple[Outline, float]:
    """The outline through the crests' ends, and the standard error of its mean diagonal in pixels."""
    radius, arms = guess.diagonal / 2, guess.arms
    apex = guess.vertices[0] + arms[0] * ((guess.vertices[1] - guess.vertices[0]) @ arms[0])
    window, pitch = max(WINDOW * radius, WINDOW_PX), max(PITCH * radius, PITCH_PX)
    ends = apex + arms[:, None] * (radius + window * np.array([[-1], [1]]))
    strips = pyramid.strips(ends, np.zeros(4), COLUMNS, REACH, pitch) * (1 if bright else -1)

    fits = (strips[:, : COLUMNS // 2].sum(axis=1) @ _CRESTS).reshape(4, len(WIDTHS), -1)
    width = int(fits.max(axis=2).sum(axis=0).argmax())
    offsets = fits[:, width].argmax(axis=1)
    crests = np.einsum("ack,ka->ac", strips, _CRESTS[:, width * len(OFFSETS) + offsets])
    lengths = radius + window * (2 * places(COLUMNS) - 1 + 1 / COLUMNS)
    chances = _pooled(_step_chances(crests, 2 * window / COLUMNS), lengths / radius)
    found = chances @ lengths
    spreads = np.sqrt((chances * (lengths - found[:, None]) ** 2).sum(axis=1))
    along, beside = found + TAPER * (WIDTHS[width] * pitch - BLUR_PX), OFFSETS[offsets] * pitch
    vertices = apex + arms * along[:, None] + arms[:, ::-1] * (1, -1) * beside[:, None]
    return guess._replace(vertices=vertices), math.hypot(*spreads) / 2


def _step_chances(crests: Floats, column_px: float) -> Floats:
    """For each arm, the likelihood that its crest stops after each column."""
    third, grain = COLUMNS // 3, min(math.ceil(GRAIN_PX / column_px), COLUMNS // 6)
    heights = np.maximum(crests[:, :third].mean(axis=1, keepdims=True), 1e-3)
    shares = crests / heights
    drift = np.hstack([shares[:, :third] - 1, shares[:, -third:]]).cumsum(axis=1)
    noise = ((drift[:, grain:] - drift[:, :-grain]) ** 2).mean(axis=1, keepdims=True) / grain + 0.25
    log_chances = (shares.clip(-0.5, 1.5) - 0.5).cumsum(axis=1) / noise
    return np.asarray(np.exp(log_chances - log_chances.max(axis=1, keepdims=True)))


def _pooled(chances: Floats, lengths: Floats) -> Floats:
    """Weigh each arm's chances by those of the other three."""
    alike = (1 + np.subtract.outer(lengths, lengths) ** 2 / (5 * ARM_SPREAD**2)) ** -3
    common = chances @ alike
    pooled = chances * ((common.prod(axis=0) / common) @ alike)
    return np.asarray(pooled / pooled.sum(axis=1, keepdims=True))
