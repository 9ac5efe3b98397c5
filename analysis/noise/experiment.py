"""An AnnData taken apart into genes and spike-ins, each with its scale factors."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.errors import InputError
from analysis.noise import quality
from analysis.noise.features import Features
from analysis.noise.fitting import MIN_CELLS, check_support
from analysis.noise.model import Kind
from analysis.noise.scaling import batch_efficiency, size_factors
from analysis.procedure import Procedure, is_published

#: Fewer detected genes than this cannot tell a cell's depth apart from their own variation, in reads.
MIN_GENES_FOR_SIZE_FACTORS = 50
#: The total of this many detected genes says something about the cell.
MIN_GENES_FOR_TOTALS = 20
NAMED_CELLS = 5


@dataclass(frozen=True, eq=False)
class Experiment:
    """The usable cells of a data set. `cells`, `batches` and `notes` are those of `Decomposition`.

    Without spike-ins, `spikes` and `molecules` are empty.
    """

    genes: Features
    spikes: Features
    molecules: np.ndarray
    cells: pd.DataFrame
    batches: pd.DataFrame | None
    notes: tuple[str, ...]

    def with_size_factors(self, **factors: np.ndarray) -> pd.DataFrame:
        """`cells` with these columns set for the cells in use."""
        cells = self.cells.copy()
        for column, values in factors.items():
            cells.loc[cells["status"] == "ok", column] = values
        return cells


def prepare(
    adata: AnnData, *, kind: Kind, batch: str | None, procedure: Procedure, needs_spikes: bool = False
) -> Experiment:
    """Check the input, set aside unusable cells and compute the paper's scale factors; see `decompose`."""
    if kind not in get_args(Kind):
        raise InputError(f"kind must be 'umi' or 'reads', not {kind!r}")
    published = is_published(procedure)
    is_spike = _spike_mask(adata.var, required=needs_spikes or published or kind == "reads")
    counts = checked_counts(adata)
    spikes, genes = counts[:, is_spike], counts[:, ~is_spike] if is_spike.any() else counts
    n_genes = int(np.count_nonzero(genes.sum(axis=0)))
    own_depth = kind == "reads" and (n_genes >= MIN_GENES_FOR_SIZE_FACTORS or published)

    totals = {"spike_counts": spikes.sum(axis=1), "gene_counts": genes.sum(axis=1)}
    cells = pd.DataFrame(totals, index=adata.obs_names.rename("cell")).assign(status="ok")
    if n_genes >= (MIN_GENES_FOR_SIZE_FACTORS if published else MIN_GENES_FOR_TOTALS) or own_depth:
        empty = quality.empty_wells(cells["gene_counts"], needs_depth=own_depth or not is_spike.any())
        cells.loc[empty, "status"] = "no gene counts"
    empty = quality.empty_wells(cells["spike_counts"], needs_depth=kind == "reads")
    cells.loc[empty, "status"] = "no spike-in counts"
    kept = (cells["status"] == "ok").to_numpy()
    if (labels := _batch_labels(adata.obs[kept], batch)) is not None and is_spike.any():
        cells.loc[kept, "batch"] = labels
    if not published:
        cells.loc[kept, "status"] = _status(cells[kept], judge_genes=n_genes >= MIN_GENES_FOR_TOTALS)
    notes = _left_out(cells["status"])
    kept = (cells["status"] == "ok").to_numpy()
    if not kept.all():
        spikes, genes = spikes[kept], genes[kept]
    molecules = np.empty(0)
    if is_spike.any():
        molecules = adata.var["molecules"].to_numpy(float)[is_spike]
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
    if "batch" in cells and cells["batch"][kept].nunique() > 1:
        labels = cells["batch"].to_numpy()[kept]
        normalised = spikes.toarray() / np.outer(spike_depth, length[is_spike])
        batches = batch_efficiency(normalised, molecules, labels)
        if len(unspiked := batches.index[batches["eta"] == 0]):
            raise InputError(f"batch {unspiked[0]!r} has no spike-in counts, so it cannot be normalised")
        batches["gene_divisor"] = batches["eta"]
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


def _spike_mask(var: pd.DataFrame, *, required: bool) -> np.ndarray:
    """Which features are spike-ins."""
    if "molecules" not in var or var["molecules"].isna().all():
        if required:
            raise InputError(
                "no spike-ins: only UMIs, by the default procedure, can be decomposed without them. "
                "Give each one's input with --spikes, or in var['molecules'] with NaN for genes"
            )
        return np.zeros(len(var), dtype=bool)
    if not pd.api.types.is_numeric_dtype(var["molecules"]):
        raise InputError("var['molecules'] must hold numbers")
    if var["molecules"].notna().all():
        raise InputError("every feature is a spike-in: var['molecules'] must be NaN for genes")
    return var["molecules"].notna().to_numpy()


def checked_counts(adata: AnnData) -> sparse.csr_array:
    """``X`` as a sparse array, if it can be raw counts."""
    if adata.X is None or adata.n_obs == 0:
        raise InputError("there are no counts in X")
    counts = sparse.csr_array(adata.X.astype(np.float32) if adata.X.dtype == np.float16 else adata.X)
    if not counts.has_canonical_format:
        counts = counts.copy()
        counts.sum_duplicates()
    if counts.nnz and not (counts.data.min() >= 0 and np.isfinite(counts.data.max())):
        raise InputError("X has negative, infinite or missing values; raw counts are needed")
    return counts


def _status(cells: pd.DataFrame, *, judge_genes: bool) -> np.ndarray:
    """Mark the failed wells among cells that have counts, and then the batches that are too small."""
    labels = cells["batch"].to_numpy() if "batch" in cells else np.zeros(len(cells))
    failed = quality.failed_wells(cells["spike_counts"], labels, quality.SPIKE_FOLD)
    if judge_genes:
        failed |= quality.failed_wells(cells["gene_counts"], labels, quality.GENE_FOLD)
    sizes = pd.Series(~failed).groupby(labels).transform("sum").to_numpy()
    lonely = ~failed & (sizes < MIN_CELLS) & (len(set(labels)) > 1)
    if lonely.mean() > 0.25:
        raise InputError(
            f"{lonely.sum()} of {len(cells)} cells are in batches of fewer than {MIN_CELLS}, whose "
            "efficiency cannot be told from that of their cells. Name another column, or turn batches off "
            "with --batch none (batch=None)"
        )
    return np.select([failed, lonely], ["failed well", "batch too small"], "ok")


def _left_out(status: pd.Series) -> list[str]:
    """A sentence for each reason to leave cells out, which names the first few."""
    notes = []
    for why in sorted(set(status) - {"ok"}):
        cells = status.index[status == why]
        names = ", ".join(cells[:NAMED_CELLS]) + " and others" * (len(cells) > NAMED_CELLS)
        notes.append(f"{len(cells)} of {len(status):,} cells left out ({why}): {names}.")
    return notes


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


def _batch_labels(obs: pd.DataFrame, column: str | None) -> np.ndarray | None:
    """Each cell's batch, as text; None if there are no batches."""
    if column == "auto":
        column = "batch" if "batch" in obs else next((c for c in obs if str(c).lower() == "batch"), None)
    if column is None:
        return None
    if column not in obs:
        raise InputError(f"no cell column {column!r} for the batches; found: {', '.join(map(str, obs))}")
    if missing := obs[column].isna().sum():
        raise InputError(f"{missing} cells have no label in the batch column {column!r}")
    return obs[column].astype(str).to_numpy()
