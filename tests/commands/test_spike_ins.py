import json

import numpy as np
import pandas as pd
import pytest

from analysis import io, noise


def table(path):
    return pd.read_csv(path, index_col=0)


def decompose(scnoise, example, out, *options, kind="umi"):
    files = example / f"{kind}_counts.csv", "--spikes", example / f"{kind}_spikes.csv"
    assert scnoise("decompose", *files, "--kind", kind.replace("read", "reads"), *options, "--out", out) == 0
    return table(out / "genes.csv"), json.loads((out / "summary.json").read_text())


def test_decompose_writes_what_the_library_returns(scnoise, example, tmp_path):
    genes, summary = decompose(scnoise, example, tmp_path)
    adata = io.with_spikes(
        io.read_count_table(example / "umi_counts.csv"), io.read_spikes(example / "umi_spikes.csv")
    )
    direct = noise.decompose(adata, kind="umi")
    pd.testing.assert_frame_equal(io.load(tmp_path).genes, direct.genes, check_exact=True)
    for column in ("molecules", "biological_fraction", "biological_cv"):
        np.testing.assert_allclose(genes[column], direct.genes[column], rtol=1e-10)
    for key in ("eta", "theta_mean", "theta_var", "gamma_mean", "gamma_var"):
        assert summary[key] == getattr(direct.noise, key)
    truth = table(example / "truth_decompose.csv")
    assert (genes["molecules"] / truth["true_molecules"]).median() == pytest.approx(1, abs=0.15)


def test_labels_choose_the_cells_and_name_the_batches(scnoise, example, tmp_path):
    labels = table(example / "umi_batches.csv").iloc[10:].rename(columns={"batch": "Plate"})
    labels.to_csv(tmp_path / "labels.csv")
    _, summary = decompose(
        scnoise, example, tmp_path / "out", "--labels", tmp_path / "labels.csv", "--batch", "plate"
    )
    assert (summary["cells"], set(summary["batch_eta"])) == ({"ok": len(labels)}, {"1", "2"})


def test_batches_can_be_turned_off(scnoise, example, tmp_path):
    _, summary = decompose(
        scnoise, example, tmp_path, "--labels", example / "umi_batches.csv", "--batch", "none"
    )
    assert summary["batch_eta"] is None


def test_decompose_without_spike_ins(scnoise, example, tmp_path):
    counts = table(example / "umi_counts.csv")
    counts[~counts.index.str.startswith("Spike")].to_csv(tmp_path / "genes.csv")
    assert scnoise("decompose", tmp_path / "genes.csv", "--kind", "umi", "--out", tmp_path / "out") == 0
    direct = noise.decompose(io.read_count_table(tmp_path / "genes.csv"), kind="umi")
    pd.testing.assert_frame_equal(io.load(tmp_path / "out").genes, direct.genes)
    assert "counts as biological" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert scnoise("decompose", tmp_path / "genes.csv", "--kind", "reads", "--out", tmp_path / "out") == 2


def test_lengths_scale_the_molecules_of_read_counts(scnoise, example, tmp_path):
    ids = table(example / "read_counts.csv").index
    pd.Series(np.where(ids.str.startswith("Spike"), 1000, 2000), ids, name="length").to_csv(
        tmp_path / "lengths.csv"
    )
    plain, _ = decompose(scnoise, example, tmp_path / "a", "--bootstrap", 0, kind="read")
    scaled, _ = decompose(
        scnoise, example, tmp_path / "b", "--lengths", tmp_path / "lengths.csv", kind="read"
    )
    np.testing.assert_allclose(scaled["molecules"], plain["molecules"] / 2)


def test_ase_finds_the_planted_genes_whatever_the_order_of_the_tables(scnoise, example, tmp_path):
    table(example / "allele_b.csv").iloc[::-1, ::-1].to_csv(tmp_path / "shuffled.tsv", sep="\t")
    options = (
        *(
            "--spike-counts",
            example / "read_counts.csv",
            "--spikes",
            example / "read_spikes.csv",
            "--kind",
            "reads",
        ),
        *("--features", example / "snps.csv", "--gene-sets", example / "gene_sets.gmt"),
    )
    for name, other in (("a", example / "allele_b.csv"), ("b", tmp_path / "shuffled.tsv")):
        assert scnoise("ase", example / "allele_a.csv", other, *options, "--out", tmp_path / name) == 0
    features, truth = table(tmp_path / "a" / "features.csv"), table(example / "truth_ase.csv")
    pd.testing.assert_frame_equal(features, table(tmp_path / "b" / "features.csv"))
    assert features.index.name == "feature"
    assert {"mean_allelic_ratio", "p_value", "q_value"} <= set(features)
    assert features["called"][truth["planted"] == "none"].mean() < 0.05
    assert (
        features["called"][(truth["planted"] == "stochastic") & (truth["true_molecules"] > 100)].mean() > 0.5
    )
    np.testing.assert_allclose(io.load(tmp_path / "a").features["p_value"], features["p_value"])
    assert table(tmp_path / "a" / "enrichment.csv")["p_value"].idxmin() == "planted_stochastic"
