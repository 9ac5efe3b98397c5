"""Counts reduced to each gene's distinct (unspliced, spliced) pairs, which is all the likelihood needs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from scipy import sparse

from analysis.errors import InputError
from analysis.kinetics.sizes import size_bins

if TYPE_CHECKING:
    from anndata import AnnData

_BLOCKS = 32  # genes are copied out of a large matrix in this many parts


@dataclass(frozen=True, eq=False)
class Histograms:
    """Joint count histograms, with the cells split into bins of similar size.

    Attributes
    ----------
    genes
        (genes,): names.
    sizes, cells
        (bins,): the size factor of each bin and its number of cells. One bin of size 1 if cells are equal.
    offsets
        (genes * bins + 1,): where the states of gene g in bin k start, at index ``g * bins + k``.
    states
        (states, 3): unspliced count, spliced count, number of cells; sorted within a histogram.
    """

    genes: np.ndarray
    sizes: np.ndarray
    cells: np.ndarray
    offsets: np.ndarray
    states: np.ndarray

    @property
    def n_cells(self) -> int:
        """The number of cells."""
        return int(self.cells.sum())

    @property
    def gene_starts(self) -> np.ndarray:
        """Where each gene's states start."""
        return self.offsets[: -1 : len(self.sizes)]

    @property
    def means(self) -> np.ndarray:
        """(genes, 2): mean unspliced and spliced count."""
        return np.add.reduceat(self.states[:, :2] * self.states[:, 2:], self.gene_starts) / self.n_cells

    @property
    def entropy(self) -> np.ndarray:
        """(genes,): of the observed counts given the bin, in nats a cell."""
        in_bin = np.repeat(np.tile(self.cells, len(self.genes)), np.diff(self.offsets))
        cells = self.states[:, 2]
        return -np.add.reduceat(cells * np.log(cells / in_bin), self.gene_starts) / self.n_cells

    def index(self, gene: str) -> int:
        """The position of a gene."""
        found = np.flatnonzero(self.genes == gene)
        if not len(found):
            raise InputError(f"the gene {gene!r} was not fitted")
        return int(found[0])

    def observed(self, gene: str) -> np.ndarray:
        """Rows of (unspliced, spliced, cells) for one gene. A pair recurs once for each bin that has it."""
        first = self.index(gene) * len(self.sizes)
        return self.states[self.offsets[first] : self.offsets[first + len(self.sizes)]]

    def take(self, rows: np.ndarray) -> Histograms:
        """The genes at these positions."""
        picked = (rows[:, None] * len(self.sizes) + np.arange(len(self.sizes))).ravel()
        offsets, states = _gather(self.states, self.offsets[picked], self.offsets[picked + 1])
        return replace(self, genes=self.genes[rows], offsets=offsets, states=states)

    def beside(self, other: Histograms) -> Histograms:
        """The same genes, with the bins of `other` after these."""
        shift, n = len(self.states), len(self.genes)
        starts, ends = (
            np.hstack([self.offsets[edge].reshape(n, -1), other.offsets[edge].reshape(n, -1) + shift]).ravel()
            for edge in (slice(None, -1), slice(1, None))
        )
        offsets, states = _gather(np.vstack([self.states, other.states]), starts, ends)
        sizes, cells = np.r_[self.sizes, other.sizes], np.r_[self.cells, other.cells]
        return Histograms(self.genes, sizes, cells, offsets, states)


def _gather(states: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.concatenate([[0], np.cumsum(ends - starts)])
    return offsets, states[np.repeat(starts - offsets[:-1], ends - starts) + np.arange(offsets[-1])]


@numba.njit(cache=True, nogil=True)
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


@numba.njit(cache=True, nogil=True)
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
    return Histograms(np.asarray(genes, dtype=str), sizes, cells, np.r_[0, np.cumsum(lengths)], states)
