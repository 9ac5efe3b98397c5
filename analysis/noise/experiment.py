"""An AnnData taken apart into genes and spike-ins, each with its scale factors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.errors import InputError
from analysis.noise.fitting import check_support
from analysis.noise.model import Kind
from analysis.noise.scaling import batch_efficiency, size_factors
from analysis.procedure import Procedure, is_published

#: A cell without counts has failed, rather than been unlucky, when the median cell has this many.
FAILED_CELL_MEDIAN = 20
#: Fewer detected genes than this cannot tell a cell's depth or failure apart from their own variation.
MIN_GENES_FOR_SIZE_FACTORS = 50


@dataclass(frozen=True, eq=False)
class Features:
    """Raw counts (cells x features) whose scale factor is A[cell, feature] = depth[cell] · length[feature].

    `batch_eta` is the efficiency of each cell's batch, or 1 where there are no batches.
    """

    names: pd.Index
    counts: sparse.csr_array
    depth: np.ndarray
    length: np.ndarray
    batch_eta: np.ndarray

    @property
    def scale(self) -> np.ndarray:
        """A, as a dense array."""
        return np.outer(self.depth, self.length)

    @property
    def divisor(self) -> np.ndarray:
        """What each cell's counts are divided by, length aside."""
        return self.depth * self.batch_eta

    @property
    def shot(self) -> np.ndarray:
        """Mean of 1 / A over cells, for each feature."""
        return np.mean(1 / self.depth) / self.length


@dataclass(frozen=True, eq=False)
class Experiment:
    """The usable cells of a data set. `cells`, `batches` and `notes` are those of `Decomposition`."""

    genes: Features
    spikes: Features
    molecules: np.ndarray
    cells: pd.DataFrame
    batches: pd.DataFrame | None
    notes: tuple[str, ...]


def prepare(adata: AnnData, *, kind: Kind, batch: str | None, procedure: Procedure) -> Experiment:
    """Check the input, set aside empty cells and compute the scale factors; see `decompose`."""
    if kind not in ("umi", "reads"):
        raise InputError(f"kind must be 'umi' or 'reads', not {kind!r}")
    counts, is_spike = _checked_counts(adata)
    molecules = adata.var["molecules"].to_numpy(float)[is_spike]
    spikes = counts[:, is_spike]
    genes = counts[:, ~is_spike]
    many_genes = int(np.count_nonzero(genes.sum(axis=0))) >= MIN_GENES_FOR_SIZE_FACTORS
    own_depth = kind == "reads" and (many_genes or is_published(procedure))
    totals = {"spike_counts": spikes.sum(axis=1), "gene_counts": genes.sum(axis=1)}
    cells = pd.DataFrame(totals, index=adata.obs_names.rename("cell")).assign(status="ok")
    if many_genes or own_depth:
        cells.loc[_failed(cells["gene_counts"], needs_depth=own_depth), "status"] = "no gene counts"
    cells.loc[_failed(cells["spike_counts"], needs_depth=kind == "reads"), "status"] = "no spike-in counts"
    kept = (cells["status"] == "ok").to_numpy()
    notes = [f"{n} cells left out: {why}." for why, n in cells["status"][~kept].value_counts().items()]
    if not kept.all():
        spikes, genes = spikes[kept], genes[kept]
    check_support(spikes.toarray(), molecules)

    spike_depth = gene_depth = batch_eta = np.ones(kept.sum())
    length = np.ones(adata.n_vars)
    if kind == "reads":
        spike_depth = size_factors(spikes, procedure=procedure)
        if own_depth:
            gene_depth = size_factors(genes, procedure=procedure)
        else:
            gene_depth = spike_depth
            notes.append("Too few genes for size factors of their own: those of the spike-ins are used.")
        length = _kilobases(adata.var, is_spike, notes)

    batches = None
    if batch == "auto":
        batch = "batch" if "batch" in adata.obs else None
    if batch is not None:
        labels = _batch_labels(adata.obs[kept], batch)
        cells.loc[kept, "batch"] = labels
        if len(set(labels)) > 1:
            normalised = spikes.toarray() / np.outer(spike_depth, length[is_spike])
            batches = batch_efficiency(normalised, molecules, labels)
            if len(unspiked := batches.index[batches["eta"] == 0]):
                raise InputError(f"batch {unspiked[0]!r} has no spike-in counts, so it cannot be normalised")
            batch_eta = batches["eta"].loc[labels].to_numpy()
    cells.loc[kept, "spike_size_factor"] = spike_depth
    cells.loc[kept, "gene_size_factor"] = gene_depth
    return Experiment(
        Features(adata.var_names[~is_spike], genes, gene_depth, length[~is_spike], batch_eta),
        Features(adata.var_names[is_spike], spikes, spike_depth, length[is_spike], batch_eta),
        molecules,
        cells,
        batches,
        tuple(notes),
    )


def _checked_counts(adata: AnnData) -> tuple[sparse.csr_array, np.ndarray]:
    """The counts, and which features are spike-ins."""
    if "molecules" not in adata.var or adata.var["molecules"].isna().all():
        raise InputError("no spike-ins: var['molecules'] must hold each one's input, and NaN for genes")
    if not pd.api.types.is_numeric_dtype(adata.var["molecules"]):
        raise InputError("var['molecules'] must hold numbers")
    is_spike = adata.var["molecules"].notna().to_numpy()
    if is_spike.all():
        raise InputError("every feature is a spike-in: var['molecules'] must be NaN for genes")
    if adata.X is None or adata.n_obs == 0:
        raise InputError("there are no counts in X")
    counts = sparse.csr_array(adata.X)
    if not counts.has_canonical_format:
        counts = counts.copy()
        counts.sum_duplicates()
    if counts.nnz and not (counts.data.min() >= 0 and np.isfinite(counts.data.max())):
        raise InputError("X has negative, infinite or missing values; raw counts are needed")
    return counts, is_spike


def _failed(totals: pd.Series, *, needs_depth: bool) -> np.ndarray:
    """Which cells have no counts and cannot be used for that reason."""
    empty = (totals == 0).to_numpy()
    return empty & (not empty.all() and (needs_depth or totals[~empty].median() >= FAILED_CELL_MEDIAN))


def _kilobases(var: pd.DataFrame, is_spike: np.ndarray, notes: list[str]) -> np.ndarray:
    """The length part of A. It only makes sense if spike-ins and genes both have it."""
    if "length" in var:
        length = var["length"].to_numpy(float) / 1000
        known = np.isfinite(length) & (length > 0)
        if known[is_spike].all() and known[~is_spike].mean() > 0.5:
            return np.where(known, length, np.nan)
        if known.any():
            notes.append("Lengths are not used: that needs them for every spike-in and for most genes.")
    return np.ones(len(var))


def _batch_labels(obs: pd.DataFrame, column: str) -> np.ndarray:
    """Each cell's batch, as text."""
    if column not in obs:
        raise InputError(f"no cell column {column!r} for the batches; found: {', '.join(map(str, obs))}")
    if missing := obs[column].isna().sum():
        raise InputError(f"{missing} cells have no label in the batch column {column!r}")
    return obs[column].astype(str).to_numpy()
