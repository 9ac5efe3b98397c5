"""Unspliced and spliced counts of one library, from any supported file or folder."""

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
from analysis.io.containers.disk import DiskLayer
from analysis.io.containers.health import check_run
from analysis.io.containers.layers import CONTAINERS, Source, open_container, oriented
from analysis.io.containers.monod import open_search_data
from analysis.io.containers.pipelines import locate, open_matrices
from analysis.io.containers.values import as_integers, rounded
from analysis.io.files import PathLike, extension, reading
from analysis.kinetics.counts.ambiguous import place_ambiguous

log = logging.getLogger(__name__)

# Where kb wrote both pairs, the second already includes the ambiguous counts.
_LAYER_PAIRS = (("nascent", "mature"), ("unspliced", "spliced"), ("intronic", "exonic"), ("intron", "exon"))
_CHECKED_ENTRIES = 2_000_000  # of layers on disk; every piece is checked for its range when it is read


def read_library(
    source: PathLike | AnnData, ambiguous: str, pair: tuple[str, str] | None, most_entries: float
) -> AnnData:
    """Read one file, folder or AnnData for `analysis.io.read_counts`.

    Layers with more than `most_entries` entries in all stay on disk, if their format allows it.
    """
    if isinstance(source, AnnData):
        layers = {name: partial(_sparse_copy, layer) for name, layer in source.layers.items() if name}
        return _assemble(Source(layers, source.obs.copy(), source.var.copy()), ambiguous, pair)
    with reading(find_counts(source)) as path, _opened(path) as opened:
        adata = _assemble(opened, ambiguous, pair, most_entries, path)
    log.info("Read %s barcodes x %s genes from %s.", f"{adata.n_obs:,}", f"{adata.n_vars:,}", path.name)
    return adata


def _sparse_copy(layer: Any) -> Any:
    layer = layer.to_memory() if hasattr(layer, "to_memory") else layer
    if not sparse.issparse(layer):
        layer = np.asarray(layer, dtype=np.float32)  # SciPy has no float16
    return sparse.csr_matrix(layer, dtype=np.float32, copy=True)


def find_counts(source: PathLike) -> Path:
    """The very file or folder that is read for `source`."""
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


def _roles(available: list[str], pair: tuple[str, str] | None) -> dict[str, str]:
    """The layers of unspliced, spliced and, if there are any, ambiguous and spanning counts."""
    for wanted in [pair] if pair else _LAYER_PAIRS:
        unspliced, spliced = (
            name if name in available else names.find_name(available, [name]) for name in wanted
        )
        if unspliced and spliced:
            break
    else:
        needed = (
            "{!r} and {!r}".format(*pair) if pair else "'unspliced' and 'spliced', or 'nascent' and 'mature'"
        )
        raise InputError(
            f"needs layers {needed}. Layers found: {names.listed(sorted(set(available) - {'X'}), 20)}"
        )
    roles = {"unspliced": unspliced, "spliced": spliced}
    for role in ("ambiguous", "spanning"):
        if (name := names.find_name(available, [role])) and name not in roles.values():
            roles[role] = name
    if unused := sorted(set(available) - {"X", *roles.values()}):
        log.info(
            "Read the layers %s, and left out %s.", names.listed(roles.values()), names.listed(unused, 20)
        )
    return roles


def _assemble(
    source: Source,
    ambiguous: str,
    pair: tuple[str, str] | None,
    most_entries: float = np.inf,
    path: Path | None = None,
) -> AnnData:
    source = oriented(source)
    shape = len(source.obs), len(source.var)
    if 0 in shape:
        raise InputError(f"the matrix is empty: {shape[0]} cells x {shape[1]} genes")
    roles = _roles(list(source.layers), pair)
    if ambiguous == "drop" and "ambiguous" in roles:
        del roles["ambiguous"]
        log.info("Ambiguous counts were left out.")
    on_disk = {}
    if most_entries < np.inf and set(roles.values()) <= set(source.on_disk):
        on_disk = {role: source.on_disk[name]() for role, name in roles.items()}
    entries = sum(layer.nnz for layer in on_disk.values())
    layers, checked = {}, {}
    for role, name in roles.items():
        layer = on_disk[role] if entries > most_entries else source.layers[name]()
        if layer.shape != shape:
            raise InputError(f"layer {name!r} has shape {layer.shape}, but there are names for {shape}")
        if isinstance(layer, DiskLayer):
            checked[role] = as_integers(layer.sample(_CHECKED_ENTRIES / entries), f"layer {name!r}")
            layers[role] = layer.map(partial(rounded, name=f"{path}: layer {name!r}"))
        else:
            layer = layer.asformat(layers.get("unspliced", layer).format)
            checked[role] = layers[role] = as_integers(layer, f"layer {name!r}")
    check_run(checked["unspliced"], checked["spliced"])
    checked.clear()
    # A read that spans an exon and an intron comes from an unspliced molecule.
    for role, target in (("spanning", "unspliced"), ("ambiguous", ambiguous)):
        if role in layers and target == "auto":
            target = place_ambiguous(layers["unspliced"], layers["spliced"], layers[role]) or target
        if role in layers and target != "auto":
            layers[target] = layers[target] + layers.pop(role)
            log.info("The %s counts were added to the %s counts.", role, target)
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
