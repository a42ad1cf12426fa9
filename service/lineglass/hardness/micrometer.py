"""Find the lines of a stage micrometer, and the scale that their spacing gives."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image

MAX_TILT_DEG = 10
SEARCH_TILT_DEG = 15
"""Wider, so that lines which lean too far show it. Read at the wrong tilt, they would give a wrong pitch."""
STRIP_ROWS = 4
"""Rows averaged before the search: few enough that the greatest tilt smears a line by under a pixel."""
BAND_STRIPS = 4
MIN_LINES = 5
MIN_PITCH_PX = 5
EDGE_SHARE = 0.35
"""Of the strong edges' gradient, what an edge must reach: low enough for the dim corners of the field."""
BAND_MISMATCH = 0.4
"""Of the best band's energy, how far a strip may differ and still join it. One with only the long lines does not."""
MAX_SCATTER = 0.03
"""The lines' standard deviation about an even ruling, in pitches. Lens distortion stays well under it."""
LINE_NOISE_PX = 0.5
"""A line this near its place is never dropped."""
MIN_INLIER_SHARE = 0.8
LEAST_UNCERTAINTY = 0.0005
"""What the tilt and the pixel grid leave, however closely the lines fit."""
MAX_UNCERTAINTY = 0.005
"""A ruling fixes its pitch better than this. A few scratches that happen to be evenly spaced do not."""
MAX_GAP_STEP = 0.12
"""Of the lines' contrast, how far the shade between them may step. Unresolved lines darken it by a fifth or more."""

Floats = NDArray[np.float64]
Strips = NDArray[np.float32]


@dataclass(frozen=True)
class Ruling:
    """Evenly spaced parallel lines."""

    axis: str
    """`x` for lines that are counted along a row, `y` down a column."""
    frequency: tuple[float, float]
    """Lines per pixel in x and y."""
    lines: int
    relative_uncertainty: float

    @property
    def pitch_px(self) -> float:
        return 1 / math.hypot(*self.frequency)


def find_rulings(image: Image) -> list[Ruling]:
    """The rulings that run within 10° of the image's axes: one for a plain micrometer, two for a cross or grid."""
    grey = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image).astype(np.float32)
    found = (_ruling(grey, "x"), _ruling(np.ascontiguousarray(grey.T), "y"))
    return [ruling for ruling in found if ruling]


def scales_of_rulings(rulings: Sequence[Ruling], division_um: float) -> tuple[float, float]:
    """The µm per pixel (sx, sy) that solve (fx / sx)² + (fy / sy)² = 1 / division². With one axis, sx = sy."""
    for axis in "xy":
        pitches = [ruling.pitch_px for ruling in rulings if ruling.axis == axis]
        if pitches and max(pitches) > 1.02 * min(pitches):
            raise InputError(
                f"the images disagree: a division along {axis} is {min(pitches):.2f} to {max(pitches):.2f} px"
            )
    if len({ruling.axis for ruling in rulings}) == 1:
        x = y = division_um / statistics.fmean(ruling.pitch_px for ruling in rulings)
    else:
        squares = np.square([ruling.frequency for ruling in rulings])
        x, y = division_um * np.abs(np.linalg.lstsq(squares, np.ones(len(rulings)))[0]) ** -0.5
    return float(x), float(y)


def _ruling(grey: Strips, axis: str) -> Ruling | None:
    """Find near-vertical lines: undo their tilt, keep the rows that cross them all, and fit an even spacing."""
    rows, columns = grey.shape
    if min(rows, columns) < MIN_LINES * MIN_PITCH_PX:
        return None
    averaged = grey[: rows - rows % STRIP_ROWS].reshape(-1, STRIP_ROWS, columns).mean(axis=1)
    slope = _best_slope(_gradient(averaged))
    if abs(math.degrees(math.atan(slope))) > MAX_TILT_DEG + 1:
        return None
    centres = _line_centres(_across_all_lines(_sheared(_gradient(averaged), slope)))
    fit = _even_spacing(centres)
    if fit is None:
        return None
    period_px, lines, relative_uncertainty = fit
    if _has_finer_lines(_sheared(averaged, slope), centres):
        raise InputError(
            "only the long lines of the micrometer are clear: focus on the fine ones, or use a coarser scale"
        )
    along, across = 1 / period_px, -slope / period_px
    return Ruling(axis, (along, across) if axis == "x" else (across, along), lines, relative_uncertainty)


def _gradient(strips: Strips) -> Strips:
    return np.asarray(cv2.Sobel(strips, cv2.CV_32F, 1, 0, ksize=1), np.float32)


def _sheared(strips: Strips, slope: float) -> Strips:
    """Make upright the lines that move `slope` pixels to the right with each row of the image."""
    step = slope * STRIP_ROWS
    matrix = np.array([[1, -step, step * (len(strips) - 1) / 2], [0, 1, 0]])
    return np.asarray(cv2.warpAffine(strips, matrix, (strips.shape[1], len(strips))), np.float32)


