"""`lineglass cameras`"""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from lineglass.cli.options import Json

Cti = Annotated[
    Path | None,
    Option(metavar="FILE", help="A GenTL producer, or a folder of them. By default, those on GENICAM_GENTL64_PATH."),
]


def command(cti: Cti = None, as_json: Json = False) -> None:
    """List the GenICam cameras that this computer can reach."""
    from lineglass_drivers.cameras.genicam.producers import survey

    with survey(cti) as found:
        cameras = found.cameras
    for note in found.problems if cameras else [found.explain_empty()]:
        print(f"lineglass: {note}", file=sys.stderr)

    if as_json:
        for camera in cameras:
            names = {"serial": camera.serial, "vendor": camera.vendor, "model": camera.model}
            print(json.dumps(names | {"available": camera.available, "producer": str(camera.producer)}), flush=True)
    elif cameras:
        from rich.console import Console
        from rich.table import Column, Table

        headings = "Serial", "Vendor", "Model", "State", "Producer"
        table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None)
        for camera in cameras:
            state = "free" if camera.available else "in use or out of reach"
            table.add_row(camera.serial, camera.vendor, camera.model, state, camera.producer.name)
        Console(markup=False, emoji=False, highlight=False).print(table)
