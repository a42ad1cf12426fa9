"""The judge and the ledger together, driven as the supervisor drives them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass.findings import Findings
from lineglass.station.judge import Judge, PairingJudge
from lineglass.station.ledger import Ledger
from lineglass.station.messages import CameraLost, Decision, Found, Missed, Request, Taken, Trigger
from lineglass_drivers.reasons import Reason

DEADLINE_S = 1.0


def taken(frame, at_s, ticket=None):
    times = {"taken_s": at_s, "scene_s": at_s, "expires_s": at_s + DEADLINE_S}
    return Taken(frame=frame, delivered=frame + 1, source=str(frame), recipe_hash="", ticket=ticket, **times)


def trigger(ticket, at_s):
    return Trigger(ticket=ticket, at_s=at_s, expires_s=at_s + DEADLINE_S)


def found(frame, reason=Reason.OK):
    return Found(frame=frame, findings=Findings(source=str(frame), reason=reason))


def reasons(judge, now_s, *messages):
    for message in messages:
        judge.hear(message)
    return [decision.findings.reason for decision in judge.decide(now_s)]


def test_decisions_keep_the_order_of_the_parts():
    judge = Judge()
    assert reasons(judge, 0.2, taken(0, 0), taken(1, 0.1), found(1, Reason.DEFECT)) == []
    assert reasons(judge, 0.3, found(0)) == [Reason.OK, Reason.DEFECT]
    assert judge.idle


@pytest.mark.parametrize(
    ("messages", "now_s", "reason"),
    [
        ([trigger(1, 0)], 1.0, Reason.LOST),
        ([trigger(1, 0), taken(0, 0.9, ticket=1)], 1.0, Reason.LATE),
        ([taken(0, 0), found(0)], 1.0, Reason.LATE),
        ([taken(0, 0), CameraLost()], 0.1, Reason.LOST),
        ([trigger(1, 0), Missed(ticket=1, reason=Reason.UNPAIRED, detail="")], 0.1, Reason.UNPAIRED),
    ],
)
def test_a_part_that_was_not_inspected_in_time_has_its_own_reason(messages, now_s, reason):
    assert reasons(Judge(), now_s, *messages) == [reason]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([trigger(1, 0), taken(0, 0.02)], [Reason.OK]),
        ([taken(0, 0), trigger(1, 0.02)], [Reason.OK]),
        ([trigger(1, 0), taken(0, 0.02), trigger(2, 0.3), taken(1, 0.31)], [Reason.OK, Reason.OK]),
        ([trigger(1, 0), taken(0, 0.05), trigger(2, 0.14)], [Reason.UNPAIRED] * 2),
        ([trigger(1, 0), taken(0, 0.02), taken(1, 0.08)], [Reason.UNPAIRED]),
        ([trigger(1, 0), taken(0, 0.3)], [Reason.LOST, Reason.UNPAIRED]),
    ],
)
def test_a_wired_trigger_pairs_with_a_frame_only_where_there_is_no_rival(messages, expected):
    judge, decided = PairingJudge(0.1), []
    for message in messages:
        now_s = message.at_s if isinstance(message, Trigger) else message.taken_s
        decided += reasons(judge, now_s, message, found(0), found(1))
    assert decided + reasons(judge, 0.6) == expected


def test_the_ledger_closes_a_part_once_and_overrules_a_late_or_blocked_accept():
    ledger = Ledger()
    decisions = [Decision(findings=found(n).findings, taken=taken(n, 0)) for n in range(3)]
    for decision in decisions:
        ledger.blocked = "no such recipe" if decision is decisions[2] else None
        ledger.taken(decision.taken)
    closed = [ledger.close(decision, now_s) for decision, now_s in zip(decisions, (0.5, 1.5, 0.5), strict=True)]
    assert [each.decision.findings.reason for each in closed] == [Reason.OK, Reason.LATE, Reason.FAILED]
    assert ledger.close(decisions[0], 0.6) is None


STEPS = st.tuples(
    st.sampled_from(["trigger", "trigger", "frame", "frame", "found", "found", "camera dies", "judge dies"]),
    st.integers(0, 5),
    st.sampled_from([0, 0.01, 0.05, 0.3, 1.1]),
)


@given(st.lists(STEPS, max_size=80), st.booleans())
def test_whatever_happens_each_trigger_gets_one_verdict_and_only_its_own_frame_can_accept_it(steps, wired):
    def new_judge():
        return PairingJudge(0.1) if wired else Judge()

    ledger, judge, now_s = Ledger(frames_are_parts=not wired), new_judge(), 0.0
    triggers, frames, good, closed = [], [], set(), []
    for step, pick, pause_s in [*steps, ("end", 0, 0)]:
        if step == "trigger":
            triggers.append(ledger.request(Request(at_s=now_s, part_id=len(triggers) + 1), now_s + DEADLINE_S))
            judge.hear(triggers[-1])
        elif step == "frame" and (wired or triggers):
            frames.append(taken(len(frames), now_s, None if wired else triggers[-1 - pick % len(triggers)].ticket))
            ledger.taken(frames[-1])
            judge.hear(frames[-1])
        elif step == "found" and frames:
            frame = frames[-1 - pick % len(frames)].frame
            good |= {frame} if frame % 3 else set()
            judge.hear(found(frame, Reason.OK if frame % 3 else Reason.DEFECT))
        elif step == "camera dies":
            judge.hear(CameraLost())
        elif step == "judge dies":
            judge = new_judge()
            closed += ledger.abandon(Reason.FAILED, "", now_s)
        until_s = now_s + (2 * DEADLINE_S if step == "end" else pause_s)
        while judge.next_due_s <= until_s:
            now_s = max(now_s, judge.next_due_s)
            closed += filter(None, [ledger.close(decision, now_s) for decision in judge.decide(now_s)])
        now_s = until_s

    assert [each.part_id for each in closed if each.request] == [each.ticket for each in triggers]
    assert ledger.idle
    for each in (each for each in closed if each.decision.findings.verdict == "accept"):
        frame = each.decision.taken
        assert frame.frame in good
        assert frame.taken_s + each.latency_s < each.expires_s + 1e-9
        assert abs(frame.taken_s - each.request.at_s) <= 0.1 if wired else frame.ticket == each.part_id
