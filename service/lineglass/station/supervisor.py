"""Run a station: keep its processes alive, keep the ledger of parts, and let each verdict out once."""

import logging
import secrets
import threading
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Self

from lineglass.recipe import LoadedRecipe
from lineglass.station import messages as m
from lineglass.station.backlog import Backlog
from lineglass.station.cookbook import Cookbook
from lineglass.station.crew import Crew, Member
from lineglass.station.ledger import Closed, Ledger
from lineglass.station.mailbox import Mailbox
from lineglass.station.node import BEAT_S, DESK, SUPERVISOR, Plan
from lineglass.station.outlet import Outlet
from lineglass.station.readiness import Readiness
from lineglass.station.recorded import Recorded
from lineglass.station.result import Result, Status
from lineglass.station.settings import Station
from lineglass.station.wire import Letter
from lineglass_drivers.errors import InputError
from lineglass_drivers.plc.handshake import JUDGE_SILENCE_S
from lineglass_drivers.reasons import Reason

log = logging.getLogger(__name__)

ROUND_S = 0.01
STATUS_S = 0.5
HELD_UP_S = 0.5
START_ATTEMPTS = 3
HOLD_RESULTS = 256  # unread by the caller, before a replay waits
JUDGE_GRACE_S = 0.01  # past a part's expiry, before the supervisor rejects it in a silent judge's place
WRITERS = ("recorder", "history", "plc")
STOP_S, FINISH_S = 2.0, 60.0


