"""Marking, teaching again and switching, on a real station with a small model."""

import cv2
import pytest
from playwright.sync_api import expect

from lineglass.defects.labels import read_labelled_folder
from lineglass.defects.model import read_model, write_model
from lineglass.defects.teach import teach
from lineglass_drivers.scenes.fillets import render_fillet, write_teaching_folder
from tests.console.rig import ServedStation
from tests.defects.taught import backbone
from tests.station.rig import at_python_start, is_gone, wait_for

SIZE = (480, 384)
STATION = f"""workers = 1
[camera]
kind = "simulated"
scene = "fillets"
size = {list(SIZE)}
trigger = "software"
[defects]
model = "first.model"
[console]
teaching_folders = {{ 1 = "teach" }}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("line")
    write_teaching_folder(folder / "teach", range(24), size=SIZE)
    teaching = teach(read_labelled_folder(folder / "teach"), backbone=backbone(), jobs=1)
    write_model(teaching.model, folder / "first.model")
    return folder


def fillet_png(seed):
    return cv2.imencode(".png", render_fillet(seed, defective=True, size=SIZE).image)[1].tobytes()


def marked(folder):
    return [image for image in read_labelled_folder(folder / "teach") if image.path.name.startswith("marked-")]


def test_marks_reach_the_teaching_folder_and_can_be_changed(folder, page):
    with ServedStation(folder, STATION) as station:
        results = (station.drop(fillet_png(seed)) for seed in range(101, 121))
        station.ready()
        result = next(result for result in results if sum(region["defect"] for region in result["regions"]) == 1)
        page.goto(f"{station.url}/#/results/{result['id']}")
        page.get_by_role("button", name="False alarm").tap()
        page.get_by_label("Your name").fill("Ann")
        page.get_by_role("button", name="Save as a good part").tap()
        expect(page.get_by_text("marked by Ann")).to_be_visible()
        assert [image.kind for image in marked(folder)] == ["good"]

        page.get_by_role("button", name="Outline a missed defect").tap()
        zoom, left, top = page.locator("svg.picture").evaluate(
            "v => { const m = v.getScreenCTM(); return [m.a, m.e, m.f]; }"
        )
        for step, (x, y) in enumerate([(200, 150), (240, 150), (240, 180), (200, 180)]):
            page.mouse.move(left + zoom * x, top + zoom * y)
            if step == 0:
                page.mouse.down()
        page.mouse.up()
        page.get_by_label("Kind of region 1").fill("../bruise")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.get_by_role("button", name="Save with 1 defect").tap()
        [image] = marked(folder)
        assert cv2.boundingRect(image.load()[1]["../bruise"].astype("uint8")) == pytest.approx(
            (200, 150, 41, 31), abs=1
        )

        page.reload()
        page.get_by_role("button", name="Withdraw").tap()
        expect(page.get_by_text("marked by Ann")).to_be_hidden()
        assert marked(folder) == []


def test_a_switch_outlasts_a_restart_and_has_a_way_back(folder, page, tmp_path):
    # At its usual priority, teaching would get next to nothing of a loaded machine.
    even_priority = at_python_start(tmp_path, "import os\nos.nice = os.getsid = lambda _: 0")
    with ServedStation(folder, STATION, env=even_priority) as station:
        old = station.ready().trigger()["model_hash"]
        result = station.drop(fillet_png(201))
        station.call("PUT", f"/api/results/{result['id']}/marks", json={"who": "Ann", "defects": []})
        page.goto(f"{station.url}/#/model")
        page.get_by_role("button", name="Teach again").tap()
        state = station.until(lambda: "outcome" in (state := station.get("/api/models/1")) and state)
        new = state["outcome"]["model_hash"]
        assert state["outcome"]["images"] == 25
        assert state["outcome"]["compared"] >= 2
        assert read_model(station.data / "models" / f"{new}.model").backbone is not None
        assert station.trigger()["model_hash"] == old != new

        page.get_by_label("Your name").fill("Ann")
        page.get_by_role("button", name="Switch to this model").tap()
        expect(page.get_by_text("This model is in use")).to_be_visible()
        assert station.trigger()["model_hash"] == new

    with ServedStation(folder, STATION.replace('trigger = "software"', "fps = 5"), port=station.port) as station:
        station.ready().until(lambda: station.results)
        assert station.results[0]["model_hash"] == new
        assert station.http.put("/api/models/1", json={"model_hash": "0" * 16, "who": "A"}).status_code == 404
        page.get_by_role("button", name="Go back").tap()
        station.until(lambda: station.results[-1]["model_hash"] == old)


def test_teaching_gives_way_and_ends_with_the_console(folder):
    with ServedStation(folder, STATION) as station:
        station.ready().call("POST", "/api/models/1/teaching")
        assert station.http.post("/api/models/1/teaching").status_code == 400
        console = station.member("console")
        [teacher] = console.children()
        wait_for(lambda: teacher.nice() != station.member("judge").nice())
        console.kill()
        wait_for(lambda: is_gone(teacher))
        assert station.status["ready"]
