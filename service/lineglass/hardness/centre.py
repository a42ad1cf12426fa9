"""Look for whatever lies nearer to the centre than the first indentation, and might be the one under test."""

import cv2
import numpy as np

from lineglass.hardness.pyramid import Pyramid, Samples
from lineglass.hardness.shapes import Square

SAMPLES_A_RADIUS = 4
SIGMA = 1.8
"""In samples. A square stands out most at this blur."""
REACH = 36
LEAST_RADIUS_PX = 20
"""Any pore would pass for a spoilt indentation smaller than this."""
NEARER = 0.33
"""A mark counts within this share of the indentation's distance from the centre."""
APART = 2.2
"""And no closer to it than this many of its half diagonals."""
LIKE_NEIGHBOUR, ABOVE_SURFACE = 0.4, 5.0
"""It stands out by this share of what the indentation does, and this many times as much as nine tenths of the
surface."""
SPECK = 2.0
"""A mark that stands out this many times more at half the scale is a pore or a speck."""
_SPOTS = np.arange(-REACH, REACH + 1) + 1j * np.arange(-REACH, REACH + 1)[:, None]


def central_mark(pyramid: Pyramid, known: Square) -> Square | None:
    """A square like `known` on the strongest patch of its size near the centre, if any stands out.

    Patches are scored by the determinant of the Hessian, which scratches and the specimen's edge do not raise.
    """
    (width, height), pitch = pyramid.size, known.radius / SAMPLES_A_RADIUS
    centre = complex(width - 1, height - 1) / 2
    to_known = (complex(known.x, known.y) - centre) / pitch
    if known.radius < LEAST_RADIUS_PX or (1 + NEARER) * abs(to_known) < APART * SAMPLES_A_RADIUS:
        return None
    relief = _relief(pyramid, centre, REACH, pitch)
    marks = relief * ((abs(_SPOTS) < NEARER * abs(to_known)) & (abs(_SPOTS - to_known) > APART * SAMPLES_A_RADIUS))
    own = _relief(pyramid, complex(known.x, known.y), 2 * SAMPLES_A_RADIUS, pitch).max()
    if marks.max() <= max(LIKE_NEIGHBOUR * own, ABOVE_SURFACE * np.quantile(relief, 0.9)):
        return None
    spot = centre + pitch * complex(_SPOTS.flat[marks.argmax()])
    if _relief(pyramid, spot, 12, pitch / 2)[8:-8, 8:-8].max() > SPECK * marks.max():
        return None
    return known._replace(x=spot.real, y=spot.imag)


def _relief(pyramid: Pyramid, centre: complex, reach: int, pitch_px: float) -> Samples:
    smooth = cv2.GaussianBlur(pyramid.patch(centre.real, centre.imag, reach, pitch_px), (0, 0), SIGMA)
    xx, xy, yy = (cv2.Sobel(smooth, -1, 2 - order, order) for order in range(3))
    return np.asarray(np.sqrt(np.abs(xx * yy - xy * xy)), np.float32)
