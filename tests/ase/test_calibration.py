"""Level and power of the default test, on simulated molecules and on real spike-ins."""

import numpy as np
import pytest

from analysis.ase import check_on_spikes, stochastic_ase
from analysis.ase.counts import LAYERS
from analysis.ase.spike_ins.controls import Spikes
from analysis.datasets import spike_in
from analysis.multiple_testing import q_values


def assert_holds(p_values):
    assert np.mean(p_values < 0.05) <= 0.08
    assert np.mean(p_values < 0.001) <= 0.01


@pytest.mark.parametrize("kind", ["reads", "umi"])
@pytest.mark.parametrize(("cells", "features"), [(12, 400), (54, 400), (400, 100)])
def test_level_holds_whatever_moves_both_alleles(lab, kind, cells, features):
    study = lab(kind, cells)
    balances = [(3, 0.5), (15, 0.5), (60, 0.5), (400, 0.5), (5000, 0.5), (60, 0.85), (1000, 0.85)]
    cases = [(mean, share, cv) for mean, share in balances for cv in (0, 0.5, 1.5)]
    totals = np.vstack([study.levels(mean, features, cv) for mean, _, cv in cases])
    share = np.repeat([case[1] for case in cases], features)[:, None]
    result = stochastic_ase(study.alleles(totals * share, totals * (1 - share)), study.spikes(), kind=kind)
    by_case = result.features["p_value"].fillna(1).to_numpy().reshape(len(cases), features)
    assert_holds(by_case)
    margin = 2.5 * np.sqrt(0.08 * 0.92 / features)
    assert (by_case < 0.05).mean(axis=1).max() <= 0.08 + margin
    assert (by_case < 0.001).mean(axis=1).max() <= 0.01
    assert result.features["called"].sum() <= 1
    assert not result.null_too_wide


def test_published_null_takes_shared_variation_for_allelic_noise(lab):
    study = lab()
    level = study.levels(200, 300, cv=1.0)
    result = stochastic_ase(study.alleles(level, level), study.spikes(), kind="reads", procedure="published")
    assert result.features["called"].mean() > 0.2


@pytest.mark.parametrize("imbalance", [1, 4])
def test_power_for_independently_bursting_alleles(lab, imbalance):
    study = lab()
    alleles = study.alleles(study.levels(200 * imbalance, 500, 1.0), study.levels(200, 500, 1.0))
    assert (stochastic_ase(alleles, study.spikes(), kind="reads").features["p_value"] < 0.001).mean() >= 0.8


@pytest.mark.parametrize(("molecules", "kept"), [(20, 0.7), (50, 0.95)])
def test_the_rule_of_three_cells_spares_evidence_from_many(lab, molecules, kept):
    study = lab()
    alleles = study.alleles(study.levels(molecules, 400, 1.0), study.levels(molecules, 400, 1.0))
    table = stochastic_ase(alleles, study.spikes(), kind="reads").features
    assert table["called"].sum() >= kept * np.sum(q_values(table["p_value"]) < 0.05) > 100


@pytest.mark.parametrize("times", [1, 4])
def test_rows_that_count_each_read_several_times_widen_the_null(lab, times):
    study = lab()
    mean = np.exp(study.rng.uniform(-1, 7, (900, 1)))
    a, b = study.levels(mean, 900, 1.0), study.levels(mean, 900, 1.0)
    b[100:] = a[100:]
    alleles = study.alleles(a, b)
    for name in LAYERS:
        alleles.layers[name] = times * alleles.layers[name]
    result = stochastic_ase(alleles, study.spikes(), kind="reads")
    assert times <= result.noise.feature_factor <= 2 * times - 1  # bursts make it err on the high side
    assert any("widened" in warning for warning in result.warnings) == (times > 1)
    assert_holds(result.features["p_value"][100:].dropna())
    assert result.features["called"][:100][mean[:100, 0] > 200].mean() > 0.8


