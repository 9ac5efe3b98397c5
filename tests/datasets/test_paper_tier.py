"""The paper tier from end to end, with loopback in place of Zenodo, GEO, 10x, NeMO and GitHub."""

import shutil

import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.replication import Study
from tests.datasets.paper_hosts import CELLS, GENES, serve_paper_tier
from tests.project import ROOT, make

RECORD = "/api/records/7388133"
LOOMS = f"{RECORD}/files/looms.tar.gz/content"


@pytest.fixture
def served(host, shared, tmp_path):
    serve_paper_tier(host, shared / "mirror", tmp_path)
    host.faults[RECORD] = [(429, {"Retry-After": 1})]
    host.faults[f"{RECORD}/files/GP_2021_3_fits.tar.gz/content"] = ["corrupt"]
    return host


def test_an_interrupted_fetch_resumes_and_every_data_set_loads(served, tmp_path):
    served.faults[LOOMS] = ["cut"] + [(502, {})] * 3
    study = Study("paper", root=tmp_path)
    with pytest.raises(InputError, match=r"looms\.tar\.gz.*502"):
        study.fetch()
    served.requests.clear()
    done = make(tmp_path, "fetch", "DATA=paper")
    assert done.returncode == 0, done.stderr
    assert done.stderr.startswith("To download: ")
    asked = [(path.removeprefix(RECORD), bool(resumed)) for path, resumed in served.requests]
    assert asked[:2] == [("", False), ("/files/looms.tar.gz/content", True)]
    assert len(asked) == 3  # and the one archive whose turn had not come

    served.files.clear()
    names = [name for batch in study.batches().values() for name in batch]
    assert len(names) == 16
    for name in names:
        counts = study.counts(name)
        assert counts.n_obs == CELLS - name.startswith("allen")
        assert counts.var["length"].notna().sum() == counts.var["poly_a"].notna().sum() == GENES
        assert (study.authors_fit(name) is None) == (name == "heart_1k_v2")
    for contrast in map(study.role, ("cell_types", "replicated_cell_types")):
        for name in contrast.datasets:
            assert set(study.counts(name).obs["cell_type"]) == set(contrast.types)
    assert study.load("grun").n_obs == study.load("grun_controls").n_obs == 160


@pytest.mark.slow
def test_every_notebook_runs(served, tmp_path):
    served.faults[LOOMS] = ["cut"]
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    done = make(tmp_path, "--keep-going", "all", "DATA=paper")
    assert done.returncode == 0, done.stderr
    claims = pd.read_csv(tmp_path / "results" / "paper" / "claims.csv")
    assert claims["ours"].notna().sum() >= 45
