"""Feed damaged input to each parser for a while: python -m tests.fuzz [SECONDS_EACH [PARSER...]]

A parser may succeed or raise its own error. Anything else ends the run with the input that caused it.
"""

import faulthandler
import io
import random
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import tifffile
import zmq

from lineglass.defects.model import parse_model
from lineglass.defects.simulated_model import simulated_model_path
from lineglass.hardness.loads import parse_load
from lineglass.lab.traverse import Traverse
from lineglass.recipe import Recipe
from lineglass.station import wire
from lineglass.station.messages import Decision, Job
from lineglass.station.recorded import Heading, Recorded
from lineglass.station.station_file import read_station
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame
from lineglass_drivers.images import decode_image
from lineglass_drivers.plc.lines import BadLine, CommandParser
from lineglass_drivers.recording.reader import read_recording
from lineglass_drivers.recording.writer import RecordingWriter
from tests.history.samples import result
from tests.station.rig import CONFIG
from tests.station.test_judge import found, taken

HANG_S = 60
TOKENS = b'0 -1 1e999 NaN null [] {} [[[[ " , . 99999999999999999999 \xff \x00 \r\n true O8 \\ud800'.split(b" ")


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(min(len(data), rng.choice([128, len(data)])) + 1)
        other = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 1, 3, 20])] = rng.choice(
            [rng.choice(TOKENS), rng.randbytes(1), data[other : other + 12], b""]
        )
    return bytes(data)


def damaged_model(model, rng):
    """Damage the archive, or one member of an archive that is sound, to get past its checksums."""
    if rng.random() < 0.3:
        return damaged(model[::-1], rng)[::-1]
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(model)) as old, zipfile.ZipFile(buffer, "w") as new:
        target = rng.choice([old.namelist()[0], rng.choice(old.namelist())])
        for name in old.namelist():
            new.writestr(name, damaged(old.read(name), rng) if name == target else old.read(name))
    return buffer.getvalue()


def through_a_file(file, read):
    def parse(data):
        file.write_bytes(data)
        return read(file)

    return parse


def sample_recording(file):
    heading = Heading(station="s", run="r", recipe=Recipe(hardness={}), belt=None)
    with RecordingWriter(file) as writer:
        writer.write_recipe(heading.model_dump_json(), b"model")
        for number, side in enumerate((4, 70)):
            writer.write_trigger(number, 0.0)
            writer.write_frame(number, Frame(np.zeros((side, side), np.uint8), "camera", 0.0))
            writer.write_result(result(number).as_json())
    return file.read_bytes()


def sample_tiffs():
    for pixels in (np.ones((9, 7), np.uint8), np.ones((9, 7, 3), np.uint16)):
        for options in ({}, {"tile": (16, 16), "compression": "zlib"}, {"bigtiff": True}):
            tifffile.imwrite(buffer := io.BytesIO(), pixels, **options)
            yield buffer.getvalue()


def targets(rng, folder):
    recording, tiffs = sample_recording(folder / "sound.mcap"), list(sample_tiffs())
    stations = [file.read_bytes() for file in sorted(CONFIG.glob("*.toml"))]
    table = b'Traverse 7\r\nDepth (mm);"HV 1"\r\n0,1;712,5\r\n0,25;1.650\r\n'
    model = simulated_model_path().read_bytes()
    job = Job(taken=taken(1, 2.0), shape=(4, 4), dtype="uint8", belt=None)
    messages = [wire.pack("s", each) for each in (job, found(1), Decision(findings=found(1).findings, taken=job.taken))]
    loads = [text.encode() for text in ("HV0,2", "HV 10", "500 gf", "9.807 N", "1 kgf")]
    return {
        "messages": (
            lambda: [damaged(part, rng) if place == 0 else part for place, part in enumerate(rng.choice(messages))],
            lambda parts: wire.unpack("s", list(map(zmq.Frame, parts))),
        ),
        "line protocol": (
            lambda: damaged(b"ARM\r\nTRIGGER 17\r\nREAD\nACK 1\rRECIPE 2\r\n", rng),
            lambda data: list(CommandParser().feed(data)),
        ),
        "loads": (lambda: damaged(rng.choice(loads), rng).decode(errors="surrogateescape"), parse_load),
        "model files": (lambda: damaged_model(model, rng), lambda data: parse_model(data, "model")),
        "recordings": (
            lambda: damaged(recording, rng),
            through_a_file(folder / "a.mcap", lambda file: (list(read_recording(file)), Recorded(file))),
        ),
        "station files": (lambda: damaged(rng.choice(stations), rng), through_a_file(folder / "a.toml", read_station)),
        "tables": (lambda: damaged(table, rng), lambda data: Traverse.from_hardness_table(data, "table")),
        "TIFF files": (lambda: damaged(rng.choice(tiffs), rng), lambda data: decode_image(data, "image")),
    }


def main(folder, seconds_each=180.0, *names):
    for name, (make, parse) in targets(random.Random(0), folder).items():
        if names and name not in names:
            continue
        until_s, tried, refused = time.monotonic() + float(seconds_each), 0, 0
        while time.monotonic() < until_s:
            if tried % 100 == 0:
                faulthandler.dump_traceback_later(HANG_S, exit=True)
            sample, tried = make(), tried + 1
            try:
                refused += parse(sample) is None
            except (InputError, BadLine):
                refused += 1
            except BaseException:
                print(f"{name} failed on {sample!r:.2000}")
                raise
        print(f"{name}: {tried:,} inputs, {refused:,} refused", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
