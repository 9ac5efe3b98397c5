"""The layers of h5ad, zarr and loom files, read one at a time and never made dense."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata.io import read_elem, sparse_dataset
from scipy import sparse

from analysis.errors import InputError
from analysis.io.files import extension
from analysis.io.names import ID_COLUMNS, SYMBOL_COLUMNS, find_name, listed

BLOCK = 1 << 22  # values handled at a time, so that no step needs a second copy of a matrix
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
    """

    layers: Mapping[str, Callable[[], Any]]
    obs: pd.DataFrame
    var: pd.DataFrame


@contextmanager
def open_container(path: Path, dtype: type = np.float32) -> Iterator[Source]:
    """Open an h5ad, zarr or loom file whose layers will be read as `dtype`."""
    if path.suffix.lower() == ".gz":
        raise InputError(f"a gzipped {extension(path)} file cannot be read in place; gunzip it first")
    if extension(path) == ".zarr":
        import zarr

        yield _anndata(zarr.open_group(path, mode="r"), dtype)
        return
    with h5py.File(path, "r") as file:
        yield _loom(file, dtype) if "row_attrs" in file else _anndata(file, dtype)


def _anndata(root: Any, dtype: type) -> Source:
    if "obs" not in root or "var" not in root:
        raise InputError(f"is neither an AnnData nor a loom file; it holds {listed(root)}")
    layers = {name: root["layers"][name] for name in root.get("layers", ())}
    if "X" in root:
        layers["X"] = root["X"]
    with warnings.catch_warnings(action="ignore"):  # about the formats of earlier anndata versions
        obs, var = _attributes(root["obs"]), _attributes(root["var"])
    return Source({name: partial(_matrix, layer, dtype) for name, layer in layers.items()}, obs, var)


def _attributes(element: Any) -> pd.DataFrame:
    table = read_elem(element)
    if isinstance(table, np.ndarray):  # a record array, from anndata before 0.7
        table = pd.DataFrame({name: _decoded(table[name]) for name in table.dtype.names or ()})
        return table.set_index(table.columns[0])
    return table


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
    stored = sparse_dataset(element).to_memory()
    parts = stored.data.astype(dtype, copy=False), stored.indices, stored.indptr
    matrix = (sparse.csr_matrix if stored.format == "csr" else sparse.csc_matrix)(parts, shape=stored.shape)
    matrix.check_format()  # compiled loops trust the indices
    return matrix
