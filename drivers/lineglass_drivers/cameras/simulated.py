"""A sensor over rendered scenes, which can fail on purpose."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from lineglass_drivers.cameras.base import Camera, CameraError, EndOfFrames
from lineglass_drivers.cameras.pacing import sleep_until
from lineglass_drivers.cameras.settings import SimulatedSettings
from lineglass_drivers.cameras.simulated_parts import make_renderer, scene_number, source_of
from lineglass_drivers.frame import Frame, Image

BUFFERS = 8
"""How many frames wait to be grabbed before the oldest is lost."""

RENDERED_AHEAD = 6


class _Studio:
    """Renders the coming frames on a thread. The frames of a pool are kept."""

    def __init__(self, settings: SimulatedSettings) -> None:
        self._settings = settings
        self._render: Callable[[int], Image] = make_renderer(settings)
        self._thread = ThreadPoolExecutor(1)
        self._scenes: dict[int, Future[Image]] = {}

    def order(self, number: int) -> Future[Image]:
        coming = [scene_number(self._settings, number + ahead) for ahead in range(RENDERED_AHEAD)]
        if not self._settings.pool:
            for scene in self._scenes.keys() - set(coming):
                self._scenes.pop(scene).cancel()
        for scene in coming:
            if scene not in self._scenes:
                self._scenes[scene] = self._thread.submit(self._render, scene)
        return self._scenes[coming[0]]

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)


class SimulatedCamera(Camera):
    """Frames are taken on a timetable. If rendering cannot keep to it, the camera slows down and loses nothing."""

    origin = SimulatedSettings.origin
    waits = SimulatedSettings.waits

    def __init__(self, settings: SimulatedSettings, start_at: int = 0) -> None:
        self._settings = settings
        self._faults = settings.faults
        self._studio: _Studio | None = None
        self._number = self._delivered = start_at
        self._lost = 0
        self._due_s = math.inf  # When frame `_number` is taken; never, while a trigger is awaited.
        self._triggers = 0
        self._held_s: float | None = None  # When a merged trigger took the frame that it holds back.
        self._unplugged = False
        self._silent_until_s = -math.inf

    def open(self) -> None:
        self.close()
        self._studio = _Studio(self._settings)
        self._studio.order(self._number).result()
        self._due_s = time.monotonic() if self._settings.trigger == "free" else math.inf
        self._held_s, self._unplugged, self._silent_until_s = None, False, -math.inf

    def close(self) -> None:
        if self._studio:
            self._studio.close()
        self._studio = None

    def trigger(self) -> None:
        now_s = time.monotonic()
        if self._settings.trigger != "software" or now_s < self._silent_until_s:
            return
        self._triggers += 1
        if self._held_s is not None:
            self._due_s, self._held_s = self._held_s, None
        elif _is_nth(self._triggers, self._faults.drop_trigger_every):
            self._due_s = math.inf
        elif _is_nth(self._triggers, self._faults.merge_trigger_every):
            self._due_s, self._held_s = math.inf, now_s
        else:
            self._due_s = now_s

    def grab(self, timeout_s: float) -> Frame | None:
        if not self._studio or self._unplugged:
            raise CameraError("the simulated camera is unplugged" if self._studio else "the camera is not open")
        deadline_s = time.monotonic() + timeout_s
        while True:
            if self._settings.frames and self._number >= self._settings.frames:
                raise EndOfFrames
            self._lose_overwritten_frames()
            scene = self._studio.order(self._number)
            if not sleep_until(self._due_s, deadline_s):
                return None
            if not scene.done():
                wait([scene], max(0.0, deadline_s - time.monotonic()))
                if self._settings.trigger == "free":
                    self._due_s = time.monotonic()
                if not scene.done():
                    return None
            if frame := self._take(scene.result()):
                return frame

    def _lose_overwritten_frames(self) -> None:
        if self._settings.trigger != "free" or math.isinf(self._due_s):
            return
        lost = math.floor((time.monotonic() - self._due_s) * self._settings.fps) + 1 - BUFFERS
        if self._settings.frames:
            lost = min(lost, self._settings.frames - BUFFERS - self._number)
        if lost > 0:
            self._number += lost
            self._lost += lost
            self._due_s += lost / self._settings.fps

    def _take(self, pixels: Image) -> Frame | None:
        settings, number, taken_s = self._settings, self._number, self._due_s
        self._number += 1
        self._due_s = taken_s + 1 / settings.fps if settings.trigger == "free" else math.inf
        # The last frame always arrives: there would be no later one to report its loss.
        if _is_nth(self._number, self._faults.lose_frame_every) and self._number != settings.frames:
            self._lost += 1
            return None

        lost, self._lost = self._lost, 0
        self._delivered += 1
        self._unplugged = self._delivered == self._faults.fail_after
        if self._delivered == self._faults.silent_after:
            self._silent_until_s = time.monotonic() + (self._faults.silent_s or math.inf)
            self._due_s = max(self._due_s, self._silent_until_s)
        belt_s = number / settings.fps if settings.scene == "belt" else None
        return Frame(pixels.copy(), source_of(settings, number), taken_s, lost_before=lost, recorded_s=belt_s)


def _is_nth(count: int, every: int | None) -> bool:
    return every is not None and count % every == 0
