"""The recorder's process. A full disk leaves a gap in the recording, and never holds up a verdict."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lineglass.recipe import LoadedRecipe
from lineglass.station import wire
from lineglass.station.messages import Picture, Published, RecipeCard, Request, Stored
from lineglass.station.node import BEAT_S, Node
from lineglass.station.recorded import Heading
from lineglass.station.wire import Letter
from lineglass_drivers.frame import Frame, Unreadable
from lineglass_drivers.recording.writer import RecordingWriter

SYNC_S = 1.0


class Recorder:
    def __init__(self, node: Node, writer: RecordingWriter) -> None:
        self._node, self._writer = node, writer
        self._recipes: dict[str, LoadedRecipe] = {}
        self._recipe_hash = ""
        self._next = {"frames": node.plan.next_frame, "results": 1}
        self._missing: Counter[str] = Counter()
        self._synced_s = time.monotonic()

    def hear(self, letter: Letter | None) -> None:
        match letter:
            case Letter(RecipeCard() as card, payload):
                loaded = card.loaded(payload)
                self._recipes[loaded.hash] = loaded
            case Letter(Picture(taken=taken) as picture, payload):
                played_again = self._node.station.replays_freely and taken.frame < self._next["frames"]
                if not played_again:
                    self._write("frames", taken.frame, lambda: self._write_frame(picture, payload))
                self._node.send("camera", Stored(frame=taken.frame))
            case Letter(Published(result=result)):
                self._write("results", result.serial, lambda: self._writer.write_result(result.as_json()))
            case Letter(Request() as request):
                self._write("triggers", None, lambda: self._writer.write_trigger(request.part_id or 0, request.at_s))
        if time.monotonic() - self._synced_s > SYNC_S:
            self._synced_s = time.monotonic()
            with suppress(OSError):
                self._writer.flush()

    def _write(self, what: str, number: int | None, write: Callable[[], None]) -> None:
        if number is not None:
            self._note_missing(what, max(0, number - self._next[what]))
            self._next[what] = number + 1
        try:
            for kind, count in list(self._missing.items()):
                self._writer.write_gap(kind, count)
                del self._missing[kind]
            write()
        except OSError as error:
            self._note_missing(what, 1)
            self._node.report(True, f"cannot record: {error.strerror}")
        else:
            if what == "frames":
                self._node.report(True)

    def _note_missing(self, what: str, count: int) -> None:
        if count:
            self._missing[what] += count
            self._node.counts[f"missing_{what}"] = self._node.counts.get(f"missing_{what}", 0) + count

    def _write_frame(self, picture: Picture, payload: memoryview) -> None:
        taken, station = picture.taken, self._node.station
        if taken.recipe_hash != self._recipe_hash and (loaded := self._recipes.get(taken.recipe_hash)):
            self._recipe_hash = loaded.hash
            heading = Heading(station=station.name, run=self._node.plan.run, recipe=loaded.recipe, belt=station.belt)
            self._writer.write_recipe(heading.model_dump_json(), loaded.model)
        if picture.error:
            self._writer.write_frame(taken.frame, Unreadable(taken.source, picture.error))
        else:
            pixels = wire.pixels_of(picture, payload)
            frame = Frame(pixels, taken.source, taken.taken_s, taken.bit_depth, recorded_s=taken.scene_s)
            self._writer.write_frame(taken.frame, frame)


def main(node: Node) -> None:
    target = node.plan.record_file or node.station.recording
    assert target is not None
    if isinstance(target, Path) and node.plan.restarts:  # a recording is never overwritten, so go on beside it
        target = target.with_stem(f"{target.stem}-{node.plan.restarts + 1}")
    with suppress(OSError), RecordingWriter(target) as writer:
        recorder = Recorder(node, writer)
        node.report(True)
        for letter in node.letters():
            recorder.hear(letter)
        while letter := node.next_letter(BEAT_S):  # frames that were still on their way
            recorder.hear(letter)
