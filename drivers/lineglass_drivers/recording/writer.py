"""Write a recording to one named file or to a rotating folder."""

import io
import json
import time
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame, Unreadable
from lineglass_drivers.recording.entries import RecordedRecipe
from lineglass_drivers.recording.layout import Topic, encode_image
from lineglass_drivers.recording.mcap_file import McapFile
from lineglass_drivers.recording.rotation import begin_next_file
from lineglass_drivers.recording.settings import MB, RecordingSettings

ENTRY_OVERHEAD_BYTES = 300
"""An upper bound on what MCAP adds to an entry, its share of the index included."""

FILE_OVERHEAD_BYTES = 4000
"""An upper bound on a file's header, channels and footer."""

MOST_ENTRIES_A_FILE = 50_000
"""A file's index is held in memory until the file ends, so tiny entries rotate it early."""


class RecordingWriter:
    """Every entry reaches the operating system before its method returns, so a killed process loses none.

    If a method raises `OSError`, its entry is not in the file, the file is still sound, and writing may go on.
    """

    def __init__(self, target: Path | RecordingSettings) -> None:
        """Raises `InputError` if `target` is a file that holds anything already."""
        self._rotation = target if isinstance(target, RecordingSettings) else None
        self._file = McapFile(_create(target)) if isinstance(target, Path) else None
        self._closed = False
        self._recipe: RecordedRecipe | None = None
        self._recipe_is_due = False
        self._entries_in_file = 0
        self._bytes_in_file = 0
        # Log times begin at the wall clock and then follow the monotonic one, so they keep the file's order.
        self._epoch_ns = time.time_ns() - time.monotonic_ns()

    def write_recipe(self, recipe_json: str, model: bytes | None) -> None:
        """If this fails, the recipe is still written before any later entry."""
        self._recipe = RecordedRecipe(recipe_json, model)
        self._recipe_is_due = True
        self._append({})

    def write_frame(self, number: int, frame: Frame | Unreadable) -> None:
        if isinstance(frame, Unreadable):
            self._append({Topic.FRAME: _json(number=number, source=frame.source, error=frame.error)})
            return
        description = _json(
            number=number,
            source=frame.source,
            taken_s=frame.taken_s,
            recorded_s=frame.taken_s if frame.recorded_s is None else frame.recorded_s,
            bit_depth=frame.bit_depth,
            lost_before=frame.lost_before,
        )
        self._append({Topic.FRAME: description, Topic.PIXELS: encode_image(frame.pixels, self._now_ns())})

    def write_trigger(self, part_id: int, at_s: float) -> None:
        self._append({Topic.TRIGGER: _json(part_id=part_id, at_s=at_s)})

    def write_result(self, result_json: str) -> None:
        self._append({Topic.RESULT: result_json.encode()})

    def write_gap(self, what: str, count: int) -> None:
        self._append({Topic.GAP: _json(what=what, count=count)})

    def flush(self) -> None:
        """Wait until the open file is on the disk, where it survives a power loss. Once a second is plenty."""
        if self._file:
            self._file.sync()

    def close(self) -> None:
        self._closed = True
        self._end_file()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _now_ns(self) -> int:
        return self._epoch_ns + time.monotonic_ns()

    def _append(self, messages: Mapping[Topic, bytes]) -> None:
        if self._closed:
            raise ValueError("the recording is closed")
        size = ENTRY_OVERHEAD_BYTES + sum(map(len, messages.values()))
        file = self._file_with_room(size)
        if self._recipe and self._recipe_is_due:
            model = self._recipe.model
            recipe = _json(recipe=self._recipe.recipe_json, model_crc32=None if model is None else zlib.crc32(model))
            file.append({Topic.RECIPE: recipe}, self._now_ns(), model)
            self._bytes_in_file += self._due_recipe_bytes()
            self._recipe_is_due = False
        if messages:
            file.append(messages, self._now_ns())
            self._bytes_in_file += size
            self._entries_in_file += 1

    def _due_recipe_bytes(self) -> int:
        if not (self._recipe and self._recipe_is_due):
            return 0
        return 2 * ENTRY_OVERHEAD_BYTES + len(json.dumps(self._recipe.recipe_json)) + len(self._recipe.model or b"")

    def _file_with_room(self, size: int) -> McapFile:
        if self._rotation:
            overflows = self._bytes_in_file + self._due_recipe_bytes() + size > self._rotation.file_mb * MB
            if (overflows and self._entries_in_file) or self._entries_in_file >= MOST_ENTRIES_A_FILE:
                self._end_file()
            if not self._file:
                self._recipe_is_due = True
                self._bytes_in_file = FILE_OVERHEAD_BYTES
                needed_bytes = FILE_OVERHEAD_BYTES + self._due_recipe_bytes() + size
                self._file = McapFile(begin_next_file(self._rotation, needed_bytes))
        assert self._file
        return self._file

    def _end_file(self) -> None:
        file, self._file = self._file, None
        self._entries_in_file = 0
        if file:
            file.close()


def _create(path: Path) -> io.FileIO:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = io.FileIO(path, "a")
    except OSError as error:
        raise InputError(f"{path}: cannot record there: {error.strerror}") from error
    if file.tell():
        file.close()
        raise InputError(f"{path}: exists already, and a recording never overwrites a file; choose another name")
    return file


def _json(**fields: object) -> bytes:
    return json.dumps(fields).encode()
