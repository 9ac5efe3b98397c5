"""Which of a data set's barcodes the replication fits."""

import numpy as np
from anndata import AnnData

from analysis.kinetics.filters import filter_cells


def keep(adata: AnnData, *, min_umis: int | None, most: int | None) -> AnnData:
    """The barcodes above `min_umis` (None: the knee, if there is one), thinned at random to at most `most`.

    A loader rules out further barcodes by setting ``obs["usable"]`` to False, and says by
    ``uns["selected"]`` that all of its barcodes are cells.
    """
    if not adata.uns.get("selected"):
        adata = filter_cells(adata, min_umis="knee" if min_umis is None else min_umis)
    rows = np.flatnonzero(adata.obs["usable"]) if "usable" in adata.obs else np.arange(adata.n_obs)
    if most is not None and len(rows) > most:
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    return adata if len(rows) == adata.n_obs else adata[rows].copy()
