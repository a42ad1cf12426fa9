"""Let the processes on the verdict's path have the processor first."""

import os
import sys
from contextlib import suppress
from pathlib import Path

BELOW_NORMAL_CLASS, IDLE_CLASS = 0x4000, 0x40
LOW, LOWEST = 5, 19
"""Niceness. A `LOW` process still gets enough of a busy processor to store results and answer a page."""


def give_way(niceness: int) -> None:
    """Lower the priority of this process. On Linux, threads that have already started keep theirs."""
    if sys.platform == "win32":
        import ctypes

        priority_class = IDLE_CLASS if niceness == LOWEST else BELOW_NORMAL_CLASS
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), priority_class)
    else:
        os.nice(niceness)
        if os.getsid(0) == os.getpid():  # Linux may share time out by session, and each process has its own
            with suppress(OSError):
                Path("/proc/self/autogroup").write_text(str(niceness))
