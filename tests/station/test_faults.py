"""The fault suite, on real processes. How quickly the station recovers is measured in benchmarks/station.py."""

import socket
import sys
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import psutil
import pytest
import zmq

from lineglass_drivers.recording.entries import RecordedFrame, RecordedGap
from lineglass_drivers.recording.reader import read_recording
from lineglass_drivers.scenes.indentations import render_indentations
from tests.station.faults import PROCESS_FAULTS, Line
from tests.station.rig import (
    ALARM,
    FAULT,
    HARDNESS,
    OVERRUN,
    READY,
    RunningStation,
    at_python_start,
    is_bad,
    is_gone,
    simulated_station,
    wait_for,
)

TRIGGERED = simulated_station('trigger = "software"')


def assert_one_verdict_a_part(station):
    assert [result["part_id"] for result in station.results] == list(range(1, len(station.results) + 1))
    frames = [result["frame"] for result in station.results]
    assert frames == list(range(len(frames)))
    assert not any(is_bad(result) for result in station.results if result["verdict"] == "accept")


def test_a_triggered_line_survives_the_loss_of_each_process_while_its_ids_wrap(tmp_path, plc):
    with RunningStation(tmp_path, TRIGGERED, *plc.options) as station:
        line = Line(station.ready(), plc, first_id=65500)
        for inject in PROCESS_FAULTS.values():
            line.recover()
            station.until(lambda: line.step() or all(p["ready"] for p in station.status["processes"].values()))
            restarts = sum(process["restarts"] for process in station.status["processes"].values())
            plc_sees = len(plc.taken)
            inject(station)
            station.until(
                lambda: line.step() or sum(p["restarts"] for p in station.status["processes"].values()) > restarts
            )
        line.recover()
        assert any(shown.status & FAULT and not shown.status & READY for shown in plc.taken[plc_sees:])
        line.check()
        assert {"lost", "failed"} <= {result["reason"] for result in station.results}


def test_a_free_running_station_judges_each_frame_once_through_the_loss_of_each_process(tmp_path):
    with RunningStation(tmp_path, simulated_station("fps = 30")) as station:
        for name in ("worker-1", "judge", "camera"):
            station.ready().member(name).kill()
            station.until(lambda: station.status["processes"][name]["restarts"])
            station.ready().next_accept()
    assert_one_verdict_a_part(station)


@pytest.mark.parametrize("fault", ["silent_after = 12", "fail_after = 12", "lose_frame_every = 5"])
def test_a_free_running_camera_that_fails_comes_back(tmp_path, fault):
    with RunningStation(tmp_path, simulated_station(f"fps = 30\nfaults = {{ {fault} }}")) as station:
        station.until(lambda: len(station.results) > 14)
        station.next_accept()
    assert_one_verdict_a_part(station)
    if fault.startswith("lose"):
        assert station.results[4]["reason"] == "lost"
    else:
        assert any("camera" in fault for status in station.statuses[2:] for fault in status["faults"])


@pytest.mark.parametrize("fault", ["drop_trigger_every = 7", "merge_trigger_every = 7", "silent_after = 7"])
def test_a_trigger_with_no_frame_of_its_own_is_rejected(tmp_path, plc, fault):
    text = simulated_station(f'trigger = "software"\nfaults = {{ {fault} }}', "[timing]\ndeadline_ms = 500")
    with RunningStation(tmp_path, text, *plc.options) as station:
        line = Line(station.ready(), plc, period_s=0.15)
        line.run(16)
        line.recover(in_a_row=3)
        line.check()
    assert any(result["reason"] == "lost" and "frame" not in result for result in station.results)


def test_a_killed_supervisor_leaves_no_orphan_and_its_successor_ignores_the_old_words(tmp_path, plc):
    with RunningStation(tmp_path, TRIGGERED, *plc.options) as station:
        station.ready()
        plc.arm()
        old = plc.inspect(7)
        children = station.children()
        station.process.kill()
        wait_for(lambda: all(map(is_gone, children)), "the orphans to end")

    with RunningStation(tmp_path, TRIGGERED, *plc.options) as station:
        station.until(lambda: plc.write(100, old.result_id, 7) or station.status["ready"])
        heartbeat = plc.read().heartbeat
        station.until(lambda: plc.write(100, old.result_id, 7) or plc.read().heartbeat > heartbeat + 5)
        shown = plc.read()
        assert (shown.status & READY, shown.result_id, shown.verdict, station.results) == (0, 0, 0, [])
        plc.arm()
        assert plc.inspect(8).part_id == 8


