"""The page that a teach-in leaves beside its model: rates, trade-off curve and worst mistakes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from markupsafe import Markup

from lineglass.charts import Guide, Line, line_chart
from lineglass.defects.labels import GOOD
from lineglass.defects.teach import HeldOut, Teaching
from lineglass.defects.teach_summary import TeachingSummary
from lineglass.overlay import GREEN, displayable, draw_regions
from lineglass.pages import picture_uri, render_page
from lineglass_drivers.frame import Image

MAX_PICTURES = 8
"""Of each sort of mistake."""
PICTURE_PX = 480
CLOSE_UP_SHARES = (0.25, 1.6)
"""A close-up spans at least this much of the image's shorter side, and this much of its subject."""
CURVE_REACH = 0.25
"""The curve ends at this false-reject rate, or at twice the budget, since no line runs beyond that."""


@dataclass(frozen=True)
class Mistake:
    name: str
    score: float
    outcome: str
    overlay: str
    close_up: str | None


def teaching_page(teaching: Teaching, folder: Path, model_name: str) -> str:
    """One self-contained HTML file. `folder` is the one that was taught."""
    wrong = sorted((item for item in teaching.held_out if not item.correct), key=lambda item: item.findings.score)
    missed = _one_a_part(item for item in wrong if item.image.kind != GOOD)
    false_rejects = _one_a_part(item for item in reversed(wrong) if item.image.kind == GOOD)
    summary = TeachingSummary.of(teaching)
    return render_page(
        "teaching.html",
        model_name=model_name,
        folder=folder,
        summary=summary,
        chart=_chart(teaching, summary),
        missed=[_illustrate(item, folder) for item in missed],
        false_rejects=[_illustrate(item, folder) for item in false_rejects],
    )


def _one_a_part(items: Iterable[HeldOut]) -> list[HeldOut]:
    """Images of one part are near copies, and would crowd out the other mistakes."""
    firsts: dict[str, HeldOut] = {}
    for item in items:
        firsts.setdefault(item.image.part, item)
    return list(firsts.values())[:MAX_PICTURES]


def _chart(teaching: Teaching, summary: TeachingSummary) -> Markup:
    reach = max(CURVE_REACH, 2 * teaching.false_reject_budget)
    curve = [(100 * at.false_rejects, 100 * at.detection) for at in teaching.curve if at.false_rejects <= reach]
    return line_chart(
        [Line("Thresholds", curve)],
        "Good parts rejected (%)",
        "Defective parts rejected (%)",
        x_guides=[Guide("Budget", 100 * teaching.false_reject_budget)],
        y_guides=[Guide("This model's detection", 100 * summary.detection.rate)],
    )


def _illustrate(item: HeldOut, folder: Path) -> Mistake:
    image, masks = item.image.load()
    findings = item.findings
    overlay = draw_regions(image, [region for region in findings.regions if region.defect])
    labelled = [
        contour
        for mask in masks.values()
        for contour in cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    cv2.polylines(overlay, labelled, True, GREEN, 1 + 2 * max(image.shape) // PICTURE_PX)
    subjects = sorted(labelled, key=cv2.contourArea, reverse=True)
    subjects += [np.array(region.outline, np.float32) for region in findings.regions[:1]]

    if item.image.kind == GOOD:
        outcome = f"rejected: {findings.detail or findings.reason}"
    else:
        outcome = "accepted" if findings.verdict == "accept" else "rejected, but not for the labelled defect"
    return Mistake(
        name=item.image.path.relative_to(folder).as_posix(),
        score=findings.score,
        outcome=outcome,
        overlay=picture_uri(overlay, PICTURE_PX),
        close_up=picture_uri(_close_up(image, subjects[0]), PICTURE_PX) if subjects else None,
    )


def _close_up(image: Image, outline: Image) -> Image:
    """A square round an outline, with nothing drawn on it."""
    left, top, width, height = cv2.boundingRect(outline)
    side = max(CLOSE_UP_SHARES[0] * min(image.shape[:2]), CLOSE_UP_SHARES[1] * max(width, height))
    rows, columns = (
        slice(start := int(np.clip(middle - side / 2, 0, max(0, length - side))), start + int(side) + 1)
        for middle, length in zip((top + height / 2, left + width / 2), image.shape, strict=False)
    )
    return displayable(image[rows, columns])
