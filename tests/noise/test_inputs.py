"""What users bring to `decompose`, sound or not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import sparse

from analysis import io
from analysis.datasets.spike_in_demo import uniform_study
from analysis.errors import InputError
from analysis.noise import TECHNICAL_TERMS, decompose
from analysis.plots import noise as panels


@pytest.mark.parametrize("kind", ["umi", "reads"])
@pytest.mark.parametrize(
    "stored",
    [sparse.csr_matrix, sparse.csc_array, lambda x: x.astype(np.float32), lambda x: x.astype(np.uint16)],
)
def test_storage_does_not_matter_and_input_is_left_alone(kind, stored):
    adata = uniform_study(kind, cv=0.5, genes=80)
    expected = decompose(adata, kind=kind, bootstrap=20).genes
    original, adata.X = adata.X, stored(adata.X)
    pd.testing.assert_frame_equal(decompose(adata, kind=kind, bootstrap=20).genes, expected, rtol=1e-4)
    np.testing.assert_array_equal(adata.to_df(), original)


@settings(max_examples=12)
@given(
    st.integers(0, 10_000),
    st.sampled_from(["umi", "reads"]),
    st.integers(5, 40),
    st.sampled_from([0, 0.3, 3]),
)
def test_every_gene_has_a_coherent_row(seed, kind, cells, cv):
    adata = uniform_study(kind, cells=cells, genes=100, cv=cv, lowest=0.01, seed=seed)
    genes = decompose(adata, kind=kind, bootstrap=20).genes
    assert genes.index.tolist() == adata.var_names[:100].tolist()
    assert (genes["status"] == "ok").tolist() == adata.X[:, :100].any(axis=0).tolist()
    genes = genes.query("status == 'ok'")
    assert genes.notna().all(axis=None)
    assert genes[["biological_fraction", "p_value", "q_value"]].stack().between(0, 1).all()
    for name in ("biological_cv", "biological_fraction"):
        assert genes[name].between(genes[f"{name}_low"] - 1e-9, genes[f"{name}_high"] + 1e-9).all()
    varying = genes.query("biological > 0")
    np.testing.assert_allclose(varying[[*TECHNICAL_TERMS, "biological"]].sum(axis=1), varying["variance"])


def test_a_genes_result_does_not_depend_on_the_others():
    adata = uniform_study(cv=0.5)
    whole = decompose(adata, kind="umi").genes.drop(columns="q_value")
    part = decompose(adata[:, 250:][:, ::-1], kind="umi").genes
    pd.testing.assert_frame_equal(part[whole.columns], whole.loc[part.index], rtol=1e-4)


@pytest.mark.parametrize("kind", ["umi", "reads"])
def test_empty_wells_are_left_out_and_reported(kind):
    adata = uniform_study(kind, cv=0.5)
    expected = decompose(adata[3:], kind=kind).genes
    adata.X[0], adata.X[1, :300], adata.X[2, 300:] = 0, 0, 0
    result = decompose(adata, kind=kind)
    pd.testing.assert_frame_equal(result.genes, expected)
    assert result.cells["status"].tolist()[:4] == [
        "no spike-in counts",
        "no gene counts",
        "no spike-in counts",
        "ok",
    ]
    assert sum("left out" in note for note in result.notes) == 2


@pytest.mark.parametrize("kind", ["umi", "reads"])
def test_one_gene_that_is_off_in_half_of_the_cells(kind):
    adata = uniform_study(kind, cells=200, genes=1, lowest=2999)
    adata.X[::2, 0] = 0
    result = decompose(adata, kind=kind)
    assert (result.cells["status"] == "ok").all()
    assert result.genes["biological_cv"].item() == pytest.approx(1, abs=0.1)


def test_reads_where_no_gene_or_spike_is_seen_in_every_cell():
    adata = uniform_study("reads", cells=400, genes=3000, cv=0.5, lowest=30)
    adata.X = sparse.csr_matrix(np.random.default_rng(0).binomial(adata.X, 0.0005))
    assert adata.X.getnnz(axis=0).max() < 400
    genes = decompose(adata, kind="reads", bootstrap=0).genes[adata.var["truth"][:3000] > 1500]
    assert genes["biological_cv"].median() == pytest.approx(0.5, abs=0.1)


def test_lengths_scale_reads_only_when_spikes_and_genes_have_them():
    adata = uniform_study("reads", cv=0.5, lowest=30)
    plain = decompose(adata, kind="reads", bootstrap=0).genes
    adata.var["length"] = np.r_[np.nan, np.full(299, 2000.0), np.full(92, 1000.0)]
    genes = decompose(adata, kind="reads").genes
    assert genes["status"].tolist() == ["no length"] + ["ok"] * 299
    np.testing.assert_allclose(genes["molecules"][1:], plain["molecules"][1:] / 2)

    adata.var.loc[adata.var["molecules"].notna(), "length"] = np.nan
    result = decompose(adata, kind="reads", bootstrap=0)
    pd.testing.assert_frame_equal(result.genes, plain)
    assert any("Lengths are not used" in note for note in result.notes)


def test_one_huge_count_stays_in_its_own_gene():
    adata = uniform_study(cv=0.5, lowest=30)
    expected = decompose(adata, kind="umi").genes["biological_cv"]
    adata.X[0, 0] = 10**9
    genes = decompose(adata, kind="umi").genes
    assert genes["p_value"].iloc[0] < 1e-6
    pd.testing.assert_series_equal(genes["biological_cv"][1:], expected[1:])


def with_inputs(adata, change):
    adata.var.loc[adata.var_names[300:], "molecules"] = change(adata.var["molecules"].to_numpy()[300:].copy())
    return adata


def with_counts(adata, where, value):
    adata.X = adata.X.astype(float)
    adata.X[where] = value
    return adata


@pytest.mark.parametrize("kind", ["umi", "reads"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a: a[:, 300:], "every feature is a spike-in"),
        (lambda a: a[:3], "3 cells have counts"),
        (lambda a: a[:0], "no counts"),
        (lambda a: a[:, :304], "4 of 4 are detected"),
        (lambda a: a[:, :312], "less than a tenfold range"),
        (lambda a: with_counts(a, np.s_[:, 300:], 0), "0 of 92 are detected"),
        (lambda a: with_inputs(a, np.random.default_rng(0).permutation), "do not rise with their input"),
        (lambda a: with_inputs(a, np.negative), "not negative"),
        (lambda a: with_counts(a, (0, 0), -1), "negative, infinite or missing"),
        (lambda a: with_counts(a, (0, 0), np.nan), "negative, infinite or missing"),
    ],
)
def test_unusable_data_is_refused_with_the_cause(kind, spoil, message):
    with pytest.raises(InputError, match=message):
        decompose(spoil(uniform_study(kind)), kind=kind)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "tpm"}, "'umi' or 'reads'"),
        ({"procedure": "paper"}, "'default' or 'published'"),
        ({"batch": "plate"}, "no cell column 'plate'"),
        ({"batch": "lane"}, "1 cells have no label"),
        ({"bootstrap": 10**9}, "bootstrap must be"),
    ],
)
def test_bad_settings_are_refused(options, message):
    adata = uniform_study()
    adata.obs["lane"] = [None] + ["a"] * 53
    with pytest.raises(InputError, match=message):
        decompose(adata, **{"kind": "umi"} | options)


def test_results_reload(tmp_path):
    adata = uniform_study(cv=0.5)
    adata.obs["batch"] = np.arange(54) % 2
    result = decompose(adata, kind="umi")
    io.save(result, tmp_path)
    loaded = io.load(tmp_path)
    assert (loaded.noise, loaded.notes) == (result.noise, result.notes)
    for table in ("genes", "spikes", "cells", "batches"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(result, table))


@pytest.mark.parametrize("detected", [0, 1, 300])
def test_report_panels_draw_however_few_genes_are_detected(detected):
    result = decompose(
        with_counts(uniform_study(lowest=30), np.s_[:, detected:300], 0), kind="umi", bootstrap=0
    )
    names = (
        "spike_response",
        "detection",
        "technical_fit",
        "fraction_by_expression",
        "variance_terms",
        "cell_yields",
    )
    figure = Figure()
    for ax, name in zip(figure.subplots(2, 3).flat, names, strict=True):
        getattr(panels, name)(ax, result)
        assert ax.has_data() or ax.texts
    figure.draw_without_rendering()
