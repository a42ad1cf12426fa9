"""The running station: its state, its pictures and its controls."""

import time
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from lineglass import __version__
from lineglass.console.api.context import PathId, TheConsole, found
from lineglass.console.board import SNAPSHOT_S, Snapshot
from lineglass.console.guard import MAX_UPLOAD_BYTES
from lineglass.console.previews import Aid, Preview, aid_of, preview_of
from lineglass.hardness.calibration import ReferenceBlock
from lineglass.history.search import get_result, id_of
from lineglass.judgement import Record
from lineglass.recipe import Recipe
from lineglass.station.result_schema import result_schema
from lineglass_drivers.cameras.base import Origin, TriggerMode
from lineglass_drivers.images import read_image

router = APIRouter(tags=["live"])
JSON = "application/json"


class HardnessFacts(Record):
    min_hv: float | None
    max_hv: float | None
    objectives: list[str]
    reference_block: ReferenceBlock | None


class RecipeFacts(Record):
    name: str
    hardness: HardnessFacts | None
    defects: bool


class StationFacts(Record):
    name: str
    version: str
    origin: Origin
    trigger: TriggerMode
    deadline_ms: float
    history: bool
    max_upload_bytes: int
    recipes: dict[int, RecipeFacts]


@router.get("/healthz", responses={503: {"description": "The station cannot inspect."}})
async def health(console: TheConsole) -> JSONResponse:
    """200 while the station can inspect. It needs no password."""
    ready = bool((status := console.board.status) and status.ready)
    return JSONResponse({"ready": ready}, 200 if ready else 503)


@router.get("/metrics", response_class=Response)
async def metrics(console: TheConsole) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(console.liaison.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/api/schema")
def schema() -> JSONResponse:
    """The JSON Schema of a result."""
    return JSONResponse(result_schema())


@router.get("/api/station")
async def station(console: TheConsole) -> StationFacts:
    """What stays the same through a run."""
    station = console.station
    return StationFacts(
        name=station.name,
        version=__version__,
        origin=station.camera.origin,
        trigger=station.trigger,
        deadline_ms=station.timing.deadline_ms,
        history=station.history is not None,
        max_upload_bytes=MAX_UPLOAD_BYTES,
        recipes={number: _recipe_facts(loaded.recipe) for number, loaded in console.board.recipes.items()},
    )


@router.get("/api/live", response_model=Snapshot)
async def live(console: TheConsole) -> Response:
    """The status and the latest results. To get every result, subscribe to the publisher or read the history."""
    return Response(console.board.snapshot_json(time.monotonic()), media_type=JSON)


@router.get("/api/live/pictures/{serial}", response_model=Preview)
def picture(serial: PathId, console: TheConsole) -> Response:
    """The frame of a recent result of this run."""

    def make() -> Preview | None:
        if (result := console.board.result(serial)) is None or result.frame is None:
            return None
        if fetched := console.liaison.frames.fetch(result.frame):
            return preview_of(fetched[1])
        if console.station.history:
            with console.history() as database:
                stored = get_result(database, id_of(database, result.run, serial) or 0)
                if stored and stored.image:
                    return preview_of(read_image(database.folder / stored.image))
        return None

    return Response(found(console.previews.json(serial, make), "picture of that result"), media_type=JSON)


@router.get("/api/live/camera", response_model=Aid)
def camera(console: TheConsole) -> Response:
    """The newest frame, with its sharpness and exposure."""

    def make() -> Aid | None:
        if (fetched := console.liaison.frames.fetch(None)) is None:
            return None
        taken = fetched[0].taken
        return aid_of(fetched[1], taken.frame, time.monotonic() - taken.taken_s)

    return Response(found(console.previews.json("camera", make, SNAPSHOT_S), "frame yet"), media_type=JSON)


@router.post("/api/trigger", status_code=204)
async def trigger(console: TheConsole) -> None:
    """Inspect a part now. The PLC does not hear of it."""
    if console.station.trigger != "software":
        raise HTTPException(409, "this station's camera takes no software trigger")
    console.liaison.trigger()


@router.put("/api/recipe", status_code=204)
async def select_recipe(number: Annotated[int, Body(embed=True)], console: TheConsole) -> None:
    """Use this recipe from the next part on."""
    console.recipe(number)
    console.liaison.select_recipe(number)


def _recipe_facts(recipe: Recipe) -> RecipeFacts:
    hardness = recipe.hardness and HardnessFacts(
        min_hv=recipe.hardness.min_hv,
        max_hv=recipe.hardness.max_hv,
        objectives=list(recipe.hardness.objectives),
        reference_block=recipe.hardness.reference_block,
    )
    return RecipeFacts(name=recipe.name, hardness=hardness, defects=recipe.defects is not None)
