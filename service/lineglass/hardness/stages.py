"""Take one start through the paper's three stages, then a fitted picture and the ridges where those leave doubt."""

import numpy as np

from lineglass.hardness.confidence import (
    LEAST_DIAGONAL_PX,
    QUIET_PAST_STAR,
    Estimate,
    better,
    framed,
    weigh_likeness,
    weigh_ridges,
    weigh_sides,
)
from lineglass.hardness.likeness import LARGEST_PX, fit_likeness
from lineglass.hardness.locate import descend
from lineglass.hardness.outline import Band, evolve_band
from lineglass.hardness.pyramid import Pyramid
from lineglass.hardness.ridges import LEAST_CLARITY, Ridges, settle_ridges, trace_ridges
from lineglass.hardness.shapes import Outline, Square
from lineglass.hardness.sides import Sides, bend_alike, bend_each, run_past_tips
from lineglass.hardness.vertices import CLOSE_SUPPORT, TipLines, close_tips, fit_tips, replace_side, slide_onto_ridges

LEAST_PROMISE = 0.16
"""Under this a start is dropped before the costly stages."""
HOPELESS_ODDS = -2.5
"""Under this an estimate is not refined."""
RAGGED_EDGE, RAGGED_PX = 0.34, 150
"""A side with less evidence than this is ragged, where it is large enough for blur not to be the cause."""
RECENTRE = 2.0
"""Where a tip lies more samples than this off the middle of the band, the band is laid again."""
LOST_SIDE = 0.5
"""A side is lost when its evidence is under this share of the next weakest's."""
TRACE_OF_CROSS = 0.48
"""The mean clarity under which a cross is only the edge of some speck."""
CLEAR_CROSS = 0.55
"""The clarity of its weakest arm from which a cross is trusted for its place and angle."""
RIDGE_SHORTFALL = 1.1
"""On a dark indentation, bright ridges seem to stop short of the tips by about this much."""
SHORT_RIDGES = 0.94
"""So bright ridges that end within this share of credible sides never overrule them."""
LIKENESS_ODDS, LIKENESS_DOUBTS = -5.0, (0.018, 0.08)
"""A picture is fitted from these log odds, to an estimate that is neither sharp already nor far out."""


def from_square(pyramid: Pyramid, start: Square) -> Estimate | None:
    """Measure what looks like a square, or return None where it plainly is none."""
    sides = _bend(pyramid, descend(pyramid, start))
    if sides.promise < LEAST_PROMISE and sides.outline.margin(pyramid.size) > 0:
        return None
    estimate, sides, ridges = _by_sides(pyramid, sides)
    if not estimate.settled and ridges.clarity.min() > LEAST_CLARITY:
        settled = settle_ridges(pyramid, ridges.outline.square())
        if settled:
            estimate = _by_ridges(pyramid, settled, sides, estimate)
    return framed(estimate, sides, pyramid.size)


def from_cross(pyramid: Pyramid, start: Square) -> Estimate | None:
    """Measure what looks like a cross of ridges, of a size yet unknown, or return None where it is none."""
    ridges = settle_ridges(pyramid, start)
    if ridges is None or ridges.clarity.mean() < TRACE_OF_CROSS or ridges.clarity.min() < TRACE_OF_CROSS / 2:
        return None
    square = ridges.outline.square()
    square = square._replace(radius=square.radius * (RIDGE_SHORTFALL if ridges.bright else 1))
    estimate, sides, _ = _by_sides(pyramid, _bend(pyramid, descend(pyramid, square)))
    if not estimate.sure and ridges.clutter.max() > QUIET_PAST_STAR and ridges.clarity.min() > CLEAR_CROSS:
        # On a busy surface, the cross may place the square better than the descent does.
        second, second_sides, _ = _by_sides(pyramid, _bend(pyramid, square))
        if (second.sure, second.log_odds) > (False, estimate.log_odds):
            estimate, sides = second, second_sides
    return framed(_by_ridges(pyramid, ridges, sides, estimate), sides, pyramid.size)


