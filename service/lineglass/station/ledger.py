"""The supervisor's list of open parts, which outlives the judge. No I/O: time is passed in.

A decision becomes a verdict only by closing an entry here, so no part gets two, whatever process dies when.
"""

import itertools
import math
from dataclasses import dataclass

from lineglass.findings import Findings
from lineglass.station.messages import Decision, Request, Taken, Trigger
from lineglass_drivers.reasons import Reason


@dataclass
class _Entry:
    since_s: float
    expires_s: float
    recipe_hash: str
    blocked: str | None
    request: Request | None = None
    taken: Taken | None = None


@dataclass(frozen=True)
class Closed:
    """A part with its final decision."""

    decision: Decision
    part_id: int
    request: Request | None
    recipe_hash: str
    latency_s: float
    expires_s: float


class Ledger:
    """`frames_are_parts` is false on a belt, and where frames wait to be paired with triggers."""

    def __init__(self, *, frames_are_parts: bool = True) -> None:
        self._frames_are_parts = frames_are_parts
        self._open: dict[tuple[str, int], _Entry] = {}
        self._tickets, self._part_ids = itertools.count(1), itertools.count(1)
        self.recipe_hash = ""
        self.blocked: str | None = None
        """Why no part may be accepted, such as a wish for a recipe that does not exist."""
        self.link_deserted_until_s = -math.inf
        """The PLC link has rejected on its own what it asked for before this, and the verdicts must agree."""

    @property
    def idle(self) -> bool:
        return not self._open

    def request(self, request: Request, expires_s: float) -> Trigger:
        ticket = next(self._tickets)
        self._open["ticket", ticket] = _Entry(request.at_s, expires_s, self.recipe_hash, self.blocked, request)
        return Trigger(ticket=ticket, at_s=request.at_s, expires_s=expires_s)

    def taken(self, taken: Taken) -> None:
        if taken.ticket is None:
            if self._frames_are_parts:
                self._open["frame", taken.frame] = self._entry_for(taken)
        elif entry := self._open.get(("ticket", taken.ticket)):
            entry.taken = taken

    def close(self, decision: Decision, now_s: float) -> Closed | None:
        """Return None for a part that has its verdict already."""
        taken = decision.taken
        if decision.ticket is not None:
            entry = self._open.pop(("ticket", decision.ticket), None)
        elif taken is None:
            entry = _Entry(now_s, now_s, self.recipe_hash, self.blocked)
        else:
            entry = self._open.pop(("frame", taken.frame), None) if self._frames_are_parts else self._entry_for(taken)
        if entry is None:
            return None

        if entry.blocked:
            decision = _overruled(decision, Reason.FAILED, entry.blocked)
        elif entry.request and entry.request.asker and entry.since_s < self.link_deserted_until_s:
            decision = _overruled(decision, Reason.FAILED, "the station was held up")
        elif now_s >= entry.expires_s and decision.findings.reason is Reason.OK:
            decision = _overruled(decision, Reason.LATE, "decided after the deadline")
        request = entry.request
        return Closed(
            decision=decision,
            part_id=request.part_id if request and request.part_id is not None else next(self._part_ids),
            request=request,
            recipe_hash=taken.recipe_hash if taken else entry.recipe_hash,
            latency_s=now_s - (taken.taken_s if taken else entry.since_s),
            expires_s=entry.expires_s,
        )

    def abandon(
        self, reason: Reason, detail: str, now_s: float, *, expired_by_s: float = math.inf, spare_frames: bool = False
    ) -> list[Closed]:
        """Reject the open parts in order: all, or those whose deadline had passed by `expired_by_s`.

        With `spare_frames`, the parts that no trigger asked for stay open.
        """
        decisions = []
        for (kind, number), entry in self._open.items():
            if entry.expires_s > expired_by_s:
                break
            if spare_frames and kind == "frame":
                continue
            findings = Findings(source=entry.taken.source if entry.taken else "", reason=reason, detail=detail)
            decisions.append(
                Decision(findings=findings, ticket=number if kind == "ticket" else None, taken=entry.taken)
            )
        return [closed for decision in decisions if (closed := self.close(decision, now_s))]

    def unseen_belt(self, detail: str, now_s: float) -> Closed | None:
        return self.close(Decision(findings=Findings(source="", reason=Reason.UNSEEN, detail=detail)), now_s)

    def _entry_for(self, taken: Taken) -> _Entry:
        return _Entry(taken.taken_s, taken.expires_s, taken.recipe_hash, self.blocked, taken=taken)


def _overruled(decision: Decision, reason: Reason, detail: str) -> Decision:
    findings = decision.findings.model_copy(update={"reason": reason, "detail": detail})
    return decision.model_copy(update={"findings": findings})
