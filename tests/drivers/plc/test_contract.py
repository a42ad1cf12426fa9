"""One suite that every protocol passes, against a real peer on loopback."""

import pytest

from lineglass_drivers.plc.words import ARM, PlcWords, Status
from lineglass_drivers.reasons import Reason
from tests.drivers.plc import peers
from tests.drivers.plc.support import PATIENCE_S, Station, take, until


@pytest.fixture(scope="module", params=["Mbpoll", "RawModbus", "Line", "OpcUa", "S7", "Logix"])
def plc(request):
    with getattr(peers, request.param)() as peer:
        yield peer


@pytest.fixture
def start(plc):
    """Start a station; the PLC outlives it, with whatever words it last held."""

    class Started(Station):
        def __exit__(self, *error):
            plc.reconnect()
            super().__exit__(*error)

    return lambda **options: Started(plc.settings, **options)


def outcome(words):
    return words.part_id, words.verdict, words.reason


def test_results_are_held_until_acknowledged_and_come_in_the_order_of_their_triggers(plc, start):
    with start() as station:
        idle = station.arm(plc)
        assert (idle.status, idle.result_id, idle.verdict, idle.recipe, idle.armed) == (Status.READY, 0, 0, 1, 1)
        until(plc.read, lambda words: words.heartbeat != idle.heartbeat)

        first, second = station.trigger(plc, 65535), station.trigger(plc, 40000)
        station.link.post(40000, Reason.DEFECT, -0.25, second)
        station.link.post(65535, Reason.OK, 640.5, first)
        shown = until(plc.read, lambda words: words.result_id)
        assert (*outcome(shown), shown.value, shown.trigger_taken) == (65535, 1, 0, 640.5, 40000)

        plc.write(PlcWords(acknowledge=shown.result_id + 9, recipe_wanted=3))
        until(lambda: station.recipes.get(timeout=PATIENCE_S), lambda number: number == 3)
        assert station.link.status().waiting == 2
        assert not station.link.drain(0.01)

        assert take(plc).result_id == shown.result_id
        last = take(plc)
        assert (*outcome(last), last.value, last.result_id) == (40000, 2, 1, -0.25, shown.result_id + 1)
        assert station.link.drain(PATIENCE_S)
        assert station.link.status().connected

        station.link.set_station(False, True, 3)
        until(plc.read, lambda words: (words.status, words.recipe, *outcome(words)) == (Status.FAULT, 3, 0, 0, 0))
        station.trigger(plc, 5)


def test_a_missed_deadline_and_a_silent_judge_reject(plc, start):
    with start(deadline_s=0.05, simulated=True) as station:
        assert station.arm(plc).status == Status.READY | Status.SIMULATED
        ticket = station.trigger(plc, 7)
        until(plc.read, lambda words: words.result_id)
        station.link.post(7, Reason.OK, 1.0, ticket)
        assert outcome(take(plc)) == (7, 2, Reason.LATE.code)
        assert station.link.status().waiting == 0

        station.fall_silent()
        stopped = until(plc.read, lambda words: words.status == Status.FAULT | Status.SIMULATED)
        station.trigger(plc, 8)
        rejected = take(plc)
        assert (*outcome(rejected), rejected.heartbeat) == (8, 2, Reason.FAILED.code, stopped.heartbeat)


def test_overrun_latches_until_the_plc_arms_again(plc, start):
    with start() as station:
        station.arm(plc)
        station.accept(plc, 1)
        for part_id in range(2, 18):
            station.link.post(part_id, Reason.OK, 0.0, None)
        assert until(plc.read, lambda words: words.status == Status.OVERRUN).part_id == 1
        assert take(plc).part_id == 1
        assert plc.read().status == Status.OVERRUN

        assert station.arm(plc).result_id == 0
        station.accept(plc, 99)
        assert outcome(take(plc)) == (99, 1, 0)


def test_a_restart_under_a_plc_that_repeats_its_old_words_shows_nothing(plc, start):
    with start() as station:
        station.arm(plc)
        station.accept(plc, 41)
        stale = PlcWords(take(plc).result_id, 42)
        station.accept(plc, 42)
        until(plc.read, lambda words: words.part_id == 42 and words.result_id)

    with start() as station:
        station.link.post(42, Reason.OK, 0.0, None)
        plc.write(stale)
        until(lambda: station.link.status().connected)
        plc.write(stale)
        words = until(plc.read, lambda words: words.boot_id == station.link.status().boot_id)
        assert (words.status, words.armed, words.result_id, words.verdict) == (0, 0, 0, 0)
        assert station.triggers.empty()

        plc.write(ARM._replace(trigger=None))
        assert not station.link.status().armed
        plc.write(ARM._replace(acknowledge=None))
        assert until(plc.read, lambda words: words.status & Status.READY).result_id == 0
        station.link.post(42, Reason.DEFECT, 0.0, station.trigger(plc, 42))
        assert outcome(take(plc)) == (42, 2, 1)
