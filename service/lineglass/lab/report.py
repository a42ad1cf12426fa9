"""The test report: one HTML file with its pictures inside, and its table as CSV."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import cv2
from markupsafe import Markup

from lineglass import findings_table
from lineglass.charts import Guide, Line, line_chart
from lineglass.findings import Findings
from lineglass.hardness.reading import Reading
from lineglass.lab import figures
from lineglass.lab.block_check import BlockCheck
from lineglass.lab.case_depth import CaseDepth
from lineglass.lab.results import LabResult, counted_readings, not_live
from lineglass.lab.series import Series, summarise_series
from lineglass.overlay import displayable, draw_indentations
from lineglass.pages import picture_uri, render_page
from lineglass_drivers.frame import Image
from lineglass_drivers.images import read_image

MAX_PICTURES = 300
PICTURE_SIZE = (480, 360)
PICTURE_DIAGONALS = 1.5
"""The height of a picture, in diagonals of its indentation."""

CSV_HEADER = ("no", *findings_table.HEADER, "load", "calibration_date", "part_id", "time", "origin", "corrected_by")

PictureSource = Callable[[int], Image | None]
"""Gives the image behind the result at an index, if there is one."""


@dataclass(frozen=True)
class Report:
    results: Sequence[Findings]
    issued: datetime
    title: str = "Vickers hardness test report"
    details: Mapping[str, str] = field(default_factory=dict)
    """Labelled facts for the head of the page: specimen, operator, order."""
    min_hv: float | None = None
    max_hv: float | None = None
    case_depth: CaseDepth | None = None
    block_checks: Sequence[BlockCheck] = ()
    """The block's earlier checks, then the one reported."""
    data: Path | None = None
    """The folder of the history that the results come from, for its evidence images."""


def render_report(report: Report, picture: PictureSource | None = None) -> str:
    """The report as a page that needs no other file. By default pictures come from `data` or each `source`."""
    results = [LabResult.of(result) for result in report.results]
    picture = picture or (lambda index: _stored_image(results[index], report.data))
    # A traverse is not a sample of one hardness, and a block check has figures of its own.
    all_series = [] if report.case_depth or report.block_checks else _series_by_load(results, report)
    checks = [check for reading in counted_readings(results) for check in reading.rules]
    return render_page(
        "report.html",
        report=report,
        results=results,
        figures=figures,
        depths_mm=report.case_depth.traverse.depths_of(results) if report.case_depth else [],
        not_live=not_live(results),
        test_conditions=_test_conditions(results),
        unchecked_rules=sorted({check.rule for check in checks if check.outcome == "not_checkable"}),
        all_series=all_series,
        case_chart=report.case_depth and case_depth_chart(report.case_depth),
        block_chart=report.block_checks[1:] and block_history_chart(report.block_checks),
        pictures=[_picture(picture(index), result) for index, result in enumerate(results[:MAX_PICTURES])],
    )


def write_report(path: Path, report: Report) -> None:
    path.write_text(render_report(report), encoding="utf-8", errors="backslashreplace")


def csv_rows(results: Sequence[Findings]) -> Iterator[list[object]]:
    """A row under `CSV_HEADER` for each result's indentation under test."""
    for number, result in enumerate(map(LabResult.of, results), 1):
        used = (result.conditions.load, result.conditions.calibration_date) if result.conditions else (None, None)
        time = result.time and result.time.astimezone().isoformat(" ", "seconds")
        who = result.corrections[-1].who if result.corrections else None
        yield [number, *findings_table.row_of(result), *used, result.part_id, time, result.origin, who]


def series_chart(series: Series, numbered_hv: Sequence[tuple[float, float]]) -> Markup:
    limits = [
        Guide(f"{name} limit {hv:g}", hv) for name, hv in (("lower", series.min_hv), ("upper", series.max_hv)) if hv
    ]
    return line_chart([Line("", numbered_hv)], "Reading", series.load or "HV", y_guides=limits, whole_x=True)


