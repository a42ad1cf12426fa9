"""Measure a belt's travel from the outlines of the parts on it, with no encoder.

Places are shares of the frame: `along` grows from 0 to 1 in the direction of travel, `across` at right angles to it.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.defects.findings import PartView

Direction = Literal["right", "left", "down", "up"]
Cells = NDArray[np.int32]

CELLS_ALONG, CELLS_ACROSS = 256, 128
LEAST_EVIDENCE = 0.3
"""An overlap smaller than this share of a part counts for less, since any two slivers look alike."""
SURPRISE_COST, MAX_SURPRISE_COST, BACKWARD_COST = 0.5, 0.3, 1.0
"""Added to a shift's misfit for each frame length by which it departs from the last speed, or runs backward."""
MAX_BACKWARD, MAX_SPURT = 0.25, 0.5
"""No belt backs up further than this between two frames, or gains this much on its top speed."""
MAX_COST = 0.45
"""With no shift cheaper than this, the belt is taken to have kept its speed."""
USUAL_STEP = 0.25
"""Until a speed has been measured, the belt is taken to move up to this far a frame."""
TRUSTED_SURPRISE = 0.02
"""After a long outage, a match further than this from the expected shift may be a look-alike part."""


@dataclass(frozen=True)
class Shape:
    """A view, placed along the belt."""

    view: PartView
    outline: NDArray[np.float64]
    """(points, 2): along, across."""
    centre: float
    tail: float
    front: float

    @classmethod
    def of(cls, view: PartView, frame_size: tuple[int, int], direction: Direction) -> "Shape":
        points = (np.array([view.centre, *view.outline]) + 0.5) / frame_size
        if direction in ("down", "up"):
            points = points[:, ::-1]
        if direction in ("left", "up"):
            points[:, 0] = 1 - points[:, 0]
        return cls(view, points[1:], float(points[0, 0]), float(points[:, 0].min()), float(points[:, 0].max()))


@dataclass(frozen=True)
class Travel:
    """The belt's movement since the last frame that was seen."""

    since_s: float
    shift: float
    """The best estimate."""
    reach: float
    """The most that it can be."""


def paint(shapes: Sequence[Shape], shifts: Sequence[float] | None = None) -> Cells:
    """A coarse picture of the frame, in which shape i, moved along by its shift, has the value i + 1."""
    cells = np.zeros((CELLS_ACROSS, CELLS_ALONG), np.int32)
    for number, shape in enumerate(shapes):
        shift = shifts[number] if shifts else 0
        if -1 < shift < 1:
            corners = np.floor(np.add(shape.outline, (shift, 0)) * (CELLS_ALONG, CELLS_ACROSS)).astype(np.int32)
            cv2.fillPoly(cells, [corners], number + 1)
    return cells


def match_shift(before: Cells, after: Cells, span: tuple[float, float], expected: Travel) -> float | None:
    """The shift that best lays one picture on the next, or None where they have nothing in common.

    The fit of a shift is intersection over union on the stretch of belt that both pictures show, within `span`.
    """
    window = np.s_[:, max(0, math.floor(span[0] * CELLS_ALONG)) : math.ceil(span[1] * CELLS_ALONG) + 1]
    old, new = before[window] > 0, after[window] > 0
    if not (old.any() and new.any()):
        return None
    length = old.shape[1]
    steps = np.arange(1 - length, length)
    spectrum = (np.fft.rfft(new, 2 * CELLS_ALONG) * np.fft.rfft(old, 2 * CELLS_ALONG).conj()).sum(axis=0)
    intersection = np.fft.irfft(spectrum)[steps]
    union = _area_kept(old, steps) + _area_kept(new, -steps) - intersection
    largest_part = min(np.bincount(cells[cells > 0]).max() for cells in (before, after))
    fit = intersection / np.maximum(union, LEAST_EVIDENCE * largest_part)

    shifts = steps / CELLS_ALONG
    surprise = SURPRISE_COST * abs(shifts - expected.shift) + BACKWARD_COST * np.maximum(-shifts, 0)
    cost = 1 - fit + np.minimum(surprise, MAX_SURPRISE_COST)
    cost[(shifts < -MAX_BACKWARD) | (shifts > expected.reach + MAX_SPURT)] = np.inf
    best = cost.argmin()
    return float(shifts[best]) if cost[best] < MAX_COST else None


