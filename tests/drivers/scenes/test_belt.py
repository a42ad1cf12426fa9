import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineglass_drivers.scenes.belt import Belt


def test_the_belt_stops_and_backs_up_yet_keeps_its_mean_rate():
    belt = Belt(0, parts_per_s=5)
    moves = np.diff([belt.travel_px(tenth / 10) for tenth in range(301)])
    assert moves.min() < 0
    assert (moves == 0).sum() >= 10
    assert belt.parts_near(600)[-1].number == pytest.approx(3000, abs=2)


def test_frames_come_in_any_order_and_far_in_the_future():
    belt, fresh = Belt(1, touching_share=0.5), Belt(1, touching_share=0.5)
    for time_s in (3, 1e7 - 0.3, 1e7 + 0.3):
        belt.frame_at(time_s)
    assert np.array_equal(belt.frame_at(1e7), fresh.frame_at(1e7))
    assert not np.array_equal(belt.frame_at(1e7), Belt(2).frame_at(1e7))


@given(st.integers(0, 1000), st.floats(5, 1000))
@settings(max_examples=15)
def test_the_truth_says_where_parts_are_and_which_touch(seed, time_s):
    belt = Belt(seed, touching_share=0.4)
    image = belt.frame_at(time_s)
    _, blobs = cv2.connectedComponents((image[..., 2] > 0.6 * image[..., 0]).astype(np.uint8))
    inside = {}
    for part in belt.parts_near(time_s):
        x, y = round(part.centre[0] + belt.travel_px(time_s)), round(part.centre[1])
        if 0 <= x < belt.size[0]:
            inside[part.number] = blobs[y, x]
    assert len(inside) >= 2
    assert all(inside.values())
    for number in inside.keys() & {number + 1 for number in inside}:
        assert (inside[number] == inside[number - 1]) == (belt.part(number).touching and number % 2 == 1)


@given(st.tuples(st.integers(64, 500), st.integers(64, 500)))
@settings(max_examples=25)
def test_any_frame_size_works(size):
    assert Belt(0, size=size, touching_share=0.5).frame_at(40).shape == (size[1], size[0], 3)
