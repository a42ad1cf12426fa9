"""Turn closed parts into results, and send them to all who listen. Nothing here waits."""

import queue
from contextlib import suppress
from datetime import UTC, datetime

import zmq

from lineglass import __version__
from lineglass.findings import Findings
from lineglass.judgement import Judgement
from lineglass.station import wire
from lineglass.station.cookbook import Cookbook
from lineglass.station.ledger import Closed
from lineglass.station.mailbox import Mailbox
from lineglass.station.messages import Post, Published, Reported, Settled
from lineglass.station.recorded import Recorded, Replayed
from lineglass.station.result import Result, Status
from lineglass.station.settings import Station
from lineglass_drivers.errors import InputError
from lineglass_drivers.reasons import Reason

BACKLOG_RESULTS = 10_000  # for a subscriber or a terminal that has stalled; beyond it they miss results
LAST_WORDS_MS = 500


class Outlet:
    def __init__(
        self, station: Station, run: str, mailbox: Mailbox, cookbook: Cookbook, recorded: Recorded | None
    ) -> None:
        self._station, self._run, self._mailbox = station, run, mailbox
        self._cookbook, self._recorded = cookbook, recorded
        self._plc_triggers = False
        self.results: queue.SimpleQueue[Result | str | None] = queue.SimpleQueue()
        """For the caller that runs the station, with notices among them; None marks the end."""
        self.accepted = self.rejected = self.rejects_in_a_row = self.unqueued = 0

        # A context of its own, since only ending a context waits for what is still unsent.
        self._context: zmq.Context[wire.Socket] = zmq.Context()
        self._publisher = self._context.socket(zmq.PUB)
        self._publisher.sndhwm, self._publisher.linger = BACKLOG_RESULTS, LAST_WORDS_MS
        try:
            self._publisher.bind(station.publisher.endpoint)
        except zmq.ZMQError as error:
            self._context.destroy()
            cause = zmq.strerror(error.errno or 0)
            raise InputError(
                f"cannot publish on {station.publisher.endpoint}: {cause}; "
                "give a free endpoint such as tcp://127.0.0.1:5560 with --publish or in [publisher]"
            ) from None

    @property
    def alarm(self) -> bool:
        return self.rejects_in_a_row >= self._station.alarm_after_rejects

    def verdict(self, closed: Closed) -> None:
        findings, taken = closed.decision.findings, closed.decision.taken
        if self._recorded and taken and closed.request is None:
            for replayed in self._recorded.match(taken.delivered - 1, findings, closed.recipe_hash):
                self._send(replayed, closed if replayed.inspected else None)
        else:
            self._send(Replayed(findings, None), closed)
        if taken and self._station.camera.origin == "folder":
            again = findings.elapsed_ms is None and findings.error is None
            self._mailbox.send("camera", Settled(frame=taken.frame, again=again))

    def end_of_source(self) -> None:
        for replayed in self._recorded.rest() if self._recorded and self._station.trigger == "free" else ():
            self._send(replayed, None)

    def status(self, status: Status) -> None:
        self._publisher.send_multipart([b"status", status.model_dump_json().encode()])
        self._mailbox.send("console", Reported(status=status))

    def notice(self, line: str) -> None:
        """Leave a line for the caller to log, since a terminal that is paused would hold up whoever writes to it."""
        if self.results.qsize() < BACKLOG_RESULTS:
            self.results.put(line)

    def next_for_caller(self) -> Result | str | None:
        while True:
            with suppress(queue.Empty):  # on Windows, an endless wait would hold Ctrl-C back
                return self.results.get(timeout=0.2)

    def close(self) -> None:
        self._context.destroy()
        self.results.put(None)

    def _send(self, replayed: Replayed, closed: Closed | None) -> None:
        part_id = replayed.recorded.part_id if replayed.recorded else closed.part_id if closed else 0
        if closed and self._station.plc:
            self._post(part_id, replayed.findings, closed)
        accepted = replayed.findings.reason is Reason.OK
        self.accepted, self.rejected = self.accepted + accepted, self.rejected + (not accepted)
        self.rejects_in_a_row = 0 if accepted else self.rejects_in_a_row + 1

        result = self._result(part_id, replayed, closed)
        self._publisher.send_multipart([b"result", result.as_json().encode()])
        self._mailbox.send_each(("history", "recorder", "console"), Published(result=result))
        if self.results.qsize() < BACKLOG_RESULTS:
            self.results.put(result)
        else:
            self.unqueued += 1

    def _post(self, part_id: int, findings: Findings, closed: Closed) -> None:
        """A PLC that names its parts hears only of those, since the station's own ids could pass for them."""
        asker = closed.request and closed.request.asker
        self._plc_triggers |= asker is not None
        if asker or not (closed.request or self._plc_triggers or self._station.trigger != "free"):
            value = next((value for value in (findings.hv, findings.score) if value is not None), 0.0)
            post = Post(part_id=part_id, reason=findings.reason, value=value, asker=asker, expires_s=closed.expires_s)
            self._mailbox.send("plc", post)

    def _result(self, part_id: int, replayed: Replayed, closed: Closed | None) -> Result:
        decision, then = closed.decision if closed else None, replayed.recorded
        frame = decision.taken.frame if decision and decision.taken else None
        on_belt = decision is not None and decision.evidence_frame is not None
        number, loaded = self._cookbook.by_hash[closed.recipe_hash if closed else self._cookbook.active.hash]
        return Result(
            **dict(replayed.findings),
            part_id=part_id,
            latency_ms=round(1000 * closed.latency_s, 3) if closed else 0,
            time=datetime.now(UTC),
            station=self._station.name,
            run=self._run,
            serial=self.accepted + self.rejected,
            origin=self._station.camera.origin,
            frame=decision.evidence_frame if decision and on_belt else frame,
            crossing_frame=frame if on_belt else None,
            position=decision.position if decision else None,
            views=decision.view_count if decision else None,
            recipe=loaded.recipe.name,
            recipe_number=number,
            recipe_hash=loaded.hash,
            model_hash=loaded.model_hash,
            version=__version__,
            recorded=then and Judgement(reason=then.reason, detail=then.detail),
        )
