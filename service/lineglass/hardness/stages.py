"""Take one start through the paper's three stages, then a fold, a fitted picture and the ridges if doubt is left."""

import math

import numpy as np

from lineglass.hardness.balance import balance
from lineglass.hardness.confidence import (
    QUIET_PAST_STAR,
    weigh_cracks,
    weigh_fold,
    weigh_likeness,
    weigh_ridges,
    weigh_sides,
)
from lineglass.hardness.estimate import LEAST_DIAGONAL_PX, SURE_ODDS, Estimate, better, framed
from lineglass.hardness.fold import fold_sides
from lineglass.hardness.graphics import is_cursor, is_label
from lineglass.hardness.likeness import LARGEST_PX, fit_likeness
from lineglass.hardness.locate import descend
from lineglass.hardness.outline import Band, evolve_band
from lineglass.hardness.pyramid import Pyramid
from lineglass.hardness.ridges import CLEAR_CROSS, LEAST_CLARITY, Ridges, judge_ridges, settle_ridges
from lineglass.hardness.shapes import Outline, Square
from lineglass.hardness.sides import Sides, bend_alike, bend_each, run_past_tips
from lineglass.hardness.vertices import CLOSE_SUPPORT, TipLines, close_tips, fit_tips, replace_side, tip_width_px

FAR_DESCENT = 0.15
"""A descent that moves a square by this share of its radius may have lost it."""
LEAST_PROMISE = 0.16
"""Under this a start is dropped before the costly stages."""
HOPELESS_ODDS = -2.5
"""Under this an estimate is not refined."""
CURSOR_ODDS = 0.0
"""A cross that may be a cursor is only proposed."""
RAGGED_EDGE, RAGGED_PX = 0.34, 150
"""A side with less evidence than this is ragged, where it is large enough for blur not to be the cause."""
TRACE_OF_CROSS = 0.48
"""The mean clarity under which a cross is only the edge of some speck."""
FOLD_DOUBT = 0.015
"""Between plain ridges, sides that leave more doubt than this are folded."""
NEAR_SIDES, PAST_RIDGES = (0.84, 1.1), (1.0, 1.3)
"""The sizes at which the folded side is sought. Cracks make the tips' lines long, and bright ridges stop short."""
LIKENESS_ODDS, LIKENESS_DOUBTS = -5.0, (0.018, 0.08)
"""A picture is fitted from these log odds, to an estimate that is neither sharp already nor far out."""
FINE_MISFIT, ROUGH_MISFIT = 0.025, 0.07
"""How well a picture must fit to improve on a sure estimate, and on any other."""


def from_square(pyramid: Pyramid, start: Square) -> Estimate | None:
    """Measure what looks like a square, or return None where it plainly is none."""
    sides = _locate(pyramid, start)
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
    estimate, sides, _ = _by_sides(pyramid, _locate(pyramid, square))
    if not estimate.sure and ridges.clutter.max() > QUIET_PAST_STAR and ridges.clarity.min() > CLEAR_CROSS:
        # On a busy surface, the cross may place the square better than the descent does.
        second, second_sides, _ = _by_sides(pyramid, bend_each(pyramid, bend_alike(pyramid, square).outline))
        if (second.sure, second.log_odds) > (False, estimate.log_odds):
            estimate, sides = second, second_sides
    return framed(_by_ridges(pyramid, ridges, sides, estimate), sides, pyramid.size)


def from_picture(pyramid: Pyramid, start: Square) -> Estimate | None:
    """Measure a square so small and blurred that no lines can be fitted to it, or return None where it is none."""
    sides = _locate(pyramid, start)
    likeness = fit_likeness(pyramid, sides.outline.square().outline(), ROUGH_MISFIT)
    if likeness is None or is_label(pyramid, likeness.outline, blank=sides.edges.sum() < 0):
        return None
    unweighed = Estimate(likeness.outline, LIKENESS_ODDS, LIKENESS_DOUBTS[1], "focus")
    return framed(_unless_running_on(pyramid, weigh_likeness(likeness, unweighed)), sides, pyramid.size)


def _locate(pyramid: Pyramid, start: Square) -> Sides:
    """A glaring facet can draw the descent onto itself, so the start stays in the running where the two part."""
    descended = descend(pyramid, start)
    squares = [descended]
    if math.dist(descended[:3], start[:3]) > FAR_DESCENT * start.radius:
        squares.append(start)
    alike = max((bend_alike(pyramid, square) for square in squares), key=lambda sides: sides.promise)
    return bend_each(pyramid, alike.outline)


