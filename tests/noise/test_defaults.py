"""Where the paper's assumptions fail: unshared variation, batches, failed wells and missing spike-ins."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from analysis import io, plots
from analysis.datasets import spike_in
from analysis.datasets.spike_in_demo import uniform_study
from analysis.errors import InputError
from analysis.noise import count_histograms, decompose, held_out_p_values

GENES, SPIKES = np.s_[:300], np.s_[300:]


def thinned(adata, columns, kept):
    """With only the share `kept` of each cell's counts in these columns."""
    adata.X[:, columns] = np.random.default_rng(0).binomial(adata.X[:, columns], np.reshape(kept, (-1, 1)))
    return adata


def badly_pipetted(cells, **options):
    doses = np.random.default_rng(options.get("seed", 0)).uniform(0.2, 1, cells)
    return thinned(uniform_study(cells=cells, **options), SPIKES, doses)


def test_pipetting_is_not_noise_of_genes():
    adata = badly_pipetted(400, cv=0.3, lowest=100)
    result = decompose(adata, kind="umi")
    assert result.noise.cv2 == pytest.approx(0.04, abs=0.012)
    assert result.genes["biological_cv"].median() == pytest.approx(0.3, abs=0.025)
    assert (result.shared < 0.4, result.check.verdict) == (True, "holds")

    published = decompose(adata, kind="umi", procedure="published")
    assert published.check.verdict == "noise overstated"
    assert (published.genes["biological_cv"] == 0).mean() > 0.5
    assert (published.genes["biological_cv_high"] > 0).all()


def test_level_when_spike_ins_vary_on_their_own():
    runs = [decompose(badly_pipetted(54, seed=seed), kind="umi", bootstrap=0) for seed in range(8)]
    p = pd.concat(run.genes["p_value"] for run in runs).dropna()
    assert all(run.shared < 1 for run in runs)
    assert (p < 0.05).mean() < 0.06
    assert (p < 0.001).mean() < 0.003


@pytest.mark.parametrize("kind", ["umi", "reads"])
def test_a_batch_with_fewer_spike_ins_adds_no_variance(kind):
    adata = thinned(uniform_study(kind, cells=400, cv=0.3, lowest=100), SPIKES, np.repeat([1, 0.3], 200))
    adata.obs["Batch"] = np.repeat(["full", "short"], 200)
    result = decompose(adata, kind=kind, bootstrap=0)
    assert result.batches["gene_divisor"].max() / result.batches["gene_divisor"].min() < 1.1
    assert result.genes["biological_cv"].median() == pytest.approx(0.3, abs=0.04)


def test_tiny_batches_are_left_out_and_a_column_of_them_is_refused():
    adata = uniform_study(cv=0.5)
    adata.obs["batch"] = ["alone"] + ["a"] * 26 + ["b"] * 27
    result = decompose(adata, kind="umi", bootstrap=0)
    assert result.cells["status"].tolist() == ["batch too small"] + ["ok"] * 53
    adata.obs["batch"] = np.arange(54) // 2
    with pytest.raises(InputError, match="--batch none"):
        decompose(adata, kind="umi")
    assert decompose(adata, kind="umi", batch=None, bootstrap=0).batches is None


@pytest.mark.parametrize("columns", [np.s_[:], GENES, SPIKES])
@pytest.mark.parametrize("failed", [3, 20])
def test_failed_wells_are_left_out_and_named(columns, failed):
    adata = thinned(uniform_study(cv=0.5), columns, np.where(np.arange(54) < failed, 0.02, 1))
    result = decompose(adata, kind="umi", bootstrap=0)
    assert result.cells["status"].tolist() == ["failed well"] * failed + ["ok"] * (54 - failed)
    assert "(failed well): 0, 1, 2" in result.notes[0]
    pd.testing.assert_frame_equal(result.genes, decompose(adata[failed:], kind="umi", bootstrap=0).genes)
    assert decompose(adata, kind="umi", procedure="published", bootstrap=0).n_cells == 54


def test_an_inefficient_batch_has_not_failed():
    adata = thinned(uniform_study(cv=0.5), np.s_[:], np.where(np.arange(54) < 15, 0.1, 1))
    adata.obs["batch"] = np.arange(54) < 15
    assert decompose(adata, kind="umi", bootstrap=0).n_cells == 54


@pytest.mark.parametrize("cells", [54, 1500])
def test_level_and_recovery_without_spike_ins(cells):
    sizes = np.random.default_rng(1).uniform(0.2, 1, cells)
    flat, varying = (
        decompose(
            thinned(uniform_study(cells=cells, genes=600, cv=cv, lowest=30)[:, :600].copy(), np.s_[:], sizes),
            kind="umi",
        )
        for cv in (0, 0.5)
    )
    assert 0.005 < (flat.genes["p_value"] < 0.05).mean() < 0.07
    assert not (flat.genes["q_value"] < 0.05).any()
    genes = varying.genes
    assert genes["biological_cv"].median() == pytest.approx(0.5, abs=0.03)
    assert 0.88 < ((genes["biological_cv_low"] < 0.5) & (genes["biological_cv_high"] > 0.5)).mean() < 0.98
    assert (varying.estimator, varying.check.verdict) == ("sampling", "holds")
    assert "counts as biological" in varying.notes[0]


