"""Run a station: keep its processes alive, and pass each letter to the part of the supervisor that it concerns."""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Self

from lineglass.recipe import LoadedRecipe
from lineglass.station import messages as m
from lineglass.station.bookmark import Bookmark
from lineglass.station.bulletin import RECIPE_HOLDERS, Bulletin
from lineglass.station.cookbook import Cookbook
from lineglass.station.crew import Crew, Member
from lineglass.station.ledger import Ledger
from lineglass.station.mailbox import Mailbox
from lineglass.station.node import BEAT_S, Plan
from lineglass.station.outlet import Outlet
from lineglass.station.part_flow import PartFlow
from lineglass.station.recorded import Recorded
from lineglass.station.result import Result
from lineglass.station.settings import FIRST_RECIPE, Station
from lineglass.station.wire import Letter, has_mail
from lineglass_drivers.errors import InputError
from lineglass_drivers.plc.handshake import JUDGE_SILENCE_S

log = logging.getLogger(__name__)

TICK_S = 0.01  # between two looks at the deadlines
ROUND_S = 0.03  # between two looks at the processes
STATUS_S = 0.5
HELD_UP_S = 0.5
START_ATTEMPTS = 3
WRITERS = ("recorder", "history", "plc")
STOP_S, FINISH_S = 2.0, 60.0


class Supervisor:
    """A running station, while used as a context manager. Iterating over it yields each result.

    `recorded` is the recording being replayed; with `as_recorded`, each frame is inspected by its own recipe.
    With a `bookmark`, the station starts on the recipe that was last active.
    """

    def __init__(
        self,
        station: Station,
        recipes: dict[int, LoadedRecipe],
        *,
        record_file: Path | None = None,
        recorded: Recorded | None = None,
        as_recorded: bool = False,
        bookmark: Bookmark | None = None,
    ) -> None:
        if station.recording and not record_file:
            station.recording.check_room_for(max(len(loaded.model or b"") for loaded in recipes.values()))
        self.station, self._record_file, self._bookmark = station, record_file, bookmark
        self._recipe_changes = recorded.recipe_changes if recorded and as_recorded else {}
        self._run = secrets.token_hex(6)
        self._mailbox = Mailbox(secrets.token_hex(16))
        self._cookbook = Cookbook(recipes, bookmark.recall() if bookmark else FIRST_RECIPE)
        self._ledger = Ledger(frames_are_parts=station.frames_are_parts)
        self._outlet = Outlet(station, self._run, self._mailbox, self._cookbook, recorded)
        names = _process_names(station, record_file)
        self._crew = Crew(names, self._plan, stuck_s=2 * station.timing.deadline_ms / 1000)
        self._judge = self._crew.members["judge"]
        self._parts = PartFlow(station, self._ledger, self._mailbox, self._judge, self._outlet)
        self._bulletin = Bulletin(station, self._run, self._mailbox, self._crew, self._cookbook, self._outlet)
        self._stops = 0
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._main, name="supervisor", daemon=True)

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
            if (number := self._cookbook.number) > FIRST_RECIPE:
                self._outlet.notice(f"{self.station.name} goes on with recipe {number}, which was last active")
            self._apply_recipe()
            self._loop()
        except BaseException as error:
            self._error = error
        finally:
            self._shut_down()

    def _loop(self) -> None:
        round_s = status_s = time.monotonic()
        while not self._stops and not (self._parts.finished and self._ledger.idle):
            letter, now_s = self._mailbox.receive(ROUND_S if self._ledger.idle else TICK_S), time.monotonic()
            if now_s - round_s > HELD_UP_S:
                self._crew.excuse_silence(now_s)
            if now_s - self._bulletin.condition_sent_s > JUDGE_SILENCE_S - BEAT_S:
                self._ledger.link_deserted_until_s = now_s + BEAT_S
            if letter:
                self._hear(letter, now_s)
            self._parts.reject_overdue(now_s)
            if now_s - round_s < ROUND_S:
                continue
            round_s = now_s
            for member in self._crew.tend(now_s, caught_up=not has_mail(self._mailbox.inbox, 0)):
                self._on_lost(member, now_s)
            if self._bulletin.share_condition() or now_s - status_s >= STATUS_S:
                status_s = now_s
                self._bulletin.publish_status()

    def _hear(self, letter: Letter, now_s: float) -> None:
        match message := letter.message:
            case m.Taken() | m.Found() | m.Decision() | m.Request() | m.Missed() | m.End() | m.Finished():
                self._parts.hear(message, now_s)
            case m.Beat() if self._crew.heard(message, now_s) is self._judge:
                self._bulletin.share_condition(always=True)
            case m.SelectRecipe():
                self._cookbook.select(message.number)
                self._apply_recipe()
            case m.UseModel():
                self._cookbook.use_model(message.recipe_number, bytes(letter.payload))
                self._bulletin.share_recipes(RECIPE_HOLDERS, [message.recipe_number])
                self._apply_recipe()
            case m.Hello() if member := self._crew.with_key(message.key):
                member.address = message.address
                self._on_joined(member)
            case m.Desk() if self._crew.with_key(message.key):
                self._bulletin.desk = message.address
                self._bulletin.share_directory()
            case m.Fatal() if member := self._crew.with_key(message.key):
                if not self._bulletin.started:
                    raise InputError(message.error)
                self._outlet.notice(f"{member.name}: {message.error}")

    def _apply_recipe(self) -> None:
        self._ledger.recipe_hash, self._ledger.blocked = self._cookbook.active.hash, self._cookbook.fault
        if self._bookmark:
            self._bookmark.keep(self._cookbook.number, self._outlet.notice)
        self._bulletin.share_active_recipe()

    def _on_joined(self, member: Member) -> None:
        self._bulletin.share_directory()
        self._bulletin.share_recipes([member.name], self._cookbook.recipes)
        if member.name == "camera":
            self._bulletin.share_active_recipe()
        elif member is self._judge:
            self._parts.brief_new_judge()

    def _on_lost(self, member: Member, now_s: float) -> None:
        self._outlet.notice(f"{member.name} {member.last_fault}; starting it again")
        if member.failed_starts >= START_ATTEMPTS and not self._bulletin.started:
            raise InputError(f"the {member.name} process cannot start: it {member.last_fault}")
        if member.name == "camera":
            self._bulletin.desk = None
            self._parts.camera_lost(member.last_fault)
        elif member is self._judge:
            self._parts.judge_lost(member.last_fault, now_s, started=self._bulletin.started)
        self._bulletin.share_directory()

    def _plan(self, member: Member) -> Plan:
        next_frame, delivered = self._parts.place_for(member)
        return Plan(
            station=self.station,
            run=self._run,
            name=member.name,
            key=member.key,
            restarts=member.restarts,
            secret=self._mailbox.secret,
            supervisor=self._mailbox.address,
            record_file=self._record_file,
            next_frame=next_frame,
            delivered=delivered,
            recipe_changes=self._recipe_changes,
        )

    def _shut_down(self) -> None:
        try:
            self._parts.reject_all(time.monotonic())
            self._bulletin.publish_status(ending=True)
            # The camera goes last, since the history still asks it for evidence.
            stops, stop = self._stops, m.Stop(finished=self._parts.finished)
            see_off = partial(self._crew.see_off, self._mailbox, stop, hurried=lambda: self._stops > stops)
            for member in see_off(WRITERS, FINISH_S if stop.finished else STOP_S):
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
