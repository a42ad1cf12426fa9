import json
import subprocess
import sys

import cv2
import pytest

from lineglass.hardness.loads import Load
from lineglass.tables import read_table
from lineglass_drivers.scenes.indentations import render_indentations
from tests.hardness.micrometers import micrometer
from tests.hardness.readings import findings

STATION = """
[camera]
kind = "folder"
path = "images"
[hardness]
calibration_file = "calibration.json"
objective = "40x"
load = "HV1"
[hardness.reference_block]
hv = 600
max_bias_percent = 2
max_repeatability_percent = 4
"""


@pytest.fixture
def lineglass(tmp_path):
    def run(*arguments, stdin=None):
        command = [sys.executable, "-m", "lineglass", *arguments]
        return subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, encoding="utf-8")

    (tmp_path / "lab.toml").write_text(STATION)
    return run


def lines(*values):
    return "".join(findings(hv, f"p{i}.png").as_json() + "\n" for i, hv in enumerate(values))


def test_from_a_micrometer_to_a_report(lineglass, tmp_path):
    cv2.imwrite(tmp_path / "micrometer.png", micrometer(40))
    (tmp_path / "images").mkdir()
    for name, hv in (("p1", 700), ("p2", 620), ("p10", 400)):
        scene = render_indentations(1, size=(800, 600), diagonal_px=Load(1).diagonal_um(hv) / 0.25)
        cv2.imwrite(tmp_path / "images" / f"{name}.png", scene.image)

    calibrate = "calibrate", "micrometer.png", "--objective", "40x", "--division-um", "10"
    assert "pixels taken as square" in json.loads(lineglass(*calibrate, "--json").stdout)["basis"]
    assert "0.25" in lineglass(*calibrate).stdout
    case = lineglass("case-depth", "images", "--station", "lab.toml", "--depths", "0,1 0,2 0,4", "--json")
    assert json.loads(case.stdout)["depth_mm"] == pytest.approx(0.2 + 0.2 * 70 / 220, abs=0.03)

    (tmp_path / "images/p3.png").touch()
    report = lineglass("report", "images", "--station", "lab.toml", "--output", "r.html", "--csv", "r.csv")
    assert report.returncode == 1 and "p3.png: not a readable image" in report.stdout
    assert (tmp_path / "r.html").read_text("utf-8").count("<img") == 3
    rows = read_table(tmp_path / "r.csv", "hv", "calibration", "load")
    assert [row.cells["calibration"] for row in rows] == ["40x", "40x", "", "40x"]
    assert rows[0].number("hv") == pytest.approx(700, rel=0.04)


def test_a_series_from_a_pipe(lineglass):
    done = lineglass("series", "-", "--min-hv", "570", "--max-hv", "660", stdin=lines(590, 600, 610))
    assert done.returncode == 0 and done.stdout.split()[-4:] == ["Cp", "1.50", "Cpk", "1.00"]


def test_a_block_check_takes_its_limits_from_the_station_file(lineglass, tmp_path):
    (tmp_path / "block.jsonl").write_text(lines(606, 609, 610, 612, 613), "utf-8-sig", newline="\r\n")
    arguments = "block-check", "block.jsonl", "--station", "lab.toml", "--log", "log.jsonl"
    assert lineglass(*arguments).returncode == 0
    stricter = lineglass(*arguments, "--max-bias-percent", "1", "--report", "b.html")
    assert stricter.returncode == 1 and "failed" in stricter.stdout and "Earlier:" in stricter.stdout
    assert "Checks of this block" in (tmp_path / "b.html").read_text("utf-8")


def test_case_depth_from_a_spreadsheet(lineglass, tmp_path):
    (tmp_path / "t.csv").write_text("Shaft 4\nDepth (mm);HV0,5\n0,1;800\n0,2;400\n0,3;300\n")
    done = lineglass("case-depth", "t.csv", "--core-hv", "300", "--report", "c.html")
    assert "0.250 mm" in done.stdout and "NHD 0.250 mm" in (tmp_path / "c.html").read_text("utf-8")
    assert lineglass("case-depth", "t.csv", "--limit-hv", "200").returncode == 1


def test_a_load_that_the_names_would_overrule_is_refused(lineglass, tmp_path):
    (tmp_path / "named.toml").write_text('[hardness]\num_per_px = 0.2\nname_pattern = "*_{load}"\n')
    assert "leave out --load" in lineglass("series", "a_HV1.png", "--station", "named.toml", "--load", "HV5").stderr


def test_an_endless_limit_is_refused(lineglass):
    done = lineglass("case-depth", "-", "--depths", "1 2", "--limit-hv", "inf", stdin=lines(600, 500))
    assert done.returncode == 2 and "--limit-hv" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("series - --load HV5", "keep their own scale and load"),
        ("series - a.png", "not both"),
        ("case-depth -", "--depths"),
        ("block-check -", "--block-hv"),
        ("report - --output r.html --detail gear", "LABEL=TEXT"),
        ("calibrate a.png --objective 40x --block-hv 600", "--load"),
    ],
)
def test_mistakes_get_a_message(lineglass, arguments, cause):
    done = lineglass(*arguments.split(), stdin=lines(600))
    assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr


def test_a_reading_that_two_files_hold_counts_once_as_last_corrected(lineglass, tmp_path):
    def stored(hv, hour, **fields):
        return json.dumps(json.loads(findings(hv).as_json()) | {"time": f"2026-03-01T{hour}:00:00Z", **fields}) + "\n"

    (tmp_path / "a.jsonl").write_text(lines(600, 610) + lines(600, 610, 620))
    assert json.loads(lineglass("series", "a.jsonl", "--json").stdout)["n"] == 3
    (tmp_path / "old.jsonl").write_text(stored(600, 10) + stored(900, 11))
    (tmp_path / "new.jsonl").write_text(stored(630, 11, corrections=[{"who": "A", "why": "crack"}]) + stored(600, 12))
    series = json.loads(lineglass("series", "new.jsonl", "old.jsonl", "--json").stdout)
    assert (series["n"], series["mean_hv"]) == (3, pytest.approx(610, abs=0.1))


@pytest.mark.parametrize(
    "command", ["measure --csv", "report --output", "block-check --block-hv 600 --report", "history --data . --csv"]
)
def test_a_forgotten_output_name_costs_no_image(lineglass, tmp_path, command):
    """As in `lineglass measure --csv *.png`."""
    for name in ("a.png", "b.png"):
        cv2.imwrite(tmp_path / name, micrometer(40))
    done = lineglass(*command.split(), "a.png", *["b.png"] * ("history" not in command))
    assert done.returncode == 1 and "would overwrite a.png" in done.stderr
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
