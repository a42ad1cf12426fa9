"""One estimate of an indentation: when it is sure, which of two is better, and how it is reported."""

import math
from typing import NamedTuple

import numpy as np

from lineglass.hardness.indentation import Indentation
from lineglass.hardness.shapes import Outline
from lineglass.hardness.sides import Sides

SURE_ODDS = 2.5
"""The log odds from which a measurement may be `ok`."""
MOST_DOUBT = 0.033
"""The widest 95% interval of an `ok` diagonal, as a share of it."""
SETTLED_DOUBT = 0.025
"""Sides that do better than this need no second opinion from the ridges."""
STAR_DOUBT = 0.024
"""The least doubt of a broad star, whose ends are soft."""
WORST_DOUBT = 0.3
"""That of a mere guess."""
GROSS_ERROR = 0.05
"""A diagonal this far out moves HV by 10%."""
LEAST_DIAGONAL_PX = 26
CLEAN_CUT_EDGE = 0.36
"""The evidence of a clean side, on an indentation that the frame cuts."""


class Estimate(NamedTuple):
    outline: Outline
    log_odds: float
    doubt: float
    """Half-width of the mean diagonal's 95% interval, as a share of it."""
    flaw: str
    """The likeliest cause, should it need review."""
    whole: bool = True
    by_ridges: bool = False
    blur: float = 0
    """Of its sides, beyond that of a well-focused image, as a share of their length."""
    bright: bool = False
    """Whether its sides are mostly brighter within than without."""
    shape_doubt: float = 0
    """The part of the doubt that clearer edges would not remove."""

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

    @property
    def not_gross(self) -> float:
        """The chance that its diagonal is within `GROSS_ERROR`, if it is an indentation."""
        return math.erf(GROSS_ERROR / (self.doubt / 1.96) / math.sqrt(2))

    def report(self) -> Indentation:
        present = 1 / (1 + math.exp(min(-self.log_odds, 50)))
        first, second = self.outline.diagonals
        return Indentation(
            status="ok" if self.sure else "review",
            reason=None if self.sure else self.flaw,
            vertices=self.outline.vertices.round(3).tolist(),
            diagonals_px=(round(first, 3), round(second, 3)),
            uncertainty_px=round(self.doubt * self.outline.diagonal, 2),
            confidence=round(present * self.not_gross * self.whole, 3),
            whole=self.whole,
        )


def better(by_sides: Estimate, by_ridges: Estimate) -> Estimate:
    """Choose between two estimates of one indentation."""
    if by_sides.settled or (by_sides.sure and by_ridges.doubt >= STAR_DOUBT):
        return by_sides
    return max(by_sides, by_ridges, key=lambda one: (one.sure, one.credible, min(one.log_odds, -SURE_ODDS), -one.doubt))


def framed(estimate: Estimate, sides: Sides, size: tuple[int, int]) -> Estimate:
    """Mark an estimate that the frame cuts or may cut, and one too small to measure."""
    margin = estimate.outline.margin(size)
    # A side that the frame hides leaves some doubt but can be far out, so the clearance grows faster than the doubt.
    if margin < 1 + estimate.outline.diagonal * 55 * min(estimate.doubt, MOST_DOUBT) ** 2:
        # Most of the evidence is out of sight, so one clean corner is enough to mention it.
        clean = np.abs(sides.edges) > CLEAN_CUT_EDGE
        shows = margin < 0 and (clean & np.roll(clean, 1)).any()
        log_odds = max(estimate.log_odds, 0) if shows else estimate.log_odds
        return estimate._replace(whole=False, flaw="cut off", log_odds=log_odds)
    if estimate.outline.diagonal < LEAST_DIAGONAL_PX:
        return estimate._replace(log_odds=min(estimate.log_odds, -1), flaw="too small")
    return estimate
