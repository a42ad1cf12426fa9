"""A PLC's connection to each of the station's servers. Every failure is an `OSError`."""

import logging
import socket
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException
from pymodbus.pdu import ModbusPdu

from lineglass_drivers.plc.adapters.modbus import PLC_ADDRESS, UNIT
from lineglass_drivers.plc.extras import import_adapter
from lineglass_drivers.plc.lines import COMMAND_OF_WORD, MAX_LINE_BYTES, parse_state
from lineglass_drivers.plc.words import STATION_WORD_COUNT, PlcWords, StationWords

TIMEOUT_S = 2.0


class Client(NamedTuple):
    read: Callable[[], StationWords]
    write: Callable[[PlcWords], None]
    """Takes the acknowledge and the trigger, with or without the recipe."""


@contextmanager
def connect_modbus(host: str, port: int) -> Iterator[Client]:
    def checked(response: ModbusPdu) -> ModbusPdu:
        if response.isError():
            raise ConnectionError(f"the server refused a request, so it is no Lineglass station: {response}")
        return response

    def read() -> StationWords:
        response = client.read_holding_registers(0, count=STATION_WORD_COUNT, device_id=UNIT)
        return StationWords.from_registers(checked(response).registers)

    def write(words: PlcWords) -> None:
        checked(client.write_registers(PLC_ADDRESS, [word for word in words if word is not None], device_id=UNIT))

    logging.getLogger("pymodbus").setLevel(logging.CRITICAL)
    client = ModbusTcpClient(host, port=port, timeout=TIMEOUT_S, retries=0)
    client.socket = socket.create_connection((host, port), TIMEOUT_S)  # Its own `connect` hides why it failed.
    try:
        yield Client(read, write)
    except ModbusException as error:
        raise ConnectionError(str(error)) from error
    finally:
        client.close()


@contextmanager
def connect_line(host: str, port: int) -> Iterator[Client]:
    def ask(command: bytes) -> StationWords:
        connection.sendall(command + b"\r\n")
        reply = replies.readline(MAX_LINE_BYTES)
        try:
            return parse_state(reply)
        except ValueError:
            raise ConnectionError(f"expected a STATE line, got {reply!r}" if reply else "the station hung up") from None

    def write(words: PlcWords) -> None:
        for word, command in COMMAND_OF_WORD.items():
            if (number := getattr(words, word)) is not None:
                ask(b"%s %d" % (command, number))

    with socket.create_connection((host, port), TIMEOUT_S) as connection, connection.makefile("rb") as replies:
        yield Client(lambda: ask(b"READ"), write)


@contextmanager
def connect_opcua(host: str, port: int) -> Iterator[Client]:
    opcua = import_adapter("opcua")
    from asyncua import sync, ua

    def write(words: PlcWords) -> None:
        written = {word: number for word, number in words._asdict().items() if number is not None}
        client.write_values(
            [client.get_node(opcua.node_id("Plc", word, namespace)) for word in written],
            [ua.Variant(number, ua.VariantType.UInt16) for number in written.values()],
        )

    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    try:
        with sync.ThreadLoop() as loop, sync.Client(opcua.endpoint(host, port), TIMEOUT_S, tloop=loop) as client:
            namespaces = client.get_namespace_array()
            if opcua.NAMESPACE not in namespaces:
                raise ConnectionError("this OPC UA server is no Lineglass station")
            namespace = namespaces.index(opcua.NAMESPACE)
            words_node = client.get_node(opcua.node_id("Station", "words", namespace))
            yield Client(lambda: StationWords.from_registers(words_node.read_value()), write)
    except ua.UaError as error:
        raise ConnectionError(str(error)) from error


CONNECT: dict[str, Callable[[str, int], AbstractContextManager[Client]]] = {
    "modbus": connect_modbus,
    "line": connect_line,
    "opcua": connect_opcua,
}
