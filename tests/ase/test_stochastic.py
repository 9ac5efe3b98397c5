"""What `stochastic_ase` does with its input, good and bad."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from analysis import io
from analysis.ase import allelic_ratios, counts, stochastic_ase
from analysis.errors import InputError

PROCEDURES = ["default", "published"]


@pytest.fixture
def data(lab):
    study = lab()
    return study.mixed(), study.spikes()


def p_values(alleles, spikes, **options):
    return stochastic_ase(alleles, spikes, kind="reads", **options).features["p_value"]


@pytest.mark.parametrize("procedure", PROCEDURES)
def test_blocks_threads_and_sparsity_change_nothing(data, procedure, monkeypatch):
    alleles, spikes = data
    whole = p_values(alleles, spikes, procedure=procedure, jobs=1)
    monkeypatch.setattr(counts, "BLOCK", 9 * 54)
    monkeypatch.setattr(counts, "PIECE", 1000)
    for name in counts.LAYERS:
        alleles.layers[name] = sparse.csr_matrix(alleles.layers[name])
    pd.testing.assert_series_equal(
        p_values(alleles, spikes, procedure=procedure, jobs=2), whole, check_exact=True
    )


@pytest.mark.parametrize("procedure", PROCEDURES)
def test_order_of_cells_and_of_alleles_changes_nothing(data, procedure):
    alleles, spikes = data
    expected = p_values(alleles, spikes, procedure=procedure)
    swapped = alleles[::-1].copy()
    swapped.layers["allele_a"], swapped.layers["allele_b"] = (
        swapped.layers["allele_b"],
        swapped.layers["allele_a"],
    )
    np.testing.assert_allclose(p_values(swapped, spikes, procedure=procedure), expected, rtol=0.05, atol=1e-8)


def test_a_feature_does_not_depend_on_the_others(data):
    alleles, spikes = data
    assert p_values(alleles[:, 40:45].copy(), spikes).equals(p_values(alleles, spikes)[40:45])


@pytest.mark.parametrize("procedure", PROCEDURES)
def test_every_feature_has_a_status_and_results_reload(data, procedure, tmp_path):
    alleles, spikes = data
    a, b = alleles.layers["allele_a"], alleles.layers["allele_b"]
    a[:, :2], b[:, 0], b[:, 1], a[:, 2], b[:, 2] = 0, 0, 500, 10**8, 10**8
    a[:, 3], b[:, 3] = 2000 * (np.arange(54) % 2), 2000 * (1 - np.arange(54) % 2)
    alleles.var["gene"] = [None, *(f"gene{i // 3}" for i in range(1, alleles.n_vars))]
    result = stochastic_ase(alleles, spikes, kind="reads", procedure=procedure)
    first = result.features[:4]
    assert first["status"].tolist() == ["no counts", "one allele only", "ok", "ok"]
    assert first["called"].tolist() == [False, False, False, True]
    assert result.genes.loc["gene1", "called"]
    io.save(result, tmp_path)
    again = io.load(tmp_path)
    assert again.noise == result.noise
    assert again.check.message == result.check.message
    assert again.features["p_value"].equals(result.features["p_value"])


def test_cells_without_spike_ins_are_kept_and_empty_ones_are_not(lab, caplog):
    study = lab()
    level = study.levels(300, 600, 0.5)
    alleles = study.alleles(level, level)
    for name in counts.LAYERS:
        alleles.layers[name][0] = 0
    result = stochastic_ase(alleles, study.spikes()[:30], kind="reads")
    assert result.cells["status"].value_counts().to_dict() == {
        "ok": 29,
        "no spike-in counts": 24,
        "no counts": 1,
    }
    assert np.corrcoef(result.cells["spike_size_factor"][30:], study.depth[30:])[0, 1] > 0.95
    assert (result.features["p_value"] < 0.05).mean() <= 0.08
    assert "24 of 54 cells have no spike-in counts" in caplog.text


def test_unpaired_spike_ins_leave_the_test_unchecked(data):
    alleles, spikes = data
    result = stochastic_ase(alleles, spikes[:, ::4], kind="reads")
    assert result.check.verdict == "too few pairs"
    assert "could not be checked" in result.check.message


def spoil_layer(value):
    def spoil(alleles, spikes):
        alleles.layers["allele_a"] = alleles.layers["allele_a"].astype(float)
        alleles.layers["allele_a"][3, 3] = value
        return alleles, spikes

    return spoil


def renamed(alleles, spikes):
    spikes.obs_names = "other_" + spikes.obs_names
    return alleles, spikes


def without_layer(alleles, spikes):
    del alleles.layers["allele_b"]
    return alleles, spikes


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (spoil_layer(-1), "negative"),
        (spoil_layer(0.5), "fractional"),
        (renamed, "named like 'other_cell0'"),
        (without_layer, "layers found: allele_a"),
        (lambda alleles, spikes: (alleles, spikes[:, :3]), "cannot support a fit"),
        (lambda alleles, spikes: (alleles, spikes[:, -20:]), "cannot support a fit"),
        (lambda alleles, spikes: (alleles, spikes[:3]), "cannot support a fit"),
        (lambda alleles, spikes: (alleles, alleles), "molecules"),
    ],
)
def test_bad_input_is_refused_by_name(data, spoil, message):
    with pytest.raises(InputError, match=message):
        stochastic_ase(*spoil(*data), kind="reads")


@pytest.mark.parametrize("option", [{"kind": "tpm"}, {"procedure": "kim"}, {"alpha": 5}, {"jobs": 0}])
def test_bad_settings_are_refused(data, option):
    with pytest.raises(InputError, match=next(iter(option))):
        stochastic_ase(*data, **{"kind": "reads"} | option)


def test_allelic_ratios_by_hand(lab):
    alleles = lab(cells=4).alleles(np.ones((2, 4)), np.ones((2, 4)))
    alleles.layers["allele_a"] = np.array([[3, 0, 19, 0], [40, 0, 0, 1]]).T
    alleles.layers["allele_b"] = np.array([[1, 0, 1, 2], [1, 9, 0, 0]]).T
    table = allelic_ratios(alleles)
    assert table["cells"].tolist() == [3, 3]
    assert table["mean_allelic_ratio"].tolist() == pytest.approx([(0.75 + 0.95 + 1) / 3, (40 / 41 + 2) / 3])
    assert table["monoallelic_cells"].tolist() == [1, 3]
    assert table["monoallelic"].tolist() == [False, True]
