"""Tell what software has burnt into an image from an indentation: a cursor, a label, a letter or a JPEG block.

They lie along the rows and columns of pixels, as an indentation may. But no lens has softened their edges.
"""

import math

import numpy as np

from lineglass.hardness.pyramid import Floats, Pyramid, Samples
from lineglass.hardness.ridges import Ridges
from lineglass.hardness.shapes import Outline

EXACT, NEARLY, ROUGHLY = 0.005, 0.03, 0.1
"""How far a line is off a row or column, in radians."""
MARGIN = 0.15
"""The share of the frame, at each edge, in which software puts its labels."""
SLACK_PX = 0.4
HARD_EDGE = 0.75
"""The share of an edge's height that is climbed within one pixel. A blur of 0.8 px leaves about half."""
LEAST_HEIGHT = 40
"""In grey levels. A lower edge counts as this high, since mere grain is hard too."""
BLOCK_HEIGHT, LARGEST_BLOCK_PX = 4, 70
"""A small upright square with edges lower than this is made of the blocks that JPEG leaves in an even area."""
EDGE_REACH_PX = 5
EVEN_SKEW, EVEN_ROOT = 0.01, 0.13
SHADE_PLACES, SHADED = 6, 0.85
"""At how many places a side is compared with the surface, and at what share of them facets must be darker."""
LABEL_REACH, LEAST_LABEL_PX = 0.85, 14
"""Writing is sought in this share of a box's width, where that is at least so wide."""
OFF_RIDGES, OFF_RIDGES_PX = 0.15, 2
"""And this far from the diagonals, as a share of the reach plus some pixels."""
STROKE, WRITTEN = 0.25, 0.01
"""A stroke steps by this share of the box's own edges within a pixel, and writing has this share of such pixels."""


def is_cursor(pyramid: Pyramid, ridges: Ridges) -> bool:
    """Whether a cross is upright and either thin and hard-edged, or exact and even with no facets between its arms."""
    outline, square = ridges.outline, ridges.outline.square()
    off_axis, slack = abs(math.sin(2 * square.angle)) / 2, SLACK_PX / square.radius
    if off_axis > max(NEARLY, slack):
        return False
    arms = outline.vertices - outline.centre
    if ridges.pinned and _are_hard(_profiles(pyramid, outline.vertices - arms / 2, arms)):
        return True
    exact = off_axis < max(EXACT, slack) and outline.skew < EVEN_SKEW + 2 * slack
    return exact and abs(ridges.root - 1) < EVEN_ROOT and not _shows_facets(pyramid, outline)


def is_label(pyramid: Pyramid, outline: Outline, blank: bool) -> bool:
    """Whether a square is upright, and either hard-edged and written on or a mere block of JPEG.

    Resizing softens edges and bleaches writing. So in the frame's margin, it is enough that an upright square is
    `blank`: bright, with no ridges.
    """
    square = outline.square()
    off_axis = abs(math.cos(2 * square.angle)) / 2
    if blank and off_axis < ROUGHLY and np.abs(np.divide(outline.centre, pyramid.size) - 0.5).max() > 0.5 - MARGIN:
        return True
    if off_axis > NEARLY or outline.side < LEAST_LABEL_PX:
        return False
    ends = outline.ends
    profiles = _profiles(pyramid, ends.mean(axis=1), ends[:, 1] - ends[:, 0])
    if outline.side < LARGEST_BLOCK_PX and np.median(np.ptp(profiles, axis=1)) < BLOCK_HEIGHT:
        return True
    if not _are_hard(profiles):
        return False
    reach = int(LABEL_REACH * outline.side / 2)
    inside = pyramid.patch(round(square.x), round(square.y), reach, 1)
    steps = np.maximum(np.abs(np.diff(inside, axis=0))[:, 1:], np.abs(np.diff(inside, axis=1))[1:])
    distances = np.abs(np.arange(-reach, reach) + 0.5)
    steps = steps[np.abs(np.subtract.outer(distances, distances)) > OFF_RIDGES * reach + OFF_RIDGES_PX]
    least = max(STROKE * np.median(np.ptp(profiles, axis=1)), 5 * np.median(steps))
    return bool(np.mean(steps > least) > WRITTEN)


def _profiles(pyramid: Pyramid, middles: Floats, courses: Floats) -> Samples:
    """The greys across four upright lines, pixel by pixel, each over the middle half of its `course`."""
    middles, halves = middles.round(), courses / 4 * (np.abs(courses) == np.abs(courses).max(axis=1, keepdims=True))
    ends = np.stack([middles - halves, middles + halves], axis=1)
    return np.asarray(np.median(pyramid.strips(ends, np.zeros(4), 9, EDGE_REACH_PX, 1), axis=1))


def _are_hard(profiles: Samples) -> bool:
    """By the two hardest of four, since a letter's curves are smoothed."""
    hardness = np.abs(np.diff(profiles)).max(axis=1) / np.maximum(np.ptp(profiles, axis=1), LEAST_HEIGHT)
    return bool(np.sort(hardness)[2:].mean() > HARD_EDGE)


def _shows_facets(pyramid: Pyramid, outline: Outline) -> bool:
    """Whether the middle half of each side has shade within it, however faint."""
    ends = outline.points(np.array([0.25, 0.75]))
    strips = pyramid.strips(ends, np.zeros(4), SHADE_PLACES, 5, outline.side / 50)
    return bool(np.mean(strips[..., :4].sum(axis=2) < strips[..., -4:].sum(axis=2)) > SHADED)
