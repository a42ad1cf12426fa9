"""Play image files, a video or a recording as a camera that drops nothing."""

import math
import time
from dataclasses import replace

from lineglass_drivers.cameras.base import Camera, CameraError
from lineglass_drivers.cameras.footage import find_footage
from lineglass_drivers.cameras.pacing import sleep_until
from lineglass_drivers.cameras.read_ahead import ReadAhead
from lineglass_drivers.cameras.settings import ReplaySettings
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame, Unreadable

LONGEST_PAUSE_S = 10.0
"""At recorded pace, a night between two shifts is not sat through."""


class ReplayCamera(Camera):
    origin = ReplaySettings.origin
    waits = ReplaySettings.waits

    def __init__(self, settings: ReplaySettings, start_at: int = 0) -> None:
        self._settings = settings
        self._delivered = start_at
        self._frames: ReadAhead[Frame | Unreadable] | None = None
        self._triggered = False
        self._last_due_s = -math.inf
        self._last_recorded_s: float | None = None

    def open(self) -> None:
        self.close()
        settings, first = self._settings, self._delivered
        footage = find_footage(settings.path)
        if settings.pace == "recorded" and settings.fps is None and not footage.timed:
            raise InputError(f"{settings.path}: image files have no recorded pace; give a frame rate instead")
        self._triggered = False
        self._frames = ReadAhead(lambda _: footage.frames_from(first))

    def close(self) -> None:
        if self._frames:
            self._frames.stop()
        self._frames = None

    def trigger(self) -> None:
        self._triggered = True

    def grab(self, timeout_s: float) -> Frame | Unreadable | None:
        if not self._frames:
            raise CameraError("the replay is not open")
        deadline_s = time.monotonic() + timeout_s
        frame = self._frames.peek(timeout_s)
        if frame is None:
            return None
        pause_s = self._pause_before(frame)
        awaits_trigger = self._settings.trigger == "software" and not self._triggered
        due_s = math.inf if awaits_trigger else self._last_due_s + pause_s
        if not sleep_until(due_s, deadline_s):
            return None

        self._frames.advance()
        self._delivered += 1
        self._triggered = False
        now_s = time.monotonic()
        # Small delays are made up, so the rate holds; after a long one there is no burst.
        self._last_due_s = due_s if now_s - due_s < pause_s else now_s
        if isinstance(frame, Unreadable):
            return frame
        self._last_recorded_s = frame.recorded_s
        return replace(frame, taken_s=now_s)

    def _pause_before(self, frame: Frame | Unreadable) -> float:
        settings = self._settings
        if settings.trigger == "software":
            return 0.0
        if settings.fps:
            return 1 / settings.fps
        recorded_s = frame.recorded_s if isinstance(frame, Frame) else None
        if settings.pace == "flat-out" or recorded_s is None or self._last_recorded_s is None:
            return 0.0
        return min(max(recorded_s - self._last_recorded_s, 0.0), LONGEST_PAUSE_S)
