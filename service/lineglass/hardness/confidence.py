"""How far to trust a measurement: the odds that it is an indentation at all, and the error of its diagonal.

The log odds are a weighted sum of evidence, and the error is a root sum of squares. The weights were set on real
images, on turned, scaled and spoilt copies of them, and on synthetic ones.
"""

import math
from typing import NamedTuple

import numpy as np

from lineglass.hardness.estimate import GROSS_ERROR, STAR_DOUBT, SURE_ODDS, WORST_DOUBT, Estimate
from lineglass.hardness.fold import Fold
from lineglass.hardness.likeness import Likeness
from lineglass.hardness.outline import Band
from lineglass.hardness.ridges import RESOLVED_PX, Ridges, ramp
from lineglass.hardness.shapes import Outline
from lineglass.hardness.sides import Sides
from lineglass.hardness.vertices import TipLines

# What real indentations stay within, as shares of their size.
USUAL_SKEW = 0.03
MOST_SKEW = 0.06
"""That of diagonals which differ by 12%. Clean sides further from square, with no ridges, are something else."""
USUAL_PILE_UP = 0.03
MOST_PILE_UP = 0.07
"""A disc has 0.2."""
USUAL_BOW = 0.05
NEEDLE_SINK = (0.07, 0.085)
"""Sides that sink in this far may end in needles, which the lines follow and a fitted picture does not."""
USUAL_BLUR = 0.01
STAR_BLUR = 0.018
"""Out of focus, any square looks like a broad star."""
SHARP_PX = 1.5
"""The blur of a well-focused image, which does not count."""

# Evidence at which a feature stops adding doubt.
CLEAN_SUPPORT = 0.55
SHARP_SUPPORT = 0.45
TRACE_OF_SUPPORT = 0.32
CLEAN_EDGE = 0.3
SHOWING_EDGE = 0.22
STEP_GAP = 0.3
CLEAR_ARM = 0.45
UNEVEN_ARMS = 0.35
ROOTED_LINE, ROOTED_STAR = 0.6, 0.42
STAR_ROOT, STAR_EDGE = (0.97, 0.9), (0.17, 0.2)
"""Shaded facets merge near the apex and leave an edge at the sides. Broad cracks do neither."""
QUIET_PAST_LINE = 0.5
QUIET_PAST_STAR = 0.68
"""Clutter beyond a ridge's end. More than this is the rest of the indentation, and the end is no tip."""
TRUE_MISFIT = (0.015, 0.035)
"""A picture that fits as well as the first is right, whatever the lines say. From the second it must agree."""
CLOSE_MISFIT = 0.055
"""A picture of an indentation that fits better than this is evidence enough of one."""
TAPER, UNSEEN_RIDGE = (0.74, 0.62), 0.12
"""A bright ridge that weakens this much on its way out has no sharp end, and runs on unseen by this share of itself."""
LEAST_FOLD = 3.0
"""The strength from which a folded side is no chance."""
ENDLESS = 1.4
"""Thin lines that run this far past four clean sides are a reticle or cracks, and say nothing of the tips."""


class Evidence(NamedTuple):
    """What speaks for and against an outline of four sides. Lengths are shares of its size."""

    mean_support: float
    least_support: float
    """Of the lines at its tips."""
    clarity: float
    """Of its two weakest ridges."""
    step: float
    ruled: float
    """1 where two upright sides are mere lines, as when a reticle cuts a quarter out of an indentation."""
    log_mottle: float
    roughness: float
    skew: float
    pile_up: float
    """These two count only what is more than usual."""
    unequal_bows: float
    largeness: float
    """Chance makes many small squares and few large ones."""
    small_and_bright: float
    """So is the label of a scale bar, whose sides run along the rows and columns of pixels."""
    constant: float = 1


