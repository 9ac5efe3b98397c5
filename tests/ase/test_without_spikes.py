"""The nulls that need no spike-ins, the rule of three cells, and the pooling of SNPs."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special

from analysis import io
from analysis.ase import RedrawCheck, redraw_binomially, stochastic_ase
from analysis.ase.counts import LAYERS, AlleleCounts
from analysis.ase.effects.rho import RhoCurves
from analysis.ase.typical import RhoTest
from analysis.errors import InputError
from tests.ase.hybrids import annotated, beta_binomial

MEANS = np.geomspace(0.5, 30, 800)


def trend(rng):
    return special.expit(-1 - 0.7 * np.log(MEANS) + 0.4 * rng.standard_normal(len(MEANS)))


@pytest.mark.parametrize("every", [50, 7])
def test_genes_above_the_trend_are_called_and_the_rest_hold_their_level(every):
    rng = np.random.default_rng(0)
    rho, planted = trend(rng), np.arange(800) % every == every - 1
    result = stochastic_ase(beta_binomial(rng, 400, MEANS, 0.5, np.where(planted, 0.85, rho)), kind="umi")
    table = result.features
    assert table["called"][planted].mean() > 0.8
    assert table["called"][~planted].sum() <= 0.1 * table["called"].sum() + 1
    assert 0.02 < (table["p_value"][~planted] < 0.05).mean() < 0.08
    assert np.median(np.abs(special.logit(table["null_rho"]) + 1 + 0.7 * np.log(MEANS))) < 0.12
    assert result.check.verdict == "holds"
    assert "like expression" in result.question


def test_the_detectable_rho_is_found_about_four_times_in_five():
    rng = np.random.default_rng(8)
    null = stochastic_ase(beta_binomial(rng, 300, MEANS, 0.5, trend(rng)), kind="umi")
    counts = AlleleCounts.of(beta_binomial(rng, 300, MEANS, 0.5, null.features["detectable_rho"].to_numpy()))
    log_p = RhoTest(counts, RhoCurves.of(counts.tally), null.noise).table()["log_p"]
    assert 0.7 < (log_p < np.log(0.001)).mean() < 0.95


def test_several_umis_for_a_molecule_fool_only_the_binomial_null(caplog):
    rng = np.random.default_rng(1)
    molecules = rng.poisson(MEANS, (2, 300, 800))
    alleles = annotated(*(molecules + rng.poisson(0.8 * molecules)))
    assert not stochastic_ase(alleles, kind="umi").features["called"].any()
    assert not caplog.text
    assert stochastic_ase(alleles, kind="umi", null="binomial").features["called"].mean() > 0.5
    assert "several UMIs" in caplog.text
    for null in ("expression", "binomial"):
        assert not stochastic_ase(redraw_binomially(alleles), kind="umi", null=null).features["called"].any()


@pytest.mark.parametrize("null", ["expression", "binomial", "spike-ins"])
def test_three_odd_cells_make_no_call(lab, null):
    study = lab("umi", cells=150)
    level = study.levels(400, 300)
    alleles, spikes = study.alleles(level, 0.02 * level), study.spikes()
    if null != "spike-ins":
        alleles = redraw_binomially(alleles)
    a, b = (alleles.to_df(name).to_numpy(copy=True) for name in LAYERS)
    a[:3, :12], b[:3, :12] = 0, 40
    a[:15, 12], b[:15, 12] = 0, 40
    table = stochastic_ase(annotated(a, b), spikes, kind="umi", null=null).features
    assert (table["status"][:12] == "rests on three cells").all()
    assert table["q_value"][:12].isna().all()
    assert not table["called"][:12].any()
    assert table["z_score"].idxmax() == "gene12"
    assert table["called"].iloc[12]


@pytest.mark.parametrize("null", ["expression", "binomial"])
def test_genes_in_two_or_three_cells_get_valid_p_values_and_no_call(null):
    rng = np.random.default_rng(8)
    present = (np.arange(40)[:, None] < np.repeat([40, 2, 3], [200, 1000, 1000])) * 1.0
    mean = rng.uniform(2, 30, 2200) * np.where(present.all(axis=0), 0.3, 1)
    alleles = beta_binomial(rng, 40, present * mean, 0.5, 0.2 * (null == "expression"))
    table = stochastic_ase(alleles, kind="umi", null=null).features[200:].query("status == 'too few cells'")
    assert table["p_value"].count() == len(table) > 1800
    assert 0 < np.mean(table["p_value"] < 0.05) <= 0.05
    assert table["q_value"].isna().all()


def test_two_cells_say_that_no_call_is_possible(caplog):
    alleles = beta_binomial(np.random.default_rng(9), 2, np.full(50, 30), 0.5, 0.5)
    table = stochastic_ase(alleles, kind="umi", null="binomial").features
    assert table["p_value"].min() < 0.001
    assert not table["called"].any()
    assert "No gene can be called" in caplog.text


def test_strong_genes_can_be_ranked(lab):
    rng, rho = np.random.default_rng(2), np.linspace(0.3, 0.9, 7)
    alleles = beta_binomial(rng, 400, np.full(7, 300), 0.5, rho)
    study = lab("umi", cells=400)
    for result in (
        stochastic_ase(alleles, kind="umi", null="binomial"),
        stochastic_ase(alleles, study.spikes(), kind="umi"),
    ):
        assert result.features["p_value"].max() < 1e-19
        assert (np.diff(result.features["z_score"]) > 0).all()


def test_layout_and_order_change_nothing_and_results_reload(tmp_path):
    rng = np.random.default_rng(3)
    alleles = beta_binomial(rng, 100, MEANS[::8], 0.5, trend(rng)[::8])
    result = stochastic_ase(alleles, kind="umi")
    shuffled = alleles[rng.permutation(100), ::-1].copy()
    shuffled.layers["allele_a"] = sparse.csc_matrix(shuffled.layers["allele_a"], dtype=np.float32)
    pd.testing.assert_frame_equal(
        stochastic_ase(shuffled, kind="umi").features[::-1], result.features, rtol=1e-4
    )
    io.save(result, tmp_path)
    again = io.load(tmp_path)
    assert (again.question, again.check.message) == (result.question, result.check.message)
    pd.testing.assert_frame_equal(again.features, result.features)
    observed, expected = again.shares.sum(axis=2).T
    np.testing.assert_allclose(expected, observed, rtol=1e-4)


def test_the_check_on_redrawn_counts_can_fail(monkeypatch, caplog):
    rng = np.random.default_rng(4)
    assert RedrawCheck(rng.uniform(size=500)).verdict == "holds"
    monkeypatch.setattr(special, "log_ndtr", lambda z, true=special.log_ndtr: true(2 * z))
    result = stochastic_ase(beta_binomial(rng, 100, MEANS[::8], 0.5, 0.0), kind="umi", null="binomial")
    assert result.check.verdict == "too liberal"
    assert "cannot be trusted" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "like expression takes 30"),
        ({"null": "spike-ins"}, "needs the spike-ins"),
        ({"null": "poisson"}, "null must be"),
        ({"procedure": "published"}, "against spike-ins"),
        ({"null": "binomial", "kind": "reads"}, "for UMIs"),
        ({"expected_fraction": 50}, "between 0 and 1"),
    ],
)
def test_a_null_that_cannot_hold_is_refused(options, message):
    alleles = beta_binomial(np.random.default_rng(5), 50, MEANS[-10:], 0.5, 0.1)
    with pytest.raises(InputError, match=message):
        stochastic_ase(alleles, **{"kind": "umi"} | options)


def as_snps(parts):
    """Each part is the (a, b) counts of one SNP of every gene."""
    snps = annotated(*(np.hstack(allele) for allele in zip(*parts, strict=True)))
    snps.var["gene"] = np.tile([f"g{i}" for i in range(parts[0][0].shape[1])], len(parts))
    return snps


def test_snps_that_repeat_the_same_molecules_add_nothing(lab):
    study = lab()
    alleles, spikes = study.mixed(), study.spikes()
    once = stochastic_ase(alleles, spikes, kind="reads").features
    genes = stochastic_ase(
        as_snps([[alleles.layers[name] for name in LAYERS]] * 5), spikes, kind="reads"
    ).genes
    np.testing.assert_allclose(
        genes[["p_value", "rho", "mean_a"]], once[["p_value", "rho", "mean_a"]], rtol=0.01
    )


def test_snps_seen_in_different_cells_pool_their_evidence():
    alleles = beta_binomial(np.random.default_rng(6), 60, np.full(40, 3), 0.5, 0.6)
    parts = [
        [alleles.layers[name] * (np.arange(60) % 12 == k)[:, None] for name in LAYERS] for k in range(12)
    ]
    result = stochastic_ase(as_snps(parts), kind="umi", null="binomial")
    assert not result.features["called"].any()
    assert result.genes["called"].mean() > 0.8


def test_a_snp_in_the_wrong_phase_is_not_pooled():
    rng = np.random.default_rng(7)
    snps = [beta_binomial(rng, 200, np.full(40, mean), p, 0.0) for mean, p in ((4, 0.9), (3, 0.9), (3, 0.1))]
    result = stochastic_ase(
        as_snps([[snp.layers[name] for name in LAYERS] for snp in snps]), kind="umi", null="binomial"
    )
    assert (result.genes["snps_pooled"] == 2).mean() > 0.9
    assert not result.genes["called"].any()
