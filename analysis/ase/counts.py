"""Allele counts in the two sparse forms that the analysis works on: cell by cell, and tallied."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from anndata import AnnData
from scipy import sparse

from analysis.ase.core.entries import Rows, cell_totals, distinct_pairs, file_by_feature
from analysis.errors import InputError

LAYERS = ("allele_a", "allele_b")
MAX_COUNT = 2**31 - 1
#: Dense blocks of features hold about this many counts.
BLOCK = 100_000
#: An AnnData is read in pieces of about this many stored values.
PIECE = 200_000

Layer: TypeAlias = np.ndarray | sparse.sparray | sparse.spmatrix


@dataclass(frozen=True, eq=False)
class AlleleCounts:
    """Feature i has the rows ``entries[starts[i]:starts[i + 1]]`` of (cell, a, b).

    Cells without counts are not stored, and a row with a = b = 0 marks a missing value.
    """

    starts: np.ndarray
    entries: np.ndarray
    n_cells: int

    @classmethod
    def of(cls, alleles: AnnData) -> "AlleleCounts":
        """From the layers ``allele_a`` and ``allele_b``, which are checked."""
        if absent := [name for name in LAYERS if name not in alleles.layers]:
            found = ", ".join(name for name in alleles.layers if name) or "none"
            raise InputError(f"the allele counts lack the layer {absent[0]!r}; layers found: {found}")
        if not (alleles.obs_names.is_unique and alleles.var_names.is_unique):
            raise InputError("the names of the cells and of the features must be unique")
        counts = cls.of_layers(*(alleles.layers[name] for name in LAYERS))
        if not (counts.entries[:, 1].any() and counts.entries[:, 2].any()):
            raise InputError("each allele needs some counts, and one has none in any cell")
        return counts

    @classmethod
    def of_layers(cls, a: Layer, b: Layer) -> "AlleleCounts":
        """From cells x features arrays, dense or sparse. NaN in either is missing for both."""
        n_cells, n_features = a.shape
        layers = [
            sparse.csr_array(layer) if sparse.issparse(layer) else np.asarray(layer) for layer in (a, b)
        ]
        step = max(n_cells * PIECE // max(sum(layer.size for layer in layers), 1), 1)

        def fill(ends: np.ndarray, entries: np.ndarray) -> np.ndarray:
            for first in range(0, n_cells, step):
                rows = (layer[first : first + step] for layer in layers)
                file_by_feature(tuple(map(_checked, rows, LAYERS)), first, ends, entries)
            return ends

        starts = _starts(fill(np.zeros(n_features, np.int64), np.empty((0, 3), np.int32)))
        entries = np.empty((starts[-1], 3), np.int32)
        fill(starts[:-1].copy(), entries)
        return cls(starts, entries, n_cells)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def features(self, rows: np.ndarray) -> "AlleleCounts":
        """The features at these positions."""
        starts, taken = _take(self.starts, rows)
        return AlleleCounts(starts, self.entries[taken], self.n_cells)

    def cells(self, keep: np.ndarray) -> "AlleleCounts":
        """The cells of a mask, numbered anew."""
        if keep.all():
            return self
        taken = np.flatnonzero(keep[self.entries[:, 0]])
        entries = self.entries[taken]
        entries[:, 0] = (np.cumsum(keep) - 1)[entries[:, 0]]
        return AlleleCounts(np.searchsorted(taken, self.starts), entries, int(keep.sum()))

    def library_sizes(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Each cell's counts, over all features, which may have `weights`."""
        weights = np.ones(len(self)) if weights is None else weights
        return cell_totals(self.starts, self.entries, weights, self.n_cells)

    def layer(self, values: np.ndarray) -> sparse.csc_array:
        """One value for each entry, as a cells x features matrix."""
        return sparse.csc_array(
            (values, self.entries[:, 0], self.starts), (self.n_cells, len(self)), copy=True
        )

    def blocks(self) -> Iterator[slice]:
        """Ranges of features that together cover all."""
        size = max(BLOCK // self.n_cells, 8)
        return (slice(start, start + size) for start in range(0, len(self), size))

    def block(self, rows: slice, missing: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """Both alleles' counts of these features, as dense features x cells arrays."""
        first, last, _ = rows.indices(len(self))
        starts = self.starts[first : last + 1]
        cell, a, b = self.entries[starts[0] : starts[-1]].T
        dense = np.zeros((2, last - first, self.n_cells))
        dense[:, _owners(starts), cell] = np.where(a | b, [a, b], missing)
        return dense[0], dense[1]

    @cached_property
    def tally(self) -> "Tally":
        """The same counts, without the cells' identity."""
        starts, pairs = distinct_pairs(self.starts, self.entries)
        a, b, cells = np.ascontiguousarray(pairs.T, float)
        known = a + b > 0
        observed = self.n_cells - np.bincount(_owners(starts), cells * ~known, len(self))
        return Tally(_starts(known)[starts], a[known], b[known], cells[known], observed)


@dataclass(frozen=True, eq=False)
class Tally:
    """Each feature's distinct counts: rows between its `starts`, each of `cells` cells with `a` and `b`.

    `observed` is each feature's number of cells, with or without counts, in which it is not missing.
    """

    starts: np.ndarray
    a: np.ndarray
    b: np.ndarray
    cells: np.ndarray
    observed: np.ndarray

    @cached_property
    def n(self) -> np.ndarray:
        """Each row's total count."""
        return self.a + self.b

    @cached_property
    def feature(self) -> np.ndarray:
        """Each row's feature."""
        return _owners(self.starts)

    def sum(self, values: np.ndarray | float) -> np.ndarray:
        """Each feature's sum over its cells with counts, from a value for each row."""
        return np.bincount(self.feature, self.cells * values, len(self.observed)).astype(float)

    def features(self, rows: np.ndarray) -> "Tally":
        """The features at these positions."""
        starts, taken = _take(self.starts, rows)
        return Tally(starts, self.a[taken], self.b[taken], self.cells[taken], self.observed[rows])

    def without_top(self, influence: np.ndarray, count: int) -> "Tally":
        """Without each feature's `count` cells of greatest `influence`, which is given by row."""
        order = np.lexsort((self.a, self.n, -influence, self.feature))
        before = np.r_[0, np.cumsum(self.cells[order])]
        ahead = before[:-1] - before[self.starts[self.feature]]
        cells = self.cells.copy()
        cells[order] -= np.clip(count - ahead, 0, cells[order])
        return replace(self, cells=cells)


def _starts(lengths: np.ndarray) -> np.ndarray:
    return np.r_[0, np.cumsum(lengths)]


def _owners(starts: np.ndarray) -> np.ndarray:
    """The feature of each row."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _take(starts: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts of some features once they are taken out, and the rows that they had."""
    lengths = np.diff(starts)[features]
    new = _starts(lengths)
    return new, np.arange(new[-1]) + np.repeat(starts[features] - new[:-1], lengths)


def _checked(piece: Layer, name: str) -> Rows:
    """Some cells of one allele as whole numbers, with -1 for a missing value."""
    layer = sparse.csr_array(piece)
    blank = np.isnan(layer.data)
    values = np.where(blank, 0, layer.data) if blank.any() else layer.data
    if len(values) and not (values.min() >= 0 and float(values.max()) <= MAX_COUNT):
        raise InputError(f"{name} has negative values, or counts above {MAX_COUNT:,}")
    counts = values.astype(np.int32)
    if values.dtype.kind == "f" and np.any(values != counts):
        raise InputError(f"{name} has fractional values; the test needs raw counts, not normalised ones")
    counts[blank] = -1
    return layer.indptr.astype(np.int32), layer.indices.astype(np.int32), counts
