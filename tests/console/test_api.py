import csv
import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from lineglass.console.board import Board
from lineglass.console.previews import aid_of
from lineglass_drivers.scenes.indentations import render_indentations
from tests.console.rig import TRIGGERED, ServedStation, indentation_png
from tests.history.samples import result as sample
from tests.station.rig import lineglass, lines_of


def specimen_of(station, hardnesses, **fields):
    path = f"/api/specimens/{(number := station.call('POST', '/api/specimens', json=fields)['id'])}"
    results = [station.drop(indentation_png(hv), f"p{n}.png", specimen=number) for n, hv in enumerate(hardnesses, 1)]
    return path, [result["indentations"][0]["hv"] for result in results]


def test_a_triggered_part_shows_live_and_in_the_metrics(station):
    result = station.trigger()
    station.until(lambda: station.get("/api/live").get("result") == result)
    assert station.get(f"/api/live/pictures/{result['serial']}")["width"] == 480
    families = text_string_to_metric_families(station.http.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    judged = [one for one in samples if one.name == "lineglass_results_total"]
    assert sum(one.value for one in judged) == len(station.results)
    assert {one.labels["origin"] for one in judged} == {"simulated"}
    assert [one.value for one in samples if one.name == "lineglass_ready"] == [1]


def test_the_manual_lists_every_route(station):
    manual = (Path(__file__).parents[2] / "docs/http-api.md").read_text(encoding="utf-8")
    served = {re.sub(r"\{\w+\}", "{}", path) for path in station.get("/openapi.json")["paths"]}
    assert served <= {re.sub(r"\{\w+\}", "{}", path) for path in re.findall(r"`(/[^`?]*)", manual)}


def test_typed_conditions_replace_the_recipes(station):
    plain = station.drop(indentation_png(700))
    typed = station.drop(indentation_png(700), um_per_px=0.4, load="2 kgf")
    assert plain["indentations"][0]["hv"] == pytest.approx(700, rel=0.02)
    assert typed["indentations"][0]["hv"] == pytest.approx(plain["indentations"][0]["hv"] / 2, rel=1e-4)
    assert typed["recipe_hash"] != plain["recipe_hash"]


def test_a_correction_is_judged_by_its_own_recipe_and_keeps_the_original(station):
    first = station.drop(indentation_png(700), "checked.png", recipe=2)
    path, small = f"/api/results/{first['id']}/corrections", [[280, 180], [380, 280], [280, 380], [180, 280]]
    assert station.http.post(path, json={"vertices": small, "who": "A", "why": ""}).status_code == 422
    crossed = [small[0], small[2], small[1], small[3]]
    assert station.http.post(path, json={"vertices": crossed, "who": "A", "why": "x"}).status_code == 400
    station.call("POST", path, json={"vertices": small, "who": "A", "why": "a crack"})

    [line] = lines_of(lineglass("history", "--data", station.data, "--part", "checked", "--json"))
    assert line["indentations"][0]["hv"] == pytest.approx(0.1891 * 9.80665 / 0.04**2, rel=1e-5)
    assert "above the limit of 100" in line["detail"]
    assert line["original"]["indentations"] == first["indentations"]
    assert [(one["who"], one["why"]) for one in line["corrections"]] == [("A", "a crack")]


def test_a_series_its_report_and_its_csv(station):
    name = '=1+1<script>alert("x")</script>'
    path, hvs = specimen_of(station, [680, 700, 730], name=name, min_hv=650, max_hv=750)
    sheet = station.get(path)
    series = sheet["evaluation"]["series"]
    assert series["mean_hv"] == pytest.approx(np.mean(hvs))
    assert series["cp"] == pytest.approx(100 / 6 / np.std(hvs, ddof=1))

    placing = {"vertices": sheet["results"][0]["indentations"][0]["vertices"], "who": "Ann", "why": "looked again"}
    station.call("POST", f"/api/results/{sheet['results'][0]['id']}/corrections", json=placing)
    report = station.http.get(f"{path}/report").text
    assert (report.count("data:image/jpeg"), report.count("looked again"), report.count("<script")) == (3, 1, 0)
    rows = list(csv.DictReader(station.http.get(f"{path}/readings.csv").content.decode("utf-8-sig").splitlines()))
    assert [(row["specimen"], row["corrected_by"]) for row in rows[:2]] == [(f"'{name}", "Ann"), (f"'{name}", "")]


@pytest.mark.parametrize("depths", ["0,2; 0,4; 0,6", "\ufeffFile;Depth (mm)\r\np3;0,6\r\np1;0,2\r\np2;0,4\r\n"])
def test_case_depth_from_typed_or_listed_depths(station, depths):
    path, (_, outer, inner) = specimen_of(station, [700, 600, 450], name="gear", kind="CHD", depths=depths)
    evaluation = station.get(path)["evaluation"]
    assert evaluation["case_depth"]["depth_mm"] == pytest.approx(0.4 + 0.2 * (outer - 550) / (outer - inner))
    assert evaluation["depths_mm"] == [0.2, 0.4, 0.6]


def test_a_block_check_enters_its_history_once(station):
    block = {"name": "B1", "hv": 700, "max_bias_percent": 3, "max_repeatability_percent": 5, "min_readings": 2}
    for hardnesses, outcomes in (([695, 705], ["passed"]), ([640, 650], ["passed", "failed"])):
        path, _ = specimen_of(station, hardnesses, name="daily", kind="block", block=block)
        for _ in range(2):
            station.call("POST", f"{path}/block-check")
        assert [check["outcome"] for check in station.get(path)["evaluation"]["block_checks"]] == outcomes
    assert len((station.data / "block-checks.jsonl").read_text().splitlines()) == 2


def test_a_collecting_specimen_gets_the_cameras_readings(station):
    earlier, _ = specimen_of(station, [], name="first", collecting=True)
    path, _ = specimen_of(station, [], name="second", collecting=True)
    result = station.trigger()
    [stored] = station.until(lambda: [one for one in station.get(path)["results"] if "image" in one])
    assert stored["serial"] == result["serial"]
    assert not station.get(earlier)["specimen"]["collecting"]
    station.call("DELETE", path)
    assert "specimen" not in station.get(f"/api/results/{stored['id']}")


def test_a_specimen_is_found_in_any_case_and_no_mistake_changes_it(station):
    path, _ = specimen_of(station, [700], name="Ölpumpe", kind="block")
    [result] = station.get(path)["results"]
    assert station.http.put(f"/api/results/{result['id']}/specimen", json={"specimn": 1}).status_code == 422
    for block in ({"hv": 1e-320}, {"hv": 1e308}, {"hv": 700, "name": "\ud800"}):
        body = json.dumps({"name": "x", "kind": "block", "block": block})
        assert station.http.put(path, content=body, headers={"content-type": "application/json"}).status_code == 422
    assert [one["readings"] for one in station.get("/api/specimens", named="öLP")] == [1]
    station.call("PUT", f"/api/results/{result['id']}/specimen", json={"specimen": None})
    assert station.get(path)["results"] == []


def test_the_hardness_trend_holds_no_defect_score():
    board = Board()
    board.recipes[1] = None
    board.add_result(sample(1, score=3, conditions={"image_size": (9, 9)}), 0)
    assert [point.value for point in board.snapshot(0).trend] == [None]


def test_the_rate_falls_when_parts_stop():
    board = Board()
    board.recipes[1] = None
    for serial in range(1, 22):
        board.add_result(sample(serial), serial / 2)
    assert [board.snapshot(now_s).parts_per_minute for now_s in (10.5, 10.9, 21.5, 99)] == [120, 120, 60, 0]


def test_the_aid_follows_focus_and_clipping_but_not_the_lamp():
    image = render_indentations(0, size=(640, 480), diagonal_px=200).image
    sharp, blurred, dim, bright = (
        aid_of(one, 0, 0) for one in (image, cv2.GaussianBlur(image, (0, 0), 3), image // 2, cv2.add(image, image))
    )
    assert blurred.sharpness < 0.8 * sharp.sharpness
    assert dim.sharpness == pytest.approx(sharp.sharpness, rel=0.05)
    assert sharp.white_share < 0.02 < bright.white_share


def test_a_reading_from_a_run_without_a_console_keeps_its_own_limits(tmp_path):
    (tmp_path / "soft.png").write_bytes(indentation_png(520))
    (tmp_path / "then.toml").write_text(TRIGGERED)
    replay = "--replay", tmp_path / "soft.png", "--data", tmp_path / "data", "--publish", "tcp://127.0.0.1:*"
    [then] = lines_of(lineglass("run", tmp_path / "then.toml", *replay, "--json"))
    with ServedStation(tmp_path, TRIGGERED.replace("min_hv = 650", "min_hv = 400")) as today:
        placing = {"vertices": then["indentations"][0]["vertices"]}
        again = today.ready().call("POST", "/api/results/1/reading", json=placing)
    assert (again["verdict"], again["detail"]) == ("reject", then["detail"])
