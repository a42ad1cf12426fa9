"""A replay drops nothing and ends, whichever process it loses."""

import cv2
import pytest

from lineglass.station.supervisor import FINISH_S
from lineglass_drivers.recording.entries import RecordedFrame
from lineglass_drivers.recording.reader import read_recording
from lineglass_drivers.scenes.indentations import render_indentations
from tests.station.faults import PROCESS_FAULTS
from tests.station.rig import RunningStation, at_python_start, simulated_station

FILES = 300
CRASH = """import os, sys
sys.addaudithook(lambda event, args: event == "open" and str(args[0]).endswith("020.png") and os._exit(9))"""


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """Good and bad parts in turn."""
    folder = tmp_path_factory.mktemp("images")
    pair = [cv2.imencode(".png", render_indentations(1, size=(480, 480), diagonal_px=d).image)[1] for d in (257, 300)]
    for number in range(FILES):
        pair[number % 2].tofile(folder / f"{number:03}.png")
    return folder


@pytest.mark.parametrize("fault", ["camera killed", "judge frozen", "all workers frozen"])
def test_each_file_is_inspected_and_recorded_once(tmp_path, images, fault):
    options = "--replay", images, "--record", tmp_path / "run.mcap"
    with RunningStation(tmp_path, simulated_station(), *options) as station:
        station.ready().until(lambda: station.results)
        PROCESS_FAULTS[fault](station)
        assert station.wait() == 0
    assert "starting it again" in station.log
    assert [result["source"] for result in station.results] == sorted(map(str, images.iterdir()))
    assert [result["reason"] for result in station.results] == ["ok", "out_of_tolerance"] * (FILES // 2)
    numbers = [entry.number for entry in read_recording(tmp_path / "run.mcap") if isinstance(entry, RecordedFrame)]
    assert numbers == sorted(set(numbers))


def test_a_file_that_crashes_the_camera_process_ends_the_replay_with_an_error(tmp_path, images):
    with RunningStation(
        tmp_path, simulated_station(), "--replay", images, env=at_python_start(tmp_path, CRASH)
    ) as station:
        assert station.wait() == 1
    assert "the replay cannot go on: the camera process ended with status 9" in station.log


def test_a_finished_replay_gives_up_on_a_frozen_recorder_and_says_so(tmp_path, images, plc):
    options = "--replay", images / "000.png", "--triggered", "--record", tmp_path / "run.mcap", *plc.options
    with RunningStation(tmp_path, simulated_station(), *options) as station:
        station.ready()
        plc.arm()
        station.member("recorder").suspend()
        plc.inspect(1)
        assert station.process.wait(FINISH_S - 10) == 0
    assert "recorder was ended before it had finished" in station.log
