"""The resident memory of a whole station over a long replay: python -m tests.benchmarks.memory [FRAMES]"""

import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import psutil

from tests.benchmarks.station import IMAGES, footage, replay_arguments
from tests.station.rig import LINEGLASS


def main(frames=100_000):
    print("| Frames | Memory of all processes, MB | Processes restarted |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        source = footage(Path(folder, "long"), frames // len(IMAGES) + 30)
        command = [*LINEGLASS, *map(str, replay_arguments(source))]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as station:
            supervisor, seen, first = psutil.Process(station.pid), 0, None
            try:
                for count in (frames // 100, frames // 10, frames // 2, frames):
                    seen += sum(1 for _ in islice(station.stdout, count - seen))
                    assert seen == count, "the station ended early"
                    processes = {supervisor, *supervisor.children()}
                    first = first or processes
                    resident_mb = sum(process.memory_info().rss for process in processes) / 1e6
                    print(f"| {count:,} | {resident_mb:.0f} | {len(processes - first)} |", flush=True)
            finally:
                station.terminate()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