WEIGHTS = Evidence(
    mean_support=5,
    least_support=3,
    clarity=27,
    step=7,
    ruled=-12,
    log_mottle=-2.7,
    roughness=-250,
    skew=-80,
    pile_up=-80,
    unequal_bows=-30,
    largeness=0.9,
    small_and_bright=-1.8,
    constant=-15.2,
)


def gather_evidence(outline: Outline, sides: Sides, band: Band, tips: TipLines, ridges: Ridges) -> Evidence:
    side, diagonal = outline.side, outline.diagonal
    support, bows = tips.support.ravel().tolist(), (outline.bows / side).tolist()
    steps, mottle = band.shading()
    upright = abs(math.cos(2 * outline.square().angle)) < 0.1
    return Evidence(
        mean_support=sum(support) / 8,
        least_support=min(support),
        clarity=min(sum(sorted(ridges.clarity.tolist())[:2]) / 2, 0.7),
        step=sum(steps[1:]) / 3,
        ruled=float(upright and steps[2] - steps[1] > STEP_GAP and np.abs(sides.edges).min() > SHOWING_EDGE),
        log_mottle=math.log(mottle + 0.02),
        roughness=band.roughness_px() / side,
        skew=_over(outline.skew, USUAL_SKEW),
        pile_up=_over(sum(bows) / 4, USUAL_PILE_UP),
        unequal_bows=max(bows) - min(bows),
        largeness=_over(math.log(diagonal / 120), 0),
        small_and_bright=_over(math.log(300 / diagonal), 0) if sides.edges.sum() < 0 and upright else 0,
    )


def weigh_sides(
    lines: Outline, balanced: Outline, sides: Sides, band: Band, tips: TipLines, ridges: Ridges
) -> Estimate:
    """Weigh the `balanced` outline. The odds go by that of the tips' `lines`, which no squareness has flattered."""
    evidence = gather_evidence(lines, sides, band, tips, ridges)
    log_odds = sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True))
    side, diagonal = balanced.side, balanced.diagonal
    edges, bow = sorted(np.abs(sides.edges).tolist()), float(np.abs(lines.bows).sum()) / 4 / side
    blur = _over(band.blur_px(), SHARP_PX) / side
    # Bright ridges stop at the tips. Where they run on, the sides were found too far in.
    overrun = ridges.outline.diagonal / diagonal
    reticle = overrun > ENDLESS and ridges.breadth < 0.5 and sides.edges.min() > CLEAN_EDGE
    # Clear ridges vouch for sides that are ragged, but not for sides that are small enough for blur to be the cause.
    vouched = ramp(diagonal, 50, 100) if ridges.clear else 0
    # Bowed sides meet at a slant, which matters less where each is seen clearly right up to the tip.
    unseen = 0.5 + 0.5 * ramp(evidence.least_support, SHARP_SUPPORT, TRACE_OF_SUPPORT)
    shape_doubt = math.hypot(
        2.5 * _over(lines.skew, MOST_SKEW) if edges[0] > CLEAN_EDGE and evidence.clarity < CLEAR_ARM else 0,
        0.9 * _over(blur, USUAL_BLUR),
        _over(overrun, 1.06) if ridges.clear and ridges.clutter.max() < 1.2 and not reticle else 0,
    )
    doubt = math.hypot(
        shape_doubt,
        _least_doubt(diagonal),
        0.026 * _over(CLEAN_SUPPORT, evidence.least_support),
        0.5 * _over(TRACE_OF_SUPPORT, evidence.mean_support),
        (0.53 - 0.36 * vouched) * _over(CLEAN_EDGE, sum(edges) / 4),
        _lost_side_doubt(sides, tips),
        0.5 * unseen * _over(bow, USUAL_BOW),
        (0.75 - 0.3 * vouched) * (lines.diagonal / diagonal - 1),
        0.47 * (sides.outline.diagonal / diagonal - 1),
    )
    misshapen = evidence.skew + evidence.pile_up > 0.025
    flaw = "focus" if blur > USUAL_BLUR else "not a square" if misshapen else "contrast"
    return Estimate(
        balanced, log_odds, doubt, flaw, blur=blur, bright=bool(sides.edges.sum() < 0), shape_doubt=shape_doubt
    )


