"""Known truth: bias, coverage, level and power."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from analysis.datasets import hybrid_demo, spike_in_demo
from analysis.datasets.spike_in_demo import uniform_study
from analysis.noise import decompose, deconvolve
from analysis.noise.experiment import prepare
from analysis.noise.negative_binomial import NegativeBinomial


@pytest.mark.parametrize(
    ("kind", "cells", "studies"), [("umi", 54, 12), ("reads", 54, 12), ("umi", 1500, 3), ("reads", 1500, 3)]
)
def test_level_under_the_null(kind, cells, studies):
    runs = [
        decompose(uniform_study(kind, cells=cells, seed=seed), kind=kind, bootstrap=0).genes
        for seed in range(studies)
    ]
    p = pd.concat(runs)["p_value"].dropna()
    assert 0.003 < (p < 0.05).mean() < 0.08
    assert (p < 0.001).mean() < 0.004
    assert sum((genes["q_value"] < 0.05).any() for genes in runs) <= 2


@pytest.mark.parametrize(
    ("kind", "cells", "coverage"),
    [("umi", 54, 0.87), ("reads", 54, 0.87), ("umi", 1000, 0.91), ("reads", 1000, 0.91)],
)
def test_recovery_coverage_and_power(kind, cells, coverage):
    studies = (uniform_study(kind, cells=cells, cv=0.5, lowest=30, seed=seed) for seed in range(4))
    genes = pd.concat(decompose(adata, kind=kind).genes for adata in studies)
    assert genes["biological_cv"].median() == pytest.approx(0.5, abs=0.04)
    assert coverage < ((genes["biological_cv_low"] < 0.5) & (genes["biological_cv_high"] > 0.5)).mean() < 0.98
    assert (genes["q_value"] < 0.05).mean() > 0.7


def test_only_the_published_fit_reads_amplification_as_biology():
    adata = uniform_study("reads", cells=1000, lowest=3)
    fraction = {
        procedure: decompose(adata, kind="reads", procedure=procedure, bootstrap=0)
        .genes["biological_fraction"]
        .mean()
        for procedure in ("default", "published")
    }
    assert fraction["default"] < 0.05 < 0.15 < fraction["published"]


def test_only_the_published_bootstrap_drops_zeros():
    adata = uniform_study(lowest=30, spike_bias=0)
    default, published = (decompose(adata, kind="umi", procedure=p).genes for p in ("default", "published"))
    flat = default["biological_cv"] == 0
    assert published["biological_cv_mean"][flat].median() > 2 * default["biological_cv_mean"][flat].median()


def test_batches_are_divided_out():
    adata = uniform_study(cells=400, cv=0.3, lowest=100, spike_bias=0)
    adata.X[200:] = np.random.default_rng(1).binomial(adata.X[200:], 0.4)
    adata.obs["batch"] = np.repeat(["good", "poor"], 200)
    result = decompose(adata, kind="umi", bootstrap=0)
    np.testing.assert_allclose(result.batches["eta"], [0.03, 0.012], rtol=0.05)
    assert result.noise.cv2 == pytest.approx(0.04, abs=0.012)
    assert decompose(adata, kind="umi", batch=None, bootstrap=0).noise.cv2 > 0.15
    assert result.genes["biological_cv"].median() == pytest.approx(0.3, abs=0.02)
    assert (result.genes["molecules"] / adata.var["truth"]).median() == pytest.approx(1, abs=0.02)


def test_binned_likelihood_finds_the_exact_optimum():
    genes = prepare(
        uniform_study("reads", cells=300, genes=60, cv=0.5, lowest=5),
        kind="reads",
        batch=None,
        procedure="default",
    ).genes
    fast = NegativeBinomial.of(genes)
    log_fano, _ = fast.maximum()
    for counts, found in zip(genes.counts.toarray().T[:8], log_fano, strict=False):

        def loss(x, counts=counts):
            size = counts.mean() / np.expm1(np.exp(x[1]))
            return -stats.nbinom.logpmf(counts, size, size / (size + np.exp(x[0]) * genes.depth)).sum()

        slow = optimize.minimize(loss, [np.log(counts.mean()), 1], method="Nelder-Mead")
        assert found == pytest.approx(np.exp(slow.x[1]), abs=0.02)


@pytest.mark.parametrize("with_controls", [False, True])
def test_deconvolution_recovers_the_planted_cv(with_controls):
    cells, controls = (spike_in_demo.umi_study(n_genes=1500, controls=flag) for flag in (False, True))
    cells, controls = (
        adata[adata.obs["kept"] & (adata.obs["condition"] == "2i")] for adata in (cells, controls)
    )
    found = deconvolve(cells, controls=controls if with_controls else None).join(
        cells.var.filter(like="true")
    )
    found = found.query("true_molecules_2i > 200 and true_cv > 0")
    assert (found["biological_cv"] / found["true_cv"]).median() == pytest.approx(1, abs=0.12)
    assert 0.6 < ((found["biological_cv"] - found["true_cv"]) / found["biological_cv_sd"]).std() < 1.5


def test_model_iii_takes_its_noise_from_the_controls():
    cells, controls = uniform_study(cells=200, cv=0.6, lowest=300), uniform_study(cells=200, lowest=300)
    for adata in (cells, controls):  # a loss of genes' RNA that the spike-ins escape
        adata.X[::2, :300] = np.random.default_rng(0).binomial(adata.X[::2, :300], 0.5)
    assert deconvolve(cells)["biological_cv"].median() > 0.68
    assert deconvolve(cells, controls=controls)["biological_cv"].median() == pytest.approx(0.6, abs=0.04)


def test_simulated_smfish_shows_the_studys_genes():
    truth = spike_in_demo.umi_study(n_genes=50).var
    counts = spike_in_demo.smfish(n_genes=50).query("condition == 'serum'").groupby("gene")["molecules"]
    np.testing.assert_allclose(counts.mean(), truth["true_molecules_serum"][:9], rtol=0.15)
    np.testing.assert_allclose(counts.std() / counts.mean(), truth["true_cv"][:9], rtol=0.2)


def test_simulated_alleles_behave_as_planted():
    alleles = spike_in_demo.hybrid_study()["alleles"]
    alleles = alleles[:, alleles.var["true_molecules"] > 500]
    a, b = alleles.layers["allele_a"], alleles.layers["allele_b"]
    share = a / np.maximum(a + b, 1)
    by_kind = alleles.var.assign(skew=abs(share.mean(axis=0) - 0.5), sd=share.std(axis=0)).groupby("planted")
    skew, sd = by_kind["skew"].median(), by_kind["sd"].median()
    assert skew["imprinted"] > 0.45 > 0.1 > max(skew["none"], skew["stochastic"])
    assert sd["stochastic"] > 2 * sd["none"]


def test_exclusive_genes_use_one_allele_a_cell_and_leave_the_truth_alone():
    plain, planted = (spike_in_demo.hybrid_study(n_genes=600, exclusive=share)["alleles"] for share in (0, 1))
    pd.testing.assert_series_equal(
        plain.var.groupby("gene")["planted"].first(), planted.var.groupby("gene")["planted"].first()
    )
    a, b = (
        planted[:, planted.var["planted"] == "stochastic"].layers[name] for name in ("allele_a", "allele_b")
    )
    assert not np.any(a * b)
    assert (a > 0).sum() / (a + b > 0).sum() == pytest.approx(0.5, abs=0.05)


def test_simulated_clones_silence_one_x_for_all_its_genes():
    adata = hybrid_demo.clonal_study()
    a, b = (adata.to_df(name).T.groupby(adata.var["planted"]).sum().T for name in ("allele_a", "allele_b"))
    share = a / (a + b)
    assert (share["X inactivation"] - 0.5).abs().median() > 0.45
    assert share["X inactivation"].mean() == pytest.approx(0.5, abs=0.06)
    assert (share["none"] - 0.5).abs().median() < 0.03