def _by_sides(pyramid: Pyramid, sides: Sides) -> tuple[Estimate, Sides, Ridges]:
    """A ragged outline depends a little on where the fit began, so it is fitted again and the two are averaged."""
    estimate, sides, ridges = _fit(pyramid, sides)
    if estimate.sure and np.abs(sides.edges).min() < RAGGED_EDGE and estimate.outline.diagonal > RAGGED_PX:
        again = _fit(pyramid, sides._replace(outline=estimate.outline))[0]
        both = (estimate.outline.vertices, again.outline.vertices)
        vertices = np.average(both, axis=0, weights=(estimate.doubt**-2, again.doubt**-2))
        estimate = estimate._replace(outline=estimate.outline._replace(vertices=vertices))
    estimate = _by_likeness(pyramid, estimate)
    if estimate.log_odds > HOPELESS_ODDS and is_label(pyramid, estimate.outline, estimate.bright and not ridges.clear):
        estimate = estimate._replace(log_odds=-math.inf)
    return estimate if ridges.clarity.min() > CLEAR_CROSS else _unless_running_on(pyramid, estimate), sides, ridges


def _unless_running_on(pyramid: Pyramid, estimate: Estimate) -> Estimate:
    if estimate.credible and run_past_tips(pyramid, estimate.outline):
        return estimate._replace(log_odds=HOPELESS_ODDS, flaw="not a square")
    return estimate


def _by_likeness(pyramid: Pyramid, estimate: Estimate) -> Estimate:
    small = LEAST_DIAGONAL_PX < estimate.outline.diagonal < LARGEST_PX
    needed = estimate.doubt > LIKENESS_DOUBTS[0] or not estimate.sure
    hopeful = estimate.log_odds > LIKENESS_ODDS and estimate.doubt < LIKENESS_DOUBTS[1]
    most_misfit = FINE_MISFIT if estimate.sure else ROUGH_MISFIT
    likeness = fit_likeness(pyramid, estimate.outline, most_misfit) if small and needed and hopeful else None
    return weigh_likeness(likeness, estimate) if likeness else estimate


def _by_ridges(pyramid: Pyramid, ridges: Ridges, sides: Sides, by_sides: Estimate) -> Estimate:
    """The better of the estimates by sides and by ridges."""
    by_ridges = weigh_ridges(ridges, sides, by_sides)
    if by_ridges.log_odds > CURSOR_ODDS and is_cursor(pyramid, ridges):
        by_ridges = by_ridges._replace(log_odds=CURSOR_ODDS)
    if by_ridges.log_odds >= SURE_ODDS and ridges.clear:
        by_ridges = weigh_fold(fold_sides(pyramid, ridges.outline, *PAST_RIDGES), by_ridges)
    return better(by_sides, by_ridges)


def _fit(pyramid: Pyramid, sides: Sides) -> tuple[Estimate, Sides, Ridges]:
    sides = bend_each(pyramid, sides.outline)
    band, tips, outline = _find_vertices(pyramid, sides)
    ridges = judge_ridges(pyramid, outline.square())
    first_look = weigh_sides(outline, outline, sides, band, tips, ridges)
    if first_look.log_odds < HOPELESS_ODDS:
        return first_look, sides, ridges
    if tips.support.sum() / 8 > CLOSE_SUPPORT[0]:
        outline = close_tips(pyramid, sides._replace(outline=outline), band.pitch_px)
    balanced = balance(outline, tips.support, sides, ridges.outline if ridges.clear else None)
    estimate = weigh_sides(outline, balanced, sides, band, tips, ridges)
    estimate = weigh_cracks(estimate, tip_width_px(pyramid, balanced, band))
    if estimate.log_odds >= SURE_ODDS and ridges.lined and estimate.doubt > FOLD_DOUBT:
        estimate = weigh_fold(fold_sides(pyramid, balanced, *NEAR_SIDES), estimate)
    return estimate, sides, ridges


def _find_vertices(pyramid: Pyramid, sides: Sides) -> tuple[Band, TipLines, Outline]:
    band = evolve_band(pyramid, sides)
    tips = fit_tips(band, sides.outline.side)
    if sides.lost is not None:
        tips = replace_side(pyramid, sides.outline, tips, sides.lost, float(np.sign(sides.edges.sum())))
    return band, tips, sides.outline.moved(tips.offsets_px)
