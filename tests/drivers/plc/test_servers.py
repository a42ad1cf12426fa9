"""What is particular to the protocols in which the station listens."""

import queue
import random
import socket
import struct
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

import pytest
from pydantic import TypeAdapter, ValidationError

from lineglass_drivers.errors import InputError
from lineglass_drivers.plc.adapters.listener import MAX_CONNECTIONS
from lineglass_drivers.plc.exchange import Exchange
from lineglass_drivers.plc.handshake import Handshake
from lineglass_drivers.plc.link import PlcLink
from lineglass_drivers.plc.settings import PlcSettings
from lineglass_drivers.plc.words import PlcWords
from lineglass_drivers.reasons import Reason
from tests.drivers.plc import peers
from tests.drivers.plc.support import PATIENCE_S, Station, hung_up, take, until

validate = TypeAdapter(PlcSettings).validate_python


@pytest.fixture(params=["RawModbus", "Line", "OpcUa"])
def plc(request):
    with getattr(peers, request.param)() as peer:
        yield peer


def connect(station, source="127.0.0.1"):
    return socket.create_connection(("127.0.0.1", station.settings.port), PATIENCE_S, (source, 0))


@pytest.mark.parametrize("protocol", ["modbus", "line", "opcua"])
@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "station-7"])
def test_beyond_loopback_the_peers_must_be_named(protocol, host):
    with pytest.raises(ValidationError, match="allowed_peers"):
        validate({"protocol": protocol, "host": host})
    settings = validate({"protocol": protocol, "host": host, "allowed_peers": ["192.0.2.10", "198.51.100.0/24"]})
    verdicts = [settings.allows(peer) for peer in ("192.0.2.10", "198.51.100.9", "192.0.2.11", "127.0.0.1", "::1")]
    assert verdicts == [True, True, False, False, False]


@pytest.mark.skipif(sys.platform == "darwin", reason="needs a second loopback address")
def test_strangers_rubbish_and_idle_connections_do_not_disturb_the_plc(plc):
    settings = validate({**plc.settings.model_dump(), "allowed_peers": ["127.0.0.1"]})
    with Station(settings) as station, plc, ExitStack() as connections:
        with connect(station, "127.0.0.2") as stranger:
            assert hung_up(stranger)
        assert "refused 127.0.0.2" in station.link.status().problem

        station.arm(plc)
        station.accept(plc, 1)
        noise = random.Random(1)
        for size in (1, 7, 40, 300, 5000, 2_000_000):
            with connect(station) as connection, suppress(ConnectionError):
                connection.sendall(noise.randbytes(size))
        idle = [connections.enter_context(connect(station)) for _ in range(3 * MAX_CONNECTIONS)]
        assert hung_up(idle[0])

        assert take(plc).part_id == 1
        assert station.triggers.empty() and station.recipes.empty()


def test_a_taken_port_is_named(plc):
    with socket.create_server(("127.0.0.1", plc.settings.port)), pytest.raises(InputError) as raised:
        Station(plc.settings).__enter__()
    assert f"127.0.0.1:{plc.settings.port}" in str(raised.value) and "in use" in str(raised.value)


def test_one_read_never_mixes_two_results(plc):
    def post_and_acknowledge():
        """As fast as it can, behind the reader's back."""
        exchange = station.link._exchange
        part_id = 0
        while not done.wait(0.0001):
            part_id = part_id % 60000 + 1
            station.link.post(part_id, Reason.OK if part_id % 2 else Reason.DEFECT, float(part_id), None)
            if part_id > 1:
                with exchange.handshake() as handshake:
                    handshake.write(PlcWords(acknowledge=handshake.read().result_id))

    done, seen = threading.Event(), set()
    with Station(plc.settings) as station, plc:
        station.arm(plc)
        churn = threading.Thread(target=post_and_acknowledge)
        churn.start()
        try:
            while len(seen) < 150:
                if (words := plc.read()).result_id:
                    assert words.value == words.part_id == words.result_id
                    assert words.verdict == 2 - words.part_id % 2
                    seen.add(words.result_id)
        finally:
            done.set()
            churn.join()


def test_the_port_is_free_again_right_after_a_kill():
    with peers.RawModbus() as plc:
        script = (
            "from tests.drivers.plc.support import Station; from lineglass_drivers.plc.settings import ModbusSettings\n"
            f"with Station(ModbusSettings(port={plc.settings.port})): print(flush=True); input()"
        )
        root = __file__.rpartition("tests")[0]
        pipe = subprocess.PIPE
        with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe, cwd=root) as killed:
            killed.stdout.readline()
            assert plc.read().boot_id
            killed.kill()
        with Station(plc.settings) as station:
            plc.reconnect()
            assert plc.read().boot_id == station.link.status().boot_id


def test_a_callback_that_raises_costs_its_part_a_reject_and_nothing_more():
    with peers.RawModbus() as plc, Station(plc.settings, deadline_s=0.01, judge=lambda _: 1 / 0) as station:
        station.arm(plc)
        station.trigger(plc, 3)
        assert take(plc).reason == Reason.LATE.code


