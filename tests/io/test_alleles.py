import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import io as scipy_io
from scipy import sparse

from analysis import io
from analysis.errors import InputError
from tests.io.built import CELLS, S, U, write_mtx

SNPS = [f"7:{100 + i}" for i in range(60)]
A, B = (pd.DataFrame(counts.T, SNPS, CELLS) for counts in (U, S))


@pytest.fixture
def tables(tmp_path):
    def save(a, b, **options):
        a.to_csv(tmp_path / "a.csv", **options), b.to_csv(tmp_path / "b.csv", **options)
        return tmp_path / "a.csv", tmp_path / "b.csv"

    return save


def assert_alleles(alleles, a=A, b=B):
    assert (list(alleles.var_names), list(alleles.obs_names)) == (SNPS, CELLS)
    for name, expected in (("allele_a", a), ("allele_b", b)):
        assert (alleles.layers[name].format, alleles.layers[name].dtype) == ("csr", np.float32)
        np.testing.assert_array_equal(alleles.to_df(name).T, expected)


def test_tables_are_aligned_by_name(tables):
    assert_alleles(io.read_alleles(*tables(A, B.iloc[:0:-1, ::-1])), A, B.mul(np.arange(60) > 0, axis=0))


@pytest.mark.parametrize("options", [{}, {"na_rep": "NA", "sep": "\t"}, {"na_rep": "n/a"}])
def test_a_blank_is_missing(tables, options):
    a, b = A.mask(A + B == 2), B.mask(A + B == 2)
    assert_alleles(io.read_alleles(*tables(a, b, **options)), a, b)


def test_one_allele_and_the_total(tables):
    assert_alleles(io.read_alleles(*tables(A, A + B), total=True))
    with pytest.raises(InputError, match=r"b\.csv cannot be the total .* '7:1"):
        io.read_alleles(*tables(A, B), total=True)


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        (A, B.add_suffix("_b"), "only 0 cells in common"),
        (A, A, "the same counts"),
        (A, A + B, r"b\.csv is never below .* --total"),
        (A + B, B, r"a\.csv is never below"),
        (A.mask(A == 0), B.mask(B == 0), "blanks but no zeros"),
    ],
)
def test_tables_that_are_not_two_alleles(tables, a, b, cause):
    with pytest.raises(InputError, match=cause):
        io.read_alleles(*tables(a, b))


def test_a_cut_table_is_not_taken_for_blanks(tables):
    a, b = tables(A, B)
    b.write_text(b.read_text()[:-40])
    with pytest.raises(InputError, match="line 61 ends early"):
        io.read_alleles(a, b)


@pytest.mark.parametrize(
    ("files", "cells", "snps"),
    [
        ({"cellSNP.tag.AD.mtx": B, "cellSNP.tag.DP.mtx": A + B}, "cellSNP.samples.tsv", "cellSNP.base.vcf"),
        ({"ref.mtx": A, "alt.mtx": B}, "barcodes.tsv", "calls.vcf"),
    ],
)
def test_cellsnp_lite_and_vartrix(tmp_path, files, cells, snps):
    for name, table in files.items():
        write_mtx(tmp_path / name, table.to_numpy())
    (tmp_path / cells).write_text("\n".join(CELLS))
    with pytest.raises(InputError, match="lists its 60 SNPs"):
        io.read_alleles(tmp_path)
    (tmp_path / snps).write_text("#CHROM\tPOS\tID\n" + "".join(s.replace(":", "\t") + "\t.\n" for s in SNPS))
    assert_alleles(io.read_alleles(tmp_path))
    assert_alleles(io.read_alleles(*(tmp_path / name for name in files)))
    assert [path.name for path in io.allele_files(tmp_path)] == [*files, cells, snps]


def test_anndata_files_keep_their_columns(tmp_path):
    axes = {"obs": pd.DataFrame({"day": 1}, CELLS), "var": pd.DataFrame({"gene": "Xist"}, SNPS)}
    layers = {"allele_a": sparse.csr_matrix(U), "allele_b": sparse.csc_matrix(S)}
    AnnData(layers=layers, **axes).write_h5ad(tmp_path / "both.h5ad")
    for name, layer in layers.items():
        AnnData(layer, **axes).write_h5ad(tmp_path / f"{name}.h5ad")
    for files in (["both"], layers):
        assert_alleles(alleles := io.read_alleles(*(tmp_path / f"{name}.h5ad" for name in files)))
        assert (alleles.obs["day"].iloc[0], alleles.var["gene"].iloc[0]) == (1, "Xist")


def test_the_real_tools_output(shared):
    folder = shared / "wild" / "cellsnp_lite"
    alternative, depth = (
        scipy_io.mmread(folder / f"cellSNP.tag.{n}.mtx", spmatrix=False).toarray() for n in ("AD", "DP")
    )
    alleles = io.read_alleles(folder)
    np.testing.assert_array_equal(alleles.to_df("allele_a").T, depth - alternative)
    assert alleles.to_df("allele_b")["1:949608"].sum() == 73  # the VCF's own AD
    alleles = io.read_alleles(shared / "wild" / "vartrix")
    assert (alleles.to_df("allele_a")["17:200"].sum(), alleles.to_df("allele_b")["2:200"].sum()) == (7, 7)
