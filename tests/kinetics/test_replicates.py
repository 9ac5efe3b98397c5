"""The linear model of the samples, on made-up estimates."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.kinetics.contrasts.changes import shrink
from analysis.kinetics.contrasts.design import make_design
from analysis.kinetics.contrasts.measures import Measure
from analysis.kinetics.contrasts.published import welch_test
from analysis.kinetics.contrasts.regression import Effect, cell_levels, sample_levels
from analysis.kinetics.contrasts.shifts import sample_shifts, shared_shift
from analysis.kinetics.differences import find_outliers


def study(libraries=4, genes=3000, between=0.1, effect=0.0, seed=0):
    """Two groups whose genes differ in precision and in scatter, in libraries with shifts of their own."""
    rng = np.random.default_rng(seed)
    shape = (genes, libraries)
    level = rng.normal(0, 1, (genes, 1)) + rng.normal(0, 0.5, libraries)
    scatter = between * np.sqrt(8 / rng.chisquare(8, (genes, 1)))
    arms = []
    for change in (0, effect * (np.arange(genes) < genes // 10)[:, None] + 0.3):
        se = rng.lognormal(np.log(0.15), 0.5, (genes, 1)) * rng.lognormal(0, 0.2, shape)
        arms.append((level + change + rng.normal(0, np.hypot(se, scatter)), se**2))
    return arms


def samples(**columns):
    return pd.DataFrame(columns).apply(lambda c: c if c.dtype.kind == "f" else c.astype("category"))


def moderated_test(first, second, paired):
    values, variances = (np.hstack(pair) for pair in zip(first, second, strict=True))
    n = first[0].shape[1]
    table = samples(group=np.repeat(["A", "B"], n), library=np.arange(2 * n) % (n if paired else 2 * n))
    design, shifts = make_design(table, "group"), sample_shifts(values, variances)
    assert (design.paired, design.replicated) == (paired and n > 1, n > 1)
    effect = sample_levels(Measure(values - shifts, variances, variances), design)[0].difference(0, 1)
    return pd.DataFrame({"effect": effect.value, "p_value": effect.p_value}), np.diff(
        shifts.reshape(2, n).mean(1)
    )[0]


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(("libraries", "between"), [(2, 0.1), (4, 0.0), (4, 0.1), (4, 0.5), (10, 0.2)])
def test_the_moderated_test_holds_its_level(paired, libraries, between):
    table, shift = moderated_test(*study(libraries, between=between), paired=paired)
    assert 0.025 < (table["p_value"] < 0.05).mean() < 0.065
    assert (table["p_value"] < 0.001).mean() < 0.004
    assert shift == pytest.approx(0.3, abs=0.04)


def test_it_finds_what_welchs_test_misses_and_keeps_its_false_discovery_rate():
    first, second = study(effect=1.0)
    table, _ = moderated_test(first, second, paired=True)
    called = stats.false_discovery_control(table["p_value"]) < 0.05
    welch, _ = welch_test(first[0], second[0], np.ones((3000, 8), bool))
    assert called[:300].mean() > 0.8 > 0.3 > (welch["p_value"][:300] < 0.1 / 3000).mean()
    assert called[300:].sum() < 0.08 * called.sum()
    assert table["effect"][:300].mean() == pytest.approx(1, abs=0.04)


def test_a_gene_needs_two_usable_libraries():
    first, second = study(genes=50)
    first[0][0, 1:] = first[0][1] = second[0][2, :2] = np.nan
    table, _ = moderated_test(first, second, paired=True)
    assert list(table["p_value"].isna()[:4]) == [True, True, False, False]


def test_the_published_test_is_scipys_on_retained_fits_after_the_offsets():
    (first, _), (second, _) = study(genes=200)
    retained = np.ones((200, 8), bool)
    retained[:, 2] = False
    table, _ = welch_test(first, second, retained)
    values = np.hstack([first, second])
    values -= [find_outliers(column - values[:, 0]).offset for column in values.T]
    expected = stats.ttest_ind(values[:, [0, 1, 3]], values[:, 4:], axis=1, equal_var=False).pvalue
    np.testing.assert_allclose(table["p_value"], expected)
    np.testing.assert_allclose(table["log2_fold"], values[:, 4:].mean(axis=1) - values[:, :4].mean(axis=1))


@given(st.floats(-5, 5))
def test_offsets_ignore_changed_and_missing_genes(offset):
    values = offset + np.r_[np.full(30, 2.0), np.nan, np.linspace(-0.2, 0.2, 600)]
    found = find_outliers(values)
    assert list(np.flatnonzero(found.outlying)) == list(range(30))
    assert found.offset == pytest.approx(offset, abs=1e-9)
    assert shared_shift(values) == pytest.approx(offset, abs=1e-9)


def test_a_handful_of_genes_keep_their_change():
    assert shared_shift(np.full(4, 2.0)) == 0


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("genes", [6, 18])
def test_a_shared_shift_is_no_change_in_a_short_gene_list(genes, paired):
    p_values = [moderated_test(*study(genes=genes, seed=i), paired=paired)[0]["p_value"] for i in range(30)]
    assert np.mean(np.array(p_values) < 0.05) < 0.08


@pytest.mark.parametrize("between", [0.0, 0.1, 0.4])
def test_without_replicates_only_genes_that_stand_out_from_the_bulk_are_called(between):
    table, _ = moderated_test(*study(libraries=1, between=between, effect=4.0), paired=False)
    called = stats.false_discovery_control(table["p_value"]) < 0.05
    assert called[:300].mean() > 0.95
    assert called[300:].mean() < 0.025


@given(st.integers(0, 10_000))
def test_contrasts_are_those_of_statsmodels_on_the_samples_that_a_gene_has(seed):
    from statsmodels.formula.api import wls

    rng = np.random.default_rng(seed)
    table = samples(
        group=list("ABC") * 4, animal=np.arange(12), sex=list("ffmmmffmmmfm"), age=rng.normal(2e3, 1, 12)
    )
    values, variances = rng.normal(0, 1, (1, 12)), rng.lognormal(-3, 1, (1, 12))
    values[0, rng.integers(12)] = np.nan
    levels = cell_levels(values, variances, make_design(table, "group", "~ sex + age + group"))
    theirs = wls("y ~ sex + age + group", table.assign(y=values[0]), weights=1 / variances[0]).fit(
        cov_type="fixed scale"
    )
    effect = levels.difference(0, 2)
    assert effect.value[0] == pytest.approx(theirs.params["group[T.C]"], abs=1e-4)
    assert effect.variance[0] == pytest.approx(theirs.bse["group[T.C]"] ** 2, rel=1e-4)
    wald = theirs.wald_test("group[T.B] = 0, group[T.C] = 0", use_f=False, scalar=True)
    assert levels.any_difference()[0] == pytest.approx(wald.pvalue, rel=0.02, abs=1e-12)


def test_a_group_that_a_gene_lacks_drops_out_of_its_tests():
    design = make_design(samples(group=list("ABC"), replicate=["all"] * 3), "group")
    levels = cell_levels(np.array([[np.nan, 1.0, 1.5]]), np.full((1, 3), 0.02), design)
    assert np.isnan(levels.difference(0, 1).value) and np.isnan(levels.difference(None, 0).value)
    assert levels.difference(None, 2).value == pytest.approx(0.5, abs=1e-5)
    assert levels.any_difference() == pytest.approx(2 * stats.norm.sf(2.5), rel=1e-3)


def test_samples_of_one_animal_do_not_count_as_replicates_of_its_genotype():
    rng = np.random.default_rng(0)
    table = samples(
        group=list("ABCDE") * 6, animal=np.repeat(range(6), 5), genotype=np.repeat(["KO", "WT"], 15)
    )
    values = np.repeat(rng.normal(0, 0.3, (2000, 6)), 5, axis=1) + rng.normal(0, 0.05, (2000, 30))
    design = make_design(table, "genotype", "~ group + genotype")
    variances = np.full(values.shape, 0.05**2) @ design.averaging.T**2
    levels, _ = sample_levels(Measure(values @ design.averaging.T, variances, variances), design)
    assert 0.03 < (levels.difference(0, 1).p_value < 0.05).mean() < 0.07


def test_only_weak_fold_changes_are_shrunk():
    values, variances = np.array([1.0, 8, 15]), np.array([0.1, 0.5, 10]) ** 2
    folds = shrink(Effect(values, variances, np.full(3, np.inf)), variances, np.zeros(3))
    np.testing.assert_allclose(folds[""][:2], values[:2], rtol=0.03)
    assert abs(folds[""][2]) < 1.5 and folds["_low"][2] < 0 < folds["_low"][0]


@pytest.mark.parametrize("name", ["cell.type", "0", "a` + {1 / 0} + `b", "ends in \\"])
def test_a_column_of_any_name_is_not_read_as_a_formula(name):
    design = make_design(samples(**{name: list("ABAB"), "library": list("xxyy")}), name)
    assert (design.paired, design.levels) == (True, ["A", "B"])
