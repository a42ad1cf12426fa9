"""What every process under the supervisor has: its plan, its mailbox and its heartbeat."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path

from lineglass.children import follow_parent
from lineglass.judgement import Record
from lineglass.station.mailbox import Mailbox
from lineglass.station.messages import Beat, Directory, Hello, Stop
from lineglass.station.result import STARTING
from lineglass.station.settings import Station
from lineglass.station.wire import Letter

SUPERVISOR = "supervisor"
DESK = "desk"
BEAT_S = 0.1
ORPHAN_GRACE_S = 0.7  # to close files after the supervisor has gone


class Plan(Record):
    """All that a process knows at its start."""

    station: Station
    run: str
    name: str
    key: str
    restarts: int
    secret: str
    supervisor: str
    record_file: Path | None
    next_frame: int
    delivered: int
    recipe_changes: dict[int, str]
    """To replay a recording with its own recipes: the hash that applies from each count of delivered frames."""


class Node(Mailbox):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.secret)
        self.plan, self.station = plan, plan.station
        self.stopping = False
        self.counts: dict[str, int] = {}
        """Shown in the station's status."""
        self._ready, self._note = False, STARTING
        self._came_round_s = time.monotonic()
        self.learn({SUPERVISOR: plan.supervisor})
        self.send(SUPERVISOR, Hello(key=plan.key, address=self.address))
        threading.Thread(target=self._beat_for_ever, daemon=True).start()
        follow_parent(self._wind_up)

    def report(self, ready: bool, note: str = "") -> None:
        """Tell the supervisor whether this process can do its job, and what is wrong."""
        if (ready, note) != (self._ready, self._note):
            self._ready, self._note, self._came_round_s = ready, note, time.monotonic()
            self._beat()

    def came_round(self) -> None:
        """The main loop must say this often: the supervisor restarts a process that does not."""
        self._came_round_s = time.monotonic()

    def next_letter(self, timeout_s: float) -> Letter | None:
        letter = self.receive(timeout_s)
        match letter:
            case Letter(Directory(addresses=addresses)):
                self.learn(addresses)
            case Letter(Stop()):
                self.stopping = True
        return letter

    def letters(self) -> Iterator[Letter | None]:
        """Each letter until the station stops, and None after each quiet beat."""
        while not self.stopping:
            self.came_round()
            yield self.next_letter(BEAT_S)

    def _beat(self) -> None:
        stalled_s = time.monotonic() - self._came_round_s
        beat = Beat(key=self.plan.key, ready=self._ready, stalled_s=stalled_s, note=self._note, counts={**self.counts})
        self.send(SUPERVISOR, beat)

    def _beat_for_ever(self) -> None:
        while True:
            self._beat()
            time.sleep(BEAT_S)

    def _wind_up(self) -> None:
        self.stopping = True
        time.sleep(ORPHAN_GRACE_S)
