import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass_drivers.errors import InputError
from lineglass_drivers.scenes.indentation_surfaces import SURFACES
from lineglass_drivers.scenes.indentations import render_indentations

SIZE = (320, 240)


@pytest.mark.parametrize("surface", SURFACES)
def test_a_seed_gives_one_image(surface):
    first, again, other = (render_indentations(seed, size=SIZE, surface=surface).image for seed in (1, 1, 2))
    assert (first.shape, first.dtype) == ((240, 320), np.uint8)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@given(st.integers(0, 9999), st.floats(30, 200))
def test_the_mean_diagonal_is_exact_and_in_the_frame(seed, diagonal):
    (vertices,) = render_indentations(seed, size=SIZE, diagonal_px=diagonal).vertices
    assert np.linalg.norm(vertices[:2] - vertices[2:], axis=1).mean() == pytest.approx(diagonal)
    assert ((vertices > 0) & (vertices < SIZE)).all()


@pytest.mark.parametrize("bow", [-0.05, 0, 0.03])
def test_the_pixels_agree_with_the_vertices(bow):
    scene = render_indentations(5, size=SIZE, diagonal_px=180, bow=bow, blur_px=0, noise=0)
    corners = scene.vertices[0].astype(np.float32)
    dark = cv2.threshold(scene.image, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    blob = cv2.drawContours(0 * dark, [max(cv2.findContours(dark, 0, 1)[0], key=cv2.contourArea)], 0, 1, -1)
    drawn, expected = cv2.moments(blob), cv2.moments(corners)
    assert drawn["m00"] == pytest.approx(expected["m00"] * (1 + 8 / 3 * bow), rel=0.015)
    for moment in ("m10", "m01"):
        assert drawn[moment] / drawn["m00"] == pytest.approx(expected[moment] / expected["m00"], abs=0.3)


def test_neighbours_keep_apart_and_further_from_the_centre():
    centres = np.mean(render_indentations(1, diagonal_px=100, count=6).vertices, axis=1)
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(6, 1)]
    assert gaps.min() > 130
    assert np.linalg.norm(centres - (639.5, 511.5), axis=1).argmin() == 0


def test_coloured_light_gives_three_unequal_channels():
    means = render_indentations(1, size=SIZE, coloured=True).image.mean(axis=(0, 1))
    assert len(means) == 3
    assert means.min() < 0.6 * means.max()


def test_none_or_one_outside_the_frame_leaves_the_surface_bare():
    bare = render_indentations(1, size=SIZE, count=0)
    assert bare.vertices == []
    assert np.percentile(bare.image, 5) > 100
    assert np.percentile(render_indentations(1, size=SIZE, centre=(-900, -900)).image, 5) > 100


@pytest.mark.parametrize(("option", "choice"), [("surface", "polished"), ("facets", "dark")])
def test_an_unknown_name_lists_the_choices(option, choice):
    with pytest.raises(InputError, match=f"unknown {option} 'velvet'.*{choice}"):
        render_indentations(1, **{option: "velvet"})
