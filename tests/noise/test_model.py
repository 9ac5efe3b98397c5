"""The formulas, the fit and the simulator, against each other and against slow solutions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse

from analysis.errors import InputError
from analysis.noise import (
    TechnicalNoise,
    ercc_molecules,
    fit_technical_noise,
    read_cell_filter,
    simulate_counts,
    size_factors,
    umi_cell_filter,
)

NOISE = TechnicalNoise(theta_mean=0.2, theta_var=0.004, gamma_mean=5.0, gamma_var=3.0)
INPUTS = 5000 / 2.0 ** (np.arange(80) // 4)


def test_five_terms_match_simulated_variance():
    molecules, variance = np.array([3, 40, 40, 900]), np.array([0, 0, 900, 40_000])
    scale = np.random.default_rng(1).uniform(0.05, 2, (300_000, 1))
    y = simulate_counts(NOISE, molecules, len(scale), variance=variance, scale=scale, rng=0) / scale
    biological = NOISE.gamma_square * NOISE.theta_square * variance
    np.testing.assert_allclose(y.mean(axis=0), NOISE.eta * molecules, rtol=0.01)
    np.testing.assert_allclose(
        y.var(axis=0), NOISE.variance(molecules, np.mean(1 / scale)) + biological, rtol=0.02
    )


def test_only_the_published_simulator_loses_rare_features():
    assert simulate_counts(NOISE, 0.4, 20_000, procedure="published", rng=0).sum() == 0
    assert simulate_counts(NOISE, 0.4, 20_000, rng=0).mean() == pytest.approx(0.4 * NOISE.eta, rel=0.1)


@pytest.mark.parametrize("shared", [False, True])
def test_shared_efficiencies_correlate_features(shared):
    counts = simulate_counts(NOISE, [1000, 1000], 20_000, shared=shared, rng=0)
    assert np.cov(counts.T)[0, 1] / (1000 * NOISE.eta) ** 2 == pytest.approx(shared * NOISE.cv2, abs=0.015)


@pytest.mark.parametrize(
    ("noise", "molecules"), [(TechnicalNoise(0.2, 0.2, 1, 0), 5), (NOISE, -1), (NOISE, np.nan)]
)
def test_impossible_simulations_are_refused(noise, molecules):
    with pytest.raises(InputError):
        simulate_counts(noise, molecules, 3)


@pytest.mark.parametrize("procedure", ["default", "published"])
def test_fit_recovers_what_is_identifiable(procedure):
    fit = fit_technical_noise(simulate_counts(NOISE, INPUTS, 3000, rng=0), INPUTS, procedure=procedure)
    assert fit.eta == pytest.approx(NOISE.eta, rel=0.02)
    assert fit.theta_mean == pytest.approx(NOISE.theta_mean, rel=0.1)
    assert fit.cv2 == pytest.approx(NOISE.cv2, rel=0.1)


@given(st.integers(0, 10_000))
def test_closed_form_variances_are_the_bounded_least_squares_optimum(seed):
    counts = simulate_counts(NOISE, INPUTS / 20, 60, rng=seed)
    fit = fit_technical_noise(counts, INPUTS / 20, procedure="published")
    seen = counts.any(axis=0)
    x, fano = INPUTS[seen] / 20, counts[:, seen].var(axis=0, ddof=1) / counts[:, seen].mean(axis=0)

    def residuals(variances):
        theta2, gamma2 = variances[0] + fit.theta_mean**2, variances[1] + fit.gamma_mean**2
        slope = gamma2 * variances[0] / fit.eta + fit.theta_mean * variances[1] / fit.gamma_mean
        return 1 + gamma2 / fit.gamma_mean * (1 - theta2 / fit.theta_mean) + slope * x - fano

    slow = optimize.least_squares(residuals, [0.001, 1], bounds=(0, np.inf), x_scale=[0.001, 1])
    assert np.sum(residuals([fit.theta_var, fit.gamma_var]) ** 2) <= 2 * slow.cost * (1 + 1e-9)


@given(st.floats(1e-3, 100), st.floats(0, 1e3), st.floats(0, 3), st.floats(0.01, 1e4))
def test_any_variance_curve_has_valid_parameters(eta, linear, cv2, mean):
    noise = TechnicalNoise.from_curve(eta, linear, cv2)
    assert 0 < noise.theta_mean <= 1
    assert noise.variance(mean / eta) == pytest.approx(mean + linear * mean + cv2 * mean**2, rel=1e-6)


@given(st.lists(st.floats(0.1, 10), min_size=2, max_size=8), st.sampled_from(["default", "published"]))
def test_size_factors_ignore_a_minority_of_changed_genes(depths, procedure):
    counts = np.outer(depths, np.arange(1.0, 22))
    counts[0, :3] *= 50
    factors = size_factors(counts, procedure=procedure)
    np.testing.assert_allclose(factors / factors[0], np.divide(depths, depths[0]))


def test_size_factors_where_no_gene_is_seen_in_every_cell():
    rng = np.random.default_rng(0)
    depth = np.exp(rng.normal(0, 0.5, 300))
    counts = rng.poisson(np.outer(depth, rng.exponential(0.2, 3000)))
    counts[::2, 0] = 5000  # one gene that outweighs all others in half of the cells
    factors = size_factors(sparse.csc_matrix(counts))
    assert np.std(np.log(factors / depth)) < 0.1
    with pytest.raises(InputError, match="no feature is seen in every cell"):
        size_factors(counts, procedure="published")


def test_an_empty_cell_does_not_spoil_the_size_factors():
    np.testing.assert_allclose(size_factors(np.outer([1, 0, 4], np.arange(1, 9))), [0.5, 0, 2])


def test_ercc_molecules():
    assert ercc_molecules(30_000, volume=0.009, dilution=40_000) == pytest.approx(
        30e-15 * 6.02214e23 * 2.25e-7
    )
    for volume, dilution in ((0, 10), (np.nan, 10), (1, 1 / 40_000)):
        with pytest.raises(InputError):
            ercc_molecules(1, volume=volume, dilution=dilution)


def test_cell_filters_at_their_thresholds():
    assert umi_cell_filter([501, 500, 501], [10_001, 10_001, 10_000]).tolist() == [True, False, False]
    kept = read_cell_filter([5e5, 499_999, 5e5, 5e5], [5e5, 0, 500_001, 0], [5e4, 0, 0, 50_001])
    assert kept.tolist() == [True, False, False, False]
