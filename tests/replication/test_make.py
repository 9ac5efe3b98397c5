"""The Makefile and the runner, on three small notebooks and a user's own tier."""

import re

import nbformat
import pandas as pd
import yaml

from analysis.kinetics.simulate import simulate_dataset
from analysis.replication import Study, site
from tests.project import make

NOTEBOOK = """\
# %% [markdown]
# # Depth of {name}

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
from matplotlib import pyplot as plt
from analysis.replication import Notebook

study = Notebook(tier, smoke)
counts = study.counts("{name}")
figure, ax = plt.subplots()
study.lacks("a second library", ax)
study.save(figure, "{name}", data=["{name}"])
study.claim("{claim}", counts.n_obs / 100, data=["{name}"])
"""
TITLE = "=$\\nonsense$ <script>cells</script>"


def test_make_all_redoes_only_what_changed(tmp_path):
    def run(*goals):
        done = make(tmp_path, *goals, "DATA=mine")
        assert done.returncode == 0, done.stderr
        return sorted(re.findall(r"^(\w+): done", done.stdout, re.MULTILINE))

    def write_counts(name, n_cells):
        simulate_dataset(20, n_cells).write_h5ad(tmp_path / f"{name} $1 #.h5ad")

    (tmp_path / "notebooks" / "length_bias").mkdir(parents=True)
    lacking = NOTEBOOK.replace("counts = ", 'study.require("alleles", "allele counts")\ncounts = ')
    (tmp_path / "notebooks/length_bias/zero.py").write_text(lacking.format(name="none", claim="none"))
    claims = {"one": "unspliced_length_correlation", "two": "spliced_length_correlation"}
    for name, claim in claims.items():
        write_counts(name, 50)
        (tmp_path / f"notebooks/length_bias/{name}.py").write_text(NOTEBOOK.format(name=name, claim=claim))
    datasets = {name: {"title": TITLE, "files": {"counts": f"{name} $1 #.h5ad"}} for name in claims}
    manifest = {"format_version": 1, "tiers": {"mine": {"datasets": datasets}}}
    (tmp_path / "data_manifest.yaml").write_text(yaml.safe_dump(manifest))
    results = tmp_path / "results" / "mine"

    assert run("all") == ["one", "two", "zero"]
    (shown,) = nbformat.read(results / "notebooks" / "zero.ipynb", 4).cells[-1].outputs
    assert "has no allele counts" in shown.data["text/markdown"]
    assert sorted(path.name for path in results.glob("figures/*")) == [
        "one.pdf",
        "one.png",
        "two.pdf",
        "two.png",
    ]
    table = pd.read_csv(results / "claims.csv", index_col="id")
    assert list(table.columns[:5]) == ["claim", "published", "ours", "data", "verdict"]
    assert table["verdict"][list(claims.values())].tolist() == ["stand-in agrees", "stand-in disagrees"]
    assert set(table["data"].iloc[:2]) == {f"Stand-in real data: {TITLE}"}
    assert set(table["verdict"].iloc[2:]) == {"not testable on this data"}
    assert make(tmp_path, "--question", "all", "DATA=mine").returncode == 0

    write_counts("two", 15)
    assert run("all") == ["two"]
    assert pd.read_csv(results / "claims.csv").loc[1, ["ours", "verdict"]].tolist() == [
        0.15,
        "stand-in agrees",
    ]
    front = site.front_page(Study("mine", root=tmp_path), {})
    assert "&lt;script&gt;cells" in front
    assert "<script>" not in front

    (tmp_path / "one $1 #.h5ad").write_text("not counts")
    failed = make(tmp_path, "all", "DATA=mine")
    assert failed.returncode != 0
    assert "one $1 #.h5ad" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert not (results / "notebooks" / "one.ipynb").exists()


def test_a_tier_name_is_never_run_as_a_command(tmp_path):
    done = make(tmp_path, "all", "DATA=$(shell touch made)")
    assert "DATA must name one tier" in done.stderr
    assert not list(tmp_path.iterdir())
