"""Give each part exactly one decision, in order, by its deadline. No I/O: time is passed in."""

import math
from collections import deque
from dataclasses import dataclass, replace

from lineglass.findings import Findings
from lineglass.station.messages import CameraLost, Decision, Found, Message, Missed, Taken, Trigger
from lineglass_drivers.reasons import Reason

ANNOUNCE_S = 0.02  # allowed for word of a rival trigger or frame to arrive


@dataclass
class Part:
    since_s: float
    expires_s: float
    ticket: int | None = None
    taken: Taken | None = None
    found: Found | None = None
    refusal: tuple[Reason, str] | None = None
    """Outweighs any findings."""


class Judge:
    """A part is a trigger with the frame that names it, or a frame that names none."""

    def __init__(self) -> None:
        self._queue: deque[Part] = deque()
        self._by_ticket: dict[int | None, Part] = {}
        self._by_frame: dict[int, Part] = {}

    @property
    def idle(self) -> bool:
        return not self._queue

    @property
    def next_due_s(self) -> float:
        """When `decide` will have something new without a further message."""
        if not self._queue:
            return math.inf
        return min(self._known_s(self._queue[0]), self._queue[0].expires_s)

    def hear(self, message: Message) -> None:
        match message:
            case Trigger(ticket=ticket):
                self._by_ticket[ticket] = self._open(Part(message.at_s, message.expires_s, ticket))
            case Taken(ticket=None):
                self._by_frame[message.frame] = self._open(Part(message.taken_s, message.expires_s, taken=message))
            case Taken() if (part := self._by_ticket.get(message.ticket)) and part.taken is None:
                part.taken = message
                self._by_frame[message.frame] = part
            case Found() if (part := self._by_frame.get(message.frame)) and part.found is None:
                part.found = message
            case Missed() if part := self._by_ticket.get(message.ticket):
                part.refusal = message.reason, message.detail
            case CameraLost():
                for part in self._queue:
                    if part.found is None:
                        part.refusal = Reason.LOST, "the camera process ended"

    def decide(self, now_s: float) -> list[Decision]:
        decisions = []
        while self._queue and now_s >= self.next_due_s:
            part = self._queue.popleft()
            self._by_ticket.pop(part.ticket, None)
            decisions += self._close(part, now_s)
        return decisions

    def finish(self) -> list[Decision]:
        """Decide what is left once the source has ended and the judge is idle."""
        return []

    def _open(self, part: Part) -> Part:
        self._queue.append(part)
        return part

    def _known_s(self, part: Part) -> float:
        """From when nothing more can change the part's decision."""
        return -math.inf if part.found or part.refusal else math.inf

    def _close(self, part: Part, now_s: float) -> list[Decision]:
        if part.taken is None:
            part.refusal = part.refusal or (Reason.LOST, "no frame came for this trigger")
        else:
            self._by_frame.pop(part.taken.frame, None)
        if part.found and not part.refusal and now_s < part.expires_s:
            return [
                Decision(findings=part.found.findings, ticket=part.ticket, taken=part.taken, views=part.found.views)
            ]
        reason, detail = part.refusal or (Reason.LATE, "not inspected by the deadline")
        findings = Findings(source=part.taken.source if part.taken else "", reason=reason, detail=detail)
        return [Decision(findings=findings, ticket=part.ticket, taken=part.taken)]


class PairingJudge(Judge):
    """For a camera on a trigger wire, whose frames name no trigger.

    A trigger and a frame pair only if each is the other's one neighbour within `pairing_s`.
    """

    def __init__(self, pairing_s: float) -> None:
        super().__init__()
        self._pairing_s = pairing_s
        self._recent: deque[Part] = deque()

    def _open(self, part: Part) -> Part:
        oldest = self._queue[0] if self._queue else part
        while self._recent and self._recent[0].expires_s + 2 * self._pairing_s < oldest.since_s:
            if (old := self._recent.popleft()).taken:
                self._by_frame.pop(old.taken.frame, None)
        self._recent.append(part)
        return super()._open(part)

    def _neighbours(self, part: Part) -> list[Part]:
        """The frames near a trigger, or the triggers near a frame."""
        return [
            other
            for other in self._recent
            if (other.ticket is None) != (part.ticket is None) and abs(other.since_s - part.since_s) <= self._pairing_s
        ]

    def _known_s(self, part: Part) -> float:
        near = self._neighbours(part) if part.ticket is not None else []
        if len(near) == 1 and super()._known_s(near[0]) == math.inf:
            return math.inf
        return max(each.since_s for each in [part, *near]) + self._pairing_s + ANNOUNCE_S

    def _close(self, part: Part, now_s: float) -> list[Decision]:
        near = self._neighbours(part)
        if part.ticket is None:
            if near:  # the trigger answers for this frame
                return []
            return super()._close(replace(part, refusal=_NO_TRIGGER), now_s)
        if len(near) == 1 and len(self._neighbours(near[0])) == 1:
            return super()._close(replace(near[0], ticket=part.ticket, expires_s=part.expires_s), now_s)
        return super()._close(replace(part, refusal=_RIVALS if near else None), now_s)


_NO_TRIGGER = Reason.UNPAIRED, "a frame came with no trigger from the PLC"
_RIVALS = Reason.UNPAIRED, "triggers and frames came too close together to be paired"
