import anndata
import numpy as np
import pandas as pd
import pytest

from analysis import kinetics
from analysis.errors import InputError
from analysis.kinetics.models import MODELS
from analysis.kinetics.moments import moments
from analysis.kinetics.simulate import draw_genes
from tests.kinetics.cells import counts

TRUTH = (-5.8, -0.75)


def fit(adata, **options):
    return kinetics.fit(adata, **{"progress": False, "grid": (5, 4)} | options)


@pytest.fixture(scope="module")
def study():
    return kinetics.simulate_dataset(60, 1500, rng=3)


def test_truth_is_recovered_with_or_without_the_landscape(study):
    result = fit(study)
    assert result.sampling.status == "estimated"
    assert np.abs(np.subtract(result.sampling.point, TRUTH)).max() < 0.06
    genes = result.retained
    errors = genes[result.parameters] - study.var.loc[genes.index, result.parameters]
    assert (
        0.7 < (errors.to_numpy() / genes[[f"{name}_se" for name in result.parameters]].to_numpy()).std() < 1.3
    )
    assert (genes["log10_b_se"] > genes["log10_b_se_fixed"]).all()
    quick = fit(study, landscape=False)
    assert quick.scan is None
    pd.testing.assert_frame_equal(quick.genes, result.genes)


def test_the_default_landscape_is_of_a_sample_and_leaves_the_estimates_alone(study, monkeypatch):
    monkeypatch.setattr("analysis.kinetics.estimation.location._FEW_FITS", 0)
    sample, whole = fit(study, grid=None), fit(study, grid=(20, 21))
    assert (sample.scan.sampled, whole.scan.sampled) == (True, False)
    assert sample.scan.votes.sum() == 40 < whole.scan.votes.sum()
    np.testing.assert_allclose(sample.scan.kld[:, sample.scan.votes], whole.scan.kld[:, sample.scan.votes])
    pd.testing.assert_frame_equal(sample.genes, whole.genes)


def test_the_published_point_is_the_lowest_of_the_landscape(study):
    result = fit(study, procedure="published")
    best = result.landscape.loc[result.landscape["kld"].idxmin()]
    assert result.sampling.point == (best["log10_c_u"], best["log10_lambda_s"])
    assert result.genes["kld"].sum() == pytest.approx(best["kld"], abs=0.02 * 60 / 1500)


def test_further_starts_find_nothing_better(study):
    plain, thorough = (fit(study, procedure="published", starts=n).scan.kld for n in (0, 6))
    assert ((plain - thorough) * study.n_obs).max() < 0.2


@pytest.mark.parametrize("exponent", [1.0, 0.5])
def test_the_exponent_is_recovered(exponent):
    result = fit(kinetics.simulate_dataset(150, 1500, exponent=exponent, rng=5), exponent=None)
    error = np.sqrt(result.sampling.covariance[2, 2])
    assert error < 0.05
    assert result.sampling.exponent == pytest.approx(exponent, abs=3 * error)


def test_bernoulli_capture_is_reported_as_unidentified():
    adata = kinetics.simulate_dataset(60, 1000, noise="bernoulli", rng=2)
    result = fit(adata, noise="bernoulli", landscape=False)
    assert result.sampling.status == "unidentified"
    assert result.retained["log10_b_se"].median() > 0.3


def test_every_gene_has_a_status(study):
    u, s = (
        study.layers[name][:, kinetics.gene_filter(study)][:, :7].toarray()
        for name in ("unspliced", "spliced")
    )
    u[:, 0] = s[:, 1] = u[:, 2] = s[:, 2] = 0
    s[0, 3] = 100_000
    u[:, 4] = s[:, 4] = 4
    adata = counts(u, s)
    adata.var.loc["g5", "length"] = np.nan
    table = fit(adata, genes=adata.var_names, at=TRUTH).genes
    expected = ["no_unspliced", "no_spliced", "low_expression", "count_limit", "poor_fit", "no_length", "ok"]
    assert table["status"].tolist() == expected
    assert table.loc["g4", ["log10_b_se", "log10_beta_se", "log10_gamma_se"]].isna().any()
    assert fit(adata, genes=adata.var_names).scan.votes.tolist() == [False, False, False, True, True]


