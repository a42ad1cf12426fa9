"""What is known of one part on a belt, and the verdict that follows from it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lineglass.defects.findings import DefectFindings, PartView
from lineglass.defects.tracking_motion import Shape
from lineglass.judgement import Point
from lineglass_drivers.reasons import Reason

LONG_PART = 0.5
"""Once a cut view is this share of the field long, its centre stops following the part."""
MAX_GROWTH = 1.3
"""A part whose outline grows by more than this has met another."""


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
    evidence: PartView
    """The worst whole view or, failing any, the largest cut one."""
    evidence_frame: int
    position: float
    """Where its centre is along the belt."""
    moved: float = 0.0
    """How far the belt has moved since `shape` was seen."""
    views: int = 1
    judged: bool = False
    touching: bool = False
    missing: bool = False
    """The last frame should have shown it, and did not."""
    judged_up_to: float = -math.inf
    """Where a verdict given on a cut view ends. Whatever joins on behind is due a verdict of its own."""

    @classmethod
    def start(cls, shape: Shape, frame_number: int) -> "Track":
        return cls(shape, shape.view, frame_number, shape.centre)

    def move(self, shift: float) -> None:
        self.position += shift
        self.moved += shift
        self.judged_up_to += shift

    def outgrown_by(self, shape: Shape) -> bool:
        return self.evidence.whole and shape.view.area_px > MAX_GROWTH * self.evidence.area_px

    def see(self, shape: Shape, frame_number: int, field: float) -> None:
        entering = not self.evidence.whole and not self.judged and shape.front - shape.tail < LONG_PART * field
        if shape.view.whole or entering:
            self.position = shape.centre
        if _weight(shape.view) >= _weight(self.evidence):
            self.evidence, self.evidence_frame = shape.view, frame_number
        self.shape, self.moved, self.missing = shape, 0.0, False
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


def _weight(view: PartView) -> tuple[bool, bool, bool, float]:
    """Orders views as evidence. A cut view says little: the cut gives its regions shapes that were never taught."""
    if not view.whole:
        return False, False, False, view.area_px
    return True, view.reason is not Reason.OK, view.reason is Reason.DEFECT, view.score


def waist(view: PartView) -> float:
    """The depth of an outline's second-deepest notch, over the root of its area. Parts that touch leave two."""
    points = np.array(view.outline, np.float32)
    corners = np.sort(cv2.convexHull(points, returnPoints=False).ravel())
    depths = [0.0, 0.0]
    for start, end in zip(corners, [*corners[1:], corners[0] + len(points)], strict=True):
        x, y = (points.take(range(start, end + 1), axis=0, mode="wrap") - points[start]).T
        depths.append(float(abs(x * y[-1] - y * x[-1]).max()) / max(math.hypot(x[-1], y[-1]), 1))
    return sorted(depths)[-2] / math.sqrt(max(view.area_px, 1))
