"""The station's side of the PLC handshake, as a state machine with no I/O and no clock."""

from collections import deque
from typing import NamedTuple

from lineglass_drivers.plc.tickets import Result, Tickets, withdrawn
from lineglass_drivers.plc.words import WORD_MAX, PlcWords, StationWords, Status, VerdictCode, next_id
from lineglass_drivers.reasons import Reason

MAX_WAITING = 16
"""This many results wait for as long as the PLC likes."""
MAX_BURST = 128
BURST_PATIENCE_S = 0.25
"""Verdicts held up behind a late part come all at once. That is no overrun while the PLC takes each this promptly."""
MAX_OPEN_TRIGGERS = 4096
"""Far more than a line has in flight; bounds memory under a flood of triggers."""
GRACE_S = 0.1
"""Lets the judge's own verdict at the deadline, which knows the better reason, arrive first."""
JUDGE_SILENCE_S = 1.5
FLOAT32_MAX = 3.4e38


class Requests(NamedTuple):
    """What a write by the PLC asks of the station."""

    recipe: int | None = None
    ticket: int | None = None


class Handshake:
    """Call `advance` with the time before anything else that happens at that time."""

    def __init__(self, *, boot_id: int, deadline_s: float, simulated: bool) -> None:
        self.boot_id = boot_id
        self.armed = False
        self.overrun = False
        self.dropped = 0
        """Results that the PLC was never given, or gave up by arming again."""
        self.plc = PlcWords(0, 0, 0)
        """The words as the PLC last wrote them."""
        self._deadline_s = deadline_s
        self._simulated = simulated
        self._now_s = 0.0

        self._acknowledge_zeroed = self._trigger_zeroed = False
        self._tickets = Tickets()
        self._waiting: deque[Result] = deque()
        self._result_id = 0
        self._shown_at_s = 0.0

        self._heartbeat = 0
        self._judge_heard_s: float | None = None
        self._judge_lost = False
        self._station_ready = self._station_fault = self._alarm = False
        self._recipe = 0

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def open_triggers(self) -> int:
        return len(self._tickets)

    def advance(self, now_s: float) -> None:
        self._now_s = now_s
        if self._judge_heard_s is not None and now_s - self._judge_heard_s > JUDGE_SILENCE_S:
            self._lose_judge()
        self._release()
        if self.armed and self.waiting > MAX_WAITING and now_s - self._shown_at_s > BURST_PATIENCE_S:
            self._latch_overrun()

    # The station's side.

    def post(self, part_id: int, reason: Reason, value: float, ticket: int | None) -> None:
        # NaN and infinity fault some PLCs' arithmetic.
        result = Result(part_id & WORD_MAX, reason, value if abs(value) <= FLOAT32_MAX else 0.0)
        if ticket is not None:
            self._tickets.settle(ticket, result)
            self._release()
        elif self._tickets.awaits(result.part_id):
            self.dropped += 1  # the station's own count, which would pass for the PLC's part of that id
        else:
            self._offer(result)

    def set_station(self, ready: bool, fault: bool, recipe: int, alarm: bool = False) -> None:
        self._station_ready, self._station_fault, self._recipe = ready, fault, recipe & WORD_MAX
        self._alarm = alarm

    def judge_alive(self) -> None:
        self._heartbeat = (self._heartbeat + 1) & WORD_MAX
        self._judge_heard_s, self._judge_lost = self._now_s, False

    def judge_lost(self) -> None:
        """The judge has ended, and what it said of the station's readiness ends with it."""
        self._station_ready = False
        self._lose_judge()

    # The PLC's side.

    def read(self) -> StationWords:
        words = StationWords(
            self._heartbeat,
            self._status(),
            boot_id=self.boot_id,
            recipe=self._recipe,
            trigger_taken=(self.plc.trigger or 0) if self.armed else 0,
            armed=int(self.armed),
        )
        if not self._waiting:
            return words
        part_id, reason, value = self._waiting[0]
        verdict = VerdictCode.ACCEPT if reason.verdict == "accept" else VerdictCode.REJECT
        return words._replace(
            result_id=self._result_id, verdict=int(verdict), reason=reason.code, part_id=part_id, value=value
        )

    def write(self, words: PlcWords) -> Requests:
        before = self.plc
        self.plc = PlcWords(*(old if new is None else new for old, new in zip(before, words, strict=True)))
        if self._waiting and words.acknowledge == self._result_id:
            self._waiting.popleft()
            self._show_next()
        ticket = None
        if not self.armed:
            self._arm_on_zeros(words)
        elif words.trigger and words.trigger != before.trigger:
            ticket = self._take_trigger(words.trigger)
        return Requests(words.recipe_wanted if self.plc.recipe_wanted != before.recipe_wanted else None, ticket)

    def disarm(self) -> None:
        """Take no trigger and add no result until the PLC has written both zeros afresh."""
        self.armed = self._acknowledge_zeroed = self._trigger_zeroed = False
        self.dropped += len(self._tickets)
        self._tickets.forget_all()

    def _status(self) -> int:
        ready = self.armed and self._station_ready and self._judge_heard_s is not None
        fault = self._station_fault or self._judge_lost
        return (
            Status.READY * ready
            + Status.FAULT * fault
            + Status.OVERRUN * self.overrun
            + Status.SIMULATED * self._simulated
            + Status.ALARM * self._alarm
        )

    def _arm_on_zeros(self, words: PlcWords) -> None:
        if words.acknowledge is not None:
            self._acknowledge_zeroed = words.acknowledge == 0
        if words.trigger is not None:
            self._trigger_zeroed = words.trigger == 0
        if self._acknowledge_zeroed and self._trigger_zeroed:
            # What still waits is old, and a gap follows it.
            self.dropped += self.waiting
            self._waiting.clear()
            self.armed, self.overrun = True, False

    def _take_trigger(self, part_id: int) -> int | None:
        if len(self._tickets) >= MAX_OPEN_TRIGGERS:
            self._latch_overrun()
            return None
        # A PLC that restarts counts its parts again, and must not find an earlier part's accept under the new id.
        self._waiting = deque(withdrawn(result) if result.part_id == part_id else result for result in self._waiting)
        ticket = self._tickets.open(part_id, self._now_s + self._deadline_s + GRACE_S)
        if self._judge_lost:
            self.post(part_id, Reason.FAILED, 0.0, ticket)
        return ticket

    def _lose_judge(self) -> None:
        self._judge_heard_s, self._judge_lost = None, True
        self._tickets.reject_all(Reason.FAILED)
        self._release()

    def _release(self) -> None:
        for result in self._tickets.release(self._now_s):
            self._offer(result)

    def _offer(self, result: Result) -> None:
        if self.armed and self.waiting >= MAX_BURST:
            self._latch_overrun()
        if not self.armed:
            self.dropped += 1
            return
        self._waiting.append(result)
        if self.waiting == 1:
            self._show_next()

    def _show_next(self) -> None:
        if not self._waiting:
            return
        self._shown_at_s = self._now_s
        self._result_id = next_id(self._result_id)
        if self._result_id == self.plc.acknowledge:
            # A PLC that repeats its words would acknowledge this id unseen; one that writes only changes, never.
            self._result_id = next_id(self._result_id)

    def _latch_overrun(self) -> None:
        self.overrun = True
        self.disarm()
