"""Check what a station needs of its computer, without starting it."""

import datetime
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from lineglass.console.access import access_for
from lineglass.judgement import Record, Text
from lineglass.ports import bind_problem
from lineglass.recipe import Recipe
from lineglass.station.keys import station_keys
from lineglass.station.settings import FIRST_RECIPE, Station
from lineglass_drivers.errors import InputError
from lineglass_drivers.plc.extras import import_adapter
from lineglass_drivers.plc.settings import ServerSettings

LEAST_FREE_MB = 1000
CALIBRATION_DAYS = 365


class Check(Record):
    subject: str
    outcome: Literal["ok", "warning", "fault"]
    finding: Text
    """What was found and, unless it is fine, how to mend it."""


def check_station(station: Station) -> Iterator[Check]:
    yield _camera(station)
    yield from _ports(station)
    yield from _secrets(station)
    if station.history:
        yield _disk("history", station.history.folder, LEAST_FREE_MB)
    if station.recording:
        yield _disk("recording", station.recording.folder, 2 * station.recording.file_mb)
    for number, recipe in station.all_recipes.items():
        yield from check_recipe(recipe, number, simulated=station.camera.origin == "simulated")


def check_recipe(recipe: Recipe, number: int = FIRST_RECIPE, *, simulated: bool = False) -> Iterator[Check]:
    if recipe.defects:
        yield _model(f"model of recipe {number}", recipe, simulated=simulated)
    if recipe.hardness:
        yield from _calibration(f"calibration of recipe {number}", recipe)


def check_producers(cti: Path | None = None, serial: str | None = None, *, needed: bool = False) -> Check:
    bad: Literal["fault", "warning"] = "fault" if needed else "warning"
    try:
        from lineglass_drivers.cameras.genicam.producers import survey
    except InputError as error:
        return Check(subject="camera", outcome=bad, finding=str(error))
    try:
        with survey(cti) as found:
            cameras = [camera for camera in found.cameras if serial in (None, camera.serial)]
    except InputError as error:
        return Check(subject="camera", outcome=bad, finding=f"{error}. Set camera.cti to the producer's .cti file")
    listed = ", ".join(map(str, found.cameras))
    if not found.cameras:
        return Check(subject="camera", outcome=bad, finding=found.explain_empty())
    if needed and len(cameras) != 1:
        return Check(subject="camera", outcome=bad, finding=f"set camera.serial to one of {listed}")
    if not any(camera.available for camera in cameras):
        return Check(subject="camera", outcome=bad, finding=f"{listed}: in use; close the program that holds it")
    return Check(subject="camera", outcome="ok", finding=", ".join(map(str, cameras)))


def _camera(station: Station) -> Check:
    camera = station.camera
    if camera.kind == "genicam":
        return check_producers(camera.cti, camera.serial, needed=True)
    if camera.kind == "simulated":
        return Check(subject="camera", outcome="ok", finding="simulated")
    if not os.access(camera.path, os.R_OK):
        return Check(
            subject="camera", outcome="fault", finding=f"{camera.path} cannot be read; mend camera.path or its share"
        )
    return Check(subject="camera", outcome="ok", finding=str(camera.path))


def _ports(station: Station) -> Iterator[Check]:
    for table, settings in (("publisher", station.publisher), ("remote", station.remote)):
        if settings and settings.endpoint.startswith("tcp://") and not settings.endpoint.endswith("*"):
            host, _, port = settings.endpoint.removeprefix("tcp://").rpartition(":")
            yield _port(table, host.strip("[]").replace("*", "0.0.0.0"), int(port))
    if station.console and station.console.port:
        yield _port("console", station.console.host, station.console.port)
    if station.plc:
        try:
            import_adapter(station.plc.protocol)
        except InputError as error:
            yield Check(subject="plc", outcome="fault", finding=str(error))
        if isinstance(station.plc, ServerSettings):
            yield _port("plc", station.plc.host, station.plc.port)


def _port(table: str, host: str, port: int) -> Check:
    if problem := bind_problem(host, port):
        cure = f"stop the program or station that has it, or give [{table}] a free port above 1023 on this computer"
        return Check(subject=f"{table} port", outcome="fault", finding=f"{host}:{port}: {problem}; {cure}")
    return Check(subject=f"{table} port", outcome="ok", finding=f"{host}:{port} is free")


def _secrets(station: Station) -> Iterator[Check]:
    """Only the faults, each of which would stop the start."""
    try:
        if station.console:
            access_for(station.console)
    except InputError as error:
        yield Check(subject="console password", outcome="fault", finding=str(error))
    try:
        if station.remote:
            station_keys(station.remote.keys)
    except InputError as error:
        yield Check(subject="remote keys", outcome="fault", finding=str(error))


def _disk(table: str, folder: Path, least_mb: float) -> Check:
    existing = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
    subject, free_mb = f"{table} disk", shutil.disk_usage(existing).free / 1e6
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        return Check(
            subject=subject, outcome="fault", finding=f"cannot write in {existing}; change {table}.folder or its rights"
        )
    if free_mb < least_mb:
        return Check(
            subject=subject, outcome="fault", finding=f"{free_mb:,.0f} MB free; make room for {least_mb:,.0f} MB"
        )
    return Check(subject=subject, outcome="ok", finding=f"{free_mb:,.0f} MB free for {folder}")


def _model(subject: str, recipe: Recipe, *, simulated: bool) -> Check:
    assert recipe.defects is not None
    if recipe.defects.model is None and simulated:
        return Check(subject=subject, outcome="ok", finding="taught on simulated fillets at the first start")
    try:
        if model_hash := Recipe(defects=recipe.defects).load().model_hash:
            return Check(subject=subject, outcome="ok", finding=f"{recipe.defects.model}, hash {model_hash}")
        problem = "none is named"
    except InputError as error:
        problem = str(error)
    return Check(
        subject=subject, outcome="fault", finding=f"{problem}; set defects.model to a file from `lineglass teach`"
    )


def _calibration(subject: str, recipe: Recipe) -> Iterator[Check]:
    assert recipe.hardness is not None
    try:
        hardness = recipe.hardness.resolved()
    except InputError as error:
        yield Check(subject=subject, outcome="fault", finding=str(error))
        return
    if hardness.um_per_px:
        yield Check(subject=subject, outcome="ok", finding=f"{hardness.um_per_px:g} µm a pixel, as typed")
    elif not hardness.objectives:
        yield Check(subject=subject, outcome="fault", finding="there is no scale, so no HV; run `lineglass calibrate`")
    for name, calibration in hardness.objectives.items():
        old = (datetime.date.today() - calibration.date).days > CALIBRATION_DAYS
        finding = f"{name}, of {calibration.date}{': over a year old; run `lineglass calibrate` again' if old else ''}"
        yield Check(subject=subject, outcome="warning" if old else "ok", finding=finding)
    if not (hardness.load or hardness.images or "{load}" in (hardness.name_pattern or "")):
        yield Check(subject=subject, outcome="fault", finding="there is no load, so no HV; set hardness.load")
