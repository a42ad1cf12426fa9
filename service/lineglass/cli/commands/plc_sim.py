"""`lineglass plc-sim`: play the PLC."""

from contextlib import closing, suppress
from typing import Annotated, Literal

from typer import Argument, Exit, Option, echo

from lineglass.cli.options import Json, host_and_port


def command(
    address: Annotated[str, Argument(metavar="HOST:PORT", help="Where the station listens for its PLC.")],
    protocol: Annotated[Literal["modbus", "line", "opcua"], Option(help="As in the station's [plc] table.")] = "modbus",
    parts: Annotated[int | None, Option(min=1, help="Stop after this many parts; by default, at Ctrl+C.")] = None,
    trigger: Annotated[bool, Option(help="Trigger each part, or only take a free-running station's results.")] = True,
    interval_ms: Annotated[int, Option(min=0, help="The time between two triggers.")] = 500,
    timeout_ms: Annotated[int, Option(min=1, help="Reject a part whose result takes longer.")] = 3000,
    recipe: Annotated[int | None, Option(min=1, max=65535, help="Ask for this recipe, and wait for it.")] = None,
    wait_s: Annotated[int, Option(min=0, help="Give up when the station is absent or not ready this long.")] = 60,
    as_json: Json = False,
) -> None:
    """Play the PLC, to commission a station: arm it, trigger parts, acknowledge and print the results.

    The exit status is 1 if a part got no result in time. Never run it beside a real PLC, whose results it would take.
    """
    import dataclasses
    import json
    from collections import Counter

    from lineglass_drivers.plc.simulator.clients import CONNECT
    from lineglass_drivers.plc.simulator.play import play
    from lineglass_drivers.plc.simulator.program import NO_RESULT, PlcProgram

    host, port = host_and_port(address)
    program = PlcProgram(
        interval_s=interval_ms / 1000 if trigger else None, timeout_s=timeout_ms / 1000, parts=parts, recipe=recipe
    )
    outcomes = play(
        program,
        lambda: CONNECT[protocol](host, port),
        patience_s=wait_s,
        on_obstacle=lambda obstacle: echo(f"Waiting: {obstacle}" if obstacle else "The station is ready.", err=True),
    )
    reasons: Counter[str] = Counter()
    with suppress(KeyboardInterrupt), closing(outcomes):
        for outcome in outcomes:
            reasons[outcome.reason] += 1
            echo(json.dumps(dataclasses.asdict(outcome)) if as_json else outcome.describe())
    echo(", ".join([f"Parts: {reasons.total()}", *(f"{reason}: {n}" for reason, n in reasons.most_common())]), err=True)
    if reasons[NO_RESULT]:
        raise Exit(1)
