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
TWIN_SAMPLES_A_RADIUS = 12
TWIN_ABOVE_SURFACE, LEAST_MATCH = 4.7, 0.15
"""A twin's correlation is this many standard deviations of the surface's, and at least the second."""
_SPOTS = np.arange(-REACH, REACH + 1) + 1j * np.arange(-REACH, REACH + 1)[:, None]


def central_mark(pyramid: Pyramid, known: Square) -> Square | None:
    """A square like `known` near the centre, where a faint twin of it shows or a patch of its size stands out."""
    centre = complex(pyramid.size[0] - 1, pyramid.size[1] - 1) / 2
    if (1 + NEARER) * abs(complex(known.x, known.y) - centre) < APART * known.radius:
        return None
    spot = _twin(pyramid, known, centre) or _patch(pyramid, known, centre)
    return known._replace(x=spot.real, y=spot.imag) if spot else None


def _twin(pyramid: Pyramid, known: Square, centre: complex) -> complex | None:
    """One indenter at one load made them both, so the known one's slopes are the best template for the other."""
    pitch, own = known.radius / TWIN_SAMPLES_A_RADIUS, complex(known.x, known.y)
    template = _slopes(pyramid, own, TWIN_SAMPLES_A_RADIUS + 1, pitch)
    around = _slopes(pyramid, centre, REACH + TWIN_SAMPLES_A_RADIUS + 1, pitch)
    matches = np.asarray(cv2.matchTemplate(around, template, cv2.TM_CCORR_NORMED), np.float32)
    spot, match = _best_spot(matches, known, centre, pitch)
    surface = matches[abs(centre + pitch * _SPOTS - own) > APART * known.radius]
    return spot if match > max(TWIN_ABOVE_SURFACE * float(surface.std()), LEAST_MATCH) else None


def _patch(pyramid: Pyramid, known: Square, centre: complex) -> complex | None:
    """Patches are scored by the determinant of the Hessian, which scratches and the specimen's edge do not raise."""
    if known.radius < LEAST_RADIUS_PX:
        return None
    pitch = known.radius / SAMPLES_A_RADIUS
    relief = _relief(pyramid, centre, REACH, pitch)
    spot, height = _best_spot(relief, known, centre, pitch)
    own = _relief(pyramid, complex(known.x, known.y), 2 * SAMPLES_A_RADIUS, pitch).max()
    if height <= max(LIKE_NEIGHBOUR * own, ABOVE_SURFACE * np.quantile(relief, 0.9)):
        return None
    return spot if _relief(pyramid, spot, 12, pitch / 2)[8:-8, 8:-8].max() <= SPECK * height else None


def _best_spot(scores: Samples, known: Square, centre: complex, pitch_px: float) -> tuple[complex, float]:
    """The best place that is near enough to the centre and far enough from `known`, and its score."""
    spots, own = centre + pitch_px * _SPOTS, complex(known.x, known.y)
    scores = scores * ((abs(spots - centre) < NEARER * abs(own - centre)) & (abs(spots - own) > APART * known.radius))
    return complex(spots.flat[scores.argmax()]), float(scores.max())


def _slopes(pyramid: Pyramid, centre: complex, reach: int, pitch_px: float) -> Samples:
    """Gradients, levelled so that a faint edge counts nearly as much as a grain boundary."""
    patch = pyramid.patch(centre.real, centre.imag, reach, pitch_px)
    dx, dy = cv2.Sobel(patch, -1, 1, 0), cv2.Sobel(patch, -1, 0, 1)
    sizes = cv2.magnitude(dx, dy)
    return np.asarray(np.dstack([dx, dy]) / (sizes + sizes.mean() / 2 + 1)[..., None], np.float32)


def _relief(pyramid: Pyramid, centre: complex, reach: int, pitch_px: float) -> Samples:
    smooth = cv2.GaussianBlur(pyramid.patch(centre.real, centre.imag, reach, pitch_px), (0, 0), SIGMA)
    xx, xy, yy = (cv2.Sobel(smooth, -1, 2 - order, order) for order in range(3))
    return np.asarray(np.sqrt(np.abs(xx * yy - xy * xy)), np.float32)
