import importlib
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
import yaml

from analysis.errors import InputError
from analysis.replication import Study, sources, step

runs = []


@step
def longest(study, name):
    runs.append(name)
    return study.load(name)["length"].max()


@step
def total(study, names, scale=1):
    runs.append("total")
    return pd.DataFrame({"sum": [scale * sum(longest(study, name) for name in names)]})


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Gives a fresh Study of two one-gene data sets, whose entries the keywords extend."""
    monkeypatch.delenv("SCNOISE_KEEP_STEPS", raising=False)
    runs.clear()
    for name, length in (("a", 100), ("b", 2000)):
        (tmp_path / f"{name}.csv").write_text(f"symbol,length\nG,{length}\n")

    def study(smoke=False, **changes):
        entries = {name: {"loader": "genes.poly_a_table", "files": {"table": f"{name}.csv"}} for name in "ab"}
        datasets = {name: entry | changes.get(name, {}) for name, entry in entries.items()}
        text = yaml.safe_dump({"format_version": 1, "tiers": {"t": {"datasets": datasets}}})
        (tmp_path / "data_manifest.yaml").write_text(text)
        return Study("t", smoke, root=tmp_path)

    return study


def test_a_changed_file_or_entry_redoes_only_what_read_it(project, tmp_path):
    assert total(project(), ["a", "b"])["sum"].item() == 2100
    assert total(project(), names=["a", "b"], scale=1)["sum"].item() == 2100
    assert runs == ["total", "a", "b"]
    (tmp_path / "b.csv").write_text("symbol,length\nG,30000\n")
    assert total(project(), ["a", "b"])["sum"].item() == 30100
    assert runs[3:] == ["total", "b"]
    total(project(a={"options": {"min_run": 6}}), ["a", "b"])
    assert runs[5:] == ["total", "a"]


def test_arguments_and_smoke_runs_have_results_of_their_own(project):
    assert [total(project(), ["a"], scale)["sum"].item() for scale in (1, 2)] == [100, 200]
    longest(project(smoke=True), "a")
    assert runs == ["total", "a", "total", "a"]


@pytest.mark.parametrize(
    ("edited", "redone"),
    [("datasets/genes.py", True), ("plots/style.py", False), ("replication/site.py", False)],
)
def test_changed_code_redoes_the_steps_that_had_loaded_it(project, monkeypatch, edited, redone):
    importlib.import_module("analysis.plots.style")
    monkeypatch.delitem(sys.modules, "analysis.replication.site", raising=False)
    longest(project(), "a")
    before = sources.fingerprint
    monkeypatch.setattr(
        sources, "fingerprint", lambda path: "new" if path == sources.PACKAGE / edited else before(path)
    )
    longest(project(), "a")
    assert runs == ["a"] * (1 + redone)


def test_concurrent_callers_share_one_run(project):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda study: longest(study, "a"), [project() for _ in range(4)])) == [100] * 4
    assert runs == ["a"]


def test_an_unfinished_result_is_never_used(project, tmp_path):
    longest(project(), "a")
    (record,) = tmp_path.glob("results/t/steps/*longest*/step.json")
    record.unlink()  # it is written last
    (record.parent / "result" / "result.zip").write_bytes(b"half")
    assert longest(project(), "a") == 100


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"files": {"table": "gone.csv"}}, "gone.csv.*neither among the files"),
        ({"files": {"tabel": "a.csv"}}, "do not suit genes.poly_a_table.*It takes table"),
        ({"loader": "genes.nothing"}, "names the loader genes.nothing"),
    ],
)
def test_a_faulty_entry_is_explained(project, entry, message):
    with pytest.raises(InputError, match=message):
        project(a=entry).load("a")
