"""The counts of two alleles, from tables, AnnData files, cellsnp-lite or vartrix."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.errors import InputError
from analysis.io import names
from analysis.io.containers.allele_tools import CELLSNP, find_matrices, name_files, read_allele_matrix
from analysis.io.containers.layers import CONTAINERS
from analysis.io.files import PathLike, extension, reading
from analysis.io.text.count_tables import read_matrix_of_counts

log = logging.getLogger(__name__)

ALLELES = ("allele_a", "allele_b")
_ENOUGH_ENTRIES = 200  # for "never below the other" to be more than chance
_SAMPLE_ENTRIES = 1_000_000


def read_alleles(allele_a: PathLike, allele_b: PathLike | None = None, *, total: bool = False) -> AnnData:
    """Read the counts of two alleles, aligned by name.

    Parameters
    ----------
    allele_a, allele_b
        Two features x cells tables, h5ad files or Matrix Market files. Or `allele_a` alone: the folder of
        cellsnp-lite or vartrix, whose reference allele is A, or an h5ad, zarr or loom file with layers
        ``allele_a`` and ``allele_b``.
    total
        `allele_b` holds both alleles together.

    Returns
    -------
    Cells x features, with sparse float32 layers ``allele_a`` and ``allele_b``. A blank is NaN: that feature
    is missing in that cell. A feature absent from one table has zero counts there. A cell absent from one
    table is left out.
    """
    if total and allele_b is None:
        raise InputError("--total needs two files: one allele, and both together")
    first, second = _pair(allele_a, allele_b)
    both = f"{first} and {second}" if first != second else f"the layers of {first}"
    layers = ALLELES if allele_b is None else (None, None)
    alleles = _aligned(_read(first, layers[0]), _read(second, layers[1]), both)
    a, b = (alleles.layers[name] for name in ALLELES)
    if all(
        np.array_equal(getattr(a, part), getattr(b, part), equal_nan=True)
        for part in ("indptr", "indices", "data")
    ):
        raise InputError(f"{both} hold the same counts")
    _check_blanks(a, b, both)
    if total:
        alleles.layers["allele_b"] = _other_allele(a, b, alleles, second)
    elif (first.name.removesuffix(".gz"), second.name.removesuffix(".gz")) == CELLSNP:
        log.info("Allele A is the reference allele (DP - AD), and B the alternative (AD).")
        alleles.layers["allele_a"], alleles.layers["allele_b"] = _other_allele(a, b, alleles, second), a
    else:
        _check_neither_is_the_total(a, b, first, second)
    return alleles


def allele_files(allele_a: PathLike, allele_b: PathLike | None = None) -> list[Path]:
    """The very files that `read_alleles` reads when it is given these."""
    pair = _pair(allele_a, allele_b)
    beside = [file for path in pair if extension(path) == ".mtx" for file in name_files(path)]
    return list(dict.fromkeys([*pair, *beside]))


def _pair(allele_a: PathLike, allele_b: PathLike | None) -> tuple[Path, Path]:
    with reading(allele_a) as first:
        if allele_b is not None:
            return first, Path(allele_b).expanduser()
        if extension(first) in CONTAINERS:
            return first, first
        if not first.is_dir():
            raise InputError("holds one allele; give the other's file too")
        return find_matrices(first)


def _read(path: Path, layer: str | None) -> AnnData:
    if extension(path) == ".mtx":
        return read_allele_matrix(path)
    return read_matrix_of_counts(path, np.float32, layer=layer, blanks=True)


def _aligned(a: AnnData, b: AnnData, both: str) -> AnnData:
    if (a.uns.get("repeats") or b.uns.get("repeats")) and not a.var_names.equals(b.var_names):
        raise InputError(f"{both} cannot be aligned: feature names repeat, and their rows differ")
    cells = a.obs_names.intersection(b.obs_names, sort=False)
    features = a.var_names.union(b.var_names, sort=False)
    for what, shared, ours, theirs in (
        ("cells", len(cells), a.obs_names, b.obs_names),
        ("features", a.n_vars + b.n_vars - len(features), a.var_names, b.var_names),
    ):
        if 2 * shared < min(len(ours), len(theirs)):
            raise InputError(
                f"{both} have only {shared} {what} in common: the first has "
                f"{names.listed(ours, 3)}, the second {names.listed(theirs, 3)}"
            )
    if len(lone := a.obs_names.symmetric_difference(b.obs_names)):
        log.info("Left out cells that are in only one allele table: %s.", names.listed(lone))
    if len(lone := a.var_names.symmetric_difference(b.var_names)):
        log.info("Features absent from one allele table count as zero there: %s.", names.listed(lone))

    def arranged(table: AnnData) -> Any:
        rows = table.X if table.obs_names.equals(cells) else table.X[table.obs_names.get_indexer(cells)]
        if not table.var_names.equals(features):
            columns = features.get_indexer(table.var_names).astype(rows.indices.dtype)[rows.indices]
            rows = sparse.csr_matrix((rows.data, columns, rows.indptr), (len(cells), len(features)))
        rows.sum_duplicates()
        return rows

    var = pd.concat([a.var, b.var[~b.var_names.isin(a.var_names)]]) if len(features) > a.n_vars else a.var
    layers = dict(zip(ALLELES, (arranged(a), arranged(b)), strict=True))
    return AnnData(obs=a.obs.loc[cells], var=var.loc[features], layers=layers)


def _check_blanks(a: Any, b: Any, both: str) -> None:
    """Tables without any zero leave their zeros blank, which would hide every monoallelic cell."""
    no_zeros = a.nnz == b.nnz == a.shape[0] * a.shape[1] >= _ENOUGH_ENTRIES
    if no_zeros and (np.isnan(a.data) != np.isnan(b.data)).any():
        raise InputError(
            f"{both} have blanks but no zeros. A blank is read as missing, so write 0 where none was seen"
        )


def _other_allele(one: Any, total: Any, alleles: AnnData, path: Path) -> Any:
    other = total - one
    if (negative := other.data < 0).any():
        entry = int(negative.argmax())
        cell, feature = np.searchsorted(other.indptr, entry, side="right") - 1, other.indices[entry]
        raise InputError(
            f"{path} cannot be the total of both alleles: it is below the one allele for "
            f"{alleles.var_names[feature]!r} in cell {alleles.obs_names[cell]!r}"
        )
    return other


def _check_neither_is_the_total(a: Any, b: Any, first: Path, second: Path) -> None:
    step = 1 + (a.nnz + b.nnz) // _SAMPLE_ENTRIES
    a, b = a[::step], b[::step]
    excess = (b - a).data
    for one, total, below in ((a, second, excess < 0), (b, first, excess > 0)):
        if np.count_nonzero(one.data > 0) >= _ENOUGH_ENTRIES and not below.any():
            raise InputError(
                f"{total} is never below the other table, so it seems to hold both alleles together. "
                "If so, give it second and add --total"
            )
