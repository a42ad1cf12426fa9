"""Fold the eight half sides onto one, and extend that one side to the tip.

The mean of eight shows an edge that is too faint on any one of them. The last few pixels before each tip are left out,
since on pale facets a ridge or a crack outshines the side there.
"""

import math
from typing import NamedTuple

import numpy as np

from lineglass.hardness.hough import places, slope_filter, soften, vote
from lineglass.hardness.pyramid import Floats, Pyramid, Samples
from lineglass.hardness.shapes import Outline

COLUMNS = 10
CLEAR_PX = 3.5
"""How far from the diagonals the side is followed."""
PITCH, PITCH_PX = 1 / 200, 0.5
"""Between samples across the side: as a share of it, and at least."""
SIGMA, SIGMA_PX = 1.2, 1.0
STIFFNESS = 6.0
MIDDLE = 1.1
"""A column counts this much, less the share of the bow that it has. So the middle of the side counts little."""
BOWS = np.linspace(-0.13, 0.21, 69)
"""From a needle's to a disc's."""
NEAR_TIE = 0.02
"""A curve counts 1 / e as much as the best when it falls short by this share of its votes."""
RIM_SIGMAS = 6
"""The side may show as a step, a line or both. It lies at the middle of the slopes within this many sigmas."""
MARGIN = 0.38
"""How far the bows reach beyond the sizes that are sought, in their logarithm."""


class Fold(NamedTuple):
    outline: Outline
    strength: float
    """The side's evidence, against what the differences between the eight leave to chance."""


def fold_sides(pyramid: Pyramid, guess: Outline, least: float, most: float) -> Fold:
    """The likeliest outline that is `guess` enlarged by a factor from `least` to `most`, with any bow."""
    pitch_px, first = max(PITCH * guess.side, PITCH_PX), min(2 * CLEAR_PX / guess.diagonal, 0.25)
    pitch, sigma = 2 * pitch_px / guess.side, max(SIGMA, round(SIGMA_PX / pitch_px, 1))
    reach, margin = math.ceil(math.log(most / least) / 2 / pitch), math.ceil(MARGIN / pitch)
    scales = math.sqrt(least * most) * np.exp(pitch * np.arange(-reach - margin, reach + margin + 1))
    slopes = _half_sides(pyramid, guess, scales, first, pitch_px) @ slope_filter(len(scales), sigma)
    evidence = soften(slopes, STIFFNESS)
    chance = math.sqrt(evidence.var(axis=0).mean() / 7) + 1e-6

    along = first + (0.5 - first) * places(COLUMNS)
    rises = 4 * along * (1 - along)
    curves = np.round(np.log1p(2 * np.outer(BOWS, rises)) / pitch).astype(np.int64)
    weights = ((MIDDLE - rises) / (MIDDLE - rises).mean()).astype(np.float32)
    votes = vote(evidence.mean(axis=0, keepdims=True) * weights[:, None], curves, reach)[0] / chance
    strength = max(float(votes.max()), 1e-6)
    chances = np.exp(((votes - votes.max()) / (NEAR_TIE * strength)).clip(-30))
    chances /= chances.sum()
    offset, bow = chances.sum(axis=0) @ np.arange(-reach, reach + 1), chances.sum(axis=1) @ BOWS

    curve, best = np.unravel_index(votes.argmax(), votes.shape)
    beside = np.arange(-round(RIM_SIGMAS * sigma), round(RIM_SIGMAS * sigma) + 1)
    rim = (margin + best + curves[curve][:, None] + beside).clip(0, len(scales) - 1)
    energies = np.take_along_axis(slopes.mean(axis=0), rim, axis=1).mean(axis=0) ** 2 + 1e-9
    outline = guess.scaled(math.sqrt(least * most) * math.exp(pitch * (offset + energies @ beside / energies.sum())))
    return Fold(outline._replace(bows=np.full(4, bow * outline.side)), strength)


def _half_sides(pyramid: Pyramid, guess: Outline, scales: Floats, first: float, pitch_px: float) -> Samples:
    """Greys as (half side, column from the tip, scale)."""
    centre = np.array(guess.centre)
    ends = guess._replace(bows=np.zeros(4)).points(np.array([first, 1 - first])) - centre
    chords = (centre + ends[:, None] * scales[:, None, None]).reshape(-1, 2, 2)
    greys = pyramid.strips(chords, np.zeros(len(chords)), 2 * COLUMNS, 0, pitch_px).reshape(4, len(scales), -1)
    return np.concatenate([greys[..., :COLUMNS], greys[..., : COLUMNS - 1 : -1]]).transpose(0, 2, 1).copy()
