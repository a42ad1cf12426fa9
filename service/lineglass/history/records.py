"""What the history holds, as its readers get it."""

from datetime import datetime
from typing import Literal, NamedTuple

from lineglass.findings import Findings
from lineglass.judgement import Record
from lineglass.station.result import Result

DROPPED_RUN = "page"
"""The `run` of the images that were dropped on the page, which no PLC or subscriber hears of."""


class ImageFile(NamedTuple):
    file: str
    """Inside the history's folder."""
    size_bytes: int


class Correction(Record):
    """An operator's reading of an image, in place of the one before."""

    time: datetime
    who: str
    why: str
    findings: Findings


class StoredResult(Result):
    """A result with its findings as last corrected."""

    id: int
    """Unique in its history."""
    image: str | None = None
    """The evidence image, as a path inside the history's folder."""
    specimen: int | None = None
    original: Findings | None = None
    """Where there are corrections, the findings that the station published."""
    corrections: list[Correction] | None = None
    """Oldest first."""


class Gap(Record):
    """Something that the history should hold, and does not."""

    time: datetime
    """When it was noticed."""
    run: str
    what: Literal["results", "images"]
    first_serial: int
    last_serial: int | None
    """None where the run ended unseen, so that nobody knows whether any result followed."""
    count: int | None
    cause: str

    def __str__(self) -> str:
        serials = f"{self.first_serial} to {self.last_serial or 'the end'}"
        missed = f"{self.what} from serial {serials}" + (f" ({self.count} missing)" if self.count else "")
        return f"{self.time.astimezone():%Y-%m-%d %H:%M:%S}  run {self.run}, {missed}: {self.cause}"
