"""The layers of h5ad, zarr and loom files, read one at a time and never made dense."""

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata.io import read_elem, sparse_dataset
from scipy import sparse

from analysis.errors import InputError
from analysis.io.containers.disk import DiskLayer
from analysis.io.containers.values import BLOCK
from analysis.io.files import extension, reading
from analysis.io.names import ID_COLUMNS, SYMBOL_COLUMNS, are_barcodes, are_ensembl_ids, find_name, listed

log = logging.getLogger(__name__)

CONTAINERS = (".h5ad", ".loom", ".zarr")
_CELL_COLUMNS = ("obs_names", "CellID", "barcode", "barcodes", "cell", "cell_names", "index")


@dataclass(frozen=True)
class Source:
    """What a file holds, before any choice is made or any matrix is read.

    Attributes
    ----------
    layers
        For each layer, a function that reads it as a new sparse cells x genes matrix. The main matrix is
        called ``X``.
    obs, var
        Cell and gene attributes, indexed by name.
    on_disk
        For each layer that is stored cell by cell, a function that opens it to be read in pieces.
    """

    layers: Mapping[str, Callable[[], Any]]
    obs: pd.DataFrame
    var: pd.DataFrame
    on_disk: Mapping[str, Callable[[], DiskLayer]] = field(default_factory=dict)


@contextmanager
def open_container(path: Path, dtype: type = np.float32) -> Iterator[Source]:
    """Open an h5ad, zarr or loom file whose layers will be read as `dtype`."""
    if path.suffix.lower() == ".gz":
        raise InputError(f"a gzipped {extension(path)} file cannot be read in place; gunzip it first")
    with ExitStack() as stack:
        root = _root(path)
        if isinstance(root, h5py.File):
            stack.enter_context(root)
        yield _loom(root, dtype) if "row_attrs" in root else _anndata(path, root, dtype)


def _root(path: Path) -> Any:
    if extension(path) != ".zarr":
        return h5py.File(path, "r")
    import zarr

    return zarr.open_group(path, mode="r")


def _anndata(path: Path, root: Any, dtype: type) -> Source:
    if "obs" not in root or "var" not in root:
        raise InputError(f"is neither an AnnData nor a loom file; it holds {listed(root)}")
    keys = {name: f"layers/{name}" for name in root.get("layers", ())} | ({"X": "X"} if "X" in root else {})
    by_cell = [name for name, key in keys.items() if root[key].attrs.get("encoding-type") == "csr_matrix"]
    with warnings.catch_warnings(action="ignore"):  # about the formats of earlier anndata versions
        obs, var = _attributes(root, "obs"), _attributes(root, "var")
    return Source(
        {name: partial(_matrix, root[key], dtype) for name, key in keys.items()},
        obs,
        var,
        {name: partial(_disk_layer, path, keys[name], dtype) for name in by_cell},
    )


def _attributes(root: Any, key: str) -> pd.DataFrame:
    """Cell or gene attributes, with the names of labels that SeuratDisk or early anndata stored as codes."""
    table = read_elem(root[key])
    if isinstance(table, np.ndarray):  # a record array, from anndata before 0.7
        table = pd.DataFrame({name: _decoded(table[name]) for name in table.dtype.names or ()})
        table = table.set_index(table.columns[0])
        places = {name: f"uns/{name}_categories" for name in table}
    else:
        places = {name: f"{key}/__categories/{name}" for name in table}
    for name, place in places.items():
        if table[name].dtype.kind in "iu" and place in root:
            codes = np.maximum(table[name].to_numpy(dtype=int), -1)  # R's NA is the lowest integer
            table[name] = pd.Categorical.from_codes(codes, _decoded(root[place][...]))
    return table


def oriented(source: Source) -> Source:
    """`source` with cells as rows, if its names show that it was stored the other way round."""
    genes_first = are_barcodes(source.var.index) or are_ensembl_ids(source.obs.index[:1000])
    if not genes_first or are_barcodes(source.obs.index):
        return source
    log.info("The matrix was stored with genes and cells exchanged, and has been transposed.")
    layers = {name: partial(lambda read: read().T, read) for name, read in source.layers.items()}
    return Source(layers, source.var, source.obs)


def _decoded(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind not in "OS":
        return values
    return np.array([v.decode() if isinstance(v, bytes) else v for v in values], dtype=object)


def _loom(file: h5py.File, dtype: type) -> Source:
    def attributes(group: str, names: tuple[str, ...], size: int) -> pd.DataFrame:
        columns = {name: _decoded(data[()]) for name, data in file[group].items() if data.shape == (size,)}
        table = pd.DataFrame(columns, index=range(size))
        name = find_name(table, names)
        if name is None and group == "row_attrs":
            raise InputError(f"has no gene names; its row attributes are {listed(table, 20)}")
        return table.set_index(name) if name else table

    def read(dataset: h5py.Dataset) -> Any:
        return _matrix(dataset, dtype).T

    genes, cells = file["matrix"].shape
    datasets = {**file.get("layers", {}), "X": file["matrix"]}
    return Source(
        {name: partial(read, dataset) for name, dataset in datasets.items()},
        attributes("col_attrs", _CELL_COLUMNS, cells),
        attributes("row_attrs", ("var_names", *ID_COLUMNS, *SYMBOL_COLUMNS, *_CELL_COLUMNS), genes),
    )


def _matrix(element: Any, dtype: type) -> Any:
    """A stored matrix, dense or compressed, as a sparse one."""
    if hasattr(element, "shape"):
        chunk = element.chunks[0] if element.chunks else 1
        step = chunk * max(1, BLOCK // (chunk * max(1, element.shape[1])))
        blocks = [
            sparse.csr_matrix(np.asarray(element[start : start + step], dtype=dtype))
            for start in range(0, element.shape[0], step)
        ]
        return (
            sparse.vstack(blocks, format="csr") if blocks else sparse.csr_matrix(element.shape, dtype=dtype)
        )
    return _checked(_compressed(element).to_memory(), dtype)


def _compressed(element: Any) -> Any:
    """anndata's view of a sparse matrix, if all of it is there: zarr reads a lost chunk as zeros."""
    dataset, entries = sparse_dataset(element), element["data"].shape[0]
    if not isinstance(element, h5py.Group):
        lengths = np.diff(element["indptr"][...].astype(np.int64))
        lost = any(element[part].nchunks_initialized < element[part].nchunks for part in ("data", "indices"))
        longest = dataset.shape[dataset.format == "csr"]
        if entries and (lost or lengths.sum() != entries or lengths.min() < 0 or lengths.max() > longest):
            raise InputError(f"chunks of {element.name.lstrip('/')} are missing; copy the whole store again")
    return dataset


def _checked(stored: Any, dtype: type) -> Any:
    parts = stored.data.astype(dtype, copy=False), stored.indices, stored.indptr
    matrix = (sparse.csr_matrix if stored.format == "csr" else sparse.csc_matrix)(parts, shape=stored.shape)
    matrix.check_format()  # compiled loops trust the indices
    return matrix


def _disk_layer(path: Path, key: str, dtype: type) -> DiskLayer:
    """The file is opened anew, and stays open for as long as the layer is in use."""
    element = _root(path)[key]
    dataset = _compressed(element)

    def read(start: int, stop: int) -> Any:
        with reading(path):
            return _checked(dataset[start:stop], dtype)

    return DiskLayer(read, dataset.shape, element["data"].shape[0])
