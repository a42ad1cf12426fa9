"""Apply the lab's maths to a stored specimen, for the page and for its report."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from lineglass.history.records import StoredResult
from lineglass.history.specimens import Specimen
from lineglass.judgement import Record
from lineglass.lab import figures, report
from lineglass.lab.block_check import BlockCheck, as_logged, check_block, history_up_to, read_checks
from lineglass.lab.case_depth import CHD_LIMIT_HV, CaseDepth, case_hardening_depth, core_hardness, nitriding_depth
from lineglass.lab.series import Series, summarise_series
from lineglass.lab.traverse import Traverse, parse_depths
from lineglass_drivers.errors import InputError

BLOCK_LOG = "block-checks.jsonl"
CORE_READINGS = 3


class Evaluation(Record):
    """What a specimen's readings come to: the one of `series`, `case_depth` and `block_checks` that its kind asks."""

    series: Series | None = None
    case_depth: CaseDepth | None = None
    depths_mm: Sequence[float] = ()
    """Of a traverse, for each reading in order."""
    block_checks: Sequence[BlockCheck] = ()
    """The block's recorded checks from before these readings, then theirs."""
    recorded: bool = False
    """Whether this block check is in the block's history."""
    figures: dict[str, str] = {}  # noqa: RUF012
    notes: Sequence[str] = ()
    chart: str | None = None
    """An `<svg>` element."""
    problem: str | None = None
    """Why there are no figures."""


def evaluate(specimen: Specimen, results: Sequence[StoredResult], folder: Path) -> Evaluation:
    try:
        if not results:
            raise InputError("there are no readings yet")
        if specimen.kind == "series":
            return _series(specimen, results)
        return _block(specimen, results, folder) if specimen.kind == "block" else _case_depth(specimen, results)
    except InputError as error:
        return Evaluation(problem=str(error))


def report_on(specimen: Specimen, results: Sequence[StoredResult], evaluation: Evaluation, who: str) -> report.Report:
    if evaluation.problem:
        raise InputError(f"no report on {specimen.name}: {evaluation.problem}")
    details = {"Specimen": specimen.name, "Note": specimen.note, "Operator": who, "Station": results[0].station}
    return report.Report(
        results,
        issued=datetime.now().astimezone(),
        details={label: text for label, text in details.items() if text},
        min_hv=specimen.min_hv if evaluation.series else None,
        max_hv=specimen.max_hv if evaluation.series else None,
        case_depth=evaluation.case_depth,
        block_checks=evaluation.block_checks,
    )


def _series(specimen: Specimen, results: Sequence[StoredResult]) -> Evaluation:
    series = summarise_series(results, specimen.min_hv, specimen.max_hv)
    numbered_hv = [(number, hv) for number, result in enumerate(results, 1) if (hv := result.hv)]
    chart = report.series_chart(series, numbered_hv) if series.n > 1 else None
    return Evaluation(series=series, figures=figures.series_figures(series), chart=chart)


def _case_depth(specimen: Specimen, results: Sequence[StoredResult]) -> Evaluation:
    if re.search("depth|distance", specimen.depths, re.IGNORECASE):
        traverse = Traverse.from_depth_table(results, specimen.depths, "the depths")
    else:
        traverse = Traverse.at_depths(results, parse_depths(specimen.depths))
    if specimen.kind == "CHD":
        case = case_hardening_depth(traverse, specimen.limit_hv or CHD_LIMIT_HV)
    else:
        case = nitriding_depth(traverse, specimen.core_hv or core_hardness(traverse, CORE_READINGS))
    return Evaluation(
        case_depth=case,
        depths_mm=traverse.depths_of(results),
        figures=figures.case_depth_figures(case),
        notes=case.notes,
        chart=report.case_depth_chart(case),
    )


def _block(specimen: Specimen, results: Sequence[StoredResult], folder: Path) -> Evaluation:
    """A check is dated by its last reading."""
    if specimen.block is None:
        raise InputError("give the block's certified hardness")
    logged = read_checks(folder / BLOCK_LOG)
    check = as_logged(check_block(results, specimen.block, results[-1].time), logged)
    checks = history_up_to(check, logged)
    return Evaluation(
        block_checks=checks,
        recorded=check in logged,
        figures=figures.block_figures(check),
        notes=check.notes,
        chart=report.block_history_chart(checks) if checks[1:] else None,
    )
