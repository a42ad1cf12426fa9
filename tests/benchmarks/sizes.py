"""One synthetic image, from 64x64 to 25 megapixels, through each interface."""

import statistics
import tempfile
from pathlib import Path

import cv2

from tests.benchmarks.commands import subjects, timed
from tests.console.rig import ServedStation
from tests.station.rig import HARDNESS

SIZES = ((64, 64), (640, 512), (1280, 1024), (5600, 4480))
REPEATS = 7


def through_a_station(station, file):
    """Median milliseconds: in the inspector, from a frame to its verdict, and from an upload to its answer."""
    results = [station.trigger() for _ in range(REPEATS)]
    answers = [station.http.post("/api/images", content=file.read_bytes()).raise_for_status() for _ in range(REPEATS)]
    return (
        statistics.median(result["elapsed_ms"] for result in results),
        statistics.median(result["latency_ms"] for result in results),
        statistics.median(1000 * answer.elapsed.total_seconds() for answer in answers),
    )


def rows(folder, command, image, options):
    (frames := folder / "frames").mkdir(parents=True)
    files = [folder / f"{place}.jpg" for place in range(len(SIZES))]
    for file, size in zip(files, SIZES, strict=True):
        cv2.imwrite(str(file), cv2.resize(image, size, interpolation=cv2.INTER_AREA))
        for repeat in range(REPEATS + (file == files[-1])):  # one to spare, since a replay ends with its last frame
            (frames / f"{file.stem}-{repeat}.jpg").hardlink_to(file)
    commands_s = [timed(command, file, *options)[0] for file in files]

    recipe = HARDNESS if command == "measure" else "[defects]\nmodel = '{1}'\n".format(*options)
    text = f"workers = 1\ntiming.deadline_ms = 60000\n[camera]\nkind = 'replay'\npath = 'frames'\n{recipe}"
    with ServedStation(folder, text, "--triggered", history=False) as station:
        station.ready()
        for file, size, wall_s in zip(files, SIZES, commands_s, strict=True):
            python_ms, latency_ms, upload_ms = through_a_station(station, file)
            times = f"{python_ms:.1f} | {wall_s:.2f} | {latency_ms:.1f} | {upload_ms:.0f}"
            yield f"| `{command}` | {size[0]}x{size[1]} | {times} |"


def main():
    print("| Inspector | JPEG | Inspector, ms | Whole command, s | Frame to verdict, ms | Dropped on the page, ms |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for command, image, options in subjects():
            print(*rows(Path(folder, command), command, image, options), sep="\n", flush=True)


if __name__ == "__main__":
    main()
