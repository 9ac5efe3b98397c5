"""Small counts with known values, and writers of the formats that tools use."""

import warnings

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData

RNG = np.random.default_rng(0)
U, S, A = (RNG.poisson(RNG.gamma(0.5, scale, (120, 60))) for scale in (1, 2, 0.5))
CELLS = ["".join(RNG.choice(list("ACGT"), 16)) for _ in range(120)]
IDS = [f"ENSMUSG{i:011d}.3" for i in range(60)]
SYMBOLS = ["Actb", "Actb", *(f"Gene{i}" for i in range(58))]


def annotated(var=None, **layers):
    var = pd.DataFrame(index=IDS) if var is None else var
    with warnings.catch_warnings(action="ignore"):  # of repeated names
        return AnnData(np.log1p(S), obs=pd.DataFrame(index=CELLS), var=var, layers=layers)


def write_loom(path, rows, **layers):
    with h5py.File(path, "w") as file:
        file["matrix"] = np.zeros(U.T.shape)
        file["col_attrs/CellID"] = np.array(CELLS, dtype="S")
        for name, values in rows.items():
            file[f"row_attrs/{name}"] = np.array(values, dtype="S")
        for name, layer in layers.items():
            file.create_dataset(f"layers/{name}", data=layer.T.astype("uint16"), chunks=(16, 16))
    return path


def write_mtx(path, matrix):
    rows, columns = np.nonzero(matrix)
    entries = "".join(f"{r + 1} {c + 1} {matrix[r, c]}\n" for r, c in zip(rows, columns, strict=True))
    size = f"{matrix.shape[0]} {matrix.shape[1]} {len(rows)}"
    path.write_text(f"%%MatrixMarket matrix coordinate real general\n{size}\n{entries}")


def write_kb(folder, cells=None):
    folder.mkdir(parents=True, exist_ok=True)
    for name, matrix in (("unspliced", U), ("spliced", S)):
        rows = (cells or {}).get(name, np.arange(120))
        write_mtx(folder / f"{name}.mtx", matrix[rows])
        (folder / f"{name}.barcodes.txt").write_text("\n".join(np.array(CELLS)[rows]))
        (folder / f"{name}.genes.txt").write_text("\n".join(IDS))
    return folder


def assert_counts(adata, unspliced=U, spliced=S):
    assert adata.X is None
    for name, expected in (("unspliced", unspliced), ("spliced", spliced)):
        assert adata.layers[name].dtype == np.int32
        np.testing.assert_array_equal(adata.layers[name].toarray(), expected)


def write(adata, path):
    with warnings.catch_warnings(action="ignore"):  # anndata's, about zarr versions
        getattr(adata, f"write_{path.suffix[1:]}")(path)
    return path