@pytest.mark.parametrize("columns", [np.s_[:], GENES])
def test_no_finding_rests_on_three_cells(columns):
    adata = uniform_study(cv=0.5)[:, columns].copy()
    adata.X[:, :3] = 0
    adata.X[:1, 0], adata.X[:3, 1], adata.X[:10, 2] = 8, 8, 8
    genes = decompose(adata, kind="umi").genes.head(3)
    assert (genes["q_value"] < 0.05).tolist() == [False, False, True]
    assert (genes["biological_fraction_low"] > 0).tolist() == [False, False, True]


def test_one_abundant_variable_gene_does_not_make_the_others_vary():
    adata = uniform_study(cells=500, lowest=30)[:, GENES].copy()
    adata.X[::2, 0] = 20_000
    genes = decompose(adata, kind="umi", bootstrap=0).genes
    assert genes.index[genes["q_value"] < 0.05].tolist() == ["Gene0"]


def test_ercc_rows_without_amounts_are_not_genes():
    adata = badly_pipetted(54, cv=0.5)
    expected = decompose(adata[:, GENES], kind="umi").genes
    adata.var = pd.DataFrame(index=adata.var_names.str.replace("Spike", "ERCC-000"))
    genes = decompose(adata, kind="umi").genes
    pd.testing.assert_frame_equal(genes[GENES], expected)
    assert set(genes["status"][SPIKES]) == {"spike-in"}


def test_what_needs_spike_ins_is_refused_without():
    adata = uniform_study()[:, GENES].copy()
    for options in ({"kind": "reads"}, {"kind": "umi", "procedure": "published"}):
        with pytest.raises(InputError, match="no spike-ins"):
            decompose(adata, **options)
    with pytest.raises(InputError, match="no spike-ins"):
        held_out_p_values(adata, kind="umi")
    with pytest.raises(InputError, match="20 detected genes"):
        decompose(adata[:, :10], kind="umi")
    adata.X = np.log1p(adata.X)
    with pytest.raises(InputError, match="raw UMI counts"):
        decompose(adata, kind="umi")


@pytest.mark.parametrize("columns", [np.s_[:], GENES])
def test_histograms_of_constant_genes_follow_the_technical_expectation(columns):
    adata = thinned(uniform_study(cells=2000, lowest=10), np.s_[:], np.repeat([1, 0.7], 1000))[
        :, columns
    ].copy()
    adata.obs["batch"] = np.repeat(["a", "b"], 1000)
    bars = count_histograms(adata, decompose(adata, kind="umi", bootstrap=0))
    first = np.minimum(adata.X[:, 0] // bars.width[0], 11)
    np.testing.assert_array_equal(bars.observed[0], np.bincount(first, minlength=12))
    np.testing.assert_allclose(bars.expected.sum(axis=1), 2000)
    ax = Figure().subplots()
    plots.gene_histogram(ax, bars, "Gene0")
    np.testing.assert_array_equal(ax.patches[0].get_data().values, bars.observed[0])
    assert np.median(np.abs(bars.observed - bars.expected).sum(axis=1) / 2000) < 0.06


def test_a_result_of_the_first_release_can_be_checked(request):
    stored = io.load(request.config.rootpath / "tests" / "io" / "data" / "format_1.zip")[3]
    assert (stored.shared, stored.check.failed) == (1, False)
    assert stored.technical_variance.max() > 0


def test_scrb_seq_noise_fits_within_the_genes(shared):
    parts = ("genes", "spikes", "spike_info")
    adata = spike_in.scrbseq(**{key: shared / "mirror" / f"ziegenhain_scrbseq_{key}.rda" for key in parts})
    result = decompose(adata, kind="umi", batch=None)
    genes = result.genes
    assert 0.6 < (result.technical_variance / genes["variance"])[genes["mean"] > 5].median() <= 1.05
    assert (genes.query("status == 'ok'")["biological_cv_high"] > 0).all()
    assert result.check.verdict == "holds"
    assert decompose(adata, kind="umi", procedure="published", bootstrap=0).check.failed


def test_zeisels_chips_add_no_variance(shared):
    adata = spike_in.zeisel(table=shared / "mirror" / "zeisel.rda")
    adata = adata[adata.obs["condition"] == "pyramidal CA1"]
    plain, by_chip = (decompose(adata, kind="umi", batch=batch, bootstrap=0) for batch in (None, "batch"))
    for column in ("biological_fraction", "total_cv"):
        assert by_chip.genes[column].median() <= plain.genes[column].median() + 0.005
    assert by_chip.cells["status"].value_counts().to_dict() == {"ok": 938, "batch too small": 1}


def test_gruns_failed_wells_are_found_without_the_papers_thresholds(grun):
    serum = grun[grun.obs["condition"] == "serum"]
    used = decompose(serum, kind="umi", bootstrap=0).cells["status"] == "ok"
    assert used[serum.obs["kept"].to_numpy()].all()
    assert used.sum() <= serum.obs["kept"].sum() + 1


def test_real_reads_passed_as_umis_fail_the_check(ziegenhain):
    adata = ziegenhain[ziegenhain.obs["condition"] == "C1", ziegenhain.var["molecules"].isna()]
    assert decompose(adata, kind="umi", bootstrap=0).check.verdict == "noise understated"
