"""Many groups, trends and designs, from Python and from the command."""

import json
import re
import shlex
import shutil
from pathlib import Path
from unittest.mock import Mock

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import io
from analysis.errors import InputError
from analysis.kinetics import compare, fit_groups
from analysis.kinetics.simulate import draw_genes, simulate_dataset
from analysis.replication import Study

ROOT = Path(__file__).parents[2]
AT = (-5.5, -0.6)
THETA = ["log10_b", "log10_beta", "log10_gamma"]
GENES = draw_genes(60).assign(length=8e4)
GENES.loc[GENES.index[:9], THETA] = 0.9, 0.1, 0.3
RISING, BY_GENOTYPE, BY_SEX = (GENES.index[i : i + 3] for i in (0, 3, 6))
STAGES = ["stem", "early", "late", "mature"]
ANIMALS = dict(zip("abcdef", zip(["WT"] * 3 + ["KO"] * 3, "ffmfmm", strict=True), strict=True))


@pytest.fixture(scope="module")
def cells():
    """Three genes' bursts grow over four stages, three are more frequent in KO and three larger in males."""
    rng, parts = np.random.default_rng(0), []
    for animal, (genotype, sex) in ANIMALS.items():
        for step, stage in enumerate(STAGES):
            genes = GENES.copy()
            genes.loc[RISING, "log10_b"] += np.log10(3) * step / 3
            genes.loc[BY_GENOTYPE, THETA[1:]] -= np.log10(2.5) * (genotype == "KO")
            genes.loc[BY_SEX, "log10_b"] += np.log10(3) * (sex == "m")
            parts.append(simulate_dataset(genes, 200, at=AT, rng=rng))
            labels = {
                "stage": stage,
                "animal": animal,
                "genotype": genotype,
                "sex": sex,
                "cage": f"of {genotype}",
            }
            parts[-1].obs = parts[-1].obs[[]].assign(**labels, pseudotime=step + rng.random(200))
    return anndata.concat(parts, index_unique="/", merge="first")


def grouped(adata, group_by="stage", **options):
    return fit_groups(adata, group_by=group_by, at=AT, size_factors=None, progress=False, **options)


@pytest.fixture(scope="module")
def groups(cells):
    return grouped(cells, replicate="animal")


@pytest.fixture(scope="module")
def folder(groups, tmp_path_factory):
    io.save(groups, path := tmp_path_factory.mktemp("fits"))
    return path


def assert_finds(result, names, cause):
    assert set(names) <= set(result.changed.index)
    assert len(result.changed) <= len(names) + 1
    assert result.genes.loc[names, "change"].mode()[0] == cause


def test_many_groups_share_one_false_discovery_rate(groups):
    result = compare(groups)
    assert (result.question, result.method, result.first) == ("any", "paired", None)
    assert_finds(result, RISING, "size")
    assert set(result.genes.loc[RISING, "group"]) <= {"stem", "mature"}
    contrasts = result.contrasts.dropna(subset="p_value")
    assert contrasts["contrast"].nunique() == 4 + 6
    np.testing.assert_allclose(contrasts["q_value"], stats.false_discovery_control(contrasts["p_value"]))
    ends = contrasts[contrasts[["first", "second"]].isin(["stem", "mature"]).all(axis=1)].loc[RISING]
    assert ends["log2_fold_size"].abs().mean() == pytest.approx(np.log2(3), abs=0.25)
    sizes = result.profiles.loc[RISING].groupby("group")["log2_size"].mean()[STAGES]
    np.testing.assert_allclose(sizes, np.log2(3) * np.linspace(-0.5, 0.5, 4), atol=0.2)


@pytest.mark.parametrize("trend", [STAGES, "pseudotime"])
def test_a_trend_is_the_change_from_end_to_end(groups, trend):
    result = compare(groups, trend=trend)
    assert (result.question, result.first, result.second) == ("trend", "stem", "mature")
    assert_finds(result, RISING, "size")
    assert result.genes.loc[RISING, "log2_fold_size"].mean() == pytest.approx(np.log2(3), abs=0.25)


def test_bins_of_pseudotime_need_no_replicates(cells):
    result = compare(grouped(cells[cells.obs["animal"].isin(["a", "b"])].copy(), "pseudotime"), trend=True)
    assert result.method == "likelihood ratio"
    assert_finds(result, RISING, "size")


@pytest.mark.parametrize("among", [None, ["late"]])
def test_a_design_tells_genotype_from_sex(groups, among):
    result = compare(groups, among=among, design="~ sex + genotype", contrast=("genotype", "KO", "WT"))
    assert (result.first, result.second, result.method) == ("WT", "KO", "unpaired")
    assert_finds(result, BY_GENOTYPE, "frequency")
    assert result.genes.loc[BY_GENOTYPE, "log2_fold_frequency"].mean() == pytest.approx(np.log2(2.5), abs=0.3)
    assert_finds(compare(groups, among=among, design="~ genotype + sex"), BY_SEX, "size")


