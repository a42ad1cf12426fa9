"""Stations at their ordinary work."""

import shutil

import cv2
import pytest

from lineglass_drivers.reasons import Reason
from lineglass_drivers.recording.entries import RecordedFrame, RecordedTrigger
from lineglass_drivers.recording.reader import read_recording
from lineglass_drivers.scenes.indentations import render_indentations
from tests.drivers.cameras.support import viky_cti
from tests.station.rig import (
    CONFIG,
    FAULT,
    HARDNESS,
    READY,
    SIMULATED,
    RunningStation,
    is_gone,
    lineglass,
    lines_of,
    simulated_station,
)

SOFT = '[recipes.2]\nname = "soft"\nhardness = { um_per_px = 0.2, load = "HV1", min_hv = 500, max_hv = 540 }\n'


def save_indentation(path, seed=1):
    assert cv2.imwrite(str(path), render_indentations(seed, size=(480, 480), diagonal_px=257).image)


@pytest.mark.parametrize("name", ["microscope", "conveyor", "belt"])
def test_an_example_gives_good_and_bad_parts_and_ctrl_c_ends_every_process(tmp_path, name):
    with RunningStation(tmp_path, CONFIG / f"{name}.toml") as station:
        station.until(
            lambda: (
                {"ok", "out_of_tolerance" if name == "microscope" else "defect"}
                <= {r["reason"] for r in station.results}
            )
        )
        children = station.children()
        assert station.stop() == 0
    assert all(map(is_gone, children))
    assert "Traceback" not in station.log
    assert {result["origin"] for result in station.results} == {"simulated"}
    assert [result["serial"] for result in station.published] == list(range(1, len(station.results) + 1))


def test_replaying_real_indentations_gives_what_measure_gives(tmp_path, shared):
    folder = shared / "data" / "vickers"
    with RunningStation(tmp_path, CONFIG / "microscope.toml", "--replay", folder) as station:
        assert station.wait() == 0
    measured = lines_of(lineglass("measure", folder, "--json"))
    assert len(measured) == 104
    assert [(r["source"], r["indentations"]) for r in station.results] == [
        (m["source"], m["indentations"]) for m in measured
    ]
    assert station.published == station.results


def test_replaying_real_tiles_gives_what_inspect_gives(tmp_path, shared):
    tiles, model = shared / "data" / "tiles", tmp_path / "tiles.model"
    assert lineglass("teach", tiles / "teach", "--output", model).returncode == 0
    with RunningStation(tmp_path, CONFIG / "conveyor.toml", "--replay", tiles / "check", "--model", model) as station:
        assert station.wait() == 0
    inspected = lines_of(lineglass("inspect", tiles / "check", "--model", model, "--json"))
    assert len(inspected) == 207
    keys = "source", "verdict", "score", "regions"
    assert [[r[key] for key in keys] for r in station.results] == [[i[key] for key in keys] for i in inspected]
    assert station.published == station.results


def test_a_replay_names_an_unreadable_file_goes_on_and_leaves_the_lines_plc_and_history_alone(tmp_path):
    images = tmp_path / "images"
    images.mkdir()
    save_indentation(images / "a.png")
    (images / "b.png").touch()
    save_indentation(images / "c.png")
    text = simulated_station(tables='[plc]\nprotocol = "modbus"\n[history]\nfolder = "kept"\n')
    with RunningStation(tmp_path, text, "--replay", images) as station:
        assert station.wait() == 1
    assert [(r["reason"], r["origin"]) for r in station.results] == [
        (word, "replay") for word in ("ok", "failed", "ok")
    ]
    assert "b.png" in station.results[1]["error"]
    assert "plc" not in station.status["processes"]
    assert not (tmp_path / "kept").exists()


def test_a_triggered_replay_gives_the_plc_each_file_under_its_own_part_id(tmp_path, plc):
    save_indentation(tmp_path / "a.png")
    (tmp_path / "b.png").touch()
    with RunningStation(tmp_path, simulated_station(), "--replay", tmp_path, "--triggered", *plc.options) as station:
        station.ready()
        plc.arm()
        shown = [plc.inspect(part_id) for part_id in (41, 7)]
        assert station.wait() == 1
    assert [(each.part_id, each.verdict, each.reason) for each in shown] == [(41, 1, 0), (7, 2, Reason.FAILED.code)]
    assert shown[0].status & SIMULATED
    assert [result["part_id"] for result in station.results] == [41, 7]


