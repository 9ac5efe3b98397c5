"""Clusters by kinetics, against planted cell types and in one population."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import chi2
from sklearn.metrics import adjusted_rand_score

from analysis import io, kinetics
from analysis.errors import InputError
from analysis.kinetics.assignment import rounds, search
from analysis.kinetics.assignment.cell_states import CellStates
from analysis.kinetics.assignment.held_out import with_sizes_of
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.strata import stratify
from analysis.kinetics.counts.tally import tally
from analysis.kinetics.simulate import draw_genes

OPTIONS = {"at": (-5.8, -0.75), "jobs": 1, "progress": False}
CHANGED = 20  # of 50 genes: bursts are four times as large in half of them, and a quarter in the others


@pytest.fixture(scope="module")
def cells():
    """Two cell types of 500 and 300 cells, whose sizes vary more than their genes do."""
    first = draw_genes(50, rng=1)
    second = first.copy()
    second.loc[first.index[:CHANGED], "log10_b"] += np.resize([0.6, -0.6], CHANGED)
    types = {
        name: kinetics.simulate_dataset(genes, n, size_cv=0.5, rng=n)
        for name, genes, n in (("common", first, 500), ("rare", second, 300))
    }
    adata = anndata.concat(types, label="type", index_unique="_", merge="first")
    adata.obs["sample"] = np.resize(["a", "b"], adata.n_obs)
    return adata


@pytest.fixture(scope="module")
def found(cells):
    return kinetics.cluster(cells, k=2, n_genes=40, **OPTIONS)


def test_planted_types_are_found_and_their_changes_measured(cells, found):
    assigned = found.assignments
    assert adjusted_rand_score(cells.obs["type"], assigned["cluster"]) > 0.9
    assert list(assigned["cluster"].cat.categories) == ["1", "2"]
    assert assigned["cluster"].iloc[:500].mode()[0] == "1"
    assert found.stability > 0.85
    assert not found.is_one_population
    assert found.markers(3).index.isin(cells.var_names[:CHANGED]).all()
    first, second = (found.fits[name]["all"].genes["log10_b"].reindex(cells.var_names) for name in "12")
    assert (np.resize([1, -1], CHANGED) * (second - first)[:CHANGED]).median() == pytest.approx(0.6, abs=0.15)
    called = kinetics.compare(found, jobs=1).genes["q_value"].reindex(cells.var_names) < 0.05
    assert called[:CHANGED].sum() >= 12
    assert called[CHANGED:].sum() <= 2


def test_a_first_guess_that_rests_on_one_gene_is_given_up(cells, monkeypatch):
    detected = sparse.csr_matrix(cells.layers["spliced"]).toarray()[:, CHANGED:] > 0
    guess = detected[:, np.abs(detected.mean(axis=0) - 0.5).argmin()].astype(np.int64)
    monkeypatch.setattr(search, "first_guess", lambda *_: guess)
    found = kinetics.cluster(cells, k=2, **OPTIONS)
    assert adjusted_rand_score(cells.obs["type"], found.assignments["cluster"]) > 0.9


def test_every_gene_of_a_cluster_is_fitted_to_its_number_of_cells(found):
    for name, fits in found.fits.items():
        histograms = fits["all"].histograms
        in_strata = np.add.reduceat(histograms.states[:, 2], histograms.offsets[:-1])
        assert (in_strata.reshape(len(histograms.genes), -1) == histograms.cells).all()
        assert histograms.n_cells == (found.assignments["cluster"] == name).sum()


def test_one_population_gives_no_differences(caplog):
    adata = kinetics.simulate_dataset(80, 1000, size_cv=0.4, rng=0)
    found = kinetics.cluster(adata, k=2, rounds=8, **OPTIONS)
    assert "one population" in caplog.text
    adata.obs["cluster"] = found.assignments["cluster"]
    pooled = kinetics.fit(adata, **OPTIONS).genes["log_likelihood"]
    apart = sum(fits["all"].genes["log_likelihood"] for fits in found.fits.values())
    assert (chi2.sf(2 * (apart - pooled).dropna(), 3) < 0.05).mean() < 0.15  # of 80 genes
    circular = kinetics.compare(kinetics.fit_groups(adata, group_by="cluster", **OPTIONS), jobs=1).genes
    assert (
        (circular["q_value"] < 0.05).sum()
        > (kinetics.compare(found, jobs=1).genes["q_value"] < 0.05).sum()
        == 0
    )


def test_a_start_from_flawed_labels_replicates_and_odd_cells(cells):
    adata = cells.copy()
    adata.obs["guess"] = adata.obs["type"].mask(np.arange(800) % 3 == 0)
    adata.obs.loc[adata.obs_names[1:100:3], "guess"] = "rare"
    for name in ("unspliced", "spliced"):
        counts = sparse.csr_matrix(adata.layers[name]).toarray()
        counts[0], counts[5:10] = 0, counts[5:10, ::-1]  # a blank cell, and five with the wrong genes
        adata.layers[name] = counts
    found = kinetics.cluster(adata, start="guess", replicate="sample", **OPTIONS)
    assigned = found.assignments
    assert (assigned["cluster"].astype(object) == adata.obs["type"].astype(object)).mean() > 0.97
    assert assigned.iloc[0].isna().all()
    assert assigned["misfit"][5:10].median() > assigned["misfit"][10:].quantile(0.99)
    assert {name: list(fits) for name, fits in found.fits.items()} == {
        "common": ["a", "b"],
        "rare": ["a", "b"],
    }


def test_counts_on_disk_give_the_same_clusters(cells, tmp_path):
    layers = {name: sparse.csr_matrix(cells.layers[name][:, :15]) for name in ("unspliced", "spliced")}
    anndata.AnnData(obs=cells.obs, var=cells.var[:15], layers=layers).write_h5ad(tmp_path / "a.h5ad")
    in_memory, on_disk = (
        kinetics.cluster(io.read_counts(tmp_path / "a.h5ad", backed=backed), k=2, rounds=2, **OPTIONS)
        for backed in (False, True)
    )
    pd.testing.assert_frame_equal(on_disk.assignments, in_memory.assignments)


def test_a_run_resumes_from_its_checkpoint(cells, tmp_path, monkeypatch):
    options = {"k": 2, "genes": cells.var_names[:15], "rounds": 2, **OPTIONS}
    first = kinetics.cluster(cells, checkpoint=io.Checkpoint(tmp_path), **options)
    monkeypatch.setattr(rounds, "rough_tops", None)
    again = kinetics.cluster(cells, checkpoint=io.Checkpoint(tmp_path), **options)
    pd.testing.assert_frame_equal(again.assignments, first.assignments)
    with pytest.raises(TypeError, match="not callable"):
        kinetics.cluster(cells[1:].copy(), checkpoint=io.Checkpoint(tmp_path), **options)


def test_clusters_are_stored_and_go_into_an_anndata(cells, found, tmp_path):
    io.save(found, tmp_path)
    adata = cells[::-2].copy()
    io.annotate(adata, io.load(tmp_path))
    adata.write_h5ad(tmp_path / "a.h5ad")
    adata = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert list(adata.obs["scnoise_cluster"]) == list(found.assignments["cluster"][::-2])
    np.testing.assert_array_equal(adata.obs["scnoise_misfit"], found.assignments["misfit"][::-2])
    expected = found.fits["2"]["all"].genes["log10_b"].reindex(adata.var_names)
    np.testing.assert_array_equal(adata.varm["scnoise_2"]["log10_b"], expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give the number of clusters"),
        ({"k": 1}, "between 2 and"),
        ({"k": 20}, "too few for 20 clusters"),
        ({"k": 3, "start": "type"}, "make 2 clusters, not 3"),
        ({"k": 2, "n_genes": 5}, "at least 10 genes"),
    ],
)
def test_what_cannot_be_clustered(cells, options, cause):
    with pytest.raises(InputError, match=cause):
        kinetics.cluster(cells, **options, **OPTIONS)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_matrix])
def test_sums_over_states_are_sums_over_each_cells_own_counts(form):
    rng = np.random.default_rng(0)
    raw = rng.poisson([[0.2], [3], [40], [1]], (200, 4, 2)).clip(max=50)
    raw[7, 1] = 300
    adata = anndata.AnnData(
        layers={"unspliced": form(raw[..., 0]), "spliced": form(raw[..., 1])}, shape=(200, 4)
    )
    counts, strata = Counts.of(adata), stratify(rng.lognormal(0, 0.5, (200, 2)))
    [pooled] = tally(counts, np.arange(4), [(np.arange(200), strata)])
    states = CellStates.of(counts, pooled, strata.of_cell).of_genes(np.arange(4) < 3)
    raw[7, 1] = 16  # the cap
    np.testing.assert_array_equal(states.counts(np.arange(200)), raw[:, :3])
    np.testing.assert_allclose(
        states.per_cell(states.histograms.states[:, :2] + 1.0), (raw[:, :3] + 1).sum(axis=1)
    )
    np.testing.assert_allclose(states.histograms_of(np.arange(200) < 7).means, raw[:7, :3].mean(axis=0))


@given(st.integers(1, 200), st.integers(2, 6), st.integers(0, 100))
def test_held_out_labels_keep_each_clusters_size_in_each_block(n, k, seed):
    rng = np.random.default_rng(seed)
    scores, labels, blocks = rng.normal(size=(n, k)), rng.integers(k, size=n), rng.integers(3, size=n)
    found = with_sizes_of(labels, scores, blocks)
    assert sorted(zip(blocks, found, strict=True)) == sorted(zip(blocks, labels, strict=True))
    np.testing.assert_array_equal(with_sizes_of(scores.argmax(axis=1), scores, blocks), scores.argmax(axis=1))
