"""Inspect an uploaded image."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from starlette.requests import ClientDisconnect

from lineglass.console.api.context import Console, TheConsole, found
from lineglass.console.guard import UPLOAD_PATH
from lineglass.console.measuring import TypedConditions, dropped_result, store_dropped, under_conditions
from lineglass.console.previews import Preview, preview_of
from lineglass.history.records import StoredResult
from lineglass.history.search import Id, get_result
from lineglass.history.specimens import get_specimen
from lineglass.judgement import Record
from lineglass.station.result import Result
from lineglass.station.settings import NO_RECIPE
from lineglass_drivers.images import decode_image

router = APIRouter(tags=["lab"])
UPLOAD_S = 120
_RAW_BODY = {"required": True, "content": {"image/*": {"schema": {"type": "string", "format": "binary"}}}}


class Upload(TypedConditions):
    name: str = Field("upload", min_length=1, max_length=255)
    """The file's name. It may tell the objective and load, and is never used as a path."""
    recipe: int | None = None
    """By default, the active one."""
    specimen: Id | None = None


class Measured(Record):
    result: StoredResult | Result
    """It has an `id` where the station keeps a history."""
    preview: Preview


@router.post(UPLOAD_PATH, response_model_exclude_none=True, openapi_extra={"requestBody": _RAW_BODY})
async def inspect_image(upload: Annotated[Upload, Query()], request: Request, console: TheConsole) -> Measured:
    """The body is the file: PNG, TIFF, BMP or JPEG, of at most 100 MB and 64 megapixels.

    Neither the PLC nor the publisher's subscribers hear of the result.
    """
    async with console.bench.turn:
        try:
            content = await asyncio.wait_for(request.body(), UPLOAD_S)
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, f"the image did not arrive whole within {UPLOAD_S} s") from None
        return await run_in_threadpool(_inspect, console, upload, content)


def _inspect(console: Console, upload: Upload, content: bytes) -> Measured:
    number = console.board.recipe_number if upload.recipe is None else upload.recipe
    if number == NO_RECIPE:
        raise HTTPException(409, "no recipe is active; select one on the Live page")
    loaded = under_conditions(console.recipe(number), upload.name, upload)
    image = decode_image(content, upload.name)
    findings = console.bench.inspector(loaded).inspect(image, upload.name)
    result = dropped_result(findings, console.station.name, number, loaded)
    if console.station.history or upload.specimen is not None:
        with console.history() as database:
            if upload.specimen is not None:
                found(get_specimen(database, upload.specimen), f"specimen {upload.specimen}")
            result = get_result(database, store_dropped(database, result, image, loaded, upload.specimen)) or result
    return Measured(result=result, preview=preview_of(image))