def test_lengths_give_snps_their_power_and_keep_long_features_honest(lab):
    study = lab()
    spikes = study.spikes(np.exp(study.rng.uniform(np.log(270), np.log(2000), 92)))
    lengths = np.repeat([200.0, 200.0, 5000.0], 300)
    a, b = study.levels(200, 900, 1.0), study.levels(200, 900, 1.0)
    b[300:] = a[300:]
    alleles = study.alleles(a, b, lengths[:, None] / 1000)
    blind = stochastic_ase(alleles, spikes, kind="reads").features["p_value"]
    alleles.var["length"] = lengths
    result = stochastic_ase(alleles, spikes, kind="reads")
    assert result.noise.length_exponent > 0.8
    assert_holds(result.features["p_value"][300:600])
    assert_holds(result.features["p_value"][600:])
    assert (result.features["p_value"][:300] < 0.001).mean() > (blind[:300] < 0.001).mean() + 0.3


def test_a_null_wider_than_the_data_is_reported(lab, caplog):
    study = lab()
    level = study.levels(1000, 200)
    assert stochastic_ase(study.alleles(level, level, 0.05), study.spikes(), kind="reads").null_too_wide
    assert "little power" in caplog.text


def test_check_never_fits_the_pairs_that_it_tests(lab, monkeypatch):
    spikes = lab().spikes()
    before = check_on_spikes(spikes, kind="reads").pairs
    seen, fit = [], Spikes.fit
    monkeypatch.setattr(Spikes, "fit", lambda self, size: seen.append(self.counts.index) or fit(self, size))
    spikes.X[:, 20] = spikes.X[::-1, 20] * (np.arange(54) % 2)  # spoil one of four with equal input
    after = check_on_spikes(spikes, kind="reads").pairs
    siblings = after["spike_a"].isin(["spike21", "spike22"])
    assert after.loc[siblings, "p_value"].tolist() == before.loc[siblings, "p_value"].tolist()
    assert after.loc[after["spike_a"] == "spike20", "p_value"].max() < 0.001
    assert sum("spike20" not in names for names in seen) == 1


@pytest.mark.parametrize("protocol", ["C1", "Smart-seq2"])
@pytest.mark.parametrize("lengths", [False, True])
def test_real_reads(full_length, protocol, lengths):
    spikes = full_length[full_length.obs["condition"] == protocol].copy()
    if lengths:
        spikes.var["length"] = spikes.var["spike_length"]
    check = check_on_spikes(spikes, kind="reads")
    assert len(check.pairs) > 160
    assert check.verdict == "holds"
    assert_holds(check.pairs["p_value"])
    assert check_on_spikes(spikes, kind="reads", procedure="published").verdict == "too liberal"


def test_power_under_the_noise_of_real_c1_spike_ins(full_length, lab):
    spikes = full_length[full_length.obs["condition"] == "C1"][:54].copy()
    study = lab()
    study.names = spikes.obs[[]]
    study.depth = Spikes.of(spikes, kind="reads", procedure="default", lengths=False).size()
    alleles = study.alleles(study.levels(200, 500, 1.0), study.levels(200, 500, 1.0))
    assert (stochastic_ase(alleles, spikes, kind="reads").features["p_value"] < 0.001).mean() >= 0.8


def test_real_umis(shared):
    files = {"table": "grun_160_cells.rda", "umis_2i": "grun_2i.RData", "umis_serum": "grun_serum.RData"}
    paths = {key: shared / "mirror" / name for key, name in files.items()}
    ercc = shared / "mirror/ercc_concentrations.txt"
    cells = spike_in.grun_subset(**paths, ercc=ercc, microlitres=6e-7, share_of_total=1 / 1.151)
    for condition in ("2i", "serum"):
        check = check_on_spikes(cells[cells.obs["kept"] & (cells.obs["condition"] == condition)], kind="umi")
        assert len(check.pairs) > 80
        assert_holds(check.pairs["p_value"])
