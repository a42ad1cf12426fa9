from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lineglass.cli import options as o
from lineglass_drivers.errors import InputError


def command(
    recording: Annotated[Path, Argument(help="An MCAP file, or a folder of them.")],
    station: o.StationFile = None,
    model: o.Model = None,
    changes: Annotated[bool, Option("--changes", help="List only the parts whose verdict changes.")] = False,
    as_json: o.Json = False,
    jobs: o.Jobs = None,
) -> None:
    """Inspect a recording again, with its own recipe or another, and say which verdicts change."""
    from lineglass.cli.output import Printer
    from lineglass.cli.stations import load_recipe, run_until_stopped
    from lineglass.recipe import LoadedRecipe
    from lineglass.station.recorded import Recorded
    from lineglass.station.result import Result
    from lineglass.station.settings import MAX_WORKERS, Publisher, Station
    from lineglass.station.station_file import read_recipe
    from lineglass.station.supervisor import Supervisor
    from lineglass.station.wire import LOOPBACK
    from lineglass.threads import available_cores
    from lineglass.validation import amended
    from lineglass_drivers.cameras.settings import ReplaySettings

    recorded = Recorded(recording)
    if (heading := recorded.heading) is None:
        raise InputError(f"{recording}: holds no recipe; play it with `lineglass run --replay`")
    replayer = Station(
        name=heading.station,
        workers=min(jobs or available_cores(), MAX_WORKERS),
        camera=ReplaySettings(path=recording),
        hardness=heading.recipe.hardness,
        defects=heading.recipe.defects,
        belt=heading.belt,
        publisher=Publisher(endpoint=LOOPBACK),
    )
    recipes: dict[int, LoadedRecipe] = dict(enumerate(recorded.recipes.values(), 1))
    if station or model:
        other = read_recipe(station) if station else heading.recipe
        if model and other.defects is None:
            raise InputError("--model is for a recipe with a defect inspector, and this one has none")
        recipes = {1: load_recipe(amended(other, defects=other.defects and amended(other.defects, model=model)))}

    printer = Printer(as_json=as_json)

    def show(result: Result) -> None:
        if result.changed or not changes:
            printer.show(result)

    run_until_stopped([Supervisor(replayer, recipes, recorded=recorded, as_recorded=not (station or model))], show)
    printer.finish()
