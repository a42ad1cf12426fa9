"""The commands that a new user meets first."""

import os
import socket
import subprocess
import sys

import pytest

import lineglass as api
from tests.station.rig import CONFIG, lineglass, lines_of


def test_the_demo_shows_both_stations_with_good_and_bad_parts(tmp_path):
    done = lineglass("demo", "--parts", "8", "--json", cwd=tmp_path)
    assert done.returncode == 0
    seen = {(line["station"], line["verdict"]) for line in lines_of(done)}
    assert seen == {(station, verdict) for station in ("microscope", "conveyor") for verdict in ("accept", "reject")}
    assert not list(tmp_path.iterdir())


def test_help_imports_nothing_heavy():
    script = "import sys, lineglass.cli.main; print(*{'numpy', 'cv2', 'numba', 'pydantic', 'zmq'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_every_name_of_the_api_exists():
    assert all(getattr(api, name) for name in dir(api))


@pytest.mark.parametrize("kind", ["microscope", "conveyor", "belt"])
def test_init_writes_the_example_and_never_overwrites(tmp_path, kind):
    assert lineglass("init", "--kind", kind, cwd=tmp_path).returncode == 0
    assert "exists already" in lineglass("init", cwd=tmp_path).stderr
    assert (tmp_path / "station.toml").read_bytes() == (CONFIG / f"{kind}.toml").read_bytes()


def test_doctor_finds_each_fault_and_passes_a_sound_station(tmp_path):
    (tmp_path / "file").write_text("not a folder, model or producer")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        (tmp_path / "station.toml").write_text(
            '[camera]\nkind = "genicam"\ncti = "file"\n[hardness]\nload = "HV1"\n[defects]\nmodel = "file"\n'
            f'[history]\nfolder = "file/kept"\n[publisher]\nendpoint = "tcp://127.0.0.1:{taken.getsockname()[1]}"'
        )
        done = lineglass("doctor", "--json", cwd=tmp_path)
    assert done.returncode == 1
    faults = {line["subject"].split()[0] for line in lines_of(done) if line["outcome"] == "fault"}
    assert faults == {"camera", "publisher", "history", "model", "calibration"}

    (tmp_path / "sound.toml").write_text((CONFIG / "microscope.toml").read_text().replace(":5556", ":*"))
    assert lineglass("doctor", tmp_path / "sound.toml").returncode == 0


def test_doctor_finds_the_missing_secrets_that_would_stop_a_start(tmp_path, monkeypatch):
    monkeypatch.delenv("LINEGLASS_CONSOLE_PASSWORD", raising=False)
    (tmp_path / "station.toml").write_text(
        'camera = { kind = "simulated" }\nhardness = { um_per_px = 0.2, load = "HV1" }\n'
        'publisher = { endpoint = "tcp://127.0.0.1:*" }\nconsole = { host = "0.0.0.0" }\n'
        'remote = { endpoint = "tcp://127.0.0.1:*", keys = "keys/station" }'
    )
    done = lineglass("doctor", "--json", cwd=tmp_path)
    faults = {line["subject"] for line in lines_of(done) if line["outcome"] == "fault"}
    assert faults == {"console password", "remote keys"}

    monkeypatch.setenv("LINEGLASS_CONSOLE_PASSWORD", "long enough")
    lineglass("keys", "keys", cwd=tmp_path)
    assert lineglass("doctor", cwd=tmp_path).returncode == 0


def test_doctor_checks_a_lab_file_that_has_no_camera(tmp_path):
    (tmp_path / "lab.toml").write_text("[hardness]\num_per_px = 0.2")
    lines = lines_of(lineglass("doctor", tmp_path / "lab.toml", "--json"))
    assert [line["outcome"] for line in lines] == ["ok", "fault"]
    assert "hardness.load" in lines[1]["finding"]


def test_a_genicam_library_that_does_not_load_is_explained(tmp_path):
    (tmp_path / "genicam.py").write_text("raise ImportError('libpython3.11.so.1.0: cannot open shared object file')")
    for command in ("doctor", "cameras"):
        done = lineglass(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(tmp_path)})
        assert "needs Python's shared library" in done.stdout + done.stderr
        assert "Traceback" not in done.stderr