def _area_kept(silhouettes: NDArray[np.bool_], steps: NDArray[np.int_]) -> NDArray[np.int_]:
    """The area that stays in the picture when it moves along by each of `steps` cells."""
    summed = np.concatenate([[0], silhouettes.sum(axis=0).cumsum()])
    return np.asarray(summed[silhouettes.shape[1] - np.maximum(steps, 0)] - summed[np.maximum(-steps, 0)])


class Odometer:
    """Follows the belt from frame to frame."""

    def __init__(self) -> None:
        self._backed_up = 0.0
        self._shown = (1.0, 0.0)
        self._cells: Cells | None = None
        self._seen_s: float | None = None
        self._frames_missed = 0
        self._periods_s: deque[float] = deque(maxlen=15)
        self._speed = 0.0
        self._top_speed = 0.0
        self._distance = 0.0

    @property
    def span(self) -> tuple[float, float]:
        """Where parts show. A region of interest narrows it, which tells once parts have passed right through."""
        return self._shown if self._distance > 2 else (0.0, 1.0)

    @property
    def field(self) -> float:
        """The length of belt that one frame covers."""
        return self.span[1] - self.span[0]

    @property
    def runs_backward(self) -> bool:
        """Whether the belt is a whole frame behind the furthest point that it reached."""
        return self._backed_up >= 1

    def miss(self, now_s: float) -> Travel:
        """Reckon the travel up to a frame that shows nothing."""
        self._frames_missed += 1
        travel = self._reckon(now_s, self._frames_missed)
        if self._top_speed and self._cells is not None and self._cells.any():
            return Travel(travel.since_s, travel.shift, travel.shift)
        return travel

    def see(self, now_s: float, shapes: Sequence[Shape], cells: Cells) -> Travel:
        for shape in shapes:
            self._shown = min(self._shown[0], shape.tail), max(self._shown[1], shape.front)
        travel = self._reckon(now_s, self._frames_missed + 1)
        elapsed_s = now_s - travel.since_s
        shift = None if self._cells is None else match_shift(self._cells, cells, self._shown, travel)
        if self._cells is None:
            travel = Travel(now_s, 0, 0)
        elif shift is not None:
            trusted = abs(shift - travel.shift) < TRUSTED_SURPRISE or travel.reach < self.field
            travel = Travel(travel.since_s, shift, shift if trusted else travel.reach)
            self._distance += max(shift, 0)
            self._backed_up = max(0, self._backed_up - shift)
            if trusted and elapsed_s > 0:
                self._learn_speed(shift, elapsed_s)
        if elapsed_s > 0:
            self._periods_s.append(elapsed_s / (self._frames_missed + 1))
        self._cells, self._seen_s, self._frames_missed = cells, now_s, 0
        return travel

    def _learn_speed(self, shift: float, elapsed_s: float) -> None:
        # Frames that arrive in a burst were not taken in one.
        self._speed = shift / max(elapsed_s, median(self._periods_s or [0]))
        if shift > 2 / CELLS_ALONG:
            self._top_speed = max(self._top_speed, self._speed)

    def _reckon(self, now_s: float, frames: int) -> Travel:
        since_s = now_s if self._seen_s is None else min(self._seen_s, now_s)
        elapsed_s = now_s - since_s
        periods = max(frames, elapsed_s / median(self._periods_s or [math.inf]))
        reach = self._top_speed * elapsed_s if self._top_speed else USUAL_STEP * periods
        return Travel(since_s, max(self._speed * elapsed_s, -MAX_BACKWARD), reach)
