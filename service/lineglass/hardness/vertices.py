"""The paper's third stage: a local Hough transform at each vertex, whose two lines meet at the tip.

Each line is voted for by the edges and by the Chan-Vese contour, and is then fitted to sub-pixel edge points. It is
a line in the straightened band, so it bends as its side does, and a crack past the tip lies outside the band.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from lineglass.compiled import kernel
from lineglass.hardness.hough import Shifts, places, slope_filter, soften, vote
from lineglass.hardness.outline import COLUMNS, REACH, Band
from lineglass.hardness.pyramid import Floats, Pyramid, Samples
from lineglass.hardness.shapes import SIDE_ENDS, Outline
from lineglass.hardness.sides import Sides

# The stretch of a side that a tip's line is fitted to, each end as a share of the side plus some pixels.
WINDOW_FROM = (0.01, 1.5)
WINDOW_TO = (0.14, 8.0)
SLOPE_SIGMA = 1.8
SLOPE_SIGMA_PX = 0.8
STIFFNESS = 3.0
CONTOUR_VOTE = 0.1

# Lines are counted in samples across the band. A squared sample costs some votes, against a clean edge's 0.6.
OFFSETS = np.arange(-6, 7)
TILTS = np.arange(-4, 5)
COSTS = np.add.outer(0.006 * TILTS**2, 0.0015 * OFFSETS**2).astype(np.float32)
INLIER = 3.0
SLOPE_PRIOR = 0.2
"""How hard a line is held to its side's direction, in edge points."""

CLOSE_FROM_PX = 0.7
CLOSE_TO = (0.055, 6.5)
CLOSE_COLUMNS = 8
CLOSE_SIGMA = 1.2
CLOSE_SUPPORT = (0.3, 0.45)
"""The support from which a short line counts at all, and fully."""
CLOSE_SCATTER = 0.5
"""The scatter, in samples, at which it counts half."""

NEEDLE_BOW, NEEDLE_FROM, NEEDLE_GAIN = -0.05, 0.0025, 2.0
"""Between sides sunk this far, short lines that stand out by more than this share of a side are closing on a needle.
Its point is too thin to see, and lies this many times the excess further on."""

BLOOM_PX = 0.055
"""Blur puts the steepest slope of a narrow wedge this far outside it, as measured on synthetic tips."""

TIP_REACH_PX, WIDEST_TIP_PX = 7, 5.5

RIDGE_STRETCH = 0.55
"""The outer share of a ridge that stands in for a lost side."""
RIDGE_TRUST = 0.6
"""It counts for less than a side, since the glare of the lost facet eats into it."""
RIDGE_COLUMNS = 20
RIDGE_PITCH = 1 / 110


class TipLines(NamedTuple):
    """Each is (side, start or end)."""

    offsets_px: Floats
    """How far outside the side the line passes the vertex."""
    support: Floats
    """The mean edge evidence on the line, from 0 to 1."""


