"""A line on which a PLC triggers parts while something goes wrong. The fault suite and its benchmark share it."""

import time

from tests.station.rig import READY, is_bad


def _each(prefix, action):
    def inject(station):
        for name in station.status["processes"]:
            if name.startswith(prefix):
                getattr(station.member(name), action)()

    return inject


PROCESS_FAULTS = {
    "one worker killed": _each("worker-1", "kill"),
    "one worker frozen": _each("worker-1", "suspend"),
    "all workers killed": _each("worker", "kill"),
    "all workers frozen": _each("worker", "suspend"),
    "camera killed": _each("camera", "kill"),
    "camera frozen": _each("camera", "suspend"),
    "judge killed": _each("judge", "kill"),
    "judge frozen": _each("judge", "suspend"),
}


class Line:
    def __init__(self, station, plc, first_id=1, period_s=0.05):
        self.station, self.plc, self.period_s = station, plc, period_s
        self.triggered, self.times_s = [], []
        self._next_id = first_id
        plc.arm()

    def step(self):
        """Send one more part, whether or not the station is ready, and take the results that are due."""
        self.plc.write(101, self._next_id)
        self.triggered.append(self._next_id)
        self.times_s.append(time.monotonic())
        self._next_id = self._next_id % 65535 + 1
        until_s = time.monotonic() + self.period_s
        while self.plc.take() or time.monotonic() < until_s:
            time.sleep(0.002)

    def run(self, parts):
        for _ in range(parts):
            self.step()

    def recover(self, in_a_row=10):
        """Run until new parts are inspected again, and return how long after now the first of them was sent."""
        first, began_s = len(self.triggered), time.monotonic()

        def inspected_again():
            self.step()
            latest = self.plc.taken[first:][-in_a_row:]
            return len(latest) == in_a_row and all(shown.reason < 20 and shown.status & READY for shown in latest)

        self.station.until(inspected_again, "recovery")
        return max(0, self.times_s[len(self.plc.taken) - in_a_row] - began_s)

    def check(self):
        """Each trigger has one verdict, in order, on both outputs, and no bad part was accepted."""
        self.station.until(lambda: not self.plc.take() and len(self.plc.taken) >= len(self.triggered), "every verdict")
        self.station.stop()
        assert [shown.part_id for shown in self.plc.taken] == self.triggered
        assert [result["part_id"] for result in self.station.results] == self.triggered
        assert self.station.published == self.station.results
        for shown, result in zip(self.plc.taken, self.station.results, strict=True):
            assert shown.verdict == 2 or result["verdict"] == "accept"
            assert result["verdict"] == "reject" or not is_bad(result)
        assert {shown.verdict for shown in self.plc.taken} == {1, 2}
