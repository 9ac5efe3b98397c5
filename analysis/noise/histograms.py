"""Each gene's counts beside those that technical noise alone would give."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import special

from analysis.noise.experiment import checked_counts
from analysis.noise.results import Decomposition

BINS = 12


class CountHistograms(NamedTuple):
    """Genes x bins numbers of cells. A gene's bins hold `width` counts from 0, and the last all above too."""

    genes: pd.Index
    width: np.ndarray
    observed: np.ndarray
    expected: np.ndarray


def count_histograms(adata: AnnData, result: Decomposition) -> CountHistograms:
    """The raw counts of every detected gene, and a negative binomial with only the technical variance.

    `adata` is what `result` was made from. The expectation includes the spread of the cells' scale factors.
    """
    used, found = (result.cells["status"] == "ok").to_numpy(), (result.genes["status"] == "ok").to_numpy()
    columns = np.flatnonzero(pd.isna(adata.var.get("molecules", np.full(adata.n_vars, np.nan))))[found]
    counts = checked_counts(adata)[used][:, columns]
    genes, cells = result.genes[found], result.cells[used]
    mean = counts.mean(axis=0)
    width = np.ceil(mean * (1 + 4 * genes["total_cv"].to_numpy()) / BINS).astype(int)
    bins = np.minimum(np.rint(counts.data).astype(np.int64) // width[counts.indices], BINS - 1)
    observed = np.bincount(counts.indices * BINS + bins, minlength=len(genes) * BINS).reshape(-1, BINS)
    observed[:, 0] += len(cells) - observed.sum(axis=1)

    scale = cells["gene_size_factor"].to_numpy()
    if result.batches is not None:
        scale = scale * result.batches.get("gene_divisor", result.batches["eta"])[cells["batch"]].to_numpy()
    scale = scale / scale.mean()
    technical_cv2 = (result.technical_variance[found] / genes["mean"] ** 2).to_numpy()
    beyond_poisson = np.maximum(technical_cv2 - np.mean(1 / scale) / mean, 1e-6)
    size = 1 / ((1 + beyond_poisson) * (1 + scale.var()) - 1)
    below = special.betainc(size, np.outer(np.arange(1, BINS), width), size / (size + mean)).T
    return CountHistograms(genes.index, width, observed, len(cells) * np.diff(below, prepend=0, append=1))
