"""Weigh the lines at the tips against the whole sides, the ridges and the squareness of the indenter.

A line at a tip is short, so one pore, grain or faint stretch can turn it. The eight offsets of the sides at their
ends are therefore found together, by weighted least squares. A clean line keeps its place. A faint one, or one that
strays from what all the rest implies, gives way. Lengths are in half diagonals unless they say otherwise.
"""

import math

import numpy as np

from lineglass.hardness.pyramid import Floats
from lineglass.hardness.shapes import Outline, Square
from lineglass.hardness.sides import Sides

# Standard errors: the least, and what is added for each unit of evidence short of a clean edge's.
TIP_ERROR_PX, FAINT_TIP_ERROR, CLEAN_TIP = 0.25, 0.08, 0.6
SIDE_ERROR, FAINT_SIDE_ERROR, CLEAN_SIDE = 0.005, 0.12, 0.5
CUSP, CUSP_PX = 0.006, 0.6
"""How far all eight lines may stand off their sides together: as a share, and in pixels for the rounding by blur."""
RIDGE_ERROR = 0.022
"""How far a vertex may lie beside a clear ridge."""
STRAY_OUTSIDE, STRAY_INSIDE = 2.2, 5.0
"""The standard errors at which a line starts to give way. Dirt that touches an indentation only ever adds to it."""
SUSPECT_SUPPORT = (0.48, 0.6)
"""Dirt lowers a line's support. Above these, a line that strays is a true cusp."""
ROUNDS = 3
SUNK_BLOOM_PX = 3.5
"""Blur widens the narrow tips between sunken sides by this much for each unit of bow."""

# From the offsets, as (side, start or end), to how each vertex moves outwards and clockwise.
_LEAVING, _ARRIVING = np.eye(8)[::2], np.eye(8)[[7, 1, 3, 5]]
_OUTWARDS, _SIDEWAYS = (_LEAVING + _ARRIVING) / math.sqrt(2), (_LEAVING - _ARRIVING) / math.sqrt(2)
_DISTORTIONS = np.array(
    [
        (1, -1, 1, -1) @ _OUTWARDS / 0.046,  # Unequal diagonals, over their usual size.
        (1, -1, 1, -1) @ _SIDEWAYS / 0.02,  # Diagonals that are not at right angles.
        ((1, 0, -1, 0) @ _OUTWARDS + (0, 1, 0, -1) @ _SIDEWAYS) / 0.024,  # A kite, as on a tilted specimen.
        ((0, 1, 0, -1) @ _OUTWARDS + (-1, 0, 1, 0) @ _SIDEWAYS) / 0.024,
    ]
)
_SQUARENESS = _DISTORTIONS.T @ _DISTORTIONS
_ON_RIDGES = _SIDEWAYS.T @ _SIDEWAYS / RIDGE_ERROR**2


def balance(tips: Outline, support: Floats, sides: Sides, ridges: Outline | None) -> Outline:
    """The likeliest outline, from that of the tips' lines with their `support`, and the ridges' if they are clear."""
    square, bows = tips.square(), (sides.outline.bows / tips.side).repeat(2)
    faintness = np.maximum(CLEAN_SIDE - np.abs(sides.edges).repeat(2), 0)
    side_variances = SIDE_ERROR**2 + (FAINT_SIDE_ERROR * faintness) ** 2 + (bows - bows.sum() / 8) ** 2
    by_sides = np.linalg.inv(np.diag(side_variances) + CUSP**2 + (CUSP_PX / square.radius) ** 2)
    precision, pull = by_sides + _SQUARENESS, by_sides @ _offsets(sides.outline, square)
    if ridges:
        precision, pull = precision + _ON_RIDGES, pull + _ON_RIDGES @ _offsets(ridges, square)

    lines = _offsets(tips, square)
    variances = (TIP_ERROR_PX / square.radius) ** 2 + (FAINT_TIP_ERROR * (CLEAN_TIP - support.ravel()).clip(0)) ** 2
    weights, suspicion = 1 / variances, np.interp(support.ravel(), SUSPECT_SUPPORT, (1, 0)) ** 2
    for _ in range(ROUNDS):
        covariance = np.linalg.inv(precision + np.diag(weights))
        offsets = covariance @ (pull + weights * lines)
        others_share = 1 - covariance.diagonal() * weights
        strays, expected = (lines - offsets) / others_share, covariance.diagonal() / others_share + variances
        excess = (strays / np.where(strays > 0, STRAY_OUTSIDE, STRAY_INSIDE)) ** 4 / expected
        weights = 1 / (variances + suspicion * excess)
    offsets += SUNK_BLOOM_PX * np.minimum(bows, 0) / square.radius
    return tips._replace(vertices=_vertices(offsets, square))


def _arms(square: Square) -> Floats:
    return np.asarray(square.radius * np.exp(1j * square.angle) * np.array([1, 1j, -1, -1j]))


def _offsets(outline: Outline, square: Square) -> Floats:
    moves = (outline.vertices @ (1, 1j) - complex(square.x, square.y)) / _arms(square) - 1
    return np.asarray(moves.real @ _OUTWARDS + moves.imag @ _SIDEWAYS)


def _vertices(offsets: Floats, square: Square) -> Floats:
    points = complex(square.x, square.y) + _arms(square) * (1 + _OUTWARDS @ offsets + 1j * (_SIDEWAYS @ offsets))
    return np.column_stack([points.real, points.imag])
