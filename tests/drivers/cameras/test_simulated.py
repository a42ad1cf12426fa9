import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass_drivers.cameras import simulated_parts
from lineglass_drivers.cameras.base import CameraError
from lineglass_drivers.cameras.factory import make_camera
from lineglass_drivers.cameras.settings import SimulatedSettings
from lineglass_drivers.cameras.simulated import BUFFERS
from lineglass_drivers.cameras.simulated_parts import belt_of, truth_of
from lineglass_drivers.errors import InputError
from tests.drivers.cameras.support import take, take_all


def small(**settings):
    return SimulatedSettings(**{"size": (200, 160), "um_per_px": 1, "fps": 100} | settings)


def number_of(frame):
    return int(frame.source[4:10])


def test_the_diagonal_gives_the_true_hardness_and_the_name_gives_the_conditions(monkeypatch):
    scenes = []
    render = simulated_parts.render_indentations
    monkeypatch.setattr(
        simulated_parts, "render_indentations", lambda *a, **k: scenes.append(render(*a, **k)) or scenes[-1]
    )
    settings = small(load_kgf=0.5, objective="20x", um_per_px=0.5)
    with make_camera(settings, start_at=12) as camera:
        assert take(camera).source == "sim-000012_20x_HV0.5"
    corners = scenes[0].vertices[0]
    diagonal_mm = np.linalg.norm(corners[:2] - corners[2:], axis=1).mean() * 0.5 / 1000
    assert 0.1891 * 0.5 * 9.80665 / diagonal_mm**2 == pytest.approx(truth_of(settings, 12).hv, rel=1e-3)


@given(seed=st.integers(0, 10**6), share=st.floats(0, 1))
def test_even_a_short_run_has_its_share_of_bad_parts(seed, share):
    truths = [truth_of(small(seed=seed, bad_share=share), number) for number in range(40)]
    assert sum(truth.bad for truth in truths) == pytest.approx(40 * share, abs=3)
    assert all(truth.hv == pytest.approx(520 if truth.bad else 700, rel=0.01) for truth in truths)


@pytest.mark.parametrize("scene", ["indentations", "fillets", "belt"])
def test_a_resumed_camera_sees_the_same_parts(clock, scene):
    settings = small(scene=scene, frames=4)
    with make_camera(settings) as whole, make_camera(settings, start_at=3) as resumed:
        [*_, before, expected], [frame] = take_all(whole), take_all(resumed)
    assert frame.source == expected.source
    assert np.array_equal(frame.pixels, expected.pixels)
    assert not np.array_equal(frame.pixels, before.pixels)


def test_a_belt_frame_carries_the_belts_time():
    settings = small(scene="belt", fps=20)
    with make_camera(settings, start_at=30) as camera:
        frame = take(camera)
    assert frame.recorded_s == number_of(frame) / 20
    assert np.array_equal(frame.pixels, belt_of(settings).frame_at(frame.recorded_s))


def test_frames_not_grabbed_in_time_are_lost_and_counted(clock):
    with make_camera(small(pool=1)) as camera:
        first = take(camera)
        clock.sleep(1.005)
        frame = take(camera)
    assert number_of(frame) == frame.lost_before + 1 == 101 - BUFFERS
    assert frame.taken_s == pytest.approx(first.taken_s + number_of(frame) / 100)


def test_every_frame_of_a_finite_run_is_delivered_or_counted(clock):
    with make_camera(small(pool=2, frames=60, faults={"lose_frame_every": 3})) as camera:
        frames = [take(camera)]
        clock.sleep(100)
        frames += take_all(camera)
    assert len(frames) + sum(frame.lost_before for frame in frames) == 60


def test_a_pool_repeats_its_scenes_and_their_truth(clock):
    settings = small(pool=2, frames=3)
    with make_camera(settings) as camera:
        first, second, third = (frame.pixels for frame in take_all(camera))
    assert np.array_equal(first, third)
    assert not np.array_equal(first, second)
    assert truth_of(settings, 0) == truth_of(settings, 2)


def test_failure_and_silence_last_until_the_camera_is_opened_again(clock):
    camera = make_camera(small(pool=1, faults={"fail_after": 1, "silent_after": 2}))
    with camera:
        take(camera)
        for _ in range(2):
            with pytest.raises(CameraError):
                camera.grab(0)
    with camera:
        take(camera)
        assert camera.grab(1000) is None
    with camera:
        assert [number_of(take(camera)) for _ in range(3)] == [2, 3, 4]


def test_a_silence_can_end_by_itself(clock):
    with make_camera(small(pool=1, faults={"silent_after": 1, "silent_s": 3})) as camera:
        first, second = take(camera), take(camera)
    assert second.taken_s - first.taken_s == pytest.approx(3)


@pytest.mark.parametrize(
    ("fault", "taken_s"),
    [
        ({"drop_trigger_every": 2}, [0, None, 2]),
        ({"merge_trigger_every": 2}, [0, None, 1]),
        ({"lose_frame_every": 2}, [0, None, 2]),
        ({"silent_after": 1}, [0, None, None]),
    ],
)
def test_trigger_faults(clock, fault, taken_s):
    seen = []
    with make_camera(small(pool=1, trigger="software", faults=fault)) as camera:
        for second in range(3):
            clock.now_s = second
            camera.trigger()
            frame = camera.grab(0.5)
            seen.append(frame and frame.taken_s)
    assert seen == taken_s


@pytest.mark.parametrize(("settings", "message"), [({"load_kgf": 30}, "does not fit"), ({"surface": "x"}, "polished")])
def test_a_scene_that_cannot_be_drawn_is_refused_at_opening(settings, message):
    with pytest.raises(InputError, match=message):
        make_camera(small(**settings)).open()
