import pytest

from lineglass_drivers.cameras import pacing, replay, simulated


@pytest.fixture(autouse=True)
def no_installed_producers(monkeypatch):
    """A developer's own producers would search the network and open real cameras."""
    monkeypatch.delenv("GENICAM_GENTL64_PATH", raising=False)


class Clock:
    """Time that passes only while somebody sleeps."""

    now_s = 100.0

    def monotonic(self):
        return self.now_s

    def sleep(self, duration_s):
        self.now_s += duration_s


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in (pacing, replay, simulated):
        monkeypatch.setattr(module, "time", clock)
    return clock
