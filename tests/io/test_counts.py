import gzip
import logging
import pickle
import shutil
import sys
import types
import warnings

import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from scipy import sparse

from analysis import io
from analysis.errors import InputError
from tests.io.built import (
    CELLS,
    IDS,
    RNG,
    SYMBOLS,
    A,
    S,
    U,
    annotated,
    assert_counts,
    write,
    write_kb,
    write_loom,
)


@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("suffix", ["h5ad", "zarr"])
def test_every_layout_gives_the_same_counts(tmp_path, form, transposed, suffix):
    adata = annotated(unspliced=form(U), spliced=form(S))
    read = io.read_counts(write(adata.T if transposed else adata, tmp_path / f"counts.{suffix}"))
    assert_counts(read)
    assert (list(read.obs_names), list(read.var_names)) == (CELLS, IDS)


def test_a_velocyto_loom_is_keyed_by_id(tmp_path):
    read = io.read_counts(
        write_loom(tmp_path / "a.loom", {"Gene": SYMBOLS, "Accession": IDS}, unspliced=U, spliced=S)
    )
    assert_counts(read)
    assert (list(read.var_names), list(read.var["symbol"])) == (IDS, SYMBOLS)


def test_repeated_symbols_stay_apart(tmp_path):
    read = io.read_counts(write_loom(tmp_path / "a.loom", {"gene_name": SYMBOLS}, unspliced=U, spliced=S))
    assert_counts(read)
    assert (list(read.var_names[:2]), list(read.var["symbol"][:2])) == (["Actb", "Actb-1"], ["Actb", "Actb"])


def test_an_id_column_is_preferred_to_symbols_made_unique():
    var = pd.DataFrame({"gene_ids": IDS}, index=["Actb", "Actb-1", *SYMBOLS[2:]])
    assert list(io.read_counts(annotated(var, unspliced=U, spliced=S)).var_names) == IDS


@pytest.mark.parametrize(
    ("rule", "unspliced", "spliced"), [("spliced", U, S + A), ("unspliced", U + A, S), ("drop", U, S)]
)
def test_ambiguous_counts_follow_the_rule(caplog, rule, unspliced, spliced):
    caplog.set_level(logging.INFO)
    adata = annotated(nascent=U, mature=S, ambiguous=A, unspliced=U, spliced=S + A)
    assert_counts(io.read_counts(adata, ambiguous=rule), unspliced, spliced)
    assert "mbiguous counts were" in caplog.text


def test_ambiguous_counts_are_kept_apart_or_placed_but_never_lost():
    read = io.read_counts(annotated(unspliced=U, spliced=S, ambiguous=A), ambiguous="auto")
    np.testing.assert_array_equal(sum(layer.toarray() for layer in read.layers.values()), U + S + A)


def test_spanning_reads_are_unspliced_and_other_layers_are_named(caplog):
    caplog.set_level(logging.INFO)
    assert_counts(io.read_counts(annotated(exon=S, intron=U, spanning=A, antisense=A)), U + A, S)
    assert "left out 'antisense'" in caplog.text


def test_layers_of_any_name_and_type():
    assert_counts(io.read_counts(annotated(new=U.astype(np.float16), old=S), layers=("new", "old")))


def test_labels_stored_as_codes_get_their_names(tmp_path):
    path = write(annotated(unspliced=U, spliced=S), tmp_path / "seurat.h5ad")
    with h5py.File(path, "r+") as file:
        file["obs"].attrs.update({"encoding-version": "0.1.0", "column-order": ["cluster"]})
        file["obs/cluster"] = np.resize(np.int32([1, 0, -(2**31)]), 120)
        file["obs/__categories/cluster"] = ["1", "2"]
    assert io.read_counts(path).obs["cluster"][:3].astype(object).fillna("?").tolist() == ["2", "1", "?"]


