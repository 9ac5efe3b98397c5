from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest

from analysis import io
from analysis.errors import InputError
from analysis.kinetics import fit
from analysis.kinetics.comparison import compare
from analysis.kinetics.groups import fit_groups, random_halves
from analysis.kinetics.landscapes import match_sampling, resample_optimum
from analysis.kinetics.simulate import draw_genes, simulate_dataset

AT = (-5.5, -0.6)
THETA = ["log10_b", "log10_beta", "log10_gamma"]
GENES = draw_genes(80).assign(length=8e4)
GENES.loc[GENES.index[:15], THETA] = 0.9, 0.1, 0.3
CAUSES = {
    "size": (1, 0, 0),
    "frequency": (0, -1, -1),
    "both": (1, 1, 1),
    "splicing": (0, 1, 0),
    "degradation": (0, 0, 1),
}
PLANTED = {cause: GENES.index[3 * i : 3 * i + 3] for i, cause in enumerate(CAUSES)}


@pytest.fixture(scope="module")
def cells():
    """Types A and B in three libraries. In B three genes change threefold by each cause."""
    changed = GENES.copy()
    for cause, direction in CAUSES.items():
        changed.loc[PLANTED[cause], THETA] += np.log10(3) * np.array(direction)
    rng, parts = np.random.default_rng(0), []
    for library in "xyz":
        for name, genes in (("A", GENES), ("B", changed)):
            parts.append(simulate_dataset(genes, 800, at=AT, rng=rng))
            parts[-1].obs = parts[-1].obs.assign(type=name, library=library, animal=name + library)
    return anndata.concat(parts, index_unique="/", merge="first")


def grouped(adata, **options):
    return fit_groups(adata, **{"group_by": "type", "at": AT, "progress": False, **options})


@pytest.fixture(scope="module")
def groups(cells):
    return grouped(cells, replicate="library")


@pytest.mark.parametrize(
    ("replicate", "method"), [("library", "paired"), ("animal", "unpaired"), (None, "likelihood ratio")]
)
def test_every_design_finds_the_planted_changes(cells, replicate, method):
    result = compare(grouped(cells, replicate=replicate))
    genes = result.genes
    assert (result.first, result.second, result.method) == ("A", "B", method)
    assert list(genes.index) == list(GENES.index)
    assert set(GENES.index[:15]) <= set(result.changed.index)
    assert len(result.changed) <= 17
    folds = {"both": {"size": 1, "frequency": -1}} | {
        cause: {cause: 1} for cause in CAUSES if cause != "both"
    }
    covered = []
    for cause, names in PLANTED.items():
        assert genes.loc[names, "change"].mode()[0] == cause
        for name in {"size", "frequency", *folds[cause]}:
            truth, column = np.log2(3) * folds[cause].get(name, 0), f"log2_fold_{name}"
            assert genes.loc[names, column].mean() == pytest.approx(truth, abs=0.3)
            covered += list((genes[f"{column}_low"].le(truth) & genes[f"{column}_high"].ge(truth))[names])
    assert np.mean(covered) > 0.8
    assert list(genes["constant_mean"][:15]) == [False] * 6 + [True] * 6 + [False] * 3
    assert (genes["p_value_cells"] <= genes["p_value"] * 1.5).mean() > 0.8


def test_swapping_the_groups_flips_the_signs(groups):
    forward, backward = compare(groups), compare(groups, "B")
    np.testing.assert_allclose(forward.tests["log2_fold"], -backward.tests["log2_fold"], atol=1e-6)
    np.testing.assert_allclose(forward.genes["p_value"], backward.genes["p_value"], rtol=1e-4)


def test_the_published_rule_calls_only_large_and_extreme_changes(groups):
    tests = compare(groups, procedure="published").tests
    called = tests[tests["called"]]
    assert 0 < len(called) < compare(groups).tests["called"].sum()
    assert set(called.index) <= set(GENES.index[:15])


def test_results_survive_storage(groups, tmp_path):
    io.save((groups, compare(groups)), tmp_path)
    stored, result = io.load(tmp_path)
    pd.testing.assert_frame_equal(compare(stored).genes, result.genes)
    assert len(stored.genes) == 6 * len(GENES)


def test_groups_share_the_pooled_point_and_small_or_unlabelled_ones_are_left_out(cells):
    adata = cells[:1600, 15:46].copy()
    adata.obs["type"] = ["rare"] * 10 + [None, " "] * 20 + [1] * 750 + [" 2"] * 800
    result = grouped(adata, at=None, landscape=False)
    assert result.cells.to_numpy().tolist() == [
        ["1", "all", 750, "ok"],
        ["2", "all", 800, "ok"],
        ["rare", "all", 10, "too_few_cells"],
    ]
    assert result.pooled.histograms.n_cells == 1560
    assert {fits["all"].sampling.point for fits in result.fits.values()} == {result.pooled.sampling.point}


def test_size_factors_come_from_all_cells_so_depth_is_no_change():
    genes = draw_genes(2100)
    parts = {
        name: simulate_dataset(genes, 300, at=np.add(AT, depth), rng=i)
        for i, (name, depth) in enumerate([("A", -0.15), ("B", 0.15)])
    }
    adata = anndata.concat(parts, label="type", index_unique="/", merge="first")
    shifts = []
    for sizes in ("auto", None):
        a, b = (
            fits["all"].retained
            for fits in grouped(adata, genes=genes.index[:80], size_factors=sizes).fits.values()
        )
        shifts.append((b["log10_b"] - a["log10_b"]).median())
    assert abs(shifts[0]) < 0.06 and shifts[1] > 0.25


