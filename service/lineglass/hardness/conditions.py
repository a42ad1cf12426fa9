"""The conditions of one test, and how an image's name or a list tells them."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import NonNegativeFloat

from lineglass.hardness.calibration import ImageSize, Scale
from lineglass.hardness.loads import KGF_PER_UNIT, LOAD_SYNTAX, LoadText, parse_load
from lineglass.judgement import Record
from lineglass.tables import Row, read_table
from lineglass_drivers.errors import InputError
from lineglass_drivers.settings import Settings

MAX_WILDCARDS = 4
FILE_COLUMN = ("file", "image", "file name", "image file", "image name", "source")
T = TypeVar("T")

_LOAD_HEADINGS = ("load", "test load", "force", "test force")
_LOAD_COLUMNS = {"load": "", **{f"load ({unit})": unit for unit in KGF_PER_UNIT}, "load (HV)": "kgf"}
"""A heading may give the unit of the bare numbers under it."""

Material = Literal["steel", "light_metal"]
"""`steel` stands for steel, copper and their alloys; `light_metal` for light metals, lead, tin and their alloys."""


class Conditions(Record):
    """All that it takes to turn an image's vertices into a hardness."""

    image_size: ImageSize
    scale: Scale | None = None
    calibration: str | None = None
    """The objective whose calibration gave the scale; none for a scale given directly."""
    calibration_date: datetime.date | None = None
    load: LoadText | None = None
    dwell_s: float | None = None
    material: Material = "steel"
    edge_distance_mm: float | None = None
    """From the centre of the indentation under test to the specimen's edge, where the operator gave it."""
    problem: str | None = None
    """Why there is no scale or no load."""


class ImageEntry(Settings):
    """What is known of one image in particular. The recipe supplies the rest."""

    objective: str | None = None
    """The objective that it was taken through."""
    load: LoadText | None = None
    """The load that made its indentation."""
    edge_distance_mm: NonNegativeFloat | None = None
    """From the centre of its indentation to the specimen's edge."""


def file_key(source: str) -> str:
    """A path as it compares across systems: forward slashes, one letter case, one form of accents."""
    return unicodedata.normalize("NFC", source).casefold().replace("\\", "/").removeprefix("./")


def look_up(entries: Mapping[str, T], source: str) -> T | None:
    """The entry, by `file_key`, that matches most of the end of `source`, with or without its suffix."""
    parts = file_key(source).split("/")
    for first in range(len(parts)):
        tail = "/".join(parts[first:])
        for key in (tail, _without_suffix(tail)):
            if key in entries:
                return entries[key]
    return None


def read_image_list(path: Path) -> dict[str, ImageEntry]:
    """Read a CSV list with a `file` column, and any of `objective`, `load` and `edge_distance_mm`."""
    rows = read_table(
        path,
        FILE_COLUMN,
        optional=[
            ("objective", "lens", "objective lens", "magnification"),
            *(tuple(column.replace("load", heading) for heading in _LOAD_HEADINGS) for column in _LOAD_COLUMNS),
            "edge_distance_mm",
        ],
    )
    if len(rows[0].cells) == 1:
        raise InputError(f"{path}: no column named objective, load or edge_distance_mm")
    entries: dict[str, ImageEntry] = {}
    for row in rows:
        edge_distance_mm = row.number("edge_distance_mm") if row.cells.get("edge_distance_mm") else None
        if edge_distance_mm is not None and edge_distance_mm < 0:
            raise row.error(f"edge_distance_mm is negative: {edge_distance_mm:g}")
        entry = ImageEntry(
            objective=row.text("objective") if "objective" in row.cells else None,
            load=_load_of(row),
            edge_distance_mm=edge_distance_mm,
        )
        if entries.setdefault(file_key(row.text("file")), entry) != entry:
            raise row.error(f"{row.text('file')!r} is listed above with other conditions")
    return entries


def check_name_pattern(pattern: str) -> str:
    fields = re.findall(r"\{[^{}]*\}", pattern)
    if not fields or len(set(fields)) < len(fields) or not set(fields) <= {"{objective}", "{load}"}:
        raise InputError(f"{pattern!r} must hold {{objective}}, {{load}} or both, once each, with * for other text")
    if pattern.count("*") > MAX_WILDCARDS:
        raise InputError(f"{pattern!r} has more than {MAX_WILDCARDS} wildcards")
    return pattern


def entry_from_name(pattern: str, source: str, objectives: Iterable[str]) -> ImageEntry:
    """Read the objective and load from a file's name, by a pattern such as `*_{objective}_{load}`."""
    name = unicodedata.normalize("NFC", re.split(r"[/\\]", source)[-1])
    known = tuple(objectives)
    text = name if _without_suffix(pattern) != pattern else _without_suffix(name)
    last, first = (_name_regex(pattern, known, wildcard).fullmatch(text) for wildcard in (".*", ".*?"))
    if not first or not last:
        choices = f" (objectives: {', '.join(known)})" if "{objective}" in pattern else ""
        raise InputError(f"the name {name!r} does not match the pattern {pattern!r}{choices}")
    if first.groupdict() != last.groupdict():
        raise InputError(f"the name {name!r} matches the pattern {pattern!r} in more than one way")
    load = first.groupdict().get("load")
    return ImageEntry(objective=first.groupdict().get("objective"), load=load and str(parse_load(load)))


def _load_of(row: Row) -> str | None:
    def read(column: str) -> str:
        unit = "" if re.search("[a-z]", row.text(column), re.IGNORECASE) else _LOAD_COLUMNS[column]
        return str(row.parse(column, lambda text: parse_load(f"{text} {unit}".strip())))

    loads = sorted({read(column) for column in _LOAD_COLUMNS if column in row.cells})
    if len(loads) > 1:
        raise row.error(f"its columns give both {' and '.join(loads)}")
    return loads[0] if loads else None


def _without_suffix(name: str) -> str:
    return re.sub(r"\.[A-Za-z]{3,4}$", "", name)


@lru_cache(maxsize=32)
def _name_regex(pattern: str, objectives: tuple[str, ...], wildcard: str) -> re.Pattern[str]:
    syntax = {"{load}": LOAD_SYNTAX, "{objective}": "|".join(map(re.escape, objectives))}
    tokens = ["", *filter(None, re.split(r"(\*|\{load\}|\{objective\})", unicodedata.normalize("NFC", pattern))), ""]
    regex = ""
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token in syntax:
            # A wildcard must not eat into a field: 150x is not 50x, and HV0.25 is not HV0.2.
            regex += r"(?<![^\W_])(?<!\d[.,])" * (before == "*")
            regex += f"(?P<{token[1:-1]}>{syntax[token]})"
            regex += r"(?![^\W_]|[.,]\d)" * (after == "*")
        else:
            regex += wildcard if token == "*" else re.escape(token)
    return re.compile(regex, re.IGNORECASE)
