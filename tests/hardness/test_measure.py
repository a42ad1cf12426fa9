from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numba.core.dispatcher import Dispatcher

from lineglass.hardness import hough, likeness, locate, pyramid, ridges, shapes, sides, starts, templates, vertices
from lineglass.hardness.measure import measure_indentations, warm_up
from lineglass_drivers.errors import InputError
from lineglass_drivers.scenes.indentation_surfaces import SURFACES
from lineglass_drivers.scenes.indentations import FACETS, render_indentations
from tests.hardness.copies import as_result, copies, labelled_images, mean_diagonal, shared_script, vertex_errors

SIZE = (640, 480)


def scene(seed=1, **options):
    return render_indentations(seed, **{"size": SIZE, "diagonal_px": 200, **options})


def diagonal_of(image):
    first = measure_indentations(image)[0]
    assert first.status == "ok"
    return np.mean(first.diagonals_px)


def accepted(image):
    return [found for found in measure_indentations(image) if found.status == "ok"]


def assert_measures(found, truth, within_px=2):
    assert (found.status, found.reason, found.whole) == ("ok", None, True)
    assert vertex_errors(found.vertices, truth).max() < within_px


def side_by_side(centre, neighbour):
    """Put `neighbour` to the right of `centre`, which stays in the middle of the frame."""
    blank = np.full_like(centre, np.median(centre))
    return np.hstack([blank, centre, neighbour])


@pytest.mark.parametrize("surface", SURFACES)
@pytest.mark.parametrize("facets", FACETS)
def test_measures_on_every_surface(surface, facets):
    drawn = scene(3, surface=surface, facets=facets)
    (found,) = accepted(drawn.image)
    assert_measures(found, drawn.vertices[0])
    assert abs(np.mean(found.diagonals_px) - 200) <= found.uncertainty_px
    assert found.diagonals_px[0] == pytest.approx(np.linalg.norm(np.subtract(*found.vertices[::2])), abs=0.01)


@pytest.mark.parametrize("diagonal", [30, 45, 64, 100, 250, 600, 920])
def test_measures_from_30_px_to_most_of_the_frame(diagonal):
    drawn = scene(size=(1280, 1024), diagonal_px=diagonal, blur_px=0.8)
    assert_measures(measure_indentations(drawn.image)[0], drawn.vertices[0], within_px=1)


@given(st.integers(0, 9999), st.floats(0, 90), st.floats(-0.05, 0.04), st.floats(80, 400))
def test_follows_any_angle_and_bow(seed, angle, bow, diagonal):
    drawn = scene(seed, angle_deg=angle, bow=bow, diagonal_px=diagonal)
    assert_measures(measure_indentations(drawn.image)[0], drawn.vertices[0], within_px=max(2.5, diagonal / 100))


@given(st.integers(0, 9999), st.sampled_from(list(SURFACES)), st.sampled_from(FACETS), st.floats(60, 400))
def test_is_never_confidently_wrong(seed, surface, facets, diagonal):
    drawn = scene(seed, surface=surface, facets=facets, diagonal_px=diagonal)
    for found in accepted(drawn.image):
        assert np.mean(found.diagonals_px) == pytest.approx(diagonal, rel=0.05)


def test_is_unbiased():
    errors = [diagonal_of(scene(seed).image) - 200 for seed in range(20)]
    assert abs(np.mean(errors)) < 0.3


@pytest.mark.parametrize(
    "convert",
    [
        lambda grey: grey.astype(np.uint16) * 257,
        lambda grey: grey.astype(np.uint16) * 16,
        lambda grey: grey.astype(np.int32) - 1000,
        lambda grey: grey.astype(np.float32) / 255,
        lambda grey: grey * 1e-9,
        lambda grey: grey[..., None],
        lambda grey: cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR),
        lambda grey: cv2.cvtColor(grey, cv2.COLOR_GRAY2BGRA).astype(np.uint16) * 257,
        lambda grey: np.dstack([grey, 0 * grey, 0 * grey]),
        lambda grey: np.asfortranarray(grey),
        lambda grey: np.frombuffer(grey.tobytes(), np.uint8).reshape(grey.shape),
        lambda grey: np.where(np.arange(grey.shape[1]) == 5, np.nan, grey),
        lambda grey: grey.astype(">u2"),
    ],
)
def test_depth_colour_and_layout_do_not_matter(convert):
    grey = scene().image
    assert diagonal_of(convert(grey)) == pytest.approx(diagonal_of(grey), abs=0.05)


