"""The allelic tests on the controls of real hybrid cells, and the coverage of intervals in simulation."""

import logging

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.ase import ase_by_group, redraw_binomially, stochastic_ase
from analysis.ase.calls import FRAGILE
from analysis.replication import Study
from tests.ase.conftest import Lab
from tests.ase.hybrids import (
    beta_binomial,
    bursting,
    coverage,
    informative,
    lent_to,
    split_cell_tables,
    summed_by_gene,
    unrelated_females,
)


def show(title: str, rows: dict) -> None:
    print(f"\n{title}\n{pd.DataFrame.from_dict(rows, orient='index').round(2).to_string()}")


def small(p_values: pd.Series) -> dict[str, float]:
    tested = p_values.dropna()
    return {
        "tested": len(tested),
        **{f"% P < {level}": 100 * (tested < level).mean() for level in (0.05, 0.001)},
    }


def calls(alleles: AnnData) -> dict[str, object]:
    """Calls under both nulls, in the real counts and in a binomial redraw of them."""
    on_x, redrawn = (alleles.var["chromosome"] == "X").to_numpy(), redraw_binomially(alleles)
    row: dict[str, object] = {"cells": alleles.n_obs, "X genes": on_x.sum(), "others": (~on_x).sum()}
    for null in ("expression", "binomial"):
        real, control = (
            stochastic_ase(x, kind="umi", null=null).features["called"] for x in (alleles, redrawn)
        )
        row[f"{null}: X / others / redrawn"] = f"{real[on_x].sum()} / {real[~on_x].sum()} / {control.sum()}"
    return row


def random_halves(alleles: AnnData) -> dict[str, float]:
    """Differences between two groups of cells that were drawn by lot."""
    alleles.obs["half"] = np.random.default_rng(0).integers(2, size=alleles.n_obs)
    table = ase_by_group(alleles, group_by="half", kind="umi").differences
    return {
        f"{effect}, {name}": value
        for effect in ("fraction", "rho")
        for name, value in {
            **small(table[f"{effect}_p_value"]),
            "called": table[f"{effect}_differs"].sum(),
        }.items()
    }


def split_cells(reinius: AnnData, spikes: AnnData) -> None:
    rows = {}
    for null, lent in (("like expression", None), ("borrowed spike-ins", spikes)):
        for level in ("SNPs", "genes"):
            tables = split_cell_tables(reinius, level, lent)
            genes = pd.concat(tables)
            for which, table in (("all", genes), ("informative", informative(genes))):
                rows[null, f"rows of {level}", which] = {"pairs": len(tables), **small(table["p_value"])}
    show("Split cells: the two halves of each, tested as two cells", rows)


def fibroblasts(reinius: AnnData, spikes: AnnData) -> None:
    snps, rows = unrelated_females(reinius), {}
    on_x = snps.var.loc[snps.var["chromosome"] == "chrX", "gene"].unique()
    for null, lent in (("like expression", None), ("borrowed spike-ins", lent_to(snps.obs_names, spikes))):
        for level, alleles in (("SNPs", snps), ("genes", summed_by_gene(snps))):
            called = stochastic_ase(alleles, lent, kind="reads").table["called"]
            rows[null, f"rows of {level}"] = {"called": called.sum(), "on X": called[on_x].sum()}
    show(f"{snps.n_obs} female fibroblasts, with {len(on_x)} genes on X", rows)


def three_cells() -> None:
    """What the rule of three cells costs genes whose alleles burst apart, and how many doublets it stops."""
    rows = {}
    for cells in (20, 54, 200):
        lab = Lab("reads", cells)
        spikes = lab.spikes()
        for molecules in (20, 50, 200):
            alleles = lab.alleles(*(lab.levels(molecules, 1000, 1.0) for _ in range(2)))
            rows[f"{cells} cells", f"bursts, {molecules} molecules"] = with_and_without_rule(alleles, spikes)
        for name, molecules, minor in (("imprinted", 400, 0.02), ("weak", 200, 1), ("strong", 2000, 1)):
            a = lab.levels(molecules, 1000, 0.5)
            b = minor * a
            a[:100, :3], b[:100, :3] = 0, 2 * molecules
            shares = with_and_without_rule(lab.alleles(a, b), spikes, slice(100))
            rows[f"{cells} cells", f"three odd cells in a tenth of {name} genes"] = shares
    show("% of the planted genes that are called", rows)


def with_and_without_rule(
    alleles: AnnData, spikes: AnnData, planted: slice = slice(None)
) -> dict[str, float]:
    table = stochastic_ase(alleles, spikes, kind="reads").features[planted]
    withheld = table["status"] == FRAGILE
    return {
        "without the rule": 100 * (table["called"] | withheld).mean(),
        "with": 100 * table["called"].mean(),
    }


def intervals() -> None:
    rng, rows = np.random.default_rng(0), {}
    for cells, mean, rho in [
        (30, 20, 0.3),
        (60, 5, 0.1),
        (300, 1, 0.05),
        (300, 3, 0.8),
        (3000, 0.3, 0.2),
        (3000, 20, 0.01),
    ]:
        fraction = rng.uniform(0.1, 0.9, 2000)
        table = stochastic_ase(
            beta_binomial(rng, cells, np.full(2000, mean), fraction, rho), kind="umi"
        ).features
        truth = {"allelic_fraction": fraction, "rho": rho}
        rows[f"{cells} cells, mean {mean}, ρ {rho}"] = {
            name: 100 * coverage(table, name, x) for name, x in truth.items()
        }
    show("% of 95% intervals that cover the truth, in 2,000 beta-binomial genes", rows)
    rows, truth = (
        {},
        {"bursts_a": 3, "bursts_b": 1.5, "shared_cv2": 0.3, "allelic_cv2": 1.3 * (1 / 3 + 1 / 1.5) / 2},
    )
    for cells in (100, 2000):
        table = stochastic_ase(bursting(rng, cells, 2000, (3, 1.5), 1.0, 0.3), kind="umi").features
        rows[f"{cells} cells"] = {name: 100 * coverage(table, name, x) for name, x in truth.items()}
    show("The same in 2,000 genes whose alleles burst", rows)


def main() -> None:
    logging.disable(logging.WARNING)
    study = Study("sample")
    organoids, pacini = study.load("organoids"), study.load("pacini")
    samples = {
        f"organoid {name}": organoids[rows].copy()
        for name, rows in organoids.obs.groupby("clone", observed=True).indices.items()
    }
    samples |= {f"Pacini day {day}": pacini[pacini.obs["day"] == day].copy() for day in (0, 4)}
    show("Genes called stochastic", {name: calls(alleles) for name, alleles in samples.items()})
    show(
        "Random halves", {name: random_halves(samples[name]) for name in ("organoid clone4", "Pacini day 0")}
    )
    # Reinius's cells have no spike-ins, so that null can be tried only with Ziegenhain's Smart-seq2 ones.
    reinius, other = study.load("reinius"), study.load("ziegenhain")
    spikes = other[other.obs["condition"] == "Smart-seq2", other.var["molecules"].notna()]
    split_cells(reinius, spikes)
    fibroblasts(reinius, spikes)
    three_cells()
    intervals()


if __name__ == "__main__":
    main()
