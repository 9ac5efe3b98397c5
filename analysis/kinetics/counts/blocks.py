"""Count matrices read a block at a time, so that neither their size nor their storage matters."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from analysis.errors import InputError

_BLOCK_VALUES = 1 << 21


class Block(NamedTuple):
    """Some whole cells (CSR) or some whole genes (CSC) of several layers, as int32.

    `cells` and `genes` say where the block stands in the whole.
    """

    cells: slice
    genes: slice
    layers: list[Any]


def stored_values(layer: Any) -> int:
    """How many numbers a matrix holds, in memory or on disk."""
    if hasattr(layer, "nnz"):
        return layer.nnz
    return layer.group["data"].shape[0] if hasattr(layer, "group") else layer.shape[0] * layer.shape[1]


def sliceable(layers: dict[str, Any]) -> dict[str, Any]:
    """The layers, with the sparse ones in memory brought to one format that is quick to cut into blocks."""
    form = "csc" if _by_gene(list(layers.values())) else "csr"
    return {name: layer.asformat(form) if sparse.issparse(layer) else layer for name, layer in layers.items()}


def blocks(layers: dict[str, Any], kept: np.ndarray) -> Iterator[Block]:
    """The `kept` cells (a mask) of `sliceable` layers. Values that are not counts are refused."""
    by_gene = _by_gene(list(layers.values()))
    n_cells, n_genes = next(iter(layers.values())).shape
    n_lines = n_genes if by_gene else n_cells
    step = max(1, n_lines * _BLOCK_VALUES // max(1, *map(stored_values, layers.values())))
    kept_before = np.r_[0, np.cumsum(kept)]
    for start in range(0, n_lines, step):
        lines = slice(start, min(start + step, n_lines))
        cells, genes = (slice(0, n_cells), lines) if by_gene else (lines, slice(0, n_genes))
        if not kept[cells].any():
            continue
        parts = [_whole_numbers(name, layer, lines, by_gene) for name, layer in layers.items()]
        if not kept[cells].all():
            parts = [part[kept[cells]] for part in parts]
        yield Block(slice(kept_before[cells.start], kept_before[cells.stop]), genes, parts)


def _by_gene(layers: Sequence[Any]) -> bool:
    return all(getattr(layer, "format", None) == "csc" for layer in layers)


def _whole_numbers(name: str, layer: Any, lines: slice, by_gene: bool) -> Any:
    form = sparse.csc_array if by_gene else sparse.csr_array
    if sparse.issparse(layer):
        starts = layer.indptr[lines.start : lines.stop + 1]
        values = slice(starts[0], starts[-1])
        part = form((layer.shape[0], len(starts) - 1) if by_gene else (len(starts) - 1, layer.shape[1]))
        # Views, where slicing or the constructor would copy.
        part.data, part.indices, part.indptr = layer.data[values], layer.indices[values], starts - starts[0]
    else:
        part = layer[:, lines] if by_gene else layer[lines]
        part = form(part if sparse.issparse(part) else np.asarray(part, dtype=np.float64))
        part.check_format()  # compiled loops trust the indices
    with np.errstate(invalid="ignore"):
        counts = part.data.astype(np.int32, copy=False)
    if counts.min(initial=0) < 0 or (counts is not part.data and (counts != part.data).any()):
        raise InputError(f"the {name} layer must hold raw counts: whole numbers, none negative or missing")
    part.data = counts
    part.indices, part.indptr = (array.astype(np.int32, copy=False) for array in (part.indices, part.indptr))
    return part
