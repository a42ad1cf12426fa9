"""Hand frames to free workers, and answer for the frames that none can take. No I/O: time is passed in."""

from collections import deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from lineglass.findings import Findings, failure
from lineglass.station.messages import NEVER_S, Found, Taken
from lineglass_drivers.frame import Image
from lineglass_drivers.reasons import Reason

Worker = TypeVar("Worker", bound=Hashable)

QUEUE_BYTES = 64_000_000
ATTEMPTS = 2  # one crash may be chance; a frame that ends two workers is the cause
FRESH_SHARE = 0.5  # of the deadline. Under overload, starting on older frames would make every part late.


@dataclass
class Task:
    taken: Taken
    pixels: Image
    attempts: int = 0
    started_s: float = 0.0

    def is_stale(self, now_s: float) -> bool:
        return now_s - self.taken.taken_s > FRESH_SHARE * (self.taken.expires_s - self.taken.taken_s)


class Dispatcher(Generic[Worker]):
    """Every frame that is added yields one `Found` in `answers`, from a worker or from here."""

    def __init__(self) -> None:
        self._queue: deque[Task] = deque()
        self._queue_bytes = 0
        self._free: list[Worker] = []
        self.busy: dict[Worker, Task] = {}
        self.answers: deque[Found] = deque()
        self.dropped = 0

    @property
    def waiting(self) -> int:
        return len(self._queue)

    def add(self, taken: Taken, pixels: Image) -> None:
        self._queue.append(Task(taken, pixels))
        self._queue_bytes += pixels.nbytes
        while taken.expires_s < NEVER_S and self._queue_bytes > QUEUE_BYTES and len(self._queue) > 2:
            self._drop_oldest()

    def worker_free(self, worker: Worker) -> None:
        """Workers repeat this while idle, so it may cross with a frame on its way to them."""
        if worker not in self.busy and worker not in self._free:
            self._free.append(worker)

    def worker_done(self, worker: Worker, found: Found) -> None:
        if (task := self.busy.get(worker)) and task.taken.frame == found.frame:
            del self.busy[worker]
            self.answers.append(found)
            self.worker_free(worker)

    def worker_gone(self, worker: Worker, *, had_the_frame: bool = True) -> None:
        if worker in self._free:
            self._free.remove(worker)
        if (task := self.busy.pop(worker, None)) is None:
            return
        task.attempts += had_the_frame
        if task.attempts < ATTEMPTS:
            self._queue.appendleft(task)
            self._queue_bytes += task.pixels.nbytes
        else:
            error = f"{task.taken.source}: {ATTEMPTS} workers ended while inspecting this frame"
            self.answers.append(Found(frame=task.taken.frame, findings=failure(task.taken.source, error)))

    def assignments(self, now_s: float) -> Iterator[tuple[Worker, Task]]:
        while self._queue and self._queue[0].is_stale(now_s):
            self._drop_oldest()
        while self._queue and self._free:
            worker = self._free.pop(0)
            task = self.busy[worker] = self._pop()
            task.started_s = now_s
            yield worker, task

    def _pop(self) -> Task:
        task = self._queue.popleft()
        self._queue_bytes -= task.pixels.nbytes
        return task

    def _drop_oldest(self) -> None:
        taken = self._pop().taken
        self.dropped += 1
        findings = Findings(source=taken.source, reason=Reason.LOST, detail="no worker was free in time")
        self.answers.append(Found(frame=taken.frame, findings=findings))
