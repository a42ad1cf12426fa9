import pickle
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from lineglass.defects.tracking import BeltSettings, Tracker
from lineglass_drivers.reasons import Reason
from tests.defects.belt_world import LENGTH, PERIOD_S, Oval, World, row

OK, DEFECT, UNSEEN = Reason.OK, Reason.DEFECT, Reason.UNSEEN


def told(verdicts):
    return [(int(verdict.score), verdict.reason) for verdict in verdicts]


def reasons(verdicts):
    return [verdict.reason for verdict in verdicts]


@st.composite
def ovals(draw):
    """Parts of many sizes, from close behind each other to frames apart."""
    parts, x = [], 0
    for _ in range(draw(st.integers(1, 8))):
        length = draw(st.integers(120, 300))
        x -= draw(st.integers(25, 120) | st.integers(25, 1500)) + length
        y, width = draw(st.integers(200, 400)), draw(st.integers(150, 350))
        parts.append(Oval(x + length / 2, y, length, width, draw(st.sampled_from([OK, DEFECT]))))
    return parts


@st.composite
def steps(draw, distance):
    """A belt that speeds up, slows, stands, jitters and backs up; its step changes by 60 px a frame at most."""
    rng = draw(st.randoms(use_true_random=True))
    moves, step = [0], 0
    while sum(moves) < distance:
        wanted = rng.choice([-25, 0, 0, 10, 60, 120, 200])
        for _ in range(rng.randint(1, 7)):
            step += max(-60, min(60, wanted - step))
            moves.append(step + rng.randint(-3, 3))
    return moves


@given(ovals(), st.sampled_from(["right", "left", "down", "up"]), st.sampled_from([0.5, 0.6, 0.8]), st.data())
def test_each_part_gets_its_own_verdict_once_in_order(parts, direction, line, data):
    world = World(parts, BeltSettings(direction=direction, decision_line=line))
    verdicts = []
    for step in data.draw(steps(LENGTH + 400 - parts[-1].x)):
        for verdict in world.run([step]):
            assert -10 < parts[int(verdict.score)].x + world.travel - line * LENGTH < step + 20
            verdicts.append(verdict)
    assert told(verdicts + world.tracker.finish()) == list(enumerate(part.reason for part in parts))


@given(st.data())
@settings(max_examples=15)
def test_identical_parts_at_an_even_pitch_are_not_mistaken_for_each_other(data):
    verdicts = World(row(8)).run(data.draw(steps(4000)))
    assert told(verdicts) == [(number, OK) for number in range(8)]


@given(ovals(), st.data())
def test_lost_frames_never_accept_a_part_twice_or_a_bad_one_and_never_drop_one_silently(parts, data):
    moves = data.draw(steps(LENGTH + 400 - parts[-1].x))
    outages = data.draw(st.lists(st.tuples(st.integers(1, len(moves)), st.integers(1, 15)), max_size=3))
    world = World([Oval(-1000)], travel=800)
    world.run([0, 60, 120, 180, 210, 210, 210, 210, 210])  # shows the belt's top speed
    world.ovals, world.travel = parts, 0
    verdicts = world.run(moves, {first + k for first, count in outages for k in range(count)}) + world.run([0])
    accepted = [number for number, reason in told(verdicts) if reason is OK]
    assert len(accepted) == len(set(accepted))
    assert all(parts[number].reason is OK for number in accepted)
    judged = {int(verdict.score) for verdict in verdicts if verdict.views}
    assert len(judged) == len(parts) or UNSEEN in reasons(verdicts)


@given(ovals(), st.integers(40, 150), st.sets(st.integers(0, 40).map(lambda frame: 3 * frame + 1)))
@settings(max_examples=20)
def test_single_lost_frames_cost_nothing(parts, step, lost):
    verdicts = World(parts).run([step] * int((LENGTH + 400 - parts[-1].x) / step), lost)
    assert told(verdicts) == list(enumerate(part.reason for part in parts))


@pytest.mark.parametrize("frames_before", range(8, 16))
def test_a_restart_judges_no_part_again(frames_before):
    world = World(row(8))
    verdicts = world.run([83] * frames_before)
    world.tracker = Tracker(world.settings)
    assert told(verdicts + world.run([0] + [83] * 45)) == [(number, OK) for number in range(8)]


def test_a_verdict_tells_where_and_when():
    [verdict] = World([Oval(-150)]).run([0] + [100] * 12)
    assert verdict.crossed_s == pytest.approx(7.5 * PERIOD_S, abs=0.01)
    assert (verdict.frame_number, verdict.views) == (8, 8)
    assert verdict.position == pytest.approx((650, 300), abs=1)


@pytest.mark.parametrize("reason", [DEFECT, Reason.UNSURE, Reason.BAD_IMAGE])
def test_one_bad_whole_view_rejects_and_is_the_evidence(reason):
    world = World([Oval(200)])
    world.run([0])
    world.ovals[0].reason = reason
    world.run([100])
    world.ovals[0].reason = OK
    assert world.run([100]) == []
    [verdict] = world.run([100] * 8)
    assert (verdict.reason, verdict.frame_number) == (reason, 1)


