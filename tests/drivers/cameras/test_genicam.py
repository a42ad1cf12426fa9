"""The driver against two real GenTL producers."""

import multiprocessing
import signal
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from genicam import gentl
from pydantic import ValidationError

from lineglass_drivers.cameras.base import CameraError
from lineglass_drivers.cameras.factory import make_camera
from lineglass_drivers.cameras.genicam.nodes import _set_trigger
from lineglass_drivers.cameras.settings import GenicamSettings
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Unreadable
from tests.drivers.cameras.support import TLSIMU_MONO, take, tlsimu_cti, viky_cti, wait_until


def viky(**settings):
    return make_camera(GenicamSettings(**{"cti": viky_cti(), "serial": "0"} | settings))


def tlsimu(**settings):
    return make_camera(GenicamSettings(cti=tlsimu_cti(), serial=TLSIMU_MONO, **settings))


def frame_id(frame):
    return int(frame.source.rpartition("#")[2])


def is_untorn(frame):
    y, x = np.indices(frame.pixels.shape)
    return np.array_equal(frame.pixels, (x + y + frame_id(frame)) % 256)


def waiting(camera):
    return camera._stream._acquirer.data_streams[0].num_awaiting_delivery


def spoil_next_buffer(monkeypatch):
    """Neither producer ever delivers an incomplete buffer, so one is declared so."""
    answers = iter([False])
    monkeypatch.setattr(gentl.Buffer, "is_complete", lambda _: next(answers, True))


def test_pixels_stay_as_taken_after_their_buffer_is_used_again():
    with tlsimu(buffers=4, nodes={"Width": 1280, "Height": 1024}) as camera:
        frames = [take(camera) for _ in range(20)]
    assert frames[0].pixels.shape == (1024, 1280)
    assert all(map(is_untorn, frames))


def test_the_buffer_is_trusted_over_a_pixel_format_that_the_camera_ignores():
    with tlsimu(nodes={"PixelFormat": "Mono12"}) as camera:
        frame = take(camera)
    assert frame.bit_depth == 8
    assert is_untorn(frame)


@pytest.mark.parametrize(("serial", "channel"), [("0", 2), (1, 1), ("2", 0)])
def test_the_serial_selects_the_red_green_or_blue_camera(serial, channel):
    with viky(serial=serial) as camera:
        assert take(camera).pixels.mean(axis=(0, 1)).argmax() == channel


def test_nodes_of_camera_and_stream_are_set_in_order():
    tables = [{"Width": 320.0, "Height": 200, "PixelFormat": "Mono8"}, {"Width": 160, "StreamAuxiliaryBufferCount": 1}]
    with viky(nodes=tables) as camera:
        assert take(camera).pixels.shape == (200, 160)
        assert camera._stream.nodes.require("StreamAuxiliaryBufferCount").value == 1


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ({"Width": 5000}, "Width cannot be 5000: it takes a whole number from 100 to 800"),
        ({"Width": 10**30}, "from 100 to 800"),
        ({"Width": 200.5}, "a whole number"),
        ({"Width": "200"}, "a whole number"),
        ({"Width": True}, "cannot be true"),
        ({"AcquisitionFrameRate": 0.5}, "a number from 1 to 200"),
        ({"PixelFormat": "mono8"}, "one of RGBa8, Mono8"),
        ({"ChunkModeActive": 1}, "true or false"),
        ({"PayloadSize": 1}, "read-only"),
        ({"widht": 200}, "no node 'widht'; did you mean Width"),
        ({"AcquisitionControl": 1}, "read-only"),
    ],
)
def test_a_refused_node_says_what_it_takes_and_the_camera_is_released(nodes, message):
    with pytest.raises(InputError, match=message):
        viky(nodes=nodes).open()
    with viky() as camera:
        assert take(camera)


def test_a_format_that_cannot_be_decoded_is_refused_with_those_that_can():
    with pytest.raises(InputError, match=r"YUV411Packed cannot be decoded.*Mono8, Mono10, .*BayerRG8"):
        tlsimu(nodes={"PixelFormat": "YUV411Packed"}).open()


def test_gendc_is_refused_rather_than_shown_as_pixels():
    with viky(nodes={"GenDCStreamingMode": "On"}) as camera, pytest.raises(CameraError, match="GENDC"):
        take(camera)
    with viky() as camera:
        assert take(camera)


def test_triggers_that_the_camera_lacks_are_refused():
    with pytest.raises(InputError, match="cannot take a software trigger"):
        viky(trigger="software").open()
    with pytest.raises(InputError, match="TriggerSource cannot be 'Line1': it takes one of Software"):
        tlsimu(trigger="hardware", trigger_source="Line1").open()


def test_nodes_may_not_contradict_the_trigger_setting():
    with pytest.raises(ValidationError, match="TriggerMode follows from trigger"):
        GenicamSettings(nodes={"TriggerMode": "On"})
    assert GenicamSettings(nodes={"TriggerSelector": "AcquisitionStart", "TriggerMode": "Off"})


