"""Cells of unequal size and unspliced share. benchmarks/real_cells.py has the figures on real cells."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import kinetics
from analysis.kinetics.counts.strata import stratify
from analysis.kinetics.simulate import draw_genes, simulate_dataset
from tests.kinetics.cells import thinned

TRUTH = (-5.8, -0.75)
QUIET = {"progress": False, "landscape": False}


@pytest.mark.parametrize(("size_cv", "share_sd"), [(0, 0), (0.3, 0), (0.3, 0.3)])
def test_the_counts_decide_what_is_allowed_for(size_cv, share_sd, caplog):
    caplog.set_level("INFO")
    adata = simulate_dataset(40, 1000, size_cv=size_cv, share_sd=share_sd, rng=1)
    settings = kinetics.fit(adata, at=TRUTH, genes=adata.var_names[:2], **QUIET).settings
    assert (settings.size_factors, settings.unspliced_share) == (size_cv > 0, share_sd > 0)
    assert ("taken as equal" in caplog.text) == (size_cv == 0)
    assert (kinetics.size_factors(adata) is None) == (size_cv == 0)


def test_a_handful_of_genes_is_no_measure_of_size():
    assert kinetics.size_factors(simulate_dataset(10, 1000, size_cv=0.5)) is None


def test_burst_sizes_are_recovered_in_a_panel():
    adata = simulate_dataset(150, 1500, size_cv=0.4, share_sd=0.3, rng=5)
    errors = {
        factors: (kinetics.fit(adata, size_factors=factors, **QUIET).genes["log10_b"] - adata.var["log10_b"])
        for factors in ("auto", None)
    }
    assert errors["auto"].abs().median() < 0.05 < errors[None].abs().median()


def test_a_gene_that_holds_most_counts_neither_sets_the_factors_nor_loses_its_bursts():
    genes = draw_genes(40, rng=3)
    genes.iloc[0] = 2e4, 2.6, 0.8, -0.1
    adata = simulate_dataset(genes, 600, size_cv=0.3, rng=3)
    assert adata.layers["spliced"][:, 0].sum() > 0.6 * adata.layers["spliced"].sum()
    without = kinetics.size_factors(adata[:, 1:].copy())
    assert np.corrcoef(kinetics.size_factors(adata), without)[0, 1] > 0.97
    table = kinetics.fit(adata, at=TRUTH, genes=genes.index[:1], **QUIET).genes
    assert table["log10_b"].iloc[0] == pytest.approx(2.6, abs=0.1)


@pytest.mark.parametrize("size_cv", [0, 0.3])
def test_depth_is_removed_from_a_group_and_a_change_in_many_genes_is_not(size_cv):
    genes = draw_genes(80, rng=4)
    changed = np.arange(80) < 30
    second = genes.assign(log10_b=genes["log10_b"] + 0.6 * changed)
    parts = {
        "a": simulate_dataset(genes, 800, size_cv=size_cv, rng=1),
        "b": thinned(simulate_dataset(second, 800, size_cv=size_cv, rng=2), 0.4, 0.7),
    }
    adata = anndata.concat(parts, label="type", index_unique="-", merge="first")
    fits = kinetics.fit_groups(adata, group_by="type", at=(-5.95, -0.82), **QUIET).fits
    a, b = fits["a"]["all"], fits["b"]["all"]
    depth = [np.average(one.histograms.sizes, axis=0, weights=one.histograms.cells) for one in (a, b)]
    assert depth[1] / depth[0] == pytest.approx([0.4, 0.7], rel=0.05)
    folds = (b.genes["log10_b"] - a.genes["log10_b"]).reindex(genes.index)
    assert folds[~changed].median() == pytest.approx(0, abs=0.05)
    assert folds[changed].median() == pytest.approx(0.6, abs=0.06)


def test_the_factors_of_the_whole_serve_a_few_genes():
    adata = simulate_dataset(40, 500, size_cv=0.4, share_sd=0.4, rng=1)
    whole = kinetics.fit(adata, at=TRUTH, genes=adata.var_names[:3], **QUIET)
    factors = kinetics.cell_factors(adata).iloc[::-1, ::-1]
    few = kinetics.fit(adata[:, :3].copy(), at=TRUTH, size_factors=factors, **QUIET)
    pd.testing.assert_frame_equal(few.genes, whole.genes[:3])


@given(st.integers(1, 400), st.floats(0, 0.8), st.floats(0, 0.5))
def test_strata_keep_the_mean_and_ignore_the_order_of_cells(n_cells, size, share):
    rng = np.random.default_rng(0)
    factors = rng.lognormal(0, size, (n_cells, 1)) * rng.lognormal(0, share, (n_cells, 2))
    strata, backwards = stratify(factors), stratify(factors[::-1])
    assert len(strata.sizes) <= 16
    assert strata.sizes[strata.of_cell].mean(axis=0) == pytest.approx(factors.mean(axis=0))
    assert backwards.sizes[backwards.of_cell][::-1] == pytest.approx(strata.sizes[strata.of_cell], abs=1e-4)