def test_a_view_that_grazes_the_frame_yields_to_clear_ones():
    world = World([Oval(105, reason=DEFECT)])
    world.run([0])
    world.ovals[0].reason = OK
    assert reasons(world.run([100] * 8)) == [OK]


def test_a_part_that_enters_as_its_like_leaves_is_a_new_part():
    assert told(World(row(4, pitch=1140)).run([0, 50] + [40] * 125)) == [(number, OK) for number in range(4)]


def test_parts_side_by_side_each_get_a_verdict():
    parts = [Oval(-150 - 300 * (n // 2) - 40 * (n % 2), 160 + 280 * (n % 2), width=200) for n in range(6)]
    assert sorted(told(World(parts).run([70] * 30))) == [(number, OK) for number in range(6)]


def test_a_touching_pair_is_rejected_and_its_neighbours_are_not():
    verdicts = World([Oval(-150), Oval(-450), Oval(-635), Oval(-950)]).run([80] * 30)
    assert reasons(verdicts) == [OK, UNSEEN, OK]
    assert "touch" in verdicts[1].detail


def test_parts_that_slide_together_are_both_rejected():
    world = World([Oval(370), Oval(140)])
    world.run([0, 30])
    world.ovals[1].x += 45
    assert told(world.run([60] * 20)) == [(0, UNSEEN), (1, UNSEEN)]


def test_a_part_that_lands_against_a_judged_one_is_rejected():
    world = World([Oval(500)])
    assert reasons(world.run([0, 60, 60])) == [OK]
    world.ovals.append(Oval(315))
    assert reasons(world.run([60] * 15)) == [UNSEEN]


def test_an_endless_row_of_touching_parts_is_rejected_all_along():
    verdicts = World(row(30, pitch=190)).run([100] * 70)
    assert set(reasons(verdicts)) == {UNSEEN}
    assert 30 * 190 / LENGTH <= len(verdicts) <= 30


@pytest.mark.parametrize("part", [Oval(-150, y=60), Oval(-600, length=1100)])
def test_a_part_never_seen_whole_is_rejected(part):
    assert set(reasons(World([part]).run([90] * 30))) == {UNSEEN}


def test_a_part_that_vanishes_is_not_accepted():
    world = World([Oval(200)])
    world.run([0, 100, 100])
    world.ovals.clear()
    assert reasons(world.run([100] * 8)) == [UNSEEN]


def test_a_frame_that_misses_its_parts_doubles_none():
    world = World(row(4))
    verdicts = world.run([90] * 9)
    world.travel += 90
    verdicts += world.show([]) + world.run([90] * 20)
    assert told(verdicts) == [(number, OK) for number in range(4)]


@pytest.mark.parametrize("parts", [[], row(12)])
def test_a_stretch_that_no_frame_covered_is_rejected_while_the_outage_lasts(parts):
    world = World(parts)
    world.run([100] * 10)
    stretches = [verdict for verdict in world.run([100] * 12, range(12)) if verdict.position is None]
    assert set(reasons(stretches)) == {UNSEEN}


def test_a_silence_with_no_word_of_lost_frames_is_a_stretch_too():
    world = World(row(12))
    world.run([100] * 10)
    world.frame += 20
    assert None in [verdict.position for verdict in world.run([2100])]


def test_an_outage_while_the_belt_stands_costs_nothing():
    world = World(row(4))
    verdicts = world.run([90] * 9 + [40, 0, 0]) + world.run([0] * 50, range(50)) + world.run([0, 40] + [90] * 20)
    assert told(verdicts) == [(number, OK) for number in range(4)]


@pytest.mark.parametrize("line", [0.5, 0.8])
def test_a_part_that_backs_into_the_frame_again_is_not_judged_again(line):
    world = World([Oval(-150)], BeltSettings(decision_line=line))
    assert reasons(world.run([200] * 7 + [-50] * 8 + [100] * 6)) == [OK]


def test_a_region_of_interest_needs_no_setting():
    verdicts = World(row(8), visible=(250, 800)).run([70] * 60)
    assert told(verdicts) == [(number, OK) for number in range(8)]


def test_a_belt_that_runs_the_other_way_says_so_and_accepts_nothing():
    verdicts = World([Oval(1150 + 400 * n, 250 + 30 * n) for n in range(6)]).run([-80] * 45)
    assert set(reasons(verdicts)) == {UNSEEN}
    assert verdicts[-1].detail == "the belt is not moving right"


def test_finishing_judges_what_has_not_reached_the_line():
    world = World([Oval(700), Oval(350), Oval(20)])
    assert world.run([0]) == []
    assert told(world.tracker.finish()) == [(1, OK), (2, UNSEEN)]
    assert world.tracker.finish() == []


def test_memory_does_not_grow_with_the_parts_that_have_passed():
    world = World(row(150))
    world.run([120] * 100)
    early = len(pickle.dumps(world.tracker))
    assert len(world.run([120] * 275)) == 100
    assert len(pickle.dumps(world.tracker)) < 1.1 * early


def test_a_line_outside_the_frame_is_refused():
    with pytest.raises(ValidationError, match="decision_line"):
        BeltSettings(decision_line=60)


def test_the_settings_import_without_numba():
    code = "import sys, lineglass.defects.tracking; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
