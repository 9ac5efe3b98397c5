"""Per-cell and per-gene summaries of a count matrix, in one pass and without copying it."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from analysis.compiled import kernel

SPECIES = ("unspliced", "spliced")


class Margins(NamedTuple):
    """For each row or each column: the sum, the sum of squares, the largest count and the nonzero entries."""

    total: np.ndarray
    squares: np.ndarray
    largest: np.ndarray
    detected: np.ndarray


@kernel
def _accumulate(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, major: bool, n: int) -> np.ndarray:
    out = np.zeros((n, 4))
    for line in range(len(indptr) - 1):
        for entry in range(indptr[line], indptr[line + 1]):
            at = line if major else np.int64(indices[entry])
            count = np.float64(data[entry])
            out[at, 0] += count
            out[at, 1] += count * count
            out[at, 2] = max(out[at, 2], count)
            out[at, 3] += count > 0
    return out


def margins(counts: Any, *, per: str) -> Margins:
    """Summarise a cells x genes matrix for each ``"cell"`` or each ``"gene"``."""
    if not (sparse.issparse(counts) and counts.format in ("csr", "csc")):
        counts = sparse.csr_array(counts)
    axis = ("cell", "gene").index(per)
    major = (counts.format == "csr") == (axis == 0)
    return Margins(*_accumulate(counts.indptr, counts.indices, counts.data, major, counts.shape[axis]).T)
