import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from lineglass.defects.network import train_network
from lineglass.defects.pnn import MAX_PROTOTYPES, learn_gains, make_pnn


@given(st.integers(0, 999))
def test_a_class_density_is_a_sum_of_gaussians(seed):
    rng = np.random.default_rng(seed)
    features, queries = rng.standard_normal((2, 12, 3), np.float32)
    classes, gains = np.arange(12) % 2, rng.uniform(0.3, 3, 3).astype(np.float32)
    kernel = multivariate_normal(cov=np.diag(gains**-2.0))
    exponents = kernel.logpdf(queries[:, None] - features) - kernel.logpdf(np.zeros(3))
    expected = np.column_stack([logsumexp(exponents[:, classes == index], 1) for index in range(2)])
    assert make_pnn(features, classes, 2, gains).log_densities(queries) == pytest.approx(expected, abs=1e-3)


def test_condensing_bounds_the_prototypes_and_keeps_the_density_and_the_rare_case():
    features = np.random.default_rng(0).standard_normal((5000, 2), np.float32)
    features[0] = 20
    pnn, queries = make_pnn(features, np.zeros(5000), 1, np.ones(2, np.float32)), features[:50]
    assert len(pnn.prototypes[0]) <= MAX_PROTOTYPES
    exact = logsumexp(-0.5 * ((queries[:, None] - features) ** 2).sum(2), 1)
    assert pnn.log_densities(queries)[:, 0] == pytest.approx(exact, abs=0.1)


def test_kernels_narrow_on_the_telling_feature_and_not_on_one_that_only_names_the_part():
    rng, parts = np.random.default_rng(0), np.repeat(np.arange(60), 6)
    classes = parts % 2
    features = np.column_stack([2.5 * classes + rng.normal(size=360), rng.normal(size=60)[parts]]).astype(np.float32)
    telling, naming = learn_gains(features, classes, parts, np.full(2, 0.5, np.float32)) * features.std(0)
    assert telling > 2 * naming


def test_the_network_learns_a_curved_boundary_from_the_samples_that_weigh():
    samples = np.random.default_rng(0).normal(100, 20, (8000, 2)).astype(np.float32)
    outside = np.hypot(*(samples - 100).T) > 35
    targets = np.column_stack([outside, np.where(outside, np.nan, 0)]).astype(np.float32)
    targets[4000:, 0] = ~outside[4000:]
    weights, groups = np.float32(np.arange(8000) < 4000), np.arange(8000)
    network = train_network(samples, targets, weights, groups, hidden=(16, 8), steps=600, seed=0)
    odds = network.log_odds(samples[4000:].T)[0]
    assert np.mean(odds[outside[4000:], None] > odds[~outside[4000:]]) > 0.99
