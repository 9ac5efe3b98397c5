import numpy as np
import pandas as pd
import pytest

from analysis.datasets import cells, demo, kinetics
from analysis.errors import InputError
from analysis.kinetics.simulate import simulate_dataset
from analysis.replication import Study
from tests.project import ROOT

DESIGN = {"tissue": "t", "types": {"A": 1, "B": 1}, "cells": 1000, "genes": 200}


@pytest.fixture(scope="module")
def library():
    return demo.library(**DESIGN, animal="a", name="one", at=(-5.8, -0.75))


def test_counts_have_the_recorded_means(library):
    truth = library.uns["truth"]
    for label, theta in truth["cell_types"].items():
        group = library[library.obs["cell_type"] == label]
        capture = {"unspliced": 10 ** truth["log10_c_u"] * library.var["length"], "spliced": 10**-0.75}
        for layer, rate in (("unspliced", "log10_beta"), ("spliced", "log10_gamma")):
            counts = group.layers[layer].toarray()
            expected = capture[layer] * 10 ** (theta["log10_b"] - theta[rate])
            seen = (expected * len(counts) > 50).to_numpy()
            z = (counts.mean(0) - expected)[seen] / (counts.std(0)[seen] / np.sqrt(len(counts)))
            assert seen.sum() > 40
            assert abs(z.mean()) < 0.5
            assert 0.7 < z.std() < 1.4


def test_exactly_the_planted_genes_differ_as_their_kind_says(library):
    first, second = library.uns["truth"]["cell_types"].values()
    moved = np.sign((second - first).round(9)).abs().groupby(library.var["planted"]).mean()
    expected = {"constant_mean": [1, 1, 1], "frequency": [0, 1, 1], "none": [0, 0, 0], "size": [1, 0, 0]}
    assert moved.T.to_dict("list") == expected


def test_libraries_share_an_animal_and_animals_differ_a_little(library):
    small = {**DESIGN, "cells": 10, "at": (-6, -1)}
    same, other = (demo.library(**small, animal=animal, name="two").var for animal in "ab")
    pd.testing.assert_frame_equal(same, library.var)
    assert (other["true_log10_b"] - same["true_log10_b"]).std() == pytest.approx(
        2**0.5 * demo.ANIMAL_SD, rel=0.2
    )


@pytest.mark.parametrize("genes", [200, 2400])
def test_the_knee_finds_the_demo_cells(genes):
    adata = demo.library(**{**DESIGN, "cells": 200, "genes": genes}, animal="a", name="v2", at=(-6.3, -0.9))
    kept = cells.keep(adata, min_umis=None, most=None)
    assert kept.obs["cell_type"].value_counts().to_dict() == {"A": 100, "B": 100}


def test_own_counts_with_a_label_table(tmp_path):
    adata = simulate_dataset(20, 6)
    adata.write_h5ad(tmp_path / "c.h5ad")
    rows = "".join(f"{cell},{i % 2 + 1}\n" for i, cell in enumerate(adata.obs_names[:5]))
    (tmp_path / "labels.csv").write_text("cell,Cluster\n" + rows)
    given = {"counts": tmp_path / "c.h5ad", "labels": tmp_path / "labels.csv", "load": None}
    types = kinetics.counts(**given, rename={1: "T"}).obs["cell_type"]
    assert types.tolist()[:5] == ["T", "2", "T", "2", "T"]
    assert types.isna().tolist() == [False] * 5 + [True]
    with pytest.raises(InputError, match="no cell attribute 'kind'"):
        kinetics.counts(**given, column="kind")


def test_allen_cell_types_have_their_published_sizes(shared):
    files = {"membership": "allen_cluster_membership.csv", "annotation": "allen_cluster_annotation.csv"}
    files = {key: shared / "mirror" / name for key, name in files.items()}
    loom = shared / "mirror" / "allen_C01_glutamatergic.loom"
    symbols = kinetics.io.read_counts(loom).var_names
    lengths = pd.DataFrame({"id": symbols, "symbol": symbols, "length": 5e4})
    options = {"library": "C01", "genes": "any", "level": "subclass_label", "load": lambda _: lengths}
    adata = kinetics.allen(counts=loom, **files, **options)
    assert adata.obs["usable"].all()
    assert adata.obs["cell_type"].value_counts()[["L5 IT", "L2/3 IT"]].tolist() == [3084, 1251]


def test_demo_markers_are_genes_of_the_demo():
    study = Study("demo", root=ROOT)
    for contrast in map(study.role, ("cell_types", "replicated_cell_types")):
        options = study.dataset(contrast.datasets[0]).options | {"cells": 20, "genes": 200}
        symbols = set(demo.library(**options).var["symbol"])
        assert {gene for genes in contrast.markers.values() for gene in genes} <= symbols
