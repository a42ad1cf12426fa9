"""The PLC's end of each protocol, written from docs/plc.md and sharing no protocol code with the product.

Each has `settings` for the link, `read()` and `write(words)`. The clients connect when first used.
"""

import re
import shutil
import socket
import struct
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import cached_property

import pytest

from lineglass_drivers.plc.settings import LineSettings, LogixSettings, ModbusSettings, OpcUaSettings, S7Settings
from lineglass_drivers.plc.words import StationWords
from tests.drivers.plc.support import PATIENCE_S, until
from tests.ports import free_port

PATIENT_MS = 10_000


def decode(registers):
    (value,) = struct.unpack(">f", struct.pack(">2H", *registers[8:10]))
    return StationWords(*registers[:8], value, *registers[10:12])


def runs(words):
    """The written words as (offset, values), neighbours together."""
    if words.acknowledge is not None and words.trigger is not None:
        return [(0, [word for word in words if word is not None])]
    return [(offset, [word]) for offset, word in enumerate(words) if word is not None]


class Peer(ExitStack):
    def reconnect(self):
        """Forget a connection to a station that has gone."""
        if self.__dict__.pop("client", None):
            self.close()


class Mbpoll(Peer):
    """The command-line client on libmodbus: a new connection for each request."""

    def __init__(self):
        super().__init__()
        if not shutil.which("mbpoll"):
            pytest.skip("needs the mbpoll program, which is not installed")
        self.settings = ModbusSettings(port=free_port())

    def run(self, *options, values=()):
        command = ["mbpoll", "-0", "-1", "-o", "10", "-p", self.settings.port, *options, "127.0.0.1", *values]
        return subprocess.run([str(word) for word in command], capture_output=True, text=True)

    def read(self):
        return decode([int(word) for word in re.findall(r"\]:\s+(\d+)", self.run("-r", 0, "-c", 16).stdout)])

    def write(self, words):
        for offset, values in runs(words):
            self.run("-r", 100 + offset, values=values).check_returncode()


class Socket(Peer):
    @cached_property
    def client(self):
        connection = self.enter_context(socket.create_connection(("127.0.0.1", self.settings.port), PATIENCE_S))
        return self.enter_context(connection.makefile("rwb"))

    def send(self, data):
        self.client.write(data)
        self.client.flush()


class RawModbus(Socket):
    """Bytes as the Modbus specification gives them, on one lasting connection."""

    def __init__(self):
        super().__init__()
        self.settings = ModbusSettings(port=free_port())

    def ask(self, request, unit=1):
        self.send(struct.pack(">HHHB", 0xBEEF, 0, len(request) + 1, unit) + request)
        transaction, protocol, length, answering_unit = struct.unpack(">HHHB", self.client.read(7))
        assert (transaction, protocol, answering_unit) == (0xBEEF, 0, unit)
        return self.client.read(length - 1)

    def read(self):
        return decode(struct.unpack(">2x16H", self.ask(struct.pack(">BHH", 3, 0, 16))))

    def write(self, words):
        for offset, values in runs(words):
            head = struct.pack(">BHH", 16, 100 + offset, len(values))
            assert self.ask(head + struct.pack(f">B{len(values)}H", 2 * len(values), *values)) == head


class Line(Socket):
    """Cuts the reply by position, as a PLC would."""

    def __init__(self):
        super().__init__()
        self.settings = LineSettings(port=free_port())

    def ask(self, command):
        self.send(command.encode() + b"\r\n")
        line = self.client.read(81)
        assert line.startswith(b"STATE ") and line.endswith(b"\r\n")
        numbers = [int(line[start : start + 5]) for start in (*range(6, 54, 6), 68, 74)]
        return StationWords(*numbers[:8], float(line[54:67]), *numbers[8:])

    def read(self):
        return self.ask("READ")

    def write(self, words):
        for command, word in zip(("ACK", "TRIGGER", "RECIPE"), words, strict=True):
            if word is not None:
                self.ask(f"{command} {word}")


class OpcUa(Peer):
    """asyncua's client, reading the named variables in one request."""

    NAMES = "Heartbeat Status ResultId Verdict Reason PartId BootId Recipe Value TriggerTaken Armed"

    def __init__(self):
        super().__init__()
        self.ua = pytest.importorskip("asyncua").ua
        self.settings = OpcUaSettings(port=free_port())

    @cached_property
    def client(self):
        from asyncua import sync

        client = sync.Client(f"opc.tcp://127.0.0.1:{self.settings.port}", PATIENCE_S)
        client.connect()
        self.enter_context(suppress(ConnectionError, self.ua.UaError))
        self.callback(client.disconnect)
        return client

    def node(self, name):
        return self.client.get_node(f"ns=2;s={name}")

    def read(self):
        return StationWords(*self.client.read_values([self.node(f"Station.{name}") for name in self.NAMES.split()]))

    def write(self, words):
        names = "Acknowledge", "Trigger", "RecipeWanted"
        written = {name: word for name, word in zip(names, words, strict=True) if word is not None}
        self.client.write_values(
            [self.node(f"Plc.{name}") for name in written],
            [self.ua.Variant(word, self.ua.VariantType.UInt16) for word in written.values()],
        )


class S7(Peer):
    """python-snap7's server. The test reads and writes the data block's bytes, as a PLC's program does."""

    def __init__(self):
        super().__init__()
        snap7 = pytest.importorskip("snap7")
        self.settings = S7Settings(host="127.0.0.1", port=free_port(), db=7, poll_ms=2, timeout_ms=PATIENT_MS)
        self.block = bytearray(38)
        self.server = snap7.Server(log=False)
        self.server.register_area(snap7.SrvArea.DB, 7, self.block)
        self.server.start_to("127.0.0.1", self.settings.port)
        self.callback(self.server.stop)

    def read(self):
        return decode(struct.unpack_from(">16H", self.block))

    def write(self, words):
        for offset, values in runs(words):
            struct.pack_into(f">{len(values)}H", self.block, 32 + 2 * offset, *values)


class Logix(Peer):
    """cpppo's tag server, in a process of its own; the test reaches the tags with cpppo's client."""

    TAGS = "LineglassStation=INT[16]", "LineglassPlc=INT[3]", "Wide=DINT[16]", "Short=INT[4]"

    def __init__(self):
        super().__init__()
        pytest.importorskip("pylogix")
        self.cpppo = pytest.importorskip("cpppo.server.enip.client")
        port = free_port()
        self.settings = LogixSettings(host="127.0.0.1", port=port, timeout_ms=PATIENT_MS)
        command = [sys.executable, "-m", "cpppo.server.enip", "--no-udp", "--address", f"127.0.0.1:{port}", *self.TAGS]
        server = self.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        self.callback(server.kill)
        self._connection = self.enter_context(until(self._try_to_connect))

    def _try_to_connect(self):
        with suppress(ConnectionError):
            return self.cpppo.connector("127.0.0.1", self.settings.port, timeout=PATIENCE_S)

    def _operate(self, operation):
        failures, values = self._connection.process(self.cpppo.parse_operations([operation]), timeout=PATIENCE_S)
        assert not failures
        return values[0]

    def read(self):
        return decode([value & 0xFFFF for value in self._operate("LineglassStation[0-15]")])

    def write(self, words):
        for offset, values in runs(words):
            signed = ",".join(str(value - 0x10000 * (value > 0x7FFF)) for value in values)
            self._operate(f"LineglassPlc[{offset}-{offset + len(values) - 1}]=(INT){signed}")
