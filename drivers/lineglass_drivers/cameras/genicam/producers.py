"""Find GenTL producers and the cameras behind them."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from genicam import gentl
from harvesters.core import Harvester

from lineglass_drivers.errors import InputError

PATH_VARIABLE = "GENICAM_GENTL64_PATH"

_ACCESS = gentl.DEVICE_ACCESS_STATUS_LIST
_FREE = (None, _ACCESS.DEVICE_ACCESS_STATUS_UNKNOWN, _ACCESS.DEVICE_ACCESS_STATUS_READWRITE)


@dataclass(frozen=True)
class FoundCamera:
    serial: str
    vendor: str
    model: str
    producer: Path
    available: bool
    """False if another program holds it, or it is out of reach."""
    harvester: Any = field(repr=False)
    device_info: Any = field(repr=False)

    def __str__(self) -> str:
        return f"{self.serial} ({self.vendor} {self.model})"


@dataclass(frozen=True)
class Survey:
    producers: list[Path]
    """Those that loaded."""
    cameras: list[FoundCamera]
    problems: list[str]
    """Why there may be fewer producers than expected."""

    def explain_empty(self) -> str:
        if not self.producers:
            cure = f"Install the camera maker's GenTL producer, which sets {PATH_VARIABLE}, or name its .cti file"
            return "; ".join(["no GenTL producer was found", *self.problems]) + f". {cure}"
        checks = (
            "Check the camera's power and cable, that the producer is the one for its make and interface, and that no"
            " other program holds it; for GigE, also its subnet and the firewall"
        )
        searched = f"no camera was found through {', '.join(map(str, self.producers))}"
        return "; ".join([searched, *self.problems]) + f". {checks}"


@contextmanager
def survey(cti: Path | None) -> Iterator[Survey]:
    """Load `cti` (a file or a folder), or else all producers on the path, and keep them loaded within the block.

    Raises `InputError` if `cti` is given and holds no producer.
    """
    if cti:
        files, problems = _producer_files([cti])
    elif places := [Path(place) for place in os.environ.get(PATH_VARIABLE, "").split(os.pathsep) if place]:
        files, problems = _producer_files(places)
    else:
        files, problems = [], [f"{PATH_VARIABLE} is not set"]
    if cti and not files:
        raise InputError("; ".join(problems))

    with ExitStack() as loaded:
        cameras: list[FoundCamera] = []
        for file in files:
            # A Harvester can be reset only once, and one producer's failure ends its whole search.
            harvester = loaded.enter_context(Harvester())
            harvester.add_file(str(file))
            harvester.update()
            if not harvester.has_revised_device_info_list:
                problems.append(f"{file} failed while it searched for cameras")
            cameras += [_describe(file, harvester, info) for info in harvester.device_info_list]
        yield Survey(files, cameras, problems)


def _producer_files(places: list[Path]) -> tuple[list[Path], list[str]]:
    files: list[Path] = []
    problems: list[str] = []
    for place in places:
        inside = sorted(place.glob("*.[cC][tT][iI]")) if place.is_dir() else [place]
        if not inside:
            problems.append(f"{place}: no .cti file in this folder")
        for file in inside:
            if problem := _load_problem(file):
                problems.append(f"{file}: {problem}")
            elif file.resolve() not in files:
                files.append(file.resolve())
    return files, problems


def _load_problem(file: Path) -> str | None:
    """harvesters passes over a producer that does not load, and says nothing."""
    if not file.is_file():
        return "no such file or folder"
    try:
        library = ctypes.CDLL(str(file.resolve()))
    except OSError as error:
        return f"cannot be loaded as a GenTL producer ({str(error).removeprefix(f'{file.resolve()}: ')})"
    return None if hasattr(library, "GCInitLib") else "a library, but not a GenTL producer"


def _describe(producer: Path, harvester: Any, info: Any) -> FoundCamera:
    facts = info.property_dict
    serial = facts["serial_number"] or facts["id_"]
    available = facts["access_status"] in _FREE
    return FoundCamera(serial, facts["vendor"] or "", facts["model"] or "", producer, available, harvester, info)
