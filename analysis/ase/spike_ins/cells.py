"""Each allele cell's size factors, and whether it can be used."""

import logging

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.ase.counts import AlleleCounts
from analysis.errors import InputError
from analysis.noise import Kind, size_factors
from analysis.noise.experiment import MIN_GENES_FOR_SIZE_FACTORS
from analysis.noise.fitting import MIN_CELLS
from analysis.procedure import Procedure

logger = logging.getLogger(__name__)


def allele_size_factors(counts: AlleleCounts) -> np.ndarray | None:
    """Size factors from the sum of both alleles; None when too few features are detected to give any."""
    enough = np.count_nonzero(counts.tally.sum(1)) >= MIN_GENES_FOR_SIZE_FACTORS
    return size_factors(counts.layer(counts.entries[:, 1:].sum(axis=1, dtype=float))) if enough else None


def describe_cells(
    names: pd.Index,
    counts: AlleleCounts,
    spikes: AnnData,
    spike_size: pd.Series,
    *,
    kind: Kind,
    procedure: Procedure,
) -> pd.DataFrame:
    """The ``cells`` table of `StochasticASE`. `spike_size` covers the cells that have spike-in counts."""
    depth = spike_size.reindex(names).to_numpy(copy=True)
    spiked = ~np.isnan(depth)
    if spiked.sum() < (needed := min(MIN_CELLS, len(names))):
        raise InputError(
            f"{spiked.sum()} cells of the allele counts (such as {names[0]!r}) have spike-in counts (whose "
            f"cells are named like {spike_size.index[0]!r}), and at least {needed} must"
        )
    size = np.ones(len(names)) if kind == "umi" else _gene_size(names, counts, spikes, procedure)
    if size is None:
        logger.info("Too few features for size factors of their own: those of the spike-ins are used.")
        size = np.where(spiked, depth, np.exp(np.log(depth[spiked]).mean()))
    status = np.select([size == 0, ~spiked], ["no counts", "no spike-in counts"], "ok")
    if (lacking := status == "no spike-in counts").any():
        known = status == "ok"
        if known.sum() < MIN_CELLS:
            raise InputError(f"fewer than {MIN_CELLS} cells have both allele and spike-in counts")
        depth[lacking] = _predict_depth(size[known], depth[known], size[lacking])
        logger.warning(
            f"{lacking.sum()} of {len(names)} cells have no spike-in counts. They are kept, assuming "
            "that they have the technical noise of the others at the same library size."
        )
    if empty := np.sum(size == 0):
        logger.warning(f"{empty} cells without counts are left out.")
    columns = {"spike_size_factor": depth, "gene_size_factor": size, "status": status}
    return pd.DataFrame(columns, names.rename("cell"))


def _gene_size(
    names: pd.Index, counts: AlleleCounts, spikes: AnnData, procedure: Procedure
) -> np.ndarray | None:
    """From the genes beside the spike-ins if they cover every cell, as in the paper; else the alleles."""
    is_gene = spikes.var["molecules"].isna().to_numpy()
    if is_gene.sum() >= MIN_GENES_FOR_SIZE_FACTORS and names.isin(spikes.obs_names).all():
        genes = spikes.X[spikes.obs_names.get_indexer(names)][:, is_gene]
        if (size := size_factors(genes, procedure=procedure)).all():
            return size
    return allele_size_factors(counts)


def _predict_depth(size: np.ndarray, depth: np.ndarray, other_size: np.ndarray) -> np.ndarray:
    """The expected spike-in size factor at `other_size`, from a power law with an exponent of 0 to 1."""
    x = np.log(size) - np.log(size).mean()
    exponent = np.clip(x @ np.log(depth) / max(x @ x, 1e-9), 0, 1)
    return np.mean(depth / size**exponent) * other_size**exponent
