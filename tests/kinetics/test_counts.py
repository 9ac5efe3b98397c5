"""From layers of any kind to histograms, and the counts that are not what they seem."""

from unittest import mock

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from analysis import io, kinetics
from analysis.errors import InputError
from analysis.kinetics.counts import blocks, tally
from analysis.kinetics.counts.ambiguous import place_ambiguous
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.strata import stratify
from tests.kinetics.cells import counts, dense

AT = (-5.8, -0.75)
FORMS = [sparse.csr_matrix, sparse.csc_matrix, np.asarray, lambda layer: layer.astype(np.float16)]


def fit(adata, **options):
    return kinetics.fit(adata, **{"progress": False, "at": AT} | options)


@pytest.fixture(scope="module")
def study():
    return kinetics.simulate_dataset(40, 800, size_cv=0.3, rng=2)


@given(
    arrays(int, (2, 25, 3), elements=st.sampled_from([0, 0, 1, 2, 3, 40, 900])),
    arrays(float, (25, 2), elements=st.floats(0, 3)),
    st.sampled_from(FORMS),
    st.sampled_from([10, 1000]),
)
def test_histograms_hold_every_cell_in_its_stratum(layers, factors, form, block):
    kept, parts = np.arange(25) % 5 > 0, [np.arange(0, 20, 2), np.arange(1, 12, 2)]
    samples = [(rows, stratify(factors[kept][rows])) for rows in parts]
    with mock.patch.object(blocks, "_BLOCK_VALUES", block), mock.patch.object(tally, "_FEWEST_TO_MERGE", 0):
        found = tally.tally(Counts.of(counts(*layers, form)).subset(kept), np.array([2, 0]), samples)
    for histograms, (rows, strata) in zip(found, samples, strict=True):
        assert histograms.cells @ histograms.sizes == pytest.approx(factors[kept][rows].sum(axis=0), abs=0.02)
        pieces = iter(np.split(histograms.states, histograms.offsets[1:-1]))
        for gene in (2, 0):
            for k in range(len(strata.sizes)):
                pairs = layers[:, kept][:, rows][:, strata.of_cell == k, gene].T
                expected = np.column_stack(np.unique(pairs, axis=0, return_counts=True))
                np.testing.assert_array_equal(next(pieces), expected)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_matrix])
def test_layers_on_disk_give_the_same_fit(study, form, tmp_path, monkeypatch):
    expected = fit(study).genes
    monkeypatch.setattr(blocks, "_BLOCK_VALUES", 5000)
    with h5py.File(tmp_path / "layers.h5", "w") as file:
        for name in ("unspliced", "spliced"):
            anndata.io.write_elem(file, name, form(study.layers[name], dtype=np.float32))
        layers = {name: anndata.io.sparse_dataset(file[name]) for name in file}
        result = fit(anndata.AnnData(obs=study.obs, var=study.var, layers=layers))
    pd.testing.assert_frame_equal(result.genes, expected, atol=1e-5)


def test_cells_without_counts_are_left_out_unless_a_real_cell_could_have_none(study):
    padded = counts(*(np.vstack([layer, 0 * layer]) for layer in dense(study)))
    pd.testing.assert_frame_equal(fit(padded).genes, fit(padded[:800].copy()).genes)
    assert fit(padded, procedure="published").histograms.n_cells == 1600
    weak = np.argsort(sum(dense(study)).sum(axis=0))[:2]
    assert (sum(dense(study))[:, weak].sum(axis=1) == 0).sum() > 100
    assert fit(study[:, weak].copy(), genes=study.var_names[weak]).histograms.n_cells == 800


def test_read_counts_are_named(study, caplog):
    rng = np.random.default_rng(0)

    def reads(copies):
        return counts(*(rng.poisson(rng.gamma(2 * layer, copies / 2)) for layer in dense(study)))

    with pytest.raises(InputError, match="read counts, not UMIs"):
        fit(reads(12), at=None)
    fit(study)
    assert "read counts" not in caplog.text
    fit(reads(3))
    assert "read counts" in caplog.text


def split(study, from_unspliced, from_spliced):
    rng, (u, s) = np.random.default_rng(0), dense(study)
    moved = rng.binomial(u, from_unspliced), rng.binomial(s, from_spliced)
    return counts(u - moved[0], s - moved[1], ambiguous=sum(moved), length=study.var["length"].to_numpy())


@pytest.mark.parametrize(
    ("shares", "place"),
    [((0.4, 0), "unspliced"), ((0, 0.6), "spliced"), ((0.3, 0.3), None), ((0.01, 0.01), "spliced")],
)
def test_ambiguous_counts_go_where_they_came_from(study, shares, place):
    adata = split(study, *shares)
    assert place_ambiguous(*(adata.layers[name] for name in ("unspliced", "spliced", "ambiguous"))) == place
    for source in (adata, io.read_counts(adata)):
        if place is None:
            with pytest.raises(InputError, match="--ambiguous"):
                fit(source)
        else:
            expected = fit(io.read_counts(adata, ambiguous=place)).genes
            pd.testing.assert_frame_equal(fit(source).genes, expected, check_index_type=False)


def test_kb_layers_are_not_given_their_ambiguous_counts_twice(study):
    adata = split(study, 0, 0.6)
    adata.layers["nascent"], adata.layers["mature"] = adata.layers["unspliced"], adata.layers["spliced"]
    adata.layers["spliced"] = study.layers["spliced"]
    for layers in (None, ("unspliced", "spliced")):
        np.testing.assert_array_equal(Counts.of(adata, layers).totals, Counts.of(study).totals)


def test_nuclei_are_fitted_truly(shared):
    adata = io.read_counts(shared / "wild" / "failing" / "nuclei.h5ad")
    errors = fit(adata, at=None, landscape=False).genes["log10_b"] - adata.var["log10_b"]
    assert errors.abs().median() < 0.1
