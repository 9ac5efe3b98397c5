"""Several libraries as one matrix."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.errors import InputError
from analysis.io import names
from analysis.io.containers.disk import DiskLayer, stacked

log = logging.getLogger(__name__)

LIBRARY = "library"


def join_libraries(libraries: Mapping[str, AnnData]) -> AnnData:
    """The cells of all libraries, with ``obs["library"]``, and the genes that they share.

    A gene that one file does not list may have been filtered out of it, so it is not taken as zero there.
    The layers of `libraries` are used up, to save memory.
    """
    var, columns = _shared_genes(libraries)
    obs = pd.concat([_cells(adata, name) for name, adata in libraries.items()])
    obs[LIBRARY] = pd.Categorical(obs[LIBRARY], categories=obs[LIBRARY].unique())
    if obs.index.has_duplicates or names.are_barcodes(obs.index):
        obs.index = names.made_unique(obs.index + "-" + obs[LIBRARY].to_numpy(dtype=object), "cell names")
    layers = {}
    for layer in dict.fromkeys(name for adata in libraries.values() for name in adata.layers if name):
        layers[layer] = stacked([_take(adata, layer, columns[name]) for name, adata in libraries.items()])
    log.info("Joined %d libraries: %s.", len(libraries), names.listed(libraries, 8))
    return AnnData(obs=obs, var=var, layers=layers)


def _cells(adata: AnnData, library: str) -> pd.DataFrame:
    """A file that itself holds several libraries keeps them apart."""
    within = adata.obs.get(LIBRARY)
    several = within is not None and within.nunique() > 1
    return adata.obs.assign(
        **{LIBRARY: library + "_" + adata.obs[LIBRARY].astype(str) if several else library}
    )


def _shared_genes(libraries: Mapping[str, AnnData]) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The genes that all libraries list, whatever the version of their ids, and where each has them."""
    keys = {}
    for name, adata in libraries.items():
        unversioned = pd.Index(names.unversioned(adata.var_names.to_series()))
        keys[name] = unversioned if unversioned.is_unique else adata.var_names
    shared = next(iter(keys.values()))
    for name, genes in keys.items():
        if 2 * shared.isin(genes).sum() < min(len(shared), len(genes)):
            raise InputError(
                f"the library {name!r} has only {shared.isin(genes).sum():,} genes in common with those "
                f"before it: it has {names.listed(genes, 3)}, they have {names.listed(shared, 3)}. "
                "Count all libraries against one reference"
            )
        shared = shared.intersection(genes, sort=False)
    if lost := len(set().union(*keys.values())) - len(shared):
        log.warning("Left out %s genes that not every library lists.", f"{lost:,}")
    columns = {name: genes.get_indexer(shared) for name, genes in keys.items()}
    first, *others = (adata.var.iloc[columns[name]] for name, adata in libraries.items())
    var = first.copy()
    for other in others:
        var["length"] = var["length"].fillna(other["length"].set_axis(var.index))
    return var, columns


def _take(adata: AnnData, name: str, columns: np.ndarray) -> Any:
    """Remove a layer from `adata`, and return these genes of it."""
    if name not in adata.layers:
        return sparse.csr_matrix((adata.n_obs, len(columns)), dtype=np.int32)
    layer = adata.layers.pop(name)
    layer = layer if isinstance(layer, DiskLayer) else layer.tocsr()
    if np.array_equal(columns, np.arange(adata.n_vars)):
        return layer

    def select(cells: Any) -> Any:
        return cells[:, columns].sorted_indices()

    return layer.map(select, len(columns)) if isinstance(layer, DiskLayer) else select(layer)
