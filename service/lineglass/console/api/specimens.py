"""Specimens, their figures and their reports."""

from itertools import zip_longest
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import HTMLResponse, StreamingResponse

from lineglass.console.api.context import History, PathId, csv_download, found
from lineglass.console.lab_work import BLOCK_LOG, Evaluation, evaluate, report_on
from lineglass.history import specimens as store
from lineglass.history.records import StoredResult
from lineglass.history.search import MAX_ID, Search, all_results
from lineglass.history.specimens import Specimen, StoredSpecimen
from lineglass.judgement import Record
from lineglass.lab.block_check import log_check
from lineglass.lab.report import CSV_HEADER, csv_rows, render_report
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image
from lineglass_drivers.images import read_image

router = APIRouter(prefix="/api/specimens", tags=["lab"])
LISTED_SPECIMENS = 100
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
ShortText = Annotated[str, Query(max_length=200)]


class Sheet(Record):
    specimen: StoredSpecimen
    results: list[StoredResult]
    """Oldest first."""
    evaluation: Evaluation


def _specimen(specimen_id: PathId, database: History) -> StoredSpecimen:
    return found(store.get_specimen(database, specimen_id), f"specimen {specimen_id}")


TheSpecimen = Annotated[StoredSpecimen, Depends(_specimen)]


def _sheet(specimen: TheSpecimen, database: History) -> Sheet:
    results = list(all_results(database, Search(specimen=specimen.id)))
    return Sheet(specimen=specimen, results=results, evaluation=evaluate(specimen, results, database.folder))


TheSheet = Annotated[Sheet, Depends(_sheet)]


@router.get("", response_model_exclude_none=True)
def list_specimens(database: History, named: ShortText = "") -> list[StoredSpecimen]:
    """The newest 100 whose name holds `named`."""
    return store.list_specimens(database, LISTED_SPECIMENS, up_to=MAX_ID, named=named)


@router.post("", status_code=201, response_model_exclude_none=True)
def add_specimen(specimen: Specimen, database: History) -> StoredSpecimen:
    return _specimen(store.save_specimen(database, specimen), database)


@router.get("/{specimen_id}", response_model_exclude_none=True)
def specimen_sheet(sheet: TheSheet) -> Sheet:
    """The specimen with its readings, and what they come to."""
    return sheet


@router.put("/{specimen_id}", response_model_exclude_none=True)
def change_specimen(changed: Specimen, specimen: TheSpecimen, database: History) -> StoredSpecimen:
    return _specimen(store.save_specimen(database, changed, specimen.id), database)


@router.delete("/{specimen_id}", status_code=204)
def remove_specimen(specimen: TheSpecimen, database: History) -> None:
    """Its results stay in the history."""
    store.remove_specimen(database, specimen.id)


@router.post("/{specimen_id}/block-check", status_code=204)
def record_block_check(sheet: TheSheet, database: History) -> None:
    """Add this check to the block's history, once."""
    if not sheet.evaluation.block_checks:
        raise InputError(f"no check to record: {sheet.evaluation.problem or 'this specimen is no reference block'}")
    log_check(database.folder / BLOCK_LOG, sheet.evaluation.block_checks[-1])


@router.get("/{specimen_id}/report")
def report(sheet: TheSheet, database: History, who: ShortText = "") -> HTMLResponse:
    """One HTML file, with its pictures inside."""

    def picture(index: int) -> Image | None:
        try:
            return read_image(database.folder / file) if (file := sheet.results[index].image) else None
        except InputError:
            return None

    page = render_report(report_on(sheet.specimen, sheet.results, sheet.evaluation, who), picture)
    disposition = f'inline; filename="specimen-{sheet.specimen.id}.html"'
    return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY, "Content-Disposition": disposition})


@router.get("/{specimen_id}/readings.csv", response_class=StreamingResponse)
def readings(sheet: TheSheet, decimal_comma: bool = False) -> StreamingResponse:
    rows = (
        [*row, sheet.specimen.name, depth_mm]
        for row, depth_mm in zip_longest(csv_rows(sheet.results), sheet.evaluation.depths_mm)
    )
    header = (*CSV_HEADER, "specimen", "depth_mm")
    return csv_download(f"specimen-{sheet.specimen.id}", header, rows, decimal_comma)