def _best_slope(strips: Strips) -> float:
    def sharpness(slope: float) -> float:
        # Smoothing keeps the interpolation, which blurs every slope but zero, from favouring zero.
        return float(np.square(cv2.GaussianBlur(_sheared(strips, slope).sum(axis=0)[None], (0, 0), 1)).sum())

    best, reach = 0.0, math.tan(math.radians(SEARCH_TILT_DEG))
    for steps in (150, 10):
        best = float(max(best + np.linspace(-reach, reach, 2 * steps + 1), key=sharpness))
        reach /= steps
    return best


def _across_all_lines(strips: Strips) -> Strips:
    """The gradient along the band that crosses the most evenly spaced lines, clear of numerals and dust."""

    def line_count(band: Strips) -> int:
        fit = _even_spacing(_line_centres(band))
        return fit[1] if fit else 0

    best = max(sliding_window_view(strips, BAND_STRIPS, axis=0)[:: BAND_STRIPS // 2].mean(axis=2), key=line_count)
    alike = np.square(strips - best).sum(axis=1) <= BAND_MISMATCH * np.square(best).sum()
    return np.asarray(np.median(strips[alike], axis=0) if alike.sum() > BAND_STRIPS else best)


def _line_centres(gradient: Strips) -> Floats:
    """The middles between facing edges, whether the lines are dark or bright."""
    strength = np.abs(gradient)
    places = np.flatnonzero(strength > EDGE_SHARE * np.sort(strength)[-2 * MIN_LINES])
    starts = np.flatnonzero(np.diff(np.sign(gradient[places]), prepend=0))
    if len(starts) < 2 * MIN_LINES:
        return np.empty(0)
    weights = strength[places].astype(np.float64) ** 2
    edges = np.add.reduceat(places * weights, starts) / np.add.reduceat(weights, starts)
    widths, middles = np.diff(edges), (edges[1:] + edges[:-1]) / 2
    return np.asarray(middles[int(np.median(widths[1::2]) < np.median(widths[::2])) :: 2])


def _even_spacing(centres: Floats) -> tuple[float, int, float] | None:
    """The period, the count of lines that keep to it and its relative uncertainty. Dust and gaps are passed over."""
    if len(centres) < MIN_LINES:
        return None
    gaps = np.diff(centres)
    regular = np.abs(gaps / np.median(gaps) - 1) < 0.15
    lines = centres[np.append(regular, False) | np.insert(regular, 0, False)]
    needed = max(MIN_LINES, MIN_INLIER_SHARE * len(centres))
    if len(lines) < needed:
        return None
    counts = np.cumsum(np.round(np.diff(lines, prepend=lines[0]) / gaps[regular].mean()))
    # Medians over pairs half the ruling apart, so that a line with dust on it cannot tilt the first fit.
    half = len(lines) // 2
    period = np.median((lines[half:] - lines[:-half]) / np.maximum(counts[half:] - counts[:-half], 1))
    misses = np.abs(lines - period * counts - np.median(lines - period * counts))
    kept = misses < max(6 * np.median(misses), LINE_NOISE_PX)
    if kept.sum() < needed:
        return None
    (period, start), covariance = np.polyfit(counts[kept], lines[kept], 1, cov=True)
    if period < MIN_PITCH_PX or np.std((lines - start - period * counts)[kept]) > MAX_SCATTER * period:
        return None
    # Three standard errors reach 95% even with the fewest lines.
    uncertainty = math.hypot(3 * math.sqrt(covariance[0, 0]) / period, LEAST_UNCERTAINTY)
    return (float(period), int(kept.sum()), uncertainty) if uncertainty <= MAX_UNCERTAINTY else None


def _has_finer_lines(strips: Strips, centres: Floats) -> bool:
    """Whether blurred lines lie between those found, which would make the scale five or ten times wrong.

    Finer lines are shorter, so somewhere along the found lines the gaps turn towards the lines' own shade.
    """
    starts, gaps = centres[:-1, None], np.diff(centres)[:, None]
    between = np.round(starts + gaps * np.linspace(0.3, 0.7, 9)).astype(int)
    gap_shades = strips[:, between].mean(axis=2)
    line_shades = strips[:, np.round(centres[:-1]).astype(int)]
    # A running median removes what crosses the ruling: a base line, or the other half of a grid.
    reach = max(2, round(0.3 * float(np.median(gaps)) / STRIP_ROWS))
    shade, contrast = (
        np.median(sliding_window_view(np.pad(np.median(values, axis=1), reach, "edge"), 2 * reach + 1), axis=1)
        for values in (gap_shades, line_shades - gap_shades)
    )
    peak = contrast[np.abs(contrast).argmax()]
    if not peak:
        return False
    running = np.convolve(contrast / peak > 0.5, [1, 1, 1], "same") == 3
    steps = (shade[4:] - shade[:-4]) / peak
    return bool((steps[running[:-4]] > MAX_GAP_STEP).any() or (-steps[running[4:]] > MAX_GAP_STEP).any())