def _bend(pyramid: Pyramid, square: Square) -> Sides:
    return bend_each(pyramid, bend_alike(pyramid, square).outline)


def _by_sides(pyramid: Pyramid, sides: Sides) -> tuple[Estimate, Sides, Ridges]:
    """A ragged outline depends a little on where the fit began, so it is fitted again and the two are averaged."""
    estimate, sides, ridges = _fit(pyramid, sides)
    if estimate.sure and np.abs(sides.edges).min() < RAGGED_EDGE and estimate.outline.diagonal > RAGGED_PX:
        again = _fit(pyramid, sides._replace(outline=estimate.outline))[0]
        both = (estimate.outline.vertices, again.outline.vertices)
        vertices = np.average(both, axis=0, weights=(estimate.doubt**-2, again.doubt**-2))
        estimate = estimate._replace(outline=estimate.outline._replace(vertices=vertices))
    estimate = _by_likeness(pyramid, estimate)
    if estimate.credible and ridges.clarity.min() < CLEAR_CROSS and run_past_tips(pyramid, estimate.outline):
        estimate = estimate._replace(log_odds=HOPELESS_ODDS, flaw="not a square")
    return estimate, sides, ridges


def _by_likeness(pyramid: Pyramid, estimate: Estimate) -> Estimate:
    small = LEAST_DIAGONAL_PX < estimate.outline.diagonal < LARGEST_PX
    needed = estimate.doubt > LIKENESS_DOUBTS[0] or not estimate.sure
    hopeful = estimate.log_odds > LIKENESS_ODDS and estimate.doubt < LIKENESS_DOUBTS[1]
    likeness = fit_likeness(pyramid, estimate.outline) if small and needed and hopeful else None
    return weigh_likeness(likeness, estimate) if likeness else estimate


def _by_ridges(pyramid: Pyramid, ridges: Ridges, sides: Sides, by_sides: Estimate) -> Estimate:
    """The better of the estimates by sides and by ridges."""
    short = ridges.outline.diagonal < SHORT_RIDGES * by_sides.outline.diagonal
    if short and ridges.bright and by_sides.credible:
        return by_sides
    by_ridges = weigh_ridges(ridges, sides, by_sides)
    estimate = better(by_sides, by_ridges)
    return _by_likeness(pyramid, estimate) if estimate is by_ridges and estimate.credible else estimate


def _fit(pyramid: Pyramid, sides: Sides) -> tuple[Estimate, Sides, Ridges]:
    sides = bend_each(pyramid, sides.outline)
    band, tips, outline = _find_vertices(pyramid, sides)
    ridges = trace_ridges(pyramid, outline.square())
    first_look = weigh_sides(outline, sides, band, tips, ridges)
    if first_look.log_odds < HOPELESS_ODDS:
        return first_look, sides, ridges
    if np.abs(tips.offsets_px).max() > RECENTRE * band.pitch_px:
        band, tips, outline = _find_vertices(pyramid, sides._replace(outline=outline))
    if tips.support.sum() / 8 > CLOSE_SUPPORT[0]:
        outline = close_tips(pyramid, sides._replace(outline=outline), band.pitch_px)
    if ridges.bright and ridges.clarity.min() > CLEAR_CROSS:
        outline = slide_onto_ridges(outline, tips, ridges.outline.vertices)
    return weigh_sides(outline, sides, band, tips, ridges), sides, ridges


def _find_vertices(pyramid: Pyramid, sides: Sides) -> tuple[Band, TipLines, Outline]:
    band = evolve_band(pyramid, sides)
    tips = fit_tips(band, sides.outline.side)
    (weakest, side), (next_weakest, _) = sorted((abs(edge), k) for k, edge in enumerate(sides.edges.tolist()))[:2]
    if weakest < LOST_SIDE * next_weakest:
        tips = replace_side(pyramid, sides.outline, tips, side, float(np.sign(sides.edges.sum())))
    return band, tips, sides.outline.moved(tips.offsets_px)
