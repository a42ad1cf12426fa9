"""What the service adds to the inspector, its throughput and memory, and how soon it recovers from faults.

python -m tests.benchmarks.station [FRAMES_FOR_MEMORY]
"""

import sys
import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import numpy as np
import psutil

from lineglass_drivers.frame import Frame
from lineglass_drivers.images import read_image
from lineglass_drivers.recording.writer import RecordingWriter
from tests.station.faults import PROCESS_FAULTS, Line
from tests.station.rig import CONFIG, Plc, RunningStation, lineglass, lines_of, simulated_station

IMAGES = sorted((Path(__file__).resolve().parents[3] / "shared" / "data" / "vickers").glob("tester-*"))
MICROSCOPE = CONFIG / "microscope.toml"


def footage(folder, laps):
    """The real 1280x1024 frames as a recording, which costs as little to read as a camera does."""
    folder.mkdir()
    with RecordingWriter(folder / "0.mcap") as writer:
        for number, file in enumerate(IMAGES):
            writer.write_frame(number, Frame(read_image(file), file.name, number / 30))
    for lap in range(1, laps):
        (folder / f"{lap}.mcap").symlink_to("0.mcap")
    return folder


def rate(results):
    first, last = (datetime.fromisoformat(result["time"]) for result in (results[0], results[-1]))
    return (len(results) - 1) / (last - first).total_seconds()


def latency(folder):
    with closing(Plc()) as plc:
        options = "--replay", footage(folder / "paced", 20), "--triggered", *plc.options
        with RunningStation(folder, MICROSCOPE, *options) as station:
            station.ready()
            plc.arm()
            round_trips_ms, due_s = [], time.monotonic()
            for part in range(1, 20 * len(IMAGES) + 1):
                due_s += 1 / 30
                time.sleep(max(0, due_s - time.monotonic()))
                sent_s = time.monotonic()
                plc.write(101, part)
                while not (shown := plc.read()).result_id:
                    time.sleep(0.001)
                round_trips_ms.append(1000 * (time.monotonic() - sent_s))
                plc.write(100, shown.result_id)
            station.wait()
    added_ms = [result["latency_ms"] - result["elapsed_ms"] for result in station.results]
    yield "Added to the inspector's time, median", f"{np.median(added_ms):.2f} ms"
    yield "Trigger to Modbus register at 30 frames/s, median", f"{np.median(round_trips_ms):.1f} ms"
    yield "The same, 99th percentile", f"{np.percentile(round_trips_ms, 99):.1f} ms"


def throughput(folder):
    alone = 1000 / np.mean(
        [line["elapsed_ms"] for line in lines_of(lineglass("measure", *IMAGES * 5, "--jobs", 1, "--json"))]
    )
    yield "The inspector alone on one thread", f"{alone:.0f} frames/s"
    for name, source in (("a recording", footage(folder / "flat", 50)), ("PNG files", linked_files(folder, 20))):
        # The output is parsed afterwards, so that reading it takes no time from the two cores.
        flat_out = rate(lines_of(lineglass("run", MICROSCOPE, "--replay", source, "--json")))
        yield f"Flat out from {name}", f"{flat_out:.0f} frames/s, {flat_out / alone:.2f}x"


def linked_files(folder, laps):
    (folder / "files").mkdir()
    for lap in range(laps):
        for file in IMAGES:
            (folder / "files" / f"{lap}-{file.name}").symlink_to(file)
    return folder / "files"


def memory(folder, frames):
    with RunningStation(
        folder, MICROSCOPE, "--replay", footage(folder / "long", frames // len(IMAGES) + 30)
    ) as station:
        for count in (frames // 10, frames // 2, frames):
            while len(station.results) < count:
                assert station.process.poll() is None
                time.sleep(0.5)
            processes = [psutil.Process(station.process.pid), *station.children()]
            yield (
                f"Memory of all processes after {count:,} frames",
                f"{sum(p.memory_info().rss for p in processes) / 1e6:.0f} MB",
            )


def recovery(folder):
    with (
        closing(Plc()) as plc,
        RunningStation(folder, simulated_station('trigger = "software"'), *plc.options) as station,
    ):
        line = Line(station.ready(), plc)
        for name, inject in PROCESS_FAULTS.items():
            line.run(60)
            inject(station)
            yield f"Recovery, {name}", f"{line.recover():.1f} s"
        line.check()


def main(frames_for_memory=100_000):
    print("| Station | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows in (latency(folder), throughput(folder), recovery(folder), memory(folder, frames_for_memory)):
            for row in rows:
                print("| {} | {} |".format(*row), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
