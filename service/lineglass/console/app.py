"""The web application: the page's files, the API, and errors in plain words."""

import mimetypes
import sqlite3
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from lineglass import __version__
from lineglass.console.access import Access
from lineglass.console.api import images, live, models, results, specimens
from lineglass.console.api.context import Console
from lineglass.console.guard import Guard
from lineglass.console.liaison import Liaison
from lineglass.history.database import cause_of
from lineglass_drivers.errors import InputError

STATIC = Path(__file__).with_name("static")


def make_app(liaison: Liaison, access: Access) -> ASGIApp:
    # FastAPI's own documentation pages load from a CDN, so only /openapi.json is served.
    app = FastAPI(title="Lineglass", version=__version__, docs_url=None, redoc_url=None)
    app.state.console = Console(liaison)
    for part in (live, results, images, specimens, models):
        app.include_router(part.router)
    for kind in (InputError, RequestValidationError, sqlite3.Error, OSError):
        app.add_exception_handler(kind, _explain)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and modules then fail to load
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_api_route("/", lambda: FileResponse(STATIC / "index.html"), include_in_schema=False)
    return Guard(app, access)


async def _explain(_: Request, error: Exception) -> JSONResponse:
    match error:
        case InputError():
            status, detail = 400, str(error)
        case RequestValidationError():
            problems = [
                (".".join(map(str, one["loc"][1:])), one["msg"].removeprefix("Value error, "))
                for one in error.errors()[:5]
            ]
            status, detail = 422, "; ".join(": ".join(filter(None, problem)) for problem in problems)
        case _:
            status, detail = 503, f"the disk failed: {cause_of(error)}"
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)
