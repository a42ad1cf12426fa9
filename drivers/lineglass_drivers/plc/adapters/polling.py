"""What the protocols share in which the station is the client, and the words lie in the PLC's memory."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from lineglass_drivers.plc.exchange import Exchange
from lineglass_drivers.plc.settings import PolledSettings
from lineglass_drivers.plc.words import PlcWords, StationWords, Status

RETRY_S = 0.5
OVERRUN_HOLD_S = 1.0
"""A PLC that has never written anything holds the zeros that clear an overrun. It gets this long to see the bit."""
RESULT_ID_WORD = StationWords._fields.index("result_id")


class PlcMemory(Protocol):
    """An open connection. Any exception means that it is lost."""

    def read_plc_words(self) -> Sequence[int]: ...

    def write_station_words(self, start: int, registers: Sequence[int]) -> None: ...


Connect = Callable[[], AbstractContextManager[PlcMemory]]


@contextmanager
def poll(settings: PolledSettings, exchange: Exchange, connect: Connect) -> Iterator[None]:
    """Keep the PLC's memory and the handshake in step, connecting again whenever the PLC is lost."""
    poller = _Poller(settings, exchange, connect)
    exchange.on_change = poller.wake.set
    thread = threading.Thread(target=poller.run, name="plc-link", daemon=True)
    thread.start()
    try:
        yield
    finally:
        poller.stop.set()
        poller.wake.set()
        thread.join(4 * settings.timeout_ms / 1000)  # The last words take at most four requests.


def show(memory: PlcMemory, words: StationWords, shown: StationWords | None) -> None:
    """Replace `shown`, or unknown contents, so that a result id never stands beside another result's verdict.

    A PLC's program runs while a write is half done. So the id is taken away first, and put back last.
    """
    if shown is not None and words.result_id == shown.result_id:
        if words != shown:
            memory.write_station_words(0, words.to_registers())
        return
    if shown is None or shown.result_id:
        memory.write_station_words(RESULT_ID_WORD, [0])
    memory.write_station_words(0, words._replace(result_id=0).to_registers())
    if words.result_id:
        memory.write_station_words(RESULT_ID_WORD, [words.result_id])


class _Poller:
    def __init__(self, settings: PolledSettings, exchange: Exchange, connect: Connect) -> None:
        self.wake = threading.Event()
        self.stop = threading.Event()
        self._settings = settings
        self._exchange = exchange
        self._connect = connect

    def run(self) -> None:
        while not self.stop.is_set():
            try:
                with self._connect() as memory:
                    self._keep_in_step(memory)
            except Exception as error:  # The libraries raise whatever a bad reply happens to cause.
                self._disarm()
                self._exchange.report(f"no link to the PLC at {self._settings.host}: {error}")
                self.stop.wait(RETRY_S)

    def _keep_in_step(self, memory: PlcMemory) -> None:
        shown: StationWords | None = None
        previous: PlcWords | None = None
        asked_s = time.monotonic()
        arm_from_s = 0.0  # From when words that have not changed count as written.
        while True:
            self.wake.clear()
            stopping = self.stop.is_set()
            words = self._exchange.read()
            show(memory, words, shown)
            shown = words
            if stopping:
                return

            previous_asked_s, asked_s = asked_s, time.monotonic()
            plc = PlcWords(*memory.read_plc_words())
            self._exchange.heard_plc()
            if time.monotonic() - previous_asked_s > self._settings.timeout_ms / 1000:
                self._disarm()
            if shown.armed:
                arm_from_s = 0.0
            elif shown.status & Status.OVERRUN and not arm_from_s:
                arm_from_s = asked_s + OVERRUN_HOLD_S
            if plc != previous or (not shown.armed and asked_s >= arm_from_s):
                self._exchange.write(plc)
            previous = plc

            if self._exchange.read() == shown:
                self.wake.wait(self._settings.poll_ms / 1000)

    def _disarm(self) -> None:
        """A trigger set while nobody looked is of unknown age, and a frame taken now might show the next part."""
        with self._exchange.handshake() as handshake:
            handshake.disarm()
