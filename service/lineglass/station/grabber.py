"""The thread that drives the camera: it grabs, serves triggers, and opens the camera again after a fault."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from lineglass.station.messages import End, Missed, Trigger
from lineglass.station.settings import Station
from lineglass_drivers.cameras.base import Camera, CameraError, EndOfFrames
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame, Unreadable
from lineglass_drivers.reasons import Reason

POLL_S = 0.05
BACK_OFF_S = (0.0, 0.1, 0.25, 0.5, 1.0, 2.0)
SILENT_FRAMES = 3  # a slow camera is silent only after this many of its own frame periods


@dataclass(frozen=True)
class Grabbed:
    frame: Frame | Unreadable
    ticket: int | None


@dataclass(frozen=True)
class State:
    ready: bool
    note: str = ""


Event = Grabbed | Missed | State | End | Exception


class Grabber(threading.Thread):
    """Every trigger yields one `Grabbed` or one `Missed`. An exception as the event means that the thread has ended."""

    def __init__(self, camera: Camera, station: Station, emit: Callable[[Event], None]) -> None:
        super().__init__(daemon=True)
        self._camera, self._station, self._emit = camera, station, emit
        self._pairing_s = station.timing.pairing_ms / 1000
        self._failures = 0
        self._waiting: Trigger | None = None
        self.triggers: queue.SimpleQueue[Trigger] = queue.SimpleQueue()
        self.settled: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.room = threading.Event()
        """Set while a source that waits may deliver a frame; cleared here with each one."""
        self.stopping = threading.Event()
        self.came_round_s = time.monotonic()

    def run(self) -> None:
        try:
            self._keep_open()
        except Exception as error:
            self._emit(error)

    def _keep_open(self) -> None:
        opened_once = False
        while not self.stopping.is_set():
            try:
                with self._camera:
                    opened_once = True
                    self._deliver()
            except EndOfFrames:
                self._emit(End())
                self._refuse_triggers(float("inf"), "the source has no more frames")
            except (CameraError, InputError) as error:
                if isinstance(error, InputError) and not opened_once:
                    raise
                self._camera.close()
                self._emit(State(False, str(error)))
                self._refuse_triggers(BACK_OFF_S[min(self._failures, len(BACK_OFF_S) - 1)], str(error))
                self._failures += 1

    def _deliver(self) -> None:
        serve = self._serve_trigger if self._station.trigger == "software" else self._serve_stream
        self.came_round_s = self._last_frame_s = time.monotonic()
        # A free-running sensor that has failed counts as back only once it delivers.
        if not (self._failures and self._silence_s):
            self._emit(State(True))
        while not self.stopping.is_set():
            self.came_round_s = time.monotonic()
            if not self._camera.waits or self.room.wait(POLL_S):
                serve()
            self._settle()

    @property
    def _silence_s(self) -> float | None:
        if self._camera.waits or self._station.trigger != "free":
            return None
        fps = getattr(self._station.camera, "fps", None)
        return max(self._station.timing.camera_silence_ms / 1000, SILENT_FRAMES / fps if fps else 0)

    def _serve_stream(self) -> None:
        if frame := self._camera.grab(POLL_S):
            self._last_frame_s = time.monotonic()
            self._hand_over(frame, self._claim(frame))
        elif self._silence_s and time.monotonic() - self._last_frame_s > self._silence_s:
            raise CameraError(f"no frame for {self._silence_s:g} s")

    def _claim(self, frame: Frame | Unreadable) -> int | None:
        """A trigger cannot fire a camera that runs by itself, so it takes the first frame surely exposed after it."""
        while self._waiting or not self.triggers.empty():
            trigger = self._waiting or self.triggers.get()
            self._waiting = None
            if isinstance(frame, Unreadable):
                return trigger.ticket
            if frame.taken_s - trigger.at_s > self._pairing_s:
                self._miss(trigger, Reason.UNPAIRED, "no frame surely exposed after this trigger came in pairing_ms")
            elif (frame.taken_s if frame.exposed_after_s is None else frame.exposed_after_s) >= trigger.at_s:
                return trigger.ticket
            else:
                self._waiting = trigger
                break
        return None

    def _serve_trigger(self) -> None:
        try:
            trigger = self.triggers.get(timeout=POLL_S)
        except queue.Empty:
            self._camera.grab(0.001)  # notices an unplugged camera, and the end of a replay
            return
        if not self._camera.waits and time.monotonic() - trigger.at_s > self._pairing_s:
            self._miss(trigger, Reason.UNPAIRED, "the camera was busy, and the part may have moved on")
            return
        try:
            self._camera.trigger()
            while not (frame := self._camera.grab(POLL_S)):
                self.came_round_s = time.monotonic()
                if self.stopping.is_set() or (self.came_round_s > trigger.expires_s and not self._camera.waits):
                    # Opening the camera again is the one sure way to keep this frame from answering the next trigger.
                    raise CameraError("no frame came for a trigger")
        except (CameraError, EndOfFrames) as error:
            self._miss(trigger, Reason.LOST, str(error) or "the source has no more frames")
            raise
        self._hand_over(frame, trigger.ticket)

    def _hand_over(self, frame: Frame | Unreadable, ticket: int | None) -> None:
        if self._failures:
            self._failures = 0
            self._emit(State(True))
        self.room.clear()
        self._emit(Grabbed(frame, ticket))

    def _miss(self, trigger: Trigger, reason: Reason, detail: str) -> None:
        self._emit(Missed(ticket=trigger.ticket, reason=reason, detail=detail))

    def _refuse_triggers(self, duration_s: float, detail: str) -> None:
        until_s = time.monotonic() + duration_s
        while (now_s := time.monotonic()) < until_s and not self.stopping.is_set():
            self.came_round_s = now_s
            with suppress(queue.Empty):
                self._miss(self.triggers.get(timeout=POLL_S), Reason.LOST, detail)

    def _settle(self) -> None:
        while not self.settled.empty():
            self._camera.settle(self.settled.get())
