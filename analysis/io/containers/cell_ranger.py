"""Cell Ranger's counts, which are not split into unspliced and spliced: its folders and ``.h5`` files."""

import logging
from pathlib import Path
from typing import Any

import h5py
import pandas as pd
from scipy import sparse

from analysis.errors import InputError
from analysis.io.containers.layers import Source
from analysis.io.containers.matrix_market import existing, read_matrix, read_names, required
from analysis.io.names import listed

log = logging.getLogger(__name__)

_GENES = "Gene Expression"


def locate_matrix(folder: Path) -> Path:
    """The one ``matrix.mtx`` folder or ``.h5`` matrix at or below `folder`; filtered rather than raw."""
    if existing(folder, "matrix.mtx"):
        return folder
    found = [path.parent for depth in (1, 2, 3) for path in sorted(folder.glob("*/" * depth + "matrix.mtx*"))]
    found = list(dict.fromkeys(found)) or sorted([*folder.glob("*matri*.h5"), *folder.glob("*/*matri*.h5")])
    found = [path for path in found if "filtered" in str(path.relative_to(folder))] or found
    if not found:
        raise InputError(
            "is a folder without Cell Ranger's matrix.mtx or .h5 file; name the count table itself"
        )
    if len(found) > 1:
        raise InputError(
            f"holds several matrices; name one of {listed(f.relative_to(folder) for f in found)}"
        )
    return found[0]


def is_cell_ranger(path: Path) -> bool:
    """Whether an HDF5 file is laid out as Cell Ranger's are."""
    with h5py.File(path, "r") as file:
        return any(
            isinstance(group, h5py.Group) and "indptr" in group and "barcodes" in group
            for group in file.values()
        )


def open_cell_ranger(path: Path) -> Source:
    """The counts of genes, without those of antibodies or guides, as the layer ``X``."""
    counts, barcodes, var = _folder(path) if path.is_dir() else _hdf5(path)
    kinds = var.pop("feature_type") if "feature_type" in var else pd.Series(_GENES, var.index)
    is_gene = (kinds == _GENES).to_numpy()
    if is_gene.any() and not is_gene.all():
        log.info("Left out the features of type %s.", listed(kinds[~is_gene].unique()))
        counts, var = counts[:, is_gene], var[is_gene]
    return Source({"X": lambda: counts}, pd.DataFrame(index=barcodes), var)


def _folder(folder: Path) -> tuple[Any, pd.Index, pd.DataFrame]:
    barcodes = read_names(required(folder, "barcodes.tsv")).index
    var = read_names(required(folder, "features.tsv", "genes.tsv"))
    counts = read_matrix(required(folder, "matrix.mtx"), len(barcodes), len(var), genes_first=True)
    return counts.tocsr(), barcodes, var


def _hdf5(path: Path) -> tuple[Any, pd.Index, pd.DataFrame]:
    """Version 3 and later have one group, ``matrix``; version 2 has one for each genome."""
    with h5py.File(path, "r") as file:
        if len(file) > 1:
            raise InputError(f"holds the genomes {listed(file)}; give the matrix folder of one of them")
        (group,) = file.values()
        columns = {"id": "genes", "symbol": "gene_names"}
        if "features" in group:
            columns = {
                "id": "features/id",
                "symbol": "features/name",
                "feature_type": "features/feature_type",
            }
        var = pd.DataFrame({name: group[key].asstr("utf-8")[:] for name, key in columns.items()})
        barcodes = pd.Index(group["barcodes"].asstr()[:])
        parts = tuple(group[name][:] for name in ("data", "indices", "indptr"))
    counts = sparse.csr_matrix(parts, shape=(len(barcodes), len(var)))
    counts.check_format()
    return counts, barcodes, var.set_index("id").rename_axis(None)
