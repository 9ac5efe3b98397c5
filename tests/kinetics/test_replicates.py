import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.kinetics.contrasts.replicates import moderated_test, shared_shift, welch_test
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
    np.testing.assert_allclose(table["effect"], values[:, 4:].mean(axis=1) - values[:, :4].mean(axis=1))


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
    p_values = [moderated_test(*study(genes=genes, seed=i), paired=paired)[0]["p_value"] for i in range(60)]
    assert np.mean(np.array(p_values) < 0.05) < 0.08
