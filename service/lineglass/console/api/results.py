"""Stored results: search them, export them, and correct a reading."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse, StreamingResponse
from pydantic import Field, StringConstraints

from lineglass.console.api.context import History, PathId, TheConsole, TheResult, csv_download, found
from lineglass.console.measuring import corrected
from lineglass.findings import Findings
from lineglass.hardness.rules import Vertices
from lineglass.history import export
from lineglass.history.database import Database
from lineglass.history.records import Correction, Gap, StoredResult
from lineglass.history.search import Id, Search, all_results, find_gaps, find_results, get_recipe, get_result, id_of
from lineglass.history.specimens import Name, file_result, get_specimen
from lineglass.history.writing import add_correction
from lineglass.judgement import Record
from lineglass.recipe import Recipe

router = APIRouter(prefix="/api", tags=["history"])
LISTED_GAPS = 20


class PageWanted(Search):
    limit: int = Field(50, ge=1, le=200)
    after: Id | None = None
    """The `next` of the page before."""


class ExportWanted(Search):
    decimal_comma: bool = False


class Page(Record):
    results: list[StoredResult]
    """Newest first."""
    next: int | None = None
    gaps: list[Gap]
    """The latest of those noticed within the times searched."""


class Filing(Record):
    specimen: Id | None


class Placing(Record):
    vertices: Vertices
    """Of the indentation under test, in order round the outline."""


class SignedPlacing(Placing):
    who: Name
    why: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


@router.get("/results", response_model_exclude_none=True)
def search(wanted: Annotated[PageWanted, Query()], database: History) -> Page:
    results = find_results(database, wanted, wanted.limit + 1, after=wanted.after)
    page = results[: wanted.limit]
    gaps = find_gaps(database, wanted, LISTED_GAPS)
    return Page(results=page, next=page[-1].id if len(results) > len(page) else None, gaps=gaps)


@router.get("/results.csv", response_class=StreamingResponse)
def export_csv(wanted: Annotated[ExportWanted, Query()], console: TheConsole) -> StreamingResponse:
    """Every result that the search finds, oldest first."""
    history = console.history()

    def rows() -> Iterator[list[object]]:
        with history as database:
            yield from map(export.row_of, all_results(database, wanted))

    return csv_download("history", export.HEADER, rows(), wanted.decimal_comma)


@router.get("/results/{result_id}", response_model_exclude_none=True)
def result(result: TheResult) -> StoredResult:
    return result


@router.get("/runs/{run}/{serial}", response_model_exclude_none=True)
def published_result(run: str, serial: PathId, database: History) -> StoredResult:
    """The stored form of a published result."""
    return found(get_result(database, id_of(database, run, serial) or 0), "such result in the history")


@router.get("/results/{result_id}/image", response_class=FileResponse)
def image(result: TheResult, database: History) -> FileResponse:
    """The evidence, as PNG with the camera's own pixels."""
    return FileResponse(evidence_path(database, result), media_type="image/png")


@router.post("/results/{result_id}/reading", response_model_exclude_none=True)
def try_vertices(placing: Placing, result: TheResult, database: History) -> Findings:
    """What these vertices would give. Nothing is stored."""
    return corrected(result, placing.vertices, _recipe_of(result, database))


@router.post("/results/{result_id}/corrections", response_model_exclude_none=True)
def correct(placing: SignedPlacing, result: TheResult, database: History) -> StoredResult:
    """Store an operator's vertices beside the original. The verdict that went to the PLC is not recalled."""
    findings = corrected(result, placing.vertices, _recipe_of(result, database))
    correction = Correction(time=datetime.now(UTC), who=placing.who, why=placing.why, findings=findings)
    with database.transaction():
        add_correction(database, result.id, correction)
    return found(get_result(database, result.id), "such result")


@router.put("/results/{result_id}/specimen", status_code=204)
def refile(filing: Filing, result: TheResult, database: History) -> None:
    """Put the result under a specimen, or under none."""
    if filing.specimen is not None:
        found(get_specimen(database, filing.specimen), f"specimen {filing.specimen}")
    file_result(database, result.id, filing.specimen)


def evidence_path(database: Database, result: StoredResult) -> Path:
    path = database.folder / result.image if result.image else None
    return found(path if path and path.is_file() else None, "image of this result")


def _recipe_of(result: StoredResult, database: Database) -> Recipe:
    return found(get_recipe(database, result.recipe_hash), "record of the recipe that judged this result")
