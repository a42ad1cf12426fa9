"""`lineglass measure` and `lineglass inspect`."""

import csv
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import cv2
import numpy as np
import psutil
import pytest
from distributed import LocalCluster

import lineglass as api
from lineglass.defects.simulated_model import simulated_model_path
from lineglass_drivers.scenes.fillets import render_fillet
from lineglass_drivers.scenes.indentations import render_indentations
from tests.station.rig import LINEGLASS, PATIENCE_S, at_python_start, is_gone, lineglass, lines_of, wait_for


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """Forty indentations of 700 HV 1 at 0.2 µm a pixel."""
    folder = tmp_path_factory.mktemp("images")
    for seed in range(40):
        file = folder / f"day{seed % 2}" / f"{seed // 2:02}.png"
        file.parent.mkdir(exist_ok=True)
        cv2.imwrite(
            str(file), render_indentations(seed % 4, size=(480, 480), diagonal_px=257.35, surface="polished").image
        )
    return folder


def indentations(done):
    return [(line["source"], line["indentations"]) for line in lines_of(done)]


def test_hv_needs_both_scale_and_load(images):
    file = images / "day0" / "00.png"
    [full] = lines_of(lineglass("measure", file, "--um-per-px", "0.2", "--load", "HV1", "--json"))
    assert full["indentations"][0]["hv"] == pytest.approx(700, rel=0.02)
    for options in ([], ["--load", "HV1"], ["--um-per-px", "0.2"]):
        [partial] = lines_of(lineglass("measure", file, *options, "--json"))
        assert "hv" not in partial["indentations"][0]
    [found] = api.measure_indentations(api.read_image(file))
    assert [list(vertex) for vertex in found.vertices] == full["indentations"][0]["vertices"]


def test_one_core_all_cores_and_a_cluster_give_the_same_lines_in_name_order(images):
    alone = indentations(lineglass("measure", images, "--jobs", "1", "--json"))
    assert [source for source, _ in alone] == sorted(map(str, images.glob("*/*.png")))
    assert indentations(lineglass("measure", images, "--jobs", "2", "--json")) == alone
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert indentations(lineglass("measure", images, "--cluster", cluster.scheduler_address, "--json")) == alone


@contextmanager
def dask_worker(cluster, env=()):
    before = len(cluster.scheduler.workers)
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--host", "127.0.0.1"]
    with subprocess.Popen(
        [*command, "--no-nanny", "--no-dashboard", "--nthreads=1"], env=os.environ | dict(env)
    ) as worker:
        try:
            wait_for(lambda: len(cluster.scheduler.workers) > before)
            yield worker
        finally:
            worker.kill()


@pytest.fixture
def cluster():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


@pytest.fixture
def other_release(tmp_path):
    return at_python_start(tmp_path, "import lineglass\nlineglass.__version__ = '0.0.1'")


def test_a_cluster_with_no_workers_or_another_release_is_refused(images, cluster, other_release):
    idle = lineglass("measure", images, "--cluster", cluster.scheduler_address, "--json")
    with dask_worker(cluster, other_release):
        older = lineglass("measure", images, "--cluster", cluster.scheduler_address, "--json")
    for done, words in (idle, "no workers; start some"), (older, "has Lineglass 0.0.1"):
        assert (done.returncode, done.stdout) == (1, "")
        assert words in done.stderr
        assert "Traceback" not in done.stderr


@pytest.mark.parametrize("relieved", [False, True])
def test_a_cluster_that_loses_its_workers_or_gains_another_release_ends_the_run(
    images, cluster, other_release, relieved
):
    command = [*LINEGLASS, "measure", *[str(images)] * 200, "--cluster", cluster.scheduler_address, "--json"]
    with ExitStack() as running:
        first = running.enter_context(dask_worker(cluster))
        batch = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        running.callback(batch.kill)
        assert batch.stdout.readline()
        if relieved:
            running.enter_context(dask_worker(cluster, other_release))
        first.kill()
        _, errors = batch.communicate(timeout=PATIENCE_S)
    assert batch.returncode == 1
    assert (b"joined later has Lineglass 0.0.1" if relieved else b"no workers; start some") in errors
    assert b"Traceback" not in errors


