"""Which barcodes hold no cell."""

from collections.abc import Sequence

import numpy as np

from analysis.kinetics.counts.layers import Counts

_FEWEST_CELLS = 20
_FEWEST_CELL_UMIS = 50  # of the median cell
_MOST_EMPTY_UMIS = 500
_NEARLY_EMPTY = 100  # UMIs, in a whole transcriptome
_WHOLE_TRANSCRIPTOME = 10_000  # genes
_FEWEST_AMBIENT = 5_000  # droplets
_BIN = 0.01  # log10 UMIs


def blank_cells(counts: Counts) -> np.ndarray:
    """The cells without a single count, unless the genes are so few or so weak that real cells have none."""
    blank = counts.totals == 0
    by_chance = np.prod(1 - counts.per_gene.detected.max(axis=1) / counts.n_cells)
    return blank & (by_chance < 0.01 * blank.mean())


def thresholds(counts: Counts, parts: Sequence[np.ndarray]) -> np.ndarray:
    """For each barcode, the `knee` of the part (positions) that it is in; −1 if that has none."""
    totals, detected = counts.totals, counts.per_cell.detected.sum(axis=1)
    found = np.full(counts.n_cells, -1.0)
    for rows in parts:
        threshold = knee(totals[rows], detected[rows], counts.adata.n_vars)
        found[rows] = -1 if threshold is None else threshold
    return found


def knee(totals: np.ndarray, detected: np.ndarray, n_genes: int) -> float | None:
    """See `analysis.kinetics.filters.knee_threshold`."""
    if len(totals) < 2 * _FEWEST_CELLS:
        return None
    order = np.argsort(-totals)
    totals, detected = totals[order], detected[order]
    bins = (np.log10(totals + 1) / _BIN).astype(int)
    per_bin, steps = np.bincount(bins), np.arange(bins[0] + 1)
    density = np.exp(-0.5 * (np.subtract.outer(steps, steps) * _BIN / 0.08) ** 2) @ per_bin
    valleys = 1 + np.flatnonzero((density[1:-1] < density[:-2]) & (density[1:-1] <= density[2:]))
    for valley in valleys[::-1]:
        n = int(np.count_nonzero(bins >= valley))
        if _rest_are_empty(totals, detected, n, n_genes):
            # The deepest valley close above the empty droplets, so that small cell types stay.
            low = int(np.median(bins[n : 2 * n]))
            high = min(bins[n // 2], low + int(np.log10(20) / _BIN))
            return float(np.floor(10 ** ((low + np.argmin(density[low : high + 1]) + 0.5) * _BIN) - 1))
    # Heavy ambient RNA fills the valley. A whole transcriptome that is nearly all near-empty barcodes is
    # unfiltered all the same: keep those within a factor of ten of the ones that hold most molecules.
    if n_genes >= _WHOLE_TRANSCRIPTOME and len(totals) >= 20_000 and np.quantile(totals, 0.8) < _NEARLY_EMPTY:
        typical = totals[np.searchsorted(np.cumsum(totals), totals.sum() / 4)]
        if typical >= _MOST_EMPTY_UMIS:
            return float(max(typical // 10, _NEARLY_EMPTY))
    return None


def _rest_are_empty(totals: np.ndarray, detected: np.ndarray, n: int, n_genes: int) -> bool:
    """Whether, of barcodes in descending order, the first `n` look like cells and the rest like droplets."""
    if n < _FEWEST_CELLS or n == len(totals):
        return False
    cell, empty = np.median(totals[:n]), np.median(totals[n : 2 * n])
    if not (
        cell >= _FEWEST_CELL_UMIS
        and empty < min(_MOST_EMPTY_UMIS, cell / 10)
        and np.median(detected[n : 2 * n]) < np.median(detected[:n]) / 3
    ):
        return False
    plateau = totals[n:][totals[n:] >= empty / 3]
    if np.median(plateau) >= _NEARLY_EMPTY:  # as full as neutrophils, say: only numbers tell
        return len(plateau) >= min(10 * n, max(4 * n, _FEWEST_AMBIENT))
    # The fewer the genes, the less a low total says, and the more barcodes must share it.
    if n_genes >= _WHOLE_TRANSCRIPTOME:
        share = 0.2
    else:
        share = 0.5 if n_genes >= 2_000 and empty < _NEARLY_EMPTY * n_genes / _WHOLE_TRANSCRIPTOME else 0.8
    return 1 - n / len(totals) >= share
