import numpy as np
import pytest

from lineglass.findings import Findings
from lineglass.station.recorded import Recorded, Verdict
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame
from lineglass_drivers.recording.writer import RecordingWriter
from tests.station.faults import Line
from tests.station.rig import CONFIG, HARDNESS, RunningStation, lineglass, lines_of, simulated_station
from tests.station.test_running import SOFT


def essence(results):
    return [(r["part_id"], r["reason"], r["source"], r.get("indentations"), r.get("regions")) for r in results]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A recording in which the camera lost every fifth frame, with its results."""
    folder = tmp_path_factory.mktemp("recorded")
    text = simulated_station(
        "fps = 10\nframes = 18\nfaults = { lose_frame_every = 5 }", "[timing]\ndeadline_ms = 60000"
    )
    with RunningStation(folder, text, "--record", folder / "run.mcap") as station:
        assert station.wait() == 0
    assert {"ok", "lost", "out_of_tolerance"} <= {result["reason"] for result in station.results}
    return folder / "run.mcap", station.results


@pytest.mark.parametrize("command", ["replay", "run"])
def test_replay_reproduces_every_finding_and_shows_lost_parts_as_recorded(recorded, command):
    file, results = recorded
    arguments = (
        [file]
        if command == "replay"
        else [file.with_name("station.toml"), "--replay", file, "--publish", "tcp://127.0.0.1:*"]
    )
    replayed = lines_of(lineglass(command, *arguments, "--json"))
    assert essence(replayed) == essence(results)
    assert [result["recorded"]["reason"] for result in replayed] == [result["reason"] for result in results]


def test_another_recipe_lists_the_parts_whose_verdict_changes(recorded, tmp_path):
    file, results = recorded
    (tmp_path / "wide.toml").write_text(HARDNESS.replace("min_hv = 650", "min_hv = 400"))
    done = lineglass("replay", file, "--station", tmp_path / "wide.toml", "--changes", "--json")
    soft = [result["part_id"] for result in results if result["reason"] == "out_of_tolerance"]
    assert [(result["part_id"], result["verdict"]) for result in lines_of(done)] == [(part, "accept") for part in soft]
    assert ", ".join(map(str, soft)) in done.stderr


def test_a_recording_cut_by_a_power_loss_replays_up_to_the_cut(recorded, tmp_path):
    file, results = recorded
    (tmp_path / "cut.mcap").write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    done = lineglass("replay", tmp_path / "cut.mcap", "--json")
    replayed = [result for result in lines_of(done) if "recorded" in result]
    assert 0 < len(replayed) < len(results)
    assert essence(replayed) == essence(results[: len(replayed)])
    assert "cut off" in done.stderr


def test_replay_follows_the_recipe_changes_and_keeps_late_verdicts_and_the_plcs_ids(tmp_path, plc):
    text = simulated_station('trigger = "software"', SOFT, top="workers = 1")
    with RunningStation(tmp_path, text, "--record", tmp_path / "run.mcap", *plc.options) as station:
        line = Line(station.ready(), plc, first_id=500)
        line.recover(in_a_row=4)
        plc.write(102, 2)
        station.member("worker-1").suspend()
        line.recover(in_a_row=4)
        station.until(lambda: len(station.results) == len(line.triggered))
    replayed = lines_of(lineglass("replay", tmp_path / "run.mcap", "--json"))
    assert [each[:3] for each in essence(replayed)] == [each[:3] for each in essence(station.results)]
    assert {"late", "lost"} & {result["reason"] for result in replayed}
    assert [r["recipe"] for r in replayed if "frame" in r] == [r["recipe"] for r in station.results if "frame" in r]


def test_a_recorded_belt_replays_to_the_same_parts(tmp_path):
    text = (CONFIG / "belt.toml").read_text().replace("fps = 15", "fps = 10\nframes = 30").replace("[console]", "")
    with RunningStation(
        tmp_path, text + "\n[timing]\ndeadline_ms = 60000", "--record", tmp_path / "belt.mcap"
    ) as station:
        assert station.wait() == 0
    assert len(station.results) > 3
    assert essence(lines_of(lineglass("replay", tmp_path / "belt.mcap", "--json"))) == essence(station.results)


def test_a_recording_without_frames_is_refused(tmp_path):
    with RecordingWriter(tmp_path / "run.mcap") as writer:
        writer.write_trigger(1, 0.0)
    with pytest.raises(InputError, match="holds no frames"):
        Recorded(tmp_path / "run.mcap")


def test_a_triggered_part_that_overtook_a_free_frame_is_replayed_once(tmp_path):
    """A trigger takes its place among the verdicts at once, ahead of a frame that is still on its way."""
    with RecordingWriter(tmp_path / "run.mcap") as writer:
        for frame in range(3):
            writer.write_frame(frame, Frame(np.zeros((4, 4), np.uint8), "camera", 0.0))
        for part_id, frame, reason in ((41, 1, "ok"), (1, 0, "ok"), (42, None, "lost"), (2, 2, "ok")):
            then = Verdict(reason=reason, run="", part_id=part_id, source="camera", recipe_hash="", frame=frame)
            writer.write_result(then.model_dump_json())
    recorded, good = Recorded(tmp_path / "run.mcap"), Findings(source="camera", reason="ok")
    replayed = [one for place in range(3) for one in recorded.match(place, good, "")]
    shown = {one.recorded and one.recorded.part_id: one.findings.reason for one in replayed}
    assert (len(replayed), shown) == (4, {1: "ok", 41: "ok", 42: "lost", 2: "ok"})
