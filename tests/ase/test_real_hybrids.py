"""The controls that real hybrid cells offer; ``benchmarks/ase_controls.py`` has all of them."""

import numpy as np
import pandas as pd
import pytest

from analysis.ase import ase_by_group, redraw_binomially, stochastic_ase
from analysis.datasets import genes, hybrids, spike_in
from tests.ase.hybrids import informative, lent_to, split_cell_tables, summed_by_gene, unrelated_females


@pytest.fixture(scope="module")
def organoids(shared):
    files = {"b6": "organoid_b6.rda", "total": "organoid_total.rda", "cells": "organoid_cells.xlsx"}
    paths = {key: shared / "mirror" / name for key, name in files.items()}
    known = genes.r_coordinates(workspace=shared / "mirror/mouse_genes.rda")
    return hybrids.organoids(**paths, load=lambda _: known, genes="")


@pytest.fixture(scope="module")
def reinius(shared):
    return spike_in.reinius(table=shared / "mirror/reinius_snps.rda")


def test_x_inactivation_is_found_in_every_clone(organoids):
    on_x = (organoids.var["chromosome"] == "X").to_numpy()
    clones = ase_by_group(organoids, group_by="clone", kind="umi").groups
    assert (on_x.sum(), len(clones)) == (28, 4)
    for result in clones.values():
        assert result.features["called"][on_x].sum() >= 25
        assert result.features["called"][~on_x].mean() <= 0.03
        assert result.check.verdict == "holds"


@pytest.mark.parametrize("null", ["expression", "binomial"])
def test_imprinting_is_imbalance_and_redrawn_counts_give_nothing(organoids, null):
    clone = organoids[organoids.obs["clone"] == "clone4"].copy()
    meg3 = stochastic_ase(clone, kind="umi", null=null).features.loc["Meg3"]
    assert meg3["imbalanced"]
    assert not meg3["called"]
    assert not stochastic_ase(redraw_binomially(clone), kind="umi", null=null).features["called"].any()


def test_two_active_x_chromosomes_give_nothing_and_their_silencing_raises_rho(shared):
    cells = hybrids.pacini(b6=shared / "mirror/pacini_b6.RData", cast=shared / "mirror/pacini_cast.RData")
    result = ase_by_group(cells[cells.obs["day"].isin([0, 4])], group_by="day", kind="umi")
    assert result.groups["0"].features["called"].mean() <= 0.02
    on_x = result.differences[(cells.var["chromosome"] == "X") & result.differences["rho_differs"]]
    assert len(on_x) >= 5
    assert (on_x["rho_highest"] == "4").all()


@pytest.fixture(scope="module")
def smart_seq2_spikes(full_length):
    return full_length[full_length.obs["condition"] == "Smart-seq2", full_length.var["molecules"].notna()]


@pytest.mark.parametrize("rows", ["SNPs", "genes"])
@pytest.mark.parametrize("with_spikes", [False, True])
def test_split_cells_give_nothing(reinius, smart_seq2_spikes, rows, with_spikes):
    six_pairs = reinius[reinius.obs["split"].isin(list("ABCDEF"))]
    tables = split_cell_tables(six_pairs, rows, smart_seq2_spikes if with_spikes else None)
    table = informative(pd.concat(tables))
    assert table["p_value"].count() > 250
    assert np.mean(table["p_value"] < 0.05) <= 0.08
    assert np.mean(table["p_value"] < 0.001) <= 0.01
    assert table["q_value"].isna().all()
    assert not table["called"].any()


def test_snp_rows_and_summed_rows_find_the_same_x_linked_genes(reinius, smart_seq2_spikes):
    snps = unrelated_females(reinius)
    spikes = lent_to(snps.obs_names, smart_seq2_spikes)
    assert snps.n_obs == 63
    for alleles in (snps, summed_by_gene(snps)):
        called = stochastic_ase(alleles, spikes, kind="reads").table.query("called").index
        assert {"1110012L19Rik", "2610002M06Rik"} <= set(called)
        assert len(called) <= 10