@pytest.mark.parametrize("backed", [False, True])
@pytest.mark.parametrize("part", ["data", "indices", "indptr"])
@pytest.mark.parametrize("chunk", [0, 1, -1])
def test_a_zarr_store_that_lacks_a_chunk_is_refused(tmp_path, part, chunk, backed):
    path = write(annotated(unspliced=sparse.csr_matrix(U), spliced=sparse.csr_matrix(S)), tmp_path / "a.zarr")
    layer = zarr.open_group(path, use_consolidated=False)["layers/spliced"]
    layer.create_array(part, data=layer[part][:], chunks=(layer[part].size // 4,), overwrite=True)
    with warnings.catch_warnings(action="ignore"):
        zarr.consolidate_metadata(path)
    assert_counts(io.read_counts(path))
    sorted(file for file in (path / "layers/spliced" / part).rglob("*") if file.name.isdigit())[
        chunk
    ].unlink()
    with pytest.raises(InputError, match="chunks of layers/spliced are missing"):
        io.read_counts(path, backed=backed)


def test_kb_samples_that_share_barcodes_stay_apart(tmp_path):
    samples = np.repeat(["A" * 16, "A" * 15 + "C"], 60)
    for name in ("unspliced", "spliced"):
        (write_kb(tmp_path) / f"{name}.barcodes.prefix.txt").write_text("\n".join(samples))
    for name in ("unspliced", "spliced"):
        (tmp_path / f"{name}.barcodes.txt").write_text("\n".join(CELLS[:60] * 2))
    assert_counts(read := io.read_counts(tmp_path))
    assert list(read.obs["library"]) == list(samples)
    assert read.obs_names[60] == samples[60] + CELLS[0]


def test_early_starsolo_has_three_counts_in_one_matrix(tmp_path):
    (folder := tmp_path / "Velocyto" / "raw").mkdir(parents=True)
    lines = [f"{g + 1} {c + 1} {S[c, g]} {U[c, g]} {A[c, g]}\n" for c, g in np.argwhere(U + S + A)]
    head = f"%%MatrixMarket matrix coordinate integer general\n%\n60 120 {len(lines)}\n"
    (folder / "matrix.mtx").write_text(head + "".join(lines))
    (folder / "barcodes.tsv").write_text("\n".join(CELLS))
    (folder / "features.tsv").write_text("\n".join(IDS))
    assert_counts(io.read_counts(tmp_path, ambiguous="spliced"), U, S + A)
    (folder / "matrix.mtx").write_text(head + "".join(lines[:-5]))
    with pytest.raises(InputError, match="incomplete"):
        io.read_counts(tmp_path)


def test_an_anndata_is_left_unchanged():
    adata = annotated(unspliced=sparse.csr_matrix(U, dtype=np.float32), spliced=S)
    io.read_counts(adata)
    np.testing.assert_array_equal(adata.layers["unspliced"].toarray(), U)
    assert adata.var.columns.empty


def test_expected_counts_are_rounded_and_not_truncated():
    shared_out = np.where((U > 0) & (RNG.random(U.shape) < 0.1), U - 0.3, U)
    assert_counts(io.read_counts(annotated(unspliced=shared_out, spliced=S)))


SIZES = RNG.uniform(0.5, 2, (120, 1))


@pytest.mark.parametrize(
    ("unspliced", "spliced", "cause"),
    [
        (U, np.log1p(S), "log-transformed"),
        (U, np.log2(1 + S), "log-transformed"),
        (U, np.log1p(1e4 * S / S.sum(axis=1, keepdims=True)), "log-transformed"),
        (U, 1e4 * S / S.sum(axis=1, keepdims=True), "normalised"),
        (U, S / SIZES, "normalised"),
        (U, 30 * S / SIZES, "normalised"),
        (np.where(U == 2, 0.4, U), S, "fractional expected counts"),
        (U - 1, S, "negative"),
        (np.where(U == 2, np.nan, U), S, "missing"),
        (U * 10**8, S, "the limit is"),
        (0 * U, 0 * S, "all zero"),
        (0 * U, S, "only 0 of .* are unspliced"),
        (S, S, "identical"),
        (np.minimum(U, 1), np.minimum(S, 1), "detection"),
        (U * (S < 2), (U + S) * (S < 2), "their sum"),
        (U * (np.arange(60) < 30), S * (np.arange(60) >= 30), "no gene has both"),
    ],
)
def test_what_is_not_a_healthy_run_is_refused_by_name(tmp_path, unspliced, spliced, cause):
    annotated(unspliced=unspliced, spliced=spliced).write_h5ad(tmp_path / "bad.h5ad")
    with pytest.raises(InputError, match=f"bad.h5ad: .*{cause}"):
        io.read_counts(tmp_path / "bad.h5ad")


def test_missing_layers_are_listed():
    with pytest.raises(InputError, match="Layers found: 'counts', 'spliced'"):
        io.read_counts(annotated(counts=S, spliced=S))


@pytest.mark.parametrize("name", ["a.h5ad", "a.loom", "a.sd", "a.csv"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
def test_a_file_of_another_kind_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        io.read_counts(tmp_path / name)


def test_kb_matrices_with_their_own_barcodes_are_aligned(tmp_path):
    read = io.read_counts(
        write_kb(tmp_path, {"unspliced": np.arange(110)[::-1], "spliced": np.arange(5, 120)})
    )
    rows = np.arange(120)[:, None]
    assert_counts(read[CELLS].copy(), U * (rows < 110), S * (rows >= 5))


def test_a_tools_filtered_cells_are_preferred(tmp_path):
    write_kb(tmp_path / "counts_unfiltered")
    write_kb(tmp_path / "counts_filtered", dict.fromkeys(["unspliced", "spliced"], np.arange(100)))
    assert io.read_counts(tmp_path).n_obs == 100
    assert io.read_counts(tmp_path / "counts_unfiltered" / "spliced.mtx").n_obs == 120


def test_a_folder_of_several_samples_is_not_guessed_at(tmp_path):
    write_kb(tmp_path / "one"), write_kb(tmp_path / "two")
    with pytest.raises(InputError, match="several data sets; name one of 'one', 'two'"):
        io.read_counts(tmp_path)


def test_a_cut_matrix_or_list_is_named(tmp_path):
    path = write_kb(tmp_path) / "spliced.mtx"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:50]))
    with pytest.raises(InputError, match=r"spliced\.mtx"):
        io.read_counts(tmp_path)
    (write_kb(tmp_path) / "spliced.barcodes.txt").write_text("\n".join(CELLS[:9]))
    with pytest.raises(InputError, match="name 9 barcodes"):
        io.read_counts(tmp_path)


def parse_mtx(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as stream:
        size, *entries = np.loadtxt(stream, comments="%")
    matrix, (rows, columns, values) = np.zeros(size[:2].astype(int), np.float32), np.transpose(entries)
    np.add.at(matrix, (rows.astype(int) - 1, columns.astype(int) - 1), values)
    return matrix


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("tool", "pattern", "layers"),
    [
        ("kb_lamanno", "counts_unfiltered/{}.mtx", ["unspliced", "spliced"]),
        ("kb_nac", "counts_unfiltered/cells_x_genes.{}.mtx", ["nascent", "mature", "ambiguous"]),
        ("starsolo", "Solo.out/Velocyto/filtered/{}.mtx", ["unspliced", "spliced", "ambiguous"]),
    ],
)
def test_real_tools_folders_give_their_own_matrices(shared, tmp_path, tool, pattern, layers, zipped):
    folder = shutil.copytree(shared / "wild" / tool, tmp_path / tool, copy_function=shutil.copyfile)
    matrices = [parse_mtx(folder / pattern.format(name)) for name in layers]
    unspliced, *rest = (m.T if tool == "starsolo" else m for m in matrices)
    for path in folder.rglob("*"):
        if zipped and path.suffix in (".mtx", ".txt", ".tsv"):
            path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()
    for source in (folder, *folder.rglob("adata.*")):
        read = io.read_counts(source)
        assert_counts(read, unspliced, sum(rest))
        io.attach_lengths(read, io.read_lengths(shared / "mirror" / "GRCh38_chr9_1Mb.gtf"))
        assert read.var.set_index("symbol").loc["DMRT3", "length"] == 991731 - 976964 + 1


def test_real_alevin_fry_output(shared):
    folder = shared / "wild" / "alevin_fry_usa"
    spliced, unspliced, ambiguous = np.hsplit(np.rint(parse_mtx(folder / "alevin" / "quants_mat.mtx.gz")), 3)
    assert_counts(io.read_counts(folder), unspliced, spliced + ambiguous)


def test_real_scvelo_file_and_the_authors_loom(shared):
    read = io.read_counts(shared / "wild" / "scvelo" / "dentategyrus_100obs.h5ad", ambiguous="drop")
    with h5py.File(shared / "wild" / "scvelo" / "dentategyrus_100obs.h5ad") as file:
        assert read.layers["spliced"].sum() == file["layers/spliced/data"][:].sum()
    with h5py.File(path := shared / "mirror" / "allen_H12_glutamatergic.loom") as file:
        assert_counts(io.read_counts(path), file["layers/unspliced"][:].T, file["layers/spliced"][:].T)


def test_real_monod_files_agree_with_each_other(shared):
    counts = io.read_counts(shared / "mirror" / "heart_1k_v3.sd")
    fit = io.read_monod_fit(shared / "mirror" / "heart_1k_v3.res")
    assert counts.shape == (fit.n_cells, len(fit.genes)) == (982, 200)
    pd.testing.assert_series_equal(counts.var["length"], fit.genes["length"], check_names=False)
    assert fit.optimum == fit.kld.sum(axis=1).argmin()


def test_monods_later_layout(tmp_path, monkeypatch):
    module = types.ModuleType("extract_data")
    module.SearchData = type("SearchData", (), {"__module__": "extract_data"})
    monkeypatch.setitem(sys.modules, "extract_data", module)
    data = module.SearchData()
    vars(data).update(layers=np.array([U.T, S.T]), gene_names=np.array(IDS), n_cells=np.int64(120))
    (tmp_path / "raw.sd").write_bytes(pickle.dumps(data, protocol=4))
    assert_counts(io.read_counts(tmp_path / "raw.sd"))


@pytest.mark.parametrize("read", [io.read_counts, io.read_monod_fit])
def test_a_pickle_that_names_another_callable_is_not_run(tmp_path, read):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (tmp_path / "a.sd").write_bytes(pickle.dumps(Touch()))
    with pytest.raises(InputError, match=r"refused: this pickle names .*open"):
        read(tmp_path / "a.sd")
    assert not (tmp_path / "ran").exists()
