"""The history of a real station, read with the command."""

import csv
import json
from pathlib import Path

import cv2
import jsonschema
import psutil
import pytest

from lineglass_drivers.frame import Frame
from lineglass_drivers.images import read_image
from lineglass_drivers.recording.writer import RecordingWriter
from lineglass_drivers.scenes.indentations import render_indentations
from tests.history.samples import history_of, result
from tests.station.rig import HARDNESS, RunningStation, is_gone, lineglass, lines_of, simulated_station, wait_for

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/result.schema.json").read_text(encoding="utf-8"))


def stored(folder, *options):
    done = lineglass("history", "--data", folder, "--json", *options)
    assert done.returncode == 0, done.stderr
    return lines_of(done)


def counts(station):
    return station.status["processes"]["history"]["counts"]


def test_the_published_schema_is_current():
    assert json.loads(lineglass("schema").stdout) == SCHEMA, "run: lineglass schema > docs/result.schema.json"
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


def test_a_replay_is_stored_whole_with_the_pixels_of_its_rejects(tmp_path):
    (tmp_path / "images").mkdir()
    for number, diagonal_px in enumerate([257, 257, 300, 257, 200]):
        image = render_indentations(number, size=(480, 480), diagonal_px=diagonal_px).image
        cv2.imwrite(str(tmp_path / f"images/{number}.png"), image)
    (tmp_path / "images/5.png").write_text("no image")
    (tmp_path / "station.toml").write_text(f'workers = 1\n[camera]\nkind = "simulated"\n{HARDNESS}')
    data, options = tmp_path / "data", ("--replay", tmp_path / "images", "--publish", "tcp://127.0.0.1:*", "--json")

    printed = lines_of(lineglass("run", tmp_path / "station.toml", "--data", data, *options))
    lines = stored(data)
    assert [{key: line[key] for key in line.keys() - {"id", "image"}} for line in lines] == printed
    assert [line["origin"] for line in lines] == ["replay"] * 6
    assert ["image" in line for line in lines] == [True, False, True, False, True, False]
    for line in lines:
        jsonschema.validate(line, SCHEMA)
        if "image" in line:
            assert (read_image(data / line["image"]) == read_image(Path(line["source"]))).all()
    assert stored(data, "--gaps") == []
    assert [line["part_id"] for line in stored(data, "--verdict", "reject")] == [3, 5, 6]
    assert [line["part_id"] for line in stored(data, "--part", "4")] == [4, 5]


def test_what_the_history_showed_outlasts_a_kill(tmp_path):
    text, data = simulated_station("fps = 20", top="workers = 1"), tmp_path / "data"
    with RunningStation(tmp_path, text, "--data", data) as station:
        station.ready().until(lambda: counts(station).get("stored", 0) >= 5)
        shown = [(line["run"], line["serial"]) for line in stored(data)]
        everyone = [psutil.Process(station.process.pid), *station.children()]
        for process in everyone:
            process.kill()
        wait_for(lambda: all(map(is_gone, everyone)))
    kept = [(line["run"], line["serial"]) for line in stored(data)]
    assert kept[: len(shown)] == shown

    with RunningStation(tmp_path, text, "--data", data) as station:
        station.ready().next_accept()
    [gap] = [gap for gap in stored(data, "--gaps") if gap["what"] == "results"]
    assert (gap["run"], gap["first_serial"], gap["last_serial"]) == (kept[0][0], len(kept) + 1, None)
    assert len(stored(data)) == len(kept) + len(station.results)


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs a limit on the size of another process's files")
def test_a_full_disk_stops_no_verdict_and_what_is_lost_is_a_gap(tmp_path):
    data = tmp_path / "data"
    with RunningStation(tmp_path, simulated_station("fps = 20", top="workers = 1"), "--data", data) as station:
        station.ready().next_accept()
        history = station.member("history")
        history.rlimit(psutil.RLIMIT_FSIZE, (1000, psutil.RLIM_INFINITY))
        station.until(lambda: counts(station)["missing_images"] and counts(station)["waiting"] > 10)
        assert "cannot store" in station.status["processes"]["history"]["note"]
        assert station.status["ready"]
        station.next_accept()
        history.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        station.until(lambda: not station.status["processes"]["history"]["note"])
        assert station.member("history") == history
    lines, gaps = stored(data), stored(data, "--gaps")
    assert [line["serial"] for line in lines] == [line["serial"] for line in station.results]
    unpictured = [line for line in lines if line["verdict"] == "reject" and "frame" in line and "image" not in line]
    assert unpictured
    for line in unpictured:
        assert any(gap["first_serial"] <= line["serial"] <= gap["last_serial"] for gap in gaps)


def test_the_table_gives_each_result_its_time(tmp_path):
    history_of(tmp_path, [one := result(1)]).close()
    row = lineglass("history", "--data", tmp_path).stdout.splitlines()[1]
    assert row.startswith(f"{one.time.astimezone():%Y-%m-%d %H:%M:%S}")


def test_csv_keeps_names_as_text_and_marks_the_origin(tmp_path):
    history_of(tmp_path, [result(1, source="=cmd|' /C calc'!A0", origin="simulated")]).close()
    assert lineglass("history", "--data", tmp_path, "--csv", tmp_path / "out.csv").returncode == 0
    [row] = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["source"], row["origin"]) == ("'=cmd|' /C calc'!A0", "simulated")


@pytest.mark.parametrize(("option", "value"), [("--since", "yesterday"), ("--verdict", "rejct"), ("--until", "14")])
def test_a_bad_filter_is_named(tmp_path, option, value):
    done = lineglass("history", "--data", tmp_path, option, value)
    assert done.returncode == 1
    assert done.stderr.startswith(f"lineglass: {option[2:]}: ")


def test_a_flat_out_replay_of_a_recording_waits_for_every_rejects_image(tmp_path):
    soft = render_indentations(1, diagonal_px=300).image
    with RecordingWriter(tmp_path / "0.mcap") as writer:
        for number in range(40):
            writer.write_frame(number, Frame(soft, f"frame {number}", number))
    for lap in range(1, 8):
        (tmp_path / f"{lap}.mcap").hardlink_to(tmp_path / "0.mcap")
    with RunningStation(tmp_path, simulated_station(), "--replay", tmp_path, "--data", tmp_path / "data") as station:
        assert station.wait() == 0
    assert ["image" in line for line in stored(tmp_path / "data")] == [True] * 320
