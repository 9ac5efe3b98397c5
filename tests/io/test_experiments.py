"""Several libraries in one matrix, and layers that stay on disk."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from analysis import io
from analysis.errors import InputError
from analysis.io.containers import counts, disk
from tests.io.built import CELLS, IDS, A, S, U, annotated, assert_counts, write, write_kb, write_loom


def stored(path, unspliced=U, spliced=S, genes=slice(None), **more):
    layers = {"unspliced": unspliced, "spliced": spliced, **more}
    path.parent.mkdir(exist_ok=True)
    adata = annotated(**{name: sparse.csr_matrix(layer) for name, layer in layers.items()})
    return write(adata[:, genes].copy(), path)


@pytest.mark.parametrize("backed", [False, True])
def test_libraries_are_joined_on_the_genes_that_they_share(tmp_path, backed):
    paths = [
        write_loom(
            tmp_path / "one.loom", {"Accession": [i.replace(".3", ".4") for i in IDS]}, unspliced=U, spliced=S
        ),
        stored(tmp_path / "two.h5ad", A, S, genes=slice(None, 9, -1), ambiguous=U),
        write_kb(tmp_path / "three"),
    ]
    read = io.read_counts(paths, ambiguous="spliced", backed=backed)
    assert sparse.issparse(read.layers["spliced"]) != backed
    assert_counts(read[:, :].copy(), np.vstack([U, A, U])[:, 10:], np.vstack([S, S + U, S])[:, 10:])
    assert list(read.obs["library"][::120]) == ["one", "two", "three"]
    assert read.obs_names[120] == f"{CELLS[0]}-two"


def test_a_sample_sheet_labels_each_librarys_cells(tmp_path):
    paths = [stored(tmp_path / name / "adata.h5ad") for name in ("m1", "m2")]
    (sheet := tmp_path / "samples.csv").write_text("genotype;where\nAa;m1\naa;m2\n")
    read = io.read_counts([sheet])
    assert read.obs[::120].to_dict("list") == {"genotype": ["Aa", "aa"], "library": ["m1", "m2"]}
    assert io.count_files(sheet) == [sheet, *paths]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,sex\na.h5ad,F\nc.h5ad,M\n", "line 3: there is no 'c.h5ad'"),
        ("path,sex\na.h5ad,F\n./a.h5ad,M\n", "a.h5ad is given twice"),
        ("path,library\na.h5ad,x\nb.h5ad,x\n", "a name of its own"),
        ("path,sex\na.h5ad,F\nb.h5ad,M\n", "only 0 genes in common"),
        ("a.h5ad,F\nb.h5ad,M\n", "add a header row"),
        ("gene,c1\nActb,4\nXist,0\n", "no column holds paths"),
    ],
)
def test_a_faulty_sample_sheet_names_the_cause(tmp_path, text, cause):
    stored(tmp_path / "a.h5ad", genes=slice(30)), stored(tmp_path / "b.h5ad", genes=slice(30, None))
    (tmp_path / "samples.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        io.read_counts(tmp_path / "samples.csv")


@pytest.fixture(scope="module", params=["h5ad", "zarr"])
def on_disk(request, tmp_path_factory):
    path = stored(tmp_path_factory.mktemp("disk") / f"a.{request.param}", ambiguous=A)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(disk, "BLOCK", 2000)
        yield io.read_counts(path, ambiguous="spliced", backed=True).layers["spliced"]


@given(st.lists(st.integers(0, 119), max_size=30), st.slices(120), st.slices(60), st.booleans())
def test_a_layer_on_disk_is_indexed_like_an_array(on_disk, cells, run, genes, ascending):
    cells = np.array(sorted(set(cells)) if ascending else cells, dtype=int)
    for found, expected in (
        (on_disk[cells][run], (S + A)[cells][run]),
        (on_disk[cells, genes], (S + A)[cells, genes]),
    ):
        np.testing.assert_array_equal(found[:].toarray(), expected)


def test_faults_in_layers_on_disk_are_found_in_a_sample_or_when_they_are_read(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="log-transformed"):
        io.read_counts(stored(tmp_path / "a.h5ad", spliced=np.log1p(S)), backed=True)
    monkeypatch.setattr(counts, "_CHECKED_ENTRIES", 100)
    last_is_negative = S - (np.arange(120) == 119)[:, None]
    layer = io.read_counts(stored(tmp_path / "b.h5ad", spliced=last_is_negative), backed=True).layers[
        "spliced"
    ]
    with pytest.raises(InputError, match=r"b\.h5ad: layer 'spliced' has negative"):
        layer.to_memory()