def test_a_hot_pixel_does_not_crush_12_bit_data():
    image = scene().image.astype(np.uint16) * 4
    expected = diagonal_of(image)
    image[10, 10] = 65535
    assert diagonal_of(image) == pytest.approx(expected, abs=0.05)


def test_copies_measure_alike():
    drawn = scene(surface="scratched")
    for kind, copy in (*copies(drawn.image, drawn.vertices[0].mean(axis=0)), ("inverted", 255 - drawn.image)):
        assert diagonal_of(copy) == pytest.approx(200, rel=0.005), kind


def test_is_repeatable_and_leaves_the_image_alone():
    image = scene(surface="etched").image
    before = image.copy()
    assert measure_indentations(image) == measure_indentations(image)
    assert np.array_equal(image, before)


def test_lists_several_from_the_centre_outwards():
    drawn = scene(size=(1280, 1024), diagonal_px=120, count=9)
    found = measure_indentations(drawn.image)
    truths = sorted(drawn.vertices, key=lambda truth: np.linalg.norm(truth.mean(axis=0) - (639.5, 511.5)))
    assert len(found) == 9
    for one, truth in zip(found, truths, strict=True):
        assert_measures(one, truth)


@pytest.mark.parametrize(("centre_px", "neighbour_px"), [(36, 300), (300, 80)])
def test_the_centre_comes_first_whatever_its_size(centre_px, neighbour_px):
    image = side_by_side(scene(6, diagonal_px=centre_px).image, scene(diagonal_px=neighbour_px).image)
    diagonals = [np.mean(found.diagonals_px) for found in measure_indentations(image)]
    assert diagonals == pytest.approx([centre_px, neighbour_px], abs=1)


@pytest.mark.parametrize("blur_px", [8, 11, 14])
def test_a_doubtful_centre_is_not_displaced_by_a_sharp_neighbour(blur_px):
    first, second = measure_indentations(side_by_side(scene(blur_px=blur_px).image, scene().image))
    assert abs(np.mean(first.vertices, axis=0)[0] - 960) < 50
    assert second.status == "ok"


@pytest.mark.parametrize(
    ("angle", "stretch", "reason"), [(0, 1.08, None), (0, 1.3, "not a square"), (45, 1.18, "not a square")]
)
def test_unequal_diagonals_are_measured_until_it_is_no_square(angle, stretch, reason):
    drawn = scene(2, angle_deg=angle)
    (found,) = measure_indentations(cv2.resize(drawn.image, None, fx=stretch, fy=1))
    assert found.reason == reason
    assert np.mean(found.diagonals_px) == pytest.approx(mean_diagonal(drawn.vertices[0] * (stretch, 1)), rel=0.02)


def test_blur_asks_for_review():
    (found,) = measure_indentations(scene(blur_px=12).image)
    assert (found.status, found.reason) == ("review", "focus")
    assert abs(np.mean(found.diagonals_px) - 200) < 1.5 * found.uncertainty_px


@pytest.mark.parametrize("angle", [0, 20, 45])
@pytest.mark.parametrize("cut_px", [4, 12, 30])
def test_one_that_the_frame_cuts_is_never_whole(angle, cut_px):
    reach = 100 * np.cos(np.radians(angle))
    found = measure_indentations(scene(angle_deg=angle, centre=(reach - cut_px, 240)).image)
    assert [(one.status, one.reason, one.whole) for one in found] == [("review", "cut off", False)]


