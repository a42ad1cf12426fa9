"""The scale of an objective, the file that keeps it, and the reference block that checks it."""

import datetime
import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, ValidationError

from lineglass.hardness.loads import MAX_HV, LoadText
from lineglass.judgement import Point
from lineglass.whole_files import write_whole
from lineglass_drivers.errors import InputError
from lineglass_drivers.settings import Settings

MAX_FILE_BYTES = 1_000_000

UmPerPx = Annotated[float, Field(ge=1e-4, le=1e3)]
ImageSize = tuple[PositiveInt, PositiveInt]
"""Width and height in pixels."""


class Scale(Settings):
    um_per_px_x: UmPerPx
    """Micrometres per pixel along a row."""
    um_per_px_y: UmPerPx
    """Micrometres per pixel down a column."""
    relative_uncertainty: float = Field(0, ge=0, lt=1)
    """Half-width of the scale's 95% interval, as a fraction of it; 0 where unknown."""

    @classmethod
    def square(cls, um_per_px: float, relative_uncertainty: float = 0) -> Self:
        return cls(um_per_px_x=um_per_px, um_per_px_y=um_per_px, relative_uncertainty=relative_uncertainty)

    def length_um(self, start: Point, end: Point) -> float:
        return math.hypot((end[0] - start[0]) * self.um_per_px_x, (end[1] - start[1]) * self.um_per_px_y)


class Calibration(Scale):
    """An objective's scale, which holds only for images of the size it was made on."""

    image_size: ImageSize
    """Width and height in pixels. An image of another size gets no HV."""
    date: datetime.date
    """When it was made."""
    method: Literal["stage micrometer", "known length", "reference block", "typed"] = "typed"
    """How it was made."""


class ReferenceBlock(Settings):
    """A certified block, and how closely the tester must reproduce it."""

    name: str = Field("", max_length=200)
    """Its serial number."""
    hv: float = Field(ge=1, le=MAX_HV)
    """Its certified hardness."""
    load: LoadText | None = None
    """The load that it is certified for. Readings at another are refused."""
    max_bias_percent: float | None = Field(None, gt=0, le=100)
    """How far the mean may lie from the certified hardness, as a percentage of it."""
    max_repeatability_percent: float | None = Field(None, gt=0, le=100)
    """The largest range of the readings, as a percentage of their mean."""
    min_readings: int = Field(5, ge=2)
    """A check with fewer does not pass."""


class _CalibrationFile(Settings):
    version: Literal[1]
    objectives: dict[str, Calibration]
    superseded: list[tuple[str, Calibration]] = Field(default_factory=list)


def objective_key(name: str) -> str:
    """What `40x`, `40X` and `40 ×` have in common."""
    return "".join(name.casefold().split()).replace("×", "x")


def read_calibrations(path: Path) -> dict[str, Calibration]:
    """The current calibration of each objective in a file that `store_calibration` wrote."""
    return _read(path).objectives


def store_calibration(path: Path, objective: str, calibration: Calibration) -> Calibration | None:
    """Add an objective to the file, or renew it. Returns the calibration that it supersedes, which the file keeps."""
    stored = _read(path) if path.exists() else _CalibrationFile(version=1, objectives={})
    replaced = [entry for entry in stored.objectives.items() if objective_key(entry[0]) == objective_key(objective)]
    others = dict(entry for entry in stored.objectives.items() if entry not in replaced)
    renewed = _CalibrationFile(
        version=1, objectives=others | {objective: calibration}, superseded=stored.superseded + replaced
    )
    write_whole(path, f"{renewed.model_dump_json(indent=2)}\n".encode())
    return replaced[0][1] if replaced else None


def _read(path: Path) -> _CalibrationFile:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes for a calibration file")
        return _CalibrationFile.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; `lineglass calibrate` writes this file") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not a calibration file: not UTF-8 text") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its text"
        raise InputError(f"{path}: not a version 1 calibration file: {place}: {first['msg']}") from error
