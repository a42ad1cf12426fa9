import datetime

import cv2
import numpy as np
import pytest

from lineglass.hardness.calibrate import from_block, from_length, from_micrometer
from lineglass.hardness.micrometer import find_rulings
from lineglass_drivers.errors import InputError
from lineglass_drivers.scenes.indentations import render_indentations
from tests.hardness.micrometers import micrometer


def scales(way, images, *known):
    calibration, _ = way([("a.png", image) for image in images], *known, datetime.date(2026, 3, 1))
    assert calibration.image_size == images[0].shape[1::-1]
    return calibration.um_per_px_x, calibration.um_per_px_y


@pytest.mark.parametrize(
    ("pitch_px", "options"),
    [
        (7.3, {}),
        (21.7, {"tilt_deg": 7}),
        (63.1, {"tilt_deg": -10, "bright": True}),
        (15.2, {"axes": "y", "blur_px": 2}),
    ],
)
def test_one_ruling_gives_a_square_scale(pitch_px, options):
    image = cv2.cvtColor(micrometer(pitch_px, **options), cv2.COLOR_GRAY2BGR)
    assert scales(from_micrometer, [image], 10) == pytest.approx([10 / pitch_px] * 2, rel=0.001)


@pytest.mark.parametrize("pictures", [["xy"], ["x", "y"]])
def test_a_cross_or_two_pictures_give_both_scales(pictures):
    images = [micrometer(20, axes=axes, aspect=1.08, tilt_deg=4) for axes in pictures]
    assert scales(from_micrometer, images, 10) == pytest.approx((0.5, 0.54), rel=0.001)


@pytest.mark.parametrize(("pitch_px", "blur_px"), [(3, 2), (4.5, 2.2), (3.6, 0.7)])
def test_long_lines_are_not_taken_for_divisions(pitch_px, blur_px):
    with pytest.raises(InputError, match="only the long lines"):
        find_rulings(micrometer(pitch_px, blur_px=blur_px))


@pytest.mark.parametrize(("pitch_px", "tilt_deg"), [(20, 14), (60, -17)])
def test_lines_that_lean_too_far_give_no_scale(pitch_px, tilt_deg):
    assert find_rulings(micrometer(pitch_px, tilt_deg=tilt_deg, blur_px=2)) == []


def test_other_pictures_have_no_ruling():
    noise = np.random.default_rng(0).integers(0, 256, (300, 400), np.uint8)
    for image in (noise, noise[:1], noise[:26, :26], noise * 0, render_indentations(0, size=(400, 300)).image):
        assert find_rulings(image) == []


@pytest.mark.parametrize(("axes", "cause"), [("x", "disagree"), ("y", "too far apart")])
def test_pictures_through_two_objectives_are_refused(axes, cause):
    with pytest.raises(InputError, match=cause):
        scales(from_micrometer, [micrometer(20), micrometer(40, axes=axes)], 10)


def test_a_known_length_needs_images_of_one_size():
    image = np.zeros((60, 80), np.uint8)
    assert scales(from_length, [image], 500, (1000, 980)) == pytest.approx((0.5, 0.5102), abs=1e-4)
    with pytest.raises(InputError, match="size differs"):
        scales(from_length, [image, image.T], 500, (1000, 1000))


def test_a_block_needs_like_indentations():
    first, second, small = (render_indentations(1, size=(640, 480), diagonal_px=d).image for d in (298, 302, 150))
    assert scales(from_block, [first, second], 75) == pytest.approx((0.25, 0.25), rel=0.02)
    for images, cause in (([first, small], "too unlike"), ([first * 0], "a.png: no indentation")):
        with pytest.raises(InputError, match=cause):
            scales(from_block, images, 75)
