"""What software burns into an image is no indentation, and an upright indentation is no such graphic."""

import cv2
import numpy as np
import pytest

from lineglass.hardness.measure import measure_indentations
from tests.hardness.test_plain_shapes import FACETS, accepted, assert_finds, axes, clouded, diamond, photograph


def as_jpeg(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_ANYCOLOR)


@pytest.mark.parametrize(("box", "ink"), [(255, 0), (0, 255), (0, 80)])
def test_the_square_box_behind_a_scale_bar_is_not_listed(box, ink):
    fine, truth = diamond(70, centre=(90, 80))
    image = photograph(fine, noise=3)
    image[140:221, 200:281] = box
    image[200:206, 210:270] = ink
    cv2.putText(image, "50 um", (208, 185), cv2.FONT_HERSHEY_SIMPLEX, 0.6, ink, 2, cv2.LINE_AA)
    (found,) = measure_indentations(as_jpeg(image))
    assert np.mean(found.vertices, axis=0) == pytest.approx(truth.mean(axis=0), abs=1)


@pytest.mark.parametrize("side", [24, 32, 48])
def test_jpeg_blocks_in_the_black_around_a_specimen_are_not_accepted(side):
    image = np.full((240, 320), 4, np.uint8)
    image[:, :60] = 255
    image[96 : 96 + side, 160 : 160 + side] = 1
    assert not accepted(image)


@pytest.mark.parametrize("facets", FACETS)
@pytest.mark.parametrize("side", [30, 100])
def test_an_upright_indentation_with_hard_edges_is_not_a_label(side, facets):
    fine, truth = diamond(side * np.sqrt(2), facets, np.pi / 4, ridge=20, centre=(159.5, 119.5))
    assert_finds(photograph(fine, blur_px=0.2, noise=3), truth, 1)


@pytest.mark.parametrize("length", [70, 130, 200])
def test_upright_ridges_with_the_faintest_facets_are_not_a_cursor(length):
    u, v = np.abs(axes(0))
    fine = 140 + (60 * np.exp(-(np.minimum(u, v) ** 2) / 4) - 3) * (u + v < length / 2)
    (found,) = accepted(photograph(fine, blur_px=1, noise=3))
    assert np.mean(found.diagonals_px) == pytest.approx(length, abs=2)


@pytest.mark.parametrize("seed", range(12))
def test_a_hard_edged_cursor_is_not_accepted_on_any_texture(seed):
    image = photograph(clouded(seed, 10, 30), noise=3)
    cv2.drawMarker(image, (160, 120), 200, cv2.MARKER_CROSS, 70 + 4 * seed, 3)
    assert not accepted(as_jpeg(image))


@pytest.mark.parametrize("scale", [1.1, 1.2, 1.3, 1.4])
def test_a_bold_letter_is_not_accepted(scale):
    image = photograph(clouded(0, 5, 5), noise=3)
    cv2.putText(image, "B", (150, 130), cv2.FONT_HERSHEY_DUPLEX, scale, 0, 6, cv2.LINE_AA)
    assert not accepted(image)
