"""The results that lab work starts from, and which of them count."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TextIO

from pydantic import AwareDatetime, ValidationError

from lineglass.findings import Findings
from lineglass.hardness.reading import Reading
from lineglass.judgement import Record
from lineglass_drivers.errors import InputError

MAX_RESULTS = 100_000
MAX_LINE_CHARACTERS = 10_000_000

_DECIMAL, _WHOLE = r"(\d+(?:[.,]\d+)?)", r"(\d+)"


class Change(Record):
    """Who corrected a reading, and why."""

    who: str
    why: str


class LabResult(Findings):
    """The findings on one image and, where a station made them, the fields of its result that a lab reports."""

    part_id: int | None = None
    time: AwareDatetime | None = None
    origin: str | None = None
    image: str | None = None
    """The evidence image, as a path inside the history's folder."""
    original: Findings | None = None
    corrections: list[Change] | None = None

    @classmethod
    def of(cls, findings: Findings) -> "LabResult":
        return cls.model_validate(findings, from_attributes=True)

    @property
    def name(self) -> str:
        return file_name(self.source) if self.part_id is None else f"part {self.part_id}, {file_name(self.source)}"

    @property
    def reading(self) -> Reading | None:
        """Of the indentation under test."""
        return self.indentations[0] if self.indentations else None


class LeftOut(Record):
    """A result that has no HV to count."""

    source: str
    why: str


class Tally(Record):
    """What went into a figure, and what did not."""

    n: int
    """How many readings count."""
    load: str | None
    left_out: list[LeftOut]
    not_live: list[str]
    """`replay` or `simulated`, where some results are so marked."""


def tally(results: Sequence[Findings]) -> Tally:
    """Account for every result. Only an `ok` reading with an HV counts, and all that do must share a load."""
    counted = counted_readings(results)
    loads = sorted({reading.load for reading in counted if reading.load})
    if len(loads) > 1:
        raise InputError(f"the readings mix {' and '.join(loads)}, which do not compare: give one load at a time")
    return Tally(
        n=len(counted),
        load=loads[0] if loads else None,
        left_out=[LeftOut(source=result.source, why=_why_left_out(result)) for result in results if result.hv is None],
        not_live=not_live(results),
    )


def counted_readings(results: Sequence[Findings]) -> list[Reading]:
    return [result.indentations[0] for result in results if result.indentations and result.hv is not None]


def not_live(results: Sequence[Findings]) -> list[str]:
    return sorted({str(getattr(result, "origin", None)) for result in results} & {"replay", "simulated"})


def in_number_order(results: Sequence[Findings]) -> list[Findings]:
    """Results that came in name order go by the numbers in their names. Any other order is kept.

    p2 comes before p10, and 0,15 before 0,2. Where both 3.1 and 3.10 occur, they are two counts and no decimals.
    """
    # A shell may sort a folder's names with or without regard to case, and a folder is searched part by part.
    sources = [result.source for result in results]
    by_name = any(sources == sorted(sources, key=key) for key in (str, str.casefold, lambda name: Path(name).parts))
    if not by_name:
        return list(results)
    decimals, wholes = ({name: _numbers_apart(name, number) for name in sources} for number in (_DECIMAL, _WHOLE))
    keys = wholes if len(set(decimals.values())) < len(set(wholes.values())) else decimals
    return sorted(results, key=lambda result: keys[result.source])


def each_once(results: Iterable[LabResult]) -> list[LabResult]:
    """Exports may overlap, and an image may be measured twice. Of a stored result, the most corrected form stands."""
    kept: dict[object, LabResult] = {}
    for result in results:
        key = result.source, result.time or (result.reading and result.reading.vertices)
        if key not in kept or len(result.corrections or ()) >= len(kept[key].corrections or ()):
            kept[key] = result
    return list(kept.values())


def file_name(source: str) -> str:
    return source.replace("\\", "/").rpartition("/")[2]


def numbered_lines(file: TextIO, name: str) -> Iterator[tuple[int, str]]:
    """The lines of a file of JSON lines that hold anything, counted from 1."""
    try:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(f"{name}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters")
            if line.strip():
                yield number, line
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text; save it as UTF-8") from None


def parse_results(file: TextIO, name: str) -> list[LabResult]:
    """Read the lines that `measure --json`, `run --json` or `history --json` print, oldest first."""
    results: list[LabResult] = []
    for number, line in numbered_lines(file, name):
        if len(results) == MAX_RESULTS:
            raise InputError(f"{name}: over the limit of {MAX_RESULTS:,} results")
        try:
            results.append(LabResult.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            problem = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise InputError(f"{name}, line {number}: not a result as `--json` prints it ({problem})") from error
    if not results:
        raise InputError(f"{name}: holds no results")
    return sorted(results, key=attrgetter("time")) if all(result.time for result in results) else results


def _numbers_apart(name: str, number: str) -> tuple[str | float, ...]:
    pieces = re.split(number, name.casefold())
    return tuple(float(piece.replace(",", ".")) if place % 2 else piece for place, piece in enumerate(pieces))


def _why_left_out(result: Findings) -> str:
    return result.error or result.detail or str(result.reason)
