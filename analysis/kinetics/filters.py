"""Which barcodes are cells, and which genes are worth fitting."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from analysis.errors import InputError
from analysis.kinetics.counts.margins import SPECIES, margins

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)

MIN_MEAN = 0.01
MAX_COUNT_RANGE = (3, 400)

_FEWEST_CELLS = 20
_FEWEST_CELL_UMIS = 50  # of the median cell
_MOST_EMPTY_UMIS = 500
_BIN = 0.01  # log10 UMIs


def cell_totals(adata: AnnData) -> np.ndarray:
    """Unspliced plus spliced UMIs of each barcode, over all genes."""
    unspliced, spliced = (margins(adata.layers[name], per="cell").total for name in SPECIES)
    return np.rint(unspliced + spliced).astype(np.int64)


def knee_threshold(adata: AnnData) -> float | None:
    """The UMI total that parts cells (strictly above it) from empty droplets.

    The threshold lies in a valley of the density of log totals. A valley counts only if the barcodes
    below it look like empty droplets and not like small cells: they are many, and even the fullest of
    them have under 500 UMIs, a tenth of a cell's UMIs and a third of its genes.

    Returns
    -------
    float or None
        None if there are no empty droplets, as in a filtered matrix or a subset of its genes.
    """
    from scipy.ndimage import gaussian_filter1d

    layers = [margins(adata.layers[name], per="cell") for name in SPECIES]
    totals = layers[0].total + layers[1].total
    if len(totals) < 2 * _FEWEST_CELLS:
        return None
    order = np.argsort(-totals)
    totals, detected = totals[order], (layers[0].detected + layers[1].detected)[order]
    bins = (np.log10(totals + 1) / _BIN).astype(int)
    density = gaussian_filter1d(np.bincount(bins).astype(float), 0.08 / _BIN, truncate=30, mode="constant")
    valleys = 1 + np.flatnonzero((density[1:-1] < density[:-2]) & (density[1:-1] <= density[2:]))
    for valley in valleys[::-1]:
        n = int(np.count_nonzero(bins >= valley))
        if _rest_are_empty(totals, detected, n, adata.n_vars):
            # The deepest valley close above the empty droplets, so that small cell types stay.
            low = int(np.median(bins[n : 2 * n]))
            high = min(bins[n // 2], low + int(np.log10(20) / _BIN))
            return float(np.floor(10 ** ((low + np.argmin(density[low : high + 1]) + 0.5) * _BIN) - 1))
    # Heavy ambient RNA fills the valley. A whole transcriptome that is nearly all near-empty barcodes is
    # unfiltered all the same: keep those within a factor of ten of the ones that hold most molecules.
    if adata.n_vars >= 10_000 and len(totals) >= 20_000 and np.quantile(totals, 0.8) < 100:
        typical = totals[np.searchsorted(np.cumsum(totals), totals.sum() / 4)]
        if typical >= _MOST_EMPTY_UMIS:
            return float(max(typical // 10, 100))
    return None


def _rest_are_empty(totals: np.ndarray, detected: np.ndarray, n: int, n_genes: int) -> bool:
    """Whether, of barcodes in descending order, the first `n` look like cells and the rest like droplets."""
    if n < _FEWEST_CELLS or n == len(totals):
        return False
    cell, empty = np.median(totals[:n]), np.median(totals[n : 2 * n])
    # The fewer the genes, the less a low total says, and the more barcodes must share it.
    share = 0.8 if n_genes < 2_000 else 0.2 if n_genes >= 10_000 and empty < 100 else 0.5
    return bool(
        1 - n / len(totals) >= share
        and cell >= _FEWEST_CELL_UMIS
        and empty < min(_MOST_EMPTY_UMIS, cell / 10)
        and np.median(detected[n : 2 * n]) < np.median(detected[:n]) / 3
    )


def filter_cells(adata: AnnData, *, min_umis: float | Literal["knee"] | None = "knee") -> AnnData:
    """Drop empty droplets.

    Parameters
    ----------
    min_umis
        Keep barcodes with strictly more UMIs than this. ``"knee"`` takes `knee_threshold`; None keeps all.

    Returns
    -------
    AnnData
        A copy with the kept cells, even if that is all of them.
    """
    threshold = knee_threshold(adata) if min_umis == "knee" else min_umis
    if threshold is None:
        logger.info("Kept all %d barcodes as cells", adata.n_obs)
        return adata.copy()
    totals = cell_totals(adata)
    keep = totals > threshold
    if not keep.any():
        raise InputError(
            f"no barcode has more than {threshold:g} UMIs; the largest has {totals.max(initial=0)}"
        )
    logger.info("Kept %d of %d barcodes, those above %g UMIs", keep.sum(), adata.n_obs, threshold)
    return adata[keep].copy()


def gene_filter(adata: AnnData) -> np.ndarray:
    """For each gene, whether both species have a mean above 0.01 and a maximum strictly between 3 and 400."""
    low, high = MAX_COUNT_RANGE
    passed = np.ones(adata.n_vars, dtype=bool)
    for name in SPECIES:
        layer = margins(adata.layers[name], per="gene")
        passed &= (layer.total / max(adata.n_obs, 1) > MIN_MEAN) & (layer.largest > low)
        passed &= layer.largest < high
    return passed


def select_genes(
    datasets: Iterable[AnnData],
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
    import pandas as pd

    passes, var = [], None
    for adata in datasets:
        passes.append(pd.Series(gene_filter(adata), index=adata.var_names, dtype=float))
        var = adata.var if var is None else var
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
