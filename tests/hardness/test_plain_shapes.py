"""Flat shapes drawn without the scene renderer, so that the measurer is not held to that alone."""

import tracemalloc

import cv2
import numpy as np
import pytest

from lineglass.hardness.estimate import Estimate
from lineglass.hardness.likeness import fit_likeness
from lineglass.hardness.measure import measure_indentations
from lineglass.hardness.pyramid import Pyramid, to_grey
from lineglass.hardness.search import Search
from lineglass.hardness.shapes import Outline, Square
from tests.hardness.copies import vertex_errors

FINE = 4
ROWS, COLUMNS = (np.indices((240 * FINE, 320 * FINE), np.float32) + 0.5) / FINE - 0.5
FACETS = {"dark": [50] * 4, "bright": [230] * 4, "four greys": [30, 60, 95, 45], "mixed": [50, 220, 70, 40]}


def photograph(fine, blur_px=1.3, noise=6):
    sharp = cv2.resize(np.float32(fine), None, fx=1 / FINE, fy=1 / FINE, interpolation=cv2.INTER_AREA)
    grain = np.random.default_rng(0).normal(0, noise, sharp.shape)
    return (cv2.GaussianBlur(sharp, (0, 0), blur_px) + grain).round().clip(0, 255).astype(np.uint8)


def axes(angle, centre=(160.3, 119.6)):
    turned = (COLUMNS - centre[0] + 1j * (ROWS - centre[1])) * np.exp(-1j * angle)
    return turned.real, turned.imag


def diamond(diagonal, facets="dark", angle=0.4, bow=0, ridge=0, surface=140, centre=(160.3, 119.6)):
    """The fine picture and its true vertices. `bow` is a share of the side."""
    u, v = axes(angle, centre)
    p, q = np.abs(u) * 2 / diagonal, np.abs(v) * 2 / diagonal
    inside = (p + q < 1 + 2 * bow * (1 - (p - q) ** 2)) & (np.abs(p - q) < 1)
    greys = np.take(FACETS[facets], (u > 0) + 2 * (v > 0)) + ridge * np.exp(-np.minimum(u * u, v * v) / 4)
    tips = complex(*centre) + diagonal / 2 * np.exp(1j * angle) * 1j ** np.arange(4)
    return np.where(inside, greys, surface), np.column_stack([tips.real, tips.imag])


def accepted(image):
    return [found for found in measure_indentations(image) if found.status == "ok"]


def assert_finds(image, truth, within_px):
    (found,) = accepted(image)
    assert vertex_errors(found.vertices, truth).max() < within_px


@pytest.mark.parametrize("facets", FACETS)
@pytest.mark.parametrize("diagonal", [33, 44, 60, 100])
def test_small_blurred_and_noisy_ones_need_no_review(diagonal, facets):
    fine, truth = diamond(diagonal, facets)
    assert_finds(photograph(fine), truth, 1.2)


@pytest.mark.parametrize("bow", [-0.1, 0.07])
def test_clean_strongly_bowed_sides_need_no_review(bow):
    fine, truth = diamond(110, "four greys", bow=bow)
    assert_finds(photograph(fine, blur_px=1, noise=3), truth, 1.5)


@pytest.mark.parametrize("diagonal", [50, 58, 70])
@pytest.mark.parametrize("bow", [0, -0.04, -0.09])
def test_bright_ridges_that_blur_shortens_do_not_overrule_the_sides(diagonal, bow):
    fine, truth = diamond(diagonal, angle=0.02, bow=bow, ridge=100, surface=190)
    first = measure_indentations(photograph(fine, blur_px=1.5, noise=3))[0]
    assert vertex_errors(first.vertices, truth).max() < 2


def test_a_reticle_along_the_diagonals_is_not_taken_for_ridges():
    fine, truth = diamond(130, angle=0, centre=(160, 120))
    image = photograph(fine, blur_px=1, noise=2)
    image[120], image[:, 160] = 255, 255
    assert_finds(image, truth, 2)


