"""The station's link to its PLC."""

import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Self

from lineglass_drivers.plc.exchange import Exchange, OnRecipeWanted, OnTrigger
from lineglass_drivers.plc.extras import import_adapter
from lineglass_drivers.plc.handshake import Handshake
from lineglass_drivers.plc.settings import PlcSettings
from lineglass_drivers.plc.words import WORD_MAX
from lineglass_drivers.reasons import Reason

DRAIN_POLL_S = 0.005


@dataclass(frozen=True)
class LinkStatus:
    connected: bool
    """The PLC was heard in the last two seconds."""
    armed: bool
    """The PLC has written its zeros. Until then triggers are ignored and results are dropped."""
    overrun: bool
    waiting: int
    """Results that wait for their acknowledge."""
    dropped: int
    """Results that never reached the PLC, because the link was not armed or had overrun."""
    boot_id: int
    problem: str | None
    """Why there is no PLC, if the link knows."""


class PlcLink:
    """Runs the handshake over one protocol, on a thread of its own, while used as a context manager.

    Each trigger gets exactly one result, in order: the one posted with its ticket, or a reject of the link's own when
    the deadline passes or the judge is lost. Any thread may call any method, and only `drain` waits.

    `on_trigger(ticket, part_id, at_s)` and `on_recipe_wanted(number)` run on the link's thread, and must not block.
    `at_s` is on the clock of `time.monotonic`.
    """

    def __init__(
        self,
        settings: PlcSettings,
        *,
        deadline_s: float,
        simulated: bool,
        on_trigger: OnTrigger,
        on_recipe_wanted: OnRecipeWanted,
    ) -> None:
        handshake = Handshake(boot_id=secrets.randbelow(WORD_MAX) + 1, deadline_s=deadline_s, simulated=simulated)
        self._settings = settings
        self._exchange = Exchange(handshake, on_trigger, on_recipe_wanted)
        self._running = ExitStack()

    def __enter__(self) -> Self:
        self._running.enter_context(import_adapter(self._settings.protocol).serve(self._settings, self._exchange))
        return self

    def __exit__(self, *_: object) -> None:
        self.judge_lost()
        self._running.close()

    def post(self, part_id: int, reason: Reason, value: float, ticket: int | None) -> None:
        """Give the PLC a result. `ticket` is its trigger's, or `None` for a part that no trigger asked for."""
        with self._changing() as handshake:
            handshake.post(part_id, reason, value, ticket)

    def set_station(self, ready: bool, fault: bool, recipe: int, alarm: bool = False) -> None:
        with self._changing() as handshake:
            handshake.set_station(ready, fault, recipe, alarm)

    def judge_alive(self) -> None:
        """Count the heartbeat. Call it about every 100 ms: 1.5 s without a call rejects what is outstanding."""
        with self._changing() as handshake:
            handshake.judge_alive()

    def judge_lost(self) -> None:
        """Reject what is outstanding. Ready returns only after both `judge_alive` and `set_station`."""
        with self._changing() as handshake:
            handshake.judge_lost()

    def status(self) -> LinkStatus:
        with self._exchange.handshake() as handshake:
            return LinkStatus(
                connected=self._exchange.connected,
                armed=handshake.armed,
                overrun=handshake.overrun,
                waiting=handshake.waiting,
                dropped=handshake.dropped,
                boot_id=handshake.boot_id,
                problem=self._exchange.problem,
            )

    def drain(self, timeout_s: float) -> bool:
        """Wait until every trigger has its result and every result its acknowledge, and say whether they have."""
        give_up_s = time.monotonic() + timeout_s
        while True:
            with self._exchange.handshake() as handshake:
                drained = not handshake.waiting and not handshake.open_triggers
            if drained or time.monotonic() >= give_up_s:
                return drained
            time.sleep(DRAIN_POLL_S)

    @contextmanager
    def _changing(self) -> Iterator[Handshake]:
        with self._exchange.handshake() as handshake:
            yield handshake
        self._exchange.on_change()
