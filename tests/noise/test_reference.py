"""Real data, against the output of the authors' R functions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.datasets import spike_in
from analysis.noise import decompose, held_out_p_values


def reference(shared, name, **options):
    return pd.read_csv(shared / "reference" / name, **options)


def cells_of(adata, condition, passing="kept"):
    return adata[(adata.obs["condition"] == condition) & adata.obs.get(passing, True)].copy()


def assert_parameters(noise, shared, run):
    expected = reference(shared, "noise_parameters.csv", index_col="run").loc[run]
    assert noise.eta == pytest.approx(expected["E_eta"], rel=1e-6)
    assert noise.theta_mean == pytest.approx(expected["E_theta"], rel=1e-3)
    assert noise.theta_var == expected["V_theta"]
    assert noise.gamma_var == pytest.approx(expected["V_gamma"], rel=3e-3)


def test_filters_keep_the_papers_cells(grun, shared):
    expected = reference(shared, "grun_cells.csv", index_col="cell").loc[grun.obs_names]
    assert grun.obs["kept"].tolist() == expected["kim_qc"].tolist()
    assert grun.obs["validation"].tolist() == expected["fig2_set"].tolist()
    assert grun.obs.groupby(["batch", "condition"])["kept"].sum().tolist() == [38, 37, 38, 18]


def test_batch_efficiencies(grun, shared):
    """The spike amount is back-fitted to the paper's range, so only its two ends together are evidence."""
    eta = pd.concat(decompose(cells_of(grun, c), kind="umi", bootstrap=0).batches for c in ("2i", "serum"))[
        "eta"
    ]
    expected = reference(shared, "grun_batch_eta.csv").query("cell_set == 'kim_qc'")
    np.testing.assert_allclose(eta, expected["E_eta"], rtol=1e-6)
    assert (round(eta.min(), 4), round(eta.max(), 4)) == (0.0177, 0.0361)


@pytest.mark.parametrize("procedure", ["default", "published"])
@pytest.mark.parametrize("condition", ["2i", "serum"])
def test_grun_biological_fractions(grun, shared, condition, procedure):
    result = decompose(cells_of(grun, condition), kind="umi", procedure=procedure, bootstrap=0)
    expected = reference(shared, f"grun_{condition}_kim_qc.csv.gz", index_col="gene").loc[result.genes.index]
    assert_parameters(result.noise, shared, f"grun_{condition}_kim_qc")
    np.testing.assert_allclose(result.genes["biological_fraction"], expected["frac_bio"], rtol=0, atol=1e-3)
    np.testing.assert_allclose(result.genes["molecules"], expected["molecules"], rtol=1e-5)


@pytest.mark.parametrize("condition", ["2i", "serum"])
def test_nine_genes_beside_smfish(grun, shared, condition):
    cells = cells_of(grun, condition, "validation")
    nine = list(spike_in.SMFISH_GENES)
    cells.X[:, :9] = pd.DataFrame(cells.obsm["more_genes"], columns=cells.uns["more_genes"])[nine]
    result = decompose(cells, kind="umi", procedure="published", bootstrap=400)
    ours = result.genes.head(9).set_axis(nine)
    expected = (
        reference(shared, "grun_fig2_nine_genes.csv").query("condition == @condition").set_index("gene")
    )
    assert_parameters(result.noise, shared, f"grun_{condition}_fig2_set")
    np.testing.assert_allclose(ours["total_cv"], expected["cv_total"], rtol=1e-3)
    np.testing.assert_allclose(ours["biological_cv"], expected["cv_bio"], atol=5e-3)
    np.testing.assert_allclose(ours["biological_cv_mean"], expected["boot_mean"], rtol=0.1)
    np.testing.assert_allclose(ours["biological_cv_sd"], expected["boot_sd"], rtol=0.25)

    fish = spike_in.grun_smfish(table=shared / "mirror" / "grun_smfish.RData").query(
        "condition == @condition"
    )
    fish_cv = fish.groupby("gene")["molecules"].agg(lambda x: x.std() / x.mean())
    error = {column: (ours[column] / fish_cv - 1).abs().median() for column in ("biological_cv", "total_cv")}
    assert error["biological_cv"] < 0.25
    assert (error["biological_cv"] < error["total_cv"]) == (condition == "2i")  # no gain in serum