def case_depth_chart(case: CaseDepth) -> Markup:
    lines = [Line("mean at each depth", case.curve)]
    if case.traverse.n > len(case.curve):
        lines.append(Line("readings", [(one.depth_mm, one.hv) for one in case.traverse.points if one.hv], joined=False))
    return line_chart(
        lines,
        "Depth (mm)",
        case.traverse.load or "HV",
        x_guides=[] if case.depth_mm is None else [Guide(f"{case.method} {case.depth_mm:.3f} mm", case.depth_mm)],
        y_guides=[Guide(f"limit {case.limit_hv:.4g}", case.limit_hv)],
    )


def block_history_chart(checks: Sequence[BlockCheck]) -> Markup:
    limit = checks[-1].block.max_bias_percent
    guides = [Guide(f"limit {value:+g}%", value) for value in (limit, -limit)] if limit else []
    biases = [(number, check.bias_percent) for number, check in enumerate(checks, 1)]
    return line_chart([Line("", biases)], "Check", "Bias (%)", y_guides=guides, whole_x=True)


def _series_by_load(results: Sequence[LabResult], report: Report) -> list[tuple[Series, Markup | None]]:
    groups = defaultdict(list)
    for number, result in enumerate(results, 1):
        groups[result.conditions and result.conditions.load].append((number, result))
    # With a single load, the results that have none belong to its series too.
    if len(groups.keys() - {None}) == 1:
        groups = defaultdict(list, {None: list(enumerate(results, 1))})
    found = []
    for group in groups.values():
        series = summarise_series([result for _, result in group], report.min_hv, report.max_hv)
        numbered_hv = [(number, hv) for number, result in group if (hv := result.hv)]
        if series.n:
            found.append((series, series_chart(series, numbered_hv) if series.n > 1 else None))
    return found


def _test_conditions(results: Sequence[LabResult]) -> dict[str, str]:
    """The distinct loads, dwell times and scales that were used."""
    used: dict[str, dict[str, None]] = defaultdict(dict)
    for conditions in filter(None, (result.conditions for result in results)):
        if conditions.load:
            used["Load"][conditions.load] = None
        if conditions.dwell_s:
            used["Dwell"][f"{conditions.dwell_s:g} s"] = None
        if scale := conditions.scale:
            size = " × ".join(dict.fromkeys(f"{value:.5g}" for value in (scale.um_per_px_x, scale.um_per_px_y)))
            origin = f"{conditions.calibration} of {conditions.calibration_date}" if conditions.calibration else "typed"
            used["Calibration"][f"{origin}, {size} µm/px"] = None
    return {label: "; ".join(values) for label, values in used.items()}


def _stored_image(result: LabResult, data: Path | None) -> Image | None:
    try:
        if data and result.image and (data / result.image).resolve().is_relative_to(data.resolve()):
            return read_image(data / result.image)
        # Testers reuse file names, so a file that is newer than its result shows another indentation.
        source = Path(result.source)
        return None if result.time and source.stat().st_mtime > result.time.timestamp() else read_image(source)
    except (OSError, ValueError):
        return None


def _picture(image: Image | None, result: LabResult) -> str | None:
    """Only an image of the size that was measured: the vertices would not fit another."""
    if image is None or not result.conditions or result.conditions.image_size != (image.shape[1], image.shape[0]):
        return None
    return picture_uri(_close_up(image, result.reading) if result.reading else displayable(image), PICTURE_SIZE[0])


def _close_up(image: Image, reading: Reading) -> Image:
    """The indentation, with its diagonals drawn after the change of scale so that they stay sharp."""
    rows, columns = image.shape[:2]
    height = min(max(round(PICTURE_DIAGONALS * max(reading.diagonals_px)), PICTURE_SIZE[1] // 3), rows)
    width = min(round(height * PICTURE_SIZE[0] / PICTURE_SIZE[1]), columns)
    centre_x, centre_y = (sum(values) / 4 for values in zip(*reading.vertices, strict=True))
    left = round(min(max(centre_x - width / 2, 0), columns - width))
    top = round(min(max(centre_y - height / 2, 0), rows - height))
    zoom = PICTURE_SIZE[0] / max(width, height)
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    view = cv2.resize(
        image[top : top + height, left : left + width],
        size,
        interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC,
    )
    vertices = [((x - left + 0.5) * zoom - 0.5, (y - top + 0.5) * zoom - 0.5) for x, y in reading.vertices]
    return draw_indentations(view, [reading.model_copy(update={"vertices": vertices})])
