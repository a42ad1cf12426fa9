from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, echo, secho

from lineglass.cli import options as o

COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


def command(
    station_file: Annotated[Path | None, Argument(metavar="[STATION.toml]", help="By default, station.toml.")] = None,
    as_json: o.Json = False,
) -> None:
    """Check a station's camera, ports, disk, model and calibration, and say how to mend each fault."""
    from lineglass.station.checkup import Check, check_producers, check_recipe, check_station
    from lineglass.station.settings import Station
    from lineglass.station.station_file import read_station_or_recipe

    if station_file or Path("station.toml").exists():
        filed = read_station_or_recipe(station_file or Path("station.toml"))
        checks = list(check_station(filed) if isinstance(filed, Station) else check_recipe(filed))
    else:
        advice = "none is named; give one to check its ports, disk, model and calibration, or run `lineglass init`"
        checks = [check_producers(), Check(subject="station file", outcome="warning", finding=advice)]
    for check in checks:
        if as_json:
            echo(check.model_dump_json())
        else:
            secho(f"{check.outcome:8} {check.subject}: {check.finding}", fg=COLOURS[check.outcome])
    if any(check.outcome == "fault" for check in checks):
        raise Exit(1)
