"""The supervisor's share in the life of a part: enter it in the ledger, tell the judge, and let its verdict out."""

from collections.abc import Iterable

from lineglass.station import messages as m
from lineglass.station.backlog import Backlog
from lineglass.station.crew import Member
from lineglass.station.ledger import Closed, Ledger
from lineglass.station.mailbox import Mailbox
from lineglass.station.outlet import Outlet
from lineglass.station.settings import Station
from lineglass_drivers.reasons import Reason

JUDGE_GRACE_S = 0.01  # past a part's expiry, before the supervisor rejects it in a silent judge's place


class PartFlow:
    def __init__(self, station: Station, ledger: Ledger, mailbox: Mailbox, judge: Member, outlet: Outlet) -> None:
        self._station, self._ledger, self._mailbox, self._judge, self._outlet = station, ledger, mailbox, judge, outlet
        self._backlog = Backlog(belt=station.belt is not None)
        self._next_frame = self._delivered = 0
        self._source_ended = False
        self.finished = False
        """The judge has decided every part up to the end of the source."""

    def place_for(self, member: Member) -> tuple[int, int]:
        """For a process that starts now: the next frame's number, and how many the source has delivered."""
        again = self._backlog.first_uninspected if member.name == "camera" else None
        return (again.frame, again.delivered - 1) if again else (self._next_frame, self._delivered)

    def hear(self, message: m.Message, now_s: float) -> None:
        match message:
            case m.Taken():
                self._on_taken(message, now_s)
            case m.Found():
                self._mailbox.send("judge", message)
                self._backlog.found(message)
            case m.Decision():
                self._let_out([self._ledger.close(message, now_s)])
                if message.taken:
                    self._backlog.settle(message.taken.frame)
            case m.Request():
                self._on_request(message, now_s)
            case m.Missed():
                self._mailbox.send("judge", message)
            case m.End():
                self._source_ended = True
                self._mailbox.send("judge", message)
            case m.Finished():
                self.finished = True
                self._outlet.end_of_source()

    def reject_overdue(self, now_s: float) -> None:
        overdue_s = now_s - JUDGE_GRACE_S
        self._let_out(self._ledger.abandon(Reason.LATE, "not judged by the deadline", now_s, expired_by_s=overdue_s))

    def reject_all(self, now_s: float) -> None:
        self._let_out(self._ledger.abandon(Reason.LOST, "the station stopped", now_s))

    def brief_new_judge(self) -> None:
        for message in self._backlog.retell():
            self._mailbox.send("judge", message)
        if self._source_ended:
            self._mailbox.send("judge", m.End())

    def camera_lost(self, fault: str) -> None:
        if self._station.replays_freely:
            self._backlog.set_back(f"the camera process {fault}")
        else:
            self._mailbox.send("judge", m.CameraLost())

    def judge_lost(self, fault: str, now_s: float, *, started: bool) -> None:
        if self._station.replays_freely:
            self._backlog.set_back(f"the judge process {fault}")
        self._fail_open_parts(f"the judge {fault}", now_s)
        if self._station.belt and started:
            self._let_out([self._ledger.unseen_belt("the belt ran on while the judge was down", now_s)])

    def _on_taken(self, taken: m.Taken, now_s: float) -> None:
        if self._station.replays_freely and taken.frame < self._next_frame:
            return  # played again by a restarted camera
        self._next_frame, self._delivered = taken.frame + 1, taken.delivered
        self._ledger.taken(taken)
        if self._station.replays_freely and taken.ticket is None:
            self._backlog.taken(taken)
            self._mailbox.send("judge", taken)
        else:
            self._to_judge(taken, now_s)

    def _on_request(self, request: m.Request, now_s: float) -> None:
        trigger = self._ledger.request(request, self._station.timing.expiry_s(request.at_s))
        if self._to_judge(trigger, now_s) and (missed := self._ask_camera(trigger)):
            self._to_judge(missed, now_s)
        self._mailbox.send("recorder", request)

    def _ask_camera(self, trigger: m.Trigger) -> m.Missed | None:
        if self._station.pairs_by_time:  # the wire has asked it
            return None
        if not self._station.takes_triggers:
            return m.Missed(ticket=trigger.ticket, reason=Reason.UNPAIRED, detail="this station takes no triggers")
        if not self._mailbox.send("camera", trigger):
            return m.Missed(ticket=trigger.ticket, reason=Reason.LOST, detail="the camera process is down")
        return None

    def _to_judge(self, message: m.Message, now_s: float) -> bool:
        if not (sent := self._judge.ready and self._mailbox.send("judge", message)):
            self._fail_open_parts("the judge is down", now_s)
        return sent

    def _fail_open_parts(self, detail: str, now_s: float) -> None:
        self._let_out(self._ledger.abandon(Reason.FAILED, detail, now_s, spare_frames=self._station.replays_freely))

    def _let_out(self, parts: Iterable[Closed | None]) -> None:
        for closed in filter(None, parts):
            self._outlet.verdict(closed)
