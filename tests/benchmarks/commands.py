"""Whole commands, from a cold start to a large batch, on synthetic images of sizes that nothing was tuned on."""

import os
import tempfile
import time
from pathlib import Path

import cv2

from lineglass.defects.simulated_model import simulated_model_path
from lineglass_drivers.scenes.fillets import render_fillet
from lineglass_drivers.scenes.indentations import render_indentations
from tests.station.rig import CONFIG, RunningStation, lineglass, lines_of


def timed(*arguments, runs=3, **options):
    """The shortest wall time in seconds, and the command's output."""
    times_s = []
    for _ in range(runs):
        started_s = time.perf_counter()
        done = lineglass(*arguments, **options)
        times_s.append(time.perf_counter() - started_s)
        assert done.returncode == 0, done.stderr
    return min(times_s), done


def rows(folder):
    indentation, fillet = render_indentations(77, surface="polished").image, render_fillet(77, defective=True).image
    model = ["--model", simulated_model_path()]
    yield "`--help`", f"{timed('--help')[0]:.2f} s"
    for command, image, options in (("measure", indentation, []), ("inspect", fillet, model)):
        file = folder / f"{command}.png"
        cv2.imwrite(str(file), image)
        cold = {**os.environ, "NUMBA_CACHE_DIR": str(folder / command)}
        yield f"`{command}`, first run, compiling", f"{timed(command, file, *options, runs=1, env=cold)[0]:.0f} s"
        yield f"`{command}`, one 1280x1024 PNG", f"{timed(command, file, *options)[0]:.2f} s"
        for size in ((64, 64), (640, 512), (5600, 4480)):
            cv2.imwrite(str(folder / "sized.jpg"), cv2.resize(image, size, interpolation=cv2.INTER_AREA))
            wall_s, done = timed(command, folder / "sized.jpg", *options, "--json")
            inspector_ms = lines_of(done)[0]["elapsed_ms"]
            yield (
                f"`{command}`, one {size[0]}x{size[1]} JPEG",
                f"{wall_s:.2f} s, {inspector_ms:.1f} ms in the inspector",
            )
        cv2.imwrite(str(folder / "batch.jpg"), image)
        for count in (100, 10_000):
            batch = folder / f"{command}-{count}"
            batch.mkdir()
            for number in range(count):
                os.link(folder / "batch.jpg", batch / f"{number}.jpg")
            wall_s = timed(command, batch, *options, "--json", runs=1)[0]
            yield f"`{command}`, {count:,} 1280x1024 JPEGs", f"{wall_s:.1f} s, {count / wall_s:.0f} files/s"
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
