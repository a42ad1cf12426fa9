"""Whether a station can inspect, from the health of its processes."""

import math
import time

from lineglass.station.crew import Crew
from lineglass.station.result import STARTING
from lineglass.station.settings import Station

PLC_BACKLOG = 32  # past the link's own 16, so that a PLC which has stopped shows as an overrun
ARMING_S = 3.0  # how long a replay waits for a PLC, which would miss the results from before it armed the link


class Readiness:
    def __init__(self, station: Station, crew: Crew) -> None:
        self._station, self._members = station, crew.members
        self._started_s = math.inf

    @property
    def started(self) -> bool:
        """Whether every process has been ready. From then on, a station that is not ready has a fault."""
        return self._started_s < math.inf

    @property
    def staffed(self) -> bool:
        others = (member for member in self._members.values() if member.name != "camera")
        return self.started or (self._workers > 0 and all(member.ready for member in others))

    def faults(self, recipe_fault: str | None) -> list[str]:
        """What keeps the station from inspecting. It can do without one worker, the disk and the page."""
        if not self.started and self.staffed and self._members["camera"].ready:
            self._started_s = time.monotonic()
        needed = [m for m in self._members.values() if m.name in ("camera", "judge", "plc") or not self.started]
        faults = [f"{member.name}: {member.health.note}" for member in needed if not member.ready]
        if not faults and not self._workers:
            faults.append("no worker is ready" if self.started else f"workers: {STARTING}")
        return [*faults, recipe_fault] if recipe_fault else faults

    def awaits_history(self) -> bool:
        """Whether a replay should wait, so that no evidence is forgotten before the history has it."""
        history = self._members.get("history")
        return history is not None and self._station.replays_freely and bool(history.counts.get("behind"))

    def awaits_plc(self) -> bool:
        """Whether a replay should wait for the PLC to arm the link or to catch up."""
        if "plc" not in self._members or not self._station.replays_freely:
            return False
        link = self._members["plc"].counts
        return (
            link.get("waiting", 0) > PLC_BACKLOG if link.get("armed") else time.monotonic() < self._started_s + ARMING_S
        )

    @property
    def _workers(self) -> int:
        """As the camera counts them, remote ones included."""
        return self._members["camera"].counts.get("workers", 0)
