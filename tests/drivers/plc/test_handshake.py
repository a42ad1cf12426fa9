import math

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from lineglass_drivers.plc.handshake import (
    BURST_PATIENCE_S,
    GRACE_S,
    JUDGE_SILENCE_S,
    MAX_BURST,
    MAX_OPEN_TRIGGERS,
    Handshake,
)
from lineglass_drivers.plc.words import ARM, PlcWords, StationWords, Status
from lineglass_drivers.reasons import Reason

DEADLINE_S = 0.5


def started():
    handshake = Handshake(boot_id=9, deadline_s=DEADLINE_S, simulated=False)
    handshake.set_station(True, False, 1)
    handshake.judge_alive()
    return handshake


@pytest.fixture
def armed():
    handshake = started()
    handshake.write(ARM)
    return handshake


def trigger(handshake, part_id):
    return handshake.write(PlcWords(trigger=part_id)).ticket


def accept_unasked(handshake, count):
    for part_id in range(1, count + 1):
        handshake.post(part_id, Reason.OK, 0.0, None)


def take_all(handshake):
    taken = []
    while (words := handshake.read()).result_id:
        taken.append((words.part_id, words.reason))
        handshake.write(PlcWords(acknowledge=words.result_id))
    return taken


@pytest.mark.parametrize(
    ("writes", "arms"),
    [
        ([(0, 0)], True),
        ([(0, None), (None, 0)], True),
        ([(5, 0), (0, None)], True),
        ([], False),
        ([(0, None)], False),
        ([(None, 0)], False),
        ([(0, 7), (5, 0)], False),
        ([(0, None), (5, None), (None, 0)], False),
    ],
)
def test_arming_needs_both_words_written_and_zero_at_once(writes, arms):
    handshake = started()
    for words in writes:
        assert handshake.write(PlcWords(*words)).ticket is None
    assert handshake.read().status == (Status.READY if arms else 0)


def test_only_a_change_to_a_non_zero_value_triggers(armed):
    assert [trigger(armed, part_id) for part_id in (7, 7, 0, 7, 9, 9, 0, 0)] == [1, None, None, 2, 3, None, None, None]


def test_the_trigger_is_echoed_only_while_armed():
    handshake, echoes = started(), []
    for words in PlcWords(3, 7), ARM, PlcWords(trigger=8), PlcWords(trigger=0):
        handshake.write(words)
        echoes.append(handshake.read().trigger_taken)
    assert echoes == [0, 0, 8, 0]


def test_a_recipe_is_asked_for_once_a_change_and_before_arming_too():
    handshake = started()
    assert [handshake.write(PlcWords(recipe_wanted=n)).recipe for n in (0, 2, 2, None, 0)] == [None, 2, None, None, 0]


def test_the_id_that_the_plc_already_holds_is_skipped(armed):
    armed.write(PlcWords(acknowledge=1))
    accept_unasked(armed, 1)
    armed.write(PlcWords(acknowledge=1))
    assert (armed.read().result_id, armed.waiting) == (2, 1)


def test_ids_and_heartbeat_wrap(armed):
    seen = []
    for part_id in range(1, 65538):
        armed.judge_alive()
        armed.post(part_id, Reason.OK, 0.0, None)
        words = armed.read()
        seen.append((words.result_id, words.part_id, words.heartbeat))
        armed.write(PlcWords(acknowledge=words.result_id))
    assert seen[-4:] == [(65534, 65534, 65535), (65535, 65535, 0), (1, 0, 1), (2, 1, 2)]


def test_sixteen_results_wait_for_ever_and_one_more_overruns(armed):
    accept_unasked(armed, 16)
    armed.advance(1e6)
    assert not armed.overrun
    accept_unasked(armed, 1)
    armed.advance(1e6)
    assert armed.overrun
    assert trigger(armed, 5) is None


def test_zeros_written_before_an_overrun_do_not_clear_it(armed):
    accept_unasked(armed, MAX_BURST + 1)
    armed.write(PlcWords(trigger=0))
    assert armed.read().status == Status.OVERRUN
    armed.write(PlcWords(acknowledge=0))
    assert (armed.read().status, armed.read().result_id, armed.dropped) == (Status.READY, 0, MAX_BURST + 1)


def test_a_burst_is_no_overrun_while_the_plc_keeps_taking_results(armed):
    accept_unasked(armed, 40)
    for step in range(1, 41):
        armed.advance(step * 0.9 * BURST_PATIENCE_S)
        assert armed.read().part_id == step
        armed.write(PlcWords(acknowledge=armed.read().result_id))
    assert not armed.overrun


def test_a_flood_of_triggers_overruns(armed):
    tickets = [trigger(armed, part_id) for part_id in range(1, MAX_OPEN_TRIGGERS + 2)]
    assert (tickets[-2:], armed.overrun, armed.open_triggers) == ([MAX_OPEN_TRIGGERS, None], True, 0)


@pytest.mark.parametrize("posted_before_restart", [True, False])
def test_a_restarted_plc_never_finds_an_old_accept_under_a_reused_part_id(armed, posted_before_restart):
    old = trigger(armed, 1)
    if posted_before_restart:
        armed.post(1, Reason.OK, 0.0, old)
    armed.write(ARM)
    armed.post(1, Reason.DEFECT, 0.0, trigger(armed, 1))
    armed.post(1, Reason.OK, 0.0, old)
    assert take_all(armed) == [(1, Reason.UNPAIRED.code), (1, Reason.DEFECT.code)]


def test_a_result_for_another_part_than_its_ticket_names_is_a_reject(armed):
    armed.post(6, Reason.OK, 0.0, trigger(armed, 5))
    assert take_all(armed) == [(5, Reason.UNPAIRED.code)]


