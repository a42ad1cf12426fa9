import os
import re
import shutil
from datetime import UTC, datetime, timedelta, timezone

import cv2
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from lineglass.findings import failure
from lineglass.hardness.calibration import ReferenceBlock
from lineglass.history.records import Correction
from lineglass.lab.block_check import check_block
from lineglass.lab.case_depth import case_hardening_depth
from lineglass.lab.report import CSV_HEADER, Report, csv_rows, render_report
from lineglass.lab.results import LabResult
from lineglass.lab.traverse import Traverse
from lineglass_drivers.reasons import Reason
from tests.hardness.readings import SIZE, findings

NOW = datetime(2026, 3, 1, tzinfo=UTC)
NAME = "<img src=x onerror=alert(1)>{{7*7}}"
IMAGE = np.full(SIZE[::-1], 30000, np.uint16)
RESULTS = [findings(590, NAME), findings(610), findings(900, status="review"), failure("cut.png", NAME)]


def test_the_page_in_a_browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    html = render_report(Report(RESULTS, NOW, NAME, {NAME: NAME}, min_hv=600), lambda index: IMAGE)
    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.set_content(html)
        text = page.inner_text("body")
        assert page.title() == NAME and text.count(NAME) == 6
        assert page.eval_on_selector_all("img", "all => all.map(img => img.naturalWidth)") == [480] * 3
        assert all(url.startswith("data:") for url in requests)
        assert page.pdf().startswith(b"%PDF")
    assert all(words in text for words in ("600.0 HV 1", "2 of 4 results", "Below the lower limit", "out of focus"))
    assert "900 HV" not in text


def test_each_load_has_its_own_series():
    html = render_report(Report([findings(600), findings(500, load="HV5"), failure("a", "damaged")], NOW))
    assert "Series at HV 1" in html and "Series at HV 5" in html


def test_a_picture_of_another_size_is_not_shown():
    html = render_report(Report(RESULTS[1:2], NOW), lambda index: IMAGE[::2, ::2])
    assert "<img" not in html and "No picture for 1 of 1" in html


def test_replayed_results_are_marked_in_page_and_csv():
    result = LabResult(**dict(findings(600)), part_id=7, time=NOW, origin="replay")
    assert "marked replay" in render_report(Report([result], NOW))
    cells = dict(zip(CSV_HEADER, next(csv_rows([result])), strict=True))
    assert (cells["hv"], cells["load"], cells["part_id"], cells["origin"]) == (600, "HV 1", 7, "replay")


def test_csv_gives_local_time_as_the_report_does():
    result = LabResult(**dict(findings(600)), time=NOW.astimezone(timezone(timedelta(minutes=7))))
    assert next(csv_rows([result]))[CSV_HEADER.index("time")] == str(NOW.astimezone())


def test_a_corrected_reading_shows_who_why_and_the_original():
    original, corrected = findings(900), findings(600)
    change = Correction(time=NOW, who="night shift", why="crack at a tip", findings=corrected)
    result = LabResult.of(corrected.model_copy(update={"original": original, "corrections": [change]}))
    html = render_report(Report([result], NOW))
    assert "Corrected by night shift: crack at a tip" in html and "First read as: 900 HV 1" in html


@pytest.mark.parametrize(
    ("image", "written_after_s", "shown"),
    [("e.png", 9, True), ("../a.png", 9, False), (None, 9, False), (None, -9, True)],
)
def test_a_picture_is_the_evidence_or_a_source_that_was_not_overwritten(tmp_path, image, written_after_s, shown):
    (tmp_path / "history").mkdir()
    for name in ("a.png", "history/e.png"):
        cv2.imwrite(tmp_path / name, IMAGE)
    os.utime(tmp_path / "a.png", (NOW.timestamp() + written_after_s,) * 2)
    result = LabResult(**dict(findings(600, str(tmp_path / "a.png"))), time=NOW, image=image)
    assert ("<img" in render_report(Report([result], NOW, data=tmp_path / "history"))) == shown


def test_a_traverse_under_one_file_name_keeps_its_depths_and_ignores_part_limits():
    results = [findings(hv).model_copy(update={"reason": Reason.OUT_OF_TOLERANCE}) for hv in (700, 400)]
    html = render_report(Report(results, NOW, case_depth=case_hardening_depth(Traverse.at_depths(results, [0.1, 0.3]))))
    assert re.findall(r'"number">(0\.\d00)<', html) == ["0.100", "0.300"]
    assert "Rejected" not in html


def test_block_checks_are_dated_in_the_reports_zone():
    checks = [check_block(RESULTS[:2], ReferenceBlock(hv=600), NOW)] * 2
    issued = NOW.astimezone(timezone(timedelta(hours=9))) + timedelta(days=1)
    assert "2026-03-01 09:00" in render_report(Report(RESULTS[:2], issued, block_checks=checks))
