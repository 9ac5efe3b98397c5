"""Counting the cells that have each (unspliced, spliced) pair of a gene, in one pass.

A state of a histogram is coded as one number, (histogram * BASE + unspliced) * BASE + spliced. The small
counts that most cells have are counted in a table, and the rest by sorting their codes.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.compiled import kernel
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.strata import Strata

_BASE = 1 << 16  # far above any count that is fitted; a larger one is recorded as _BASE − 1
_LARGEST_TABLE, _LONGEST_SIDE = 1 << 24, 16
_FEWEST_TO_MERGE = 1 << 22
_UNUSED = -(1 << 40)  # makes the number of a histogram negative

Tallied = tuple[np.ndarray, np.ndarray]  # sorted codes, and the number of cells with each


@kernel
def _count(
    unspliced: Any, spliced: Any, along: np.ndarray, across: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """Count a block's small nonzero pairs in `table`, and return the codes of the others.

    Each layer is (indptr, indices, data). The entry at (line, place) belongs to the histogram
    ``along[line] + across[place]``.
    """
    codes, used = np.empty(len(unspliced[2]) + len(spliced[2]), np.int64), 0
    pairs, side = np.zeros((len(across), 2), np.int32), len(table)
    for line in range(len(along)):
        for species, (starts, places, counts) in enumerate((unspliced, spliced)):
            for entry in range(np.uint64(starts[line]), np.uint64(starts[line + 1])):
                pairs[np.uint64(places[entry]), species] += counts[entry]
        for starts, places, _ in (unspliced, spliced):
            for entry in range(np.uint64(starts[line]), np.uint64(starts[line + 1])):
                place = np.uint64(places[entry])
                u, s, histogram = pairs[place, 0], pairs[place, 1], along[line] + across[place]
                pairs[place, 0] = pairs[place, 1] = 0  # a pair seen again is (0, 0), which is set later
                if histogram < 0:
                    continue
                if max(u, s) < side:
                    table[np.uint64(u), np.uint64(s), np.uint64(histogram)] += 1
                else:
                    codes[used] = (histogram * _BASE + min(u, _BASE - 1)) * _BASE + min(s, _BASE - 1)
                    used += 1
    return codes[:used]


def _merge(parts: list[Tallied]) -> Tallied:
    codes, cells = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    order = np.argsort(codes, kind="stable")
    codes = codes[order]
    firsts = np.flatnonzero(np.diff(codes, prepend=-1))
    return codes[firsts], np.add.reduceat(cells[order], firsts)


def tally(
    counts: Counts, columns: np.ndarray, samples: Sequence[tuple[np.ndarray, Strata]]
) -> list[Histograms]:
    """The histograms of the genes at `columns`, for each sample.

    A sample is the positions of its cells, and their strata. No cell may be in two.
    """
    n_genes = len(columns)
    firsts = n_genes * np.cumsum([0, *(len(strata.sizes) for _, strata in samples)])
    of_cell, of_gene = np.full(counts.n_cells, _UNUSED), np.full(counts.adata.n_vars, _UNUSED)
    of_gene[columns] = np.arange(n_genes)
    for (rows, strata), first in zip(samples, firsts, strict=False):
        of_cell[rows] = first + n_genes * strata.of_cell.astype(np.int64)

    room = min(_LARGEST_TABLE, int(counts.per_gene.detected[columns].sum()))
    side = min(max(math.isqrt(room // firsts[-1]), 1), _LONGEST_SIDE)
    table = np.zeros(
        (side, side, firsts[-1]), np.int32
    )  # in this order, the commonest pairs stay in the cache
    parts: list[Tallied] = []
    for block in counts.blocks():
        numbers = of_cell[block.cells], of_gene[block.genes]
        along, across = numbers if block.layers[0].format == "csr" else numbers[::-1]
        layers = ((layer.indptr, layer.indices, layer.data) for layer in block.layers)
        parts.append(np.unique(_count(*layers, along, across, table), return_counts=True))
        if sum(len(codes) for codes, _ in parts[1:]) > max(len(parts[0][0]), _FEWEST_TO_MERGE):
            parts = [_merge(parts)]

    codes, cells = _merge(parts)
    names = np.asarray(counts.adata.var_names[columns], dtype=str)
    ends, found = np.searchsorted(codes, firsts * _BASE**2), []
    for k, (_, strata) in enumerate(samples):
        own = slice(ends[k], ends[k + 1])
        large = codes[own] - firsts[k] * _BASE**2, cells[own]
        found.append(_histograms(names, strata, table[..., firsts[k] : firsts[k + 1]], large))
    return found


def _histograms(genes: np.ndarray, strata: Strata, table: np.ndarray, large: Tallied) -> Histograms:
    """One sample's, from counts that are ordered by stratum and then by gene."""
    in_stratum = np.bincount(strata.of_cell, minlength=len(strata.sizes))
    n_histograms, table[0, 0] = table.shape[2], 0
    nonzero = table.sum(axis=(0, 1)) + np.bincount(large[0] // _BASE**2, large[1], n_histograms)
    table[0, 0] = np.repeat(in_stratum, len(genes)) - nonzero
    u, s, histogram = np.nonzero(table)
    small = (histogram * _BASE + u) * _BASE + s, table[u, s, histogram].astype(np.int64)

    by_gene = np.arange(n_histograms).reshape(len(genes), -1).T.ravel() * _BASE**2
    codes, cells = _merge([(by_gene[codes // _BASE**2] + codes % _BASE**2, n) for codes, n in (small, large)])
    offsets = np.searchsorted(codes, np.arange(n_histograms + 1) * _BASE**2)
    states = np.column_stack([codes // _BASE % _BASE, codes % _BASE, cells])
    return Histograms(genes, strata.sizes, in_stratum, offsets, states)
