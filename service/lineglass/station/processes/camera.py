"""The camera process: it numbers and announces each frame, and passes it to a worker and to the recorder."""

import time
from collections import deque

import numpy as np
import zmq

from lineglass.findings import Findings, failure
from lineglass.recipe import LoadedRecipe
from lineglass.station import remote, wire
from lineglass.station.frame_store import FrameStore
from lineglass.station.grabber import Event, Grabbed, Grabber, State
from lineglass.station.messages import (
    NEVER_S,
    Condition,
    Desk,
    Directory,
    End,
    Found,
    Missed,
    Picture,
    PictureGone,
    PictureWanted,
    RecipeCard,
    Settled,
    Stored,
    Taken,
    Trigger,
    UseRecipe,
)
from lineglass.station.node import SUPERVISOR, Node
from lineglass.station.wire import Letter
from lineglass.station.worker_desk import PING_S, WorkerDesk
from lineglass_drivers.cameras.factory import make_camera
from lineglass_drivers.frame import Frame, Image, Unreadable
from lineglass_drivers.reasons import Reason

RECORDER_CREDIT_BYTES = 64_000_000
MOST_LOST_AT_ONCE = 1000  # a longer jump in frame ids is a fault of the counter, not that many parts
STUCK_S = 5.0  # a driver call that takes this long is not coming back


