"""Follow parts along a free-running belt, and give each one verdict. No I/O: frames and times are passed in."""

import math
from collections import Counter, deque
from dataclasses import replace

import numpy as np
from pydantic import ConfigDict, Field

from lineglass.defects.findings import PartView
from lineglass.defects.tracking_motion import Cells, Direction, Odometer, Shape, Travel, paint
from lineglass.defects.tracking_part import Track, TrackedPart, waist
from lineglass_drivers.errors import InputError
from lineglass_drivers.reasons import Reason
from lineglass_drivers.settings import Settings

__all__ = ["BeltSettings", "TrackedPart", "Tracker"]

MIN_OVERLAP = 0.3
"""A view belongs to a track where they share this much of the smaller one's area."""
MIN_REMAINDER = 0.1
"""The length, in frames, that must follow a verdict on a cut view before it gets a verdict of its own."""


class BeltSettings(Settings):
    """How parts move through the frame."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    direction: Direction = "right"
    """Which way parts travel in the image."""
    decision_line: float = Field(0.6, ge=0.1, le=0.9)
    """A part is judged when its centre has crossed this share of the frame, counted from where parts enter."""
    touch_notch: float = Field(0.05, gt=0)
    """Two notches this much deeper than recent parts have, over the root of the area, mean that parts touch."""

    def check_line_within(self, region: tuple[int, int, int, int], frame_size: tuple[int, int]) -> None:
        """No part would be seen crossing a line that lies outside the region of interest."""
        axis = int(self.direction in ("down", "up"))
        share = 1 - self.decision_line if self.direction in ("left", "up") else self.decision_line
        if not region[axis] < share * frame_size[axis] < region[axis] + region[axis + 2]:
            raise InputError("belt.decision_line lies outside defects.region_of_interest")


class Tracker:
    """Takes every frame in order, by `update` or by `gap`. Each call returns the verdicts now due, oldest first."""

    def __init__(self, settings: BeltSettings) -> None:
        self._settings = settings
        self._odometer = Odometer()
        self._tracks: list[Track] = []
        self._waists: deque[float] = deque(maxlen=20)
        self._stretches_rejected = 0
        self._latest_s = 0.0

    def update(
        self, frame_number: int, taken_s: float, frame_size: tuple[int, int], views: list[PartView]
    ) -> list[TrackedPart]:
        """Take the views of one frame, whose size is (width, height)."""
        shapes = [Shape.of(view, frame_size, self._settings.direction) for view in views]
        cells = paint(shapes)
        travel = self._odometer.see(taken_s, shapes, cells)
        for track in self._tracks:
            track.move(travel)
        self._follow(frame_number, shapes, cells, travel)
        verdicts = self._decide(frame_number, taken_s, travel, ahead=0)
        self._stretches_rejected = 0
        self._tracks = [track for track in self._tracks if not self._gone(track)]
        return verdicts

    def gap(self, frame_number: int, taken_s: float) -> list[TrackedPart]:
        """Take a frame that was lost or could not be inspected. The belt is taken to keep its speed."""
        travel = self._odometer.miss(taken_s)
        return self._decide(frame_number, taken_s, travel, ahead=travel.shift)

    def finish(self) -> list[TrackedPart]:
        """Judge the parts that have yet to reach the line, when no more frames will come."""
        waiting = sorted((track for track in self._tracks if not track.judged), key=lambda track: -track.position)
        return [self._judge(track, self._latest_s) for track in waiting]

    def _follow(self, frame_number: int, shapes: list[Shape], cells: Cells, travel: Travel) -> None:
        """Hand each view to the track that the belt has carried to its place."""
        tracks = self._tracks
        links = _link(paint([track.shape for track in tracks], [track.moved for track in tracks]), cells, len(shapes))
        claims = Counter(number for linked in links for number in linked)
        followed: list[Track] = []
        for number, track in enumerate(tracks):
            if not claims[number] and not self._never_entered(track, travel):
                track.missing |= track.position < self._odometer.span[1]
                followed.append(track)
        kept_whole: dict[int, Track] = {}
        for shape, linked in zip(shapes, links, strict=True):
            known = [number for number in linked if tracks[number].judged or tracks[number].evidence.whole]
            if not linked:
                followed.append(self._start(shape, frame_number, travel))
            elif known and len(linked) > 1:
                # Parts that have met keep their own outlines, and so their own verdicts.
                kept_whole |= {number: replace(tracks[number], touching=True) for number in linked}
            elif known and tracks[known[0]].outgrown_by(shape):
                followed.append(replace(Track.start(shape, frame_number), touching=True))
            else:
                # Where one outline has fallen into pieces, each piece carries on its history.
                track = replace(tracks[linked[0]])
                track.touching |= claims[linked[0]] > 1 and track.evidence.whole and shape.view.whole
                track.see(shape, frame_number, self._odometer.field)
                followed.append(self._remainder(track, frame_number) or track)
        self._tracks = followed + list(kept_whole.values())

    def _start(self, shape: Shape, frame_number: int, travel: Travel) -> Track:
        """A part that turns up past the line, and cannot have come from the entry, has had its turn.

        Either the tracker has just started, or the belt has backed the part into the frame again.
        """
        track, line = Track.start(shape, frame_number), self._settings.decision_line
        had_its_turn = shape.centre >= line and shape.centre - travel.reach >= min(line, 0.5)
        track.judged = had_its_turn and not self._odometer.runs_backward
        return track

    def _remainder(self, track: Track, frame_number: int) -> Track | None:
        """A row of touching parts too long for a frame is rejected again for each length of it that passes."""
        if track.judged_up_to < max(self._settings.decision_line, track.shape.tail + MIN_REMAINDER):
            return None
        return replace(Track.start(track.shape, frame_number), position=track.judged_up_to, touching=True)

    def _never_entered(self, track: Track, travel: Travel) -> bool:
        """Whether only its tip was seen and it cannot have passed since. If it is a part, it will show again."""
        entry, end = self._odometer.span
        near_entry = track.shape.centre < (entry + self._settings.decision_line) / 2
        return not track.evidence.whole and near_entry and track.shape.centre + travel.reach < end

    def _gone(self, track: Track) -> bool:
        return track.shape.tail + track.moved > 1 or track.shape.front + track.moved < 0

    def _decide(self, frame_number: int, now_s: float, travel: Travel, ahead: float) -> list[TrackedPart]:
        """Judge what has crossed the line, with the belt `ahead` of where the tracks have it."""
        self._latest_s = now_s
        verdicts = []
        for track in self._tracks:
            beyond = track.position + ahead - self._settings.decision_line
            if beyond >= 0 and not track.judged:
                share_ago = beyond / travel.shift if travel.shift > beyond else 1.0
                verdicts.append(self._judge(track, now_s - share_ago * (now_s - travel.since_s)))
        stretches = math.floor(travel.reach / self._odometer.field)
        if stretches > self._stretches_rejected:
            self._stretches_rejected = stretches
            verdicts.append(_unseen_stretch(frame_number, now_s))
        return sorted(verdicts, key=lambda part: part.crossed_s)

    def _judge(self, track: Track, crossed_s: float) -> TrackedPart:
        if not track.evidence.whole:
            verdict = track.judge(crossed_s, touching=False)
            if not self._odometer.runs_backward:
                return verdict
            return verdict.model_copy(update={"detail": f"the belt is not moving {self._settings.direction}"})
        usual = min(self._waists, default=0)
        self._waists.append(waist(track.evidence))
        return track.judge(crossed_s, touching=self._waists[-1] > usual + self._settings.touch_notch)


def _link(tracks: Cells, views: Cells, view_count: int) -> list[list[int]]:
    """For each view, the numbers of the tracks that it overlaps."""
    track_areas, view_areas = np.bincount(tracks.ravel()), np.bincount(views.ravel())
    both = (tracks > 0) & (views > 0)
    pairs, overlaps = np.unique(views[both] * np.int64(len(track_areas)) + tracks[both], return_counts=True)
    links: list[list[int]] = [[] for _ in range(view_count)]
    for view, track, overlap in zip(*np.divmod(pairs, len(track_areas)), overlaps, strict=True):
        if overlap >= MIN_OVERLAP * min(view_areas[view], track_areas[track]):
            links[view - 1].append(int(track) - 1)
    return links


def _unseen_stretch(frame_number: int, now_s: float) -> TrackedPart:
    return TrackedPart(
        reason=Reason.UNSEEN,
        detail="a stretch of belt passed that no frame covered",
        score=0,
        regions=[],
        frame_number=frame_number,
        position=None,
        outline=[],
        crossed_s=now_s,
        views=0,
    )
