"""A link with a stand-in for the station, and ways to wait."""

import queue
import threading
import time

from lineglass_drivers.plc.link import PlcLink
from lineglass_drivers.plc.words import ARM, PlcWords, Status
from lineglass_drivers.reasons import Reason

PATIENCE_S = 30


def until(probe, holds=bool):
    """Return the first value of `probe()` for which `holds`."""
    give_up_s = time.monotonic() + PATIENCE_S
    while not holds(value := probe()):
        assert time.monotonic() < give_up_s, f"still {value}"
        time.sleep(0.002)
    return value


def hung_up(connection):
    """Read to the end, and say whether the other side closed before the connection's timeout."""
    try:
        while connection.recv(4096):
            pass
    except ConnectionError:
        pass
    except TimeoutError:
        return False
    return True


class Station:
    """A ready station with a live judge. It queues the PLC's requests, and answers triggers if given `judge`."""

    def __init__(self, settings, *, deadline_s=600.0, simulated=False, judge=None):
        self.settings = settings
        self.triggers = queue.Queue()
        self.recipes = queue.Queue()
        self.link = PlcLink(
            settings,
            deadline_s=deadline_s,
            simulated=simulated,
            on_trigger=self._on_trigger,
            on_recipe_wanted=self.recipes.put,
        )
        self._judge = judge
        self._silent = threading.Event()
        self._beating = threading.Thread(target=self._beat)

    def __enter__(self):
        self.link.__enter__()
        self.link.set_station(True, False, 1)
        self.link.judge_alive()
        self._beating.start()
        return self

    def __exit__(self, *error):
        self.fall_silent()
        self.link.__exit__(*error)

    def fall_silent(self):
        self._silent.set()
        self._beating.join()

    def arm(self, plc):
        plc.write(ARM)
        return until(
            plc.read, lambda words: words.status & Status.READY and words.boot_id == self.link.status().boot_id
        )

    def trigger(self, plc, part_id):
        """Have the PLC trigger a part, and return its ticket."""
        plc.write(PlcWords(trigger=part_id))
        ticket, heard_part_id = self.triggers.get(timeout=PATIENCE_S)
        assert heard_part_id == part_id
        return ticket

    def accept(self, plc, part_id):
        self.link.post(part_id, Reason.OK, 0.0, self.trigger(plc, part_id))

    def _on_trigger(self, ticket, part_id, at_s):
        assert 0 <= time.monotonic() - at_s < PATIENCE_S
        self.triggers.put((ticket, part_id))
        if self._judge:
            self.link.post(part_id, *self._judge(part_id), ticket)

    def _beat(self):
        while not self._silent.wait(0.05):
            self.link.judge_alive()


def take(plc):
    """Wait for a result, acknowledge it, and wait until the station has noticed."""
    shown = until(plc.read, lambda words: words.result_id)
    plc.write(PlcWords(acknowledge=shown.result_id))
    until(plc.read, lambda words: words.result_id != shown.result_id)
    return shown
