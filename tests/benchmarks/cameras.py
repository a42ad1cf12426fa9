"""Speed of pixel decoding, the watched folder and recordings, on synthetic 1280x1024 frames."""

import statistics
import tempfile
import time
from pathlib import Path

import cv2

from lineglass_drivers.cameras.factory import make_camera
from lineglass_drivers.cameras.folder.scanning import Scanner
from lineglass_drivers.cameras.genicam.pixels import FORMATS, Layout, decode
from lineglass_drivers.cameras.settings import FolderSettings, GenicamSettings, SimulatedSettings
from lineglass_drivers.frame import Frame
from lineglass_drivers.recording.reader import read_recording
from lineglass_drivers.recording.writer import RecordingWriter
from tests.drivers.cameras.support import picture, take, viky_cti

FRAMES = 100
WATCHED_FILES = 30_000


def cpu_ms(work, repeats=15):
    def once():
        began_s = time.thread_time()
        work()
        return 1000 * (time.thread_time() - began_s)

    return statistics.median(once() for _ in range(repeats))


def idle_share(camera, duration_s):
    began_s = time.process_time()
    camera.grab(duration_s)
    return (time.process_time() - began_s) / duration_s


def decoding():
    for name in ("Mono8", "Mono10p", "Mono12p", "Mono12Packed", "BayerRG8", "BayerRG12p", "RGB8"):
        layout = Layout(FORMATS[name], 1280, 1024)
        data = picture(0, layout.size)
        yield f"Decode {name}", f"{cpu_ms(lambda data=data, layout=layout: decode(data, layout)):.1f} ms"


def cameras(folder):
    with make_camera(GenicamSettings(cti=viky_cti(), serial="0", nodes={"AcquisitionFrameRate": 1})) as camera:
        take(camera)
        yield "GenICam, waiting for a frame", f"{idle_share(camera, 0.9):.1%} of a core"
    with make_camera(SimulatedSettings(pool=4, fps=10_000)) as camera:
        yield "Simulated frame from a pool", f"{cpu_ms(lambda: take(camera), 200):.2f} ms"

    watched = folder / "watched"
    watched.mkdir()
    for number in range(WATCHED_FILES):
        (watched / f"{number}.png").touch()
    yield f"Full scan of {WATCHED_FILES:,} files", f"{cpu_ms(lambda: Scanner(watched).changes({}), 3):.0f} ms"
    with make_camera(FolderSettings(path=watched, ledger=folder / "ledger", existing="skip")) as camera:
        yield "Watching them", f"{idle_share(camera, 8):.1%} of a core"
        cv2.imwrite(str(watched / "new.png"), picture(0))
        saved_s = time.monotonic()
        yield "From saving one more to its frame", f"{take(camera).taken_s - saved_s:.1f} s"


def recording(path, shape):
    frame = Frame(picture(0, shape), "benchmark", 0)
    with RecordingWriter(path) as writer:
        yield f"Record {path.stem}", f"{cpu_ms(lambda: writer.write_frame(0, frame), FRAMES):.1f} ms"
    for pixels, words in ((True, "Read"), (False, "Skip")):
        total_ms = cpu_ms(lambda pixels=pixels: sum(1 for _ in read_recording(path, pixels=pixels)), 1)
        yield f"{words} {path.stem}", f"{total_ms / FRAMES:.2f} ms"


def main():
    cv2.setNumThreads(1)
    print("| Step | Cost (CPU time, a frame) |\n|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mono, colour = recording(folder / "mono.mcap", (1024, 1280)), recording(folder / "colour.mcap", (1024, 1280, 3))
        for rows in (decoding(), cameras(folder), mono, colour):
            for step, cost in rows:
                print(f"| {step} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
