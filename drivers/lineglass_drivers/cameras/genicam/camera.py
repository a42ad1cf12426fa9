"""A GenICam camera behind the common interface."""

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from lineglass_drivers.cameras.base import Camera, CameraError
from lineglass_drivers.cameras.genicam.accounts import LossCounter
from lineglass_drivers.cameras.genicam.buffers import Delivery
from lineglass_drivers.cameras.genicam.producers import FoundCamera, Survey, survey
from lineglass_drivers.cameras.genicam.stream import DEVICE_ERRORS, Stream, open_stream
from lineglass_drivers.cameras.settings import GenicamSettings
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame, Unreadable

POLL_S = 0.001
"""Waiting inside the producer would hold the GIL, so the queue is polled between sleeps."""

PRESENCE_S = 0.5
"""How long a camera may be idle before it is asked whether it is still there."""

FRAMES_UNDER_WAY = 3
"""Exposure, readout and transfer overlap, and each may take a whole frame period."""


class GenicamCamera(Camera):
    origin = GenicamSettings.origin
    waits = GenicamSettings.waits

    def __init__(self, settings: GenicamSettings) -> None:
        self._settings = settings
        self._serial = settings.serial  # Kept once known: another camera would have another calibration.
        self._resources = ExitStack()
        self._stream: Stream | None = None
        self._losses = LossCounter()
        self._reported_incomplete = 0
        self._arrivals = 0
        self._arrived_s = deque([-math.inf] * FRAMES_UNDER_WAY, FRAMES_UNDER_WAY)
        self._trigger_is_open = False
        self._heard_s = 0.0

    def open(self) -> None:
        self.close()
        try:
            with self._device_errors():
                camera = _choose(self._resources.enter_context(survey(self._settings.cti)), self._serial)
                self._stream = self._resources.enter_context(open_stream(camera, self._settings))
        except BaseException:
            self.close()
            raise
        self._serial = camera.serial
        self._begin_accounts()

    def close(self) -> None:
        self._stream = None
        with suppress(*DEVICE_ERRORS):
            self._resources.close()

    def trigger(self) -> None:
        with self._open_stream() as stream:
            if self._settings.trigger != "software":
                return
            if self._trigger_is_open:  # The last trigger's frame may yet come, and would pass for this one's.
                stream.restart()
            for _ in range(stream.buffers):
                if not stream.poll():
                    break
            self._begin_accounts()
            self._trigger_is_open = True
            stream.nodes.require("TriggerSoftware").execute()

    def grab(self, timeout_s: float) -> Frame | Unreadable | None:
        deadline_s = time.monotonic() + timeout_s
        with self._open_stream() as stream:
            while True:
                arrival = stream.poll()
                now_s = time.monotonic()
                if arrival:
                    self._heard_s = now_s
                    if frame := self._account_for(*arrival):
                        return frame
                elif now_s - self._heard_s > PRESENCE_S:
                    stream.check_presence()
                    self._heard_s = now_s
                if now_s >= deadline_s:
                    return None
                if not arrival:
                    time.sleep(POLL_S)

    def _begin_accounts(self) -> None:
        self._losses = LossCounter()
        self._reported_incomplete = 0
        self._trigger_is_open = False

    def _account_for(self, delivery: Delivery, arrival_s: float) -> Frame | Unreadable | None:
        self._trigger_is_open = False
        self._arrivals += 1
        exposed_after_s = self._arrived_s[0]
        self._arrived_s.append(arrival_s)
        source = f"{self._serial}#{self._arrivals if delivery.frame_id is None else delivery.frame_id}"
        if delivery.pixels is not None:
            lost = self._losses.lost_before(delivery.frame_id) - self._reported_incomplete
            self._reported_incomplete = 0
            return Frame(delivery.pixels, source, arrival_s, delivery.bit_depth, lost, exposed_after_s=exposed_after_s)

        self._losses.note_incomplete()
        if self._settings.trigger == "free":
            return None
        self._reported_incomplete += 1  # A triggered part cannot wait for the next frame to tell of its loss.
        return Unreadable(source, f"{source}: the frame arrived incomplete; check the link's bandwidth and packet size")

    @contextmanager
    def _open_stream(self) -> Iterator[Stream]:
        if not self._stream:
            raise CameraError("the camera is not open")
        with self._device_errors():
            yield self._stream

    @contextmanager
    def _device_errors(self) -> Iterator[None]:
        try:
            yield
        except DEVICE_ERRORS as error:
            name = f"camera {self._serial}" if self._serial else "the camera"
            raise CameraError(f"{name} failed or was unplugged: {error}") from error


def _choose(found: Survey, serial: str | None) -> FoundCamera:
    if not found.producers:
        raise InputError(found.explain_empty())
    if not found.cameras:
        raise CameraError(found.explain_empty())
    matches = [camera for camera in found.cameras if serial in (None, camera.serial)]
    present = ", ".join(dict.fromkeys(map(str, found.cameras)))
    if not matches:
        raise CameraError(f"no camera has the serial {serial!r}; found {present}")
    if len({camera.serial for camera in matches}) > 1:  # Two producers may well show the same camera.
        raise InputError(f"there are several cameras, so set serial to one of {present}")
    return max(matches, key=lambda camera: camera.available)
