from pathlib import Path
from typing import Annotated

from typer import Argument, echo


def command(folder: Annotated[Path, Argument(help="Where to write them.")] = Path("keys")) -> None:
    """Make the keys with which workers on other hosts join a station."""
    from lineglass.station.keys import make_keys

    station, worker = make_keys(folder)
    echo(f"Name {station} as `keys` in the station's [remote] table.")
    echo(f"Copy {worker} to each worker's host, and give it to `lineglass worker --keys`.")
