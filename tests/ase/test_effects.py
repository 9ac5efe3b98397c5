"""Effect sizes against SciPy, and against known truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from analysis.ase import stochastic_ase
from analysis.ase.counts import AlleleCounts
from analysis.ase.effects.fraction import Fraction
from analysis.ase.effects.rho import RhoCurves
from tests.ase.hybrids import annotated, beta_binomial, bursting, coverage


def fitted(alleles, **options):
    return stochastic_ase(alleles, kind="umi", null="binomial", **options).features


@pytest.mark.parametrize(
    ("mean", "fraction", "rho"), [(1, 0.5, 0.3), (8, 0.85, 0.05), (3000, 0.3, 0.01), (4, 0.6, 0.9)]
)
def test_rho_and_its_interval_are_scipys(mean, fraction, rho):
    alleles = beta_binomial(np.random.default_rng(0), 400, np.array([mean]), fraction, rho)
    a, b = (alleles.layers[name][:, 0] for name in ("allele_a", "allele_b"))

    def deviance(theta):
        def at(p):
            return -2 * stats.betabinom.logpmf(a, a + b, p / np.exp(theta), (1 - p) / np.exp(theta)).sum()

        return optimize.minimize_scalar(at, bounds=(0.01, 0.99)).fun

    best, row = optimize.minimize_scalar(deviance, bounds=(-8, 5)), fitted(alleles).iloc[0]
    assert row["rho"] == pytest.approx(special.expit(best.x), rel=2e-3)
    for end in ("rho_low", "rho_high"):
        assert deviance(special.logit(row[end])) - best.fun == pytest.approx(3.84, abs=0.1)


@pytest.mark.parametrize(("cells", "mean", "rho"), [(60, 10, 0.2), (500, 1, 0.1), (500, 3, 0.7)])
def test_intervals_cover(cells, mean, rho):
    rng = np.random.default_rng(1)
    fraction = rng.uniform(0.15, 0.85, 1500)
    table = fitted(beta_binomial(rng, cells, np.full(1500, mean), fraction, rho))
    assert 0.92 <= coverage(table, "rho", rho) <= 0.98
    assert 0.92 <= coverage(table, "allelic_fraction", fraction) <= 0.98


def test_bursts_and_the_split_of_noise_are_recovered():
    table = fitted(bursting(np.random.default_rng(2), 1500, 400, (3, 1.5), 1.0, shared_cv2=0.3))
    allelic = (1 + 0.3) * (1 / 3 + 1 / 1.5) / 2
    for name, truth in {"bursts_a": 3, "bursts_b": 1.5, "shared_cv2": 0.3, "allelic_cv2": allelic}.items():
        assert table[name].median() == pytest.approx(truth, rel=0.04)
        assert 0.9 <= coverage(table, name, truth) <= 0.99


def test_reads_get_no_bursts():
    alleles = bursting(np.random.default_rng(3), 60, 60, (2, 2), 5.0)
    assert "bursts_a" not in stochastic_ase(alleles, kind="reads").features


def test_the_detectable_rho_is_found_about_four_times_in_five_against_the_binomial():
    rng, mean = np.random.default_rng(4), np.geomspace(0.7, 20, 600)
    detectable = fitted(beta_binomial(rng, 300, mean, 0.5, 0.0))["detectable_rho"].to_numpy()
    found = fitted(beta_binomial(rng, 300, mean, 0.5, detectable))["p_value"] < 0.001
    assert 0.7 < found.mean() < 0.9


def test_imbalance_allows_for_variation_between_cells_and_for_a_mapping_bias():
    fraction = np.r_[np.full(20, 0.75), 1 - 1e-9, np.full(479, 0.54)]
    alleles = beta_binomial(np.random.default_rng(5), 1000, np.full(500, 10), fraction, 0.2)
    table = fitted(alleles)
    assert table["imbalanced"][:21].all()
    assert table["status"].iloc[20] == "one allele only"
    assert table["imbalanced"][21:].sum() <= 3
    assert fitted(alleles, expected_fraction=0.5)["imbalanced"][21:].mean() > 0.9
    assert 0.02 < (fitted(alleles, expected_fraction=0.54)["imbalance_p_value"][21:] < 0.05).mean() < 0.08


def test_a_missing_entry_is_a_cell_left_out_of_that_gene():
    alleles = bursting(np.random.default_rng(6), 200, 3, (2, 2), 2.0)
    a, b = (alleles.layers[name].astype(float) for name in ("allele_a", "allele_b"))
    a[:30, 0] = b[20:50, 0] = np.nan
    table = fitted(annotated(a, b)).select_dtypes("number").filter(regex="^(?!.*q_value)")
    np.testing.assert_allclose(table.iloc[0], fitted(alleles[50:])[table.columns].iloc[0], rtol=1e-6)
    np.testing.assert_allclose(table.iloc[1], fitted(alleles)[table.columns].iloc[1], rtol=1e-6)


COUNT = st.one_of(st.integers(0, 3), st.integers(0, 10**6))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(COUNT, COUNT), min_size=1, max_size=12))
def test_any_counts_give_ordered_intervals_whichever_allele_comes_first(pairs):
    a, b = np.array(pairs).T[:, :, None]
    curves, swapped = (RhoCurves.of(AlleleCounts.of_layers(*layers).tally) for layers in ((a, b), (b, a)))
    np.testing.assert_allclose(curves.interval(), swapped.interval(), atol=1e-3)
    share = Fraction.of(curves)
    for value, (low, high) in ((curves.rho, curves.interval()), (share.estimate()[0], share.interval())):
        assert np.isnan(value) or 0 <= low <= value <= high <= 1
