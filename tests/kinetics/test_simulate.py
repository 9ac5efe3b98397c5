import numpy as np
import pytest
from scipy import stats

from analysis.errors import InputError
from analysis.kinetics import distribution
from analysis.kinetics.moments import moments, observed_moments
from analysis.kinetics.simulate import draw_genes, simulate_counts, simulate_dataset

MODELS = ["bursty", "constitutive", "extrinsic", "delay", "delayed_splicing", "cir"]


def assert_mean(values, expected):
    assert abs(values.mean() - expected) < 4.5 * values.std() / np.sqrt(len(values))


@pytest.mark.parametrize("noise", ["none", "bernoulli", "poisson"])
@pytest.mark.parametrize("theta", [(1, 0, 0.5), (0.5, 0.2, 0.2), (2, 1, 2.5), (-0.5, -1, -1.3)])
def test_simulated_moments_are_those_of_table_1(theta, noise):
    u, s = simulate_counts(theta, 60_000, noise=noise, capture=(-1, -0.5))
    expected = moments(theta, noise, (-1, -0.5))
    du, ds = u - expected.mean_u, s - expected.mean_s
    for values, moment in zip((u, s, du**2, ds**2, du * ds), expected, strict=True):
        assert_mean(values, moment)


def test_bursty_counts_match_independently_integrated_probabilities():
    u, s = simulate_counts((1, 0, 0), 300_000, capture=(-1, -0.75))
    for (i, j), p in {(0, 0): 0.211277552, (1, 0): 0.058337938, (0, 1): 0.134044262}.items():
        assert_mean((u == i) & (s == j), p)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_gives_a_drawn_gene_the_same_means(model):
    bursty = draw_genes(1).iloc[0, 1:].to_numpy()
    u, s = simulate_counts(draw_genes(1, model=model).iloc[0, 1:], 50_000, model=model, noise="none")
    assert_mean(u, moments(bursty, "none").mean_u)
    assert_mean(s, moments(bursty, "none").mean_s)


def test_a_genes_counts_do_not_depend_on_the_other_genes():
    genes = draw_genes(6)
    whole, part = simulate_dataset(genes, 200, rng=3), simulate_dataset(genes.iloc[[4, 1]], 200, rng=3)
    assert (whole[:, part.var_names].layers["spliced"] != part.layers["spliced"]).nnz == 0


def test_capture_follows_length_exponent_and_cell_size():
    adata = simulate_dataset(30, 8000, at=(-3, -0.5), exponent=0.5, size_cv=0.4)
    var, sizes = adata.var, adata.obs["true_size"]
    expected = moments(var.iloc[:, 1:], "length", (-3 + 0.5 * np.log10(var["length"]), -0.5))
    np.testing.assert_allclose(observed_moments(adata)["mean_unspliced"], expected.mean_u, rtol=0.12)
    totals = adata.layers["spliced"].toarray().sum(axis=1)
    assert np.polyfit(sizes, totals / totals.mean(), 1)[0] == pytest.approx(1, abs=0.05)
    assert sizes.std() == pytest.approx(0.4, abs=0.02)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "telegraph"},
        {"model": "constitutive"},
        {"noise": "gaussian"},
        {"noise": "bernoulli", "capture": (0.1, -1)},
        {"noise": "none", "size_factors": np.ones(5)},
    ],
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(InputError):
        simulate_counts((1, 0, 0), 5, **options)


@pytest.mark.parametrize("noise", ["none", "bernoulli", "poisson"])
@pytest.mark.parametrize("model", MODELS)
def test_simulated_counts_follow_the_solved_distribution(model, noise):
    theta, n = draw_genes(1, model=model, rng=2).iloc[0, 1:].to_numpy(), 40_000
    options = {"model": model, "noise": noise, "capture": (0, 0) if noise == "none" else (-0.8, -0.4)}
    observed = np.histogram2d(*simulate_counts(theta, n, **options), [np.arange(41) - 0.5] * 2)[0]
    expected = n * distribution(theta, (40, 40), **options)
    common = expected >= 5
    bins = [np.append(table[common], n - table[common].sum()) for table in (observed, expected)]
    assert stats.chisquare(*bins).pvalue > 1e-3
