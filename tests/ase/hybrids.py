"""Allele counts with known truth, and controls from real hybrid cells. Benchmarks use them too."""

from contextlib import suppress

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.ase import stochastic_ase
from analysis.ase.counts import LAYERS
from analysis.errors import InputError


def annotated(a, b, **obs):
    """From cells x features counts."""
    cells = pd.DataFrame(obs, [f"cell{j}" for j in range(a.shape[0])])
    features = pd.DataFrame(index=[f"gene{i}" for i in range(a.shape[1])])
    return AnnData(obs=cells, var=features, layers=dict(zip(LAYERS, (a, b), strict=True)))


def beta_binomial(rng, cells, mean, fraction, rho, **obs):
    """Cells of unequal size. The last three are by gene, or cells x genes."""
    totals = rng.poisson(mean * rng.gamma(4, 1 / 4, (cells, 1)))
    size = 1 / np.maximum(rho, 1e-9) - 1
    a = rng.binomial(totals, rng.beta(fraction * size, (1 - fraction) * size, totals.shape))
    return annotated(a, totals - a, **obs)


def bursting(rng, cells, genes, bursts, size, shared_cv2=0.0):
    """Two alleles with these bursts per lifetime and one burst size, on top of noise that they share."""
    level = size * rng.gamma(4, 1 / 4, (cells, 1))
    if shared_cv2:
        level = level * rng.gamma(1 / shared_cv2, shared_cv2, (cells, genes))
    return annotated(*(rng.poisson(level * rng.gamma(k, 1, (cells, genes))) for k in bursts))


def coverage(table, name, truth):
    """The share of a column's intervals that hold the truth."""
    return np.mean((table[f"{name}_low"] <= truth) & (truth <= table[f"{name}_high"]))


def summed_by_gene(snps):
    """Gene rows that count a read once for each SNP that it covers."""
    codes, genes = pd.factorize(snps.var["gene"].astype(str))
    member = sparse.csr_array((np.ones(snps.n_vars), (np.arange(snps.n_vars), codes)))
    layers = {name: sparse.csr_array(snps.layers[name]) @ member for name in LAYERS}
    return AnnData(obs=snps.obs.copy(), var=pd.DataFrame(index=genes), layers=layers)


def lent_to(cells, spikes):
    """Another laboratory's spike-ins, with their first cells renamed to `cells`."""
    lent = spikes.copy()
    lent.obs_names = [*cells, *spikes.obs_names[len(cells) :]]
    return lent


def split_cell_tables(reinius, rows, spikes=None):
    """The genes of each split cell, whose two halves are tested as two cells, from `rows` of SNPs or genes.

    Both halves drew on the same transcripts, so only technical noise can make their allelic fractions differ.
    A pair with too few counts for the null of like expression is refused, and left out here.
    """
    tables = {}
    for name in sorted(set(reinius.obs["split"]) - {""}):
        halves = reinius[reinius.obs["split"] == name].copy()
        alleles = halves if rows == "SNPs" else summed_by_gene(halves)
        if spikes is not None:
            tables[name] = stochastic_ase(alleles, lent_to(halves.obs_names, spikes), kind="reads").table
        else:
            with suppress(InputError):
                tables[name] = stochastic_ase(alleles, kind="reads").table
    return tables


def informative(table):
    """The genes of a split cell that show both alleles, and are seen in both halves."""
    return table[(table["cells"] == 2) & (table["status"] != "one allele only")]


def unrelated_females(reinius):
    """The 63 female fibroblasts that are neither split nor of a clone, so that either X may be silent."""
    obs = reinius.obs
    return reinius[(obs["sex"] == "F") & ~obs.index.str.contains(r"\.cl\d|split")].copy()
