"""Two INT arrays of an Allen-Bradley Logix controller, through pylogix."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from pylogix import PLC
from pylogix.lgx_comm import Connection

from lineglass_drivers.plc.adapters.polling import poll
from lineglass_drivers.plc.exchange import Exchange
from lineglass_drivers.plc.settings import LogixSettings
from lineglass_drivers.plc.words import PLC_WORD_COUNT, STATION_WORD_COUNT, WORD_MAX

CIP_INT = 0xC3
_HEADER = struct.Struct("<2xH20x")
"""EtherNet/IP's encapsulation header, of which only the length of what follows matters here."""


def serve(settings: LogixSettings, exchange: Exchange) -> AbstractContextManager[None]:
    return poll(settings, exchange, partial(_connect, settings))


class _Connection(Connection):  # type: ignore[misc]
    def receive_data(self) -> bytes:
        """pylogix's own spins for ever when the PLC hangs up in the middle of a reply."""
        header = self._receive(_HEADER.size)
        return header + self._receive(*_HEADER.unpack(header))

    def _receive(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (piece := self.Socket.recv(size - len(data))):
                raise ConnectionError("the PLC hung up")
            data += piece
        return data


class _Tags:
    def __init__(self, plc: PLC, settings: LogixSettings) -> None:
        self._plc = plc
        self._settings = settings

    def check(self, tag: str, count: int) -> None:
        """A wider type would carry the words with the wrong sign, and a REAL would round the ids."""
        _value_of(self._plc.Read(f"{tag}[0]", count), f"{tag} as an INT[{count}]")
        if self._plc.KnownTags[tag][0] != CIP_INT:
            raise ConnectionError(f"{tag} must be an INT[{count}]")

    def read_plc_words(self) -> Sequence[int]:
        tag = self._settings.plc_tag
        return [value & WORD_MAX for value in _value_of(self._plc.Read(f"{tag}[0]", PLC_WORD_COUNT), tag)]

    def write_station_words(self, start: int, registers: Sequence[int]) -> None:
        tag = self._settings.station_tag
        signed = [(word ^ 0x8000) - 0x8000 for word in registers]
        _value_of(self._plc.Write(f"{tag}[{start}]", signed), tag)


def _value_of(response: Any, what: str) -> Any:
    if response.Status != "Success":
        raise ConnectionError(f"cannot reach {what}: {response.Status}")
    return response.Value


@contextmanager
def _connect(settings: LogixSettings) -> Iterator[_Tags]:
    with PLC(settings.host, settings.slot, settings.timeout_ms / 1000, port=settings.port) as plc:
        plc.conn = _Connection(plc)
        tags = _Tags(plc, settings)
        tags.check(settings.station_tag, STATION_WORD_COUNT)
        tags.check(settings.plc_tag, PLC_WORD_COUNT)
        yield tags
