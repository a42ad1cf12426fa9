"""The frames that a replay still owes a verdict, so that it loses none with its camera process or its judge. No I/O."""

from collections import OrderedDict
from collections.abc import Iterator

from lineglass.station.messages import Found, Taken
from lineglass_drivers.errors import InputError

ATTEMPTS = 5  # restarts with no frame settled between them; past that, the footage is the cause


class Backlog:
    """On a belt, a frame is settled by its findings, since verdicts there belong to tracks."""

    def __init__(self, *, belt: bool) -> None:
        self._belt = belt
        self._open: OrderedDict[int, Taken] = OrderedDict()
        self._found: dict[int, Found] = {}
        self._setbacks = 0

    @property
    def first_uninspected(self) -> Taken | None:
        """Where a restarted camera must resume. It gives each frame the number that it had."""
        return next((taken for frame, taken in self._open.items() if frame not in self._found), None)

    def taken(self, taken: Taken) -> None:
        self._open[taken.frame] = taken

    def found(self, found: Found) -> None:
        if found.frame in self._open:
            self._found.setdefault(found.frame, found)
        while self._belt and (oldest := next(iter(self._open), None)) in self._found:
            self.settle(oldest)

    def settle(self, frame: int) -> None:
        if self._open.pop(frame, None):
            self._found.pop(frame, None)
            self._setbacks = 0

    def retell(self) -> Iterator[Taken | Found]:
        """What a restarted judge must hear."""
        yield from self._open.values()
        yield from self._found.values()

    def set_back(self, cause: str) -> None:
        """Hear that a process was lost, and end a replay that gets nowhere."""
        self._setbacks += 1
        if self._setbacks >= ATTEMPTS:
            raise InputError(f"the replay cannot go on: {cause}, {ATTEMPTS} times at the same place")
