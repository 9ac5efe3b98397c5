"""Counts of genes or of spike-ins, with their scale factors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

#: Counts in fewer cells than this may be a doublet or a contamination, and show no biological variance.
MIN_CELLS_SEEN = 4


@dataclass(frozen=True, eq=False)
class Features:
    """Raw counts (cells x features) whose scale factor is A[cell, feature] = depth[cell] · length[feature].

    `batch_eta` is the efficiency of each cell's batch, or 1 where there are no batches.
    """

    names: pd.Index
    counts: sparse.csr_array
    depth: np.ndarray
    length: np.ndarray
    batch_eta: np.ndarray

    @property
    def scale(self) -> np.ndarray:
        """A, as a dense array."""
        return np.outer(self.depth, self.length)

    @property
    def divisor(self) -> np.ndarray:
        """What each cell's counts are divided by, length aside."""
        return self.depth * self.batch_eta

    @cached_property
    def cells_seen(self) -> np.ndarray:
        """The number of cells with a count, for each feature."""
        return np.bincount(self.counts.indices[self.counts.data > 0], minlength=len(self.names))

    @property
    def shot(self) -> np.ndarray:
        """Mean of 1 / A over cells, for each feature."""
        return np.mean(1 / self.depth) / self.length


def with_values(counts: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """A matrix with the pattern of `counts` and other stored values."""
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def grouped_sums(counts: sparse.csr_array, group: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Groups x features sums of weighted rows."""
    cells = np.arange(len(group), dtype=counts.indices.dtype)
    return np.asarray((sparse.csr_array((weight, (group.astype(cells.dtype), cells))) @ counts).toarray())
