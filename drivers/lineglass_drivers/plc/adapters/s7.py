"""A data block of a Siemens S7, through python-snap7: the station's words, and after them the PLC's."""

import logging
import struct
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from snap7 import Client

from lineglass_drivers.plc.adapters.polling import poll
from lineglass_drivers.plc.exchange import Exchange
from lineglass_drivers.plc.settings import S7Settings
from lineglass_drivers.plc.words import PLC_WORD_COUNT, STATION_WORD_COUNT

WORD_BYTES = 2
_PLC_WORDS = struct.Struct(f">{PLC_WORD_COUNT}H")


def serve(settings: S7Settings, exchange: Exchange) -> AbstractContextManager[None]:
    logging.getLogger("snap7").setLevel(logging.CRITICAL)  # It would log each retry; the link reports the cause once.
    return poll(settings, exchange, partial(_connect, settings))


class _DataBlock:
    def __init__(self, client: Client, number: int) -> None:
        self._client = client
        self._number = number

    def read_plc_words(self) -> Sequence[int]:
        return _PLC_WORDS.unpack(self._client.db_read(self._number, STATION_WORD_COUNT * WORD_BYTES, _PLC_WORDS.size))

    def write_station_words(self, start: int, registers: Sequence[int]) -> None:
        data = bytearray(struct.pack(f">{len(registers)}H", *registers))
        self._client.db_write(self._number, start * WORD_BYTES, data)


@contextmanager
def _connect(settings: S7Settings) -> Iterator[_DataBlock]:
    client = Client()
    try:
        client.connect(settings.host, settings.rack, settings.slot, settings.port)
        client.connection.socket.settimeout(settings.timeout_ms / 1000)  # The RecvTimeout parameter has no effect.
        block = _DataBlock(client, settings.db)
        try:
            block.read_plc_words()
        except Exception as error:
            raise ConnectionError(
                f"cannot read DB{settings.db} ({error}); it needs {STATION_WORD_COUNT + PLC_WORD_COUNT} words, "
                "optimized block access off, and PUT/GET permitted"
            ) from error
        yield block
    finally:
        client.disconnect()
