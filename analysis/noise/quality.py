"""The paper's two cell filters. Their thresholds suit its two data sets, so nothing applies them unasked."""

import numpy as np
from numpy.typing import ArrayLike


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