def test_a_lost_judge_rejects_what_is_open_and_its_successor_must_say_that_it_is_ready(armed):
    first, second = trigger(armed, 1), trigger(armed, 2)
    armed.post(2, Reason.DEFECT, 0.0, second)
    armed.judge_lost()
    armed.post(1, Reason.OK, 0.0, first)
    assert armed.read().status == Status.FAULT
    assert take_all(armed) == [(1, Reason.FAILED.code), (2, Reason.DEFECT.code)]
    armed.judge_alive()
    assert armed.read().status == 0
    armed.set_station(True, False, 1)
    assert armed.read().status == Status.READY


def test_a_judge_that_only_paused_brings_ready_back(armed):
    armed.advance(JUDGE_SILENCE_S + 0.01)
    assert armed.read().status == Status.FAULT
    armed.judge_alive()
    assert armed.read().status == Status.READY


@pytest.mark.parametrize("value", [math.nan, math.inf, -1e39])
def test_a_value_that_float32_cannot_hold_reads_zero(armed, value):
    armed.post(1, Reason.DEFECT, value, None)
    assert armed.read().to_registers()[8:10] == [0, 0]


class AnyPlcAndAnyStation(RuleBasedStateMachine):
    """Both sides do anything at any time. Each post carries its ticket as its value, so results can be traced."""

    small = st.none() | st.integers(0, 4)

    def __init__(self):
        super().__init__()
        self.handshake = started()
        self.handshake.write(ARM)
        self.now_s = 0.0
        self.triggers = {}
        self.first_posts = {}
        self.owed = []
        self.acknowledged = 0

    @rule(acknowledge=small, part_id=small)
    def plc_writes(self, acknowledge, part_id):
        shown, was_armed = self.handshake.read(), self.handshake.armed
        ticket = self.handshake.write(PlcWords(acknowledge, part_id)).ticket
        if shown.result_id and acknowledge == shown.result_id:
            assert shown.part_id == self.triggers[self.owed.pop(0)][0]
            assert self.handshake.read().result_id != shown.result_id
            self.acknowledged += 1
        elif was_armed and shown.result_id:
            assert self.handshake.read().result_id == shown.result_id
        if self.handshake.armed and not was_armed:
            self.owed.clear()
        if ticket is not None:
            assert was_armed and ticket == len(self.triggers) + 1
            self.triggers[ticket] = part_id, self.now_s
            self.owed.append(ticket)

    @rule()
    def plc_acknowledges(self):
        self.plc_writes(self.handshake.read().result_id, None)

    @rule(ahead=st.integers(1, 2))
    def plc_guesses_a_coming_id(self, ahead):
        self.plc_writes(self.acknowledged + ahead, None)

    @rule(count=st.integers(1, 20))
    def plc_triggers_new_parts(self, count):
        for _ in range(count):
            self.plc_writes(None, 10 + len(self.triggers))

    @rule()
    def plc_arms(self):
        self.plc_writes(0, 0)

    @precondition(lambda self: self.owed)
    @rule(place=st.integers(0, 3), reason=st.sampled_from([Reason.OK, Reason.OK, Reason.DEFECT]))
    def station_posts(self, place, reason):
        ticket = self.owed[place % len(self.owed)]
        self.first_posts.setdefault(ticket, (reason, self.now_s))
        self.handshake.post(self.triggers[ticket][0], reason, float(ticket), ticket)

    @rule(step_s=st.sampled_from([0.01, 0.3, 0.7, 2.0]), judge=st.sampled_from(["alive", "alive", "silent", "lost"]))
    def time_passes(self, step_s, judge):
        self.now_s += step_s
        self.handshake.advance(self.now_s)
        if judge == "alive":
            self.handshake.judge_alive()
        elif judge == "lost":
            self.handshake.judge_lost()

    @invariant()
    def an_accept_is_the_timely_first_answer_to_the_newest_trigger_of_its_part(self):
        words = self.handshake.read()
        if words.verdict == 1:
            ticket = int(words.value)
            reason, posted_s = self.first_posts[ticket]
            assert reason is Reason.OK and posted_s <= self.triggers[ticket][1] + DEADLINE_S + GRACE_S
            assert ticket == self.owed[0]
            assert ticket == max(number for number, (part_id, _) in self.triggers.items() if part_id == words.part_id)

    @invariant()
    def every_trigger_is_accounted_for_once_and_none_is_open_past_its_deadline(self):
        handshake = self.handshake
        assert len(self.triggers) == self.acknowledged + handshake.waiting + handshake.open_triggers + handshake.dropped
        assert not handshake.armed or len(self.owed) == handshake.waiting + handshake.open_triggers
        in_time = [at_s for _, at_s in self.triggers.values() if self.now_s <= at_s + DEADLINE_S + GRACE_S]
        assert handshake.open_triggers <= len(in_time)

    @invariant()
    def the_words_agree_with_each_other(self):
        words = self.handshake.read()
        assert StationWords.from_registers(words.to_registers()) == words
        assert bool(words.result_id) == bool(words.verdict) == bool(self.handshake.waiting)
        assert not words.result_id or words.result_id != self.handshake.plc.acknowledge
        assert not (words.status & Status.READY and words.status & Status.OVERRUN)


TestAnyPlcAndAnyStation = AnyPlcAndAnyStation.TestCase
TestAnyPlcAndAnyStation.settings = settings(max_examples=120, stateful_step_count=50)


def test_an_unasked_result_cannot_pass_for_a_triggered_part_of_the_same_id(armed):
    ticket = trigger(armed, 2)
    accept_unasked(armed, 2)
    armed.post(2, Reason.DEFECT, 0.0, ticket)
    assert take_all(armed) == [(1, Reason.OK.code), (2, Reason.DEFECT.code)]
