"""Layers that stay on disk and are read a run of cells at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from anndata.abc import CSRDataset
from scipy import sparse

from analysis.io.containers.values import BLOCK

_SAMPLE_RUNS = 32


@CSRDataset.register  # so that an AnnData takes it as a layer
class DiskLayer:
    """A cells x genes matrix that is read only when it is sliced.

    ``layer[start:stop]`` and ``layer[cells, genes]`` are sparse matrices in memory. ``layer[cells]``, for a
    mask or ascending positions, and the sum of two layers are again on disk.

    Parameters
    ----------
    read
        Gives the cells from `start` up to `stop` as a new CSR matrix.
    nnz
        About how many entries are not zero.
    """

    format, ndim = "csr", 2

    def __init__(self, read: Callable[[int, int], Any], shape: tuple[int, int], nnz: int) -> None:
        self._read, self.shape, self.nnz = read, shape, nnz
        self.dtype = np.dtype(np.int32)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) and index.step in (None, 1):
            start, stop, _ = index.indices(self.shape[0])
            return self._read(start, stop) if start < stop else self._empty()
        cells, genes = index if isinstance(index, tuple) else (index, slice(None))
        cells, genes = _positions(cells, self.shape[0]), _positions(genes, self.shape[1])
        if isinstance(index, tuple) or (np.diff(cells) <= 0).any():
            distinct, order = np.unique(cells, return_inverse=True)
            return _joined([self._empty()[:, genes], *(p[:, genes] for p in self._pieces(distinct))])[order]
        return DiskLayer(
            lambda start, stop: _joined(list(self._pieces(cells[start:stop]))),
            (len(cells), self.shape[1]),
            self.nnz * len(cells) // max(self.shape[0], 1),
        )

    def __add__(self, other: Any) -> "DiskLayer":
        return DiskLayer(lambda a, b: self[a:b] + other[a:b], self.shape, self.nnz + other.nnz)

    def _empty(self) -> Any:
        return sparse.csr_matrix((0, self.shape[1]), dtype=self.dtype)

    def _pieces(self, cells: np.ndarray) -> Iterator[Any]:
        """The cells at ascending positions, with a bounded part of the file in memory at a time."""
        step = max(1, BLOCK * self.shape[0] // max(self.nnz, 1))
        for run in np.split(cells, np.flatnonzero(np.diff(cells // step)) + 1):
            if len(run):
                yield self._read(int(run[0]), int(run[-1]) + 1)[run - run[0]]

    def map(self, change: Callable[[Any], Any], n_genes: int | None = None) -> "DiskLayer":
        """This layer with `change` applied to each run of cells that is read, leaving `n_genes` genes."""
        shape = self.shape[0], n_genes or self.shape[1]
        return DiskLayer(lambda start, stop: change(self._read(start, stop)), shape, self.nnz)

    def sample(self, share: float) -> Any:
        """About this share of the cells, as evenly spaced runs."""
        if share >= 1:
            return self.to_memory()
        edges = np.linspace(0, self.shape[0], _SAMPLE_RUNS + 1).astype(int)
        lengths = np.ceil(share * np.diff(edges)).astype(int)
        return _joined([self[start : start + n] for start, n in zip(edges[:-1], lengths, strict=True)])

    def to_memory(self) -> Any:
        """The whole layer as a CSR matrix."""
        return self[:]

    def copy(self) -> "DiskLayer":
        """The layer itself, since it cannot be changed."""
        return self


def _positions(index: Any, size: int) -> np.ndarray:
    return np.arange(size)[index].ravel()


def _joined(pieces: Sequence[Any]) -> Any:
    return pieces[0] if len(pieces) == 1 else sparse.vstack(pieces, format="csr")


def stacked(layers: Sequence[Any]) -> Any:
    """The cells of several layers in turn: on disk if any of them is."""
    if not any(isinstance(layer, DiskLayer) for layer in layers):
        return _joined(layers)
    firsts = np.cumsum([0, *(layer.shape[0] for layer in layers)]).tolist()

    def read(start: int, stop: int) -> Any:
        spans = zip(layers, firsts[:-1], firsts[1:], strict=True)
        return _joined(
            [layer[max(start - a, 0) : stop - a] for layer, a, b in spans if a < stop and start < b]
        )

    return DiskLayer(read, (firsts[-1], layers[0].shape[1]), sum(layer.nnz for layer in layers))
