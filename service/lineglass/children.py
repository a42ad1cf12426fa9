"""Start a module as a process that never outlives its parent.

The child's standard input brings one line of orders, and ends when the parent does: however, and on every platform.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress


def start_child(
    module: str, orders: str, *arguments: str, stdout: int = subprocess.DEVNULL, env: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    # In a group of its own, a process is spared the terminal's Ctrl-C, and stops when its parent says so.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=stdout,
        env=env,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdin is not None
    with suppress(OSError):  # it died at once, which its exit status shows
        process.stdin.write(orders.encode() + b"\n")
        process.stdin.flush()
    return process


def read_orders() -> bytes:
    """Exit if the parent ended in the act of starting this process."""
    if not (orders := sys.stdin.buffer.readline()).endswith(b"\n"):
        sys.exit(1)
    return orders


def follow_parent(wind_up: Callable[[], object] = lambda: None) -> None:
    """Once the parent has ended, call `wind_up` and end this process."""
    # On Windows, loading a library such as OpenBLAS blocks for as long as a thread reads standard input itself.
    pipe = os.dup(sys.stdin.fileno())
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def wait() -> None:
        while os.read(pipe, 1):
            pass
        wind_up()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