def fit_tips(band: Band, side_px: float) -> TipLines:
    """Find the two lines that meet at each vertex."""
    first = min(round((WINDOW_FROM[0] + WINDOW_FROM[1] / side_px) * COLUMNS), COLUMNS // 5)
    last = min(round((WINDOW_TO[0] + WINDOW_TO[1] / side_px) * COLUMNS), COLUMNS // 2)
    from_tips = np.array([range(first, last), range(COLUMNS - 1 - first, COLUMNS - 1 - last, -1)])
    evidence = _edge_evidence(band.strips, band.pitch_px).take(from_tips, axis=1).reshape(8, last - first, -1)
    contour = band.contour.take(from_tips, axis=1).reshape(8, -1, 1).astype(np.float32)
    on_contour = np.maximum(1 - np.abs(np.arange(-REACH, REACH + 1, dtype=np.float32) - contour) / 2, 0)
    offsets, _, support, _ = _find_lines(evidence, evidence + CONTOUR_VOTE * on_contour, first).reshape(4, 4, 2)
    return TipLines(offsets * band.pitch_px, support)


def close_tips(pyramid: Pyramid, sides: Sides, pitch_px: float) -> Outline:
    """Fit the lines again over the last few percent of each side, where sink-in draws a tip out to a cusp.

    So short a line is believed only as far as its edge is clean, and not where a bright facet meets a dark one: there
    blur lets each push the other's edge outwards.
    """
    outline, side_px = sides.outline, sides.outline.side
    near = CLOSE_FROM_PX * max(pitch_px, 1) / side_px
    far = min(CLOSE_TO[0] + CLOSE_TO[1] / side_px, 0.45)
    ends = outline.points(np.array([near, far, 1 - far, 1 - near])).reshape(8, 2, 2)
    strips = pyramid.strips(ends, outline.bows.repeat(2) * (far - near) ** 2, CLOSE_COLUMNS, REACH, pitch_px)
    strips[1::2] = strips[1::2, ::-1]
    strips[sides.edges.repeat(2) < 0] *= -1
    evidence = _edge_evidence(strips, pitch_px, CLOSE_SIGMA)
    offsets, _, support, scatter = _find_lines(evidence, evidence, near / (far - near) * CLOSE_COLUMNS).reshape(4, 4, 2)
    trust = np.interp(support, CLOSE_SUPPORT, (0, 1)) / (1 + (scatter / CLOSE_SCATTER) ** 2)
    signs = np.sign(sides.edges)
    trust *= np.stack([signs == np.roll(signs, 1), signs == np.roll(signs, -1)], axis=1)
    moves_px = (offsets * pitch_px - BLOOM_PX) * trust
    if outline.bows.sum() / 4 < NEEDLE_BOW * side_px:
        moves_px += NEEDLE_GAIN * max(moves_px.sum() / 8 - NEEDLE_FROM * side_px, 0)
    return outline.moved(moves_px)


def tip_width_px(pyramid: Pyramid, outline: Outline, band: Band) -> float:
    """How wide the shade still is at the vertices, on average. Where a crack runs on, it is the crack's width."""
    arms = outline.arms
    ends = np.stack([outline.vertices - arms / 2, outline.vertices + 1.5 * arms], axis=1)
    across = pyramid.strips(ends, np.zeros(4), 1, TIP_REACH_PX, 1)[:, 0]
    surface = across[:, [0, 1, -2, -1]].sum(axis=1, keepdims=True) / 4
    widths = np.abs((across[:, 3:-3] - surface).sum(axis=1)) / band.contrast()
    return float(np.minimum(widths, WIDEST_TIP_PX).sum()) / 4


def replace_side(pyramid: Pyramid, outline: Outline, tips: TipLines, side: int, shade: float) -> TipLines:
    """Place a side whose facet looks just like the surface by that facet's two ridges, which end at the same tips.

    `shade` is 1 where the other facets are darker than the surface, and -1 where they are brighter.
    """
    vertices, hands = outline.vertices[SIDE_ENDS[side]], np.array([1, -1])
    inwards = np.stack([vertices, vertices + RIDGE_STRETCH * (outline.centre - vertices)], axis=1)
    pitch = outline.diagonal * RIDGE_PITCH
    strips = pyramid.strips(inwards, np.zeros(2), RIDGE_COLUMNS, REACH, pitch)
    strips *= (shade * hands)[:, None, None]
    first = RIDGE_COLUMNS // 4
    evidence = _edge_evidence(strips, pitch)[:, first:].copy()
    across, slopes, support, _ = _find_lines(evidence, evidence, first)
    slopes *= pitch * RIDGE_COLUMNS / (RIDGE_STRETCH * outline.diagonal / 2)
    offsets = math.sqrt(2) * pitch * across / (hands + slopes.clip(-0.5, 0.5))
    better = np.outer(np.arange(4) == side, support > 2 * tips.support[side])
    return TipLines(np.where(better, offsets, tips.offsets_px), np.where(better, RIDGE_TRUST * support, tips.support))


def _edge_evidence(strips: Samples, pitch_px: float, sigma: float = SLOPE_SIGMA) -> Samples:
    sigma = max(sigma, round(SLOPE_SIGMA_PX / pitch_px, 1))
    return soften(strips @ slope_filter(2 * REACH + 1, sigma), STIFFNESS)


@cache
def _tilted_lines(columns: int) -> Shifts:
    return np.round(np.outer(TILTS, 2 * places(columns) - 1)).astype(np.int64)


def _find_lines(evidence: Samples, ballots: Samples, first: float) -> Floats:
    """The best line through each window, whose columns start `first` columns from the tip."""
    lines = _tilted_lines(evidence.shape[1])
    votes = vote(ballots, lines, len(OFFSETS) // 2) - COSTS
    tilts, offsets = np.divmod(votes.reshape(len(votes), -1).argmax(axis=1), len(OFFSETS))
    return _fit_lines(evidence, lines[tilts] + OFFSETS[offsets, None], first + 0.5)


@kernel
def _fit_lines(evidence: Samples, guesses: Shifts, first: float) -> Floats:
    """Fit a robust line to the sub-pixel edge points near each guess: (at the tip, slope, support, scatter)."""
    count, columns, depth = evidence.shape
    fits, points, strengths, residuals = np.zeros((4, count)), np.zeros(columns), np.zeros(columns), np.zeros(columns)
    for line in range(count):
        for column in range(columns):
            profile, middle = evidence[line, column], guesses[line, column] + depth // 2
            peak = middle
            for k in range(middle - 2, middle + 3):
                if profile[k] > profile[peak]:
                    peak = k
            before, top, after = profile[peak - 1], profile[peak], profile[peak + 1]
            points[column], strengths[column] = peak - depth // 2, 0
            if top > 0 and top >= max(before, after):
                points[column] += (after - before) / (4 * top - 2 * (before + after) + 1e-9)
                strengths[column] = top
            residuals[column] = points[column] - guesses[line, column]
        at_tip = slope = total = squares = 0.0
        for _ in range(4):
            sw = st = stt = sy = sty = squares = 0.0
            for column in range(columns):
                t, y = first + column, points[column]
                w = strengths[column] * max(1 - (residuals[column] / INLIER) ** 2, 0.0) ** 2
                sw, st, stt, sy, sty = sw + w, st + w * t, stt + w * t * t, sy + w * y, sty + w * t * y
                squares += w * residuals[column] ** 2
            total = sw
            sw, stt = sw + 0.01, stt + SLOPE_PRIOR * columns**2 / 12
            slope = (sw * sty - st * sy) / (sw * stt - st * st)
            at_tip = (sy - slope * st) / sw
            for column in range(columns):
                residuals[column] = points[column] - at_tip - slope * (first + column)
        fits[0, line], fits[1, line] = at_tip, slope
        fits[2, line], fits[3, line] = total / columns, math.sqrt((squares + 0.01) / (total + 0.01))
    return fits
