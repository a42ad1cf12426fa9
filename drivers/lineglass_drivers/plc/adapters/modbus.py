"""A Modbus TCP server. pymodbus decodes and answers the requests; the registers are the handshake itself."""

import asyncio
import struct
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager

from pymodbus.constants import ExcCodes
from pymodbus.exceptions import ModbusIOException
from pymodbus.framer.base import FramerSocket
from pymodbus.pdu import ModbusPdu, PDUexception

from lineglass_drivers.plc.adapters.listener import listen, on_own_thread
from lineglass_drivers.plc.exchange import Exchange
from lineglass_drivers.plc.settings import ModbusSettings
from lineglass_drivers.plc.words import PLC_WORD_COUNT, STATION_WORD_COUNT, PlcWords

UNIT = 1
UNITS = {UNIT, 0, 255}
"""Modbus TCP addresses a server that is no gateway as 255 or 0, and some PLCs offer nothing else."""
FUNCTIONS = {3, 4, 6, 16, 23}
"""Read holding and input registers, write one or several, and write then read."""
PLC_ADDRESS = 100
END_ADDRESS = PLC_ADDRESS + PLC_WORD_COUNT

_HEADER = struct.Struct(">HHH")
_BODY_LENGTHS = range(2, 255)


def serve(settings: ModbusSettings, exchange: Exchange) -> AbstractContextManager[None]:
    return on_own_thread(listen(settings, exchange, _Server(exchange).converse), settings)


class _Server:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._framer = FramerSocket(True, None)

    async def converse(self, reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
        while True:
            header = await reader.readexactly(_HEADER.size)
            transaction, protocol, length = _HEADER.unpack(header)
            if protocol != 0 or length not in _BODY_LENGTHS:
                # Nothing marks where the next request starts, and a guess could read rubbish as a trigger.
                self._exchange.report("hung up on a peer that does not speak Modbus TCP")
                return
            body = await reader.readexactly(length)
            unit, function = body[:2]
            response = await self._respond(unit, function, header + body)
            if isinstance(response, ExcCodes):
                response = PDUexception(unit, function, response)
            response.dev_id, response.transaction_id = unit, transaction
            yield self._framer.buildFrame(response)

    async def _respond(self, unit: int, function: int, frame: bytes) -> ModbusPdu | ExcCodes:
        if unit not in UNITS:
            return ExcCodes.GATEWAY_NO_RESPONSE
        if function not in FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION
        try:
            _, request = self._framer.handleFrame(frame, 0, 0)
        except ModbusIOException:
            return ExcCodes.ILLEGAL_VALUE
        if request is None or request.isError():
            return ExcCodes.ILLEGAL_VALUE
        self._exchange.heard_plc()
        return await request.build_response(self._read, self._write)

    async def _read(self, _unit: int, _function: int, address: int, count: int) -> list[int] | ExcCodes:
        if address + count > END_ADDRESS:
            return ExcCodes.ILLEGAL_ADDRESS
        with self._exchange.handshake() as handshake:
            station, plc = handshake.read(), handshake.plc
        registers = station.to_registers() + [0] * (PLC_ADDRESS - STATION_WORD_COUNT) + [word or 0 for word in plc]
        return registers[address : address + count]

    async def _write(self, _unit: int, _function: int, address: int, values: Sequence[int]) -> ExcCodes | None:
        if address < PLC_ADDRESS or address + len(values) > END_ADDRESS:
            return ExcCodes.ILLEGAL_ADDRESS
        self._exchange.write(PlcWords(*[None] * (address - PLC_ADDRESS), *values))
        return None