def test_bad_files_are_named_and_the_rest_go_on(images, tmp_path):
    good = images / "day0" / "00.png"
    (tmp_path / "empty.png").touch()
    (tmp_path / "half.png").write_bytes(good.read_bytes()[:5000])
    done = lineglass("measure", tmp_path, tmp_path / "absent.png", good, "--json")
    *bad, last = lines_of(done)
    assert done.returncode == 1
    assert [line["source"] in line["error"] for line in bad] == [True] * 3
    assert last["indentations"][0]["status"] == "ok"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_an_odd_file_name_is_measured_and_stays_text(images, tmp_path):
    (tmp_path / os.fsdecode(b"=h\xe4rte\x1b[31m.png")).write_bytes((images / "day0" / "00.png").read_bytes())
    done = lineglass("measure", ".", "--csv", "out.csv", cwd=tmp_path)
    assert done.returncode == 0
    assert "=h?rte?[31m.png" in done.stdout
    assert "\n'=h" in (tmp_path / "out.csv").read_text()


def test_table_csv_and_overlays(images, tmp_path):
    files = [images / "day0" / "00.png", images / "day1" / "00.png"]
    options = "--um-per-px", "0.2", "--load", "1 kgf", "--csv", tmp_path / "out.csv", "--overlays", tmp_path / "drawn"
    table = lineglass("measure", *files, *options).stdout
    assert table.count("HV 1") == 2
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["hv"]) for row in rows] == pytest.approx([700, 700], rel=0.02)
    drawn = [cv2.imread(str(file)).astype(int) for file in (tmp_path / "drawn").glob("*/*.jpg")]
    assert [(image[..., 1] - image[..., 2] > 60).any() for image in drawn] == [True, True]


def test_a_line_scan_too_long_for_jpeg_gets_a_reduced_overlay(tmp_path):
    cv2.imwrite(tmp_path / "strip.png", np.full((8, 70_000), 128, np.uint8))
    assert lineglass("measure", "strip.png", "--overlays", "drawn", cwd=tmp_path).returncode == 0
    assert cv2.imread(tmp_path / "drawn/strip.png.overlay.jpg").shape[1] == 65_500


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["measure", "--load", "heavy"], "heavy"),
        (["measure", "--um-per-px", "-1"], "um_per_px"),
        (["measure", "--overlays", "drawn"], "lies inside"),
        (["measure", "--cluster", "foo://x"], "Dask scheduler's address"),
        (["inspect"], "--model"),
        (["inspect", "--model", "absent"], "absent"),
        (["inspect", "--model", "day0/00.png"], "00.png"),
    ],
)
def test_a_bad_option_is_refused_in_plain_words(images, arguments, words):
    done = lineglass(*arguments, ".", cwd=images)
    assert (done.returncode, done.stdout) == (1, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="signals a process group")
def test_ctrl_c_ends_a_batch_and_its_processes(images):
    command = [*LINEGLASS, "measure", *[str(images)] * 200, "--jobs", "2", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as batch:
        batch.stdout.readline()
        children = psutil.Process(batch.pid).children()
        os.killpg(batch.pid, signal.SIGINT)
        output, errors = batch.communicate(timeout=60)
    assert len(output.splitlines()) < 7999
    assert b"Traceback" not in errors
    wait_for(lambda: all(map(is_gone, children)))


def test_inspect_rejects_a_fan_bone_and_accepts_a_clean_fillet(tmp_path):
    for name, defective in (("bone", True), ("clean", False)):
        cv2.imwrite(str(tmp_path / f"{name}.png"), render_fillet(900_001, defective=defective).image)
    bone, clean = lines_of(lineglass("inspect", tmp_path, "--model", simulated_model_path(), "--rounds", "2", "--json"))
    assert (bone["verdict"], clean["verdict"]) == ("reject", "accept")
    assert bone["regions"][0].keys() >= {"label", "defect", "confidence", "round", "outline"}
    assert bone["score"] > clean["score"]


def test_a_huge_file_given_as_the_model_is_refused_by_its_size(images, tmp_path):
    with (tmp_path / "film.model").open("wb") as file:
        file.truncate(1 << 27)
    done = lineglass("inspect", images, "--model", tmp_path / "film.model")
    assert (done.returncode, "so not a model" in done.stderr) == (1, True)
