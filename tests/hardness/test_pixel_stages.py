"""Each stage of the measurer by itself, and each kernel against an independent oracle."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from lineglass.hardness import locate
from lineglass.hardness.balance import balance
from lineglass.hardness.crests import pin_ends
from lineglass.hardness.hough import slope_filter, soften, vote
from lineglass.hardness.outline import COLUMNS, evolve_band
from lineglass.hardness.pyramid import Pyramid, to_grey
from lineglass.hardness.ridges import settle_ridges
from lineglass.hardness.shapes import Outline, Square
from lineglass.hardness.sides import Sides, bend_alike, bend_each
from lineglass.hardness.starts import coarse_starts, fine_starts, turn_blob
from lineglass.hardness.templates import ANGLES, HALF_SIDES, match_templates
from lineglass.hardness.vertices import fit_tips
from lineglass_drivers.scenes.indentations import render_indentations
from tests.hardness.copies import vertex_errors

SEEDS = st.integers(0, 9999)


def specimen(**options):
    """A pyramid, and the true outline with straight sides."""
    scene = render_indentations(4, **{"size": (640, 480), "diagonal_px": 240, "bow": 0, "angle_deg": 25, **options})
    return Pyramid(to_grey(scene.image)), Outline(scene.vertices[0], np.zeros(4))


def nudged(square, dx=0, dy=0, scale=1, turn=0):
    return Square(square.x + dx, square.y + dy, square.radius * scale, square.angle + turn)


@given(SEEDS, st.floats(-8, 8), st.floats(0.3, 1.9))
def test_strips_sample_along_a_parabola(seed, bow, pitch):
    rng = np.random.default_rng(seed)
    grey = rng.integers(0, 256, (60, 70), np.uint8)
    ends = rng.uniform(-5, 65, (1, 2, 2))
    (dx, dy), t = ends[0, 1] - ends[0, 0], (np.arange(64)[:, None] + 0.5) / 64
    outwards = (4 * bow * t * (1 - t) + pitch * np.arange(-3, 4)) / np.hypot(dx, dy)
    places = [ends[0, 0, 1] + t * dy - outwards * dx, ends[0, 0, 0] + t * dx + outwards * dy]
    expected = ndimage.map_coordinates(grey.astype(float), places, order=1, mode="nearest")
    assert Pyramid(grey).strips(ends, np.array([bow]), 64, 3, pitch)[0] == pytest.approx(expected, abs=2.1)


@pytest.mark.parametrize("pitch", [1, 2, 5, 8])
def test_every_level_keeps_the_image_coordinates(pitch):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    assert Pyramid(ramp).patch(100.5, 90, 2, pitch)[2] == pytest.approx(100.5 + pitch * np.arange(-2, 3), abs=0.6)


@given(SEEDS)
def test_votes_are_means_along_curves(seed):
    rng = np.random.default_rng(seed)
    evidence, curves = rng.normal(size=(3, 6, 15)).astype(np.float32), rng.integers(-4, 5, (5, 6))
    expected = evidence[:, np.arange(6), 7 + curves[:, None] + np.arange(-3, 4)[:, None]].mean(axis=-1)
    assert vote(evidence, curves, 3) == pytest.approx(expected, abs=1e-5)


def test_a_step_has_its_height_as_slope_and_flat_borders_none():
    slopes = np.where(np.arange(21) > 10, 90, 20) @ slope_filter(21, 1.2)
    assert slopes[[0, 10, 11, 20]] == pytest.approx([0, 70, 70, 0], abs=0.01)


def test_softening_is_against_each_strip_by_itself():
    slopes = np.random.default_rng(0).normal(size=(2, 4, 9)).astype(np.float32) * np.float32([[[1]], [[50]]])
    usual = 3 * np.abs(slopes).mean(axis=(1, 2), keepdims=True) + 0.5
    assert soften(slopes, 3.0) == pytest.approx(slopes / (np.abs(slopes) + usual), abs=1e-5)


@given(SEEDS, st.floats(0, 3))
def test_statistical_energy_is_the_papers(seed, angle):
    rng = np.random.default_rng(seed)
    patch, (x, y, radius) = rng.uniform(0, 255, (43, 43)).astype(np.float32), rng.uniform((18, 18, 9), (24, 24, 18))
    bins, counts = locate.feature_bins(patch)
    dy, dx = np.mgrid[:43, :43] - np.array([y, x])[:, None, None]
    distance = abs(dx * np.cos(angle) + dy * np.sin(angle)) + abs(dx * np.sin(angle) - dy * np.cos(angle))
    expected = 0
    for region in (bins[distance < radius], bins[distance >= radius]):
        histogram = np.bincount(region, minlength=len(counts)).reshape(locate.GREY_BINS, -1)
        expected -= np.log((histogram @ locate.PARZEN_WINDOW.T).ravel()[region] / len(region)).sum()
    assert locate.statistical_energy(bins, counts, x, y, radius, angle) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("surface", ["polished", "etched", "ground"])
@pytest.mark.parametrize("nudge", [(15, -12, 0.85, 0.1), (-14, 10, 1.15, -0.12)])
def test_descent_pulls_a_poor_start_onto_the_indentation(surface, nudge):
    pyramid, truth = specimen(surface=surface)
    start = nudged(truth.square(), *nudge)
    errors = [
        vertex_errors(one.outline().vertices, truth.vertices).mean() for one in (start, locate.descend(pyramid, start))
    ]
    assert errors[1] < 0.5 * errors[0]


@pytest.mark.parametrize("turn", range(ANGLES))
def test_templates_find_a_squares_place_size_and_angle(turn):
    large = np.full((512, 512), 200, np.uint8)
    square = Square(251.5, 275.5, 8 * HALF_SIDES[2] * 2**0.5, (turn / ANGLES + 0.5) * np.pi / 2)
    cv2.fillPoly(large, [square.outline().vertices.round().astype(np.int32)], 60)
    scores, poses = match_templates(cv2.resize(large, (64, 64), interpolation=cv2.INTER_AREA))
    y, x = np.unravel_index(scores[0].argmax(), (64, 64))
    size, found_turn = divmod(poses[0, y, x], ANGLES)
    assert max(abs(x - 31), abs(y - 34), abs(size - 2)) <= 1
    assert found_turn == turn


def test_the_finest_level_is_searched_only_as_far_as_asked():
    pyramid, _ = specimen(diagonal_px=34, centre=(500, 240))
    assert fine_starts(pyramid, np.inf).squares[0].square[:2] == pytest.approx((500, 240), abs=3)
    assert all(start.square.x < 450 for start in fine_starts(pyramid, 100).squares)


def test_a_blob_is_found_and_turned():
    pyramid, truth = specimen(diagonal_px=120, blur_px=5)
    blob = turn_blob(pyramid, coarse_starts(pyramid).blobs[0].square)
    assert blob[:2] == pytest.approx(truth.centre, abs=12)
    assert np.cos(4 * (blob.angle - np.radians(25))) > 0.8


@pytest.mark.parametrize("bow", [-0.06, 0, 0.04])
def test_sides_take_the_bow(bow):
    pyramid, truth = specimen(bow=bow)
    sides = bend_each(pyramid, bend_alike(pyramid, nudged(truth.square(), 5, -4, 1.06, 0.05)).outline)
    assert sides.outline.bows / truth.side == pytest.approx([bow] * 4, abs=0.015)
    assert vertex_errors(sides.outline.vertices, truth.vertices).max() < 4
    assert (sides.edges > 0.3).all()


@pytest.mark.parametrize("offset_px", [-2.5, 0, 2])
def test_chan_vese_and_hough_return_to_the_true_sides(offset_px):
    pyramid, truth = specimen(facets="mixed")
    polarities = bend_each(pyramid, truth).edges
    assert sorted(np.sign(polarities)) == [-1, 1, 1, 1]
    band = evolve_band(pyramid, Sides(truth.moved(np.full((4, 2), float(offset_px))), polarities))
    middles = band.contour[:, COLUMNS // 4 : -COLUMNS // 4] * band.pitch_px
    assert middles == pytest.approx(np.full_like(middles, -offset_px), abs=0.9)
    assert fit_tips(band, truth.side).offsets_px == pytest.approx(np.full((4, 2), -offset_px), abs=0.75)


def test_moved_sides_meet_where_geometry_says():
    upright = Outline(np.array([(0.0, 0), (10, 0), (10, 10), (0, 10)]), np.zeros(4))
    moved = upright.moved(np.repeat([[1.0], [2], [3], [4]], 2, axis=1))
    assert moved.vertices == pytest.approx(np.array([(-4, -1), (12, -1), (12, 13), (-4, 13)]))
    assert upright.skew == pytest.approx(0)
    assert upright.margin((12, 30)) == 0


def balanced(lines, support, sides, ridges=None):
    return balance(lines, support, Sides(sides, np.full(4, 0.5)), ridges).vertices


@pytest.mark.parametrize("support", [0.2, 0.45])
def test_a_line_that_strays_from_all_the_rest_gives_way(support):
    truth = Square(30, 20, 100, 0.3).outline()
    offsets, supports = np.zeros((4, 2)), np.full((4, 2), 0.6)
    offsets[1, 0], supports[1, 0] = 8, support
    assert vertex_errors(balanced(truth.moved(offsets), supports, truth, truth), truth.vertices).max() < 0.5


def test_clean_lines_keep_a_kite_and_its_cusps():
    kite = Outline(np.array([(108.0, 0), (0, 98), (-96, 0), (0, -98)]), np.zeros(4))
    sides = kite.moved(np.full((4, 2), -1.5))
    assert vertex_errors(balanced(kite, np.full((4, 2), 0.6), sides), kite.vertices).max() < 1


@pytest.mark.parametrize("bright", [True, False])
def test_crests_end_at_the_tips(bright):
    pyramid, truth = specimen(surface="glassy")
    pyramid = pyramid if bright else Pyramid(255 - pyramid.levels[0])
    outline, error_px = pin_ends(pyramid, nudged(truth.square(), 1, -1, 0.92).outline(), bright)
    assert vertex_errors(outline.vertices, truth.vertices).max() < 1.2
    assert abs(outline.diagonal - truth.diagonal) < 2 * error_px < 2


@pytest.mark.parametrize("scale", [0.3, 1, 1.3])
def test_ridges_settle_on_their_ends_from_any_size(scale):
    pyramid, truth = specimen(surface="glassy")
    ridges = settle_ridges(pyramid, nudged(truth.square(), 2, -2, scale, 0.05))
    assert vertex_errors(ridges.outline.vertices, truth.vertices).max() < 1.5
    assert ridges.bright
    assert ridges.clarity.min() > 0.9
    assert ridges.breadth < 0.2


def test_a_bare_surface_has_no_ridges():
    pyramid, _ = specimen(diagonal_px=40, centre=(40, 40))
    assert settle_ridges(pyramid, Square(320, 240, 80, 0.3)) is None
