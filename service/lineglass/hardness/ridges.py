"""Follow the four ridges from the apex to their ends.

A ridge may be a bright line, a dark one, or one within the other. So each arm's cross-section is learnt from its
middle part, and the arm ends where that cross-section stops.
"""

import math
from typing import NamedTuple

import numpy as np

from lineglass.compiled import kernel
from lineglass.hardness.hough import slope_filter, soften, vote
from lineglass.hardness.pyramid import Floats, Pyramid, Samples
from lineglass.hardness.shapes import Outline, Square

ARM = 48
"""Columns from the apex to the expected tip. Samples across an arm lie a column apart."""
COLUMNS = 72
LEARNT_FROM, LEARNT_TO = 13, 39
"""The columns that give the cross-section: clear of the glare at the apex, and of the sides near the tip."""
REACH = 18
SEEN = 13
"""The cross-section is sought within this many samples of the expected course."""
HALF_WIDTH = 7
SECTION = 2 * HALF_WIDTH + 1
SHARP_SIGMA, SMOOTH_SIGMA = 1.3, 2.2
STIFFNESS = 3.0
LAST_TRACE = 0.25
"""The share of an arm's inner strength at which it has gone."""
THIN_END, BROAD_END = 0.3, 0.55
BLURRED_PX, RESOLVED_PX = 25, 45
SKIRT = 4
THIN, BROAD = 0.25, 0.55
ARM_SLACK = 5
MOST_TRACES = 9
SETTLED = 0.012
LEAST_CLARITY = 0.33
LEAST_RADIUS_PX = 10
TILT_STEP = 1 / 32
TILTS = np.arange(-5, 6)
POSE_COST = 0.003
COURSES = np.round(np.outer(TILTS * TILT_STEP, np.arange(LEARNT_FROM, LEARNT_TO) + 0.5)).astype(np.int64)
WINDOW = np.exp(-0.5 * (np.arange(-HALF_WIDTH, HALF_WIDTH + 1) / 4.5) ** 2)


class Ridges(NamedTuple):
    outline: Outline
    fade: float
    """Over what share of their length the arms fade out."""
    breadth: float
    bright: bool
    """Whether they are brighter than what lies beside them."""
    clarity: Floats
    """From 0 to 1, for each arm: how much of the slope along it its cross-section explains."""
    clutter: Floats
    """The slopes beyond each arm's end, against those of its cross-section."""


def trace_ridges(pyramid: Pyramid, guess: Square, sigma: float = SHARP_SIGMA) -> Ridges:
    """Follow arms that run roughly from the centre of `guess` to its vertices."""
    centre = np.array([guess.x, guess.y])
    steps = (guess.outline().vertices - centre) / ARM
    ends = np.empty((4, 2, 2))
    ends[:, 0], ends[:, 1] = centre, centre + COLUMNS * steps
    pitch = guess.radius / ARM
    slopes = pyramid.strips(ends, np.zeros(4), COLUMNS, REACH, pitch) @ slope_filter(2 * REACH + 1, sigma)
    tilt, offsets = _best_cross(vote(soften(slopes[:, LEARNT_FROM:LEARNT_TO].copy(), STIFFNESS), COURSES, SEEN))
    resolved = min(max((guess.radius - BLURRED_PX) / (RESOLVED_PX - BLURRED_PX), 0.0), 1.0)
    fade, breadth, bright, (along, clarity, clutter) = _follow(slopes, tilt, offsets, resolved)
    tips = centre + steps * along[:, None] + steps[:, ::-1] * (1, -1) * (offsets + tilt * along)[:, None]
    return Ridges(Outline(tips, np.zeros(4)), fade, breadth, bright, clarity, clutter)


def settle_ridges(pyramid: Pyramid, guess: Square) -> Ridges | None:
    """Trace again from each result until it holds still, or return None where there proves to be no cross."""
    for attempt in range(MOST_TRACES):
        ridges = trace_ridges(pyramid, guess, SMOOTH_SIGMA)
        found = ridges.outline.square()
        if ridges.clarity.sum() < 4 * LEAST_CLARITY or found.radius < LEAST_RADIUS_PX:
            return None
        change = abs(found.radius - guess.radius) + math.hypot(found.x - guess.x, found.y - guess.y)
        if change < SETTLED * min(attempt, 4) * guess.radius:
            sharp = trace_ridges(pyramid, found)
            return ridges._replace(clarity=sharp.clarity, clutter=sharp.clutter)
        guess = found
    return None