@pytest.mark.parametrize("offset", [0, 6, 12])
def test_a_quarter_that_a_reticle_cuts_out_is_not_accepted(offset):
    fine, _ = diamond(140, angle=np.pi / 4, surface=200, centre=(160, 120))
    image = photograph(fine, blur_px=0.8, noise=2)
    image[120 + offset : 123 + offset], image[:, 160 + offset : 163 + offset] = 255, 255
    assert all(np.mean(found.diagonals_px) == pytest.approx(140, rel=0.02) for found in accepted(image))


def test_several_of_unlike_sizes_are_all_found():
    fine = 140
    for diagonal, centre in ((100, (160, 120)), (84, (55, 60)), (36, (280, 200))):
        fine, _ = diamond(diagonal, surface=fine, centre=centre)
    diagonals = [np.mean(found.diagonals_px) for found in accepted(photograph(fine))]
    assert diagonals == pytest.approx([100, 84, 36], abs=1)


@pytest.mark.parametrize("angle", [0, 0.5])
@pytest.mark.parametrize("pattern", ["dark grid", "bright grid", "chequerboard"])
def test_cells_of_a_pattern_are_not_accepted(pattern, angle):
    u, v = axes(angle)
    lines = np.minimum(u % 45, v % 45) < 5
    dark = {"dark grid": lines, "bright grid": ~lines, "chequerboard": (u // 45 + v // 45) % 2}[pattern]
    assert not accepted(photograph(np.where(dark, 50, 200), blur_px=1, noise=3))


@pytest.mark.parametrize("diagonal", [30, 40, 60])
def test_small_discs_are_not_accepted(diagonal):
    assert not accepted(photograph(np.where(np.hypot(*axes(0)) < diagonal / 2, 50, 160), blur_px=2))


@pytest.mark.parametrize("facets", FACETS)
def test_the_picture_recovers_vertices_bow_and_blur(facets):
    fine, truth = diamond(38, facets, bow=-0.04)
    guess = Outline(truth + np.array([(1, 0), (0.5, -1), (1, 1), (0, 1.2)]), np.zeros(4))
    likeness = fit_likeness(Pyramid(photograph(fine, blur_px=1.8, noise=0)), guess, most_misfit=0.07)
    assert vertex_errors(likeness.outline.vertices, truth).max() < 0.3
    assert likeness.outline.bows / likeness.outline.side == pytest.approx([-0.04] * 4, abs=0.01)
    assert likeness.blur_px == pytest.approx(1.8, abs=0.1)
    assert likeness.misfit < 0.01


def test_every_depth_rounds_to_the_same_greys():
    for brightest in range(60, 255):
        grey = np.tile(np.arange(7, brightest, dtype=np.uint8), (2, 1))
        for other in (grey.astype(np.float32) / 255, grey.astype(np.uint16) * 257):
            assert np.array_equal(to_grey(other), to_grey(grey))


def clouded(seed, grain_px, spread):
    """A fine surface with texture."""
    coarse = np.random.default_rng(seed).normal(120, spread, (240 // grain_px, 320 // grain_px))
    return cv2.resize(coarse, ROWS.shape[::-1], interpolation=cv2.INTER_CUBIC)


def cross(length, angle, width=2):
    u, v = np.abs(axes(angle, (160, 120)))
    return (np.minimum(u, v) < width / 2) & (np.maximum(u, v) < length / 2)


@pytest.mark.parametrize(("tip", "aside"), [(0, 5), (1, -6), (2, 7), (3, -4)])
def test_a_pore_at_a_tip_does_not_move_it(tip, aside):
    fine, truth = diamond(190, surface=180)
    arm = (truth[tip] - truth.mean(axis=0)) / 95
    pore = truth[tip] - 7 * arm + aside * arm[::-1] * (1, -1)
    fine[np.hypot(COLUMNS - pore[0], ROWS - pore[1]) < 8] = 50
    assert_finds(photograph(fine, blur_px=1, noise=3), truth, 2.5)


@pytest.mark.parametrize("seed", range(6))
def test_ridges_alone_are_measured_on_texture(seed):
    u, v = np.abs(axes(0.2 * seed + 0.2))
    fine = clouded(seed, 5, 9) + 60 * np.exp(-(np.minimum(u, v) ** 2) / 4) * (u + v < 48)
    (found,) = accepted(photograph(fine, blur_px=1.6, noise=3))
    assert np.mean(found.diagonals_px) == pytest.approx(96, abs=2)


@pytest.mark.parametrize("seed", range(6))
def test_a_small_cursor_on_texture_is_only_proposed(seed):
    length = 44 + 4 * seed
    found = measure_indentations(photograph(np.where(cross(length, 0), 240, clouded(seed, 4, 9)), blur_px=1.2))
    assert [one.status for one in found] == ["review"]
    assert np.mean(found[0].diagonals_px) == pytest.approx(length, abs=2)


@pytest.mark.parametrize(("width", "blur_px"), [(3, 1.2), (3, 2), (8, 1)])
def test_blurred_cracks_are_not_a_star(width, blur_px):
    assert not accepted(photograph(np.where(cross(100, np.pi / 4, width), 40, 150), blur_px, noise=3))


@pytest.mark.parametrize(("cell_px", "angle"), [(72, 0.5), (76, 1.0)])
def test_a_chequerboard_cell_at_the_frames_edge_is_not_accepted(cell_px, angle):
    u, v = axes(angle, (0, 0))
    assert not accepted(photograph(np.where((u // cell_px + v // cell_px) % 2, 100, 200), blur_px=1, noise=3))


@pytest.mark.parametrize("power", [0.8, 0.7, 0.6])
@pytest.mark.parametrize("diagonal", [80, 120, 200])
def test_needle_cusps_are_never_confidently_wrong(diagonal, power):
    u, v = np.abs(axes(0.4))
    inside = u**power + v**power < (diagonal / 2) ** power
    found = accepted(photograph(np.where(inside, 50, 180), blur_px=1, noise=3))
    assert [np.mean(one.diagonals_px) for one in found] == pytest.approx([diagonal] * len(found), rel=0.045)
    assert found or power < 0.8


@pytest.mark.parametrize("angle", [0.1, 0.5, 0.9])
def test_a_tiny_blurred_one_with_mixed_facets_is_found(angle):
    fine, truth = diamond(32, "mixed", angle)
    assert vertex_errors(measure_indentations(photograph(fine, blur_px=1.9))[0].vertices, truth).max() < 1


@pytest.mark.parametrize("spoil", ["blotted", "wiped", "blurred"])
def test_a_neighbour_does_not_stand_in_for_a_spoilt_centre(spoil):
    fine, _ = diamond(70, surface=180)
    if spoil == "blurred":
        fine = cv2.GaussianBlur(np.float32(fine), (0, 0), 8 * FINE)
    else:
        fine[np.hypot(COLUMNS - 176, ROWS - 132) < 27] = 50 if spoil == "blotted" else 180
    fine, truth = diamond(70, surface=fine, centre=(275, 50))
    first, second = measure_indentations(photograph(fine, noise=3))
    assert first.status == "review"
    assert np.mean(first.vertices, axis=0) == pytest.approx((160, 120), abs=25)
    assert vertex_errors(second.vertices, truth).max() < 1


@pytest.mark.parametrize("facets", FACETS)
def test_a_small_one_beside_a_single_large_one_is_found(facets):
    fine, _ = diamond(34, facets, surface=diamond(150, facets)[0], centre=(285, 200))
    diagonals = [np.mean(found.diagonals_px) for found in accepted(photograph(fine, blur_px=1, noise=3))]
    assert diagonals == pytest.approx([150, 34], abs=1)


def test_an_overexposed_channel_gives_way():
    fine, truth = diamond(120, surface=200)
    grey = photograph(fine, blur_px=2, noise=2)
    assert_finds(cv2.merge([cv2.convertScaleAbs(grey, alpha=gain) for gain in (0.1, 0.35, 2.5)]), truth, 0.8)


@pytest.mark.parametrize("diagonal", [50, 60, 72])
@pytest.mark.parametrize("width", [3, 4])
def test_broad_cracks_from_small_tips_never_make_it_confidently_long(diagonal, width):
    u, v = np.abs(axes(0.4))
    cracked = np.where((np.minimum(u, v) < width / 2) & (u + v < diagonal), 30, 180)
    first = measure_indentations(photograph(diamond(diagonal, surface=cracked)[0], blur_px=1.4, noise=4))[0]
    assert abs(np.mean(first.diagonals_px) - diagonal) < (0.03 * diagonal if first.status == "ok" else diagonal / 8)


def test_a_float_image_is_neither_copied_whole_nor_changed():
    image = np.random.default_rng(0).random((600, 800, 4), np.float32)
    tracemalloc.start()
    to_grey(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 2
    image[0, 0] = np.nan
    assert to_grey(image)[0, 0] == 0
    assert np.isnan(image[0, 0]).all()


@pytest.mark.parametrize("glare", [130, 200])
def test_a_square_glare_is_not_taken_for_the_indentation(glare):
    fine, truth = diamond(170, "mixed")
    fine[np.abs(axes(0.4)).sum(axis=0) < 64] = glare
    assert_finds(photograph(fine, blur_px=1, noise=3), truth, 2)


@pytest.mark.parametrize("seed", range(4))
def test_a_specimens_corner_that_faint_marks_close_is_not_accepted(seed):
    u, v = axes(0.4, (195, 190))
    specimen = clouded(seed, 4, 8) + 9 * (np.minimum(u, v) < -120)
    assert not accepted(photograph(np.where(np.maximum(u, v) > 0, 25, specimen), blur_px=1.2, noise=2))


def test_square_grains_do_not_use_up_the_search_for_a_large_faint_one():
    grains = cv2.resize(np.random.default_rng(4).normal(0, 20, (40, 53)), (800, 600), interpolation=cv2.INTER_NEAREST)
    rows, columns = np.indices(grains.shape)
    picture = grains + np.where(np.abs(rows - 300) + np.abs(columns - 400) < 150, 100, 140)
    (found,) = accepted(cv2.GaussianBlur(picture, (0, 0), 1).clip(0, 255).astype(np.uint8))
    assert np.mean(found.diagonals_px) == pytest.approx(300, rel=0.02)


@pytest.mark.parametrize(("x", "listed"), [(230, 1), (280, 2)])
def test_a_trace_at_the_centre_comes_first_unless_it_reaches_into_an_indentation(x, listed):
    search = Search(Pyramid(np.zeros((240, 320), np.uint8)))
    search._add(Estimate(Square(x, 120, 45, 0).outline(), 10, 0.01, "contrast"))
    search._add(Estimate(Square(160, 120, 35, 0).outline(), -2, 0.02, "not a square"))
    assert [one.sure for one in search.results()] == [False, True][-listed:]


def test_a_star_of_cracks_does_not_displace_the_indentation_within_it():
    search = Search(Pyramid(np.zeros((240, 320), np.uint8)))
    search._add(Estimate(Square(160, 120, 25, 0).outline(), 18, 0.02, "contrast"))
    search._add(Estimate(Square(160, 120, 47, 0).outline(), 3.4, 0.026, "contrast", by_ridges=True))
    assert [one.outline.diagonal for one in search.results()] == [50]


@pytest.mark.parametrize("seed", [0, 2, 3])
def test_a_small_glare_does_not_end_the_search_on_rough_ground(seed):
    fine, _ = diamond(200, surface=clouded(seed, 5, 35))
    fine[np.abs(axes(0.4)).sum(axis=0) < 25] = 200
    (found,) = accepted(photograph(fine, blur_px=1, noise=3))
    assert np.mean(found.diagonals_px) == pytest.approx(200, abs=2)