def test_a_killed_link_comes_back_unarmed_and_shows_nothing_old(tmp_path, plc):
    with RunningStation(tmp_path, TRIGGERED, *plc.options) as station:
        station.ready()
        plc.arm()
        plc.write(101, 1)
        old = wait_for(lambda: (shown := plc.read()).result_id and shown)
        station.member("plc").kill()
        new = station.until(lambda: (shown := plc.read()).boot_id not in (0, old.boot_id) and shown)
        assert (new.result_id, new.status & READY) == (0, 0)
        plc.arm()
        assert plc.inspect(2).part_id == 2


def test_a_plc_that_stops_acknowledging_latches_overrun_and_verdicts_go_on(tmp_path, plc):
    with RunningStation(tmp_path, simulated_station("fps = 30"), *plc.options) as station:
        station.ready()
        plc.arm()
        plc.close()
        station.until(lambda: station.status["processes"]["plc"]["counts"]["overrun"])
        assert plc.read().status & (OVERRUN | READY) == OVERRUN
        station.next_accept()
        plc.arm()
        assert not wait_for(plc.take).status & OVERRUN
    assert_one_verdict_a_part(station)


def test_rubbish_on_every_port_and_a_stalled_subscriber_change_nothing(tmp_path, plc):
    with RunningStation(tmp_path, TRIGGERED, *plc.options) as station, zmq.Context() as context:
        line = Line(station.ready(), plc)
        with context.socket(zmq.SUB) as stalled:
            stalled.linger, stalled.rcvhwm, stalled.rcvbuf = 0, 1, 1024
            stalled.subscribe(b"")
            stalled.connect(station.endpoint)
            own = [psutil.Process(station.process.pid), *station.children()]
            for name in {c.laddr for process in own for c in process.net_connections("unix") if c.laddr[:1] == "@"}:
                with socket.socket(socket.AF_UNIX) as rubbish:
                    rubbish.connect(f"\0{name[1:]}")
                    rubbish.sendall(bytes(range(256)) * 4)
            ports = [c.laddr for process in own for c in process.net_connections("tcp") if c.status == "LISTEN"]
            assert {address.ip for address in ports} == {"127.0.0.1"}
            for address in ports:
                with socket.create_connection(address) as rubbish:
                    rubbish.sendall(bytes(range(256)) * 4)
                line.run(3)
            line.recover()
            line.check()


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of another process's files")
def test_a_full_disk_leaves_a_gap_in_the_recording_and_none_in_the_verdicts(tmp_path):
    recording = tmp_path / "full.mcap"
    with RunningStation(tmp_path, simulated_station("fps = 30"), "--record", recording) as station:
        recorder = station.ready().member("recorder")
        recorder.rlimit(psutil.RLIMIT_FSIZE, (recording.stat().st_size + 1_000_000, psutil.RLIM_INFINITY))
        station.until(lambda: "cannot record" in station.status["processes"]["recorder"]["note"])
        station.next_accept()
        recorder.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        station.until(lambda: not station.status["processes"]["recorder"]["note"])
    assert_one_verdict_a_part(station)
    entries = list(read_recording(recording, pixels=False))
    frames = [entry.number for entry in entries if isinstance(entry, RecordedFrame)]
    missing = sum(entry.count for entry in entries if isinstance(entry, RecordedGap) and entry.what == "frames")
    assert 0 < missing == frames[-1] + 1 - len(frames)


