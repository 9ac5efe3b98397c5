"""Unequal cells: a factor for each that multiplies both capture rates."""

import logging
from typing import TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.errors import InputError
from analysis.kinetics.counts.margins import SPECIES, margins
from analysis.kinetics.filters import cell_totals

logger = logging.getLogger(__name__)

SizeFactors: TypeAlias = str | pd.Series | np.ndarray | None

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


def choose_factors(adata: AnnData, given: SizeFactors, published: bool) -> np.ndarray | None:
    """Each cell's factor, from the ``size_factors`` of `analysis.kinetics.fit`; None for equal cells."""
    if isinstance(given, str) and given == "auto":
        found = None if published else size_factors(adata)
        if found is not None:
            logger.info("Size factors from each cell's total have a CV of %.2f", found.std())
        elif not published:
            logger.info("Cells are taken as equal in size: too few genes are detected to measure it")
        return found
    if given is None:
        return None
    if isinstance(given, str):
        given = adata.obs.get(given, np.empty(0))
    elif isinstance(given, pd.Series):
        given = given.reindex(adata.obs_names)
    factors = pd.to_numeric(np.ravel(given), errors="coerce")
    if len(factors) != adata.n_obs or not (np.isfinite(factors) & (factors >= 0)).all():
        raise InputError("size_factors must be 'auto', None, a column of obs, or a number for each cell")
    return factors


def size_bins(factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group cells into at most 12 bins, even in log size. Returns each cell's bin and each bin's mean."""
    factors = np.maximum(factors, _SMALLEST)
    logs = np.log(factors)
    low, high = np.quantile(logs, [0.005, 0.995])
    count = int(np.clip(np.ceil((high - low) / _BIN_WIDTH), 1, _MOST_BINS))
    _, bins = np.unique(np.digitize(logs, np.linspace(low, high, count + 1)[1:-1]), return_inverse=True)
    return bins, np.bincount(bins, factors) / np.bincount(bins)
