"""How far to trust a measurement: the odds that it is an indentation at all, and the error of its diagonal.

The log odds are a weighted sum of evidence, and the error is a root sum of squares. The weights were set on real
images, on turned, scaled and spoilt copies of them, and on synthetic ones.
"""

import math
from typing import NamedTuple

import numpy as np

from lineglass.hardness.indentation import Indentation
from lineglass.hardness.likeness import Likeness
from lineglass.hardness.outline import Band
from lineglass.hardness.ridges import RESOLVED_PX, Ridges
from lineglass.hardness.shapes import Outline
from lineglass.hardness.sides import Sides
from lineglass.hardness.vertices import TipLines

SURE_ODDS = 2.5
"""The log odds from which a measurement may be `ok`."""
MOST_DOUBT = 0.033
"""The widest 95% interval of an `ok` diagonal, as a share of it."""
SETTLED_DOUBT = 0.025
"""Sides that do better than this need no second opinion from the ridges."""
STAR_DOUBT = 0.024
"""The least doubt of a broad star, whose ends are soft."""
GROSS_ERROR = 0.05
"""A diagonal this far out moves HV by 10%."""
LEAST_DIAGONAL_PX = 26

# What real indentations stay within, as shares of their size.
USUAL_SKEW = 0.03
MOST_SKEW = 0.06
"""That of diagonals which differ by 12%. Clean sides further from square, with no ridges, are something else."""
USUAL_PILE_UP = 0.03
MOST_PILE_UP = 0.08
"""A disc has 0.2."""
USUAL_BOW = 0.05
USUAL_BLUR = 0.01
SHARP_PX = 1.5
"""The blur of a well-focused image, which does not count."""

# Evidence at which a feature stops adding doubt.
CLEAN_SUPPORT = 0.55
SHARP_SUPPORT = 0.45
TRACE_OF_SUPPORT = 0.32
CLEAN_EDGE = 0.3
CLEAN_CUT_EDGE = 0.36
SHOWING_EDGE = 0.22
STEP_GAP = 0.3
CLEAR_ARM = 0.45
ROOTED = 0.42
QUIET_PAST_LINE = 0.5
QUIET_PAST_STAR = 0.62
"""Clutter beyond a ridge's end. More than this is the rest of the indentation, and the end is no tip."""
CLOSE_MISFIT = 0.055
"""A picture of an indentation that fits better than this is evidence enough of one."""
ENDLESS = 1.4
"""Thin lines that run this far past four clean sides are a reticle or cracks, and say nothing of the tips."""


class Estimate(NamedTuple):
    outline: Outline
    log_odds: float
    doubt: float
    """Half-width of the mean diagonal's 95% interval, as a share of it."""
    flaw: str
    """The likeliest cause, should it need review."""
    whole: bool = True

    @property
    def sure(self) -> bool:
        return self.whole and self.log_odds >= SURE_ODDS and self.doubt <= MOST_DOUBT

    @property
    def settled(self) -> bool:
        return self.sure and self.doubt <= SETTLED_DOUBT

    @property
    def credible(self) -> bool:
        """Whether it is surely an indentation of about this size, if not closely enough to be `ok`."""
        return self.log_odds >= SURE_ODDS and self.doubt <= 2 * MOST_DOUBT

    def report(self) -> Indentation:
        present = 1 / (1 + math.exp(min(-self.log_odds, 50)))
        not_gross = math.erf(GROSS_ERROR / (self.doubt / 1.96) / math.sqrt(2))
        first, second = self.outline.diagonals
        return Indentation(
            status="ok" if self.sure else "review",
            reason=None if self.sure else self.flaw,
            vertices=self.outline.vertices.round(3).tolist(),
            diagonals_px=(round(first, 3), round(second, 3)),
            uncertainty_px=round(self.doubt * self.outline.diagonal, 2),
            confidence=round(present * not_gross * self.whole, 3),
            whole=self.whole,
        )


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