def test_stepping_the_wall_clock_changes_no_verdict(tmp_path, plc):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if library is None:
        pytest.skip("needs libfaketime")
    offset = tmp_path / "offset"
    offset.write_text("+0")
    env = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(offset), "FAKETIME_CACHE_DURATION": "1"}
    env |= {"FAKETIME_DONT_FAKE_MONOTONIC": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0"}
    # libfaketime 0.9.10 breaks the absolute clock_nanosleep behind time.sleep.
    env |= at_python_start(
        tmp_path, "import select, time\ntime.sleep = lambda s: select.select([], [], [], s) and None"
    )
    with RunningStation(tmp_path, TRIGGERED, *plc.options, env=env) as station:
        line = Line(station.ready(), plc)
        line.recover()
        start = datetime.fromisoformat(station.results[0]["time"])
        for step, hours in (("+5h", 5), ("-5h", -5)):
            offset.write_text(step)
            target = start + timedelta(hours=hours)
            station.until(
                lambda: (
                    line.step()
                    or abs(datetime.fromisoformat(station.results[-1]["time"]) - target) < timedelta(hours=1)
                )
            )
        line.recover()
        line.check()
    assert not any(process["restarts"] for process in station.status["processes"].values())


def test_under_overload_the_excess_is_rejected_as_lost_and_the_rest_is_inspected(tmp_path):
    text = simulated_station("fps = 2000\nframes = 6000", top="workers = 1")
    with RunningStation(tmp_path, text) as station:
        assert station.wait() == 0
    assert_one_verdict_a_part(station)
    assert {"ok", "lost"} <= {result["reason"] for result in station.results}
    assert all(result["latency_ms"] < 1000 for result in station.results if result["verdict"] == "accept")


def test_a_frame_that_crashes_workers_is_given_up(tmp_path):
    env = at_python_start(
        tmp_path,
        "import os, sys\n"
        "if 'worker' in sys.orig_argv:\n"
        "    from lineglass.inspection import Inspector\n"
        "    inspect = Inspector.inspect\n"
        "    Inspector.inspect = lambda me, image, name: inspect(me, image, name) if image.any() else os._exit(9)\n",
    )
    image = render_indentations(1, size=(480, 480), diagonal_px=257).image
    for name, pixels in {"a.png": image, "b.png": 0 * image, "c.png": image}.items():
        cv2.imwrite(str(tmp_path / name), pixels)
    with RunningStation(tmp_path, f'[camera]\nkind = "replay"\npath = "."\n{HARDNESS}', env=env) as station:
        assert station.wait() == 1
    assert ["indentations" in result for result in station.results] == [True, False, True]
    assert "b.png: 2 workers ended" in station.results[1]["error"]


def test_a_run_of_rejects_raises_the_alarm(tmp_path, plc):
    text = simulated_station('trigger = "software"\nbad_share = 1', top="alarm_after_rejects = 3")
    with RunningStation(tmp_path, text, *plc.options) as station:
        station.ready()
        plc.arm()
        assert not any(plc.inspect(part).status & ALARM for part in (1, 2))
        plc.inspect(3)
        station.until(lambda: station.status["alarm"] and plc.read().status & ALARM)


def test_what_the_link_rejected_while_the_supervisor_was_frozen_is_not_published_as_an_accept(tmp_path, plc):
    text = simulated_station('trigger = "software"\nbad_share = 0', "[timing]\ndeadline_ms = 60000\npairing_ms = 20000")
    with RunningStation(tmp_path, text, *plc.options) as station:
        station.ready()
        plc.arm()
        supervisor = psutil.Process(station.process.pid)
        supervisor.suspend()
        try:
            shown = plc.inspect(1)
        finally:
            supervisor.resume()
        station.until(lambda: station.results)
    assert (shown.verdict, station.results[0]["verdict"]) == (2, "reject")


def test_frames_of_a_camera_that_died_while_the_supervisor_was_frozen_keep_their_numbers(tmp_path):
    with RunningStation(tmp_path, simulated_station("fps = 500", top="workers = 1")) as station:
        camera, supervisor = station.ready().member("camera"), psutil.Process(station.process.pid)
        station.next_accept()
        supervisor.suspend()
        try:
            worked_s = sum(camera.cpu_times()[:2])
            wait_for(lambda: sum(camera.cpu_times()[:2]) > worked_s + 0.5, "the camera to take more frames")
            camera.kill()
        finally:
            supervisor.resume()
        station.until(lambda: station.status["processes"]["camera"]["restarts"])
        station.ready().next_accept()
    assert_one_verdict_a_part(station)
