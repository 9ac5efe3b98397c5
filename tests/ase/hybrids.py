"""Allele counts with known truth, and controls from real hybrid cells. Benchmarks use them too."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

LAYERS = ("allele_a", "allele_b")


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


def halves_as_alleles(reinius):
    """Each split cell as one cell, whose "alleles" are one parental allele's counts in its two halves.

    The halves of a cell hold the same transcripts, so only technical noise can unbalance them.
    """
    split = reinius[reinius.obs["split"] != ""]
    split = split[np.argsort(split.obs["split"].to_numpy(str), kind="stable")]
    counts = np.hstack([split.to_df(name).to_numpy() for name in LAYERS])
    adata = annotated(counts[::2], counts[1::2])
    adata.var["gene"] = [f"{gene} {name}" for name in LAYERS for gene in split.var["gene"]]
    return adata
