"""Counting the cells that have each (unspliced, spliced) pair of a gene."""

import numpy as np
from anndata import AnnData
from scipy import sparse

from analysis.errors import InputError
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.counts.margins import SPECIES
from analysis.kinetics.counts.sizes import size_bins

_BASE = 1 << 13  # above any count that is fitted, so that a histogram and a state make one number


def _columns(adata: AnnData, layer: str, columns: np.ndarray) -> sparse.csr_array:
    block = sparse.csr_array(adata.layers[layer])[:, columns]
    if not ((block.data >= 0) & (block.data % 1 == 0)).all():
        raise InputError(f"the {layer} layer must hold raw counts: whole numbers, none negative or missing")
    return block.astype(np.int32)


def from_counts(adata: AnnData, genes: np.ndarray, size_factors: np.ndarray | None = None) -> Histograms:
    """Reduce the named genes to histograms. `size_factors` has one number a cell; None makes cells equal."""
    bins, sizes = size_bins(np.ones(adata.n_obs) if size_factors is None else size_factors)
    cells, columns = np.bincount(bins), adata.var_names.get_indexer(genes)
    unspliced, spliced = (_columns(adata, layer, columns) for layer in SPECIES)
    pairs = (unspliced * _BASE + spliced).tocoo()
    histogram = pairs.col * np.int64(len(cells)) + bins[pairs.row]
    zeros = np.tile(cells, len(genes)) - np.bincount(histogram, minlength=len(genes) * len(cells))
    keys, times = np.unique(histogram * _BASE**2 + pairs.data, return_counts=True)
    zero_keys = np.flatnonzero(zeros) * _BASE**2
    places = np.searchsorted(keys, zero_keys)
    keys, times = np.insert(keys, places, zero_keys), np.insert(times, places, zeros[zeros > 0])
    offsets = np.searchsorted(keys, np.arange(len(zeros) + 1) * _BASE**2)
    states = np.column_stack([keys // _BASE % _BASE, keys % _BASE, times])
    return Histograms(np.asarray(genes, dtype=str), np.outer(sizes, [1, 1]), cells, offsets, states)