def test_results_do_not_depend_on_threads_or_on_resuming(study):
    kept = {}
    first = fit(study, jobs=1, checkpoint=kept)
    keys = set(kept)
    half = dict(list(kept.items())[::2])
    resumed = fit(study, jobs=2, checkpoint=half)
    pd.testing.assert_frame_equal(resumed.genes, first.genes, check_exact=True)
    assert np.array_equal(resumed.scan.kld, first.scan.kld, equal_nan=True)
    assert set(half) == keys
    spoiled = {key: np.roll(value, 1, axis=0) for key, value in kept.items()}
    assert not fit(study, checkpoint=spoiled).landscape.equals(first.landscape)  # they are used
    assert fit(study[1:], checkpoint=spoiled).landscape.equals(fit(study[1:]).landscape)  # never wrongly


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": (1000, 1000)}, "at most"),
        ({"at": (1e-6, 0.1)}, "usually near"),
        ({"at": (np.nan, 0)}, "log10 values"),
        ({"genes": ["nobody"]}, "nobody"),
        ({"covariate": "poly_a"}, "poly_a"),
        ({"size_factors": np.ones(3)}, "each cell"),
        ({"size_factors": pd.Series(np.ones(1500))}, "by barcode"),
        ({"size_factors": "depth"}, "depth"),
        ({"genes": [True, False]}, "2 entries"),
        ({"layers": ("u", "s")}, "no u or s layer"),
        ({"jobs": 0}, "at least 1"),
        ({"exponent": None, "noise": "none"}, "exponent"),
    ],
)
def test_bad_settings(study, options, message):
    with pytest.raises(InputError, match=message):
        fit(study, **options)


def test_a_scanpy_users_arguments_give_the_plain_result(study):
    sizes, mask = np.linspace(0.5, 1.5, study.n_obs), kinetics.gene_filter(study) & (np.arange(60) < 8)
    plain = fit(study, genes=study.var_names[mask], size_factors=sizes, at=TRUTH).genes
    layers = {"u": study.layers["unspliced"], "s": study.layers["spliced"]}
    renamed = anndata.AnnData(obs=study.obs.assign(size=sizes), var=study.var, layers=layers)
    for factors in ("size", renamed.obs["size"][::-1]):
        result = fit(renamed, genes=mask, layers=("u", "s"), size_factors=factors, at=TRUTH)
        pd.testing.assert_frame_equal(result.genes, plain)


def test_exchanged_layers_are_refused():
    with pytest.raises(InputError, match="exchanged"):
        fit(kinetics.simulate_dataset(200, 200), layers=("spliced", "unspliced"))


def test_lengths_in_kilobases_are_refused(study):
    adata = study.copy()
    adata.var["length"] /= 1000
    with pytest.raises(InputError, match="base pairs"):
        fit(adata)


def test_normalised_counts_are_refused(study):
    with pytest.raises(InputError, match="raw counts"):
        fit(counts(np.log1p(study.layers["unspliced"].toarray()), study.layers["spliced"].toarray()))


@pytest.mark.parametrize("model", MODELS)
def test_each_model_is_recovered_and_chosen(model):
    adata = kinetics.simulate_dataset(
        draw_genes(12, model=model, rng=1), 6000, model=model, at=(-5.2, -0.3), rng=1
    )
    result = fit(adata, model=model, at=(-5.2, -0.3))
    errors = (result.retained[result.parameters] - adata.var[result.parameters]).abs()
    assert errors.median().max() < 0.06
    weights = kinetics.choose_model(result).genes.filter(like="weight_").dropna()
    assert weights.sum(axis=1).to_numpy() == pytest.approx(1)
    assert weights.mean().idxmax() == f"weight_{model}"


def test_the_split_of_variation_sums_to_table_1(study):
    result = fit(study, at=TRUTH)
    gene = result.retained.iloc[0]
    split = kinetics.choose_model(result, models=["bursty"]).genes.loc[gene.name]
    theta = gene[result.parameters].to_numpy(float)
    for noise, sources in (("poisson", "intrinsic|extrinsic|technical"), ("none", "intrinsic|extrinsic")):
        table = moments(theta, noise, (TRUTH[0] + np.log10(gene["length"]), TRUTH[1]))
        total = split.filter(regex=f"cv2_({sources})_spliced").sum()
        assert total == pytest.approx(table.var_s / table.mean_s**2, rel=1e-3)


def test_transcript_lengths_are_refused_unless_the_genome_is_compact():
    adata = kinetics.simulate_dataset(60, 100, rng=0)
    adata.var["length"] = np.linspace(500, 4000, 60)
    with pytest.raises(InputError, match="transcript lengths"):
        fit(adata, at=(-4.5, -1))
    adata.uns["compact_genome"] = True
    assert fit(adata, at=(-4.5, -1)).genes["log10_b"].notna().any()
