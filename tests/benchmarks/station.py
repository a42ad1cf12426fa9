"""What the service adds to the inspector, its throughput, and how soon it recovers from faults."""

import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import numpy as np

from lineglass_drivers.frame import Frame
from lineglass_drivers.images import read_image
from lineglass_drivers.recording.writer import RecordingWriter
from tests.station.faults import PROCESS_FAULTS, Line
from tests.station.rig import CONFIG, Plc, RunningStation, lineglass, lines_of, simulated_station

IMAGES = sorted((Path(__file__).resolve().parents[3] / "shared" / "data" / "vickers").glob("tester-*"))
MICROSCOPE = CONFIG / "microscope.toml"
TURNS = 3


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


def replay_arguments(source):
    return "run", MICROSCOPE, "--replay", source, "--publish", "tcp://127.0.0.1:*", "--json"


def throughput(folder):
    """The three are timed in turn, and each ratio within its turn, since a computer's speed drifts."""
    sources = {"a recording": footage(folder / "flat", 20), "PNG files": linked_files(folder, 10)}
    alone, flat_out = [], {name: [] for name in sources}
    for _ in range(TURNS):
        lines = lines_of(lineglass("measure", *IMAGES * 3, "--station", MICROSCOPE, "--jobs", 1, "--json"))
        alone.append(1000 / np.mean([line["elapsed_ms"] for line in lines]))
        for name, source in sources.items():
            # The output is parsed afterwards, so that reading it takes no time from the two cores.
            flat_out[name].append(rate(lines_of(lineglass(*replay_arguments(source)))))
    yield "The inspector alone on one thread", f"{np.median(alone):.0f} frames/s"
    for name, rates in flat_out.items():
        yield f"Flat out from {name}", f"{np.median(rates):.0f} frames/s, {np.median(np.divide(rates, alone)):.2f}x"


def linked_files(folder, laps):
    (folder / "files").mkdir()
    for lap in range(laps):
        for file in IMAGES:
            (folder / "files" / f"{lap}-{file.name}").symlink_to(file)
    return folder / "files"


def recovery(folder):
    with (
        closing(Plc()) as plc,
        RunningStation(folder, simulated_station('trigger = "software"'), *plc.options) as station,
    ):
        line = Line(station.ready(), plc)
        for name, inject in PROCESS_FAULTS.items():
            line.run(30)
            inject(station)
            yield f"Recovery, {name}", f"{line.recover():.1f} s"
        line.check()


def main():
    print("| Station | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows in (latency(folder), throughput(folder), recovery(folder)):
            for row in rows:
                print("| {} | {} |".format(*row), flush=True)


if __name__ == "__main__":
    main()
