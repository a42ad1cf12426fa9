"""Run the PLC's program against a station."""

import time
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager

from lineglass_drivers.errors import InputError
from lineglass_drivers.plc.simulator.clients import Client
from lineglass_drivers.plc.simulator.program import Outcome, PlcProgram

SCAN_S = 0.002
RETRY_S = 0.2


def play(
    program: PlcProgram,
    connect: Callable[[], AbstractContextManager[Client]],
    *,
    patience_s: float,
    on_obstacle: Callable[[str | None], object],
) -> Generator[Outcome, None, None]:
    """Yield each part's outcome until the program has finished, connecting again whenever the station is lost.

    `on_obstacle` hears each change in why no part can be inspected. After `patience_s` of that, this gives up.
    """
    reported: str | None = None
    clear_s = time.monotonic()

    def watch(obstacle: str | None) -> None:
        nonlocal reported, clear_s
        if obstacle != reported:
            on_obstacle(reported := obstacle)
        if obstacle is None:
            clear_s = time.monotonic()
        elif time.monotonic() - clear_s > patience_s and not program.finished:
            raise InputError(f"gave up after {patience_s:g} s: {obstacle}")

    while not program.finished:
        try:
            with connect() as client:
                written = None
                while not program.finished:
                    station = client.read()
                    outcomes = program.scan(station, time.monotonic())
                    try:
                        if program.words != written or not station.armed:
                            client.write(written := program.words)
                    finally:
                        yield from outcomes
                    watch(program.obstacle)
                    time.sleep(SCAN_S)
        except OSError as error:
            yield from program.scan(None, time.monotonic())
            watch(f"{program.obstacle} ({error.strerror or str(error) or 'timed out'})")
            time.sleep(RETRY_S)
