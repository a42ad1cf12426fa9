"""Decide which starts are worth measuring, and which of the estimates to report in what order."""

import math
from collections.abc import Callable
from typing import NamedTuple

from lineglass.hardness.centre import central_mark
from lineglass.hardness.estimate import SURE_ODDS, WORST_DOUBT, Estimate
from lineglass.hardness.pyramid import Pyramid
from lineglass.hardness.shapes import Square
from lineglass.hardness.stages import from_cross, from_picture, from_square
from lineglass.hardness.starts import FINE_DIAGONAL_PX, STRONG_SCORE, Start, Starts, turn_blob

LISTED_ODDS = 0.0
"""The log odds from which a doubtful estimate is reported beside others."""
PROPOSED_ODDS = -3.0
"""The log odds from which the best estimate is proposed, where there is no other or none so central."""
ALIKE = 1.7
"""Indentations in one frame seldom differ in size by more than this factor."""
RIM = 1.4
"""What lies within this many times a measured indentation's outline is a part of it, or of its pile-up."""
GLARE_SCALES, PAST_GLARE = (1.35, 1.8, 2.4), 1.2
"""The sizes tried around a bright square, and that from which a dark one is the indentation."""
NEIGHBOUR_SCORE = 0.42
"""A start that is like a sure indentation in size is tried from this score, wherever it lies."""
STRANGER_SCORE, COMPANY_SCORE = 0.7, 0.45
"""Any start is tried from the first score, and from the second in a frame known to hold several indentations."""
MOST_STRONG_MISSES = 8
LARGE_PX = 200
"""Grains and grooves make many small starts, so those with a longer diagonal get a turn of their own."""


class _Kind(NamedTuple):
    measure: Callable[[Pyramid, Square], Estimate | None]
    most_misses: int
    """How many weak starts may come to nothing; half as many once there is a sure indentation."""
    size_spread: float
    """Starts at one place whose sizes are within this factor lead to the same estimate."""
    strong_score: float
    stranger_score: float = STRANGER_SCORE


SQUARES = _Kind(from_square, most_misses=5, size_spread=1.3, strong_score=STRONG_SCORE)
LARGE_SQUARES = SQUARES._replace(most_misses=2, strong_score=math.inf)
CROSSES = _Kind(from_cross, most_misses=2, size_spread=3, strong_score=STRONG_SCORE)
STARS = _Kind(lambda pyramid, blob: from_cross(pyramid, turn_blob(pyramid, blob)), 3, 3, math.inf)
PATCHES = _Kind(lambda pyramid, blob: from_square(pyramid, turn_blob(pyramid, blob)), 4, 3, math.inf)
SPECKS = SQUARES._replace(most_misses=4, stranger_score=0.55)
PICTURES = _Kind(from_picture, 2, 1.3, math.inf)


