"""Read a recording back, entry by entry."""

import json
import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcap.records import Attachment, Channel, Header, Message
from mcap.writer import MCAP0_MAGIC

from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame, Unreadable
from lineglass_drivers.images import find_images
from lineglass_drivers.recording.entries import (
    Cut,
    Entry,
    RecordedFrame,
    RecordedGap,
    RecordedRecipe,
    RecordedResult,
    RecordedTrigger,
)
from lineglass_drivers.recording.layout import LIBRARY, SUFFIX, VERSION, VERSION_KEY, Topic, decode_image
from lineglass_drivers.recording.records import DAMAGE, RecordWalker


def is_recording(path: Path) -> bool:
    """Whether `path` is an MCAP file, or a folder that holds such files and no images."""
    if not path.is_dir():
        return path.suffix.lower() == SUFFIX or _starts_as_mcap(path)
    if not _files_in(path):
        return False
    try:
        return not find_images([path])
    except InputError:
        return True


def read_recording(path: Path, *, pixels: bool = True, pixels_from: int = 0) -> Iterator[Entry]:
    """Yield the entries of a file, or of a folder's files in name order. A file that is cut off ends in a `Cut`.

    Pixels are skipped, which is much quicker, for the first `pixels_from` frames, or for all if `pixels` is false.
    Raises `InputError` for a file that is no Lineglass recording.
    """
    files = _files_in(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: no recordings in this folder")
    frames_to_skip = pixels_from if pixels else math.inf
    for file in files:
        reader = _FileReader(file, frames_to_skip)
        yield from reader
        frames_to_skip = reader.frames_to_skip


def _files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.suffix.lower() == SUFFIX and not file.name.startswith("."))


def _starts_as_mcap(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MCAP0_MAGIC)) == MCAP0_MAGIC
    except OSError:
        return False


class _FileReader:
    def __init__(self, path: Path, frames_to_skip: float) -> None:
        self._path = path
        self.frames_to_skip = frames_to_skip
        self._is_ours = False
        self._has_channels = False
        self._topics: dict[int, Topic] = {}
        self._pixel_channel: int | None = None
        self._model = b""
        self._awaiting_pixels: dict[str, Any] | None = None

    def __iter__(self) -> Iterator[Entry]:
        try:
            with self._path.open("rb") as file:
                # A file begun just before a power loss may be short, or nothing but zeros.
                if not MCAP0_MAGIC.startswith(file.read(len(MCAP0_MAGIC)).rstrip(b"\0")):
                    raise InputError(f"{self._path}: not a recording: it does not begin as an MCAP file does")
                yield from self._entries(RecordWalker(file))
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}") from error

    def _entries(self, records: RecordWalker) -> Iterator[Entry]:
        cut = None
        try:
            for record in records:
                if isinstance(record, Header):
                    self._is_ours = record.library == LIBRARY
                elif isinstance(record, Channel):
                    self._learn_channel(record)
                elif isinstance(record, Attachment):
                    self._model = record.data
                elif isinstance(record, Message) and (entry := self._decode(record)):
                    yield entry
                records.skipped_channel = self._pixel_channel if self.frames_to_skip else None
        except InputError:
            raise
        except DAMAGE:
            cut = Cut(self._path, records.offset)
        if not self._is_ours and (self._has_channels or not cut):
            raise InputError(f"{self._path}: an MCAP file, but not a Lineglass recording")
        if cut:
            yield cut

    def _learn_channel(self, channel: Channel) -> None:
        self._has_channels = True
        version = channel.metadata.get(VERSION_KEY)
        if version is None:
            return
        if int(version) != int(VERSION):  # What is no number is damage.
            raise InputError(f"{self._path}: recorded in format {version!r}, and this Lineglass reads {VERSION!r}")
        self._is_ours = True
        self._topics[channel.id] = Topic(channel.topic)
        if channel.topic == Topic.PIXELS:
            self._pixel_channel = channel.id

    def _decode(self, message: Message) -> Entry | None:
        match self._topics.get(message.channel_id):
            case Topic.FRAME:
                return self._begin_frame(json.loads(message.data))
            case Topic.PIXELS if self._awaiting_pixels:
                fields, self._awaiting_pixels = self._awaiting_pixels, None
                number = fields.pop("number")
                return RecordedFrame(number, fields["source"], Frame(decode_image(message.data), **fields))
            case Topic.RECIPE:
                return self._recipe(**json.loads(message.data))
            case Topic.RESULT:
                return RecordedResult(message.data.decode())
            case Topic.TRIGGER:
                return RecordedTrigger(**json.loads(message.data))
            case Topic.GAP:
                return RecordedGap(**json.loads(message.data))
        return None

    def _begin_frame(self, fields: dict[str, Any]) -> RecordedFrame | None:
        number, source = fields["number"], fields["source"]
        if self.frames_to_skip:
            self.frames_to_skip -= 1
            return RecordedFrame(number, source, None)
        if "error" in fields:
            return RecordedFrame(number, source, Unreadable(source, fields["error"]))
        self._awaiting_pixels = fields
        return None

    def _recipe(self, recipe: str, model_crc32: int | None) -> RecordedRecipe:
        if model_crc32 is None:
            return RecordedRecipe(recipe, None)
        if zlib.crc32(self._model) != model_crc32:
            raise ValueError("the model is damaged")
        return RecordedRecipe(recipe, self._model)
