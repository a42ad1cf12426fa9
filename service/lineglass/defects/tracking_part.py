"""What is known of one part on a belt, and the verdict that follows from it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lineglass.defects.findings import DefectFindings, PartView
from lineglass.defects.tracking_motion import Shape, Travel
from lineglass.judgement import Point
from lineglass_drivers.reasons import Reason

LONG_PART = 0.5
"""Once a cut view is this share of the field long, its centre stops following the part."""
MAX_GROWTH = 1.3
"""A part whose outline grows by more than this has met another."""
MAX_DOUBT = 0.25
"""Where the belt may have moved this much further than reckoned, a track may have passed to another part."""
CLEARANCE = 0.02
"""A part nearer than this to an end of the frame lacks the belt round it that taught parts had."""


class TrackedPart(DefectFindings):
    """The one verdict on a part of a belt, or on a stretch of belt that no frame covered."""

    frame_number: int
    """The frame whose view is the evidence; `regions`, `position` and `outline` are in its pixels."""
    position: Point | None
    """The part's centre. None for a stretch of belt."""
    outline: list[Point]
    crossed_s: float
    """When its centre crossed the decision line, on the clock of the frames."""
    views: int
    """How many frames showed it."""


@dataclass
class Track:
    shape: Shape
    """The latest view."""
    witness: Shape
    """The view that decides; see `_weight`."""
    evidence_frame: int
    position: float
    """Where its centre is along the belt."""
    moved: float = 0.0
    """How far the belt has moved since `shape` was seen."""
    views: int = 1
    judged: bool = False
    touching: bool = False
    missing: bool = False
    """Its place has been in doubt since its last whole view."""
    judged_up_to: float = -math.inf
    """Where a verdict given on a cut view ends. Whatever joins on behind is due a verdict of its own."""

    @classmethod
    def start(cls, shape: Shape, frame_number: int) -> "Track":
        return cls(shape, shape, frame_number, shape.centre)

    @property
    def evidence(self) -> PartView:
        return self.witness.view

    def move(self, travel: Travel) -> None:
        self.position += travel.shift
        self.moved += travel.shift
        self.judged_up_to += travel.shift
        self.missing |= travel.reach - travel.shift > MAX_DOUBT

    def outgrown_by(self, shape: Shape) -> bool:
        return self.evidence.whole and shape.view.area_px > MAX_GROWTH * self.evidence.area_px

    def see(self, shape: Shape, frame_number: int, field: float) -> None:
        entering = not self.evidence.whole and not self.judged and shape.front - shape.tail < LONG_PART * field
        if shape.view.whole or entering:
            self.position = shape.centre
        if _weight(shape) >= _weight(self.witness):
            self.witness, self.evidence_frame = shape, frame_number
        self.shape, self.moved = shape, 0.0
        self.missing &= not shape.view.whole
        self.views += 1

    def judge(self, crossed_s: float, *, touching: bool) -> TrackedPart:
        self.judged = True
        view = self.evidence
        reason, detail = view.reason, view.detail
        if not view.whole:
            self.judged_up_to = self.shape.tail + self.moved
        if touching or self.touching:
            reason, detail = Reason.UNSEEN, "parts touch, so one may hide some of another"
        elif not view.whole:
            reason, detail = Reason.UNSEEN, "no frame showed the whole part"
        elif self.missing and reason is Reason.OK:
            reason, detail = Reason.UNSEEN, "the part went out of sight before the decision line"
        return TrackedPart(
            reason=reason,
            detail=detail,
            score=view.score,
            regions=view.regions,
            frame_number=self.evidence_frame,
            position=view.centre,
            outline=view.outline,
            crossed_s=crossed_s,
            views=self.views,
        )


def _weight(shape: Shape) -> tuple[float, ...]:
    """The worst of the clearest views decides. A cut gives regions shapes that were never taught, so it says least."""
    view = shape.view
    if not view.whole:
        return 0, view.area_px
    clear = shape.tail > CLEARANCE and shape.front < 1 - CLEARANCE
    return 1, clear, view.reason is not Reason.OK, view.reason is Reason.DEFECT, view.score


def waist(view: PartView) -> float:
    """The depth of an outline's second-deepest notch, over the root of its area. Parts that touch leave two."""
    points = np.array(view.outline, np.float32)
    corners = np.sort(cv2.convexHull(points, returnPoints=False).ravel())
    depths = [0.0, 0.0]
    for start, end in zip(corners, [*corners[1:], corners[0] + len(points)], strict=True):
        x, y = (points.take(range(start, end + 1), axis=0, mode="wrap") - points[start]).T
        depths.append(float(abs(x * y[-1] - y * x[-1]).max()) / max(math.hypot(x[-1], y[-1]), 1))
    return sorted(depths)[-2] / math.sqrt(max(view.area_px, 1))
