"""A status gives the true cause, and whatever can be estimated is."""

import anndata
import numpy as np
import pandas as pd
import pytest

from analysis import kinetics
from analysis.kinetics.statuses import MEANINGS

POINT = (-0.9, -0.56)


def copies(theta, n_genes, n_cells, rng=0, model="bursty"):
    names = ["log10_b", "log10_beta", "log10_gamma"][-len(theta) :]
    genes = pd.DataFrame([theta] * n_genes, [f"g{i}" for i in range(n_genes)], names).assign(length=1.0)
    return kinetics.simulate_dataset(genes, n_cells, model=model, noise="poisson", at=POINT, rng=rng)


def fit(adata, **options):
    result = kinetics.fit(adata, noise="poisson", at=POINT, size_factors=None, progress=False, **options)
    assert set(result.genes["status"]) <= set(MEANINGS)
    return result


@pytest.mark.parametrize("rates", [(-1.2, -1.2), (-2.3, -2.5)], ids=["moderate", "abundant"])
def test_a_gene_without_bursts_gets_an_upper_limit(rates):
    result = fit(copies(rates, 30, 500, model="constitutive"))
    assert (result.genes["status"] == "no_bursts").mean() > 0.8
    limited = result.usable.dropna(subset="log10_b_upper")
    assert (limited["log10_b_upper"] > limited["log10_b"]).all()
    assert limited["log10_b_upper"].median() < 0.2


def test_the_limit_is_where_the_profile_likelihood_has_fallen_by_1_35():
    from scipy.optimize import minimize

    result = fit(copies((-1.2, -1.2), 1, 500, model="constitutive"))
    gene = result.genes.iloc[0]
    limit = gene["log10_b_upper"]

    def lost(rates):
        return gene["log_likelihood"] - kinetics.log_likelihood(result, np.array([[limit, *rates]]))[0]

    assert minimize(lost, [limit - 1.2] * 2, method="Nelder-Mead").fun == pytest.approx(1.35, abs=0.15)


def test_limits_seldom_exclude_the_truth():
    genes = fit(copies((0, -1, -1), 200, 150)).genes
    assert (genes["status"] == "no_bursts").mean() > 0.3
    assert (genes["log10_b_upper"] < 0).mean() < 0.09


def test_a_fit_with_too_few_cells_for_the_test_says_so():
    few, many = (fit(copies((1.5, 0.7, 1), 20, n_cells)).genes for n_cells in (40, 1000))
    assert few["p_value"].isna().all()
    assert few["status"].mode()[0] == "untested"
    assert "ok" not in set(few["status"])
    assert many["status"].mode()[0] == "ok"


def test_an_interval_of_orders_of_magnitude_is_not_ok():
    genes = fit(copies((-1, -1), 40, 100, model="constitutive"), model="extrinsic").genes
    wide = genes.filter(like="_se_fixed").max(axis=1) > 0.5
    assert "imprecise" in set(genes["status"][wide])
    assert not genes["status"][wide].isin(["ok", "untested"]).any()


@pytest.mark.parametrize("theta", [(1, 2.1, -0.3), (2.8, 2, 0.5)], ids=["little unspliced", "over 400"])
def test_genes_that_the_papers_filter_drops_are_fitted(theta):
    adata = copies(theta, 8, 1000)
    outside = ~kinetics.gene_filter(adata)
    assert outside.sum() >= 4
    assert (fit(adata).genes["log10_b"][outside] - theta[0]).abs().median() < 0.25


def test_choosing_a_model_keeps_a_rejection():
    parts = [copies(theta, 3, 500, rng) for rng, theta in enumerate([(0.3, -0.8, -0.2), (1.3, -0.8, -0.2)])]
    mixed = fit(anndata.concat(parts, index_unique="-", merge="same"))
    assert set(kinetics.choose_model(mixed, models=["bursty", "extrinsic"]).genes["status"]) == {"poor_fit"}
    sound = fit(parts[0])
    assert set(kinetics.choose_model(sound, models=["bursty", "extrinsic"]).genes["status"]) == {"ok"}
    assert set(kinetics.choose_model(fit(parts[1]), models=["constitutive"]).genes["status"]) == {"poor_fit"}
