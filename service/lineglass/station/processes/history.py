"""The history's process. It stores each result, and fetches the evidence from the camera while that still has it."""

import time
from collections import deque

import cv2

from lineglass.history.archivist import Archivist
from lineglass.priority import LOW, give_way
from lineglass.station import wire
from lineglass.station.messages import Picture, PictureGone, PictureWanted, Published, RecipeCard, Stop
from lineglass.station.node import Node
from lineglass.station.result import Result
from lineglass.station.wire import Letter
from lineglass_drivers.frame import Image
from lineglass_drivers.reasons import Reason

LINE_ACCEPT_IMAGE_EVERY = 20
MOST_ASKED = 8
MOST_UNASKED = 1000
ANSWER_S = 2.0
STOP_S, FINISH_S = 0.5, 50.0  # for images, within the time that the supervisor allows


class Clerk:
    def __init__(self, node: Node, archivist: Archivist, accept_image_every: int | None) -> None:
        self._node, self._archivist, self._every = node, archivist, accept_image_every
        self._accepts = 0
        self._unasked: deque[Result] = deque()
        self._asked: dict[int | None, tuple[float, list[Result]]] = {}
        self.patience_s = STOP_S

    @property
    def idle(self) -> bool:
        return not self._asked and not self._unasked

    def hear(self, letter: Letter | None) -> None:
        match letter:
            case Letter(Published(result=result)):
                self._archivist.add_result(result)
                if self._keeps_image(result):
                    self._unasked.append(result)
            case Letter(Picture(taken=taken) as picture, payload):
                self._settle(taken.frame, wire.pixels_of(picture, payload))
            case Letter(PictureGone(frame=frame)):
                self._settle(frame, None)
            case Letter(RecipeCard() as card, payload):
                self._archivist.add_recipe(card.loaded(payload))
            case Letter(Stop(finished=True)):
                self.patience_s = FINISH_S
        self._ask()
        behind = bool(self._unasked) or self._archivist.crowded
        self._node.counts.update(self._archivist.counts, waiting=self._archivist.waiting, behind=int(behind))
        self._node.report(True, self._archivist.trouble)

    def give_up(self) -> None:
        for result in [*(result for _, results in self._asked.values() for result in results), *self._unasked]:
            self._archivist.miss_image(result, "the station stopped")

    def _keeps_image(self, result: Result) -> bool:
        if result.frame is None or not result.source:
            return False
        if result.reason is not Reason.OK:
            return True
        station = self._node.station
        one_at_a_time = result.indentations and (station.camera.origin == "folder" or station.trigger != "free")
        self._accepts += 1
        return (self._accepts - 1) % (self._every or (1 if one_at_a_time else LINE_ACCEPT_IMAGE_EVERY)) == 0

    def _ask(self) -> None:
        now_s = time.monotonic()
        for frame in [frame for frame, (asked_s, _) in self._asked.items() if now_s - asked_s > ANSWER_S]:
            self._settle(frame, None)
        while len(self._unasked) > MOST_UNASKED:
            self._archivist.add_image(self._unasked.popleft(), None)
        while self._unasked and len(self._asked) < MOST_ASKED:
            result = self._unasked.popleft()
            if result.frame not in self._asked:  # on a belt, one frame may show several parts
                self._node.send("camera", PictureWanted(reply_to=self._node.plan.name, frame=result.frame))
            self._asked.setdefault(result.frame, (now_s, []))[1].append(result)

    def _settle(self, frame: int | None, pixels: Image | None) -> None:
        for result in self._asked.pop(frame, (0, []))[1]:
            if pixels is not None or not result.error:  # a file that could not be read never had pixels
                self._archivist.add_image(result, pixels)


def main(node: Node) -> None:
    settings = node.station.history
    assert settings is not None
    cv2.setNumThreads(1)
    give_way(LOW)
    # On a belt, the source of a result need not be the frame that its findings are drawn on.
    image_files = None if node.station.belt else getattr(node.station.camera, "path", None)
    archivist = Archivist(
        settings,
        node.station.name,
        node.plan.run,
        restarted=node.plan.restarts > 0,
        image_files=image_files,
    )
    clerk = Clerk(node, archivist, settings.accept_image_every)
    clerk.hear(None)
    for letter in node.letters():
        clerk.hear(letter)
        if not archivist.alive:
            return
    until_s = time.monotonic() + clerk.patience_s
    while time.monotonic() < until_s and ((letter := node.next_letter(0.01)) or not clerk.idle):
        clerk.hear(letter)
    clerk.give_up()
    archivist.close(max(0, until_s - time.monotonic()))
