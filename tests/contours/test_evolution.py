import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.segmentation import chan_vese

from lineglass.contours.evolution import Energy, evolve


def disc(radius, x=32, y=32):
    rows, columns = np.mgrid[:64, :64]
    return np.hypot(columns - x, rows - y) <= radius


def noisy(truth, seed=0):
    return np.where(truth, 60.0, 160.0) + np.random.default_rng(seed).normal(0, 12, truth.shape)


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("energy", Energy)
@pytest.mark.parametrize("start", [disc(16), disc(27), disc(20, 38, 28)])
def test_finds_a_dark_disc_from_inside_outside_or_beside(energy, start):
    assert overlap(evolve(noisy(disc(22)), start, energy, smoothness=0.5, iterations=50), disc(22)) > 0.95


def test_chan_vese_agrees_with_scikit_image():
    image, start = noisy(disc(18) | disc(9, 48, 44)), disc(22)
    oracle = chan_vese(image, mu=0.05, init_level_set=np.where(start, 0.1, -0.1))
    assert overlap(evolve(image, start, Energy.CHAN_VESE, smoothness=0.5, iterations=50), oracle) > 0.98


@given(st.integers(0, 1000), st.sampled_from(Energy))
def test_nothing_moves_outside_the_band(seed, energy):
    start, band = disc(15), disc(19) & ~disc(11)
    inside = evolve(noisy(disc(24), seed), start, energy, smoothness=0.3, iterations=30, band=band)
    assert (inside == start)[~band].all()


@given(st.integers(0, 1000))
def test_the_snake_pulls_the_means_apart(seed):
    image, start = noisy(disc(20), seed), disc(20, 38, 30)
    inside = evolve(image, start, Energy.MEAN_SEPARATION, smoothness=0.3, iterations=50)
    assert image[~inside].mean() - image[inside].mean() > image[~start].mean() - image[start].mean()


@pytest.mark.parametrize("start", [disc(10), disc(-1), disc(99)])
def test_a_flat_image_leaves_the_curve_alone(start):
    assert (evolve(np.full((64, 64), 7), start, Energy.CHAN_VESE, smoothness=1, iterations=9) == start).all()
