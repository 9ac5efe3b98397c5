"""A tier of which one file cannot be fetched."""

import re

import pandas as pd
import pytest
import yaml

from analysis.datasets.manifest import read_manifest
from analysis.kinetics.simulate import simulate_dataset
from analysis.replication.availability import filled
from tests.datasets.conftest import host  # noqa: F401
from tests.project import ROOT, make

NOTEBOOK = """\
# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
from analysis.replication import Notebook, estimates

study = Notebook(tier, smoke)
study.claim("{claim}", {{name: estimates.exact(study.counts(name).n_obs) for name in {names}}})
"""


def test_what_can_run_runs_and_the_rest_follows_once_the_file_is_there(host, tmp_path):  # noqa: F811
    for name, n_cells in (("a", 20), ("b", 40)):
        simulate_dataset(20, n_cells).write_h5ad(tmp_path / f"{name}.h5ad")
    host.files["/a.h5ad"] = (tmp_path / "a.h5ad").read_bytes()
    tier = {
        "files": {f"{name}.h5ad": {"url": f"http://{host.address}/{name}.h5ad"} for name in "ab"},
        "datasets": {name: {"files": {"counts": f"{name}.h5ad"}, "batch": "one"} for name in "ab"},
    }
    (tmp_path / "data_manifest.yaml").write_text(yaml.safe_dump({"format_version": 1, "tiers": {"t": tier}}))
    (folder := tmp_path / "notebooks" / "length_bias").mkdir(parents=True)
    (folder / "every.py").write_text(NOTEBOOK.format(claim="nig_fit", names='study.role("counts")'))
    (folder / "only_b.py").write_text(NOTEBOOK.format(claim="retained_share", names='["b"]'))

    def run(*arguments):
        done = make(tmp_path, "all", "DATA=t", *arguments)
        ours = pd.read_csv(tmp_path / "results" / "t" / "claims.csv", index_col="id")["ours"].dropna()
        return done, sorted(re.findall(r"^(\w+): done", done.stdout, re.MULTILINE)), ours.to_dict()

    for expected in (["every"], []):
        done, ran, ours = run()
        assert (ran, ours) == (expected, {"nig_fit": 20})
        assert done.returncode != 0
        assert done.stderr.count("1 file is missing.\n- b.h5ad") == 1
    done, ran, ours = run(f"DATA_MIRROR={tmp_path}")
    assert (done.returncode, ran, ours) == (0, ["every", "only_b"], {"nig_fit": 30, "retained_share": 40})


@pytest.mark.parametrize(
    ("missing", "role", "expected"),
    [
        ("heart_1k_v3.sd", "overview", ["pancreas", "neuron_1k_v3"]),
        ("mouse_genes.rda", "overview", ["heart_1k_v3", "neuron_1k_v3"]),  # it holds the pancreas's lengths
        ("allen_B01_gaba.sd", "technical_replicates", []),
        ("allen_C01_glutamatergic.loom", "cell_types", None),
        ("neuron_1k_v3.res", "control", "neuron_1k_v3"),
    ],
)
def test_a_role_loses_only_what_lacks_a_file(missing, role, expected):
    assert filled(read_manifest(ROOT).tier("sample"), role, {missing}) == expected
