"""`scnoise fit` from file to report on a simulated data set of the paper's largest shape.

11,000 cells x 36,000 genes, of which 2,500 are fitted: 63 core-hours for the authors. The published
procedure scans them all on the 20 x 21 grid. The default draws its landscape from 200, unless given a grid.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

CELLS, GENES, EXPRESSED, FITTED = 11_000, 36_000, 6_000, 2_500
RUNS = {
    "default": [],
    "default, whole grid": ["--grid", "20", "21"],
    "published": ["--procedure", "published"],
}


def write(path: Path) -> int:
    import numpy as np

    from analysis.kinetics.simulate import draw_genes, simulate_dataset

    genes = draw_genes(GENES)
    rarer = np.random.default_rng(0).uniform(1, 3, (GENES - EXPRESSED, 1))
    genes.iloc[EXPRESSED:, genes.columns.get_indexer(["log10_beta", "log10_gamma"])] += rarer
    genes.iloc[EXPRESSED:, genes.columns.get_loc("log10_b")] -= 0.5
    adata = simulate_dataset(genes, CELLS, size_cv=0.4)
    adata.write_h5ad(path)
    return sum(adata.layers[name].nnz for name in ("unspliced", "spliced"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "counts.h5ad")
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:  # a child's peak includes its parent's
            print(f"{apart.submit(write, path).result() / CELLS:,.0f} nonzeros a cell")
        for name, options in RUNS.items():
            command = [sys.executable, "-m", "analysis.cli", "fit", path, "--out", Path(folder, name)]
            start = time.perf_counter()
            process = subprocess.Popen([*command, "--max-genes", str(FITTED), *options, "--quiet"])
            _, status, usage = os.wait4(process.pid, 0)
            seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
            if status:
                sys.exit("scnoise fit failed")
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
            print(f"{name}: {seconds:.1f} s ({cpu:.0f} s of CPU), {peak:.2f} GB")


if __name__ == "__main__":
    main()
