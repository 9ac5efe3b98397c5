"""The reports of `decompose` and `ase`, on real cells."""

import pandas as pd
import pytest

from analysis.datasets import spike_in
from tests.browser.reader import faults_at_all_sizes, look_up, number, open_report, rows, run

N_CELLS = 75  # of Smart-seq2


def ziegenhain_files(shared, protocol):
    parts = ("genes", "spikes", "spike_info")
    return {part: shared / "mirror" / f"ziegenhain_{protocol}_{part}.rda" for part in parts}


def write_counts(adata, folder):
    """The spike-ins and every fifth gene, as the two tables that the commands take."""
    molecules = adata.var["molecules"].dropna()
    adata.to_df().T.loc[molecules.index.union(adata.var_names[::5])].to_csv(folder / "counts.csv")
    molecules.rename_axis("id").to_csv(folder / "spikes.csv")
    return folder / "counts.csv", "--spikes", folder / "spikes.csv"


@pytest.fixture(scope="module")
def smartseq(shared):
    adata = spike_in.ziegenhain(**ziegenhain_files(shared, "smartseq"))
    return adata[adata.obs["condition"] == "Smart-seq2"].copy()


@pytest.fixture(scope="module")
def snps(shared, smartseq, tmp_path_factory):
    """Reinius's SNPs. Their cells have no spike-ins, so they take the names of Smart-seq2 cells that do."""
    folder = tmp_path_factory.mktemp("snps")
    alleles = spike_in.reinius(table=shared / "mirror" / "reinius_snps.rda")
    alleles = alleles[alleles.obs["cell_type"] == "MAF"][:N_CELLS, :800].copy()
    alleles.obs_names = smartseq.obs_names
    for layer in ("allele_a", "allele_b"):
        alleles.to_df(layer).T.to_csv(folder / f"{layer}.csv")
    alleles.var[["gene"]].rename_axis("snp").to_csv(folder / "snps.csv")
    return (
        folder / "allele_a.csv",
        folder / "allele_b.csv",
        "--features",
        folder / "snps.csv",
        "--kind",
        "reads",
    )


def test_a_decomposition_shows_each_gene_as_its_table_has_it(open_page, smartseq, tmp_path):
    folder = run("decompose", *write_counts(smartseq, tmp_path), "--kind", "reads", out=tmp_path / "out")
    page, table = open_report(open_page, folder), pd.read_csv(folder / "genes.csv", index_col=0)
    gene = table["biological_cv"].idxmax()
    (row,) = look_up(page, gene)
    assert number(row["biological cv"]) == pytest.approx(table["biological_cv"][gene], rel=0.006)
    assert page.locator(".js-plotly-plot").count() >= 1
    assert faults_at_all_sizes(page) == {}


def test_spike_ins_that_vary_more_than_genes_show_in_the_verdict(open_page, shared, tmp_path):
    counts = write_counts(spike_in.scrbseq(**ziegenhain_files(shared, "scrbseq")), tmp_path)
    page = open_report(open_page, run("decompose", *counts, "--kind", "umi", out=tmp_path / "out"))
    assert "spike-in" in " ".join(page.locator(".checks :is(.failed, .caution)").all_text_contents()).lower()
    assert faults_at_all_sizes(page) == {}


def test_snps_are_looked_up_by_their_gene(open_page, snps, tmp_path):
    page = open_report(open_page, run("ase", *snps, out=tmp_path))
    genes = pd.read_csv(tmp_path / "genes.csv", index_col=0)
    gene = genes["p_value"].idxmin()
    assert look_up(page, gene)
    assert page.inner_text(".card h3").strip() == gene
    assert page.locator(".js-plotly-plot").count() >= 1
    results = page.locator("section.table", has=page.get_by_label("Only the")).first
    results.get_by_label("Only the").check()
    assert {row["gene"] for row in rows(results)} <= set(genes.index[genes["called"]])
    assert faults_at_all_sizes(page) == {}


def test_a_failed_spike_in_check_is_the_first_thing_on_the_page(open_page, snps, smartseq, tmp_path):
    spikes = "--spike-counts", *write_counts(smartseq, tmp_path)
    page = open_report(
        open_page, run("ase", *snps, *spikes, "--procedure", "published", out=tmp_path / "out")
    )
    assert page.inner_text(".verdict h2").startswith("Do not rely")
    assert "pairs of spike-ins" in " ".join(page.locator(".checks .failed").all_text_contents())
    assert faults_at_all_sizes(page) == {}