@kernel
def _summit(before: float, top: float, after: float) -> float:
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
            totals[tilt] += (row[best] + between * (row[best + 1] - row[best - 1]) / 4) * (1 - POSE_COST * TILTS[tilt] ** 2)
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
    for column in range(first, min(last, COLUMNS - 1)):
        total += min(max(presence[column] - level, -level), level)
        if total > best:
            best, end = total, column
    return end + 0.5 + min(max((presence[end] - level) / max(presence[end] - presence[end + 1], 1e-6), 0.0), 1.0)


@kernel
def _follow(slopes: Samples, tilt: float, offsets: Floats, resolved: float) -> tuple[float, float, bool, Floats]:
    results, arm, section = np.zeros((3, 4)), np.empty((SECTION, COLUMNS)), np.empty(SECTION)
    presence, energies, pooled = np.zeros((4, COLUMNS)), np.zeros((4, COLUMNS)), np.zeros(COLUMNS)
    brightness = mass = skirts = 0.0
    for index in range(4):
        for column in range(COLUMNS):
            at = min(max(REACH - HALF_WIDTH + offsets[index] + tilt * (column + 0.5), 0.0), 2 * REACH - SECTION + 0.999)
            k, row = int(at), slopes[index, column]
            for j in range(SECTION):
                arm[j, column] = row[k + j] * (1 + k - at) + row[k + j + 1] * (at - k)
        norm = 1e-3
        for j in range(SECTION):
            section[j] = (_mean(arm[j, LEARNT_FROM:LEARNT_TO]) - _mean(arm[-1 - j, LEARNT_FROM:LEARNT_TO])) / 2
            norm += WINDOW[j] * section[j] ** 2
            brightness += section[j] * (j < HALF_WIDTH)
            mass, skirts = mass + abs(section[j]), skirts + abs(section[j]) * (abs(j - HALF_WIDTH) >= SKIRT)
        for j in range(SECTION):
            for column in range(COLUMNS):
                presence[index, column] += WINDOW[j] * section[j] / norm * arm[j, column]
                energies[index, column] += WINDOW[j] / norm * arm[j, column] ** 2
        for column in range(COLUMNS):
            pooled[column] += min(max(presence[index, column], -0.5), 2.0) / 4

    breadth = min(max((skirts / (mass + 1e-6) - THIN) / (BROAD - THIN), 0.0), 1.0)
    gone = int(_falls_below(pooled, LAST_TRACE, LEARNT_FROM, COLUMNS))
    shoulder, level = gone - 5 - int(7 * breadth), LAST_TRACE
    for column in range(shoulder, gone - 3):
        level = min(max(level, _mean(pooled[column : column + 3])), 1.4)
    faint = _falls_below(pooled, 0.25 * level, shoulder, COLUMNS)
    fade = (faint - _falls_below(pooled, 0.75 * level, shoulder, COLUMNS)) * 2 / math.sqrt(level) / gone
    breadth *= resolved
    end_level = level * (THIN_END + breadth * (BROAD_END - THIN_END))
    for index in range(4):
        end = 0.0
        for step in range(5):
            share = 1 + (step - 2) * 0.15 * breadth
            end += _falls_below(presence[index], end_level * share, gone - 1 - ARM_SLACK, gone + ARM_SLACK) / 5
        results[0, index] = end
        for column in range(LEARNT_FROM, LEARNT_TO):
            explained = presence[index, column] * abs(presence[index, column]) / (energies[index, column] + 1e-3)
            results[1, index] += explained / (LEARNT_TO - LEARNT_FROM)
        results[2, index] = math.sqrt(_mean(energies[index, min(gone + 3, COLUMNS - 6) : gone + 15]))
    return fade, breadth, brightness > 0, results


@kernel
def _mean(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total / len(values)
