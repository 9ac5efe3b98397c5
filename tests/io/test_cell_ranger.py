import h5py
import numpy as np
import pytest
from scipy import sparse

from analysis import io
from tests.io.built import CELLS, IDS, SYMBOLS, S, write_mtx


@pytest.mark.parametrize("form", ["folder", "h5", "h5 version 2"])
def test_cell_rangers_output(tmp_path, form):
    kinds = ["Gene Expression"] * 58 + ["Antibody Capture"] * 2
    (outs := tmp_path / "outs").mkdir()
    if form == "folder":
        for name, cells in (("raw", 120), ("filtered", 100)):
            (folder := outs / f"{name}_feature_bc_matrix").mkdir()
            write_mtx(folder / "matrix.mtx", S[:cells].T)
            (folder / "barcodes.tsv").write_text("\n".join(CELLS[:cells]))
            (folder / "features.tsv").write_text(
                "\n".join(map("\t".join, zip(IDS, SYMBOLS, kinds, strict=True)))
            )
    else:
        columns = {"features/id": IDS, "features/name": SYMBOLS, "features/feature_type": kinds}
        columns, genes = (
            (columns, 60) if form == "h5" else ({"genes": IDS[:58], "gene_names": SYMBOLS[:58]}, 58)
        )
        with h5py.File(outs / "filtered_feature_bc_matrix.h5", "w") as file:
            for part in ("data", "indices", "indptr"):
                file[f"matrix/{part}"] = getattr(sparse.csc_matrix(S[:100, :genes].T), part)
            for name, values in {**columns, "barcodes": CELLS[:100]}.items():
                file[f"matrix/{name}"] = np.array(values, dtype="S")
    adata = io.read_count_table(tmp_path)
    np.testing.assert_array_equal(adata.X.toarray(), S[:100, :58])
    assert (list(adata.obs_names), list(adata.var_names)) == (CELLS[:100], IDS[:58])
    assert list(adata.var["symbol"]) == SYMBOLS[:58]
