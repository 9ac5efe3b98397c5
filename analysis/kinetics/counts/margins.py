"""Per-cell and per-gene summaries of counts."""

from typing import Any, NamedTuple

import numpy as np

from analysis.compiled import kernel

SPECIES = ("unspliced", "spliced")


class Margins(NamedTuple):
    """For each cell or each gene: the sum, the sum of squares, the largest count and the nonzero entries."""

    total: np.ndarray
    squares: np.ndarray
    largest: np.ndarray
    detected: np.ndarray


@kernel
def _accumulate(
    starts: np.ndarray, places: np.ndarray, counts: np.ndarray, along: np.ndarray, across: np.ndarray
) -> None:
    for line in range(len(starts) - 1):
        total = squares = largest = detected = 0.0
        for entry in range(np.uint64(starts[line]), np.uint64(starts[line + 1])):
            count, place = np.float64(counts[entry]), np.uint64(places[entry])
            total, squares = total + count, squares + count * count
            largest, detected = max(largest, count), detected + (count > 0)
            across[place, 0] += count
            across[place, 1] += count * count
            across[place, 2] = max(across[place, 2], count)
            across[place, 3] += count > 0
        along[line, 0] += total
        along[line, 1] += squares
        along[line, 2] = max(along[line, 2], largest)
        along[line, 3] += detected


def add_margins(block: Any, cells: np.ndarray, genes: np.ndarray) -> None:
    """Add a CSR or CSC block to `cells` and `genes`, whose columns are the fields of `Margins`."""
    along, across = (cells, genes) if block.format == "csr" else (genes, cells)
    _accumulate(block.indptr, block.indices, block.data, along, across)
