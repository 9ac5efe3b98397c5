"""The cached steps on cells of unequal size."""

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.kinetics import cell_factors, fit, simulate_dataset
from analysis.kinetics.counts.margins import SPECIES
from analysis.replication import Study, step
from analysis.replication.length_bias_cell_types import cells

ROLE = "replicated_cell_types"
VARIANTS = ("equal cells", "size", "size and share")
_MOST_FITTED = 100


def _libraries(study: Study) -> dict[str, AnnData]:
    """The role's first cell type, in each library."""
    adata = cells(study, ROLE)
    adata = adata[adata.obs["cell_type"] == study.role(ROLE).types[0]]
    return {name: adata[adata.obs["library"] == name].copy() for name in study.role(ROLE).datasets}


@step
def half_totals(study: Study) -> pd.DataFrame:
    """Each cell's ``total`` and unspliced ``share``, in the ``first`` and ``second`` half of the genes."""
    tables = {}
    for name, adata in _libraries(study).items():
        columns: dict[str, np.ndarray] = {}
        for start, half in enumerate(("first", "second")):
            u, s = (np.ravel(adata.layers[species][:, start::2].sum(axis=1)) for species in SPECIES)
            columns |= {f"total_{half}": u + s, f"share_{half}": u / np.maximum(u + s, 1)}
        tables[name] = pd.DataFrame(columns)
    return pd.concat(tables, names=["library"]).reset_index("library")


@step
def held_out_fits(study: Study) -> pd.DataFrame:
    """Fits of one half of the genes with factors from the other, by ``library`` and ``cells`` (`VARIANTS`).

    Each fit has its own sampling point.
    """
    tables = {}
    for name, adata in _libraries(study).items():
        factors, held_out = cell_factors(adata[:, ::2].copy()), adata[:, 1::2][:, :_MOST_FITTED].copy()
        for variant, given in zip(VARIANTS, (None, factors.mean(axis=1), factors), strict=True):
            genes = fit(held_out, size_factors=given, landscape=False, progress=False).genes
            tables[name, variant] = genes.dropna(subset="log10_b")
    return pd.concat(tables, names=["library", "cells"]).reset_index(["library", "cells"])


@step
def simulated_errors(study: Study) -> pd.DataFrame:
    """Each gene's ``error`` in log10 b, by the ``cv`` of size and by how the fit treats the ``cells``."""
    n_genes, n_cells = (25, 300) if study.smoke else (150, 1500)
    errors = {}
    for cv in (0.0, 0.4) if study.smoke else (0.0, 0.2, 0.4, 0.6):
        adata = simulate_dataset(n_genes, n_cells, size_cv=cv, share_sd=0.75 * cv)
        for variant, given in ((VARIANTS[0], None), (VARIANTS[2], "auto")):
            genes = fit(adata, size_factors=given, landscape=False, progress=False).genes
            errors[cv, variant] = (genes["log10_b"] - adata.var["log10_b"]).dropna()
    return pd.concat(errors, names=["cv", "cells"]).rename("error").reset_index(["cv", "cells"])
