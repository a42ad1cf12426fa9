"""Follow the four ridges from the apex to their ends.

A ridge may be a bright line, a dark one, or one within the other. So each arm's cross-section is learnt from its
middle part, and the arm ends where that cross-section stops.
"""

import math
from typing import NamedTuple

import numpy as np

from lineglass.compiled import kernel
from lineglass.hardness.crests import pin_ends
from lineglass.hardness.hough import slope_filter, soften, vote
from lineglass.hardness.pyramid import Floats, Pyramid, Samples
from lineglass.hardness.shapes import Outline, Square

ARM = 48
"""Columns from the apex to the expected tip. Samples across an arm lie a column apart."""
COLUMNS = 72
LEARNT_FROM, LEARNT_TO = 13, 39
"""The columns that give the cross-section: clear of the glare at the apex, and of the sides near the tip."""
ROOT_TO = 21
"""Those of them that count as near the apex."""
REACH = 18
SEEN = 13
"""The cross-section is sought within this many samples of the expected course."""
HALF_WIDTH = 7
SECTION = 2 * HALF_WIDTH + 1
WINDOW = np.exp(-0.5 * (np.arange(-HALF_WIDTH, HALF_WIDTH + 1) / 4.5) ** 2)
SHARP_SIGMA, SMOOTH_SIGMA = 1.3, 2.2
"""Of the slope across an arm. The first tells ridges from other marks better, and the second finds steadier ends."""
STIFFNESS = 1.5

TILT_STEP = 1 / 32
TILTS = np.arange(-5, 6)
POSE_COST = 0.003
"""The share of its score that a cross loses for each squared step of tilt or offset."""
COURSES = np.round(np.outer(TILTS * TILT_STEP, np.arange(LEARNT_FROM, LEARNT_TO) + 0.5)).astype(np.int64)

LAST_TRACE = 0.25
"""The share of an arm's middle strength at which it has gone."""
END_LEVEL = 0.55
"""The share of its last strength at which the tip lies."""
SKIRT = 4
THIN, BROAD = 0.36, 0.56
"""How much of a cross-section lies `SKIRT` samples or more from its middle."""
BLURRED_PX, RESOLVED_PX = 25, 45
"""Arms as short as the first look broad from blur alone."""
BLURRED_STAR_PX = 75
"""Bright arms that look broad may be blurred thin ones up to this length."""
ARM_SLACK = 5
"""How many columns one arm may end from the mean of the four."""

NEAR_SCALES = (0.96, 1.04)
MOST_TRACES = 9
SETTLED = 0.012
"""The change, in half diagonals, at which tracing stops. It loosens over the first few traces."""
LEAST_CLARITY = 0.3
CLEAR_CROSS = 0.55
"""The clarity of its weakest arm from which a cross is trusted for its place and angle."""
ROUND = 0.8
"""The share of its clarity that a true cross never keeps when it is turned."""
LEAST_RADIUS_PX = 10


class Ridges(NamedTuple):
    outline: Outline
    """Through the ends of the arms."""
    fade: float
    """Over what share of their length the arms fade out."""
    breadth: float
    """From 0 for thin lines to 1 for a broad star."""
    root: float
    """The arms' strength near the apex, against their middles'. The corners of a blurred square have none there."""
    taper: float
    """Their strength just short of their ends, against that near the apex."""
    bright: bool
    """Whether they are brighter than what lies beside them."""
    clarity: Floats
    """From 0 to 1, for each arm: how much of the slope along it its cross-section explains."""
    clutter: Floats
    """The slopes beyond each arm's end, against those of its cross-section."""
    error_px: float = 0
    """The standard error of the mean diagonal, where the ends of thin crests have been pinned."""

    @property
    def pinned(self) -> bool:
        return self.error_px > 0

    @property
    def clear(self) -> bool:
        """Whether they are four bright arms, plain enough to vouch for the place and angle of a square."""
        return self.bright and self.clarity.min() > CLEAR_CROSS

    @property
    def lined(self) -> bool:
        """Whether they are as plain, and either bright or thin. A broad dark star is the facets' shade, not ridges."""
        return self.clear or (self.breadth < 0.5 and self.clarity.min() > CLEAR_CROSS)


