import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.errors import InputError
from analysis.kinetics.differences import concordance, corrected_correlation, fold_changes, split_half_folds
from analysis.kinetics.results import Fit, Sampling, Settings
from analysis.kinetics.trends import fit_nig, length_trends

PARAMETERS = ["log10_b", "log10_beta", "log10_gamma"]


def estimates(theta, se=0.1, length=1e4, model="bursty"):
    """A fit with the given estimates, for the statistics that read only its gene table."""
    genes = pd.DataFrame(theta, columns=PARAMETERS).assign(length=length, status="ok")
    genes = genes.assign(**{f"{name}{end}": se for name in PARAMETERS for end in ("_se", "_se_fixed")})
    return Fit(genes, Sampling(0, 0, 1, None, "fixed"), Settings(model=model), None, None)


def sloped(rng, n=100):
    x, se = rng.normal(4.5, 0.5, n), rng.lognormal(-2.5, 0.8, n)
    return estimates(
        np.outer(x, [-0.4, 0, 0.5]) + rng.normal(0, np.hypot(0.3, se)[:, None], (n, 3)), se, 10**x
    )


def test_slope_intervals_cover_the_truth():
    rng = np.random.default_rng(0)
    tables = [length_trends(sloped(rng)) for _ in range(150)]
    covered = [(t["low"] < [-0.4, 0, 0.5]) & (t["high"] > [-0.4, 0, 0.5]) for t in tables]
    assert 0.92 < np.mean(covered) < 0.98


def test_published_slopes_are_weighted_by_precision_alone():
    fit = sloped(np.random.default_rng(1))
    genes = fit.genes
    line = np.polyfit(np.log10(genes["length"]), genes["log10_b"], 1, w=1 / genes["log10_b_se"])
    np.testing.assert_allclose(
        length_trends(fit, procedure="published").iloc[0][["slope", "intercept"]], line
    )


def test_too_few_genes_give_no_slope_and_no_law():
    assert length_trends(sloped(np.random.default_rng(0), 5))["slope"].isna().all()
    assert np.isnan(fit_nig(np.arange(5.0))["ks"])


def test_the_nig_fit_is_at_least_as_likely_as_scipys():
    values = stats.norminvgauss(2, 1, 0.5, 0.4).rvs(400, random_state=0)
    law = fit_nig(values)
    ours = stats.norminvgauss(*list(law.values())[:4])
    assert (
        ours.logpdf(values).sum()
        > stats.norminvgauss(*stats.norminvgauss.fit(values)).logpdf(values).sum() - 1e-3
    )
    assert law["ks"] == pytest.approx(stats.kstest(values, ours.cdf).statistic, abs=1e-3)
    gain = ours.logpdf(values).sum() - stats.norm(*stats.norm.fit(values)).logpdf(values).sum()
    assert law["aic_gain"] == pytest.approx(2 * gain - 4)
    assert ours.pdf(law["mode"]) >= ours.pdf(values).max()


def test_normal_values_do_not_favour_the_nig_law():
    law = fit_nig(np.random.default_rng(0).normal(1, 0.3, 2000))
    assert law["aic_gain"] < 2
    assert law["ks"] < 0.03


def test_concordance_and_fold_changes_use_genes_that_both_fits_have():
    theta = np.random.default_rng(0).normal(size=(40, 3))
    first, second = estimates(theta), estimates(theta[:30] + np.log10([2, 0.25, 1]))
    second.genes.loc[0, ["log10_b", "status"]] = 9, "at bound"
    folds = fold_changes(first, second).query("retained")
    np.testing.assert_allclose(folds[["b", "gamma", "frequency"]], np.tile([1, 0, 2], (29, 1)), atol=1e-9)
    table = concordance(first, second)
    np.testing.assert_allclose(table[["genes", "correlation"]], np.tile([29, 1], (3, 1)))
    assert list(table["within_error"]) == [1, 0, 1]
    with pytest.raises(InputError, match="cir"):
        fold_changes(first, estimates(theta, model="cir"))


def test_the_split_half_null_separates_shared_error_from_regulation():
    rng = np.random.default_rng(0)
    change = rng.normal(0, 0.1, (5000, 3))  # independent in the three parameters
    halves = [
        [estimates(shift + rng.normal(0, 0.2, (5000, 1))) for _ in range(2)] for shift in (0 * change, change)
    ]
    observed, null = split_half_folds(*halves)
    assert observed.corr().loc["beta", "gamma"] == pytest.approx(0.8, abs=0.03)
    assert null.corr().loc["beta", "gamma"] > 0.99
    assert abs(corrected_correlation(observed, null).loc["beta", "gamma"]) < 0.25
