"""Start a station's processes, notice when one dies or freezes, and start it again."""

import math
import os
import secrets
import subprocess
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from pydantic_core import PydanticSerializationError

from lineglass.children import start_child
from lineglass.station.mailbox import Mailbox
from lineglass.station.messages import Beat, Stop
from lineglass.station.node import Plan
from lineglass.station.result import STARTING, Health
from lineglass_drivers.errors import InputError

SILENT_S = 1.2  # without a heartbeat, a process on the verdict's path counts as frozen, unless it is starved
STUCK_S = 10.0  # without its main loop coming round; also the silence allowed when starved or off the verdict's path
STARTING_S = 300.0  # the first start compiles the kernels, and a camera driver may block while it opens
STARTING_SILENT_S = 30.0  # compiling does not stop the heartbeat, though a camera driver may
BACK_OFF_S = (0.0, 0.1, 0.5, 1.0, 2.0, 5.0)
# glibc would hand each frame's memory back to the kernel, and fault it in again for the next.
KEEP_FREED_FRAMES = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
VERDICT_PATH = ("camera", "worker", "judge", "plc")


@dataclass
class Member:
    name: str
    process: subprocess.Popen[bytes] | None = None
    key: str = ""
    address: str | None = None
    beat: Beat | None = None
    heard_s: float = 0.0
    start_s: float = 0.0
    restarts: int = 0
    failed_starts: int = 0
    """In a row, without becoming ready."""
    last_fault: str = ""

    @property
    def role(self) -> str:
        return self.name.partition("-")[0]

    @property
    def ready(self) -> bool:
        return self.beat is not None and self.beat.ready

    @property
    def allowed_silence_s(self) -> float:
        if self.ready:
            return SILENT_S if self.role in VERDICT_PATH else STUCK_S
        return STARTING_S if self.role == "camera" else STARTING_SILENT_S

    @property
    def running(self) -> bool:
        """Whether its process has joined the station and not ended."""
        return self.process is not None and self.address is not None and self.process.poll() is None

    @property
    def counts(self) -> dict[str, int]:
        return self.beat.counts if self.beat else {}

    @property
    def health(self) -> Health:
        return Health(
            pid=self.process and self.process.pid,
            ready=self.ready,
            restarts=self.restarts,
            note=self.beat.note if self.beat else STARTING,
            counts=self.counts,
        )


class Crew:
    """`stuck_s` is how long one turn of a main loop, such as one inspection, may take."""

    def __init__(self, names: Iterable[str], make_plan: Callable[[Member], Plan], stuck_s: float) -> None:
        self.members = {name: Member(name) for name in names}
        self._make_plan, self._stuck_s = make_plan, max(stuck_s, STUCK_S)

    def with_key(self, key: str) -> Member | None:
        return next((member for member in self.members.values() if member.key == key), None)

    def heard(self, beat: Beat, now_s: float) -> Member | None:
        if member := self.with_key(beat.key):
            member.beat, member.heard_s = beat, now_s
            member.failed_starts = 0 if beat.ready else member.failed_starts
        return member

    def excuse_silence(self, now_s: float) -> None:
        """For when the supervisor itself was held up, and so could hear nothing."""
        for member in self.members.values():
            member.heard_s = now_s

    def tend(self, now_s: float, *, caught_up: bool) -> list[Member]:
        """Start what is due to start, and return the members that have just been lost.

        A camera process starts only once the supervisor has `caught_up` with its mail, since it numbers its frames on
        from the last that its predecessor announced.
        """
        lost = []
        for member in self.members.values():
            if member.process is None:
                if now_s >= member.start_s and (caught_up or member.name != "camera"):
                    self._start(member, now_s)
            elif fault := self._fault(member, member.process, now_s):
                member.failed_starts += not member.ready
                member.start_s = now_s + BACK_OFF_S[min(member.failed_starts, len(BACK_OFF_S) - 1)]
                member.restarts, member.last_fault = member.restarts + 1, fault
                _end(member)
                lost.append(member)
        return lost

    def see_off(
        self, mailbox: Mailbox, stop: Stop, names: Collection[str], patience_s: float, hurried: Callable[[], bool]
    ) -> list[Member]:
        """Let these processes finish, unless they freeze or the caller is hurried. Return those that did not."""
        members = [member for member in self.members.values() if member.name in names]
        for member in members:
            mailbox.send(member.name, stop)
        until_s = time.monotonic() + patience_s
        while (now_s := time.monotonic()) < until_s and not hurried():
            if not any(member.running and now_s - member.heard_s < STUCK_S for member in members):
                break
            if (letter := mailbox.receive(0.01)) and isinstance(letter.message, Beat):
                self.heard(letter.message, now_s)
        unfinished = [member for member in members if member.running and member.ready]
        self.dismiss(members)
        return unfinished

    def dismiss(self, members: Iterable[Member]) -> None:
        for member in members:
            member.start_s = math.inf
            _end(member)

    def _start(self, member: Member, now_s: float) -> None:
        member.key, member.heard_s = secrets.token_hex(4), now_s
        try:
            plan = self._make_plan(member).model_dump_json()
        except PydanticSerializationError:
            raise InputError("the name of a file or folder of this station is not valid UTF-8; rename it") from None
        environment = KEEP_FREED_FRAMES | os.environ
        member.process = start_child("lineglass.station.processes", plan, member.role, env=environment)

    def _fault(self, member: Member, process: subprocess.Popen[bytes], now_s: float) -> str | None:
        if (status := process.poll()) is not None:
            return f"ended with status {status}"
        silent_s = now_s - member.heard_s
        if silent_s > member.allowed_silence_s and (silent_s > STUCK_S or not _is_starved(process)):
            return "froze"
        if member.beat and member.beat.stalled_s > (self._stuck_s if member.ready else STARTING_S):
            return "got stuck"
        return None


def _is_starved(process: subprocess.Popen[bytes]) -> bool:
    """Whether a thread of it computes, or waits for the processor or the disk. A restart would only add to the load.

    Windows tells only a suspended process from all the rest.
    """
    import psutil

    try:
        whole = psutil.Process(process.pid)
        parts = [psutil.Process(thread.id) for thread in whole.threads()] if psutil.LINUX else [whole]
        return any(part.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) for part in parts)
    except psutil.Error:
        return False


def _end(member: Member) -> None:
    if process := member.process:
        process.kill()
        with suppress(subprocess.TimeoutExpired):  # held by a dead disk or driver; it runs no more code
            process.wait(0.1)
        with suppress(OSError):
            assert process.stdin is not None
            process.stdin.close()
    member.process, member.key, member.address, member.beat = None, "", None, None
