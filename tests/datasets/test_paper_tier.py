"""The paper tier from end to end, with loopback in place of Zenodo, GEO, 10x, NeMO and GitHub."""

import shutil

import pandas as pd
import pytest

from analysis.replication import Study
from tests.datasets.paper_hosts import CELLS, GENES, serve_paper_tier
from tests.project import ROOT, make

RECORD = "/api/records/7388133"
LOOMS = "/records/7388133/files/looms.tar.gz"


@pytest.fixture
def served(host, shared, tmp_path):
    serve_paper_tier(host, shared / "mirror", tmp_path)
    host.faults[RECORD] = [(429, {"Retry-After": 1})]
    host.faults["/records/7388133/files/GP_2021_3_fits.tar.gz"] = ["corrupt"]
    return host


def test_an_interrupted_fetch_resumes_and_every_data_set_loads(served, tmp_path):
    served.faults[LOOMS] = ["cut"] + [(502, {})] * 3
    served.faults[f"{RECORD}/files/looms.tar.gz/content"] = [(502, {})] * 4
    study = Study("paper", root=tmp_path)
    study.fetch()
    assert not list(study.downloads.glob("*.loom"))
    served.requests.clear()
    done = make(tmp_path, "fetch", "DATA=paper")
    assert done.returncode == 0, done.stderr
    assert done.stderr.startswith("To download: ")
    assert [(path, bool(resumed)) for path, resumed in served.requests] == [(RECORD, False), (LOOMS, True)]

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


def test_the_archive_of_fits_alone_gives_every_data_set(host, shared, tmp_path, monkeypatch):
    serve_paper_tier(host, shared / "mirror", tmp_path, with_looms=False)
    (mirror := tmp_path / "mirror").mkdir()
    (mirror / "GP_2021_3_fits.tar.gz").write_bytes(host.files["/records/7388133/files/GP_2021_3_fits.tar.gz"])
    monkeypatch.setenv("DATA_MIRROR", str(mirror))
    del host.files[RECORD]
    study = Study("paper", root=tmp_path)
    study.fetch()
    for name in ("pbmc_1k_v2", "allen_B05"):
        assert study.counts(name).shape == (CELLS, GENES)
        assert study.counts(name).var["length"].notna().all()
        assert study.authors_fit(name).n_cells == CELLS
    for role in ("cell_types", "replicated_cell_types"):
        contrast = study.role(role)
        for name in contrast.datasets:
            cells = study.load(study.dataset(name).cell_types_from)
            assert cells.n_obs == CELLS
            assert set(cells.obs["cell_type"]) == set(contrast.types)


@pytest.mark.slow
@pytest.mark.parametrize("with_looms", [True, False])
def test_every_notebook_runs(host, shared, tmp_path, with_looms):
    serve_paper_tier(host, shared / "mirror", tmp_path, with_looms)
    host.faults[LOOMS] = ["cut"]
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    done = make(tmp_path, "--keep-going", "all", "DATA=paper")
    assert done.returncode == 0, done.stderr
    claims = pd.read_csv(tmp_path / "results" / "paper" / "claims.csv")
    assert claims["ours"].notna().sum() >= 45
