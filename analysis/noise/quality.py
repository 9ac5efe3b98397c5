"""Which cells to use.

The paper's two filters have thresholds that suit its two data sets, so nothing applies them unasked.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

#: Totals say nothing of failure unless the typical cell has this many counts.
INFORMATIVE_TOTAL = 20
#: A well has failed when its total is this many times below the typical one. Cells do differ in RNA content.
SPIKE_FOLD, GENE_FOLD = 5, 10
#: It must also be an outlier: this many robust standard deviations below, on the log scale.
OUTLIER_SDS = 3


def empty_wells(totals: pd.Series, *, needs_depth: bool) -> np.ndarray:
    """Which cells have no counts and cannot be used for that reason."""
    empty = (totals == 0).to_numpy()
    return empty & (not empty.all() and (needs_depth or totals[~empty].median() >= INFORMATIVE_TOTAL))


def failed_wells(totals: pd.Series, batches: np.ndarray, fold: float) -> np.ndarray:
    """Which cells have `fold` times fewer counts than is typical, and are outliers too.

    Typical is the median cell, or the upper quartile of the cell's batch if that is lower: a batch may be
    inefficient as a whole, and it may have lost most of its wells. Only cells above the median set the
    spread, so that many failures do not hide each other.
    """
    typical = np.minimum(totals.groupby(batches).transform("quantile", 0.75), totals.median()).to_numpy()
    median, one_sd_up = np.log1p(totals.quantile([0.5, 0.84]))
    limit = typical / max(fold, np.exp(OUTLIER_SDS * (one_sd_up - median)))
    return np.asarray((totals.to_numpy() < limit) & (typical >= INFORMATIVE_TOTAL))


def umi_cell_filter(
    spike_totals: ArrayLike, gene_totals: ArrayLike, *, spikes_above: float = 500, genes_above: float = 10_000
) -> np.ndarray:
    """Which cells have enough sequenced spike-in and gene transcripts: the filter for Grün et al.'s cells."""
    return (np.asarray(spike_totals) > spikes_above) & (np.asarray(gene_totals) > genes_above)


def read_cell_filter(
    exonic: ArrayLike,
    unassigned: ArrayLike,
    mitochondrial: ArrayLike,
    *,
    min_exonic: float = 500_000,
    min_exonic_share: float = 0.5,
    max_mitochondrial_share: float = 0.1,
) -> np.ndarray:
    """Which cells gave a sound library and did not rupture: the filter for the paper's Fluidigm C1 cells.

    Parameters
    ----------
    exonic
        Reads of each cell counted in genes, the mitochondrial ones included.
    unassigned
        Reads that are unmapped or overlap no gene.
    mitochondrial
        Reads in mitochondrial genes; their share is taken of `exonic`.
    """
    in_genes = np.asarray(exonic)
    return (
        (in_genes >= min_exonic)
        & (in_genes >= min_exonic_share * (in_genes + np.asarray(unassigned)))
        & (np.asarray(mitochondrial) <= max_mitochondrial_share * in_genes)
    )
