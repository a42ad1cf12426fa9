from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from lineglass_drivers.errors import InputError


class Kind(StrEnum):
    microscope = "microscope"
    conveyor = "conveyor"
    belt = "belt"


def command(
    file: Annotated[Path, Argument(help="The file to write.")] = Path("station.toml"),
    kind: Annotated[Kind, Option(help="What the camera looks at.")] = Kind.microscope,
) -> None:
    """Write a commented station file, which runs as it stands on a simulated camera."""
    from lineglass.examples import example_station

    if file.exists():
        raise InputError(f"{file}: exists already; name another file")
    file.write_bytes(example_station(kind).read_bytes())
    echo(f"Wrote {file}. Start it with: lineglass run {file}")
