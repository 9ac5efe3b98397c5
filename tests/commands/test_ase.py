"""``scnoise ase`` without spike-ins."""

import json

import numpy as np
import pandas as pd
import pytest

from analysis import ase, io


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """80 genes in two kinds of cell. Gene 0 uses one allele in each cell; gene 1 leans to A in one kind."""
    folder, rng = tmp_path_factory.mktemp("alleles"), np.random.default_rng(0)
    labels = pd.DataFrame({"Cell type": np.repeat(["x", "<y>"], 120), "mouse": np.tile([1, 2, 3], 80)})
    labels.index = pd.Index([f"c{j}" for j in labels.index], name="cell")
    totals, share = rng.poisson(5, (80, 240)), rng.beta(10, 10, (80, 240))
    share[0], share[1, :120] = rng.integers(2, size=240), 0.9
    a = pd.DataFrame(rng.binomial(totals, share), [f"g{i}" for i in range(80)], labels.index, "Int64")
    a.iloc[2, :40] = pd.NA
    for name, table in {"a": a, "b": totals - a, "total": a * 0 + totals, "labels": labels}.items():
        table.to_csv(folder / f"{name}.csv")
    return folder


def table(path):
    return pd.read_csv(path, index_col=0)


def test_the_command_gives_the_librarys_answer_and_says_its_question(scnoise, files, tmp_path):
    assert (
        scnoise("ase", files / "a.csv", files / "total.csv", "--total", "--kind", "umi", "--out", tmp_path)
        == 0
    )
    direct = ase.stochastic_ase(io.read_alleles(files / "a.csv", files / "b.csv"), kind="umi")
    pd.testing.assert_frame_equal(io.load(tmp_path).features, direct.features)
    features, summary = table(tmp_path / "features.csv"), json.loads((tmp_path / "summary.json").read_text())
    assert features.index[features["called"]].tolist()[0] == "g0"
    assert features.loc["g2", "mean_a"] == pytest.approx(table(files / "a.csv").loc["g2"].mean())
    assert (summary["question"], summary["redraw_check"]["verdict"]) == (direct.question, "holds")


def test_groups_come_from_a_label_table(scnoise, files, tmp_path):
    options = "--labels", files / "labels.csv", "--group-by", "cell type", "--replicate", "mouse"
    assert scnoise("ase", files / "a.csv", files / "b.csv", "--kind", "umi", *options, "--out", tmp_path) == 0
    features, differences = table(tmp_path / "features.csv"), table(tmp_path / "differences.csv")
    assert features.loc["g0"].set_index("group")["called"].to_dict() == {"x": True, "<y>": True}
    assert differences.query("fraction_differs")["fraction_highest"].to_dict() == {"g1": "x"}
    assert "<y>" not in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--spikes", "ercc.csv"), "need --spike-counts"),
        (("--spike-counts", "counts.csv"), "needs --spikes"),
        (("--replicate", "mouse"), "needs --group-by"),
        (("--group-by", "clone"), "--labels"),
        (("--procedure", "published"), "against spike-ins"),
    ],
)
def test_options_that_do_not_fit_are_refused(scnoise, files, tmp_path, capsys, options, message):
    assert scnoise("ase", files / "a.csv", files / "b.csv", "--kind", "umi", *options, "--out", tmp_path) == 2
    assert message in capsys.readouterr().err
