"""The 20 x 21 scan beside Monod's, on the same real genes and one core each.

scnoise does the whole analysis, by default and by the published procedure: size factors, histograms, all
420 fits of every gene, the sampling point, standard errors and the test of fit. Monod, which takes cells as
equal, is timed in its optimiser alone, with every gene at random grid points. Its estimates and those of
the published procedure are then scored by the same exact likelihood.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from analysis import kinetics
from analysis.kinetics.models import MODELS
from analysis.replication import Study

DATASETS = ("heart_1k_v3", "pancreas", "allen_C01_gaba", "allen_B08_glut")
MONOD_FITS = 400
HERE = Path(__file__).resolve().parent


def timed(adata, clock=time.process_time, **options):
    """The fit, and the median of three timings."""
    seconds = []
    for _ in range(3):
        start = clock()
        fit = kinetics.fit(adata, progress=False, grid=(20, 21), **options)
        seconds.append(clock() - start)
    return fit, np.median(seconds)


def monod(fit, rng):
    """Monod's seconds a fit, and how much more log-likelihood ours has in each of its fits."""
    n_genes = len(fit.histograms.genes)
    genes = np.tile(np.arange(n_genes), -(-MONOD_FITS // n_genes))
    chosen, part = rng.integers(len(fit.scan.points), size=len(genes)), fit.histograms.take(genes)
    with tempfile.TemporaryDirectory() as folder:
        job, answer = Path(folder, "job.npz"), Path(folder, "answer.npz")
        lengths = np.log10(fit.genes.loc[part.genes, "length"].to_numpy())
        given = {"states": part.states, "offsets": part.offsets, "log_lengths": lengths, "chosen": chosen}
        np.savez(job, points=fit.scan.points, bounds=MODELS["bursty"].bounds, **given)
        command = [HERE.parent / ".venv-monod/bin/python", HERE / "monod_fits.py", job, answer]
        subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"}, cwd=folder)
        with np.load(answer) as stored:
            estimates, seconds = stored["estimates"], float(stored["seconds"])
    gains = []
    for gene, point, theirs in zip(genes, chosen, estimates, strict=True):
        states = fit.histograms.observed(fit.histograms.genes[gene])
        capture, shape = fit.scan.points[point] + [lengths[gene], 0], states[:, :2].max(axis=0) + 1
        tables = (
            kinetics.distribution(x, shape, capture=capture)
            for x in (fit.scan.estimates[point, gene], theirs)
        )
        ours, other = (
            np.log(table[states[:, 0], states[:, 1]].clip(1e-300)) @ states[:, 2] for table in tables
        )
        gains.append(ours - other)
    return seconds / len(genes), np.array(gains)


def main():
    study, rng = Study("sample"), np.random.default_rng(0)
    print("data              genes  Monod ms  default µs  ratio  strata  published µs  ratio  2 cores")
    for name in DATASETS:
        adata = study.counts(name)
        adata = adata[:, kinetics.gene_filter(adata)].copy()
        default, default_seconds = timed(adata, jobs=1)
        published, published_seconds = timed(adata, procedure="published", jobs=1)
        one, two = (timed(adata, time.perf_counter, jobs=jobs)[1] for jobs in (1, 2))
        theirs, gains = monod(published, rng)
        ours, paper = (
            seconds / (fit.scan.votes.sum() * len(fit.scan.points))
            for fit, seconds in ((default, default_seconds), (published, published_seconds))
        )
        print(
            f"{name:17} {len(published.histograms.genes):5} {theirs * 1e3:9.1f} {ours * 1e6:11.1f}"
            f" {theirs / ours:6.0f} {len(default.histograms.sizes):7}"
            f" {paper * 1e6:13.1f} {theirs / paper:6.0f} {one / two:8.2f}"
            f"  worse by 1: ours {(gains < -1).mean():.2%}, Monod {(gains > 1).mean():.2%}"
            f" of {len(gains)}; median gap {np.median(gains):.3f}"
        )


if __name__ == "__main__":
    main()
