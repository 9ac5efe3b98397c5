"""The numerical tails against SciPy, enumeration and brute-force simulation."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.ase.distributions.beta_binomial import central_moments, fill_pmf, log_kernel
from analysis.ase.distributions.tails import convolved_tail, gamma_score
from analysis.ase.spike_ins.conditional import ConditionalNull
from analysis.ase.spike_ins.model import AlleleNoise
from analysis.ase.spike_ins.published import PublishedNull
from analysis.noise import TechnicalNoise, simulate_counts


@given(st.integers(1, 3000), st.floats(0.01, 0.99), st.floats(1e-4, 50))
def test_beta_binomial_matches_scipy(n, p, d):
    counts = np.arange(n + 1)
    expected, pmf = stats.betabinom.pmf(counts, n, p / d, (1 - p) / d), np.empty(n + 1)
    fill_pmf(pmf, p, d)
    np.testing.assert_allclose(pmf, expected, rtol=1e-7, atol=1e-150)
    for order, moment in enumerate(central_moments(float(n), p, d), 2):
        terms = expected * (counts - n * p) ** order
        assert moment == pytest.approx(terms.sum(), abs=1e-6 * np.abs(terms).sum())
    assert log_kernel(float(n), float(n), p, d) == pytest.approx(
        stats.betabinom.logpmf(n, n, p / d, (1 - p) / d), abs=1e-6
    )


@given(st.lists(st.lists(st.integers(-4, 4), min_size=2, max_size=4), min_size=1, max_size=4))
def test_convolution_matches_enumeration_with_ties(terms):
    values = np.concatenate(terms) / 7
    weights = np.concatenate([np.full(len(term), 1 / len(term)) for term in terms])
    starts = np.cumsum([0, *map(len, terms)])
    exact = np.mean([sum(outcome) >= 0 for outcome in itertools.product(*terms)])
    assert convolved_tail(values, weights, starts, np.ones(len(terms), int)) == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize(("chance", "successes"), [(0.05, 15), (0.5, 38), (0.3, 40)])
def test_convolution_keeps_its_precision_far_into_the_tail(chance, successes):
    values = np.array([0.0, 1.0]) - (successes - 0.5) / 40
    tail = convolved_tail(values, np.array([1 - chance, chance]), np.array([0, 2]), np.array([40]))
    assert tail == pytest.approx(stats.binom.sf(successes - 1, 40, chance), rel=0.1, abs=0)


@pytest.mark.parametrize("level", [0.5, 0.05, 0.001])
def test_gamma_score_matches_chi_squared(level):
    z, trusted = gamma_score(50 - stats.chi2.isf(level, 50), 100, 400, 2400)
    assert trusted
    assert stats.norm.sf(z) == pytest.approx(level, rel=0.03)


def assert_within_simulation_error(p_values, simulated, observed):
    """Standardised differences look like noise: none is large, and they have no common drift."""
    draws, hits = len(simulated), (simulated >= observed - 1e-12).sum(axis=0)
    z = (hits - draws * p_values) / np.sqrt(draws * p_values * (1 - p_values) + 1)
    assert np.abs(z).max() < 4
    assert np.sqrt(np.mean(z**2)) < 1.5
    assert np.sum((p_values > 1e-3) & (p_values < 0.9)) >= len(z) / 4


@pytest.mark.parametrize(("kind", "cells"), [("reads", 54), ("umi", 54), ("reads", 8)])
def test_default_p_values_match_brute_force(lab, kind, cells):
    study = lab(kind, cells)
    noise = (
        AlleleNoise(5.0, 0.8, 0.02, 0.3, 0.5) if kind == "reads" else AlleleNoise(0.15, 0, 0.002, 0.3, 0.5)
    )
    settings = np.array(list(itertools.product([3, 20, 200, 20_000], [0.5, 0.95], [0.1, 0.3, 0.6])))
    mean, share, cv = settings.T[:, :, None]
    a, b = (
        study.observe(mean * part * study.rng.gamma(cv**-2, cv**2, (len(mean), cells)))
        for part in (share, 1 - share)
    )
    both = a.any(axis=1) & b.any(axis=1) & (a + b > 1).any(axis=1)
    null = ConditionalNull.of(noise, a[both], b[both], study.depth)
    simulated = np.concatenate([null.statistic(null.simulate(2500, seed)) for seed in range(4)])
    assert_within_simulation_error(null.p_values(), simulated, null.statistic())


@pytest.mark.parametrize(
    ("noise", "size_spread"),
    [
        (TechnicalNoise(0.066, 0, 4.0, 0.95), 0.6),
        (TechnicalNoise(0.4, 0.01, 0.06, 0), 0),
        (TechnicalNoise(0.15, 0, 280, 390), 0.3),
    ],
)
def test_published_p_values_match_the_papers_simulation(noise, size_spread):
    rng = np.random.default_rng(0)
    size, lengths = rng.lognormal(0, size_spread, 30), rng.choice([200.0, 1000.0], 14)
    mean, scale = np.repeat([2, 5, 15, 40, 200, 1000, 20_000], 2), np.outer(size, lengths / 1000)
    a, b = (
        simulate_counts(noise, mu, 30, variance=(0.06 * mu) ** 2, scale=scale, rng=rng).T
        for mu in (mean, mean * np.tile([1, 1.5], 7))
    )
    seen = (a + b).any(axis=1)
    null = PublishedNull.of(noise, a[seen], b[seen], size, lengths[seen])
    assert_within_simulation_error(null.p_values(), null.simulate(10_000, 1), null.statistic())
