"""The page in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.rig import TRIGGERED, ServedStation, indentation_png
from tests.hardness.readings import NAMES_IN_ORDER

MARKUP = "<img src=x onerror=alert(1)>"


def choose_files(page, files):
    given = [{"name": name, "mimeType": "image/png", "buffer": content} for name, content in files.items()]
    page.locator(".drop input[type=file]").set_input_files(given)


def test_a_verdict_shows_with_its_overlay_and_then_ages(station, page):
    page.goto(station.url)
    page.get_by_label("Recipe").select_option("2")
    station.until(lambda: station.status["recipe_number"] == 2)
    page.get_by_role("button", name="Trigger").tap()
    [result] = station.until(lambda: station.results)
    station.call("PUT", "/api/recipe", json={"number": 1})
    expect(page.locator(".verdict")).to_contain_text(re.compile(f"simulated.*REJECT.*{result['detail']}"))
    diagonal = page.locator(".frame polyline").first.get_attribute("points")
    assert [float(value) for value in re.split("[ ,]", diagonal)[:2]] == result["indentations"][0]["vertices"][0]
    expect(page.locator(".verdict.old")).to_contain_text(re.compile(r"Last part, \d+ s ago"))

    page.get_by_role("button", name="Focus aid").tap()
    expect(page.locator(".caption")).to_contain_text("Sharpness")
    page.locator(".rejects a").first.tap()
    expect(page.locator("h1")).to_contain_text(f"Part {result['part_id']}")


def test_a_vertex_is_dragged_and_nudged_and_the_change_is_kept(station, page):
    first = station.drop(indentation_png(700))
    page.goto(f"{station.url}/#/results/{first['id']}")
    box = page.get_by_label("Vertex 2").bounding_box()
    zoom = page.locator("svg.picture").evaluate("view => view.getScreenCTM().a")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 20, y, steps=2)
    page.mouse.up()
    page.keyboard.press("Shift+ArrowDown")
    page.get_by_role("button", name="Up").tap()
    page.get_by_label("Your name").fill("Ann")
    page.get_by_label("Why").fill(MARKUP)
    page.get_by_role("button", name="Save this reading").tap()
    expect(page.get_by_text(MARKUP)).to_be_visible()

    stored = station.get(f"/api/results/{first['id']}")
    (old_x, old_y), new = first["indentations"][0]["vertices"][1], stored["indentations"][0]["vertices"][1]
    assert new == pytest.approx([old_x + 20 / zoom, old_y + 1.75], abs=0.05)
    assert stored["original"]["indentations"] == first["indentations"]


def test_a_traverse_from_files_to_its_report(station, page):
    page.goto(f"{station.url}/#/lab")
    page.get_by_label("New specimen").fill(MARKUP)
    page.get_by_label("Kind of test").select_option("CHD")
    page.get_by_role("button", name="Create").tap()
    expect(page.locator("h1")).to_have_text(MARKUP)
    files = {f"p{number}.png": indentation_png(hv) for number, hv in ((10, 450), (2, 600), (1, 700))}
    choose_files(page, {**files, "notes.png": b"text"})
    expect(page.locator(".drop")).to_contain_text(re.compile("3 of 4 inspected.*notes.png: not a readable image"))
    depths = {"name": "d.csv", "mimeType": "text/csv", "buffer": b"\xef\xbb\xbfDepth (mm)\r\n0,2\r\n0,4\r\n0,6\r\n"}
    page.locator("form input[type=file]").set_input_files(depths)
    expect(page.locator(".facts")).to_contain_text(re.compile(r"CHD0\.4[5-8]\d mm"))
    expect(page.locator("svg.chart")).to_be_visible()
    with page.expect_popup() as report:
        page.get_by_role("link", name="Report", exact=True).tap()
    expect(report.value.locator("figure img")).to_have_count(3)


def test_files_are_measured_in_the_order_that_the_commands_use(station, page):
    page.goto(f"{station.url}/#/lab")
    png, newest_first = indentation_png(700), []
    for names in NAMES_IN_ORDER:
        choose_files(page, dict.fromkeys(reversed(names), png))
        newest_first[:0] = reversed(names)
        expect(page.locator(".gallery p strong")).to_have_text(newest_first)


def test_the_judged_part_of_a_belt_is_pointed_out(station, page):
    result = station.drop(indentation_png(700))
    on_belt = {name: value for name, value in result.items() if name != "conditions"} | {"position": [120, 340]}
    page.route(f"**/api/results/{result['id']}", lambda route: route.fulfill(json=on_belt))
    page.goto(f"{station.url}/#/results/{result['id']}")
    expect(page.locator(".judged circle")).to_have_attribute("cy", "340")
    expect(page.locator(".judged text")).to_contain_text(str(result["part_id"]))


def test_the_history_is_searched(station, page):
    station.drop(indentation_png(500), f"{MARKUP}.png")
    page.goto(f"{station.url}/#/history")
    page.get_by_label("Verdict").select_option("reject")
    page.get_by_label("Part id or file name").fill(MARKUP)
    page.get_by_role("button", name="Search").tap()
    expect(page.locator("tbody tr")).to_have_text([re.compile(f"REJECT.*dropped{re.escape(MARKUP)}")])
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").tap()
    assert len(download.value.path().read_text(encoding="utf-8").splitlines()) == 2


@pytest.mark.parametrize("width", [390, 1024, 1920])
def test_pages_fit_the_screen_and_controls_fit_a_finger(station, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    result = station.drop(indentation_png(700))
    for path, last in (
        ("live", ".health li"),
        ("lab", ".drop"),
        (f"results/{result['id']}", ".pad"),
        ("history", "td"),
    ):
        page.goto(f"{station.url}/#/{path}")
        page.locator(last).first.wait_for()
        assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth"), path
        controls = page.locator("button, .button, nav a, select, input:visible")
        assert min(controls.evaluate_all("all => all.map(one => one.getBoundingClientRect().height)")) >= 44, path


def test_without_a_history_images_are_measured_and_a_lost_station_shows(tmp_path, page):
    with ServedStation(tmp_path, TRIGGERED, history=False) as station:
        page.goto(f"{station.ready().url}/#/lab")
        expect(page.locator(".notice")).to_contain_text("needs a history")
        files = page.evaluate_handle(
            """bytes => { const files = new DataTransfer();
                files.items.add(new File([new Uint8Array(bytes)], "a.png")); return files; }""",
            list(indentation_png(700)),
        )
        page.dispatch_event("main", "drop", {"dataTransfer": files})
        expect(page.locator(".gallery .reading")).to_have_text(re.compile(r"(69|70)\d HV 1"))
        assert station.http.get("/api/results").status_code == 409

        page.get_by_role("link", name="Live").tap()
        station.trigger()
        expect(page.locator(".verdict")).to_contain_text(re.compile("ACCEPT|REJECT"))
        console = station.member("console")
        console.suspend()
        expect(page.locator(".verdict .word")).to_have_text("NO CONNECTION")
        console.resume()
        expect(page.locator("#state")).to_have_text("✓ Ready")
    expect(page.locator(".verdict .word")).to_have_text("NO CONNECTION")
