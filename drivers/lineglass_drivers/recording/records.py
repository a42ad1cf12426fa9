"""Walk the records of an MCAP file. The library's own readers can neither seek past pixels nor place a cut."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Attachment, Channel, Chunk, Header, McapRecord, Message
from mcap.stream_reader import breakup_chunk
from mcap.writer import MCAP0_MAGIC
from zstandard import ZstdError

from lineglass_drivers.recording.layout import LIBRARY

DAMAGE = (McapError, struct.error, ValueError, KeyError, TypeError, OverflowError, ZstdError, RuntimeError)
"""What parsing rubbish can raise. The last two come from a file that another tool has compressed, with zstd or LZ4."""

MAX_CHUNK_BYTES = 1_000_000_000
"""Unpacked. The largest frame takes under half of this."""

SMALL_BYTES = 4096
"""A chunk of up to this size is quicker to read whole than to seek through."""

_RECORD_HEAD = struct.Struct("<BQ")  # opcode, length
# The size unpacked, the length of the compression's name and, if that is 0, the size stored.
_CHUNK_HEAD = struct.Struct("<16xQ4xIQ")


def written_by_lineglass(path: Path) -> bool:
    start = MCAP0_MAGIC + _RECORD_HEAD.pack(Opcode.HEADER, 8 + len(LIBRARY)) + struct.pack("<II", 0, len(LIBRARY))
    start += LIBRARY.encode()
    with path.open("rb") as file:
        return file.read(len(start)) == start


class RecordWalker:
    """Iterates over a file's header, channels, messages and attachments. Raises one of `DAMAGE` at a cut."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.offset = 0
        """Where the record in hand, or the cut, begins."""
        self.skipped_channel: int | None = None
        """A channel whose messages need not be read. A chunk that is not read whole has its checksum ignored."""

    def __iter__(self) -> Iterator[McapRecord]:
        file_end = self._file.seek(0, io.SEEK_END)
        self._file.seek(len(MCAP0_MAGIC))
        while True:
            self.offset = min(self._file.tell(), file_end)
            opcode, length = self._read_head(file_end)
            if opcode == Opcode.FOOTER:
                return
            yield from self._read_record(opcode, length)

    def _read_head(self, end: int) -> tuple[int, int]:
        opcode, length = _RECORD_HEAD.unpack(self._file.read(_RECORD_HEAD.size))
        if opcode == 0 or self._file.tell() + length > end:  # A power loss can leave zeros for the last blocks.
            raise ValueError("not a whole record")
        return opcode, length

    def _read_record(self, opcode: int, length: int) -> Iterator[McapRecord]:
        end = self._file.tell() + length
        if opcode == Opcode.CHUNK:
            yield from self._read_chunk(length)
        elif opcode == Opcode.MESSAGE:
            if int.from_bytes(self._peek(2), "little") != self.skipped_channel:
                yield Message.read(self._body(length), length)
        elif opcode == Opcode.CHANNEL:
            yield Channel.read(self._body(length))
        elif opcode == Opcode.ATTACHMENT:
            yield Attachment.read(self._body(length))
        elif opcode == Opcode.HEADER:
            yield Header.read(self._body(length))
        self._file.seek(end)

    def _read_chunk(self, length: int) -> Iterator[McapRecord]:
        end = self._file.tell() + length
        unpacked, compressed, stored = _CHUNK_HEAD.unpack(self._peek(_CHUNK_HEAD.size))
        if unpacked > MAX_CHUNK_BYTES or not (compressed or stored == length - _CHUNK_HEAD.size):
            raise ValueError("a chunk of an impossible size")
        if compressed or length <= SMALL_BYTES or self.skipped_channel is None:
            # Where the sizes are known to be sound, reading from the file itself saves a copy of the frame.
            body = self._body(length) if compressed else ReadDataStream(self._file)
            yield from breakup_chunk(Chunk.read(body), validate_crc=True)
            return
        self._file.seek(_CHUNK_HEAD.size, io.SEEK_CUR)
        while self._file.tell() < end:
            opcode, length = self._read_head(end)
            if opcode == Opcode.CHUNK:
                raise ValueError("a chunk within a chunk")
            yield from self._read_record(opcode, length)

    def _peek(self, length: int) -> bytes:
        data = self._file.read(length)
        self._file.seek(-len(data), io.SEEK_CUR)
        return data

    def _body(self, length: int) -> ReadDataStream:
        return ReadDataStream(io.BytesIO(self._file.read(length)))
