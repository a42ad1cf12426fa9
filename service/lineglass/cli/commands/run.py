from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lineglass.cli import options as o


def command(
    station_file: Annotated[Path, Argument(metavar="STATION.toml", help="`lineglass init` writes one.")],
    model: o.Model = None,
    replay: Annotated[
        Path | None, Option(metavar="PATH", help="Play images, a video or a recording in place of the camera.")
    ] = None,
    fps: Annotated[float | None, Option(help="The frame rate of a replay or a simulated camera.")] = None,
    paced: Annotated[bool, Option("--paced", help="Replay a video or recording at its own pace.")] = False,
    triggered: Annotated[bool, Option("--triggered", help="Take a frame only on a PLC trigger.")] = False,
    record: Annotated[Path | None, Option(metavar="FILE", help="Record frames and results to this MCAP file.")] = None,
    publish: Annotated[str | None, Option(metavar="ENDPOINT", help="Where the ZeroMQ publisher binds.")] = None,
    modbus: Annotated[str | None, Option(metavar="HOST:PORT", help="Serve the PLC over Modbus TCP.")] = None,
    console: Annotated[str | None, Option(metavar="HOST:PORT", help="Serve the operator's page.")] = None,
    data: Annotated[Path | None, Option(metavar="DIR", help="Keep the history here.")] = None,
    workers: Annotated[int | None, Option(help="How many worker processes inspect.")] = None,
    as_json: o.Json = False,
) -> None:
    """Run a station until Ctrl-C, or until a replay ends."""
    from lineglass.cli.output import Printer
    from lineglass.cli.overrides import camera_with, station_with, with_model
    from lineglass.cli.stations import load_recipes, run_until_stopped
    from lineglass.station.bookmark import Bookmark
    from lineglass.station.recorded import Recorded
    from lineglass.station.station_file import read_station
    from lineglass.station.supervisor import Supervisor
    from lineglass_drivers.recording.reader import is_recording

    filed = read_station(station_file)
    if model:
        filed = with_model(filed, model)
    camera = camera_with(filed.camera, replay=replay, fps=fps, paced=paced, triggered=triggered)
    station = station_with(filed, camera, publish=publish, modbus=modbus, console=console, data=data, workers=workers)
    recipes = load_recipes(filed)  # a simulated station's model serves its replays too

    recorded = Recorded(camera.path) if camera.kind == "replay" and is_recording(camera.path) else None
    printer = Printer(as_json=as_json)
    bookmark = None if camera.origin == "replay" else Bookmark(station_file, recipes)
    supervisor = Supervisor(station, recipes, record_file=record, recorded=recorded, bookmark=bookmark)
    run_until_stopped([supervisor], printer.show)
    printer.finish(strict=camera.origin == "replay")