def test_published_procedure_on_reads(ziegenhain, shared):
    c1 = cells_of(ziegenhain, "C1")
    result = decompose(c1, kind="reads", procedure="published", bootstrap=0)
    expected = reference(shared, "ziegenhain_smartseq_c1.csv.gz", index_col="gene").loc[result.genes.index]
    assert_parameters(result.noise, shared, "ziegenhain_smartseq_c1")
    np.testing.assert_allclose(result.genes["biological_fraction"], expected["frac_bio"], rtol=0, atol=1e-3)

    c1.var["length"] = c1.var["spike_length"].fillna(1000)
    with_lengths = decompose(c1, kind="reads", procedure="published", bootstrap=0)
    assert_parameters(with_lengths.noise, shared, "ziegenhain_smartseq_c1_length")


@pytest.mark.parametrize("condition", ["C1", "Smart-seq2"])
def test_default_does_not_call_amplification_noise_biological(ziegenhain, condition):
    ratio = {}
    for procedure in ("default", "published"):
        result = decompose(cells_of(ziegenhain, condition), kind="reads", procedure=procedure, bootstrap=0)
        spikes = result.spikes.query("3 < molecules < 300")
        ratio[procedure] = (spikes["variance"] / spikes["expected_variance"]).mean()
    assert ratio["published"] > 1.5
    assert 0.8 < ratio["default"] < 1.25


def test_level_on_held_out_real_spikes(grun, ziegenhain):
    runs = [
        (grun, "umi", "2i"),
        (grun, "umi", "serum"),
        (ziegenhain, "reads", "C1"),
        (ziegenhain, "reads", "Smart-seq2"),
    ]
    p = [held_out_p_values(cells_of(adata, c), kind=kind).dropna() for adata, kind, c in runs]
    assert all(
        len(values) > 40 and (values < 0.05).sum() <= stats.binom.ppf(0.95, len(values), 0.05) for values in p
    )
    assert (pd.concat(p) < 0.05).mean() <= 0.06
    assert (pd.concat(p) < 0.001).mean() <= 0.01
    assert 0.4 < pd.concat(p).median() < 0.6


def test_eight_spikes_give_a_fit_and_a_caution(shared):
    data = spike_in.deng(table=shared / "mirror" / "deng_blastocyst.rda")
    assert data["alleles"].shape == (122, 22958)
    assert data["alleles"].var_names.is_unique
    assert data["spikes"].shape == (26, 8)
    adata = data["spikes"].copy()
    adata.var.loc["RNA_SPIKE_4", "molecules"] = np.nan  # one of an equal pair stands in for a gene
    result = decompose(adata, kind="reads")
    assert any("poorly determined" in note for note in result.notes)
    assert result.genes.loc["RNA_SPIKE_4", "p_value"] > 0.05


def test_reinius_snps_have_genes_and_split_cells_come_in_pairs(shared):
    adata = spike_in.reinius(table=shared / "mirror" / "reinius_snps.rda")
    assert adata.shape == (336, 3313)
    assert adata.var.loc["chr7:52824521", "gene"] == "0610005C13Rik"
    assert set(adata.obs.query("split != ''")["split"].value_counts()) == {2}


def test_geo_layout_gives_the_same_cells(grun, shared, tmp_path):
    cells = grun.to_df().loc[:, lambda table: table.sum() > 0]
    more = pd.DataFrame(grun.obsm["more_genes"], grun.obs_names, grun.uns["more_genes"])
    cells["Pou5f1"] = more["Pou5f1"].fillna(0)
    cells["NA"] = cells.loc[:, ~cells.columns.str.startswith("ERCC")].sum(axis=1) * 0.151
    pools = (cells / 2).rename(index=lambda name: name.replace("SC_", "RNA_"))
    path = tmp_path / "GSE54695_data_transcript_counts.txt.gz"
    table = pd.concat([cells[:80], pools[:80], cells[80:], pools[80:]]).T
    table.to_csv(path, sep="\t", index_label="GENENAME", compression={"method": "gzip", "compresslevel": 1})

    files = {"table": path, "ercc": shared / "mirror" / "ercc_concentrations.txt", "microlitres": 6e-7}
    loaded, controls = spike_in.grun_geo(**files), spike_in.grun_geo(**files, controls=True)
    pd.testing.assert_frame_equal(loaded.obs, grun.obs)
    pd.testing.assert_series_equal(loaded.var["molecules"].dropna(), grun.var["molecules"].dropna())
    assert "NA" in loaded.var_names
    np.testing.assert_allclose(controls.X, loaded.X / 2)
