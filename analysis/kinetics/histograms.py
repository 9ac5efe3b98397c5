"""Counts reduced to each gene's distinct (unspliced, spliced) pairs, which is all the likelihood needs."""

from dataclasses import dataclass

import numpy as np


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

    def observed(self, gene: str) -> np.ndarray:
        """Rows of (unspliced, spliced, cells) for one gene. A pair recurs once for each bin that has it."""
        first = int(np.flatnonzero(self.genes == gene)[0]) * len(self.sizes)
        return self.states[self.offsets[first] : self.offsets[first + len(self.sizes)]]