class Search:
    """The estimates of one image so far."""

    def __init__(self, pyramid: Pyramid) -> None:
        self._pyramid = pyramid
        self._estimates: list[Estimate] = []
        self._sure: list[Square] = []
        self._cut: list[Square] = []

    def follow(self, starts: Starts) -> None:
        tried = self._follow(starts.squares, SQUARES)
        if self._sure and any(estimate.settled and not estimate.by_ridges for estimate in self._estimates):
            # Neighbours will show their sides too, so the other kinds matter only as the one under test.
            nearest = self._nearest()[0]
            starts = Starts(*([one for one in kind if self._off_centre(*one.square[:2]) < nearest] for kind in starts))
        self._follow(starts.crosses, CROSSES)
        self._follow(starts.blobs, STARS)
        if not self._sure:
            self._follow(starts.blobs, PATCHES)
        if not self._sure:
            large = [one for one in starts.squares if 2 * one.square.radius > LARGE_PX and one.square not in tried]
            self._follow(large, LARGE_SQUARES)

    def follow_specks(self, starts: list[Start]) -> None:
        """These are both blobs and squares, so they need less of a score than other strangers."""
        self._follow(starts, SPECKS)

    def picture_small_ones(self, starts: list[Start]) -> None:
        """The last resort, where nothing has been measured."""
        if not self._sure:
            self._follow(starts, PICTURES)

    def reach_for_small_ones(self) -> float:
        """How far from the centre the finest level needs searching.

        Beside a single larger indentation, a small one matters only where it would be the one under test.
        """
        if len(self._sure) != 1 or 2 * self._sure[0].radius < FINE_DIAGONAL_PX:
            return math.inf
        return self._nearest()[0]

    def look_past_glare(self) -> None:
        """A bright square may be only the glare in a dark indentation, so larger ones are tried around it."""
        bright = [one for one in self._estimates if one.credible and one.bright]
        if not bright:
            return
        glare = min(bright, key=lambda one: self._off_centre(*one.outline.centre))
        square = glare.outline.square()
        for scale in GLARE_SCALES:
            around = from_square(self._pyramid, square._replace(radius=scale * square.radius))
            if around and not around.bright and around.log_odds >= SURE_ODDS:
                self._add(around)
                return

    def guard_centre(self) -> None:
        """A neighbour must not stand in for a spoilt indentation at the centre, so any mark there is proposed."""
        mark = central_mark(self._pyramid, self._nearest()[1]) if self._sure else None
        if mark:
            self._add(from_square(self._pyramid, mark))
            self._add(Estimate(mark.outline(), PROPOSED_ODDS, WORST_DOUBT, "contrast"))

    def results(self) -> list[Estimate]:
        """One estimate for each indentation: the whole ones first, from the centre outwards."""
        kept: list[Estimate] = []
        likeliest = sorted(self._estimates, key=lambda one: one.log_odds + math.log(one.not_gross), reverse=True)
        rivals = [one for one in likeliest if one.credible and not one.sure]
        for estimate in sorted(likeliest, key=lambda one: not one.sure or any(_refutes(it, one) for it in rivals)):
            if self._is_worth_adding(estimate, kept):
                kept.append(estimate)
        outermost = [one for one in kept if not any(_encloses(other, one) for other in kept)]
        return sorted(outermost, key=lambda one: (not one.whole, self._off_centre(*one.outline.centre)))

    def _follow(self, starts: list[Start], kind: _Kind) -> list[Square]:
        """Return the starts that were tried."""
        tried: list[Square] = []
        misses = 0
        for score, start in starts:
            patience = kind.most_misses // 2 if self._sure else kind.most_misses
            if (score < kind.strong_score and misses >= patience) or not self._may_matter(start, score, kind):
                continue
            if self._is_measured(start) or any(_is_like(start, other, kind.size_spread) for other in tried):
                continue
            tried.append(start)
            misses += not self._add(kind.measure(self._pyramid, start))
            if misses >= MOST_STRONG_MISSES:
                break
        return tried

    def _add(self, estimate: Estimate | None) -> bool:
        """Keep an estimate, and say whether it is a new sure indentation."""
        if estimate is None:
            return False
        self._estimates.append(estimate)
        square = estimate.outline.square()
        if not estimate.whole and estimate.log_odds > SURE_ODDS:
            self._cut.append(square)
        if not estimate.sure or self._is_measured(square):
            return False
        self._sure.append(square)
        return True

    def _is_measured(self, square: Square) -> bool:
        known = self._sure + self._cut
        return any(found.holds(square.x, square.y, RIM) and square.radius < ALIKE * found.radius for found in known)

    def _may_matter(self, start: Square, score: float, kind: _Kind) -> bool:
        """Whether a start could be the indentation under test, or a neighbour."""
        if not self._sure or score > (kind.stranger_score if len(self._sure) == 1 else COMPANY_SCORE):
            return True
        distance, first = self._nearest()
        ratio = start.radius / first.radius
        if ratio > ALIKE and start.holds(first.x, first.y, 1 / ALIKE**2) and score > COMPANY_SCORE:
            return True  # The first may be only the glare at this one's apex.
        if self._off_centre(start.x, start.y) < distance:
            return ratio > 1 / ALIKE**2 or score > NEIGHBOUR_SCORE
        return score > NEIGHBOUR_SCORE and 0.75 < ratio < 1 / 0.75

    def _is_worth_adding(self, estimate: Estimate, kept: list[Estimate]) -> bool:
        """A mere trace of an indentation at the centre is enough to keep a far neighbour from standing in for it."""
        if not kept:
            return estimate.log_odds >= PROPOSED_ODDS
        alike = 1 / ALIKE < estimate.outline.diagonal / kept[0].outline.diagonal < ALIKE
        distance = self._off_centre(*estimate.outline.centre)
        central = all(2 * distance < self._off_centre(*other.outline.centre) for other in kept)
        if estimate.log_odds < (SURE_ODDS if not alike else PROPOSED_ODDS if central else LISTED_ODDS):
            return False
        if estimate.by_ridges and not estimate.credible:
            return False  # Scratches and grains make many a faint cross.
        if not estimate.credible and any(other.sure and _pierces(estimate, other) for other in kept):
            return False  # It has borrowed a side of that indentation.
        return all(_encloses(estimate, other) or not _overlap(estimate, other) for other in kept)

    def _nearest(self) -> tuple[float, Square]:
        """The sure indentation nearest to the centre, and its distance."""
        return min((self._off_centre(found.x, found.y), found) for found in self._sure)

    def _off_centre(self, x: float, y: float) -> float:
        width, height = self._pyramid.size
        return math.hypot(x - (width - 1) / 2, y - (height - 1) / 2)


def _is_like(one: Square, other: Square, size_spread: float) -> bool:
    near = math.hypot(one.x - other.x, one.y - other.y) < 0.6 * other.radius
    return near and 1 / size_spread < one.radius / other.radius < size_spread


def _overlap(one: Estimate, other: Estimate) -> bool:
    first, second = one.outline.square(), other.outline.square()
    return first.holds(second.x, second.y) or second.holds(first.x, first.y)


def _pierces(one: Estimate, other: Estimate) -> bool:
    square = other.outline.square()
    return any(square.holds(x, y) for x, y in one.outline.vertices)


def _refutes(rival: Estimate, estimate: Estimate) -> bool:
    """Whether `rival` is likelier, in the same place and of quite another size."""
    unlike = abs(rival.outline.diagonal / estimate.outline.diagonal - 1) > rival.doubt + estimate.doubt
    return rival.log_odds > estimate.log_odds and unlike and _overlap(rival, estimate)


def _encloses(outer: Estimate, inner: Estimate) -> bool:
    """Whether `inner` is only a part of `outer`, such as the glare at its apex."""
    if outer.by_ridges and not inner.bright and inner.log_odds > outer.log_odds:
        return False  # Those arms are its cracks.
    least = PAST_GLARE if inner.bright and not outer.bright else ALIKE
    larger = outer.outline.diagonal > least * inner.outline.diagonal
    return larger and outer.log_odds >= SURE_ODDS and _overlap(outer, inner)
