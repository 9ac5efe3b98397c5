"""Which state of each gene's histogram every cell is in, for sums from cells to states and back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.counts.layers import Counts

_BASE = 1 << 16  # above any count that is fitted
_BELOW_CAP, _LEAST_CAP = 0.995, 16


@dataclass(frozen=True, eq=False)
class CellStates:
    """The counts of all cells, as rows of their pooled histograms.

    Attributes
    ----------
    histograms
        The states that occur, and always (0, 0) first; `tally` gives their numbers of cells. A gene's
        counts are capped where only one cell in 200 has more: those few would take most of the time.
    stratum
        (cells,): each cell's.
    indicator
        Sparse (cells, states): 1 where a cell is in a state other than (0, 0).
    """

    histograms: Histograms
    stratum: np.ndarray
    indicator: Any

    @classmethod
    def of(cls, counts: Counts, pooled: Histograms, stratum: np.ndarray) -> CellStates:
        """`pooled` has been tallied from `counts`, with these strata."""
        caps, histogram = _caps(pooled), _histogram_of_states(pooled)
        zeros = np.arange(len(pooled.offsets) - 1) * _BASE**2
        codes = np.union1d(
            zeros, _codes(histogram, np.minimum(pooled.states[:, :2], caps[histogram // len(pooled.sizes)]))
        )
        states = np.column_stack([codes // _BASE % _BASE, codes % _BASE, np.zeros_like(codes)])
        histograms = replace(pooled, states=states, offsets=np.r_[np.searchsorted(codes, zeros), len(codes)])

        gene_of = np.full(counts.adata.n_vars, -1)
        gene_of[counts.adata.var_names.get_indexer(pooled.genes)] = np.arange(len(pooled.genes))
        cells, rows = [], []
        for block in counts.blocks():
            genes = gene_of[block.genes]
            unspliced, spliced = (layer[:, genes >= 0].astype(np.int64) for layer in block.layers)
            pairs = sparse.coo_array(unspliced * _BASE + spliced)
            cell = pairs.row + block.cells.start
            gene, counted = genes[genes >= 0][pairs.col], np.column_stack(np.divmod(pairs.data, _BASE))
            own = _codes(gene * len(pooled.sizes) + stratum[cell], np.minimum(counted, caps[gene]))
            cells.append(cell.astype(np.int32))
            rows.append(np.searchsorted(codes, own).astype(np.int32))
        where = np.concatenate(cells), np.concatenate(rows)
        indicator = sparse.csr_array((np.ones(len(where[0])), where), shape=(counts.n_cells, len(codes)))
        return cls(histograms, stratum, indicator)

    @cached_property
    def _histogram(self) -> np.ndarray:
        return _histogram_of_states(self.histograms)

    @cached_property
    def gene(self) -> np.ndarray:
        """(states,): the position of each state's gene."""
        return self._histogram // len(self.histograms.sizes)

    def of_genes(self, mask: np.ndarray) -> CellStates:
        """The same cells, with some of the genes."""
        return CellStates(
            self.histograms.take(np.flatnonzero(mask)), self.stratum, self.indicator[:, mask[self.gene]]
        )

    def per_cell(self, values: np.ndarray) -> np.ndarray:
        """(cells, n): the sum over genes of (states, n) `values`, at each cell's own states."""
        at_zero = values[self.histograms.offsets[:-1]]
        all_zero = at_zero.reshape(len(self.histograms.genes), -1, values.shape[1]).sum(axis=0)
        return all_zero[self.stratum] + self.indicator @ (values - at_zero[self._histogram])

    def tally(self, members: np.ndarray) -> np.ndarray:
        """(states,): how many of the cells in the mask `members` are in each state."""
        cells = (self.indicator.T @ members.astype(float)).astype(np.int64)
        zeros, in_stratum = self.histograms.offsets[:-1], self._in_strata(members)
        cells[zeros] = np.tile(in_stratum, len(self.histograms.genes)) - np.add.reduceat(cells, zeros)
        return cells

    def histograms_of(self, members: np.ndarray) -> Histograms:
        """Those of the cells in a mask, in all strata; one without any of them has (0, 0) and no cells."""
        cells, offsets = self.tally(members), self.histograms.offsets
        occupied = cells > 0
        occupied[offsets[:-1]] = True
        kept = np.flatnonzero(occupied)
        states = self.histograms.states.take(kept, axis=0)
        states[:, 2] = cells[kept]
        return replace(
            self.histograms,
            cells=self._in_strata(members),
            offsets=np.searchsorted(kept, offsets),
            states=states,
        )

    def _in_strata(self, members: np.ndarray) -> np.ndarray:
        return np.bincount(self.stratum[members], minlength=len(self.histograms.sizes))

    def counts(self, cells: np.ndarray) -> np.ndarray:
        """(cells, genes, 2): the unspliced and spliced counts of the cells at these positions."""
        entries = self.indicator[cells].tocoo()
        counts = np.zeros((len(cells), len(self.histograms.genes), 2), np.float32)
        counts[entries.row, self.gene[entries.col]] = self.histograms.states[entries.col, :2]
        return counts


def _codes(histogram: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """States as single numbers, in the order of their rows."""
    return (histogram * _BASE + pairs[:, 0]) * _BASE + pairs[:, 1]


def _caps(pooled: Histograms) -> np.ndarray:
    """(genes, 2): the counts that nearly all cells are at or below."""
    gene, caps = _histogram_of_states(pooled) // len(pooled.sizes), []
    wanted = (np.arange(len(pooled.genes)) + _BELOW_CAP) * pooled.n_cells  # every gene holds all cells
    for counts in pooled.states.T[:2]:
        order = np.argsort(gene * _BASE + counts)
        caps.append(counts[order[np.searchsorted(pooled.states[order, 2].cumsum(), wanted)]])
    return np.maximum(np.column_stack(caps), _LEAST_CAP)


def _histogram_of_states(histograms: Histograms) -> np.ndarray:
    return np.repeat(np.arange(len(histograms.offsets) - 1), np.diff(histograms.offsets))
