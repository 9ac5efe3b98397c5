"""The reports of the kinetics commands, on real cells."""

import anndata
import pandas as pd
import pytest

from analysis.datasets import genes, kinetics
from tests.browser.reader import faults_at_all_sizes, look_up, number, open_report, rows, run

LIBRARIES = ["B08", "C01", "F08", "H12"]


@pytest.fixture(scope="module")
def lengths(shared):
    table = genes.r_coordinates(workspace=shared / "mirror" / "mouse_genes.rda")
    return lambda _: table


@pytest.fixture(scope="module")
def pancreas(shared, lengths, tmp_path_factory):
    """The fits of ductal and beta cells."""
    folder = tmp_path_factory.mktemp("pancreas")
    adata = kinetics.r_counts(workspace=shared / "mirror" / "pancreas.rda", load=lengths, genes="")
    adata[adata.obs["cell_type"].isin(["Ductal", "Beta"])].copy().write_h5ad(folder / "pancreas.h5ad")
    return run("fit", folder / "pancreas.h5ad", "--group-by", "cell_type", "--grid", 3, 4, out=folder / "fit")


@pytest.fixture(scope="module")
def allen(shared, lengths, tmp_path_factory):
    """A file of two types of neuron from four libraries."""
    mirror, libraries = shared / "mirror", {}
    for name in LIBRARIES:
        adata = kinetics.allen(
            counts=mirror / f"allen_{name}_glutamatergic.loom",
            membership=mirror / "allen_cluster_membership.csv",
            annotation=mirror / "allen_cluster_annotation.csv",
            level="subclass_label",
            library=name,
            load=lengths,
            genes="",
        )
        libraries[name] = adata[adata.obs["cell_type"].isin(["L5 IT", "L6 CT"])][::3]
    path = tmp_path_factory.mktemp("allen") / "allen.h5ad"
    anndata.concat(libraries, label="library", index_unique="-", merge="same").write_h5ad(path)
    return path


def test_any_pancreas_gene_can_be_looked_up(open_page, pancreas):
    page, table = open_report(open_page, pancreas), pd.read_csv(pancreas / "genes.csv", index_col=0)
    gene = table[table["status"] == "ok"].groupby(level=0).size().idxmax()
    shown = look_up(page, gene.lower())
    assert [row["group"] for row in shown] == ["Beta", "Ductal"]
    for row, (_, fit) in zip(shown, table.loc[gene].iterrows(), strict=True):
        assert number(row["burst size"]) == pytest.approx(10 ** fit["log10_b"], rel=0.006)
        assert number(row["burst frequency"]) == pytest.approx(10 ** -fit["log10_gamma"], rel=0.006)
        low = 10 ** (fit["log10_b"] - 1.96 * fit["log10_b_se"])
        assert number(row["burst size"].partition("(")[2]) == pytest.approx(low, rel=0.006)
    assert page.get_by_role("img", name=f"{gene}: Ductal: spliced").count() == 1
    assert faults_at_all_sizes(page) == {}

    assert look_up(page, "Ins2")
    assert page.inner_text(".card h3").strip() == "Ins2"
    silent = table.index[table["status"] == "low_expression"].difference(
        table.dropna(subset="log10_b").index
    )[0]
    assert look_up(page, silent)[0]["status"] == "low_expression"
    assert "low_expression: " in page.inner_text(".card")
    assert str(pancreas.parent) not in (pancreas / "report.html").read_text(encoding="utf-8")


def test_a_model_that_does_not_fit_fails_the_verdict(open_page, allen, tmp_path):
    page = open_report(open_page, run("fit", allen, "--at", -3, 0.2, out=tmp_path))
    assert page.inner_text(".verdict h2").startswith("Do not rely")
    assert page.inner_text(".checks .failed b") == "Fit of the model."
    assert faults_at_all_sizes(page) == {}


def test_a_comparison_with_replicates_marks_what_it_called(open_page, allen, tmp_path):
    options = "--group-by", "cell_type", "--replicate", "library", "--at", -6, -0.9
    folder = run("compare", run("fit", allen, *options, out=tmp_path / "fit"), out=tmp_path / "compare")
    page, table = open_report(open_page, folder), pd.read_csv(folder / "genes.csv", index_col=0)
    called = table[table["q_value"] < 0.05].sort_values("p_value")
    symbols = list(called.get("symbol", called.index))

    results = page.locator("section.table", has=page.get_by_label(f"Only the {len(called)} called")).first
    results.get_by_label("Only the").check()
    assert rows(results) and {row["gene"] for row in rows(results)} <= set(symbols)
    assert look_up(page, symbols[0])
    assert page.locator(".js-plotly-plot").count() >= 4
    assert any(f">{symbols[0]}<" in path.read_text(encoding="utf-8") for path in folder.glob("figures/*.svg"))
    assert faults_at_all_sizes(page) == {}


def test_clusters_are_shown_with_each_genes_counts_in_them(open_page, allen, tmp_path):
    page = open_report(open_page, run("cluster", allen, "--k", 2, "--at", -6, -0.9, out=tmp_path))
    assert len(look_up(page, "Rasgrf1")) == pd.read_csv(tmp_path / "cells.csv")["cluster"].nunique() == 2
    assert page.get_by_role("img", name=": spliced").count() == 2
    assert faults_at_all_sizes(page) == {}
