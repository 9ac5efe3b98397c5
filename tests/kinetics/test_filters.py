import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from analysis.errors import InputError
from analysis.kinetics.filters import cell_totals, filter_cells, gene_filter, knee_threshold, select_genes
from analysis.kinetics.moments import observed_moments
from tests.kinetics.cells import counts


def droplets(populations, n_genes):
    """Barcodes with log-normal totals, from rows of (barcodes, median UMIs, SD of the natural log)."""
    rng = np.random.default_rng(0)
    totals = np.concatenate([rng.poisson(rng.lognormal(np.log(m / 2), sd, n)) for n, m, sd in populations])
    rows = np.repeat(np.arange(len(totals)), totals)
    genes = (n_genes * rng.random(len(rows)) ** 2).astype(int)
    return counts(sparse.coo_matrix((np.ones(len(rows), int), (rows, genes)), (len(totals), n_genes)))


@pytest.mark.parametrize(
    ("cells", "empty", "n_genes"),
    [
        ([(300, 4000, 0.5)], [(40_000, 3, 0.5)], 20_000),
        ([(300, 6000, 0.4)], [(10_000, 80, 0.3), (30_000, 1.5, 0.5)], 20_000),
        ([(300, 15_000, 0.3), (40, 1200, 0.2)], [(10_000, 20, 0.4)], 20_000),
        ([(100, 15_000, 0.3), (300, 1200, 0.2)], [(10_000, 20, 0.4)], 20_000),
        ([(200, 6000, 0.3), (250, 400, 0.3)], [(10_000, 5, 0.4)], 20_000),
        ([(200, 6000, 0.3)], [(6000, 200, 0.2)], 20_000),
        ([(400, 3000, 0.4)], [(200, 10, 0.4)], 20_000),
        ([(300, 300, 0.3)], [(5000, 2, 0.5)], 60),
    ],
)
def test_the_knee_keeps_exactly_the_cells(cells, empty, n_genes):
    kept = filter_cells(droplets(cells + empty, n_genes))
    assert list(kept.obs_names) == [str(i) for i in range(sum(n for n, _, _ in cells))]


@pytest.mark.parametrize(
    ("cells", "n_genes"),
    [
        ([(1000, 3000, 0.9)], 20_000),
        ([(100, 20_000, 0.3), (900, 900, 0.3)], 20_000),
        ([(450, 6000, 0.3), (550, 400, 0.3)], 2500),
        ([(100, 6000, 0.3), (900, 300, 0.3)], 20_000),
        ([(500, 3000, 0.4), (10, 30, 0.4)], 20_000),
        ([(600, 300, 0.4), (1400, 8, 0.5)], 80),
        ([(5000, 2, 1.0)], 5),
        ([(3, 100, 1.0)], 50),
    ],
)
def test_filtered_matrices_and_gene_subsets_stay_whole(cells, n_genes):
    adata = droplets(cells, n_genes)
    assert filter_cells(adata).n_obs == adata.n_obs


def test_a_few_cells_full_of_one_gene_are_not_taken_for_the_only_cells():
    u = np.random.default_rng(0).poisson(0.5, (2000, 100))
    u[:50, 0] = 5000
    assert knee_threshold(counts(u)) is None


def test_droplets_are_dropped_even_without_a_valley():
    ranks = np.arange(1, 30_001)
    totals = (4000 / (1 + (ranks / 300) ** 1.6)).astype(int)
    adata = counts(sparse.coo_matrix((totals, (ranks - 1, ranks % 10_000)), (len(ranks), 10_000)))
    assert 300 < filter_cells(adata).n_obs < 3000


def test_labelled_cells_stay_while_each_library_loses_its_droplets():
    adata = droplets([(100, 2000, 0.3), (100, 60, 0.2), (3000, 60, 0.2)], 10_000)
    adata.obs["type"] = np.repeat(["large", "small", None], [100, 100, 3000])
    assert filter_cells(adata).n_obs == 100
    assert filter_cells(adata, labels="type").n_obs == 200
    adata.obs["sample"] = np.resize(["a", "b"], adata.n_obs)  # a label of every barcode protects none
    assert filter_cells(adata, labels="sample").n_obs == 100

    adata = droplets([(50, 6000, 0.2), (1000, 80, 0.2), (50, 80, 0.1), (1000, 1, 0.2)], 10_000)
    adata.obs["library"] = np.repeat(["deep", "shallow"], 1050)
    assert filter_cells(adata).obs["library"].value_counts().tolist() == [50, 50]


def test_a_given_threshold_is_strict():
    adata = counts(np.array([[1], [2], [3]]))
    assert list(filter_cells(adata, min_umis=4).obs_names) == ["2"]
    with pytest.raises(InputError, match="largest has 6"):
        filter_cells(adata, min_umis=6)


@given(
    arrays(np.int64, (2, 7, 5), elements=st.sampled_from([0, 0, 1, 3, 4, 399, 400])),
    st.sampled_from([sparse.csr_matrix, sparse.csc_matrix, np.asarray]),
)
def test_summaries_equal_the_dense_calculation(layers, form):
    adata = counts(*layers, form=form)
    np.testing.assert_array_equal(cell_totals(adata), layers.sum(axis=(0, 2)))
    largest = layers.max(axis=1)
    np.testing.assert_array_equal(gene_filter(adata), ((largest > 3) & (largest < 400)).all(axis=0))
    table = observed_moments(adata)
    variance = (table["cv2_spliced"] * table["mean_spliced"] ** 2).fillna(0)
    np.testing.assert_allclose(variance, layers[1].var(axis=0), atol=1e-8)


def test_selection_ranks_by_data_sets_passed_after_forced_genes():
    var = {"length": [1, 1, 1, 1, 1, np.nan], "symbol": list("ABCDEF")}
    rows = [[5, 5, 5, 0, 0, 5], [5, 5, 0, 0, 0, 5], [5, 0, 0, 0, 0, 5]]
    datasets = [counts(np.array([row]), **var) for row in rows]
    assert list(select_genes(datasets)) == ["g0", "g1"]
    assert list(select_genes(iter(datasets), 2, ["E", "absent"])) == ["g0", "g4"]
    assert list(select_genes(datasets, 100)) == ["g0", "g1", "g2"]
