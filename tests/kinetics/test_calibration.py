"""P-values and intervals under known truth. benchmarks/kinetics_calibration.py repeats these at scale."""

import anndata
import numpy as np
import pandas as pd
import pytest

from analysis import kinetics
from analysis.kinetics.simulate import draw_genes

PARAMETERS = ["log10_b", "log10_beta", "log10_gamma"]
NARROW, BROAD, POINT = (1, 0, 0.5), (1.5, -0.3, 0.3), (-0.9, -0.56)


def copies(theta, n_genes, n_cells, rng):
    genes = pd.DataFrame([theta] * n_genes, [f"g{i}" for i in range(n_genes)], PARAMETERS).assign(length=1.0)
    return kinetics.simulate_dataset(genes, n_cells, noise="poisson", at=POINT, rng=rng)


def fit_all(adata, **options):
    options = {"noise": "poisson", "at": POINT} | options
    return kinetics.fit(adata, genes=adata.var_names, progress=False, **options)


@pytest.mark.parametrize("theta", [NARROW, BROAD])
@pytest.mark.parametrize("n_cells", [300, 10_000])
def test_goodness_of_fit_holds_its_level(theta, n_cells):
    genes = fit_all(copies(theta, 400, n_cells, rng=n_cells)).genes
    assert 0.02 < (genes["p_value"] < 0.05).mean() < 0.085
    assert (genes["status"] == "poor_fit").mean() < 0.025


def test_the_published_test_rejects_its_own_model():
    genes = fit_all(copies(BROAD, 50, 1000, rng=0), procedure="published").genes
    assert (genes["p_value"] < 0.01).mean() > 0.9
    assert (genes["status"] == "poor_fit").mean() > 0.5


@pytest.mark.parametrize("n_cells", [300, 10_000])
@pytest.mark.parametrize("low", [(0.3, -0.3, 0.3), (1.5, 0.7, 1.3)], ids=["size", "frequency"])
def test_mixed_populations_are_rejected(n_cells, low):
    high = np.array([1.3, -0.3, 0.3]) if low[0] < 1 else np.array(BROAD)
    parts = [
        copies(theta - np.array([0, 0.5, 0.5]), 40, n_cells // 2, rng=i)
        for i, theta in enumerate((low, high))
    ]
    mixed = anndata.concat(parts, index_unique="-", merge="same")
    assert (fit_all(mixed, size_factors=None).genes["status"] == "poor_fit").mean() >= 0.9


def test_a_fit_dragged_by_one_cell_is_rejected():
    adata = copies(NARROW, 10, 500, rng=0)
    for name in ("unspliced", "spliced"):
        counts = adata.layers[name].toarray()
        counts[0] = 300
        adata.layers[name] = counts
    assert (fit_all(adata).genes["status"] == "poor_fit").all()


def test_the_sampling_region_covers_the_truth():
    distances = []
    for seed in range(40):
        result = kinetics.fit(kinetics.simulate_dataset(60, 600, rng=seed), landscape=False, progress=False)
        error = np.subtract(result.sampling.point, (-5.8, -0.75))
        distances.append(error @ np.linalg.solve(result.sampling.covariance, error))
    assert 1.1 < np.mean(distances) < 2.9  # χ² on two degrees of freedom
    outline = kinetics.confidence_region(result.sampling) - result.sampling.point
    assert np.sum(outline @ np.linalg.inv(result.sampling.covariance) * outline, axis=1) == pytest.approx(
        5.9915, 1e-4
    )


def test_two_groups_of_unequal_depth():
    first = draw_genes(240, rng=1)
    second, planted = first.copy(), np.repeat(["size", "frequency", "both", "none"], [15, 15, 15, 195])
    second.loc[np.isin(planted, ["size", "both"]), "log10_b"] += 0.5
    second.loc[np.isin(planted, ["frequency", "both"]), PARAMETERS[1:]] += 0.5
    fits = [
        fit_all(kinetics.simulate_dataset(genes, 2000, at=at, rng=seed), noise="length", at=(-5.6, -0.6))
        for seed, (genes, at) in enumerate([(first, (-5.6, -0.6)), (second, (-5.9, -0.8))])
    ]
    table = kinetics.likelihood_ratio(*fits)
    assert (table["p_value"][planted == "none"] < 0.05).mean() < 0.1
    for kind in ("size", "frequency", "both"):
        assert (table["change"][planted == kind] == kind).mean() > 0.6
    assert table["log2_fold_size"][planted == "size"].median() == pytest.approx(0.5 / np.log10(2), abs=0.25)
