"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Report = Callable[[str, int, int], None]
"""Takes the stage, the steps done and the steps in all."""

LOG_EVERY_S = 2.0


@contextmanager
def progress() -> Iterator[Report]:
    """Yield a function to report to: a bar on a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield _log_lines()
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("", visible=False)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total, visible=True)


def _log_lines() -> Report:
    last_s = time.monotonic()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last_s
        if time.monotonic() - last_s >= LOG_EVERY_S:
            last_s = time.monotonic()
            print(f"{stage}: {done}/{total}", file=sys.stderr)

    return report