def test_a_hardware_trigger_gives_a_frame_for_each_pulse_and_none_for_the_station():
    with tlsimu(trigger="hardware", trigger_source="Software") as camera:
        camera.trigger()
        assert camera.grab(0.1) is None
        for _ in range(3):
            camera._stream.nodes.set("TriggerSoftware", True)  # The simulator has no input line to pulse.
            assert is_untorn(take(camera))


@pytest.mark.parametrize("open_while", ["Off", "On"])
def test_the_trigger_source_is_set_whichever_mode_a_camera_locks_it_in(open_while):
    class LockingNodes:
        def __init__(self):
            self.values = {"TriggerMode": "On", "TriggerSource": "Line0"}

        def find(self, name):
            return self.values.get(name)

        def prefer(self, name, value, *_):
            if name != "TriggerSource" or self.values["TriggerMode"] == open_while:
                self.values[name] = value

        set = prefer

    _set_trigger(nodes := LockingNodes(), GenicamSettings(trigger="software"))
    assert (nodes.values["TriggerMode"], nodes.values["TriggerSource"]) == ("On", "Software")


def test_a_camera_left_in_trigger_mode_runs_free_again():
    with tlsimu(trigger="software") as camera:
        assert camera.grab(0.05) is None
    with tlsimu() as camera:
        assert take(camera)


def test_a_stray_frame_is_drained_before_a_trigger():
    with tlsimu(trigger="software") as camera:
        camera.trigger()
        first = take(camera)
        camera._stream.nodes.set("TriggerSoftware", True)
        wait_until(lambda: waiting(camera))
        camera.trigger()
        frame = take(camera)
    assert (frame_id(frame), frame.lost_before) == (frame_id(first) + 2, 0)


def test_a_stall_loses_frames_that_are_counted_and_those_that_waited_show_their_age():
    with viky(buffers=4, nodes={"AcquisitionFrameRate": 200}) as camera:
        frames = [take(camera)]

        def stall():
            wait_until(lambda: waiting(camera) == 4)
            full_s = time.monotonic()
            time.sleep(0.05)
            frames.extend(take(camera) for _ in range(5))
            assert all(frame.taken_s < full_s for frame in frames[-5:-1])
            return frames[-1].lost_before

        wait_until(stall)
    assert sum(frame.lost_before for frame in frames[1:]) == frame_id(frames[-1]) - frame_id(frames[0]) + 1 - len(
        frames
    )


def test_an_incomplete_frame_is_counted_once(monkeypatch):
    with tlsimu() as camera:
        before = take(camera)
        spoil_next_buffer(monkeypatch)
        after = take(camera)
    assert after.lost_before == frame_id(after) - frame_id(before) - 1 >= 1


def test_an_incomplete_frame_answers_its_trigger_at_once(monkeypatch):
    with tlsimu(trigger="hardware", trigger_source="Software") as camera:
        frames = []
        for spoilt in (False, True, False):
            if spoilt:
                spoil_next_buffer(monkeypatch)
            camera._stream.nodes.set("TriggerSoftware", True)
            frames.append(take(camera))
    assert isinstance(frames[1], Unreadable)
    assert "incomplete" in frames[1].error
    assert frames[2].lost_before == 0


def test_a_silent_camera_times_out_even_at_zero_and_sleeps_as_it_waits():
    with viky() as camera:
        camera._stream.nodes.set("AcquisitionStop", True)
        wait_until(lambda: camera.grab(0.2) is None)
        assert camera.grab(0) is None
        began_s = time.thread_time()
        assert camera.grab(0.7) is None
        assert time.thread_time() - began_s < 0.35


def test_an_unplugged_camera_is_noticed_when_idle_and_comes_back(monkeypatch):
    def gone(*_):
        raise gentl.IoException("no answer")

    camera = tlsimu(trigger="software")
    for _ in range(3):
        camera.open()
        camera.trigger()
        assert is_untorn(take(camera))
        with monkeypatch.context() as unplugged:
            unplugged.setattr(gentl.Port, "read", gone)
            unplugged.setattr(gentl.Port, "write", gone)
            with pytest.raises(CameraError, match=f"{TLSIMU_MONO} failed or was unplugged"):
                take(camera)
            camera.close()
            with pytest.raises(CameraError):
                camera.open()


def test_ctrl_c_keeps_its_handler():
    handler = signal.getsignal(signal.SIGINT)
    with viky():
        assert signal.getsignal(signal.SIGINT) is handler


def shape_of_a_frame():
    with viky() as camera:
        return take(camera).pixels.shape


def test_a_spawned_process_gets_frames_after_its_parent_did():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert shape_of_a_frame() == pool.submit(shape_of_a_frame).result(120)


def test_a_missing_camera_may_yet_come_but_an_ambiguous_one_never_will():
    with pytest.raises(CameraError, match=r"no camera has the serial '9'; found 0 \(Machine Vision"):
        viky(serial="9").open()
    with pytest.raises(InputError, match="several cameras"):
        viky(serial=None).open()
    with pytest.raises(InputError, match="GENICAM_GENTL64_PATH is not set"):
        viky(cti=None).open()


def test_producers_come_from_the_path_variable(monkeypatch):
    monkeypatch.setenv("GENICAM_GENTL64_PATH", str(viky_cti().parent))
    with viky(cti=None) as camera:
        assert take(camera).source.startswith("0#")