def test_the_last_term_is_tested_unless_groups_are_named(groups):
    assert compare(groups, design="~ stage + genotype").column == "genotype"
    assert compare(groups, "stem", "late", design="~ stage + animal").column == "stage"


def test_the_paired_test_is_a_design(groups):
    by_formula = compare(groups, "stem", "late", design="~ animal + stage")
    pd.testing.assert_frame_equal(by_formula.genes, compare(groups, "stem", "late").genes)


def test_groups_named_by_numbers_are_found_in_any_spelling(cells):
    adata = cells[:600].copy()
    adata.obs["cluster"] = np.repeat(["0.0", "1.0", "10.0"], 200)
    result = compare(grouped(adata, "cluster"), "10", "0")
    assert (result.first, result.second) == ("10.0", "0.0")


def test_a_comparison_resumes_from_its_checkpoint(groups, monkeypatch):
    kept = {}
    whole = compare(groups, "stem", "late", checkpoint=kept)
    monkeypatch.setattr("analysis.kinetics.core.workers._run", None)
    pd.testing.assert_frame_equal(compare(groups, "stem", "late", checkpoint=kept).genes, whole.genes)


def test_a_cluster_gives_the_same_answer(groups):
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        there = compare(groups, among=["late"], contrast="sex", client=client)
    pd.testing.assert_frame_equal(there.genes, compare(groups, among=["late"], contrast="sex").genes)


@pytest.mark.parametrize(
    ("words", "question"),
    [
        ("", {}),
        ("--trend --groups stem early late", {"trend": STAGES[:3]}),
        (
            "--design '~ sex + genotype' --contrast genotype KO WT",
            {"design": "~ sex + genotype", "first": "WT"},
        ),
    ],
)
def test_the_command_gives_what_python_does(scnoise, groups, folder, tmp_path, words, question):
    assert scnoise("compare", folder, *shlex.split(words), "--out", tmp_path / "out") == 0
    expected, table = compare(groups, **question), pd.read_csv(tmp_path / "out/genes.csv", index_col="gene")
    np.testing.assert_allclose(table["p_value"], expected.genes["p_value"], rtol=1e-4)
    assert list(table["change"]) == list(expected.genes["change"])
    assert (tmp_path / "out/contrasts.csv").exists() == (not question)
    assert json.loads((tmp_path / "out/summary.json").read_text())["question"] == expected.question
    assert io.load(tmp_path / "out").samples == expected.samples


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"design": "~ sex + cage + genotype"}, "confounded.*'genotype' cannot be told from one in 'cage'"),
        ({"design": "~ animal + genotype"}, "confounded.*'animal'"),
        ({"design": "~ animal * stage"}, "no replication"),
        ({"design": "~ diet + genotype"}, "diet.*have the columns.*'sex'"),
        ({"design": "~ sex +"}, "cannot use the design"),
        ({"design": "y ~ sex"}, "nothing before the ~"),
        ({"design": "~ sex", "contrast": "genotype"}, "lacks 'genotype'"),
        ({"contrast": ("genotype", "KO")}, "column, tested level and reference level"),
        ({"contrast": ("genotype", "ko", "WT")}, "no group 'ko'"),
        ({"trend": True}, "needs the order of the groups"),
        ({"trend": "age"}, "no column 'age'"),
        ({"among": ["stem"]}, "nothing to compare"),
        ({"procedure": "published"}, "two groups"),
    ],
)
def test_impossible_questions_name_the_cause(groups, question, cause):
    with pytest.raises(InputError, match=cause):
        compare(groups, **question)


def test_the_lineage_tutorial(scnoise, shared, tmp_path, monkeypatch):
    """As it is written, but on a tenth of the genes."""
    monkeypatch.setenv("DATA_MIRROR", str(shared / "mirror"))
    shutil.copy(ROOT / "data_manifest.yaml", tmp_path)
    pancreas = Study("sample", root=tmp_path).counts("pancreas")
    monkeypatch.setattr(
        "analysis.replication.Study", lambda tier: Mock(counts=lambda name: pancreas[:, ::10].copy())
    )
    monkeypatch.chdir(tmp_path)
    for language, code in re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial_lineage.md").read_text(), re.DOTALL
    ):
        if language == "python":
            exec(code, {})
        else:
            assert {scnoise(*shlex.split(line)[1:]) for line in code.splitlines()} == {0}
    trend = io.load("trend")
    assert trend.genes["p_value"].count() > 0.9 * len(io.load("fits").fits["Beta"]["all"].histograms.genes)
    assert len(trend.changed) > 20
    assert (tmp_path / "lineage.pdf").is_file()