class Supervisor:
    """A running station, while used as a context manager. Iterating over it yields each result.

    `recorded` is the recording being replayed; with `as_recorded`, each frame is inspected by its own recipe.
    """

    def __init__(
        self,
        station: Station,
        recipes: dict[int, LoadedRecipe],
        *,
        record_file: Path | None = None,
        recorded: Recorded | None = None,
        as_recorded: bool = False,
    ) -> None:
        self.station, self._record_file = station, record_file
        self._recipe_changes = recorded.recipe_changes if recorded and as_recorded else {}
        self._run = secrets.token_hex(6)
        self._mailbox = Mailbox(secrets.token_hex(16))
        self._cookbook = Cookbook(recipes)
        self._ledger = Ledger(frames_are_parts=station.frames_are_parts)
        self._ledger.recipe_hash = self._cookbook.active.hash
        self._outlet = Outlet(station, self._run, self._mailbox, self._cookbook, recorded)
        self._backlog = Backlog(belt=station.belt is not None)
        names = _process_names(station, record_file)
        self._crew = Crew(names, self._plan, stuck_s=2 * station.timing.deadline_ms / 1000)
        self._readiness = Readiness(station, self._crew)
        self._judge = self._crew.members["judge"]
        self._next_frame = self._delivered = 0
        self._desk: str | None = None
        self._condition: m.Condition | None = None
        self._source_ended = self._finished = False
        self._stops = 0
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._main, name="supervisor", daemon=True)
        self.status: Status | None = None
        """The latest that was published."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.stopped:
            self.stop()
        self._thread.join()

    def __iter__(self) -> Iterator[Result]:
        while (item := self._outlet.next_for_caller()) is not None:
            if isinstance(item, str):
                log.warning("%s", item)
            else:
                yield item
        if self._outlet.unqueued:
            log.warning("%d results were not printed, because the output was not being read", self._outlet.unqueued)
        if self._error:
            raise self._error

    @property
    def stopped(self) -> bool:
        """Whether `stop` was called."""
        return self._stops > 0

    def stop(self) -> None:
        """Reject the open parts and end every process. Safe in any thread, and in a signal handler."""
        self._stops += 1

    def _main(self) -> None:
        try:
            self._loop()
        except BaseException as error:
            self._error = error
        finally:
            self._shut_down()

    def _loop(self) -> None:
        round_s = status_s = time.monotonic()
        while not self._stops and not (self._finished and self._ledger.idle):
            letter, now_s = self._mailbox.receive(ROUND_S), time.monotonic()
            if now_s - round_s > HELD_UP_S:
                self._crew.excuse_silence(now_s)
            if now_s - round_s > JUDGE_SILENCE_S - BEAT_S:
                self._ledger.link_deserted_until_s = now_s + BEAT_S
            if letter:
                self._hear(letter, now_s)
            if now_s - round_s < ROUND_S:
                continue
            round_s = now_s
            for member in self._crew.tend(now_s):
                self._on_lost(member, now_s)
            overdue_s = now_s - JUDGE_GRACE_S
            self._let_out(
                self._ledger.abandon(Reason.LATE, "not judged by the deadline", now_s, expired_by_s=overdue_s)
            )
            if self._share_condition() or now_s - status_s >= STATUS_S:
                status_s = now_s
                self._publish_status()

    def _hear(self, letter: Letter, now_s: float) -> None:
        send = self._mailbox.send
        match message := letter.message:
            case m.Found():
                send("judge", message)
                self._backlog.found(message)
            case m.Missed():
                send("judge", message)
            case m.Decision():
                self._let_out([self._ledger.close(message, now_s)])
                if message.taken:
                    self._backlog.settle(message.taken.frame)
            case m.Taken():
                self._on_taken(message, now_s)
            case m.Request():
                self._on_request(message, now_s)
            case m.Beat() if self._crew.heard(message, now_s) is self._judge:
                self._share_condition(always=True)
            case m.SelectRecipe():
                self._cookbook.select(message.number)
                self._share_recipes()
            case m.UseModel():
                self._cookbook.use_model(message.recipe_number, bytes(letter.payload))
                self._share_recipes()
            case m.Hello() if member := self._crew.with_key(message.key):
                member.address = message.address
                self._on_joined(member)
            case m.Desk() if self._crew.with_key(message.key):
                self._desk = message.address
                self._share_directory()
            case m.End():
                self._source_ended = True
                send("judge", message)
            case m.Finished():
                self._finished = True
                self._outlet.end_of_source()
            case m.Fatal() if member := self._crew.with_key(message.key):
                if not self._readiness.started:
                    raise InputError(message.error)
                self._outlet.notice(f"{member.name}: {message.error}")

    def _on_taken(self, taken: m.Taken, now_s: float) -> None:
        if self.station.replays_freely and taken.frame < self._next_frame:
            return  # played again by a restarted camera
        self._next_frame, self._delivered = taken.frame + 1, taken.delivered
        self._ledger.taken(taken)
        if self.station.replays_freely and taken.ticket is None:
            self._backlog.taken(taken)
            self._mailbox.send("judge", taken)
        else:
            self._to_judge(taken, now_s)

    def _on_request(self, request: m.Request, now_s: float) -> None:
        trigger = self._ledger.request(request, self.station.timing.expiry_s(request.at_s))
        if self._to_judge(trigger, now_s) and (missed := self._ask_camera(trigger)):
            self._to_judge(missed, now_s)
        self._mailbox.send("recorder", request)

    def _ask_camera(self, trigger: m.Trigger) -> m.Missed | None:
        if self.station.pairs_by_time:  # the wire has asked it
            return None
        if self.station.belt or self.station.trigger == "hardware":
            return m.Missed(ticket=trigger.ticket, reason=Reason.UNPAIRED, detail="this station takes no triggers")
        if not self._mailbox.send("camera", trigger):
            return m.Missed(ticket=trigger.ticket, reason=Reason.LOST, detail="the camera process is down")
        return None

    def _to_judge(self, message: m.Message, now_s: float) -> bool:
        if not (sent := self._judge.ready and self._mailbox.send("judge", message)):
            self._fail_open_parts("the judge is down", now_s)
        return sent

    def _fail_open_parts(self, detail: str, now_s: float) -> None:
        self._let_out(self._ledger.abandon(Reason.FAILED, detail, now_s, spare_frames=self.station.replays_freely))

    def _let_out(self, parts: Iterable[Closed | None]) -> None:
        for closed in filter(None, parts):
            self._outlet.verdict(closed)

    def _on_joined(self, member: Member) -> None:
        self._share_directory()
        if member.name in ("camera", "recorder", "console"):
            self._share_recipes()
        if member is self._judge:
            for message in self._backlog.retell():
                self._mailbox.send("judge", message)
            if self._source_ended:
                self._mailbox.send("judge", m.End())

    def _on_lost(self, member: Member, now_s: float) -> None:
        self._outlet.notice(f"{member.name} {member.last_fault}; starting it again")
        if member.failed_starts >= START_ATTEMPTS and not self._readiness.started:
            raise InputError(f"the {member.name} process cannot start: it {member.last_fault}")
        if self.station.replays_freely and member.name in ("camera", "judge"):
            self._backlog.set_back(f"the {member.name} process {member.last_fault}")
        if member.name == "camera":
            self._desk = None
            if not self.station.replays_freely:
                self._mailbox.send("judge", m.CameraLost())
        self._share_directory()
        if member is self._judge:
            self._fail_open_parts(f"the judge {member.last_fault}", now_s)
            if self.station.belt and self._readiness.started:
                self._let_out([self._ledger.unseen_belt("the belt ran on while the judge was down", now_s)])

    def _share_directory(self) -> None:
        members = {name: member.address for name, member in self._crew.members.items() if member.address}
        addresses = {SUPERVISOR: self._mailbox.address, **members, **({DESK: self._desk} if self._desk else {})}
        self._mailbox.learn(addresses)
        for name in members:
            self._mailbox.send(name, m.Directory(addresses=addresses))

    def _share_recipes(self) -> None:
        self._ledger.recipe_hash, self._ledger.blocked = self._cookbook.active.hash, self._cookbook.fault
        for name in ("recorder", "console", "camera"):
            for number, loaded in self._cookbook.recipes.items():
                self._mailbox.send(name, *m.RecipeCard.of(loaded, number))
        self._mailbox.send("camera", m.UseRecipe(recipe_hash=self._cookbook.active.hash))
        self._share_condition(always=True)

    def _share_condition(self, *, always: bool = False) -> bool:
        """Tell the camera and the PLC link how the station stands. Return whether that has changed."""
        faults = self._readiness.faults(self._cookbook.fault)
        unread = self.station.replays_freely and self._outlet.results.qsize() > HOLD_RESULTS
        condition = m.Condition(
            staffed=self._readiness.staffed,
            ready=self._readiness.started and not faults,
            fault=self._readiness.started and bool(faults),
            alarm=self._outlet.alarm,
            judge_alive=self._judge.ready,
            hold=unread or self._readiness.awaits_plc() or self._readiness.awaits_history(),
            recipe_number=self._cookbook.number,
        )
        changed, self._condition = condition != self._condition, condition
        if changed or always:
            self._mailbox.send("camera", condition)
            self._mailbox.send("plc", condition)
        return changed

    def _publish_status(self) -> None:
        previous, faults = self.status, self._readiness.faults(self._cookbook.fault)
        self.status = Status(
            station=self.station.name,
            run=self._run,
            time=datetime.now(UTC),
            origin=self.station.camera.origin,
            ready=self._readiness.started and not faults and not self._stops and not self._finished,
            faults=faults,
            alarm=self._outlet.alarm,
            accepted=self._outlet.accepted,
            rejected=self._outlet.rejected,
            recipe_number=self._cookbook.number,
            recipes={number: loaded.recipe.name for number, loaded in self._cookbook.recipes.items()},
            processes={name: member.health for name, member in self._crew.members.items()},
        )
        self._outlet.status(self.status)
        for line in self.status.news_since(previous):
            self._outlet.notice(line)

    def _plan(self, member: Member) -> Plan:
        again = self._backlog.first_uninspected if member.name == "camera" else None
        return Plan(
            station=self.station,
            run=self._run,
            name=member.name,
            key=member.key,
            restarts=member.restarts,
            secret=self._mailbox.secret,
            supervisor=self._mailbox.address,
            record_file=self._record_file,
            next_frame=again.frame if again else self._next_frame,
            delivered=again.delivered - 1 if again else self._delivered,
            recipe_changes=self._recipe_changes,
        )

    def _shut_down(self) -> None:
        try:
            self._let_out(self._ledger.abandon(Reason.LOST, "the station stopped", time.monotonic()))
            self._publish_status()
            # The camera goes last, since the history still asks it for evidence.
            stops, stop = self._stops, m.Stop(finished=self._finished)
            see_off = partial(self._crew.see_off, self._mailbox, stop, hurried=lambda: self._stops > stops)
            for member in see_off(WRITERS, FINISH_S if self._finished else STOP_S):
                self._outlet.notice(f"{member.name} was ended before it had finished, so it may lack results")
            see_off(["camera"], STOP_S)
        finally:
            self._crew.dismiss(self._crew.members.values())
            self._mailbox.close()
            self._outlet.close()


def _process_names(station: Station, record_file: Path | None) -> list[str]:
    optional = {
        "plc": station.plc,
        "recorder": record_file or station.recording,
        "history": station.history,
        "console": station.console,
    }
    workers = (f"worker-{n + 1}" for n in range(station.workers))
    return [*workers, "camera", "judge", *(name for name, table in optional.items() if table)]
