"""What the console knows of the running station. One thread adds to it, and any may read."""

import math
import threading
import time
from collections import deque
from typing import NamedTuple

from lineglass.judgement import Record
from lineglass.recipe import LoadedRecipe
from lineglass.station.result import Result, Status
from lineglass_drivers.reasons import Reason

RECENT_RESULTS = 200
TREND_RESULTS = 60
RECENT_REJECTS = 6
RATE_WINDOW_S = 60.0
SILENT_S = 2.0  # the status comes twice a second
SNAPSHOT_S = 0.2  # pages share a snapshot for this long, and with it one picture


class TrendPoint(Record):
    value: float | None
    """HV or defect score; none where the part has neither."""
    accepted: bool


class Snapshot(Record):
    status: Status | None
    """None while the station is silent."""
    result: Result | None
    """The latest."""
    result_age_s: float | None
    rejects: list[Result]
    """The latest few, newest first."""
    trend: list[TrendPoint]
    """The latest parts of the active recipe, oldest first."""
    parts_per_minute: float | None
    latency_median_ms: float | None
    """Of the last 200 parts."""
    latency_worst_ms: float | None


class _Heard(NamedTuple):
    at_s: float
    result: Result


class Board:
    def __init__(self) -> None:
        self.recipes: dict[int, LoadedRecipe] = {}
        self._status: Status | None = None
        self._status_s = self._snapshot_s = -math.inf
        self._recent: deque[_Heard] = deque(maxlen=RECENT_RESULTS)
        self._rejects: deque[Result] = deque(maxlen=RECENT_REJECTS)
        self._snapshot = ""
        self._lock = threading.Lock()

    @property
    def status(self) -> Status | None:
        return self._status if time.monotonic() - self._status_s < SILENT_S else None

    @property
    def recipe_number(self) -> int:
        return self._status.recipe_number if self._status else min(self.recipes)

    def add_status(self, status: Status, now_s: float) -> None:
        self._status, self._status_s = status, now_s

    def add_result(self, result: Result, now_s: float) -> None:
        self._recent.append(_Heard(now_s, result))
        if result.reason is not Reason.OK:
            self._rejects.appendleft(result)

    def result(self, serial: int) -> Result | None:
        known = (*self._rejects.copy(), *(heard.result for heard in self._recent.copy()))
        return next((result for result in known if result.serial == serial), None)

    def snapshot_json(self, now_s: float) -> str:
        with self._lock:
            if now_s - self._snapshot_s >= SNAPSHOT_S:
                self._snapshot, self._snapshot_s = self.snapshot(now_s).model_dump_json(exclude_none=True), now_s
            return self._snapshot

    def snapshot(self, now_s: float) -> Snapshot:
        recent = list(self._recent.copy())
        latencies = sorted(result.latency_ms for _, result in recent)
        times_s = [at_s for at_s, _ in recent if now_s - at_s < RATE_WINDOW_S]
        number = self.recipe_number
        return Snapshot(
            status=self.status,
            result=recent[-1].result if recent else None,
            result_age_s=round(now_s - recent[-1].at_s, 2) if recent else None,
            rejects=list(self._rejects.copy()),
            trend=[
                TrendPoint(value=result.hv if result.conditions else result.score, accepted=result.reason is Reason.OK)
                for _, result in recent[-TREND_RESULTS:]
                if result.recipe_number == number
            ],
            parts_per_minute=_per_minute(times_s, now_s) if recent else None,
            latency_median_ms=latencies[len(latencies) // 2] if latencies else None,
            latency_worst_ms=latencies[-1] if latencies else None,
        )


def _per_minute(times_s: list[float], now_s: float) -> float:
    """Steady between two parts, and falling once the next is overdue."""
    if len(times_s) < 2 or times_s[-1] <= times_s[0]:
        return len(times_s)
    return round(60 * min((len(times_s) - 1) / (times_s[-1] - times_s[0]), len(times_s) / (now_s - times_s[0])), 1)
