import subprocess
import sys

import psutil
import pytest

from lineglass.station.crew import SILENT_S, STUCK_S, Crew
from lineglass.station.messages import Beat
from tests.station.rig import wait_for


@pytest.fixture
def silent_worker():
    """A crew whose one worker runs the given code, and was last heard at the time 0."""
    crew = Crew(["worker-1"], make_plan=None, stuck_s=0)
    member = crew.members["worker-1"]

    def start(code):
        member.process = subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE)
        crew.heard(Beat(key="", ready=True, stalled_s=0, note="", counts={}), 0)
        return crew, psutil.Process(member.process.pid)

    yield start
    crew.dismiss([member])


def test_a_silent_process_that_still_wants_the_processor_gets_longer(silent_worker):
    crew, _ = silent_worker("while True: pass")
    assert not crew.tend(2 * SILENT_S, caught_up=True)
    assert [member.last_fault for member in crew.tend(STUCK_S + 1, caught_up=True)] == ["froze"]


def test_a_suspended_process_is_ended_at_once(silent_worker):
    crew, process = silent_worker("while True: pass")
    process.suspend()
    assert wait_for(lambda: crew.tend(2 * SILENT_S, caught_up=True))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not tell a blocked thread from a busy one")
def test_a_blocked_process_is_ended_at_once(silent_worker):
    crew, _ = silent_worker("input()")
    assert wait_for(lambda: crew.tend(2 * SILENT_S, caught_up=True))
