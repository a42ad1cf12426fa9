"""What a station publishes: a result for each part, and its own status."""

from datetime import datetime

from lineglass.findings import Findings
from lineglass.judgement import Judgement, Point, Record
from lineglass_drivers.cameras.base import Origin

STARTING = "starting"


class Result(Findings):
    """The one verdict on a part, with all that it rests on."""

    part_id: int
    """The PLC's trigger value, or else a count from 1."""
    latency_ms: float
    """From the frame being taken (the trigger, where none was) to the verdict."""
    time: datetime
    """Of the verdict, in UTC."""
    station: str
    run: str
    """New at each start of the station."""
    serial: int
    """Counts a run's results from 1, so a jump shows that a subscriber missed some."""
    origin: Origin
    """`replay` and `simulated` results say nothing of a real part."""
    frame: int | None = None
    """The number of the frame that the findings are drawn on."""
    recipe: str
    recipe_number: int
    recipe_hash: str
    model_hash: str | None = None
    version: str
    """Of Lineglass."""
    crossing_frame: int | None = None
    """On a belt, the frame in which the part was seen past the decision line."""
    position: Point | None = None
    """On a belt, the part's centre."""
    views: int | None = None
    """On a belt, how many frames showed the part."""
    recorded: Judgement | None = None
    """In the replay of a recording, the verdict that the part got then."""

    @property
    def changed(self) -> bool:
        return self.recorded is not None and self.recorded.verdict != self.verdict


class Health(Record):
    """Of one process."""

    pid: int | None
    ready: bool
    restarts: int
    note: str = ""
    """What is wrong, in words."""
    counts: dict[str, int] = {}  # noqa: RUF012
    """Such as the camera's lost frames, or the results that wait for the PLC."""


class Status(Record):
    station: str
    run: str
    time: datetime
    origin: Origin
    ready: bool
    faults: list[str]
    """Why the station cannot inspect."""
    alarm: bool
    """A run of rejects has reached `alarm_after_rejects`."""
    accepted: int
    rejected: int
    recipe_number: int
    recipes: dict[int, str]
    processes: dict[str, Health]

    def news_since(self, before: "Status | None") -> list[str]:
        """What an operator should hear of, in words."""
        news = [line for line in self._troubles() if before is None or line not in before._troubles()]
        return [*news, f"{self.station} is ready"] if self.ready and not (before and before.ready) else news

    def _troubles(self) -> list[str]:
        notes = [f"{name}: {health.note}" for name, health in self.processes.items() if health.note]
        alarm = ["alarm: a run of rejects"] if self.alarm else []
        return [line for line in dict.fromkeys([*notes, *self.faults, *alarm]) if not line.endswith(f": {STARTING}")]
