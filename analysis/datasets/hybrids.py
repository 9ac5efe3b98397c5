"""Loaders of UMI counts from female C57BL/6 x CAST cells, without spike-ins. Allele a is C57BL/6."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.datasets.r_files import as_frame, only_object
from analysis.io.text.delimited import read_table


def organoids(
    *, b6: Path, total: Path, cells: Path, load: Callable[[str], pd.DataFrame], genes: str
) -> AnnData:
    """Medina-Cano et al.'s brain organoids, with each cell's ``clone`` and (but for three) ``cell_type``.

    `genes` names the data set that gives ``var["chromosome"]``, which is empty for a symbol that it lacks.
    """
    a, both = as_frame(only_object(b6)).T, as_frame(only_object(total)).T
    adata = allele_counts(a, both.reindex_like(a) - a)
    described = read_table(cells)
    described.index = described["clone"] + "_" + described["cell_barcode"]
    adata.obs["clone"] = [name.partition("_")[0] for name in adata.obs_names]
    adata.obs["cell_type"] = described["cell_idents"].astype("category")
    chromosomes = load(genes).drop_duplicates("symbol").set_index("symbol")["chromosome"]
    adata.var["chromosome"] = chromosomes.reindex(adata.var_names, fill_value="")
    return adata


def pacini(*, b6: Path, cast: Path) -> AnnData:
    """Pacini et al.'s embryonic stem cells, which begin to inactivate an X after ``obs["day"]`` 0.

    ``obs["xist_umi"]`` counts Xist, which starts the inactivation. ``var`` has each gene's ``chromosome``.
    """
    first, second = only_object(b6), only_object(cast)
    a = as_frame(first["counts"]).T
    adata = allele_counts(a, as_frame(second["counts"]).T.reindex_like(a))
    adata.obs = as_frame(first["samples"]).loc[adata.obs_names, ["day", "xist_umi"]].astype(int)
    adata.var["chromosome"] = as_frame(first["genes"])["chromosome"].astype(str)
    return adata


def allele_counts(a: pd.DataFrame, b: pd.DataFrame) -> AnnData:
    """Two cells x features tables as the sparse layers ``allele_a`` and ``allele_b``."""
    layers = {key: sparse.csr_matrix(x.to_numpy(np.int32)) for key, x in (("allele_a", a), ("allele_b", b))}
    return AnnData(obs=pd.DataFrame(index=a.index), var=pd.DataFrame(index=a.columns), layers=layers)
