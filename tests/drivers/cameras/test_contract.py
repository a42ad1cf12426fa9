"""What the station relies on, of every camera."""

import time

import numpy as np
import pytest

from lineglass_drivers.cameras.base import CameraError
from lineglass_drivers.cameras.factory import make_camera
from lineglass_drivers.cameras.settings import FolderSettings, GenicamSettings, ReplaySettings, SimulatedSettings
from lineglass_drivers.frame import Frame
from lineglass_drivers.recording.writer import RecordingWriter
from tests.drivers.cameras.support import (
    TLSIMU_COLOUR,
    TLSIMU_MONO,
    picture,
    save_pictures,
    save_video,
    take,
    tlsimu_cti,
    viky_cti,
)

FRAMES = 14


def save_recording(path):
    with RecordingWriter(path) as writer:
        for number in range(FRAMES):
            writer.write_frame(number, Frame(picture(number), f"camera#{number}", number / 100))
    return path


def simulated(scene):
    return lambda _, **more: SimulatedSettings(scene=scene, size=(320, 256), um_per_px=0.5, fps=100, **more)


TRIGGERED = {
    "tlsimu": lambda _, **more: GenicamSettings(cti=tlsimu_cti(), serial=TLSIMU_MONO, buffers=5, **more),
    "images": lambda tmp, **more: ReplaySettings(path=save_pictures(tmp, FRAMES), **more),
    "video": lambda tmp, **more: ReplaySettings(path=save_video(tmp / "a.avi", FRAMES), **more),
    "recording": lambda tmp, **more: ReplaySettings(path=save_recording(tmp / "a.mcap"), **more),
    "indentations": simulated("indentations"),
    "fillets": simulated("fillets"),
}
ALL = TRIGGERED | {
    "tlsimu-colour": lambda _: GenicamSettings(cti=tlsimu_cti(), serial=TLSIMU_COLOUR, buffers=5),
    "viky": lambda _: GenicamSettings(cti=viky_cti(), serial="0", buffers=4, nodes={"AcquisitionFrameRate": 100}),
    "folder": lambda tmp: FolderSettings(path=save_pictures(tmp / "in", FRAMES), ledger=tmp / "ledger", quiet_s=0.01),
    "belt": simulated("belt"),
}


@pytest.fixture(params=ALL)
def settings(request, tmp_path):
    return ALL[request.param](tmp_path)


@pytest.fixture(params=TRIGGERED)
def triggered(request, tmp_path):
    with make_camera(TRIGGERED[request.param](tmp_path, trigger="software")) as camera:
        yield camera


def test_frames_are_whole_dated_named_and_the_callers_own(settings):
    began_s = time.monotonic()
    with make_camera(settings) as camera:
        assert (camera.origin, camera.waits) == (settings.origin, settings.waits)
        first = take(camera)
        kept = first.pixels.copy()
        frames = [first, *(take(camera) for _ in range(11))]
        camera.settle(first.source)

    assert np.array_equal(first.pixels, kept)
    assert len({frame.source for frame in frames}) == len(frames)
    times = [began_s, *(frame.taken_s for frame in frames), time.monotonic()]
    assert times == sorted(times)
    for frame in frames:
        assert frame.pixels.dtype == np.uint8
        assert frame.pixels.shape[2:] in ((), (3,))
        assert frame.pixels.flags.c_contiguous
        assert frame.pixels.flags.writeable
        assert frame.lost_before == 0 or not settings.waits


def test_a_camera_closes_at_any_time_and_opens_again(settings):
    camera = make_camera(settings)
    camera.close()
    sources = []
    for _ in range(2):
        with pytest.raises(CameraError):
            camera.grab(0)
        opened_s = time.monotonic()
        with camera:
            frame = take(camera)
        camera.close()
        assert frame.taken_s >= opened_s
        sources.append(frame.source)
    if settings.waits:
        with make_camera(settings) as fresh:
            assert sources == [take(fresh).source, take(fresh).source]


def test_one_trigger_gives_one_frame_taken_after_it(triggered):
    for _ in range(3):
        assert triggered.grab(0.05) is None
        before_s = time.monotonic()
        triggered.trigger()
        frame = take(triggered)
        assert frame.taken_s >= before_s
        assert frame.lost_before == 0
    assert triggered.grab(0) is None


def test_a_new_trigger_drops_the_frame_of_the_last(triggered):
    triggered.trigger()
    before_s = time.monotonic()
    triggered.trigger()
    assert take(triggered).taken_s >= before_s
    assert triggered.grab(0.1) is None
