import cv2
import numpy as np
import pytest

from lineglass.hardness.micrometer import find_rulings, scale_from_block, scale_from_length, scale_from_rulings
from lineglass_drivers.errors import InputError
from lineglass_drivers.scenes.indentations import render_indentations
from tests.hardness.micrometers import micrometer
from tests.hardness.readings import indentation


def scales(scale):
    return scale.um_per_px_x, scale.um_per_px_y


@pytest.mark.parametrize(
    ("pitch_px", "options"),
    [(7.3, {}), (21.7, {"tilt_deg": 7}), (63.1, {"tilt_deg": -2, "bright": True}), (15.2, {"axes": "y", "blur_px": 2})],
)
def test_one_ruling_gives_a_square_scale(pitch_px, options):
    image = cv2.cvtColor(micrometer(pitch_px, **options), cv2.COLOR_GRAY2BGR)
    assert scales(scale_from_rulings(find_rulings(image), 10)) == pytest.approx([10 / pitch_px] * 2, rel=0.001)


@pytest.mark.parametrize("pictures", [["xy"], ["x", "y"]])
def test_a_cross_or_two_pictures_give_both_scales(pictures):
    images = [micrometer(20, axes=axes, aspect=1.08, tilt_deg=4) for axes in pictures]
    rulings = [ruling for image in images for ruling in find_rulings(image)]
    assert scales(scale_from_rulings(rulings, 10)) == pytest.approx((0.5, 0.54), rel=0.001)


@pytest.mark.parametrize(("pitch_px", "blur_px"), [(3, 2), (4.5, 2.2), (3.6, 0.7)])
def test_long_lines_are_not_taken_for_divisions(pitch_px, blur_px):
    with pytest.raises(InputError, match="only the long lines"):
        find_rulings(micrometer(pitch_px, blur_px=blur_px))


def test_other_pictures_have_no_ruling():
    noise = np.random.default_rng(0).integers(0, 256, (300, 400), np.uint8)
    for image in (noise, noise[:1], noise[:26, :26], noise * 0, render_indentations(0, size=(400, 300)).image):
        assert find_rulings(image) == []


@pytest.mark.parametrize(("axes", "cause"), [("x", "disagree"), ("y", "too far apart")])
def test_pictures_through_two_objectives_are_refused(axes, cause):
    with pytest.raises(InputError, match=cause):
        scale_from_rulings(find_rulings(micrometer(20)) + find_rulings(micrometer(40, axes=axes)), 10)


def test_known_length_and_block():
    assert scales(scale_from_length(500, 1000, 980)) == pytest.approx((0.5, 0.5102), abs=1e-4)
    assert scales(scale_from_block([indentation(199), indentation(201)], 50)) == (0.25, 0.25)
    with pytest.raises(InputError, match="too unlike"):
        scale_from_block([indentation(100), indentation(200)], 50)
