import numpy as np
import pytest

from lineglass_drivers.cameras.base import EndOfFrames
from lineglass_drivers.cameras.factory import make_camera
from lineglass_drivers.cameras.settings import ReplaySettings
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame, Unreadable
from lineglass_drivers.recording.settings import RecordingSettings
from lineglass_drivers.recording.writer import RecordingWriter
from tests.drivers.cameras.support import picture, save_pictures, save_video, take, take_all


def replay(path, start_at=0, **settings):
    with make_camera(ReplaySettings(path=path, **settings), start_at=start_at) as camera:
        return take_all(camera)


def record(path, times_s):
    target = path if path.suffix else RecordingSettings(folder=path, file_mb=0.012)
    with RecordingWriter(target) as writer:
        for index, taken_s in enumerate(times_s):
            writer.write_frame(40 + index, Frame(picture(index), f"camera#{index}", taken_s))
    return path


FOOTAGE = {
    "images": lambda tmp: save_pictures(tmp / "Bilder ü", 6),
    "video": lambda tmp: save_video(tmp / "a.AVI", 6),
    "recording": lambda tmp: record(tmp / "a.mcap", range(6)),
    "rotated": lambda tmp: record(tmp / "rotated", range(6)),
}


@pytest.mark.parametrize("kind", FOOTAGE)
@pytest.mark.parametrize("start_at", [0, 3, 6, 9])
def test_every_frame_comes_exactly_from_where_the_last_process_stopped(tmp_path, kind, start_at):
    frames = replay(FOOTAGE[kind](tmp_path), start_at)
    assert [frame.pixels.tolist() for frame in frames] == [picture(seed).tolist() for seed in range(start_at, 6)]


def test_a_bad_file_is_named_and_the_rest_go_on(tmp_path):
    (save_pictures(tmp_path, 3) / "001.png").write_bytes(b"rubbish")
    frames = replay(tmp_path)
    assert [type(frame) for frame in frames] == [Frame, Unreadable, Frame]
    assert [frame.source for frame in frames] == [str(tmp_path / f"00{n}.png") for n in range(3)]


def test_a_recording_beside_images_does_not_hide_them(tmp_path):
    record(save_pictures(tmp_path, 2) / "out.mcap", range(5))
    assert len(replay(tmp_path)) == 2


def test_a_colour_video_stays_colour_and_has_its_own_times(tmp_path):
    frames = replay(save_video(tmp_path / "a.mkv", 3, fps=10, colour=True))
    assert np.array_equal(frames[2].pixels, picture(2, (48, 64, 3)))
    assert [frame.recorded_s for frame in frames] == pytest.approx([0, 0.1, 0.2])


def test_a_video_is_held_to_the_limit_for_images(tmp_path, monkeypatch):
    monkeypatch.setattr("lineglass_drivers.images.MAX_PIXELS", 1000)
    [frame] = replay(save_video(tmp_path / "a.mkv", 3))
    assert "64x48 is over the limit" in frame.error


def test_a_file_that_is_no_video_is_unreadable(tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"rubbish")
    [frame] = replay(tmp_path / "a.mp4")
    assert "not a readable video" in frame.error


@pytest.mark.parametrize(("kind", "warning"), [("video", "ends after"), ("recording", "cut off")])
def test_a_cut_file_plays_up_to_the_cut_and_says_so(tmp_path, caplog, kind, warning):
    path = FOOTAGE[kind](tmp_path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    assert 1 <= len(replay(path)) < 6
    assert warning in caplog.text


def test_recorded_frames_keep_their_name_and_time(tmp_path):
    frames = replay(record(tmp_path / "a.mcap", [5.0, 7.5]))
    assert [(f.source, f.recorded_s) for f in frames] == [("camera#0", 5), ("camera#1", 7.5)]


@pytest.mark.parametrize(
    ("settings", "pauses_s"),
    [({}, [0, 0, 0, 0]), ({"fps": 4}, [0.25] * 4), ({"pace": "recorded"}, [0.5, 2, 0, 10])],
)
def test_pace(tmp_path, clock, settings, pauses_s):
    frames = replay(record(tmp_path / "a.mcap", [50, 50.5, 52.5, 3, 90_000]), **settings)
    assert np.diff([frame.taken_s for frame in frames]) == pytest.approx(pauses_s)


def test_a_stall_drops_nothing_and_brings_no_burst(tmp_path, clock):
    with make_camera(ReplaySettings(path=save_pictures(tmp_path, 4), fps=10)) as camera:
        take(camera)
        clock.sleep(60)
        assert np.diff([frame.taken_s for frame in take_all(camera)]) == pytest.approx([0.1, 0.1])


def test_a_triggered_replay_ends_without_a_further_trigger(tmp_path):
    with make_camera(ReplaySettings(path=save_pictures(tmp_path, 1), trigger="software")) as camera:
        camera.trigger()
        take(camera)
        with pytest.raises(EndOfFrames):
            take(camera)


def test_what_cannot_be_replayed_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        replay(tmp_path / "absent")
    with pytest.raises(InputError, match="no images"):
        replay(tmp_path)
    with pytest.raises(InputError, match="no recorded pace"):
        replay(save_pictures(tmp_path, 1), pace="recorded")