class CameraProcess:
    def __init__(self, node: Node) -> None:
        self._node, self._station = node, node.station
        self._next_frame, self._delivered = node.plan.next_frame, node.plan.delivered
        self._recipes: dict[str, LoadedRecipe] = {}
        self._recipe_hash = ""
        self._recipe_of_ticket: dict[int, str] = {}
        self._unsettled: dict[int, str] = {}
        self._unstored: dict[int, int] = {}
        self._recorder: str | None = None
        self._store = FrameStore()
        self._condition: Condition | None = None
        self._staffed = False
        node.counts.update(frames=0, lost=0, dropped=0, workers=0)

        self._desk = WorkerDesk(self._recipes, belt=self._station.belt)
        local = wire.make_socket(zmq.ROUTER)
        self._desk.serve(local, node.secret)
        node.send(SUPERVISOR, Desk(key=node.plan.key, address=wire.bind_locally(local)))

        if self._station.remote:
            self._desk.serve(remote.open_desk(self._station.remote), remote.RELEASE)

        self._events: deque[Event] = deque()
        self._bell, self._bell_push = wire.make_socket(zmq.PAIR), wire.make_socket(zmq.PAIR)
        self._bell.bind("inproc://grabbed")
        self._bell_push.connect("inproc://grabbed")
        self._grabber = Grabber(make_camera(self._station.camera, start_at=self._delivered), self._station, self._emit)

    def run(self) -> None:
        node, dispatcher = self._node, self._desk.dispatcher
        poller = zmq.Poller()
        for socket in (node.inbox, self._bell, *self._desk.secrets):
            poller.register(socket, zmq.POLLIN)
        while not node.stopping:
            for socket, _ in poller.poll(round(1000 * PING_S)):
                if socket is node.inbox:
                    self._on_letter(node.next_letter(0))
                elif socket is self._bell:
                    self._bell.recv()
                    self._on_event(self._events.popleft())
                else:
                    self._desk.receive(socket, self._recipe_hash)
            while dispatcher.answers:
                node.send(SUPERVISOR, dispatcher.answers.popleft())
            self._desk.dispatch()
            self._make_room()
            node.counts.update(dropped=dispatcher.dropped, workers=self._desk.workers)
            if self._grabber.ident is None or time.monotonic() - self._grabber.came_round_s < STUCK_S:
                node.came_round()
        self._grabber.stopping.set()
        if self._grabber.is_alive():
            self._grabber.join(0.5)

    def _emit(self, event: Event) -> None:
        self._events.append(event)
        self._bell_push.send(b"")

    def _make_room(self) -> None:
        """Let a file source deliver while one frame is all that waits, and nothing downstream is behind."""
        wanted = self._condition and self._condition.ready and not self._condition.hold
        if self._station.trigger == "software":  # each trigger uses up its file, so that the two stay in step
            wanted = True
        if wanted and not self._events and not self._desk.dispatcher.waiting and self._recorder_has_credit:
            self._grabber.room.set()

    @property
    def _recorder_has_credit(self) -> bool:
        return sum(self._unstored.values()) < RECORDER_CREDIT_BYTES

    def _on_letter(self, letter: Letter | None) -> None:
        match letter:
            case Letter(Trigger() as trigger):
                self._recipe_of_ticket[trigger.ticket] = self._recipe_hash
                self._grabber.triggers.put(trigger)
            case Letter(Condition() as condition):
                self._condition = condition
                self._staffed = condition.staffed
                # A real camera opens at once, to show a wrong setting early; a simulated one would waste its parts.
                if self._grabber.ident is None and (self._staffed or self._station.camera.origin != "simulated"):
                    self._grabber.start()
            case Letter(RecipeCard() as card, payload):
                loaded = card.loaded(payload)
                self._recipes[loaded.hash] = loaded
            case Letter(UseRecipe(recipe_hash=recipe_hash)):
                self._recipe_hash = recipe_hash
            case Letter(Settled(frame=frame, again=again)) if (
                source := self._unsettled.pop(frame, None)
            ) and not again:
                self._grabber.settled.put(source)
            case Letter(Stored(frame=frame)):
                self._unstored.pop(frame, None)
            case Letter(Directory(addresses=addresses)) if addresses.get("recorder") != self._recorder:
                self._recorder, self._unstored = addresses.get("recorder"), {}
            case Letter(PictureWanted(reply_to=asker, frame=frame)):
                self._node.send(asker, *(self._store.get(frame) or (PictureGone(frame=frame), b"")))

    def _on_event(self, event: Event) -> None:
        match event:
            case Grabbed(frame, ticket) if self._staffed or ticket is not None or self._station.camera.waits:
                if isinstance(frame, Frame) and frame.lost_before:
                    self._on_lost(frame)
                self._on_frame(frame, ticket)
            case State():
                self._node.report(event.ready, event.note)
            case Missed() | End():
                self._recipe_of_ticket.pop(getattr(event, "ticket", 0), None)
                self._node.send(SUPERVISOR, event)
            case Exception():
                raise event

    def _on_lost(self, after: Frame) -> None:
        """Where each frame is a part, each lost frame is one too. Lost triggers and belt have their own accounts."""
        self._node.counts["lost"] += after.lost_before
        if self._station.trigger == "software" or not self._station.frames_are_parts:
            return
        for _ in range(min(after.lost_before, MOST_LOST_AT_ONCE)):
            taken = self._number("", after.taken_s)
            self._node.send(SUPERVISOR, taken)
            findings = Findings(source="", reason=Reason.LOST, detail="the camera lost this frame")
            self._node.send(SUPERVISOR, Found(frame=taken.frame, findings=findings))

    def _on_frame(self, frame: Frame | Unreadable, ticket: int | None) -> None:
        if changes := self._node.plan.recipe_changes:
            self._recipe_hash = changes[
                max((place for place in changes if place <= self._delivered), default=min(changes))
            ]
        self._delivered += 1
        self._node.counts["frames"] += 1
        if isinstance(frame, Unreadable):
            taken = self._number(frame.source, time.monotonic(), ticket)
            self._node.send(SUPERVISOR, taken)
            self._node.send(SUPERVISOR, Found(frame=taken.frame, findings=failure(frame.source, frame.error)))
            self._record(Picture(taken=taken, shape=(), dtype="", error=frame.error), np.empty(0, np.uint8))
        else:
            pixels = np.ascontiguousarray(frame.pixels)
            taken = self._number(frame.source, frame.taken_s, ticket, frame)
            self._desk.dispatcher.add(taken, pixels)
            self._desk.dispatch()
            self._node.send(SUPERVISOR, taken)  # after the worker has it, and still ahead of its findings
            picture = Picture(taken=taken, shape=pixels.shape, dtype=pixels.dtype.name)
            if self._station.history or self._station.console:
                self._store.add(picture, pixels)
            self._record(picture, pixels)
        if self._station.camera.origin == "folder":
            self._unsettled[taken.frame] = frame.source

    def _number(self, source: str, taken_s: float, ticket: int | None = None, frame: Frame | None = None) -> Taken:
        taken = Taken(
            frame=self._next_frame,
            delivered=self._delivered,
            source=source,
            taken_s=taken_s,
            expires_s=NEVER_S if self._station.camera.waits else self._station.timing.expiry_s(taken_s),
            scene_s=frame.recorded_s if frame and frame.recorded_s is not None else taken_s,
            recipe_hash=self._recipe_of_ticket.pop(ticket or 0, self._recipe_hash),
            ticket=ticket,
            size=(frame.pixels.shape[1], frame.pixels.shape[0]) if frame else None,
            bit_depth=frame.bit_depth if frame else 8,
        )
        self._next_frame += 1
        return taken

    def _record(self, picture: Picture, pixels: Image) -> None:
        """A live frame that the recorder has no room for is left out, and the recorder notes the gap."""
        if (self._recorder_has_credit or self._station.camera.waits) and self._node.send("recorder", picture, pixels):
            self._unstored[picture.taken.frame] = pixels.nbytes


def main(node: Node) -> None:
    CameraProcess(node).run()
