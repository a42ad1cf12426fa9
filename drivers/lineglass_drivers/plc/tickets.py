"""Triggers that wait for their results: each gets exactly one, in order, by its deadline."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from lineglass_drivers.reasons import Reason


class Result(NamedTuple):
    part_id: int
    reason: Reason
    value: float = 0.0


@dataclass
class _Ticket:
    part_id: int
    due_s: float
    result: Result | None = None
    superseded: bool = False


class Tickets:
    """The open triggers, oldest first. A ticket's first result stands, and any later one is ignored."""

    def __init__(self) -> None:
        self._open: OrderedDict[int, _Ticket] = OrderedDict()
        self._newest_of_part: dict[int, _Ticket] = {}
        self._numbers = count(1)

    def __len__(self) -> int:
        return len(self._open)

    def open(self, part_id: int, due_s: float) -> int:
        """Return a new ticket's number. An open ticket with the same part id can no longer be accepted."""
        if namesake := self._newest_of_part.get(part_id):
            namesake.superseded = True
        number = next(self._numbers)
        self._open[number] = self._newest_of_part[part_id] = _Ticket(part_id, due_s)
        return number

    def awaits(self, part_id: int) -> bool:
        return part_id in self._newest_of_part

    def settle(self, number: int, result: Result) -> None:
        ticket = self._open.get(number)
        if ticket and ticket.result is None:
            ticket.result = result if result.part_id == ticket.part_id else Result(ticket.part_id, Reason.UNPAIRED)

    def reject_all(self, reason: Reason) -> None:
        for ticket in self._open.values():
            ticket.result = ticket.result or Result(ticket.part_id, reason)

    def forget_all(self) -> None:
        self._open.clear()
        self._newest_of_part.clear()

    def release(self, now_s: float) -> Iterator[Result]:
        """Close and yield the oldest tickets, as far as they are settled or overdue."""
        while self._open:
            ticket = next(iter(self._open.values()))
            if ticket.result is None and now_s <= ticket.due_s:
                return
            self._open.popitem(last=False)
            result = ticket.result or Result(ticket.part_id, Reason.LATE)
            if ticket.superseded:
                yield withdrawn(result)
            else:
                del self._newest_of_part[ticket.part_id]
                yield result


def withdrawn(result: Result) -> Result:
    """The result as it must read once a newer part has taken its part id: never an accept."""
    return Result(result.part_id, Reason.UNPAIRED) if result.reason is Reason.OK else result
