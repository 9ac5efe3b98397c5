"""Counting the cells that have each (unspliced, spliced) pair of a gene."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from analysis.compiled import kernel
from analysis.errors import InputError
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.counts.sizes import size_bins

if TYPE_CHECKING:
    from anndata import AnnData

_BLOCKS = 32  # genes are copied out of a large matrix in this many parts


@kernel
def _tally(
    unspliced: Any, spliced: Any, bins: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The lengths and states of the histograms of two CSC matrices, each (indptr, indices, data)."""
    n_genes, n_bins = len(unspliced[0]) - 1, len(cells)
    lengths, used = np.zeros(n_genes * n_bins, np.int64), 0
    states = np.empty((len(unspliced[1]) + len(spliced[1]) + len(lengths), 3), np.int64)
    counts, seen = np.zeros((len(bins), 2), np.int64), np.empty(len(bins), np.int64)
    for g in range(n_genes):
        n_seen, top = 0, np.zeros(2, np.int64)
        for species, (indptr, indices, data) in enumerate((unspliced, spliced)):
            for entry in range(indptr[g], indptr[g + 1]):
                cell = indices[entry]
                if data[entry] and not counts[cell, 0] + counts[cell, 1]:
                    seen[n_seen], n_seen = cell, n_seen + 1
                counts[cell, species] += data[entry]
                top[species] = max(top[species], counts[cell, species])
        table = np.zeros((n_bins, top[0] + 1, top[1] + 1), np.int64)
        for cell in seen[:n_seen]:
            table[bins[cell], counts[cell, 0], counts[cell, 1]] += 1
            table[bins[cell], 0, 0] -= 1
            counts[cell, 0] = counts[cell, 1] = 0
        for k in range(n_bins):
            table[k, 0, 0] += cells[k]
            for u in range(top[0] + 1):
                for s in range(top[1] + 1):
                    if table[k, u, s]:
                        states[used, 0], states[used, 1], states[used, 2] = u, s, table[k, u, s]
                        lengths[g * n_bins + k] += 1
                        used += 1
    return lengths, states[:used].copy()


@kernel
def _between(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, low: int, high: int) -> Any:
    """Columns low to high of a sorted CSR matrix, found by bisection so that the rest is never read."""
    starts, new = np.empty(len(indptr) - 1, np.int64), np.zeros(len(indptr), indptr.dtype)
    for row in range(len(starts)):
        columns = indices[indptr[row] : indptr[row + 1]]
        first = np.searchsorted(columns, low)
        starts[row], new[row + 1] = indptr[row] + first, new[row] + np.searchsorted(columns, high + 1) - first
    values, places = np.empty(new[-1], data.dtype), np.empty(new[-1], indices.dtype)
    for row in range(len(starts)):
        for k in range(new[row + 1] - new[row]):
            values[new[row] + k], places[new[row] + k] = data[starts[row] + k], indices[starts[row] + k]
    return values, places, new


def _columns(adata: AnnData, layer: str, columns: np.ndarray) -> tuple[np.ndarray, ...]:
    counts = adata.layers[layer]
    if getattr(counts, "format", "") == "csr" and counts.has_sorted_indices and len(columns):
        parts = _between(counts.indptr, counts.indices, counts.data, columns.min(), columns.max())
        counts = sparse.csr_array(parts, shape=counts.shape)
    block = sparse.csc_array(
        (counts.tocsc() if getattr(counts, "format", "") == "coo" else counts)[:, columns]
    )
    if not ((block.data >= 0).all() and (block.data.dtype.kind in "iu" or (block.data % 1 == 0).all())):
        raise InputError(f"the {layer} layer must hold raw counts: whole numbers, none negative or missing")
    return block.indptr.astype(np.int64), *(
        a.astype(np.int32, copy=False) for a in (block.indices, block.data)
    )


def from_counts(adata: AnnData, genes: np.ndarray, size_factors: np.ndarray | None = None) -> Histograms:
    """Reduce the named genes to histograms. `size_factors` has one number a cell; None makes cells equal."""
    bins, sizes = size_bins(np.ones(adata.n_obs) if size_factors is None else size_factors)
    cells, columns = np.bincount(bins), adata.var_names.get_indexer(genes)
    blocks = np.array_split(columns, _BLOCKS if len(columns) * adata.n_obs > 1e7 else 1)
    parts = [
        _tally(_columns(adata, "unspliced", block), _columns(adata, "spliced", block), bins, cells)
        for block in blocks
    ]
    lengths, states = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return Histograms(
        np.asarray(genes, dtype=str), np.outer(sizes, [1, 1]), cells, np.r_[0, np.cumsum(lengths)], states
    )
