"""Wait for a frame that is not due yet."""

import time


def sleep_until(due_s: float, deadline_s: float) -> bool:
    """Sleep to the earlier of two `time.monotonic` times, and say whether `due_s` has come."""
    now_s = time.monotonic()
    if due_s <= now_s:
        return True
    time.sleep(max(0.0, min(due_s, deadline_s) - now_s))
    return due_s <= deadline_s
