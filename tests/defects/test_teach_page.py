import shutil
from dataclasses import replace

import pytest

from lineglass.defects.labels import read_labelled_folder
from lineglass.defects.teach import teach
from lineglass.defects.teach_page import MAX_PICTURES, teaching_page
from lineglass_drivers.scenes.fillets import write_teaching_folder

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fillets")
    write_teaching_folder(folder, range(40), size=(480, 384))
    return teach(read_labelled_folder(folder), jobs=1), folder


def with_outcome(teaching, correct):
    return replace(teaching, held_out=[replace(item, correct=correct) for item in teaching.held_out])


def test_a_faultless_teach_in_says_so(taught):
    page = teaching_page(with_outcome(taught[0], True), taught[1], "m")
    assert "No defect was missed" in page
    assert "No good part was rejected" in page
    assert "<figure" not in page


def test_a_browser_shows_the_worst_mistakes_first_with_nothing_fetched(taught, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    teaching, folder = taught
    file = tmp_path / "page.html"
    file.write_text(teaching_page(with_outcome(teaching, False), folder, MARKUP), encoding="utf-8")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page, fetched = browser.new_page(viewport={"width": 400, "height": 800}), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(file.as_uri())
        assert fetched == [file.as_uri()]
        assert page.inner_text("h1") == f"Teach-in of {MARKUP}"
        assert page.locator("svg polyline").count() == 1
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        names = page.locator("figcaption b").all_inner_texts()
    scores = {item.image.path.relative_to(folder).as_posix(): item.findings.score for item in teaching.held_out}
    assert len(names) == 2 * MAX_PICTURES
    assert scores[names[0]] == min(score for name, score in scores.items() if name.startswith("fan_bone"))
    assert scores[names[MAX_PICTURES]] == max(score for name, score in scores.items() if name.startswith("good"))
