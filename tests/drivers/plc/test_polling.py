"""What is particular to the protocols in which the station polls the PLC's memory."""

import socket
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass_drivers.plc.adapters.polling import OVERRUN_HOLD_S, show
from lineglass_drivers.plc.handshake import MAX_BURST
from lineglass_drivers.plc.settings import LogixSettings, S7Settings
from lineglass_drivers.plc.words import PlcWords, StationWords, Status
from lineglass_drivers.reasons import Reason
from tests.drivers.plc import peers
from tests.drivers.plc.support import PATIENCE_S, Station, take, until

results = st.builds(
    lambda result_id, heartbeat: StationWords(
        heartbeat, 1, result_id, result_id % 3, 0, result_id * 7, 5, 1, result_id
    ),
    st.integers(0, 4),
    st.integers(0, 2),
)


class WordByWordMemory:
    """Keeps every state that a PLC's program could see while writes land one word at a time, in either direction."""

    def __init__(self, words, backwards):
        self.registers = words.to_registers()
        self.backwards = backwards
        self.states = []

    def write_station_words(self, start, registers):
        for address, word in sorted(enumerate(registers, start), reverse=self.backwards):
            self.registers[address] = word
            self.states.append(StationWords.from_registers(self.registers))


@given(st.lists(results, min_size=1, max_size=6), st.booleans())
def test_a_half_written_block_never_pairs_an_id_with_another_result(sequence, backwards):
    left_by_a_killed_link = StationWords(900, 1, 1, 1, 0, 999, 4, 1, 999.0)
    memory, shown = WordByWordMemory(left_by_a_killed_link, backwards), None
    for words in sequence:
        show(memory, words, shown)
        shown = words
        assert memory.registers == words.to_registers()
    for state in memory.states:
        if state.result_id:
            assert (state.verdict, state.part_id / 7, state.value) == (state.result_id % 3, *[state.result_id] * 2)


def test_a_link_that_closes_leaves_a_fault_and_rejects_what_is_open():
    with peers.S7() as plc:
        with Station(plc.settings) as station:
            station.arm(plc)
            station.trigger(plc, 3)
        left = plc.read()
        assert (left.status, left.part_id, left.verdict, left.reason) == (Status.FAULT, 3, 2, Reason.FAILED.code)


def test_a_trigger_set_while_the_plc_was_unreachable_takes_no_frame():
    with peers.S7() as plc, Station(plc.settings) as station:
        station.arm(plc)
        plc.server.stop()
        assert "no link" in until(lambda: station.link.status().problem)
        plc.write(PlcWords(trigger=8))
        plc.server.start_to("127.0.0.1", plc.settings.port)
        until(plc.read, lambda words: words.status == 0)
        until(lambda: station.link.status().problem is None)
        assert station.triggers.empty()
        station.arm(plc)
        station.accept(plc, 9)
        assert take(plc).part_id == 9


def test_a_trigger_found_after_a_long_stall_takes_no_frame():
    def stall(_part_id):
        plc.write(PlcWords(trigger=2))
        time.sleep(1.1 * settings.timeout_ms / 1000)
        return Reason.OK, 0.0

    with peers.S7() as plc:
        settings = plc.settings.model_copy(update={"timeout_ms": 1500})
        with Station(settings, judge=stall) as station:
            station.arm(plc)
            station.trigger(plc, 1)
            until(plc.read, lambda words: not words.armed)
            assert station.triggers.empty()


def test_an_overrun_stays_visible_to_a_plc_that_holds_zeros():
    with peers.S7() as plc, Station(plc.settings) as station:
        station.arm(plc)
        before_s = time.monotonic()
        for part_id in range(MAX_BURST + 1):
            station.link.post(part_id, Reason.OK, 0.0, None)
        until(lambda: not station.link.status().overrun)
        assert time.monotonic() - before_s > OVERRUN_HOLD_S / 2


def test_a_wrong_data_block_is_explained():
    with peers.S7() as plc, Station(plc.settings.model_copy(update={"db": 8})) as station:
        assert "cannot read DB8" in until(lambda: station.link.status().problem)
        assert not any(plc.block)


def test_a_missing_short_or_wide_tag_is_explained():
    with peers.Logix() as plc:
        for tag in "Missing", "Short", "Wide":
            with Station(plc.settings.model_copy(update={"station_tag": tag})) as station:
                problem = until(lambda: station.link.status().problem)
                assert tag in problem and "INT[16]" in problem


@pytest.mark.parametrize("reply", [b"", b"\x65\x00\xff\x00 cut short", bytes(range(200))], ids=["none", "cut", "noise"])
@pytest.mark.parametrize("protocol", ["s7", "logix"])
def test_a_plc_that_answers_rubbish_is_reported_and_tried_again(protocol, reply):
    pytest.importorskip("snap7" if protocol == "s7" else "pylogix")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)
        address = {"host": "127.0.0.1", "port": server.getsockname()[1]}
        with Station(S7Settings(db=1, **address) if protocol == "s7" else LogixSettings(**address)) as station:
            for _ in range(2):
                with server.accept()[0] as connection:
                    connection.recv(4096)
                    connection.sendall(reply)
            status = station.link.status()
            assert "no link" in status.problem and not status.connected and not status.armed