def trace_ridges(pyramid: Pyramid, guess: Square, settling: bool = False) -> Ridges:
    """Follow arms that run roughly from the centre of `guess` to its vertices.

    A `settling` trace is there to find their ends, and any other to judge them.
    """
    centre = np.array([guess.x, guess.y])
    steps = (guess.outline().vertices - centre) / ARM
    ends = np.empty((4, 2, 2))
    ends[:, 0], ends[:, 1] = centre, centre + COLUMNS * steps
    pitch, sigma = guess.radius / ARM, SMOOTH_SIGMA if settling else SHARP_SIGMA
    slopes = pyramid.strips(ends, np.zeros(4), COLUMNS, REACH, pitch) @ slope_filter(2 * REACH + 1, sigma)
    if settling:
        _tame(slopes)
    tilt, offsets = _best_cross(vote(soften(slopes[:, LEARNT_FROM:LEARNT_TO].copy(), STIFFNESS), COURSES, SEEN))
    sections, presence, energies = _match_sections(slopes, tilt, offsets)
    skirts = float(
        np.abs(sections[:, : HALF_WIDTH - SKIRT + 1]).sum() / (np.abs(sections[:, :HALF_WIDTH]).sum() + 1e-6)
    )
    breadth, resolved = ramp(skirts, THIN, BROAD), ramp(guess.radius, BLURRED_PX, RESOLVED_PX)
    fade, taper, (along, clarity, clutter) = _find_ends(presence, energies, breadth)
    tips = centre + steps * along[:, None] + steps[:, ::-1] * (1, -1) * (offsets + tilt * along)[:, None]
    root = float(presence[:, LEARNT_FROM:ROOT_TO].sum()) / (4 * (ROOT_TO - LEARNT_FROM))
    bright = bool(sections[:, :HALF_WIDTH].sum() > 0)
    return Ridges(Outline(tips, np.zeros(4)), fade, breadth * resolved, root, taper, bright, clarity, clutter)


def judge_ridges(pyramid: Pyramid, square: Square) -> Ridges:
    """Trace the diagonals of `square`. Arms that show as well at 45 degrees are a round glare, and have no clarity."""
    ridges = trace_ridges(pyramid, square)
    if ridges.clarity.min() > LEAST_CLARITY:
        turned = trace_ridges(pyramid, square._replace(angle=square.angle + math.pi / 4))
        if turned.bright == ridges.bright and turned.clarity.mean() > ROUND * ridges.clarity.mean():
            return ridges._replace(clarity=np.zeros(4))
    return ridges


def settle_ridges(pyramid: Pyramid, guess: Square) -> Ridges | None:
    """Trace again from each result until it holds still, or return None where there proves to be no cross."""
    for attempt in range(MOST_TRACES):
        ridges = trace_ridges(pyramid, guess, settling=True)
        found = ridges.outline.square()
        clarity = ridges.clarity.tolist()
        arm_missing = attempt > 1 and min(clarity) < LEAST_CLARITY / 2
        if sum(clarity) / 4 < LEAST_CLARITY or arm_missing or found.radius < LEAST_RADIUS_PX:
            return None
        change = abs(found.radius - guess.radius) + math.hypot(found.x - guess.x, found.y - guess.y)
        if change < SETTLED * min(attempt, 4) * guess.radius:
            return _finished(pyramid, ridges)
        guess = found
    return None


