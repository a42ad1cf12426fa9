"""The PLC's side of the handshake, one scan at a time, with no I/O and no clock."""

import math
from dataclasses import dataclass

from lineglass_drivers.plc.words import PlcWords, StationWords, Status, VerdictCode, next_id
from lineglass_drivers.reasons import Reason, Verdict

HEARTBEAT_TIMEOUT_S = 1.0
NO_RESULT = "no_result"
"""The reason of the PLC's own reject, for a part that the station did not answer in time."""

_REASON_OF_CODE = {reason.code: reason.value for reason in Reason}


@dataclass(frozen=True)
class Outcome:
    """What the PLC does with one part. The fields after `reason` are `None` where there was no result."""

    part_id: int
    verdict: Verdict
    reason: str
    value: float | None = None
    result_id: int | None = None
    boot_id: int | None = None
    recipe: int | None = None
    simulated: bool | None = None
    round_trip_ms: float | None = None
    """From setting the trigger to reading the result."""

    def describe(self) -> str:
        value = "" if self.value is None else f"value {self.value:<9.5g}"
        time = "" if self.round_trip_ms is None else f"{self.round_trip_ms:7.1f} ms"
        mark = "  (simulated or replayed)" if self.simulated else ""
        return f"part {self.part_id:<5}  {self.verdict}  {self.reason:<16}  {value}{time}{mark}".rstrip()


class PlcProgram:
    """Arms the link, acknowledges results, and triggers a part every `interval_s`, unless that is `None`."""

    def __init__(self, *, interval_s: float | None, timeout_s: float, parts: int | None, recipe: int | None) -> None:
        self.words = PlcWords(0, 0, recipe)
        """What the PLC writes."""
        self.obstacle: str | None = "no answer from the station"
        """Why no part can be inspected now."""
        self._interval_s = interval_s
        self._timeout_s = timeout_s
        self._parts = math.inf if parts is None else parts
        self._decided = 0
        self._part_id = 0
        self._trigger_due_s = -math.inf
        self._triggered_s: dict[int, float] = {}
        self._heartbeat: int | None = None
        self._heartbeat_moved_s = -math.inf

    @property
    def finished(self) -> bool:
        return self._decided >= self._parts

    def scan(self, station: StationWords | None, now_s: float) -> list[Outcome]:
        """Take the station's words, or `None` if they could not be read, and return the parts decided."""
        overdue = [part for part, at_s in self._triggered_s.items() if now_s - at_s > self._timeout_s]
        outcomes = [Outcome(part, "reject", NO_RESULT) for part in overdue]
        for part in overdue:
            del self._triggered_s[part]

        self.obstacle = self._find_obstacle(station, now_s)
        self._decided += len(overdue)
        if station is not None and (outcome := self._answer(station, now_s)):
            outcomes.append(outcome)
            self._decided += 1
        return outcomes

    def _answer(self, station: StationWords, now_s: float) -> Outcome | None:
        if not station.armed:
            self.words = self.words._replace(acknowledge=0, trigger=0)
        elif station.result_id not in (0, self.words.acknowledge):
            self.words = self.words._replace(acknowledge=station.result_id)
            if self._interval_s is None or station.part_id in self._triggered_s:
                return self._decide(station, now_s)
        elif self.obstacle is None and self._decided + len(self._triggered_s) < self._parts:
            self._trigger_if_due(station, now_s)
        return None

    def _find_obstacle(self, station: StationWords | None, now_s: float) -> str | None:
        if station is None:
            self._heartbeat = None
            return "no answer from the station"
        if self._heartbeat not in (None, station.heartbeat):
            self._heartbeat_moved_s = now_s
        self._heartbeat = station.heartbeat
        obstacles = {
            "the station has overrun": station.status & Status.OVERRUN,
            "the station is not armed": not station.armed,
            "the station shows a fault": station.status & Status.FAULT,
            "the heartbeat is not counting": now_s - self._heartbeat_moved_s > HEARTBEAT_TIMEOUT_S,
            "the station is not ready": not station.status & Status.READY,
            f"recipe {station.recipe} is active": self.words.recipe_wanted not in (None, station.recipe),
        }
        return next((obstacle for obstacle, holds in obstacles.items() if holds), None)

    def _decide(self, station: StationWords, now_s: float) -> Outcome:
        triggered_s = self._triggered_s.pop(station.part_id, None)
        return Outcome(
            station.part_id,
            "accept" if station.verdict == VerdictCode.ACCEPT else "reject",
            _REASON_OF_CODE.get(station.reason, f"code_{station.reason}"),
            value=float(f"{station.value:.7g}"),
            result_id=station.result_id,
            boot_id=station.boot_id,
            recipe=station.recipe,
            simulated=bool(station.status & Status.SIMULATED),
            round_trip_ms=None if triggered_s is None else round((now_s - triggered_s) * 1000, 2),
        )

    def _trigger_if_due(self, station: StationWords, now_s: float) -> None:
        if self._interval_s is None or now_s < self._trigger_due_s:
            return
        if self.words.trigger != station.trigger_taken:
            return  # Overwriting a trigger that the station has not seen would merge the two.
        self._part_id = next_id(self._part_id)
        self._triggered_s[self._part_id] = now_s
        self._trigger_due_s = now_s + self._interval_s
        self.words = self.words._replace(trigger=self._part_id)
