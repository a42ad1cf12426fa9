"""Glass and other faint surfaces, where ridges, cracks and neighbours show better than the sides."""

import cv2
import numpy as np
import pytest

from lineglass.hardness.fold import fold_sides
from lineglass.hardness.measure import measure_indentations
from lineglass.hardness.pyramid import Pyramid
from lineglass.hardness.ridges import settle_ridges
from lineglass.hardness.shapes import Square
from tests.hardness.copies import vertex_errors
from tests.hardness.test_plain_shapes import COLUMNS, ROWS, accepted, axes, clouded, diamond, photograph


def glass(diagonal, shade, angle=0.4, bow=-0.02, crack=0):
    """Ridges that fade away towards the tips, as out of focus they do, between facets `shade` darker than the rest."""
    u, v = np.abs(axes(angle))
    inside = diamond(diagonal, angle=angle, bow=bow, surface=0)[0] > 0
    ridges = np.exp(-(np.minimum(u, v) ** 2) / 3) * (1 - 2 * np.maximum(u, v) / diagonal)
    return np.where(inside, 140 - shade + 70 * ridges, 140 - crack * (np.minimum(u, v) < 1))


@pytest.mark.parametrize("bow", [-0.05, 0, 0.04])
@pytest.mark.parametrize("guess", [0.8, 1.1])
def test_folding_finds_a_side_fainter_than_the_noise(bow, guess):
    pyramid = Pyramid(photograph(glass(180, shade=4, bow=bow), noise=4))
    fold = fold_sides(pyramid, Square(160.3, 119.6, 90 * guess, 0.4).outline(), 0.84, 1.3)
    assert fold.outline.diagonal == pytest.approx(180, rel=0.025)
    assert fold.outline.bows[0] / fold.outline.side == pytest.approx(bow, abs=0.02)
    assert fold.strength > 3


@pytest.mark.parametrize("diagonal", [100, 140, 200])
@pytest.mark.parametrize("noise", [3, 6, 9])
def test_fading_ridges_alone_are_never_confidently_short(diagonal, noise):
    first = measure_indentations(photograph(glass(diagonal, shade=0), noise=noise))[0]
    assert abs(np.mean(first.diagonals_px) - diagonal) < (0.04 * diagonal if first.status == "ok" else diagonal / 4)


@pytest.mark.parametrize("diagonal", [130, 200])
@pytest.mark.parametrize("crack", [0, 50, 100])
def test_faint_sides_outweigh_fading_ridges_and_dark_cracks(diagonal, crack):
    (found,) = accepted(photograph(glass(diagonal, shade=5, crack=crack), noise=3))
    assert np.mean(found.diagonals_px) == pytest.approx(diagonal, rel=0.03)


@pytest.mark.parametrize("diagonal", [120, 150])
def test_dark_ridges_that_run_on_as_cracks_are_measured_by_faint_sides(diagonal):
    u, v = np.abs(axes(0.4))
    fine = 140 - 6 * (u + v < diagonal / 2) - 50 * ((np.minimum(u, v) < 1) & (u + v < 105))
    (found,) = accepted(photograph(fine, noise=2))
    assert np.mean(found.diagonals_px) == pytest.approx(diagonal, rel=0.02)


@pytest.mark.parametrize("glare", [0.4, 0.55, 0.7])
@pytest.mark.parametrize("radius", [45, 60, 80])
def test_the_glare_in_a_balls_indentation_is_no_cross_of_ridges(radius, glare):
    out = np.hypot(*axes(0)) / radius
    fine = np.where(out < 1, 60 + 170 * np.exp(-((out / glare) ** 2)), 220)
    assert all(found.confidence < 0.5 for found in measure_indentations(photograph(fine, noise=2)))


@pytest.mark.parametrize("arm", range(4))
def test_a_speck_beside_one_arm_of_a_star_does_not_upset_its_trace(arm):
    u, v = np.abs(axes(0))
    star = 140 - 10 * np.exp(-(np.minimum(u, v) ** 2) / 50) * (np.maximum(u, v) < 75)
    speck = complex(160.3, 119.6) + (45 + 11j) * 1j**arm
    star[np.hypot(COLUMNS - speck.real, ROWS - speck.imag) < 8] = 40
    ridges = settle_ridges(Pyramid(photograph(star, noise=1)), Square(160, 120, 70, 0))
    assert vertex_errors(ridges.outline.vertices, diamond(150, angle=0)[1]).max() < 2.5


@pytest.mark.parametrize("seed", range(3))
def test_a_neighbour_does_not_stand_in_for_its_faint_twin(seed):
    centre = diamond(60, surface=180)[0] / 180
    neighbour = diamond(60, surface=180, centre=(280, 45))[0] / 180
    fine = clouded(seed, 4, 10) * neighbour * (1 + 0.13 * (centre - 1))
    first, *_ = measure_indentations(photograph(fine, blur_px=2, noise=3))
    assert np.mean(first.vertices, axis=0) == pytest.approx((160, 120), abs=6)


@pytest.mark.parametrize("side", [24, 30, 36])
def test_a_bleached_label_in_the_corner_is_not_accepted(side):
    box = np.maximum(np.abs(COLUMNS - 288), np.abs(ROWS - 210)) < side / 2
    assert not accepted(cv2.resize(photograph(np.where(box, 255, 170), noise=1), None, fx=1.2, fy=1.2))
