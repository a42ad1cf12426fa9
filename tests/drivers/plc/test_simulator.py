import json
import subprocess
import sys

import pytest

from lineglass_drivers.plc.handshake import Handshake
from lineglass_drivers.plc.simulator.program import PlcProgram
from lineglass_drivers.plc.words import ARM, PlcWords
from lineglass_drivers.reasons import Reason
from tests.drivers.plc import peers
from tests.drivers.plc.support import PATIENCE_S, Station, until
from tests.ports import free_port


def start(address, *options):
    command = [sys.executable, "-m", "lineglass", "plc-sim", address, *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process):
    output, errors = process.communicate(timeout=4 * PATIENCE_S)
    return process.returncode, output.splitlines(), errors


def odd_parts_pass(part_id):
    return Reason.OK if part_id % 2 else Reason.DEFECT, part_id + 0.1


@pytest.mark.parametrize("peer", ["RawModbus", "Line", "OpcUa"])
def test_it_asks_for_its_recipe_triggers_parts_and_prints_their_results(peer):
    settings = getattr(peers, peer)().settings
    with Station(settings, judge=odd_parts_pass) as station:
        options = f"--protocol {settings.protocol} --parts 3 --interval-ms 0 --timeout-ms 30000 --recipe 2 --json"
        process = start(f"127.0.0.1:{settings.port}", *options.split())
        station.link.set_station(True, False, station.recipes.get(timeout=PATIENCE_S))
        status, lines, errors = finish(process)
        assert station.link.drain(0)
    assert status == 0, errors
    assert [
        [json.loads(line)[key] for key in ("part_id", "verdict", "reason", "value", "recipe")] for line in lines
    ] == [
        [1, "accept", "ok", 1.1, 2],
        [2, "reject", "defect", 2.1, 2],
        [3, "accept", "ok", 3.1, 2],
    ]


def test_it_follows_a_free_running_station_across_a_restart():
    settings = peers.RawModbus().settings
    process = start(f"127.0.0.1:{settings.port}", "--no-trigger", "--parts", "2")
    for reason in Reason.OK, Reason.UNSURE:
        with Station(settings) as station:
            until(lambda: station.link.status().armed)
            station.link.post(1, reason, 0.5, None)
            assert station.link.drain(PATIENCE_S) and station.triggers.empty()
    status, lines, _ = finish(process)
    assert status == 0
    assert [line.split()[1:4] for line in lines] == [["1", "accept", "ok"], ["1", "reject", "unsure"]]


def test_a_part_with_no_result_in_time_is_rejected_and_fails_the_run():
    with Station(peers.RawModbus().settings) as station:
        status, lines, _ = finish(start(f"127.0.0.1:{station.settings.port}", "--parts", "1", "--timeout-ms", "50"))
    assert (status, lines[0].split()) == (1, ["part", "1", "reject", "no_result"])


@pytest.mark.parametrize(("address", "message"), [("127.0.0.1:{}", "refused"), ("5020", "expected HOST:PORT")])
def test_an_absent_station_or_a_bad_address_is_explained(address, message):
    status, lines, errors = finish(start(address.format(free_port()), "--wait-s", "0", "--json"))
    assert (status, lines) == (1, [])
    assert message in errors.splitlines()[-1] and "Traceback" not in errors


def test_a_result_left_from_before_is_not_taken_for_a_new_part():
    station = Handshake(boot_id=1, deadline_s=1, simulated=False)
    station.set_station(True, False, 1)
    station.write(ARM)
    station.post(1, Reason.OK, 0.0, station.write(PlcWords(trigger=1)).ticket)

    program, outcomes = PlcProgram(interval_s=0, timeout_s=1, parts=1, recipe=None), []
    for _ in range(10):
        station.judge_alive()
        outcomes += program.scan(station.read(), 0.0)
        if ticket := station.write(program.words).ticket:
            station.post(1, Reason.DEFECT, 0.0, ticket)
    assert [(outcome.part_id, outcome.reason) for outcome in outcomes] == [(1, "defect")]
