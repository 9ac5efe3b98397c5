"""Which barcodes are cells, and which genes are worth fitting."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.counts import droplets
from analysis.kinetics.counts.labels import label_values, members
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.selection import well_measured

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)

MinUmis = float | Literal["knee"] | None


def _counts(adata: AnnData | Counts, layers: tuple[str, str] | None) -> Counts:
    return Counts.of(adata, layers, ambiguous="drop")


def cell_totals(adata: AnnData, *, layers: tuple[str, str] | None = None) -> np.ndarray:
    """Unspliced plus spliced UMIs of each barcode, over all genes."""
    return _counts(adata, layers).totals


def knee_threshold(adata: AnnData, *, layers: tuple[str, str] | None = None) -> float | None:
    """The UMI total that parts cells (strictly above it) from empty droplets.

    The threshold lies in a valley of the density of log totals. A valley counts only if the barcodes
    below it look like empty droplets and not like small cells: they are many, and even the fullest of
    them have under 500 UMIs, a tenth of a cell's UMIs and a third of its genes. Those with 100 UMIs or
    more could be small cells, unless they far outnumber the cells.

    Returns
    -------
    float or None
        None if there are no empty droplets, as in a filtered matrix or a subset of its genes.
    """
    counts = _counts(adata, layers)
    return droplets.knee(counts.totals, counts.per_cell.detected.sum(axis=1), adata.n_vars)


def find_cells(
    counts: Counts, min_umis: MinUmis, labels: Sequence[str] = ()
) -> tuple[np.ndarray, float | None]:
    """The mask that `filter_cells` applies, and the lowest threshold that it used, if any."""
    if min_umis == "knee":
        thresholds = droplets.thresholds(counts, [np.arange(counts.n_cells)])
        library = ["library"] if "library" in counts.obs else []
        for columns in filter(None, (library, [*library, *labels] if labels else [])):
            table = pd.DataFrame({name: label_values(counts.obs, name) for name in columns})
            own = droplets.thresholds(counts, list(members(table).values()))
            thresholds = np.where(table.notna().all(axis=1), own, thresholds)
    else:
        thresholds = np.full(counts.n_cells, -1 if min_umis is None else min_umis, dtype=float)
    keep, used = counts.totals > thresholds, np.unique(thresholds[thresholds >= 0])
    if not keep.any():
        largest = counts.totals.max(initial=0)
        raise InputError(
            f"no barcode has more than {used.min(initial=np.inf):g} UMIs; the largest has {largest}"
        )
    if not len(used):
        logger.info("Kept all %d barcodes as cells", len(keep))
        return keep, None
    span = f"{used[0]:g}" + f" to {used[-1]:g}" * (len(used) > 1)
    spared = ", and the labelled cells below that" * bool(keep[counts.totals <= used[0]].any())
    logger.info("Kept %d of %d barcodes, those above %s UMIs%s", keep.sum(), len(keep), span, spared)
    return keep, float(used[0])


def filter_cells(
    adata: AnnData,
    *,
    min_umis: MinUmis = "knee",
    labels: str | Sequence[str] = (),
    layers: tuple[str, str] | None = None,
) -> AnnData:
    """Drop empty droplets.

    Parameters
    ----------
    min_umis
        Keep barcodes with strictly more UMIs than this. ``"knee"`` takes `knee_threshold`; None keeps all.
    labels
        Columns of ``obs``, such as the cell type. The knee is then sought among the barcodes of each label,
        so that a type of small cells stays whole. A column ``library`` is always used in this way.
    layers
        As for `analysis.kinetics.fit`.

    Returns
    -------
    AnnData
        A copy with the kept cells, even if that is all of them.
    """
    keep, _ = find_cells(_counts(adata, layers), min_umis, [labels] if isinstance(labels, str) else labels)
    if not any(hasattr(layer, "to_memory") for layer in adata.layers.values()):
        return adata[keep].copy()
    kept_layers = {name: layer[keep] for name, layer in adata.layers.items()}  # AnnData cannot copy these
    return type(adata)(obs=adata.obs[keep].copy(), var=adata.var.copy(), layers=kept_layers)


def gene_filter(adata: AnnData | Counts, *, layers: tuple[str, str] | None = None) -> np.ndarray:
    """The paper's filter, as a mask of genes.

    Both species must have a mean above 0.01 and a maximum strictly between 3 and 400.
    """
    counts = _counts(adata, layers)
    return well_measured(counts.per_gene.total / max(counts.n_cells, 1), counts.per_gene.largest)


def select_genes(
    datasets: Iterable[AnnData | Counts],
    n: int | None = None,
    forced: Sequence[str] = (),
    rng: int | np.random.Generator = 0,
) -> np.ndarray:
    """One gene list for several data sets: the genes that pass `gene_filter` in most of them.

    Parameters
    ----------
    datasets
        Read one at a time, so a generator keeps only one in memory. Only genes that all of them have are
        candidates, and only those with a length if any has one.
    n
        The largest number of genes; ties at the cut are drawn at random. A gene that passes nowhere is
        never drawn. None takes every gene that passes in at least half of the data sets.
    forced
        Names or symbols to include in any case, such as markers. Absent ones are logged.

    Returns
    -------
    ndarray
        Gene names, in the order of the first data set.
    """
    passes, var = [], None
    for adata in datasets:
        counts = _counts(adata, None)
        passes.append(pd.Series(gene_filter(counts), index=counts.adata.var_names, dtype=float))
        var = counts.adata.var if var is None else var
    if var is None:
        raise InputError("there is no data set to select genes from")
    score = pd.concat(passes, axis=1, join="inner").mean(axis=1).reindex(var.index)
    if score.isna().all():
        raise InputError("the data sets have no gene in common")
    if "length" in var and var["length"].notna().any():
        score = score.where(var["length"].notna())
    var, score = var[score.notna()], score.dropna().to_numpy()
    symbols = pd.Index(var.get("symbol", var.index))
    wanted = var.index.isin(forced) | symbols.isin(forced)
    if absent := sorted(set(forced) - set(var.index) - set(symbols)):
        logger.info("Forced genes that are absent or have no length: %s", ", ".join(absent))
    if n is None:
        return var.index[wanted | (score >= 0.5)].to_numpy(dtype=str)
    ranked = np.lexsort((np.random.default_rng(rng).random(len(score)), -score, ~wanted))
    ranked = ranked[(wanted | (score > 0))[ranked]][: max(n, wanted.sum())]
    return var.index[np.sort(ranked)].to_numpy(dtype=str)