def weigh_sides(outline: Outline, sides: Sides, band: Band, tips: TipLines, ridges: Ridges) -> Estimate:
    """Weigh an outline whose vertices are where its sides meet."""
    evidence = gather_evidence(outline, sides, band, tips, ridges)
    log_odds = sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True))
    side, diagonal = outline.side, outline.diagonal
    edges, bows = sorted(np.abs(sides.edges).tolist()), (outline.bows / side).tolist()
    placed_by_ridges = tips.support[np.abs(sides.edges).argmin()].min() > CLEAN_SUPPORT
    blur = _over(band.blur_px(), SHARP_PX) / side
    # Bright ridges stop at the tips. Where they run on, the sides were found too far in.
    clear_cross = ridges.bright and ridges.clarity.min() > 0.6 and ridges.clutter.max() < 1.2
    overrun = ridges.outline.diagonal / diagonal
    reticle = overrun > ENDLESS and ridges.breadth < 0.5 and sides.edges.min() > CLEAN_EDGE
    # Bowed sides meet at a slant, which matters less where each is seen clearly right up to the tip.
    unseen = float(np.interp(evidence.least_support, (TRACE_OF_SUPPORT, SHARP_SUPPORT), (1, 0.5)))
    doubt = math.hypot(
        _least_doubt(diagonal),
        4.2 * float(tips.scatter_px.sum()) / 8 / side,
        0.015 * _over(CLEAN_SUPPORT, evidence.least_support),
        0.045 * _over(CLEAN_SUPPORT, evidence.mean_support),
        0.2 * _over(TRACE_OF_SUPPORT, evidence.mean_support),
        0.17 * _over(CLEAN_EDGE, edges[1] if placed_by_ridges else edges[0]),
        0.65 * unseen * _over(sum(map(abs, bows)) / 4, USUAL_BOW),
        2.5 * _over(outline.skew, MOST_SKEW) if edges[0] > CLEAN_EDGE and evidence.clarity < CLEAR_ARM else 0,
        0.6 * _over(blur, USUAL_BLUR),
        0.7 * _over(abs(diagonal - sides.outline.diagonal), 0.5 + 0.012 * diagonal) / diagonal,
        0.25 * unseen * _over(-sum(bows) / 4, 0),
        _over(overrun, 1.06) if clear_cross and not reticle else 0,
    )
    misshapen = evidence.skew + evidence.pile_up > 0.025
    flaw = "focus" if blur > USUAL_BLUR else "not a square" if misshapen else "contrast"
    return Estimate(outline, log_odds, doubt, flaw)


def weigh_ridges(ridges: Ridges, sides: Sides, by_sides: Estimate) -> Estimate:
    """Weigh an outline whose vertices are where its ridges end.

    Thin bright lines stand by themselves. A broad star is the shading of four facets, so there must be some trace
    of the sides too. Thin dark lines are cracks, unless faint sides meet just where they end.
    """
    diagonal, skew = ridges.outline.diagonal, ridges.outline.skew
    clarity, clutter = ridges.clarity.tolist(), sorted(ridges.clutter.tolist())[2]
    shading = sorted((sides.edges * np.sign(sides.edges.sum())).tolist())
    agree = 0.8 < by_sides.outline.diagonal / diagonal < 1.25
    shaded = min(_over((shading[0] + shading[1]) / 2, 0), 0.2) if agree else 0
    sides_odds = min(max(by_sides.log_odds, -10), 3) if agree else -10
    sides_show = sides_odds > -2 and by_sides.doubt < GROSS_ERROR and np.abs(sides.edges).mean() > SHOWING_EDGE
    meet = diagonal > 2 * RESOLVED_PX and abs(by_sides.outline.diagonal / diagonal - 1) < USUAL_SKEW
    confirmed = meet and by_sides.log_odds > 2 * SURE_ODDS
    crack_like = 0 if confirmed else 1 - ridges.breadth
    fade = min(_over(ridges.fade, 3 / diagonal), 1)
    log_odds = (
        18 * sum(clarity) / 4
        + 12 * shaded
        + 0.35 * ridges.breadth * sides_odds
        - 12 * fade
        - 30 * skew
        - 2 * min(clutter, 2)
        - (4 * _over(math.log(100 / diagonal), 0) if ridges.bright else 20 * crack_like)
        - (20 if _is_drawn(ridges) else 0)
        - 4.3
    )
    # A thin ridge that fades may run on unseen.
    line_doubt, star_doubt = math.hypot(0.008, 0.14 * fade), math.hypot(STAR_DOUBT, 0.05 * fade)
    doubt = math.hypot(
        line_doubt + ridges.breadth * (star_doubt - line_doubt),
        1.0 / diagonal,
        (0.05 - 0.025 * ridges.breadth) * clutter,
        0.4 * _over(clutter, QUIET_PAST_LINE if ridges.bright else QUIET_PAST_STAR),
        0.2 * _over(CLEAR_ARM, min(clarity)),
        0.3 * _over(ROOTED, ridges.root),
        (1 - ridges.breadth) * (0.05 if sides_show and not confirmed else _over(skew, 0.02)),
    )
    return Estimate(ridges.outline, log_odds, min(doubt, 0.3), "not a square" if skew > 2 * USUAL_SKEW else "contrast")


