"""Counts reduced to each gene's distinct (unspliced, spliced) pairs, which is all the likelihood needs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analysis.errors import InputError
from analysis.stored import stored


def _pair_of_sizes(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one size factor for both species."""
    return fields | {"sizes": np.outer(fields["sizes"], [1.0, 1.0])}


@stored("kinetics.Histograms", from_format_1=_pair_of_sizes)
@dataclass(frozen=True, eq=False)
class Histograms:
    """Joint count histograms, with the cells split into strata that are captured alike.

    Attributes
    ----------
    genes
        (genes,): names.
    sizes
        (strata, 2): what multiplies the unspliced and the spliced capture rate in each stratum. Equal cells
        are one stratum of ones.
    cells
        (strata,): the number of cells in each.
    offsets
        (genes * strata + 1,): where the states of gene g in stratum k start, at index ``g * strata + k``.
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
    def spans(self) -> np.ndarray:
        """(genes, strata, 2): where the states of each histogram start and end."""
        return np.column_stack([self.offsets[:-1], self.offsets[1:]]).reshape(-1, len(self.sizes), 2)

    @cached_property
    def shapes(self) -> np.ndarray:
        """(genes, 2): one more than the largest unspliced and spliced count."""
        return (
            np.column_stack([np.maximum.reduceat(counts, self.gene_starts) for counts in self.states.T[:2]])
            + 1
        )

    @cached_property
    def totals(self) -> np.ndarray:
        """(genes, 2): unspliced and spliced UMIs in all cells."""
        cells = self.states[:, 2]
        return np.column_stack(
            [np.add.reduceat(counts * cells, self.gene_starts) for counts in self.states.T[:2]]
        )

    @property
    def means(self) -> np.ndarray:
        """(genes, 2): mean unspliced and spliced count."""
        return self.totals / self.n_cells

    @cached_property
    def entropy(self) -> np.ndarray:
        """(genes,): of the observed counts given the stratum, in nats a cell."""
        in_stratum = np.repeat(np.tile(self.cells, len(self.genes)), np.diff(self.offsets))
        cells = self.states[:, 2]
        return -np.add.reduceat(cells * np.log(cells / in_stratum), self.gene_starts) / self.n_cells

    def index(self, gene: str) -> int:
        """The position of a gene."""
        found = np.flatnonzero(self.genes == gene)
        if not len(found):
            raise InputError(f"the gene {gene!r} was not fitted")
        return int(found[0])

    def observed(self, gene: str) -> np.ndarray:
        """Rows of (unspliced, spliced, cells) for one gene. A pair recurs in each stratum that has it."""
        first = self.index(gene) * len(self.sizes)
        return self.states[self.offsets[first] : self.offsets[first + len(self.sizes)]]

    def take(self, rows: np.ndarray) -> Histograms:
        """The genes at these positions."""
        picked = (rows[:, None] * len(self.sizes) + np.arange(len(self.sizes))).ravel()
        offsets, states = _gather(self.states, self.offsets[picked], self.offsets[picked + 1])
        return replace(self, genes=self.genes[rows], offsets=offsets, states=states)


def _gather(states: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.concatenate([[0], np.cumsum(ends - starts)])
    return offsets, states.take(
        np.repeat(starts - offsets[:-1], ends - starts) + np.arange(offsets[-1]), axis=0
    )
