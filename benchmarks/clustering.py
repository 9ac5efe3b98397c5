"""Kinetic clusters against published cell types, in one population, and beside Monod's meK-Means."""

import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import igraph
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_limits

from analysis import kinetics
from analysis.kinetics.assignment import rounds
from analysis.kinetics.assignment.search import Search
from analysis.kinetics.assignment.starts import first_guess
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.estimation.location import fixed_point
from analysis.kinetics.estimation.options import Options
from analysis.kinetics.estimation.samples import Prepared
from analysis.kinetics.models import MODELS
from analysis.replication import Study

HERE = Path(__file__).resolve().parent
LIBRARIES = [f"allen_{name}_glut" for name in ("B08", "C01", "F08", "H12")]
RESOLUTIONS = (0.1, 0.25, 0.5, 1.0, 2.0)
QUIET = {"jobs": 1, "progress": False}
POINT, ROUNDS = (-5.8, -0.8), 10


def typed(study, name, n_types):
    """The cells of a data set's commonest published types."""
    adata = study.counts(name)
    return adata[adata.obs["cell_type"].isin(adata.obs["cell_type"].value_counts().index[:n_types])].copy()


def components(adata):
    """Principal components of log-normalised total counts of the most variable genes, as is usual."""
    totals = (adata.layers["unspliced"] + adata.layers["spliced"]).toarray()
    depths = totals.sum(axis=1, keepdims=True).clip(1)
    logs = np.log1p(totals / depths * np.median(depths))
    return PCA(20, random_state=0).fit_transform(logs[:, np.argsort(-logs.var(axis=0))[:2000]])


def leiden(adata):
    """The best index of five resolutions: the published types choose it, which favours Leiden."""
    random.seed(0)
    edges = np.transpose(kneighbors_graph(components(adata), 15).nonzero())
    graph = igraph.Graph(adata.n_obs, edges).simplify()
    found = (graph.community_leiden("modularity", resolution=r).membership for r in RESOLUTIONS)
    return max(adjusted_rand_score(adata.obs["cell_type"], labels) for labels in found)


def cell_types(study):
    rows = {}
    for name, k in [*((name, 3) for name in LIBRARIES), ("allen_C01_glut", 6), ("pancreas", 8)]:
        adata, start = typed(study, name, k), time.process_time()
        found = kinetics.cluster(adata, k=k, genes=kinetics.gene_filter(adata), **QUIET)
        rows[name, k] = {
            "cells": adata.n_obs,
            "seconds": time.process_time() - start,
            "ours": adjusted_rand_score(adata.obs["cell_type"], found.assignments["cluster"].cat.codes),
            "Leiden": leiden(adata),
            "stability": found.stability,
            "agreement": found.agreement,
        }
        print(f"{name}, {k} types:", ", ".join(f"{key} {value:.4g}" for key, value in rows[name, k].items()))
    table = pd.DataFrame(rows).T
    print("mean of the four libraries:", table[["ours", "Leiden"]][:4].mean().round(2).to_dict())


def one_population():
    """Cells that differ in size alone. Genes below P = 0.05 should be about 5%."""
    rows = []
    for seed in range(3):
        adata = kinetics.simulate_dataset(200, 2000, size_cv=0.4, share_sd=0.2, rng=seed)
        found = kinetics.cluster(adata, k=2, **QUIET)
        adata.obs["ours"] = found.assignments["cluster"]
        adata.obs["k_means"] = KMeans(2, random_state=0).fit_predict(components(adata))
        ways = {
            "held-out genes": found,
            "held-out genes, started from k-means": kinetics.cluster(adata, start="k_means", **QUIET),
            "the same genes": kinetics.fit_groups(adata, group_by="ours", landscape=False, **QUIET),
        }
        for way, groups in ways.items():
            genes = kinetics.compare(groups, jobs=1).genes.dropna(subset="p_value")
            row = {"way": way, "genes called": (genes["q_value"] < 0.05).sum()}
            row |= {f"{p} < 0.05": (genes[p] < 0.05).mean() for p in genes.filter(regex="^p_value")}
            rows.append(row | {name: getattr(groups, name, np.nan) for name in ("stability", "agreement")})
    print(pd.DataFrame(rows).groupby("way", sort=False).mean().round(3).to_string())


def one_clustering(adata, size_factors):
    """Seconds from the counts to the clusters, with the first guess and `ROUNDS` rounds, as in meK-Means."""
    start = time.process_time()
    options = Options("bursty", "length", "default", POINT, (1, 1), None, False, 1.0, "length", 0)
    prepared = Prepared.of(Counts.of(adata), options, adata.var_names, size_factors)
    whole = prepared.whole()
    mixture = Search.of(prepared, whole, fixed_point(whole, POINT, 1.0), 3, adata.n_vars, Workers(1)).mixture
    with mock.patch.object(rounds, "_SETTLED", 0):  # Monod never stops early
        mixture.settle(first_guess(mixture.states, 3, np.random.default_rng(0)), ROUNDS)
    return time.process_time() - start


def monod(adata):
    with tempfile.TemporaryDirectory() as folder:
        job, answer = Path(folder, "job.npz"), Path(folder, "answer.npz")
        counts = [adata.layers[name].toarray().T for name in ("unspliced", "spliced")]
        given = {"counts": counts, "log_lengths": np.log10(adata.var["length"].to_numpy()), "point": POINT}
        np.savez(job, bounds=MODELS["bursty"].bounds, k=3, rounds=ROUNDS, **given)
        command = [HERE.parent / ".venv-monod/bin/python", HERE / "monod_clusters.py", job, answer]
        one_core = os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run(command, check=True, env=one_core, cwd=folder, stdout=subprocess.DEVNULL)
        with np.load(answer) as stored:
            return float(stored["seconds"])


def speed(study):
    adata = typed(study, LIBRARIES[0], 3)
    adata = adata[:, kinetics.gene_filter(adata) & adata.var["length"].notna()].copy()
    theirs = monod(adata)
    print(
        f"{adata.n_obs} cells, {adata.n_vars} genes, 3 clusters, {ROUNDS} rounds: Monod takes {theirs:.1f} s"
    )
    for name, size_factors in (("equal cells, as in Monod", None), ("with size factors", "auto")):
        with threadpool_limits(1):  # one core, as Monod has
            ours = np.median([one_clustering(adata, size_factors) for _ in range(5)])
        print(f"  {name}: {ours:.3f} s, {theirs / ours:.0f} times faster")


def main():
    logging.disable(logging.WARNING)
    study = Study("sample")
    parts = {"types": lambda: cell_types(study), "null": one_population, "speed": lambda: speed(study)}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
