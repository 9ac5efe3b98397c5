import json

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from analysis import io, kinetics

OPTIONS = ("--at", -5.8, -0.75, "--quiet")


def test_clusters_from_the_command_are_pythons_and_can_be_compared(scnoise, example, tmp_path):
    counts, out = example / "counts.h5ad", tmp_path / "clusters"
    assert scnoise("cluster", counts, "--k", 2, "--out", out, *OPTIONS) == 0
    cells = pd.read_csv(out / "cells.csv", index_col="cell", dtype={"cluster": str})
    adata = io.read_counts(counts)
    direct = kinetics.cluster(adata, k=2, at=(-5.8, -0.75), progress=False).assignments
    assert list(cells["cluster"]) == list(direct["cluster"])
    assert cells["probability"].between(0.5, 1).all()
    assert adjusted_rand_score(adata.obs["cell_type"], cells["cluster"]) > 0.5
    assert sum(json.loads((out / "summary.json").read_text())["clusters"].values()) == adata.n_obs

    assert scnoise("compare", out, "--out", tmp_path / "changes", "--quiet") == 0
    called = pd.read_csv(tmp_path / "changes" / "genes.csv", index_col="gene").query("q_value < 0.05").index
    truth = pd.read_csv(example / "truth_fit.csv", index_col="gene").query("planted != 'none'").index.unique()
    assert len(called.intersection(truth)) >= len(truth) / 2
    assert len(called.difference(truth)) <= 2


def test_a_start_from_labels_on_a_dask_scheduler(scnoise, example, tmp_path):
    distributed = pytest.importorskip("distributed")
    words = (
        "--labels",
        example / "labels.csv",
        "--start",
        "cell_type",
        "--replicate",
        "sample",
        "--max-genes",
        12,
    )
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        where = ("--scheduler", cluster.scheduler_address, "--out", tmp_path)
        assert scnoise("cluster", example / "counts.h5ad", *words, *OPTIONS, "--rounds", 1, *where) == 0
        assert cluster.scheduler.n_tasks > 0
    assert {name: len(fits) for name, fits in io.load(tmp_path).fits.items()} == {"A": 3, "B": 3}


def test_the_number_of_clusters_is_asked_for(scnoise, example, tmp_path, capsys):
    assert scnoise("cluster", example / "counts.h5ad", "--out", tmp_path) == 2
    assert "give --k" in capsys.readouterr().err
