"""Keep a station's processes and subscribers told how it stands: addresses, recipes, condition and status."""

import math
import time
from collections.abc import Iterable
from datetime import UTC, datetime

from lineglass.station.cookbook import Cookbook
from lineglass.station.crew import Crew
from lineglass.station.mailbox import Mailbox
from lineglass.station.messages import Condition, Directory, RecipeCard, UseRecipe
from lineglass.station.node import DESK, SUPERVISOR
from lineglass.station.outlet import Outlet
from lineglass.station.readiness import Readiness
from lineglass.station.result import Status
from lineglass.station.settings import Station

HOLD_RESULTS = 256  # unread by the caller, before a replay waits
RECIPE_HOLDERS = ("recorder", "history", "console", "camera")


class Bulletin:
    def __init__(
        self, station: Station, run: str, mailbox: Mailbox, crew: Crew, cookbook: Cookbook, outlet: Outlet
    ) -> None:
        self._station, self._run, self._mailbox = station, run, mailbox
        self._members, self._cookbook, self._outlet = crew.members, cookbook, outlet
        self._readiness = Readiness(station, crew)
        self._condition: Condition | None = None
        self._status: Status | None = None
        self.desk: str | None = None
        """Where the camera process serves workers."""
        self.condition_sent_s = -math.inf

    @property
    def started(self) -> bool:
        return self._readiness.started

    def share_directory(self) -> None:
        members = {name: member.address for name, member in self._members.items() if member.address}
        addresses = {SUPERVISOR: self._mailbox.address, **members, **({DESK: self.desk} if self.desk else {})}
        self._mailbox.learn(addresses)
        self._mailbox.send_each(members, Directory(addresses=addresses))

    def share_recipes(self, names: Iterable[str], numbers: Iterable[int]) -> None:
        holders = [name for name in names if name in RECIPE_HOLDERS]
        for number in numbers:
            self._mailbox.send_each(holders, *RecipeCard.of(self._cookbook.recipes[number], number))

    def share_active_recipe(self) -> None:
        """The camera hears of it before the PLC does, and so before any trigger that counts on it."""
        self._mailbox.send("camera", UseRecipe(recipe_hash=self._cookbook.active.hash))
        self.share_condition(always=True)

    def share_condition(self, *, always: bool = False) -> bool:
        """Tell the camera and the PLC link how the station stands. Return whether that has changed."""
        readiness = self._readiness
        faults = readiness.faults(self._cookbook.fault)
        unread = self._station.replays_freely and self._outlet.results.qsize() > HOLD_RESULTS
        condition = Condition(
            staffed=readiness.staffed,
            ready=readiness.started and not faults,
            fault=readiness.started and bool(faults),
            alarm=self._outlet.alarm,
            judge_alive=self._members["judge"].ready,
            hold=unread or readiness.awaits_plc() or readiness.awaits_history(),
            recipe_number=self._cookbook.number,
        )
        changed, self._condition = condition != self._condition, condition
        if changed or always:
            self._mailbox.send_each(("camera", "plc"), condition)
            self.condition_sent_s = time.monotonic()
        return changed

    def publish_status(self, *, ending: bool = False) -> None:
        previous, faults = self._status, self._readiness.faults(self._cookbook.fault)
        self._status = Status(
            station=self._station.name,
            run=self._run,
            time=datetime.now(UTC),
            origin=self._station.camera.origin,
            ready=self.started and not faults and not ending,
            faults=faults,
            alarm=self._outlet.alarm,
            accepted=self._outlet.accepted,
            rejected=self._outlet.rejected,
            recipe_number=self._cookbook.number,
            recipes={number: loaded.recipe.name for number, loaded in self._cookbook.recipes.items()},
            processes={name: member.health for name, member in self._members.items()},
        )
        self._outlet.status(self._status)
        for line in self._status.news_since(previous):
            self._outlet.notice(line)
