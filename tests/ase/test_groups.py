"""Tests within groups of cells, and differences between them."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from analysis import io
from analysis.ase import ase_by_group, stochastic_ase
from analysis.ase.contrasts.anova import Design, Scatter
from analysis.ase.counts import LAYERS
from analysis.errors import InputError
from tests.ase.hybrids import beta_binomial

GENES, CELLS = 300, 600
MEANS = np.tile(np.geomspace(2, 20, 10), 30)
GROUP = np.repeat(["x", "y"], 300)
IN_Y = (GROUP == "y")[:, None]


def differences(alleles, **options):
    return ase_by_group(alleles, group_by="group", kind="umi", **options).differences


def test_each_difference_is_found_and_not_taken_for_the_other(tmp_path):
    gene = np.arange(GENES)
    fraction, rho = np.where(IN_Y & (gene < 20), 0.7, 0.5), np.where(IN_Y & (gene >= 280), 0.5, 0.1)
    alleles = beta_binomial(np.random.default_rng(0), CELLS, MEANS, fraction, rho, group=GROUP)
    result = ase_by_group(alleles, group_by="group", kind="umi")
    table = result.differences
    for effect, planted, change in (("fraction", gene < 20, 0.2), ("rho", gene >= 280, 0.4)):
        assert table[f"{effect}_differs"][planted].all()
        assert (table[f"{effect}_highest"][planted] == "y").all()
        assert table[f"{effect}_change"][planted].median() == pytest.approx(change, abs=0.03)
        assert 0.01 < (table[f"{effect}_p_value"][~planted] < 0.05).mean() < 0.08
    pd.testing.assert_frame_equal(
        result.groups["y"].features, stochastic_ase(alleles[300:], kind="umi").features
    )
    io.save(result, tmp_path)
    pd.testing.assert_frame_equal(io.load(tmp_path).differences, table)


def test_what_moves_every_gene_of_a_group_is_no_difference():
    fraction, rho = np.where(IN_Y, 0.56, 0.5), np.where(IN_Y, 0.25, 0.1)
    table = differences(beta_binomial(np.random.default_rng(1), CELLS, MEANS, fraction, rho, group=GROUP))
    assert not table.filter(like="_differs").any(axis=None)


@pytest.mark.parametrize("paired", [False, True])
def test_scatter_between_replicates_is_no_difference(paired):
    rng, sample = np.random.default_rng(2), np.arange(CELLS) // 100
    animal, planted = sample % 3 if paired else sample, IN_Y & (np.arange(GENES) < 20)
    fraction, rho = (
        special.expit(centre + sd * rng.standard_normal((6, GENES))[sample] + step * planted)
        for centre, sd, step in ((0, 0.25, 1.6), (-2, 0.35, 2.8))
    )
    alleles = beta_binomial(rng, CELLS, MEANS, fraction, rho, group=GROUP, animal=animal)
    assert differences(alleles)["fraction_differs"][20:].mean() > 0.1
    table = differences(alleles, replicate="animal")
    for effect in ("fraction", "rho"):
        assert table[f"{effect}_differs"][:20].mean() > 0.7
        assert (table[f"{effect}_p_value"][20:] < 0.05).mean() <= 0.08


def test_three_cells_make_no_difference():
    alleles = beta_binomial(np.random.default_rng(3), CELLS, MEANS, 0.98, 0.0, group=GROUP)
    for name, count in zip(LAYERS, (0, 30), strict=True):
        alleles.layers[name][:3, :10] = count
    table = differences(alleles, null="binomial")[:10]
    assert not table.filter(like="_differs").any(axis=None)
    assert (table["rho_status"] == "rests on three cells").all()


def test_unmoderated_test_is_the_analysis_of_variance():
    values = np.random.default_rng(4).normal(0, 10, (5, 9))
    design = Design(np.repeat([0, 1, 2], 3), np.arange(9))
    expected = stats.f_oneway(*np.split(values, 3, axis=1), axis=1).pvalue
    np.testing.assert_allclose(design.p_values(values, np.ones((5, 9)), Scatter(0, 1, 0)), expected)


def test_small_groups_and_unlabelled_cells_are_left_out_by_name(caplog):
    labels = np.r_[np.full(100, 1.0), np.full(5, 2.0), np.full(15, np.nan)]
    alleles = beta_binomial(np.random.default_rng(5), 120, MEANS[:60], 0.5, 0.1, group=labels)
    result = ase_by_group(alleles, group_by="group", kind="umi")
    assert (list(result.groups), list(result.left_out), result.differences) == (["1"], ["2"], None)
    assert len(result.groups["1"].cells) == 100
    assert "'2' is left out: it has 5 cells" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_by": "type"}, "no column 'type'; found: group"),
        ({"group_by": "barcode"}, "at most 200"),
        ({"group_by": "group", "replicate": "library"}, "no replication"),
        ({"group_by": "group", "replicate": "group"}, "both 'group'"),
    ],
)
def test_unusable_labels_are_refused(options, message):
    labels = {"group": GROUP, "library": GROUP, "barcode": np.arange(CELLS)}
    with pytest.raises(InputError, match=message):
        ase_by_group(
            beta_binomial(np.random.default_rng(6), CELLS, MEANS[:40], 0.5, 0.1, **labels),
            kind="umi",
            **options,
        )
