"""Whole commands, from a cold start to 10,000 files, on synthetic images."""

import os
import tempfile
import time
from pathlib import Path

import cv2

from lineglass.defects.simulated_model import simulated_model_path
from lineglass_drivers.scenes.fillets import render_fillet
from lineglass_drivers.scenes.indentations import render_indentations
from tests.station.rig import CONFIG, RunningStation, lineglass


def timed(*arguments, runs=3, **options):
    """The shortest wall time in seconds, and the command's output."""
    times_s = []
    for _ in range(runs):
        started_s = time.perf_counter()
        done = lineglass(*arguments, **options)
        times_s.append(time.perf_counter() - started_s)
        assert done.returncode == 0, done.stderr
    return min(times_s), done


def subjects():
    """Each inspector's command, with a 1280x1024 image and the options that it needs."""
    yield "measure", render_indentations(77, surface="polished").image, ["--um-per-px", 0.2, "--load", "HV1"]
    yield "inspect", render_fillet(77, defective=True).image, ["--model", simulated_model_path()]


def rows(folder):
    yield "`--help`", f"{timed('--help')[0]:.2f} s"
    for command, image, options in subjects():
        png, jpeg = folder / f"{command}.png", folder / f"{command}.jpg"
        for file in (png, jpeg):
            cv2.imwrite(str(file), image)
        cold = {**os.environ, "NUMBA_CACHE_DIR": str(folder / command)}
        yield f"`{command}`, first run, compiling", f"{timed(command, png, *options, runs=1, env=cold)[0]:.0f} s"
        yield f"`{command}`, one PNG", f"{timed(command, png, *options)[0]:.2f} s"
        for count in (100, 10_000):
            (batch := folder / f"{command}-{count}").mkdir()
            for number in range(count):
                (batch / f"{number}.jpg").hardlink_to(jpeg)
            wall_s, done = timed(command, batch, *options, "--json", runs=1)
            yield f"`{command}`, {count:,} JPEGs", f"{wall_s:.1f} s"
        (folder / f"{command}.jsonl").write_text(done.stdout, encoding="utf-8")
    for command, *options in (["series"], ["report", "--output", folder / "report.html"]):
        wall_s = timed(command, folder / "measure.jsonl", *options, runs=1)[0]
        yield f"`{command}`, {count:,} stored readings", f"{wall_s:.1f} s"
    for name in ("microscope", "conveyor"):
        started_s = time.perf_counter()
        with RunningStation(folder, CONFIG / f"{name}.toml") as station:
            station.ready()
            yield f"`run config/{name}.toml` until ready", f"{time.perf_counter() - started_s:.1f} s"


def main():
    print("| Command, whole process | Wall time |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for row in rows(Path(folder)):
            print("| {} | {} |".format(*row), flush=True)


if __name__ == "__main__":
    main()