def _finished(pyramid: Pyramid, ridges: Ridges) -> Ridges:
    """Judge settled ridges by a sharper trace, and find their ends as closely as their kind allows."""
    square = ridges.outline.square()
    sharp = judge_ridges(pyramid, square)
    ridges = ridges._replace(clarity=sharp.clarity, clutter=sharp.clutter)
    if ridges.breadth < 0.5 or (ridges.bright and square.radius < BLURRED_STAR_PX):
        outline, error_px = pin_ends(pyramid, ridges.outline, ridges.bright)
        return ridges._replace(outline=outline, error_px=error_px)
    # Soft ends depend a little on where the samples fall, so several traces are averaged.
    others = [
        trace_ridges(pyramid, square._replace(radius=square.radius * scale), settling=True) for scale in NEAR_SCALES
    ]
    vertices = np.mean([trace.outline.vertices for trace in (ridges, *others)], axis=0)
    return ridges._replace(outline=ridges.outline._replace(vertices=vertices))


def ramp(value: float, low: float, high: float) -> float:
    """0 at `low` and 1 at `high`, and level beyond them."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


@kernel
def _tame(slopes: Samples) -> None:
    """Let no slope stand far above those at the same place on three arms, so that a chip or a speck counts little."""
    totals = np.zeros(4, np.float32)
    for arm in range(4):
        for value in slopes[arm].flat:
            totals[arm] += abs(value)
    usual = _second_least(totals[0], totals[1], totals[2], totals[3]) / slopes[0].size
    sizes = np.empty((4, REACH + 1), np.float32)
    for column in range(COLUMNS):
        for arm in range(4):
            for k in range(REACH + 1):
                sizes[arm, k] = max(abs(slopes[arm, column, k]), abs(slopes[arm, column, 2 * REACH - k]))
        for k in range(REACH + 1):
            most = usual + _second_least(sizes[0, k], sizes[1, k], sizes[2, k], sizes[3, k])
            for arm in range(4):
                for j in (k, 2 * REACH - k):
                    slopes[arm, column, j] = min(max(slopes[arm, column, j], -most), most)


@kernel
def _second_least(a: float, b: float, c: float, d: float) -> float:
    return min(max(min(a, b), min(c, d)), max(a, b), max(c, d))


@kernel
def _summit(before: float, top: float, after: float) -> float:
    """Where the parabola through three evenly spaced values peaks, from the middle one."""
    return min(max((after - before) / max(4 * top - 2 * (before + after), 1e-9), -0.5), 0.5)


@kernel
def _best_cross(sections: Samples) -> tuple[float, Floats]:
    """The tilt that all arms share and each arm's offset, where slopes mirror each other best, as across a line."""
    most = SEEN - HALF_WIDTH
    scores, totals = np.zeros((len(TILTS), 2, 2 * most + 1)), np.zeros(len(TILTS))
    shifts = np.zeros((len(TILTS), 2))
    for tilt in range(len(TILTS)):
        for arm in range(4):
            for k in range(2 * most + 1):
                section, middle, energy = sections[arm, tilt], SEEN + (k - most if arm < 2 else most - k), 1e-9
                for j in range(1, HALF_WIDTH + 1):
                    energy += WINDOW[HALF_WIDTH + j] * (section[middle - j] - section[middle + j]) ** 2
                scores[tilt, arm % 2, k] += math.sqrt(energy) * (1 - POSE_COST * (k - most) ** 2)
        for axis in range(2):
            row, best = scores[tilt, axis], 1
            for k in range(1, 2 * most):
                best = k if row[k] > row[best] else best
            between = _summit(row[best - 1], row[best], row[best + 1])
            peak = row[best] + between * (row[best + 1] - row[best - 1]) / 4
            totals[tilt] += peak * (1 - POSE_COST * TILTS[tilt] ** 2)
            shifts[tilt, axis] = best - most + between
    best = 1
    for tilt in range(1, len(TILTS) - 1):
        best = tilt if totals[tilt] > totals[best] else best
    between, offsets = _summit(totals[best - 1], totals[best], totals[best + 1]), np.empty(4)
    for axis in range(2):
        offsets[axis], offsets[axis + 2] = shifts[best, axis], -shifts[best, axis]
    return (TILTS[best] + between) * TILT_STEP, offsets


