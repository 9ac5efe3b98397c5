"""Time and peak memory of ``scnoise fit`` on a large h5ad file, at two numbers of cells ten times apart.

The file has 30,000 genes in float32 layers. By default a cell has about 300 nonzeros in each, a tenth of what
a real one has, so that a million cells take 5 GB in the temporary folder. Memory does not depend on that: the
file is read in pieces. Each measurement is made in a fresh process.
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

from analysis import cli, io
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.sizes import measure
from analysis.kinetics.counts.strata import stratify
from analysis.kinetics.counts.tally import tally
from analysis.kinetics.filters import find_cells

GENES, BLOCK = 30_000, 10_000


def write(path: Path, cells: int, nonzeros: int) -> None:
    """Write `cells` cells, as copies of one simulated block."""
    rng = np.random.default_rng(0)
    shares, sizes = rng.lognormal(0, 2, GENES), rng.lognormal(0, 0.3, BLOCK)
    scales = np.geomspace(1e-4, 1, 200)
    means = shares * np.interp(nonzeros, -np.expm1(-np.outer(scales, shares)).sum(axis=1), scales)
    genes = np.repeat(np.arange(GENES), rng.poisson(BLOCK * means))  # of each burst
    with h5py.File(path, "w") as file:
        write_elem(file, "obs", pd.DataFrame(index=[f"cell{i}" for i in range(cells)]))
        write_elem(file, "var", pd.DataFrame({"length": 5e4}, index=[f"gene{i}" for i in range(GENES)]))
        for name in ("unspliced", "spliced"):
            rows, umis = rng.choice(BLOCK, len(genes), p=sizes / sizes.sum()), rng.geometric(0.7, len(genes))
            block = sparse.csr_matrix((umis, (rows, genes)), (BLOCK, GENES), dtype=np.float32)
            block.indptr = block.indptr.astype(np.int64)
            write_elem(file, f"layers/{name}", block, dataset_kwargs={"chunks": (1 << 18,)})
            for _ in range(cells // BLOCK - 1):
                sparse_dataset(file["layers"][name]).append(block)


def reduce(path: Path) -> None:
    """What ``scnoise fit`` does before it fits, but with a histogram for every gene."""
    barcodes = Counts.of(io.read_counts(path, backed="auto"))
    counts = barcodes.subset(find_cells(barcodes, "knee")[0])
    tally(counts, np.arange(GENES), [(np.arange(counts.n_cells), stratify(measure(counts).values))])


def command(path: Path) -> None:
    """The whole command, at a given sampling point, since these counts follow no model."""
    if cli.main(["fit", str(path), "--at", "-5.8", "-0.75", "--quiet", "--out", str(path.with_name("fit"))]):
        raise RuntimeError("scnoise fit failed")


def timed(work, path: Path) -> dict[str, float]:
    start, cpu = time.perf_counter(), time.process_time()
    work(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "time (s)": time.perf_counter() - start,
        "CPU (s)": time.process_time() - cpu,
        "peak (GB)": peak / 1e9,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=1_000_000, help="a multiple of 100,000")
    parser.add_argument("--nonzeros", type=int, default=300, help="of a cell, in each layer")
    args = parser.parse_args()
    rows = {}
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        for cells in (args.cells // 10, args.cells):
            fresh.submit(write, path := Path(folder) / "counts.h5ad", cells, args.nonzeros).result()
            for work, step in ((reduce, "file to histograms"), (command, "file to report")):
                rows[step, cells] = fresh.submit(timed, work, path).result()
    print(pd.DataFrame(rows).T.rename_axis(["step", "cells"]).sort_index().round(2).to_string())


if __name__ == "__main__":
    main()