def weigh_cracks(estimate: Estimate, tip_width_px: float) -> Estimate:
    """A crack hides the point of a tip, and draws the lines out along itself by about its own width."""
    hidden = _over(tip_width_px, SHARP_PX) / estimate.outline.diagonal
    return estimate._replace(doubt=math.hypot(estimate.doubt, hidden))


def weigh_fold(fold: Fold, estimate: Estimate) -> Estimate:
    """Move an estimate towards the folded side, as far as that is the surer of the two.

    Ridges that end within a side have faded before the tips, however sharp their ends looked.
    """
    if fold.strength < LEAST_FOLD:
        return estimate
    folded = fold.outline
    gap, bow = folded.diagonal / estimate.outline.diagonal - 1, abs(float(folded.bows[0])) / folded.side
    if folded.bows[0] > 2 * MOST_PILE_UP * folded.side:
        return estimate._replace(log_odds=0, flaw="not a square")
    before = math.hypot(estimate.doubt, 2 * gap) if estimate.by_ridges else estimate.doubt
    own = math.hypot(0.012, 2.4 / folded.diagonal, 0.09 / fold.strength, 0.5 * _over(bow, 0.04), estimate.shape_doubt)
    share = before**2 / (before**2 + own**2)
    doubt = math.hypot(min(own, before), 2 * share * (1 - share) * gap)
    return estimate._replace(outline=estimate.outline.scaled(1 + share * gap), doubt=doubt)


def weigh_ridges(ridges: Ridges, sides: Sides, by_sides: Estimate) -> Estimate:
    """Weigh an outline whose vertices are where its ridges end.

    Thin bright lines stand by themselves. A broad star is the shading of four facets, so there must be some trace
    of the sides too. Thin dark lines are cracks, unless faint sides meet just where they end.
    """
    diagonal, skew = ridges.outline.diagonal, ridges.outline.skew
    # Grooves can clutter two ends of a bare cross. On dark facets, two cluttered ends are not yet the tips.
    bare = ridges.pinned and sides.edges.sum() < SHOWING_EDGE
    clarity, clutter = ridges.clarity.tolist(), sorted(ridges.clutter.tolist())[1 if bare else 2]
    shading = sorted((sides.edges * np.sign(sides.edges.sum())).tolist())
    agree = 0.8 < by_sides.outline.diagonal / diagonal < 1.25
    shaded = min(_over((shading[0] + shading[1]) / 2, 0), 0.26) if agree else 0
    sides_odds = min(max(by_sides.log_odds, -10), 3) if agree else -10
    sides_show = sides_odds > -2 and by_sides.doubt < GROSS_ERROR and np.abs(sides.edges).mean() > SHOWING_EDGE
    meet = diagonal > 2 * RESOLVED_PX and abs(by_sides.outline.diagonal / diagonal - 1) < USUAL_SKEW
    confirmed = meet and by_sides.log_odds > 2 * SURE_ODDS
    shows_facets = max(ramp(ridges.root, *STAR_ROOT), ramp(sum(shading) / 4, *STAR_EDGE))
    crack_like = 0 if confirmed else 1 - ridges.breadth * shows_facets
    fade = min(_over(ridges.fade, 3 / diagonal), 1)
    log_odds = (
        18 * sum(clarity) / 4
        + 12 * shaded
        + 0.35 * ridges.breadth * sides_odds
        - 12 * fade
        - 30 * skew
        - 2 * min(clutter, 2)
        - (4 * _over(math.log(100 / diagonal), 0) if ridges.bright else 20 * crack_like)
        - 4.3
    )
    # A thin ridge that fades may run on unseen.
    unseen = UNSEEN_RIDGE * ramp(ridges.taper, *TAPER) if ridges.bright else 0
    line_doubt, star_doubt = math.hypot(0.008, 0.14 * fade), math.hypot(STAR_DOUBT, 0.05 * fade)
    doubt = math.hypot(
        line_doubt + ridges.breadth * (star_doubt - line_doubt),
        math.hypot(0.55, 2 * ridges.error_px) / diagonal,
        (0.025 if ridges.pinned else 0.05 - 0.025 * ridges.breadth) * clutter,
        0.4 * _over(clutter, QUIET_PAST_LINE if ridges.bright else QUIET_PAST_STAR),
        1.2 * unseen,
        2.5 * _over(skew, MOST_SKEW),
        0.2 * _over(CLEAR_ARM, min(clarity)),
        0.15 * _over(max(clarity) - min(clarity), UNEVEN_ARMS),
        0 if ridges.pinned or not agree else 2 * _over(by_sides.blur, STAR_BLUR),
        0.3 * _over(ROOTED_LINE if ridges.pinned else ROOTED_STAR, ridges.root),
        (1 - ridges.breadth) * (0.05 if sides_show and not confirmed else _over(skew, 0.02)),
    )
    flaw = "not a square" if skew > 2 * USUAL_SKEW else "contrast"
    return Estimate(ridges.outline.scaled(1 + unseen), log_odds, min(doubt, WORST_DOUBT), flaw, by_ridges=True)


