"""A worker's side of the desk: ask for a frame, inspect it, hand in the findings."""

import time
from contextlib import suppress

import cv2
import zmq

from lineglass.findings import Findings
from lineglass.inspection import Inspector, failed_inspection
from lineglass.station import wire
from lineglass.station.messages import Found, Free, Job, Message, RecipeCard
from lineglass.station.wire import Letter, Socket
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image
from lineglass_drivers.reasons import Reason

ASK_AGAIN_S = 0.1


class Worker:
    def __init__(self, secret: str) -> None:
        cv2.setNumThreads(1)
        self._secret = secret
        self._inspectors: dict[str, Inspector] = {}
        self._asked_s = 0.0
        self.inspected = 0

    @property
    def ready(self) -> bool:
        return bool(self._inspectors)

    def step(self, desk: Socket) -> None:
        """Deal with one message from the desk, or wait a little for one."""
        if time.monotonic() - self._asked_s >= ASK_AGAIN_S and not wire.has_mail(desk, 0):
            self._send(desk, Free(recipe_hashes=list(self._inspectors)))
        if not wire.has_mail(desk, ASK_AGAIN_S):
            return
        parts = wire.receive(desk)
        if (secret := wire.secret_of(parts)) != self._secret.encode():
            raise InputError(f"the station runs {secret[:40]!r}; install the same release here")
        match wire.unpack(self._secret, parts):
            case Letter(Job() as job, payload):
                self._send(desk, self._inspect(job, wire.pixels_of(job, payload)))
                self.inspected += 1
            case Letter(RecipeCard() as card, payload) if (loaded := card.loaded(payload)).hash not in self._inspectors:
                self._inspectors[loaded.hash] = Inspector(loaded)
                self._asked_s = 0.0

    def _send(self, desk: Socket, message: Message) -> None:
        self._asked_s = time.monotonic()
        with suppress(zmq.Again):  # the desk has gone, and counts this worker's frame as lost
            wire.send(desk, wire.pack(self._secret, message))

    def _inspect(self, job: Job, pixels: Image) -> Found:
        frame, source = job.taken.frame, job.taken.source
        inspector, started_s = self._inspectors[job.taken.recipe_hash], time.perf_counter()
        if not job.belt:
            return Found(frame=frame, findings=inspector.inspect(pixels, source))
        try:
            views = inspector.inspect_belt(pixels, job.belt)
        except Exception as error:
            return Found(frame=frame, findings=failed_inspection(source, error))
        elapsed_ms = round(1000 * (time.perf_counter() - started_s), 3)
        # The frame itself vouches for nothing: the tracker judges parts from their views.
        return Found(
            frame=frame, findings=Findings(source=source, reason=Reason.UNSEEN, elapsed_ms=elapsed_ms), views=views
        )