def test_a_cut_one_comes_after_a_whole_one_further_out():
    image = np.full((300, 900), 200, np.uint8)
    for x, y in ((450, 60), (760, 150)):
        cv2.fillPoly(image, [np.array([(x + 80, y), (x, y + 80), (x - 80, y), (x, y - 80)])], 40, cv2.LINE_AA)
    assert [found.whole for found in measure_indentations(cv2.GaussianBlur(image, (0, 0), 1))] == [True, False]


def test_a_facet_as_bright_as_the_surface_is_placed_by_its_ridges():
    image, corners = np.full((480, 640), 220, np.uint8), np.array([(440, 240), (320, 360), (200, 240), (320, 114)])
    cv2.fillPoly(image, [np.vstack([corners, (320, 240)])], 40)
    assert_measures(measure_indentations(cv2.GaussianBlur(image, (0, 0), 1))[0], corners, within_px=2.5)


OTHER_MARKS = {
    "Brinell": lambda image: cv2.circle(image, (320, 240), 90, 40, -1),
    "Knoop": lambda image: cv2.fillPoly(image, [np.array([(110, 240), (320, 210), (530, 240), (320, 270)])], 40),
    "Berkovich": lambda image: cv2.fillPoly(image, [np.array([(220, 300), (420, 300), (320, 127)])], 40),
    "oblong": lambda image: cv2.rectangle(image, (220, 170), (420, 310), 40, -1),
    "cracks": lambda image: cv2.drawMarker(image, (320, 240), 40, cv2.MARKER_TILTED_CROSS, 160, 2),
    "cursor": lambda image: cv2.drawMarker(image, (320, 240), 255, cv2.MARKER_CROSS, 120, 2),
    "drawn box": lambda image: cv2.rectangle(image, (240, 160), (400, 320), 40, 2),
}


@pytest.mark.parametrize("mark", OTHER_MARKS)
def test_other_marks_are_not_accepted(mark):
    image = scene(count=0).image
    OTHER_MARKS[mark](image)
    assert not accepted(cv2.GaussianBlur(image, (0, 0), 1))


@pytest.mark.parametrize("surface", SURFACES)
def test_a_bare_surface_has_none(surface):
    assert not any(accepted(scene(seed, surface=surface, count=0).image) for seed in range(4))


@settings(max_examples=150)
@given(
    arrays.arrays(
        st.sampled_from([np.uint8, np.uint16, np.float32]),
        arrays.array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=90),
    )
)
def test_survives_any_array(image):
    assert not accepted(image)


@pytest.mark.parametrize("shape", [(24, 4000), (4000, 25), (200, 200)])
def test_survives_noise_of_any_shape(shape):
    assert not accepted(np.random.default_rng(0).integers(0, 256, shape, np.uint8))


@pytest.mark.parametrize("shape", [(100,), (100, 100, 7), (100, 100, 0), (100, 100, 3, 2)])
def test_refuses_what_is_no_image(shape):
    with pytest.raises(InputError, match="grey, BGR or BGRA"):
        measure_indentations(np.zeros(shape, np.uint8))


def test_nothing_compiles_after_warm_up():
    modules = (hough, likeness, locate, pyramid, ridges, shapes, sides, starts, templates, vertices)
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    warm_up()
    loaded = [len(kernel.signatures) for kernel in kernels]
    for seed, surface in enumerate(SURFACES):
        measure_indentations(scene(seed, surface=surface, facets="mixed", centre=(90 + 40 * seed, 240)).image)
    assert [len(kernel.signatures) for kernel in kernels] == loaded


def test_real_images(shared):
    grade = shared_script(shared, "score.py")["grade_indentation"]
    grades = Counter()
    for _, image, labels in labelled_images(shared):
        found = measure_indentations(image)
        grades[bool(labels), grade(as_result(found), labels)] += 1
        if labels and found and found[0].status == "ok":
            assert np.mean(found[0].diagonals_px) == pytest.approx(mean_diagonal(labels[0]["vertices"]), rel=0.13)
    assert grades[True, "wrong"] == grades[False, "wrong"] == 0
    assert grades[True, "right"] >= 80
