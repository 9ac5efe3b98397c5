"""Time and peak memory from an h5ad file to histograms, at two numbers of cells a factor of ten apart.

The file has 30,000 genes and float32 layers that each hold about 2,000 nonzeros a cell. It is written to the
temporary folder (3.2 GB at full size), and each size is read in a fresh process.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from anndata.io import sparse_dataset, write_elem
from scipy import sparse

from analysis import io
from analysis.kinetics import filters
from analysis.kinetics.counts.sizes import size_factors
from analysis.kinetics.counts.tally import from_counts

GENES, NONZEROS, BLOCK = 30_000, 2_000, 500


def write(path: Path, cells: int) -> None:
    """Write `cells` cells, drawn with replacement from one simulated block."""
    rng = np.random.default_rng(0)
    means = rng.lognormal(0, 2, GENES)
    scales = np.geomspace(1e-3, 1, 200)
    detected = (1 - 1 / (1 + np.outer(scales, means))).sum(axis=1)
    means = np.outer(rng.lognormal(0, 0.3, BLOCK), means * np.interp(NONZEROS, detected, scales))
    with h5py.File(path, "w") as file:
        write_elem(file, "obs", pd.DataFrame(index=[f"cell{i}" for i in range(cells)]))
        write_elem(file, "var", pd.DataFrame({"length": 5e4}, index=[f"gene{i}" for i in range(GENES)]))
        for name in ("unspliced", "spliced"):
            block = sparse.csr_matrix(rng.geometric(1 / (1 + means)) - 1, dtype=np.float32)
            write_elem(file, f"layers/{name}", block, dataset_kwargs={"chunks": (1 << 18,)})
            for _ in range(cells // BLOCK - 1):
                sparse_dataset(file["layers"][name]).append(block[rng.integers(BLOCK, size=BLOCK)])


def reduce(path: Path) -> dict[str, float]:
    """What ``scnoise fit`` does before it fits, but with a histogram for every gene."""
    start, cpu = time.perf_counter(), time.process_time()
    adata = io.read_counts(path)
    read = time.perf_counter()
    adata = filters.filter_cells(adata)
    filters.gene_filter(adata)
    from_counts(adata, adata.var_names.to_numpy(), size_factors(adata))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "nonzeros a cell": sum(layer.nnz for layer in adata.layers.values()) / adata.n_obs,
        "reading (s)": read - start,
        "total (s)": time.perf_counter() - start,
        "CPU (s)": time.process_time() - cpu,
        "peak (GB)": peak / 1e9,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=100_000, help="a multiple of 5,000")
    large = parser.parse_args().cells
    rows = {}
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        for cells in (BLOCK, large // 10, large):  # the first only compiles
            fresh.submit(write, path := Path(folder) / "counts.h5ad", cells).result()
            rows[cells] = fresh.submit(reduce, path).result()
    table = pd.DataFrame(rows).T.iloc[-2:].rename_axis("cells")
    print(table.round(2).to_string())
    print(
        f"Ten times the cells took {table['total (s)'].iloc[1] / table['total (s)'].iloc[0]:.1f} times as "
        "long."
    )


if __name__ == "__main__":
    main()