def test_the_plc_selects_recipes_and_a_missing_one_rejects_every_part(tmp_path, plc):
    text = simulated_station(
        'trigger = "software"\nbad_share = 0', SOFT + "[timing]\ndeadline_ms = 20000\npairing_ms = 5000"
    )
    with RunningStation(tmp_path, text, *plc.options) as station:
        station.ready()
        plc.arm()
        for part_id, wanted in enumerate((1, 2, 9, 1), 1):
            plc.write(102, wanted)
            shown = plc.inspect(part_id)
            assert shown.status & (READY | FAULT) == (FAULT if wanted == 9 else READY)
            assert shown.recipe == (2 if wanted == 9 else wanted)
    assert [result["reason"] for result in station.results] == ["ok", "out_of_tolerance", "failed", "ok"]
    assert "recipe 9 is wanted" in station.results[2]["detail"]


def test_a_watched_folder_measures_each_file_once_across_a_restart(tmp_path):
    (tmp_path / "watched").mkdir()
    save_indentation(tmp_path / "image.png")
    text = f'[camera]\nkind = "folder"\npath = "watched"\nledger = "seen"\nquiet_s = 0.05\n{HARDNESS}'
    for names in (["a.png", "b.png"], ["c.png"]):
        with RunningStation(tmp_path, text) as station:
            for count, name in enumerate(names, 1):
                shutil.copy(tmp_path / "image.png", tmp_path / "watched" / name)
                station.until(lambda: len(station.results) >= count)
        assert [result["source"][-5:] for result in station.results] == names


def test_a_file_that_was_saved_before_a_trigger_does_not_answer_it(tmp_path, plc):
    (tmp_path / "watched").mkdir()
    camera = '[camera]\nkind = "folder"\npath = "watched"\nledger = "seen"\n'
    text = f"{camera}{HARDNESS}[timing]\npairing_ms = 50000\ndeadline_ms = 60000"
    with RunningStation(tmp_path, text, *plc.options) as station:
        station.ready()
        plc.arm()
        save_indentation(tmp_path / "watched" / "the part before.png")
        shown = plc.inspect(7)
        station.next_accept()
    assert (shown.part_id, shown.verdict, shown.reason) == (7, 2, 23)


def test_a_trigger_passes_over_the_frames_that_a_free_running_camera_had_under_way(tmp_path, plc):
    camera = f"[camera]\nkind = 'genicam'\ncti = '{viky_cti()}'\nserial = '0'\nnodes.AcquisitionFrameRate = 10.0\n"
    text = f"workers = 1\n{camera}{HARDNESS}[timing]\npairing_ms = 20000\ndeadline_ms = 60000"
    with RunningStation(tmp_path, text, "--record", tmp_path / "a.mcap", *plc.options) as station:
        station.ready()
        plc.arm()
        plc.write(101, 60_000)
        [result] = station.until(lambda: [result for result in station.results if result["part_id"] == 60_000])
    entries = list(read_recording(tmp_path / "a.mcap"))
    [trigger] = [entry for entry in entries if isinstance(entry, RecordedTrigger)]
    later = [e.number for e in entries if isinstance(e, RecordedFrame) and e.frame.taken_s >= trigger.at_s]
    assert later.index(result["frame"]) >= 3


def test_a_port_that_is_taken_stops_the_start_with_its_cause(tmp_path, plc):
    with RunningStation(tmp_path, simulated_station(), *plc.options) as first:
        first.ready()
        same_publisher = lineglass("run", tmp_path / "station.toml", "--publish", first.endpoint)
        same_plc = lineglass("run", tmp_path / "station.toml", "--publish", "tcp://127.0.0.1:*", *plc.options)
    assert (same_publisher.returncode, same_plc.returncode) == (1, 1)
    assert f"cannot publish on {first.endpoint}" in same_publisher.stderr
    assert str(plc.port) in same_plc.stderr
    assert "Traceback" not in same_publisher.stderr + same_plc.stderr


def test_a_belt_whose_decision_line_cannot_be_seen_rejects_and_says_why(tmp_path):
    text = '[camera]\nkind = "simulated"\nscene = "belt"\n[defects]\nregion_of_interest = [0, 0, 600, 1024]\n[belt]'
    with RunningStation(tmp_path, text) as station:
        station.until(lambda: station.results)
    assert station.results[0]["reason"] == "unseen"
    assert "decision_line lies outside" in station.results[0]["error"]
