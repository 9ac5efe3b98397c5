"""Small data sets for the tests."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse


def counts(unspliced, spliced=None, form=sparse.csr_matrix, ambiguous=None, **var):
    layers = {"unspliced": unspliced, "spliced": unspliced if spliced is None else spliced}
    layers |= {} if ambiguous is None else {"ambiguous": ambiguous}
    n_cells, n_genes = unspliced.shape
    return AnnData(
        obs=pd.DataFrame(index=pd.Index(map(str, range(n_cells)), dtype=object)),
        var=pd.DataFrame({"length": 5e4} | var, pd.Index([f"g{i}" for i in range(n_genes)], dtype=object)),
        layers={name: form(layer) for name, layer in layers.items()},
    )


def dense(adata):
    return [adata.layers[name].toarray() for name in ("unspliced", "spliced")]


def thinned(adata, unspliced, spliced, rng=0):
    """The same cells with each UMI kept at these chances, which may differ by cell and by gene."""
    rng, adata = np.random.default_rng(rng), adata.copy()
    for name, chance in (("unspliced", unspliced), ("spliced", spliced)):
        adata.layers[name] = sparse.csr_matrix(rng.binomial(adata.layers[name].toarray(), chance))
    return adata
