"""Where the station's threads and an adapter's thread meet: the handshake with a lock and a clock."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lineglass_drivers.plc.handshake import Handshake
from lineglass_drivers.plc.words import PlcWords, StationWords

log = logging.getLogger(__name__)

PLC_SILENCE_S = 2.0
"""A PLC counts as connected for this long after it was last heard. Some connect anew for each request."""
LOG_AGAIN_S = 600.0

OnTrigger = Callable[[int, int, float], object]
OnRecipeWanted = Callable[[int], object]


class Exchange:
    """An adapter calls `read` and `write` for the PLC, from one thread."""

    def __init__(self, handshake: Handshake, on_trigger: OnTrigger, on_recipe_wanted: OnRecipeWanted) -> None:
        self.on_change: Callable[[], object] = lambda: None
        """Set by an adapter that must push the station's words, to be woken when they change."""
        self.problem: str | None = None
        """Why the adapter has no PLC, if it knows."""
        self._handshake = handshake
        self._on_trigger = on_trigger
        self._on_recipe_wanted = on_recipe_wanted
        self._lock = threading.Lock()
        self._heard_s = self._logged_s = -math.inf
        self._logged = ""

    @contextmanager
    def handshake(self) -> Iterator[Handshake]:
        """The handshake, locked and brought up to the present, so that deadlines need no timer."""
        with self._lock:
            self._handshake.advance(time.monotonic())
            yield self._handshake

    def read(self) -> StationWords:
        with self.handshake() as handshake:
            return handshake.read()

    def write(self, words: PlcWords) -> None:
        at_s = time.monotonic()
        with self.handshake() as handshake:
            requests = handshake.write(words)
        try:
            if requests.recipe is not None:
                self._on_recipe_wanted(requests.recipe)
            if requests.ticket is not None and words.trigger:
                self._on_trigger(requests.ticket, words.trigger, at_s)
        except Exception:
            # The link must outlive the station's faults: it is what rejects the part, at its deadline.
            log.exception("The station failed to take a request of the PLC")

    @property
    def connected(self) -> bool:
        return time.monotonic() - self._heard_s < PLC_SILENCE_S

    def heard_plc(self) -> None:
        self._heard_s = time.monotonic()
        self.problem = None

    def report(self, problem: str) -> None:
        """Keep the problem for the console, and log it now and then for as long as it repeats."""
        self.problem, now_s = problem, time.monotonic()
        if problem != self._logged or now_s - self._logged_s > LOG_AGAIN_S:
            self._logged, self._logged_s = problem, now_s
            log.warning("PLC link: %s", problem)
