"""How far to trust a measurement: the odds that it is an indentation at all, and the error of its diagonal.

The odds are a logistic score, and the error is a sum of squares. Their weights were set on real images, on turned
and scaled copies of them, and on synthetic ones.
"""

import math
from typing import NamedTuple

import numpy as np

from lineglass.hardness.indentation import Indentation
from lineglass.hardness.outline import Band
from lineglass.hardness.ridges import Ridges
from lineglass.hardness.shapes import Outline
from lineglass.hardness.sides import Sides
from lineglass.hardness.vertices import TipLines

SURE_ODDS = 2.5
"""The log odds from which a measurement may be `ok`."""
MOST_DOUBT = 0.033
"""The widest 95% interval of an `ok` diagonal, as a share of it. At 5%, HV is 10% out."""
SETTLED_DOUBT = 0.025
LEAST_DIAGONAL_PX = 26

# What real indentations stay within, as shares.
USUAL_SKEW = 0.03
USUAL_BOW = 0.04
MOST_BOW = 0.065
MOST_BLUR = 0.02
CLEAN_SUPPORT = 0.55
CLEAN_EDGE = 0.3
QUIET = 0.62
"""The most clutter beyond a ridge's end with which that end is still the tip."""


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
        """So sure that no second opinion is needed."""
        return self.sure and self.doubt <= SETTLED_DOUBT

    def report(self) -> Indentation:
        present = 1 / (1 + math.exp(min(-self.log_odds, 50)))
        within_5_percent = math.erf(0.05 / (self.doubt / 1.96) / math.sqrt(2))
        return Indentation(
            status="ok" if self.sure else "review",
            reason=None if self.sure else self.flaw,
            vertices=self.outline.vertices.round(2).tolist(),
            diagonals_px=(round(self.outline.diagonals[0], 2), round(self.outline.diagonals[1], 2)),
            uncertainty_px=round(self.doubt * self.outline.diagonal, 2),
            confidence=round(present * within_5_percent * self.whole, 3),
            whole=self.whole,
        )


def weigh_sides(outline: Outline, sides: Sides, band: Band, tips: TipLines, ridges: Ridges) -> Estimate:
    """Weigh an outline whose vertices are where its sides meet."""
    side, diagonal = outline.side, outline.diagonal
    edges, clarity = sorted(np.abs(sides.edges).tolist()), sorted(ridges.clarity.tolist())
    support = tips.support.ravel().tolist()
    scatter, bow = float(tips.scatter_px.sum()) / 8 / side, float(np.abs(outline.bows).sum()) / 4 / side
    misshapen = 67 * _over(outline.skew, USUAL_SKEW) + 30 * _over(bow, USUAL_BOW)
    # A scale bar's label is a small bright square too.
    like_a_label = _over(math.log(300 / diagonal), 0) if sides.edges.sum() < 0 else 0
    log_odds = (
        30 * (edges[0] + edges[1]) / 2
        + 23 * min((clarity[0] + clarity[1]) / 2, 0.7)
        + 4 * min(support)
        + 0.7 * _over(math.log(diagonal / 200), 0)
        - 430 * scatter
        - misshapen
        - 2.2 * like_a_label
        - 12.5
    )
    # Bright ridges stop at the tips. Where they run on, the sides were found too far in.
    clear_cross = ridges.bright and clarity[0] > 0.6 and ridges.clutter.max() < QUIET
    overrun = _over(ridges.outline.diagonal / diagonal, 1.05) if clear_cross else 0
    doubt = math.hypot(
        0.008,
        0.3 / diagonal,
        3.2 * scatter,
        0.02 * _over(CLEAN_SUPPORT, min(support)),
        0.085 * _over(CLEAN_SUPPORT, sum(support) / 8),
        0.08 * _over(CLEAN_EDGE, edges[0]),
        0.6 * _over(bow, MOST_BOW),
        overrun,
    )
    flaw = "focus" if band.blur_px() > max(MOST_BLUR * side, 2) else "not a square" if misshapen > 2 else "contrast"
    return Estimate(outline, log_odds, doubt, flaw)


def weigh_ridges(ridges: Ridges, sides: Sides) -> Estimate:
    """Weigh an outline whose vertices are where its ridges end."""
    diagonal, skew = ridges.outline.diagonal, ridges.outline.skew
    clarity, clutter = ridges.clarity.tolist(), sorted(ridges.clutter.tolist())[2]
    shading = sorted((sides.edges * np.sign(sides.edges.sum())).tolist())
    log_odds = (
        13 * sum(clarity) / 4
        + 3 * min(clarity)
        + 15 * min(_over((shading[0] + shading[1]) / 2, 0), 0.2)
        - 5 * min(clutter, 2)
        - 60 * skew
        - 4 * min(ridges.fade, 1)
        - 5 * _over(math.log(100 / diagonal), 0)
        - 3.5
    )
    # A bright ridge that fades may run on unseen. A dark star is the facets' shading, and soft by nature.
    fade = _over(ridges.fade, 6 / diagonal)
    softness = math.hypot(0.008, 0.14 * fade) if ridges.bright else math.hypot(0.022, 0.05 * fade)
    doubt = math.hypot(softness, 0.6 / diagonal, 0.025 * clutter, 0.4 * _over(clutter, QUIET))
    return Estimate(ridges.outline, log_odds, min(doubt, 0.3), "not a square" if skew > 2 * USUAL_SKEW else "contrast")


def better(by_sides: Estimate, by_ridges: Estimate) -> Estimate:
    """Of two estimates from one start, the sides' if it is sure. Where they agree, each vouches for the other."""
    if by_sides.settled or (by_sides.sure and not by_ridges.sure):
        return by_sides
    ratio = by_ridges.outline.diagonal / by_sides.outline.diagonal
    if 0.85 < ratio < 1.18 and by_ridges.log_odds > 0:
        closer = by_ridges if by_ridges.doubt < by_sides.doubt else by_sides
        return closer._replace(log_odds=max(by_sides.log_odds, by_ridges.log_odds))
    return by_ridges if by_ridges.log_odds > by_sides.log_odds else by_sides


def framed(estimate: Estimate, size: tuple[int, int]) -> Estimate:
    """Mark an estimate that the frame cuts, or may cut, and one too small to measure."""
    if estimate.outline.margin(size) < 1 + estimate.outline.diagonal * min(estimate.doubt, MOST_DOUBT) / 2:
        return estimate._replace(whole=False, flaw="cut off")
    if estimate.outline.diagonal < LEAST_DIAGONAL_PX:
        return estimate._replace(log_odds=min(estimate.log_odds, -1), flaw="too small")
    return estimate


def _over(value: float, limit: float) -> float:
    return max(value - limit, 0.0)
