"""Inspect images that are dropped on the page, and read the vertices that an operator places."""

import asyncio
import math
from datetime import UTC, datetime
from functools import lru_cache

from pydantic import ConfigDict, Field

from lineglass import __version__
from lineglass.findings import Findings
from lineglass.hardness.calibration import UmPerPx
from lineglass.hardness.conditions import ImageEntry
from lineglass.hardness.loads import LoadText
from lineglass.hardness.reading import read_vertices
from lineglass.hardness.rules import Vertices
from lineglass.history.database import Database
from lineglass.history.images import encode_png, remove_image, write_image
from lineglass.history.records import DROPPED_RUN, StoredResult
from lineglass.history.specimens import check_room
from lineglass.history.writing import add_image, add_recipe, add_result
from lineglass.inspection import Inspector
from lineglass.judgement import Record
from lineglass.recipe import LoadedRecipe, Recipe
from lineglass.station.result import Result
from lineglass.validation import amended
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image
from lineglass_drivers.reasons import Reason

KEPT_INSPECTORS = 4


class TypedConditions(Record):
    """Each of these takes the place of what the recipe, the file's name or the image list says of it."""

    model_config = ConfigDict(extra="forbid")

    objective: str | None = Field(None, max_length=200)
    um_per_px: UmPerPx | None = None
    load: LoadText | None = None


class Bench:
    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        """Held from the first byte of an upload, so that memory holds one at a time."""
        self.inspector = lru_cache(KEPT_INSPECTORS)(Inspector)


def under_conditions(loaded: LoadedRecipe, name: str, typed: TypedConditions) -> LoadedRecipe:
    if not (typed.objective or typed.um_per_px or typed.load) or loaded.recipe.hardness is None:
        return loaded
    entry = ImageEntry(objective=typed.objective or None, load=typed.load)
    hardness = loaded.recipe.hardness.for_image(name, entry, typed.um_per_px)
    return LoadedRecipe(amended(loaded.recipe, hardness=hardness), loaded.model)


def dropped_result(findings: Findings, station: str, recipe_number: int, loaded: LoadedRecipe) -> Result:
    """It gets its part id and serial when it is stored."""
    return Result(
        **dict(findings),
        part_id=0,
        serial=0,
        latency_ms=findings.elapsed_ms or 0,
        time=datetime.now(UTC),
        station=station,
        run=DROPPED_RUN,
        origin="folder",
        recipe=loaded.recipe.name,
        recipe_number=recipe_number,
        recipe_hash=loaded.hash,
        model_hash=loaded.model_hash,
        version=__version__,
    )


def store_dropped(database: Database, result: Result, image: Image, loaded: LoadedRecipe, specimen: int | None) -> int:
    """Store the result with its image, or neither. Return its id."""
    [(last,)] = database.execute("SELECT max(serial) FROM results WHERE run = ?", (DROPPED_RUN,))
    result = result.model_copy(update=dict.fromkeys(("serial", "part_id"), (last or 0) + 1))
    if specimen is not None:
        check_room(database, specimen)
    file = write_image(database.folder, result, encode_png(image))
    try:
        with database.transaction():
            add_recipe(database, loaded)
            result_id = add_result(database, result, specimen)
            add_image(database, result.run, result.serial, file)
    except Exception:
        remove_image(database.folder, file.file)
        raise
    return result_id


def corrected(result: StoredResult, vertices: Vertices, recipe: Recipe) -> Findings:
    """The findings with the indentation under test at `vertices`."""
    if result.conditions is None or recipe.hardness is None:
        raise InputError("this result is no hardness measurement, so it has no vertices to place")
    # The operator may have moved the vertices onto what the measurer took for a neighbour.
    others = [
        other
        for other in (result.indentations or [])[1:]
        if math.dist(_centre(other.vertices), _centre(vertices)) > min(other.diagonals_px) / 4
    ]
    reading = read_vertices(vertices, result.conditions, [other.vertices for other in others])
    fields = {name: getattr(result, name) for name in Findings.model_fields}
    fields |= dict(recipe.hardness.judge([reading, *others], result.conditions))
    first = result.original or result
    if recipe.defects and fields["reason"] is Reason.OK and first.reason is not Reason.OK:
        # Vertices say nothing of the surface, which may be why the part was rejected.
        fields |= {"reason": first.reason, "detail": f"{fields['detail']}; still rejected: {first.detail}"}
    return Findings(**fields)


def _centre(vertices: Vertices) -> list[float]:
    return [sum(values) / 4 for values in zip(*vertices, strict=True)]
