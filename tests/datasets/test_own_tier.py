"""A user's own files, as `scnoise simulate` writes them, in a tier of their own."""

import shutil

import pandas as pd
import pytest
import yaml

from analysis.cli import main
from analysis.replication import Study
from tests.project import ROOT, make

DATASETS = {
    "cells": {"files": {"counts": "in/counts.h5ad", "lengths": "in/lengths.csv"}, "batch": "mine"},
    "umis": {
        "loader": "tables.spike_ins",
        "files": {
            "counts": "in/umi_counts.csv",
            "spikes": "in/umi_spikes.csv",
            "labels": "in/umi_batches.csv",
        },
    },
    "hybrids": {
        "loader": "tables.alleles",
        "files": {
            "allele_a": "in/allele_a.csv",
            "allele_b": "in/allele_b.csv",
            "features": "in/snps.csv",
            "spike_counts": "in/read_counts.csv",
            "spikes": "in/read_spikes.csv",
        },
    },
    "sets": {"loader": "tables.gene_sets", "files": {"gmt": "in/gene_sets.gmt"}},
}
TIERS = {
    "kinetics": (["cells"], {"showcase": "cells"}),
    "spikes": (
        ["umis", "hybrids", "sets"],
        {"umi_spike_ins": "umis", "alleles": "hybrids", "gene_sets": "sets"},
    ),
}


@pytest.fixture
def project(tmp_path):
    main(["simulate", "--out", str(tmp_path / "in"), "--genes", "60", "--cells", "400"])
    tiers = {
        tier: {"datasets": {name: DATASETS[name] for name in names}, "roles": roles}
        for tier, (names, roles) in TIERS.items()
    }
    manifest = {"format_version": 1, "smoke": Study(root=ROOT).manifest.smoke.model_dump(mode="json")}
    (tmp_path / "data_manifest.yaml").write_text(yaml.safe_dump(manifest | {"tiers": tiers}))
    return tmp_path


def test_own_spike_in_and_allele_tables_load(project):
    batches = pd.read_csv(project / "in" / "umi_batches.csv", dtype=str)
    batches[3:].rename(columns=str.title).to_csv(project / "in" / "umi_batches.csv", index=False)
    study = Study("spikes", root=project)
    cells = study.load("umis").obs
    assert cells["kept"].tolist() == [False] * 3 + [True] * (len(batches) - 3)
    assert cells["batch"][3:].tolist() == batches["batch"][3:].tolist()
    hybrids = study.load("hybrids")
    assert hybrids["alleles"].obs_names.equals(hybrids["spikes"].obs_names)
    assert {gene for genes in study.load("sets").values() for gene in genes} == set(
        hybrids["alleles"].var["gene"]
    )


@pytest.mark.slow
@pytest.mark.parametrize("tier", TIERS)
def test_every_notebook_runs_with_most_roles_empty(project, tier):
    shutil.copytree(ROOT / "notebooks", project / "notebooks")
    done = make(project, "--keep-going", "smoke", f"DATA={tier}")
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(project / "results" / f"{tier}-smoke" / "claims.csv")["ours"].notna().sum() >= 5