@kernel
def _falls_below(presence: Floats, level: float, first: int, last: int) -> float:
    """Where the arm stays under `level` for good, in columns from the apex. Short gaps and specks are outweighed."""
    total, best, end = 0.0, -np.inf, first
    for column in range(first, min(last, len(presence) - 1)):
        total += min(max(presence[column] - level, -level), level)
        if total > best:
            best, end = total, column
    return end + 0.5 + min(max((presence[end] - level) / max(presence[end] - presence[end + 1], 1e-6), 0.0), 1.0)


@kernel
def _match_sections(slopes: Samples, tilt: float, offsets: Floats) -> tuple[Floats, Floats, Floats]:
    """Each arm's mirror-symmetric cross-section; and by column, how much of it is present and the slopes' energy."""
    sections, straight = np.empty((4, SECTION)), np.empty((SECTION, COLUMNS))
    presence, energies = np.zeros((4, COLUMNS)), np.zeros((4, COLUMNS))
    for arm in range(4):
        for column in range(COLUMNS):
            at = min(max(REACH - HALF_WIDTH + offsets[arm] + tilt * (column + 0.5), 0.0), 2 * REACH - SECTION + 0.999)
            k, row = int(at), slopes[arm, column]
            for j in range(SECTION):
                straight[j, column] = row[k + j] * (1 + k - at) + row[k + j + 1] * (at - k)
        norm = 1e-3
        for j in range(SECTION):
            here, mirrored = straight[j, LEARNT_FROM:LEARNT_TO], straight[-1 - j, LEARNT_FROM:LEARNT_TO]
            sections[arm, j] = (_mean(here) - _mean(mirrored)) / 2
            norm += WINDOW[j] * sections[arm, j] ** 2
        for j in range(SECTION):
            match, weight = WINDOW[j] * sections[arm, j] / norm, WINDOW[j] / norm
            for column in range(COLUMNS):
                presence[arm, column] += match * straight[j, column]
                energies[arm, column] += weight * straight[j, column] ** 2
    return sections, presence, energies


@kernel
def _find_ends(presence: Floats, energies: Floats, breadth: float) -> tuple[float, float, Floats]:
    """The fade and taper of the four arms together, and each one's (length in columns, clarity, clutter)."""
    pooled, results = np.zeros(COLUMNS), np.zeros((3, 4))
    for arm in range(4):
        for column in range(COLUMNS):
            pooled[column] += min(max(presence[arm, column], -0.5), 2.0) / 4
    gone = int(_falls_below(pooled, LAST_TRACE, LEARNT_FROM, COLUMNS))
    shoulder, last_strength = gone - 5 - int(7 * breadth), LAST_TRACE
    for column in range(shoulder, gone - 3):
        last_strength = min(max(last_strength, _mean(pooled[column : column + 3])), 1.4)
    fall = _falls_below(pooled, 0.25 * last_strength, shoulder, COLUMNS)
    fall -= _falls_below(pooled, 0.75 * last_strength, shoulder, COLUMNS)

    level = last_strength * END_LEVEL
    for arm in range(4):
        for step in range(-2, 3):  # A soft end is steadier as the mean over several levels.
            near_level = level * (1 + 0.15 * step * breadth)
            results[0, arm] += _falls_below(presence[arm], near_level, gone - 1 - ARM_SLACK, gone + ARM_SLACK) / 5
        for column in range(LEARNT_FROM, LEARNT_TO):
            explained = presence[arm, column] * abs(presence[arm, column]) / (energies[arm, column] + 1e-3)
            results[1, arm] += explained / (LEARNT_TO - LEARNT_FROM)
        results[2, arm] = math.sqrt(_mean(energies[arm, min(gone + 3, COLUMNS - 6) : gone + 15]))
    end = _mean(results[0])
    outer, inner = pooled[int(0.72 * end) : int(0.92 * end) + 1], pooled[int(0.3 * end) : int(0.5 * end) + 1]
    return 2 * fall / math.sqrt(last_strength) / gone, _mean(outer) / max(_mean(inner), 0.1), results


@kernel
def _mean(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total / len(values)