@pytest.mark.parametrize(("protocol", "library"), [("opcua", "asyncua"), ("s7", "snap7"), ("logix", "pylogix")])
def test_a_missing_extra_says_what_to_install(monkeypatch, protocol, library):
    monkeypatch.delitem(sys.modules, f"lineglass_drivers.plc.adapters.{protocol}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    settings = validate({"protocol": protocol, "host": "127.0.0.1"} | ({"db": 1} if protocol == "s7" else {}))
    link = PlcLink(settings, deadline_s=1, simulated=False, on_trigger=print, on_recipe_wanted=print)
    with pytest.raises(InputError, match=rf"lineglass\[{protocol}\]"):
        link.__enter__()


class TestModbus:
    @pytest.fixture
    def plc(self):
        with peers.RawModbus() as peer, Station(peer.settings) as self.station:
            self.station.arm(peer)
            yield peer

    @pytest.mark.parametrize(
        ("request_hex", "exception"),
        [
            ("06 0003 0001", 2),  # the verdict
            ("10 0063 0003 06 0000 0000 0007", 2),  # starts before the PLC's registers
            ("10 0065 0003 06 0007 0001 0000", 2),  # ends after them
            ("03 0064 0004", 2),
            ("03 0000 0000", 3),
            ("03 0000 007e", 3),
            ("10 0065 0002 02 0007", 3),  # fewer values than it says
            ("10 0065 0000 00", 3),
            ("06 0065", 3),
            ("05 0065 ff00", 1),  # a coil
            ("16 0065 0000 0007", 1),  # a masked write
            ("08 0004 0000", 1),  # listen-only mode
        ],
    )
    def test_a_bad_request_gets_its_exception_and_changes_nothing(self, plc, request_hex, exception):
        request = bytes.fromhex(request_hex)
        assert plc.ask(request) == bytes([request[0] | 0x80, exception])
        assert plc.ask(bytes.fromhex("03 0064 0003")) == bytes.fromhex("03 06 0000 0000 0000")
        assert plc.read().verdict == 0

    def test_another_unit_is_refused(self, plc):
        write = bytes.fromhex("06 0065 0007")
        assert plc.ask(write, unit=2) == bytes([0x86, 11])
        assert self.station.triggers.empty()
        assert plc.ask(write, unit=255) == write

    def test_one_request_acknowledges_triggers_and_reads(self, plc):
        self.station.accept(plc, 1)
        reply = plc.ask(bytes.fromhex("17 0000 0010 0064 0002 04 0001 0002"))
        words = peers.decode(struct.unpack(">2x16H", reply))
        assert (words.result_id, words.trigger_taken) == (0, 2)

    def test_well_framed_noise_is_always_answered(self, plc):
        noise = random.Random(2)
        for _ in range(1500):
            function = noise.choice([3, 4, 6, 16, 23, noise.randrange(256)])
            body = bytes(noise.choice([0, 0, 0, 1, 2, 4, 100, 101, 255]) for _ in range(noise.randrange(14)))
            assert plc.ask(bytes([function]) + body)[0] in (function, function | 0x80)
        assert plc.read().verdict == 0

    def test_mbpoll_reads_the_value_high_word_first(self, plc):
        self.station.link.post(1, Reason.OK, 640.5, None)
        mbpoll = peers.Mbpoll()
        mbpoll.settings = plc.settings
        assert "640.5" in mbpoll.run("-r", 8, "-t", "4:float", "-B").stdout


def test_a_bad_line_is_answered_and_nothing_after_it_counts():
    with peers.Line() as plc, Station(plc.settings) as station:
        assert plc.ask("ARM").armed
        plc.send(b"POST / HTTP/1.1\r\n\r\nTRIGGER 5\r\n")
        assert plc.client.read() == b"ERROR expected READ, ARM, ACK n, TRIGGER n or RECIPE n\r\n"
        assert station.triggers.empty()


def test_opc_ua_refuses_bad_writes_and_tells_subscribers():
    class Subscriber(queue.Queue):
        def datachange_notification(self, _node, value, _data):
            self.put(peers.decode(value))

    with peers.OpcUa() as plc, Station(plc.settings, deadline_s=0.01) as station, plc:
        ua = plc.ua
        station.arm(plc)
        for name, value in [
            ("Station.Verdict", ua.Variant(1, ua.VariantType.UInt16)),
            ("Plc.Trigger", ua.Variant(70000, ua.VariantType.Int32)),
            ("Plc.Trigger", ua.Variant([1, 2], ua.VariantType.UInt16)),
            ("Plc.Trigger", ua.Variant(None)),
            ("Plc.Trigger", ua.DataValue(ua.Variant(1, ua.VariantType.UInt16), ua.StatusCode(ua.StatusCodes.Bad))),
        ]:
            with pytest.raises(ua.UaStatusCodeError):
                plc.node(name).write_value(value)
        assert station.triggers.empty() and plc.read().verdict == 0

        heard = Subscriber()
        plc.client.create_subscription(10, heard).subscribe_data_change(plc.node("Station.Words"))
        station.trigger(plc, 4)
        late = until(lambda: heard.get(timeout=PATIENCE_S), lambda words: words.result_id)
        assert (late.part_id, late.verdict, late.reason) == (4, 2, Reason.LATE.code)


def test_a_stranger_that_keeps_knocking_beside_the_plc_is_logged_once(caplog):
    exchange = Exchange(Handshake(boot_id=1, deadline_s=1, simulated=False), print, print)
    for _ in range(3):
        exchange.heard_plc()
        exchange.report("refused a stranger")
    assert (exchange.problem, len(caplog.records)) == ("refused a stranger", 1)
