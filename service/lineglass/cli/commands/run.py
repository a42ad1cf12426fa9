from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lineglass.cli import options as o
from lineglass_drivers.errors import InputError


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
    from lineglass.cli.stations import load_recipes, run_until_stopped
    from lineglass.station.recorded import Recorded
    from lineglass.station.station_file import read_station
    from lineglass.station.supervisor import Supervisor
    from lineglass.validation import amended, validated
    from lineglass_drivers.cameras.footage import find_footage
    from lineglass_drivers.cameras.settings import ReplaySettings
    from lineglass_drivers.recording.reader import is_recording

    station = filed = read_station(station_file)
    if model:
        if filed.defects is None:
            raise InputError(f"--model is for a station with a [defects] table, and {station_file} has none")
        station = amended(station, defects=amended(filed.defects, model=model))
    recipes = load_recipes(station)

    camera = ReplaySettings(path=replay) if replay else filed.camera
    if fps is not None and camera.kind not in ("replay", "simulated"):
        raise InputError("--fps is for a replay or a simulated camera; set a real camera's rate in [camera.nodes]")
    trigger = "software" if triggered and camera.trigger == "free" else None
    camera = amended(camera, fps=fps, pace="recorded" if paced else None, trigger=trigger)

    tables: dict[str, Any] = {**dict(station), "camera": camera}
    if camera.origin == "replay":  # a replay must not speak to the line's PLC, nor write among its records
        tables |= dict.fromkeys(("plc", "history", "recording", "console", "remote"))
        tables["workers"] = station.workers or 1
    if triggered or (camera.kind == "replay" and not find_footage(camera.path).timed):
        tables["belt"] = None
    if modbus:
        kept = dict(filed.plc) if filed.plc and filed.plc.protocol == "modbus" else {}
        tables["plc"] = {**kept, "protocol": "modbus", **_address(modbus)}
    if console:
        tables["console"] = {**dict(filed.console or {}), **_address(console)}
    if data:
        tables["history"] = {**dict(filed.history or {}), "folder": data}
    if publish:
        tables["publisher"] = {"endpoint": publish}
    station = amended(validated(type(station), tables), workers=workers)
    if station.trigger == "software" and not (station.plc or station.console):
        raise InputError("nothing could trigger this station: give it a PLC link, such as --modbus 127.0.0.1:5020")

    recorded = Recorded(camera.path) if camera.kind == "replay" and is_recording(camera.path) else None
    printer = Printer(as_json=as_json)
    run_until_stopped([Supervisor(station, recipes, record_file=record, recorded=recorded)], printer.show)
    printer.finish(strict=camera.origin == "replay")


def _address(text: str) -> dict[str, object]:
    return dict(zip(("host", "port"), o.host_and_port(text), strict=True))
