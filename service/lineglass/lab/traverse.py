"""A traverse: readings at known depths under the surface. Depths are typed, or come from a CSV file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Self

from lineglass.findings import Findings
from lineglass.hardness.conditions import FILE_COLUMN, file_key, look_up
from lineglass.hardness.loads import MAX_HV, NOMINAL_KGF, Load
from lineglass.judgement import Record
from lineglass.lab.results import Tally, in_number_order, tally
from lineglass.tables import Row, parse_number, parse_table
from lineglass_drivers.errors import InputError

MAX_DEPTH_MM = 50
"""Deeper than any case, so a larger number was meant as micrometres."""

_DEPTH_COLUMNS = (("depth_mm", "depth", "distance", "distance mm", "depth in mm"), ("depth_um", "distance um"))
_HV_COLUMN = (
    *("hv", "hardness", "hardness hv"),
    *(f"{word} {Load(kgf)}" for word in ("", "hardness") for kgf in NOMINAL_KGF),
)


class TraversePoint(Record):
    depth_mm: float
    hv: float | None
    """None where the reading is left out."""
    source: str = ""


class Traverse(Tally):
    points: list[TraversePoint]

    def depths_of(self, results: Sequence[Findings]) -> list[float]:
        """The depth of each result that it was made from. Their order may differ from its own, and names may repeat."""
        depths_mm = defaultdict(list)
        for point in self.points:
            depths_mm[point.source].append(point.depth_mm)
        return [depths_mm[result.source].pop(0) for result in results]

    @classmethod
    def at_depths(cls, results: Sequence[Findings], depths_mm: Sequence[float]) -> Self:
        """Pair results with depths, in the order that `in_number_order` gives."""
        if len(results) != len(depths_mm):
            raise InputError(f"there are {len(results)} readings and {len(depths_mm)} depths")
        return cls._paired(in_number_order(results), depths_mm)

    @classmethod
    def from_depth_table(cls, results: Sequence[Findings], table: str | bytes, name: str) -> Self:
        """Take depths from CSV: by its `file` column where it has one, otherwise in order."""
        rows = parse_table(table, name, optional=[*_DEPTH_COLUMNS, FILE_COLUMN])
        if "file" not in rows[0].cells:
            return cls.at_depths(results, [_depth_mm(row) for row in rows])
        listed: dict[str, Row] = {}
        for row in rows:
            if listed.setdefault(file_key(row.text("file")), row) is not row:
                raise row.error(f"{row.text('file')!r} is listed twice")
        matches = []
        for result in results:
            if (match := look_up(listed, result.source)) is None:
                raise InputError(f"{name}: no depth for {result.source}")
            matches.append(match)
        used = {row.line for row in matches}
        if unused := [row for row in rows if row.line not in used]:
            raise unused[0].error(f"{unused[0].text('file')!r} is not among the readings")
        return cls._paired(results, [_depth_mm(row) for row in matches])

    @classmethod
    def from_hardness_table(cls, table: str | bytes, name: str) -> Self:
        """Read a traverse that was measured elsewhere: CSV with a depth and an `hv` column."""
        points = []
        for row in parse_table(table, name, _HV_COLUMN, optional=_DEPTH_COLUMNS):
            if not 0 < (hv := row.number("hv")) <= MAX_HV:
                raise row.error(f"{hv:g} is not a Vickers hardness")
            points.append(TraversePoint(depth_mm=_depth_mm(row), hv=hv))
        return cls(n=len(points), load=None, left_out=[], not_live=[], points=points)

    @classmethod
    def _paired(cls, results: Sequence[Findings], depths_mm: Sequence[float]) -> Self:
        points = [
            TraversePoint(depth_mm=depth_mm, hv=result.hv, source=result.source)
            for result, depth_mm in zip(results, depths_mm, strict=True)
        ]
        return cls(**dict(tally(results)), points=points)


def parse_depths(text: str) -> list[float]:
    """Read typed depths in millimetres: `0.1, 0.2, 0.3`, `0.1,0.2,0.3` or `0,1; 0,2; 0,3`."""
    words = re.split(r",?\s+|;|,$", re.sub(r"\s?mm\b", "", text).strip())
    return [_parse_mm(word) for word in (words[0].split(",") if len(words) == 1 else words) if word]


def _parse_mm(text: str) -> float:
    """No depth in millimetres has a thousands mark, so whichever mark it has is decimal."""
    return _checked(parse_number(text.removesuffix("mm"), "," if "," in text else "."))


def _depth_mm(row: Row) -> float:
    if ("depth_mm" in row.cells) == ("depth_um" in row.cells):
        raise InputError(f"{row.file}: needs one column named depth_mm or depth_um")
    if "depth_um" in row.cells:
        return row.parse("depth_um", lambda text: _checked(parse_number(text, row.decimal_mark) / 1000))
    return row.parse("depth_mm", _parse_mm)


def _checked(depth_mm: float) -> float:
    if not 0 <= depth_mm <= MAX_DEPTH_MM:
        raise InputError(f"a depth of {depth_mm:g} mm is outside 0 to {MAX_DEPTH_MM} mm")
    return depth_mm
