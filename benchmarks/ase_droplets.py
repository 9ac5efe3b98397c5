"""``scnoise ase`` without spike-ins at the size of a droplet experiment, and against a per-gene SciPy fit.

The command runs in a fresh process, from two sparse h5ad files to its report. The SciPy fit finds only the
maximum of the same beta-binomial likelihood; scnoise's time also holds intervals, tests and the check.
"""

import argparse
import logging
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import optimize, sparse, special, stats

from analysis import io
from analysis.ase import stochastic_ase
from analysis.ase.counts import LAYERS

BLOCK, SAMPLED = 2500, 40


def write(folder: Path, genes: int, cells: int, nonzero: float) -> None:
    """Log-normal genes, of which a cell shows the share `nonzero`; one in 50 has ρ = 0.7."""
    rng = np.random.default_rng(0)
    levels, scales = rng.lognormal(0, 1.5, genes), np.geomspace(1e-4, 10, 200)
    means = levels * np.interp(nonzero, -np.expm1(-np.outer(scales, levels)).mean(axis=1), scales)
    size = np.where(np.arange(genes) % 50, rng.lognormal(3, 0.5, genes), 1 / 0.7 - 1)
    fraction, blocks = rng.beta(20, 20, genes), []
    for _ in range(cells // BLOCK):
        gene = np.repeat(np.arange(genes), rng.poisson(BLOCK * means))  # of each molecule
        totals = sparse.csr_array(
            (np.ones(len(gene), int), (rng.integers(BLOCK, size=len(gene)), gene)), (BLOCK, genes)
        )
        p, shape = fraction[totals.indices], size[totals.indices]
        a = totals.copy()
        a.data = rng.binomial(totals.data, rng.beta(p * shape, (1 - p) * shape))
        a.eliminate_zeros()
        blocks.append([sparse.csr_matrix(part, dtype=np.float32) for part in (a, totals - a)])
    obs, var = (
        pd.DataFrame(index=[f"{name}{i}" for i in range(n)]) for name, n in (("cell", cells), ("gene", genes))
    )
    for name, parts in zip(LAYERS, zip(*blocks, strict=True), strict=True):
        AnnData(sparse.vstack(parts, "csr"), obs, var).write_h5ad(folder / f"{name}.h5ad")


def scipy_rho(a: np.ndarray, n: np.ndarray) -> float:
    """The maximum likelihood ρ from the cells with counts."""

    def loss(x: np.ndarray) -> float:
        p, size = special.expit(x[0]), np.exp(-x[1])
        return -stats.betabinom.logpmf(a, n, p * size, (1 - p) * size).sum()

    start = special.logit((a.sum() + 1) / (n.sum() + 2)), -2
    return special.expit(optimize.minimize(loss, start, method="L-BFGS-B", bounds=[(-12, 12), (-12, 8)]).x[1])


def compare(files: list[Path]) -> str:
    """CPU time a gene, on one thread, and how well the two estimates agree."""
    logging.disable(logging.WARNING)
    alleles = io.read_alleles(*files)
    stochastic_ase(alleles[:500].copy(), kind="umi")  # loads the compiled code
    start = time.process_time()
    table = stochastic_ase(alleles, kind="umi", jobs=1).features
    ours = (time.process_time() - start) / alleles.n_vars

    chosen = np.random.default_rng(0).choice(np.flatnonzero(table["status"] == "ok"), SAMPLED, replace=False)
    a, b = (alleles.layers[name][:, chosen].toarray().T.astype(int) for name in LAYERS)
    start = time.process_time()
    rho = [scipy_rho(x[n > 0], n[n > 0]) for x, n in zip(a, a + b, strict=True)]
    theirs = (time.process_time() - start) / SAMPLED
    planted = np.arange(alleles.n_vars) % 50 == 0
    return (
        f"  a gene: {1e3 * ours:.2f} ms, SciPy {1e3 * theirs:.0f} ms: {theirs / ours:.0f} times faster\n"
        f"  largest of {SAMPLED} differences in ρ: {np.abs(table['rho'].iloc[chosen] - rho).max():.1g}\n"
        f"  called: {table['called'][planted].sum()} of {planted.sum()} planted genes, "
        f"and {table['called'][~planted].sum()} others"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=10_000)
    parser.add_argument("--cells", type=int, default=50_000, help=f"a multiple of {BLOCK}")
    parser.add_argument("--nonzero", type=float, default=0.1, help="the share of genes that a cell shows")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        fresh.submit(write, Path(folder), args.genes, args.cells, args.nonzero).result()
        files = [Path(folder) / f"{name}.h5ad" for name in LAYERS]
        print(f"{args.genes:,} genes x {args.cells:,} cells, {args.nonzero:.0%} of them with counts")
        print(fresh.submit(compare, files).result())

        command = [sys.executable, "-m", "analysis.cli", "ase", *files, "--kind", "umi", "--quiet"]
        start, process = time.perf_counter(), subprocess.Popen([*command, "--out", Path(folder) / "out"])
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError("scnoise ase failed")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        cpu = usage.ru_utime + usage.ru_stime
        print(f"  file to report: {time.perf_counter() - start:.1f} s ({cpu:.1f} s of CPU), {peak:.2f} GB")


if __name__ == "__main__":
    main()
