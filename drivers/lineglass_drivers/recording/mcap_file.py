"""One MCAP file, to which an entry is added whole or not at all."""

import contextlib
import io
import os
from collections.abc import Mapping
from typing import IO, cast

from mcap.data_stream import RecordBuilder
from mcap.records import DataEnd, Footer
from mcap.writer import MCAP0_MAGIC, CompressionType, Writer

from lineglass_drivers.recording.layout import IMAGE_SCHEMA, IMAGE_SCHEMA_NAME, LIBRARY, VERSION, VERSION_KEY, Topic


class _Staging:
    """Takes the MCAP library's output, so that a failing disk never interrupts the library."""

    def __init__(self) -> None:
        self.pieces: list[bytes | bytearray] = []
        self._position = 0

    def write(self, data: bytes | bytearray) -> None:
        self.pieces.append(data)
        self._position += len(data)

    def tell(self) -> int:
        return self._position

    def flush(self) -> None:
        pass


class McapFile:
    """Each entry is one uncompressed chunk with a checksum, handed to the operating system at once."""

    def __init__(self, file: io.FileIO) -> None:
        self._file = file
        self.size = 0
        self._begin()

    def append(self, messages: Mapping[Topic, bytes], time_ns: int, model: bytes | None = None) -> None:
        """Raises `OSError` and leaves the file as it was if the disk does not take it all."""
        if model is not None:
            self._writer.add_attachment(time_ns, time_ns, "model", "application/octet-stream", model)
        for topic, data in messages.items():
            self._writer.add_message(self._channels[topic], time_ns, data, time_ns)
        self._writer.flush()
        try:
            self._commit()
        except OSError:
            self._indexed = False
            if self.size == 0:
                self._begin()
            raise

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        """End the file: with its index if that is sound and fits on the disk, or else without."""
        with self._file:
            if not (self._indexed and self._end_with_index()):
                self._end_without_index()
            self.sync()

    def _begin(self) -> None:
        self._staging = _Staging()
        self._indexed = True  # False once the library's index lists a chunk that never reached the file.
        writer = Writer(cast(IO[bytes], self._staging), chunk_size=2**40, compression=CompressionType.NONE)
        writer.start(library=LIBRARY)
        self._channels: dict[Topic, int] = {}
        for topic in Topic:
            if topic is Topic.PIXELS:
                encoding, schema = "ros1", writer.register_schema(IMAGE_SCHEMA_NAME, "ros1msg", IMAGE_SCHEMA)
            else:
                name = f"lineglass.{topic.name.title()}"
                encoding, schema = "json", writer.register_schema(name, "jsonschema", b'{"type": "object"}')
            self._channels[topic] = writer.register_channel(topic, encoding, schema, {VERSION_KEY: VERSION})
        self._writer: Writer = writer

    def _commit(self) -> None:
        pieces, self._staging.pieces = self._staging.pieces, []
        try:
            for piece in pieces:
                rest = memoryview(piece)
                while rest:
                    rest = rest[self._file.write(rest) :]
        except OSError as error:
            with contextlib.suppress(OSError):  # The first error is the one to report.
                self._file.seek(self.size)
                self._file.truncate()
            raise OSError(error.errno, error.strerror, os.fspath(self._file.name)) from error
        self.size += sum(map(len, pieces))

    def _end_with_index(self) -> bool:
        self._writer.finish()
        try:
            self._commit()
        except OSError:
            if self.size == 0:
                raise
            return False
        return True

    def _end_without_index(self) -> None:
        ending = RecordBuilder()
        DataEnd(data_section_crc=0).write(ending)
        Footer(summary_start=0, summary_offset_start=0, summary_crc=0).write(ending)
        self._staging.write(ending.end() + MCAP0_MAGIC)
        self._commit()
