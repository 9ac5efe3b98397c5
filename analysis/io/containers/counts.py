"""Unspliced and spliced counts from any supported file or folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.errors import InputError
from analysis.io import names
from analysis.io.containers.layers import CONTAINERS, Source, open_container
from analysis.io.containers.monod import open_search_data
from analysis.io.containers.pipelines import locate, open_matrices
from analysis.io.containers.values import as_integers
from analysis.io.files import PathLike, extension, reading

log = logging.getLogger(__name__)

AMBIGUOUS = ("spliced", "unspliced", "drop")
# Where kb wrote both pairs, the second already includes the ambiguous counts.
_LAYER_PAIRS = (("nascent", "mature"), ("unspliced", "spliced"), ("intronic", "exonic"), ("intron", "exon"))
_MIN_SHARE = 0.002
_ENOUGH_ENTRIES = 1000


def read_counts(source: PathLike | AnnData, *, ambiguous: str = "spliced") -> AnnData:
    """Read unspliced and spliced UMI counts. No cell or gene is dropped, and ``X`` is never used.

    Parameters
    ----------
    source
        An ``.h5ad``, ``.loom``, ``.zarr`` or Monod ``.sd`` file; the output folder of kb-python, STARsolo
        or alevin-fry; or an AnnData, which is left unchanged.
    ambiguous
        Where counts that may be either go: ``spliced`` (for whole cells), ``unspliced`` (for nuclei) or
        ``drop``.

    Returns
    -------
    Cells x genes, with sparse int32 layers ``unspliced`` and ``spliced``. Genes are named by id where there
    is one; ``var`` has ``length`` (bp, NaN where unknown) and, if known, ``symbol``. The file's other cell
    and gene attributes are kept.
    """
    if ambiguous not in AMBIGUOUS:
        raise InputError(f"ambiguous must be one of {names.listed(AMBIGUOUS)}, not {ambiguous!r}")
    if isinstance(source, AnnData):
        layers = {name: partial(_sparse_copy, layer) for name, layer in source.layers.items() if name}
        return _assemble(Source(layers, source.obs.copy(), source.var.copy()), ambiguous)
    with reading(find_counts(source)) as path, _opened(path) as opened:
        adata = _assemble(opened, ambiguous)
    log.info("Read %s barcodes x %s genes from %s.", f"{adata.n_obs:,}", f"{adata.n_vars:,}", path.name)
    return adata


def _sparse_copy(layer: Any) -> Any:
    return sparse.csr_matrix(layer, dtype=np.float32, copy=True)


def find_counts(source: PathLike) -> Path:
    """The very file or folder that `read_counts` reads when it is given `source`."""
    with reading(source) as path:
        if extension(path) == ".mtx":
            path = path.parent
        return locate(path) if path.is_dir() and extension(path) != ".zarr" else path


@contextmanager
def _opened(path: Path) -> Iterator[Source]:
    if extension(path) in CONTAINERS:
        with open_container(path) as source:
            yield source
    elif path.is_dir():
        yield open_matrices(path)
    elif extension(path) == ".sd":
        yield open_search_data(path)
    else:
        raise InputError(
            "unspliced and spliced counts must come as an .h5ad, .loom, .zarr or Monod .sd file, or as the "
            "output folder of kb-python, STARsolo or alevin-fry"
        )


def oriented(source: Source) -> Source:
    """`source` with cells as rows, if its names show that it was stored the other way round."""
    genes_first = names.are_barcodes(source.var.index) or names.are_ensembl_ids(source.obs.index[:1000])
    if not genes_first or names.are_barcodes(source.obs.index):
        return source
    log.info("The matrix was stored with genes and cells exchanged, and has been transposed.")
    layers = {name: partial(lambda read: read().T, read) for name, read in source.layers.items()}
    return Source(layers, source.var, source.obs)


def _assemble(source: Source, ambiguous: str) -> AnnData:
    source = oriented(source)
    shape = len(source.obs), len(source.var)
    if 0 in shape:
        raise InputError(f"the matrix is empty: {shape[0]} cells x {shape[1]} genes")

    def read(name: str) -> Any:
        matrix = source.layers[name]()
        if matrix.shape != shape:
            raise InputError(f"layer {name!r} has shape {matrix.shape}, but there are names for {shape}")
        return as_integers(matrix, f"layer {name!r}")

    pairs = ([names.find_name(source.layers, [name]) for name in pair] for pair in _LAYER_PAIRS)
    unspliced, spliced = next((pair for pair in pairs if all(pair)), (None, None))
    if unspliced is None or spliced is None:
        found = names.listed(sorted(set(source.layers) - {"X"}), 20)
        raise InputError(
            f"needs layers 'unspliced' and 'spliced', or 'nascent' and 'mature'. Layers found: {found}"
        )
    layers = {"unspliced": read(unspliced), "spliced": read(spliced)}
    layers["spliced"] = layers["spliced"].asformat(layers["unspliced"].format)
    check_run(layers["unspliced"], layers["spliced"])
    if name := names.find_name(source.layers, ["ambiguous"]):
        if ambiguous == "drop":
            log.info("Ambiguous counts were left out.")
        else:
            extra = read(name)
            layers[ambiguous] = layers[ambiguous] + extra
            total = f"{extra.data.sum(dtype=np.int64):,}"
            log.info("%s ambiguous counts were added to the %s counts (see --ambiguous).", total, ambiguous)
    obs = source.obs.set_axis(names.made_unique(map(str, source.obs.index), "barcodes"))
    return AnnData(obs=obs, var=keyed_genes(source.var), layers=layers)


def keyed_genes(var: pd.DataFrame) -> pd.DataFrame:
    """Gene attributes keyed by id where there is one, with ``symbol`` and ``length``."""

    def text(column: str | None) -> pd.Series:
        values = pd.Series(var[column].to_numpy(dtype=object) if column else None, range(len(var)), object)
        return values.map(str).mask(values.isna() | values.isin(["", "nan"]), index)

    index = pd.Series(list(map(str, var.index)), dtype=object)
    textual = [name for name in var if not pd.api.types.is_numeric_dtype(var[name])]
    id_column = None if names.are_ensembl_ids(index) else names.find_name(textual, names.ID_COLUMNS)
    symbol_column = names.find_name(textual, names.SYMBOL_COLUMNS)
    keys, symbols = text(id_column), text(symbol_column)
    genes = var.drop(columns=[name for name in (id_column, symbol_column) if name])
    genes = genes.set_axis(names.made_unique(keys, "gene names"))
    if not symbols.equals(keys) or keys.duplicated().any():
        genes["symbol"] = symbols.to_numpy()
    length = names.find_name(genes, ["length", "gene_length"])
    genes["length"] = pd.to_numeric(genes[length], errors="coerce").astype(float) if length else np.nan
    return genes


def check_run(unspliced: Any, spliced: Any) -> None:
    """Refuse layers that a healthy spliced/unspliced run cannot have produced."""
    totals = {"unspliced": unspliced.data.sum(dtype=np.int64), "spliced": spliced.data.sum(dtype=np.int64)}
    if not any(totals.values()):
        raise InputError("both layers are all zero")
    for name, total in totals.items():
        if total < _MIN_SHARE * sum(totals.values()) and (not total or unspliced.nnz + spliced.nnz > 1e5):
            raise InputError(
                f"only {total:,} of {sum(totals.values()):,} counts are {name}. Check that the reference has "
                "both introns and exons, and that the strand setting fits the chemistry"
            )
    # About a million entries, as whole cells or whole genes: whichever is cheap to slice.
    step = slice(None, None, 1 + (unspliced.nnz + spliced.nnz) // 1_000_000)
    part = (step, slice(None)) if unspliced.format == "csr" else (slice(None), step)
    u, s = unspliced[part], spliced[part]
    if totals["unspliced"] == totals["spliced"] and (u != s).nnz == 0:
        raise InputError("the unspliced and spliced layers are identical, so one is a copy of the other")
    if min(u.nnz, s.nnz) < _ENOUGH_ENTRIES:
        return
    if max(u.data.max(), s.data.max()) == 1 and unspliced.data.max() == spliced.data.max() == 1:
        raise InputError("no count is above 1, so the matrix records detection rather than molecules")
    for name, small, large in (("spliced", u, s), ("unspliced", s, u)):
        if large.nnz < 0.5 * np.prod(large.shape, dtype=float) and (small > large).nnz == 0:
            raise InputError(f"the {name} layer is never below the other, so it seems to hold their sum")
    if not np.any(u.getnnz(axis=0).astype(bool) & s.getnnz(axis=0).astype(bool)):
        raise InputError("no gene has both unspliced and spliced counts, so the layers' genes do not line up")
    if not np.any(u.getnnz(axis=1).astype(bool) & s.getnnz(axis=1).astype(bool)):
        raise InputError("no cell has both unspliced and spliced counts, so the layers' cells do not line up")
