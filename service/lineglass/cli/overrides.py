"""What the options of `run` change in a station file."""

from pathlib import Path
from typing import Any

from lineglass.cli.options import host_and_port
from lineglass.station.settings import Station
from lineglass.validation import amended, validated
from lineglass_drivers.cameras.footage import find_footage
from lineglass_drivers.cameras.settings import CameraSettings, ReplaySettings
from lineglass_drivers.errors import InputError

LINE_TABLES = ("plc", "history", "recording", "console", "remote")
"""A replay must not speak to the line's PLC, nor write among its records."""


def with_model(station: Station, model: Path) -> Station:
    if station.defects is None:
        raise InputError("--model is for a station with a [defects] table, and this one has none")
    return amended(station, defects=amended(station.defects, model=model))


def camera_with(
    camera: CameraSettings, *, replay: Path | None, fps: float | None, paced: bool, triggered: bool
) -> CameraSettings:
    if replay:
        camera = ReplaySettings(path=replay)
    if fps is not None and camera.kind not in ("replay", "simulated"):
        raise InputError("--fps is for a replay or a simulated camera; set a real camera's rate in [camera.nodes]")
    if paced and camera.kind != "replay":
        raise InputError("--paced is for the replay of a video or recording; name one with --replay")
    if triggered and camera.kind == "folder":
        raise InputError("--triggered is not for a watched folder, whose files come when the tester saves them")
    trigger = "software" if triggered and camera.trigger == "free" else None
    return amended(camera, fps=fps, pace="recorded" if paced else None, trigger=trigger)


def station_with(
    filed: Station,
    camera: CameraSettings,
    *,
    publish: str | None,
    modbus: str | None,
    console: str | None,
    data: Path | None,
    workers: int | None,
) -> Station:
    tables: dict[str, Any] = {**dict(filed), "camera": camera}
    if camera.origin == "replay":
        tables |= dict.fromkeys(LINE_TABLES) | {"workers": filed.workers or 1}
    if camera.trigger != "free" or (camera.kind == "replay" and not find_footage(camera.path).timed):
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
    station = amended(validated(Station, tables), workers=workers)
    if station.trigger == "software" and not (station.plc or station.console):
        raise InputError("nothing could trigger this station: give it a PLC link, such as --modbus 127.0.0.1:5020")
    return station


def _address(text: str) -> dict[str, object]:
    return dict(zip(("host", "port"), host_and_port(text), strict=True))
