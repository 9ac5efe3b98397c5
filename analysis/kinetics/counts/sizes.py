"""Unequal cells: a factor for each that multiplies both capture rates."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from analysis.kinetics.counts.margins import SPECIES, margins
from analysis.kinetics.filters import cell_totals

if TYPE_CHECKING:
    from anndata import AnnData

WHOLE_TRANSCRIPTOME = 2_000  # detected genes
_BIN_WIDTH = 0.2  # in ln size, which leaves a CV of 0.06 within a bin
_MOST_BINS = 12
_SMALLEST = 1e-3


def size_factors(adata: AnnData) -> np.ndarray | None:
    """Each cell's UMI total over the mean total.

    Returns None if fewer than 2,000 genes are detected: the total of a few genes measures those genes,
    not the cell.
    """
    if adata.n_vars < WHOLE_TRANSCRIPTOME:
        return None
    unspliced, spliced = (margins(adata.layers[name], per="gene").total for name in SPECIES)
    if np.count_nonzero(unspliced + spliced) < WHOLE_TRANSCRIPTOME:
        return None
    totals = cell_totals(adata)
    return totals / totals.mean()


def size_bins(factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group cells into at most 12 bins, even in log size. Returns each cell's bin and each bin's mean."""
    factors = np.maximum(factors, _SMALLEST)
    logs = np.log(factors)
    low, high = np.quantile(logs, [0.005, 0.995])
    count = int(np.clip(np.ceil((high - low) / _BIN_WIDTH), 1, _MOST_BINS))
    _, bins = np.unique(np.digitize(logs, np.linspace(low, high, count + 1)[1:-1]), return_inverse=True)
    return bins, np.bincount(bins, factors) / np.bincount(bins)