def weigh_likeness(likeness: Likeness, estimate: Estimate) -> Estimate:
    """Move an estimate towards the picture fitted to it, and trust it more, as far as that picture fits and agrees."""
    fitted, diagonal = likeness.outline, estimate.outline.diagonal
    bow, error = float(fitted.bows[0]) / fitted.side, likeness.error_px / diagonal
    unlike, needles = 0.1 + 0.9 * ramp(likeness.misfit, *TRUE_MISFIT), ramp(-bow, *NEEDLE_SINK)
    # A mark at a tip draws the picture further than it does a robust line, so a poor picture's error counts fivefold.
    share = estimate.doubt**2 / (estimate.doubt**2 + (5 * unlike * error) ** 2)
    outline = Outline(*(old + share * (new - old) for old, new in zip(estimate.outline, fitted, strict=True)))
    doubt = math.hypot(
        _least_doubt(diagonal),
        2.5 * error,
        max(unlike, needles) * (fitted.diagonal / diagonal - 1),
        2.5 * _over(fitted.skew, USUAL_SKEW),
        0.65 * max(unlike, needles, 0.5) * _over(abs(bow), USUAL_BOW),
        0.6 * max(unlike, 0.5) * _over(_over(likeness.blur_px, SHARP_PX) / fitted.side, USUAL_BLUR),
    )
    misshapen = _over(outline.skew, USUAL_SKEW) + _over(bow, MOST_PILE_UP)
    log_odds = SURE_ODDS + 130 * (CLOSE_MISFIT - likeness.misfit) - 200 * misshapen
    log_odds = max(estimate.log_odds, log_odds) if likeness.misfit < CLOSE_MISFIT else estimate.log_odds
    doubt = min(doubt, math.hypot(estimate.doubt, outline.diagonal / diagonal - 1))
    return estimate._replace(outline=outline, log_odds=log_odds, doubt=doubt)


def _lost_side_doubt(sides: Sides, tips: TipLines) -> float:
    """Three sides alone may be the end of any oblong, so the fourth's tips must show by its ridges."""
    if sides.lost is None:
        return 0
    return 0.018 + 0.022 * ramp(tips.support[sides.lost].min(), CLEAN_EDGE, SHOWING_EDGE)


def _least_doubt(diagonal_px: float) -> float:
    """What is left where the edges are perfect: the true shape of a tip, and about half a pixel."""
    return math.hypot(0.008, 0.55 / diagonal_px)


def _over(value: float, limit: float) -> float:
    return max(value - limit, 0.0)