def weigh_likeness(likeness: Likeness, estimate: Estimate) -> Estimate:
    """Move an estimate towards the picture fitted to it, and trust it more, as far as that picture fits and agrees."""
    fitted, diagonal = likeness.outline, estimate.outline.diagonal
    bow, error = float(fitted.bows[0]) / fitted.side, likeness.error_px / diagonal
    # A mark at a tip draws the picture further than it does a robust line, so the picture's error counts fivefold.
    share = estimate.doubt**2 / (estimate.doubt**2 + (5 * error) ** 2)
    outline = Outline(*(old + share * (new - old) for old, new in zip(estimate.outline, fitted, strict=True)))
    unlike = min(25 * likeness.misfit, 1)
    doubt = math.hypot(
        _least_doubt(diagonal),
        2.5 * error,
        unlike * abs(fitted.diagonal / diagonal - 1),
        _over(fitted.skew, USUAL_SKEW),
        0.65 * max(unlike, 0.5) * _over(abs(bow), USUAL_BOW),
        0.6 * _over(_over(likeness.blur_px, SHARP_PX) / fitted.side, USUAL_BLUR),
    )
    misshapen = _over(outline.skew, USUAL_SKEW) + _over(bow, MOST_PILE_UP)
    log_odds = SURE_ODDS + 130 * (CLOSE_MISFIT - likeness.misfit) - 200 * misshapen
    log_odds = max(estimate.log_odds, log_odds) if likeness.misfit < CLOSE_MISFIT else estimate.log_odds
    return estimate._replace(outline=outline, log_odds=log_odds, doubt=min(doubt, estimate.doubt))


def _is_drawn(ridges: Ridges) -> bool:
    """Whether a cross is a cursor burnt into the image: even, exact, and along the rows and columns of pixels."""
    off_axis = abs(math.sin(2 * ridges.outline.square().angle)) / 2
    return off_axis < 0.005 and ridges.outline.skew < 0.01 and abs(ridges.root - 1) < 0.05


def better(by_sides: Estimate, by_ridges: Estimate) -> Estimate:
    """Choose between two estimates of one indentation."""
    if by_sides.settled or (by_sides.sure and by_ridges.doubt >= STAR_DOUBT):
        return by_sides
    return max(by_sides, by_ridges, key=lambda one: (one.sure, min(one.log_odds, -SURE_ODDS), -one.doubt))


def framed(estimate: Estimate, sides: Sides, size: tuple[int, int]) -> Estimate:
    """Mark an estimate that the frame cuts or may cut, and one too small to measure."""
    margin = estimate.outline.margin(size)
    # A side that the frame hides leaves some doubt but can be far out, so the clearance grows faster than the doubt.
    if margin < 1 + estimate.outline.diagonal * 80 * min(estimate.doubt, MOST_DOUBT) ** 2:
        # Most of the evidence is out of sight, so one clean corner is enough to mention it.
        clean = np.abs(sides.edges) > CLEAN_CUT_EDGE
        shows = margin < 0 and (clean & np.roll(clean, 1)).any()
        log_odds = max(estimate.log_odds, 0) if shows else estimate.log_odds
        return estimate._replace(whole=False, flaw="cut off", log_odds=log_odds)
    if estimate.outline.diagonal < LEAST_DIAGONAL_PX:
        return estimate._replace(log_odds=min(estimate.log_odds, -1), flaw="too small")
    return estimate


def _least_doubt(diagonal_px: float) -> float:
    """What is left where the edges are perfect: the true shape of a tip, and about half a pixel."""
    return math.hypot(0.008, 0.55 / diagonal_px)


def _over(value: float, limit: float) -> float:
    return max(value - limit, 0.0)
