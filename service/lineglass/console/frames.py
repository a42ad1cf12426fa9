"""Fetch frames from the camera's process, one at a time and only when a page asks."""

import queue
import threading
import time
from contextlib import suppress

from lineglass.station import wire
from lineglass.station.messages import Picture, PictureGone, PictureWanted
from lineglass.station.node import Node
from lineglass.station.wire import Letter
from lineglass_drivers.frame import Image

ANSWER_S = 0.5


class Frames:
    def __init__(self, node: Node) -> None:
        self._node = node
        self.answers: queue.SimpleQueue[Letter] = queue.SimpleQueue()
        self._lock = threading.Lock()

    def fetch(self, frame: int | None) -> tuple[Picture, Image] | None:
        """That frame, or the newest for None. None if the camera no longer has it, or does not answer."""
        with self._lock, suppress(queue.Empty):
            while not self.answers.empty():  # late answers to earlier requests
                self.answers.get()
            until_s = time.monotonic() + ANSWER_S
            if not self._node.send("camera", PictureWanted(reply_to=self._node.plan.name, frame=frame)):
                return None
            while True:
                match self.answers.get(timeout=max(0, until_s - time.monotonic())):
                    case Letter(Picture(taken=taken) as picture, payload) if frame in (None, taken.frame):
                        return picture, wire.pixels_of(picture, payload)
                    case Letter(PictureGone(frame=gone)) if gone == frame:
                        return None
        return None
