"""Bend the located square's sides onto the image: first all four alike, then each by itself.

A curve gets votes from the edges along it, and from the statistical energy of what lies to either side of it. The
second holds the curve where the edge is ragged, as on etched steel.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from lineglass.compiled import kernel
from lineglass.hardness.hough import Shifts, places, slope_filter, soften, vote
from lineglass.hardness.pyramid import Floats, Pyramid, Samples
from lineglass.hardness.shapes import Outline, Square


class Search(NamedTuple):
    pitch: float
    """Between samples across a side, as a share of the side. Offsets, tilts and bows are counted in pitches."""
    reach: int
    """The largest offset."""
    region_weight: float


ALIKE = Search(pitch=1 / 44, reach=8, region_weight=0.1)
EACH = Search(pitch=1 / 90, reach=5, region_weight=0.06)
COLUMNS = 24
STRIP_REACH = 14
SLOPE_SIGMA = 1.1
SLOPE_SIGMA_PX = 0.8
STIFFNESS = 6.0

# Votes that a squared pitch costs, against a clean side's 0.5.
ALIKE_SHAPE_COSTS = (0.003, 0.008)
"""Of tilt and of bow."""
UNEQUAL_WIDTH_COST = 0.015
EACH_MOVE_COSTS = (0.0017, 0.0017, 0.0006)
"""Of offset, tilt and bow."""
NEAR_TIE = 0.04
"""A curve counts 1 / e as much as the best when it falls short by this share of the side's evidence."""

PAST_TIPS = np.array([-0.55, -0.25, 0.25, 0.75, 1.25, 1.55])
"""Three stretches of a side's line: before the side, on it and after it."""
RUNNING_ON = 0.5
"""The share of a side's edge that most of the outer stretches in the frame show in a grid."""
UNBROKEN = 0.7
"""And that which both of the two strongest sides show beyond one end at a corner."""

LOST_SIDE = 0.5
"""A side is lost when its evidence is under this share of the next weakest's."""

GREY_BINS = 16
UNDECIDED = 3
"""Samples nearer than this to the side teach neither the facet's greys nor the surface's."""
MOST_ODDS = 3.0
"""The largest log-likelihood ratio of one sample."""

SHAPES = np.array(list(itertools.product(range(-3, 4), range(-4, 5))), float)
"""Parabolas as (tilt, bow). Neither moves the mean of a side."""
_t = places(COLUMNS)
_CURVES = np.round(SHAPES @ [2 * _t - 1, 4 * _t * (1 - _t) - 2 / 3]).astype(np.int64)
_AT_ENDS = np.array([(1, 1), (-1, 1), (-2 / 3, -2 / 3)])
_ALIKE_COSTS = SHAPES**2 @ ALIKE_SHAPE_COSTS
_EACH_MOVES = np.array([(offset, *shape) for shape in SHAPES for offset in range(-EACH.reach, EACH.reach + 1)])
_EACH_COSTS = (_EACH_MOVES**2 @ EACH_MOVE_COSTS).astype(np.float32)


class Sides(NamedTuple):
    outline: Outline
    edges: Floats
    """Each side's mean edge evidence, from -1 to 1: positive where the facet is darker than the surface."""

    @property
    def promise(self) -> float:
        """A quick look: the evidence of the three weakest sides, less what is far from square."""
        weakest = sorted(np.abs(self.edges).tolist())[:3]
        return float(sum(weakest) / 3 - 1.5 * max(self.outline.skew - 0.05, 0))

    @property
    def lost(self) -> int | None:
        """The side, if any, whose facet looks just like the surface."""
        (weakest, side), (next_weakest, _) = sorted((abs(edge), k) for k, edge in enumerate(self.edges.tolist()))[:2]
        return side if weakest < LOST_SIDE * next_weakest else None


def bend_alike(pyramid: Pyramid, square: Square) -> Sides:
    """Turn and bow all sides alike, and move each."""
    outline = square.outline()
    edges, votes = _poll(pyramid, outline, ALIKE)
    curve, offsets = _best_square(votes, _ALIKE_COSTS, UNEQUAL_WIDTH_COST)
    moves = np.column_stack([offsets - ALIKE.reach, SHAPES[[curve] * 4]])
    return _bent(outline, ALIKE, moves, edges[np.arange(4), curve, offsets])


def bend_each(pyramid: Pyramid, outline: Outline) -> Sides:
    """Move, turn and bow each side a little, by itself, to the mean of the curves that have about the most votes."""
    edges, votes = (part.reshape(4, -1) for part in _poll(pyramid, outline, EACH))
    votes -= _EACH_COSTS
    best = np.arange(4), votes.argmax(axis=1)
    chances = np.exp(np.maximum((votes - votes[best][:, None]) / (NEAR_TIE * np.abs(edges[best])[:, None] + 1e-4), -30))
    moves = (chances @ _EACH_MOVES) / chances.sum(axis=1, keepdims=True)
    return _bent(outline, EACH, moves, edges[best])