def test_impossible_requests_name_the_cause(cells, groups):
    with pytest.raises(InputError, match=r"no column 'kind'.*type"):
        grouped(cells, group_by="kind")
    with pytest.raises(InputError, match="no group of 'true_size'"):
        grouped(cells, group_by="true_size", min_cells=10_000)
    with pytest.raises(InputError, match="no group 'C'"):
        compare(groups, "A", "C")
    with pytest.raises(InputError, match="two different groups"):
        compare(replace(groups, fits={**groups.fits, "C": groups.fits["A"]}), "A")
    with pytest.raises(InputError, match="'B' has 1"):
        compare(replace(groups, fits={**groups.fits, "B": {"x": groups.fits["B"]["x"]}}))


def test_random_halves_are_even_within_strata(cells):
    halves = random_halves(cells.obs[["type", "library"]])
    assert (pd.crosstab(cells.obs["animal"].to_numpy(), halves) == 400).all(axis=None)
    assert (halves != random_halves(cells.obs[["type", "library"]], rng=1)).mean() > 0.4


def test_matching_and_resampling_find_the_true_sampling_point():
    options = {"procedure": "published", "progress": False}
    deep = fit(simulate_dataset(GENES, 3000, at=AT), at=AT, **options)
    shallow = simulate_dataset(GENES, 3000, at=(-5.8, -0.9), rng=1)
    scan = fit(shallow, grid=(5, 5), limits=((-6.4, -5.2), (-1.5, -0.3)), **options)
    assert match_sampling(scan, deep) == pytest.approx((-5.8, -0.9))
    assert (resample_optimum(scan, scan.scan.votes.sum(), draws=5) == scan.sampling.point).all(axis=None)
    assert (resample_optimum(scan).std() < resample_optimum(scan, 2).std()).all()
    with pytest.raises(InputError, match="landscape"):
        resample_optimum(deep)


def test_halves_of_one_real_cell_type_give_no_calls(shared):
    libraries = {
        name: io.read_counts(shared / f"mirror/allen_{name}_glutamatergic.loom")
        for name in ("B08", "C01", "F08", "H12")
    }
    adata = anndata.concat({k: v[::3] for k, v in libraries.items()}, label="library", index_unique="/")
    adata.obs["half"] = random_halves(adata.obs[["library"]])
    tests = compare(grouped(adata, group_by="half", replicate="library", noise="none", at=None)).tests
    assert len(tests) > 100
    assert not tests["called"].any()
    assert (tests["p_value"] < 0.05).mean() < 0.1


@pytest.mark.parametrize("model", ["constitutive", "extrinsic"])
def test_models_without_bursts_have_no_size_to_compare(cells, model):
    genes = compare(grouped(cells[::4], replicate="library", model=model)).genes
    assert genes["log2_fold_size"].isna().all()
    assert not genes["change"].isin(["size", "both"]).any()


@pytest.mark.parametrize("procedure", ["default", "published"])
def test_genes_that_cannot_be_tested_keep_their_reason(groups, procedure):
    fits = {
        group: {name: replace(one, genes=one.genes.assign(status="poor_fit")) for name, one in own.items()}
        for group, own in groups.fits.items()
    }
    result = compare(replace(groups, fits=fits), procedure=procedure)
    assert result.changed.empty
    assert list(result.genes["status"]) == ["poor_fit"] * len(GENES)
    assert set(result.genes["change"]) == {"not_tested"}


def test_a_rejected_fit_gives_no_call(cells):
    groups = grouped(cells)
    fit_b, gene = groups.fits["B"]["all"], GENES.index[0]
    rejected = fit_b.genes.assign(status=fit_b.genes["status"].mask(fit_b.genes.index == gene, "poor_fit"))
    row = compare(
        replace(groups, fits={**groups.fits, "B": {"all": replace(fit_b, genes=rejected)}})
    ).genes.loc[gene]
    assert row[["change", "status", "status_A", "status_B"]].tolist() == [
        "not_tested",
        "poor_fit",
        "ok",
        "poor_fit",
    ]
    assert np.isnan(row["p_value"])


def test_a_silent_gene_is_tested_but_two_molecules_give_no_burst_size(cells):
    adata = cells[:1600].copy()
    for name in ("unspliced", "spliced"):
        counts = adata.layers[name].toarray()
        counts[800:, 20:22], counts[800, 21] = 0, 1
        adata.layers[name] = counts
    genes = compare(grouped(adata)).genes.iloc[20:22]
    assert list(genes["change"]) == ["unresolved"] * 2
    assert genes["log2_fold_size"].isna().all()
    assert (genes["log2_fold_mean_high"] < -3).all()


def test_the_extrinsic_model_reports_its_shape():
    genes = draw_genes(40, model="extrinsic").assign(length=8e4)
    changed = genes.copy()
    changed.loc[genes.index[:3], "log10_shape"] += np.log10(3)
    parts = {
        name: simulate_dataset(table, 2000, model="extrinsic", at=AT, rng=i)
        for i, (name, table) in enumerate([("A", genes), ("B", changed)])
    }
    adata = anndata.concat(parts, label="type", index_unique="/", merge="first")
    found = compare(grouped(adata, model="extrinsic")).genes.iloc[:3]
    assert found["change"].mode()[0] == "shape"
    assert found["log2_fold_shape"].median() == pytest.approx(np.log2(3), abs=0.3)
