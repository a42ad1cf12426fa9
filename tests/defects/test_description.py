"""Channels, snake and features on pictures with known answers."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass.defects.candidates import find_seeds
from lineglass.defects.channels import _responses
from lineglass.defects.features import COLOUR_FEATURES, describe_region
from lineglass.defects.scene import make_scene
from lineglass.defects.segmentation import cut_clip, segment_again, segment_seed
from lineglass.defects.view import make_view


@given(st.sampled_from([1, 2, 4]), st.integers(1, 6), st.integers(1, 9), st.integers(0, 99))
def test_pooled_responses_agree_with_an_eigenvalue_solver(pool, rows, columns, seed):
    level = np.random.default_rng(seed).random((rows * pool, columns * pool), np.float32)
    step, bend, same = np.float32([[-0.5, 0, 0.5], [1, -2, 1], [0, 1, 0]])
    x, y, xx, yy, xy = (
        cv2.sepFilter2D(level, -1, *pair, borderType=cv2.BORDER_REPLICATE)
        for pair in [(step, same), (same, step), (bend, same), (same, bend), (step, step)]
    )
    lower, upper = np.linalg.eigvalsh(np.array([[xx, xy], [xy, yy]]).transpose(2, 3, 0, 1)).transpose(2, 0, 1)
    planes = upper, lower, upper, lower, x * x, y * y, x * y, level, level
    pools = np.max, np.max, np.min, np.min, np.mean, np.mean, np.mean, np.min, np.max
    expected = [how(plane.reshape(rows, pool, columns, pool), (1, 3)) for how, plane in zip(pools, planes, strict=True)]
    assert _responses(level, pool) == pytest.approx(np.array(expected), abs=1e-4)


def candidate(mask, colour, reduction=1.0):
    """A mark on a shaded surface, and a seed that covers it generously."""
    shade = np.linspace(0.8, 1.2, mask.shape[1])[:, None]
    image = np.where(mask[..., None], colour, (120, 120, 120)) * shade
    view = make_view((image + np.random.default_rng(0).normal(0, 2, image.shape)).astype(np.uint8), reduction)
    scene = make_scene(view, [], view.all_cells)
    near = cv2.resize(cv2.dilate(mask, np.ones((7, 7))) * 1.0, None, fx=1 / view.cell_px, fy=1 / view.cell_px)
    saliency = (10 * near - 6).astype(np.float32)
    return scene, saliency, next(find_seeds(saliency))


def features_of(mask, colour):
    scene, saliency, seed = candidate(mask, colour)
    values = describe_region(segment_seed(cut_clip(scene, saliency, seed, 1)), seed, scene)
    return dict(zip(COLOUR_FEATURES, values, strict=True))


def disc(x=90, y=70):
    return cv2.circle(np.zeros((160, 192), np.uint8), (x, y), 14, 1, -1)


@pytest.mark.parametrize("colour", [(60, 60, 60), (190, 190, 190), (120, 140, 81)], ids=["dark", "bright", "hue"])
@pytest.mark.parametrize("reduction", [1.0, 2.0])
def test_the_snake_outlines_a_mark_in_the_frames_own_pixels(colour, reduction):
    segment = segment_seed(cut_clip(*candidate(disc(), colour, reduction), reduction))
    assert np.hypot(*(segment.clip.to_frame(segment.contour) - (90, 70)).T) == pytest.approx(13.5, abs=2)
    assert segment.area_px == pytest.approx(disc().sum(), rel=0.15)


def test_a_later_round_parts_two_marks_that_share_a_seed():
    pieces = segment_again(cut_clip(*candidate(disc(74) | disc(108), (60, 60, 60)), 1), 0)
    assert sorted(piece.clip.to_frame(piece.contour)[:, 0].mean() for piece in pieces) == pytest.approx(
        [74, 108], abs=3
    )


def test_the_papers_features_tell_shape_colour_and_place():
    bar = cv2.rectangle(np.zeros_like(disc()), (60, 6), (119, 15), 1, -1)
    red_disc, grey_bar = features_of(disc(), (30, 50, 110)), features_of(bar, (60, 60, 60))
    assert red_disc["circularity"] > 0.8 > 0.5 > grey_bar["circularity"]
    assert np.exp([red_disc["aspect ratio"], grey_bar["aspect ratio"]]) == pytest.approx([1, 6], rel=0.2)
    assert red_disc["red - blue"] > 0.8 > 0.05 > abs(grey_bar["red - blue"])
    assert red_disc["red/blue overlap"] < 0.2 < 0.7 < grey_bar["red/blue overlap"]
    distances_px = 4 * np.sinh([red_disc["distance to background"], grey_bar["distance to background"]])
    assert distances_px == pytest.approx([70, 10], abs=3)