def run_past_tips(pyramid: Pyramid, outline: Outline) -> bool:
    """Whether the sides go on beyond the vertices, as at a cell in a grid or at the corner of a specimen."""
    ends = outline._replace(bows=np.zeros(4)).points(PAST_TIPS).reshape(12, 2, 2)
    in_frame = ((ends >= 0) & (ends < pyramid.size)).all(axis=(1, 2)).reshape(4, 3)[:, ::2]
    profiles = pyramid.strips(ends, np.zeros(12), 3, 4, max(outline.side * ALIKE.pitch, 1)).sum(axis=1)
    profiles = (profiles - profiles.mean(axis=1, keepdims=True)).reshape(4, 3, -1)
    own = profiles[:, 1:2]
    energies = (own**2).sum(axis=2) + 1e-3
    shares = in_frame * np.abs((profiles[:, ::2] * own).sum(axis=2)) / energies
    corner = shares[energies[:, 0].argsort()[2:]].max(axis=1).min() > UNBROKEN
    return bool(corner or (shares > RUNNING_ON).sum() > max(in_frame.sum() / 2, 1))


def _poll(pyramid: Pyramid, outline: Outline, search: Search) -> tuple[Samples, Samples]:
    """The signed edge votes and the whole votes, as (side, curve, offset)."""
    pitch = outline.side * search.pitch
    strips = pyramid.strips(outline.ends, outline.bows, COLUMNS, STRIP_REACH, pitch)
    slopes = strips @ slope_filter(2 * STRIP_REACH + 1, max(SLOPE_SIGMA, round(SLOPE_SIGMA_PX / pitch, 1)))
    votes = vote(np.concatenate([soften(slopes, STIFFNESS), _region_gains(strips)]), _CURVES, search.reach)
    return votes[:4], np.abs(votes[:4]) + search.region_weight * votes[4:]


def _bent(outline: Outline, search: Search, moves: Floats, edges: Samples) -> Sides:
    """`moves` is each side's (offset, tilt, bow)."""
    moves_px = moves * (outline.side * search.pitch)
    return Sides(outline.moved(moves_px @ _AT_ENDS, moves_px[:, 2]), edges.astype(np.float64))


@kernel
def _region_gains(strips: Samples) -> Samples:
    """How much likelier a column's greys become when the side moves out to each offset."""
    gains, cells = np.empty_like(strips), np.empty((COLUMNS, 2 * STRIP_REACH + 1), np.uint8)
    odds = np.empty(GREY_BINS + 2, np.float32)
    for side in range(4):
        darkest = brightest = strips[side, 0, 0]
        for value in strips[side].flat:
            darkest, brightest = min(darkest, value), max(brightest, value)
        scale = np.float32(GREY_BINS / (brightest - darkest + 4))
        facet, surface, facet_area = np.zeros(GREY_BINS + 2), np.zeros(GREY_BINS + 2), 0
        for column in range(COLUMNS):
            for k in range(2 * STRIP_REACH + 1):
                cells[column, k] = 1 + np.int32((strips[side, column, k] - darkest) * scale)
            for depth in range(UNDECIDED, STRIP_REACH + 1):
                surface[cells[column, STRIP_REACH + depth]] += 1
                if depth < 2 * min(column, COLUMNS - 1 - column):  # Any deeper lies on the next facet.
                    facet[cells[column, STRIP_REACH - depth]] += 1
                    facet_area += 1
        surface_area = COLUMNS * (STRIP_REACH + 1 - UNDECIDED)
        for cell in range(1, GREY_BINS + 1):
            inner = (facet[cell - 1] + 2 * facet[cell] + facet[cell + 1]) / facet_area + 0.02
            outer = (surface[cell - 1] + 2 * surface[cell] + surface[cell + 1]) / surface_area + 0.02
            odds[cell] = min(max(math.log(inner / outer), -MOST_ODDS), MOST_ODDS)
        for column in range(COLUMNS):
            total = np.float32(0)
            for k in range(2 * STRIP_REACH + 1):
                gains[side, column, k] = total + odds[cells[column, k]] / 2
                total += odds[cells[column, k]]
    return gains


@kernel
def _best_square(votes: Samples, costs: Floats, squareness: float) -> tuple[int, Shifts]:
    """The curve that all sides share and each side's offset, where unequal widths of the square cost votes."""
    _, curves, depth = votes.shape
    spans, firsts = np.empty((2, 2 * depth - 1), np.float32), np.empty((2, 2 * depth - 1), np.int64)
    best, best_curve, offsets = -np.inf, 0, np.zeros(4, np.int64)
    for curve in range(curves):
        bound = -costs[curve]
        for side in range(4):
            most = np.float32(0)
            for k in range(depth):
                most = max(most, votes[side, curve, k])
            bound += most
        if bound <= best:
            continue
        spans[:] = -1
        for axis in range(2):
            for near in range(depth):
                for far in range(depth):
                    total = votes[axis, curve, near] + votes[axis + 2, curve, far]
                    if total > spans[axis, near + far]:
                        spans[axis, near + far], firsts[axis, near + far] = total, near
        for a in range(2 * depth - 1):
            for b in range(2 * depth - 1):
                total = spans[0, a] + spans[1, b] - squareness * (a - b) ** 2 - costs[curve]
                if total > best:
                    best, best_curve = total, curve
                    offsets[0], offsets[1] = firsts[0, a], firsts[1, b]
                    offsets[2], offsets[3] = a - firsts[0, a], b - firsts[1, b]
    return best_curve, offsets
