"""What a report's look-up shows of kinetic fits: estimates in natural units, and counts against the model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.commands.report import GeneBars
from analysis.kinetics import Fit
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.mixture import marginals
from analysis.kinetics.counts.margins import SPECIES
from analysis.kinetics.estimation.genes import Data, estimates
from analysis.kinetics.statuses import ESTIMATED

NATURAL_COLUMNS = {
    "burst_size": "Mean number of molecules made in one burst, with its 95% interval.",
    "burst_frequency": "Bursts in the lifetime of a spliced molecule (k/γ), with its 95% interval.",
    "splicing_rate": "Splicing rate over the rate of transcription events (β/k), with its 95% interval.",
    "degradation_rate": "Degradation rate over the transcription rate (γ/k), with its 95% interval.",
    "shape": "Shape of the spread of transcription rates: the lower, the more they differ between cells.",
}
MOST_CHARTED_GROUPS, MOST_CHARTED_FITS = 24, 50_000

_Z_95 = 1.96
_MOST_BINS = 20
_COVERED = 0.995  # the share of cells below a histogram's last bin, "or more"


def natural_table(genes: pd.DataFrame) -> pd.DataFrame:
    """A table of fits with the columns of `NATURAL_COLUMNS` that its model has, and their intervals.

    A gene without detectable bursts has only the upper limit of their size, and a failed fit has nothing.
    """
    sources = {"splicing_rate": ("log10_beta", 1), "shape": ("log10_shape", 1)}
    if "log10_b" in genes:
        sources |= {"burst_size": ("log10_b", 1), "burst_frequency": ("log10_gamma", -1)}
    else:
        sources |= {"degradation_rate": ("log10_gamma", 1)}
    has_value = genes["status"].isin([*ESTIMATED, "imprecise"])
    columns: dict[str, Any] = {}
    for name, (source, sign) in sources.items():
        if source in genes:
            value = sign * genes[source].where(has_value)
            half = (_Z_95 * genes[f"{source}_se"]).clip(upper=100)
            columns |= {name: value, f"{name}_low": value - half, f"{name}_high": value + half}
    if "log10_b_upper" in genes:
        is_limit = genes["status"] == "no_bursts"
        columns["burst_size_high"] = np.where(is_limit, genes["log10_b_upper"], columns["burst_size_high"])
    return genes.assign(**{name: 10 ** np.asarray(logs, dtype=float) for name, logs in columns.items()})


def charted(fits: Mapping[str, Fit]) -> dict[str, Fit]:
    """The fits whose counts a page has room for: those with the most cells, in their own order."""
    n_genes = max(len(fit.histograms.genes) for fit in fits.values())
    room = min(MOST_CHARTED_GROUPS, max(MOST_CHARTED_FITS // max(n_genes, 1), 2))
    largest = sorted(fits, key=lambda name: -fits[name].histograms.n_cells)[:room]
    return {name: fit for name, fit in fits.items() if name in largest}


def count_charts(fits: Mapping[str, Fit]) -> list[GeneBars]:
    """Every fitted gene's unspliced and spliced counts against its model, in each of the `charted` fits."""
    return [_chart(name, fit, species) for name, fit in charted(fits).items() for species in SPECIES]


def _chart(name: str, fit: Fit, species: str) -> GeneBars:
    histograms, axis = fit.histograms, SPECIES.index(species)
    n_genes, n_cells = len(histograms.genes), histograms.n_cells
    lengths, cells = _observed(histograms, axis)
    # Each gene's cells sum to n_cells, so one running total finds every gene's quantile.
    at_quantile = np.searchsorted(cells.cumsum(), (np.arange(n_genes) + _COVERED) * n_cells)
    needed = np.maximum(_genes_and_counts(lengths)[1][at_quantile] + 1, 2)
    widths = -(-needed // _MOST_BINS)
    last_bins = -(-needed // widths)

    def binned(lengths: np.ndarray, values: np.ndarray) -> np.ndarray:
        genes, counts = _genes_and_counts(lengths)
        places = genes * (_MOST_BINS + 1) + np.minimum(counts // widths[genes], last_bins[genes])
        bins = np.bincount(places, values, n_genes * (_MOST_BINS + 1)).reshape(n_genes, -1)
        return np.where(np.arange(_MOST_BINS + 1) > last_bins[:, None], np.nan, bins)

    xs = estimates(fit)
    known = np.isfinite(xs).all(axis=1)
    covered = np.where(known, last_bins * widths, 0)
    chances = marginals(Data.of(fit).problem, xs[known], histograms.cells, axis, covered[known])
    expected = n_cells * binned(covered, np.concatenate([[], *chances]))
    expected[np.arange(n_genes), last_bins] = np.maximum(n_cells - np.nansum(expected, axis=1), 0)
    expected[~known] = np.nan
    title = f"{name}: {species}" if name else species
    return GeneBars(
        title, f"{species} UMIs in a cell", histograms.genes, binned(lengths, cells), expected, widths
    )


def _observed(histograms: Histograms, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """The length of each gene's histogram of one species, and these histograms end to end."""
    starts, states = histograms.gene_starts, histograms.states
    lengths = np.maximum.reduceat(states[:, axis], starts) + 1
    firsts = np.repeat(lengths.cumsum() - lengths, np.diff(starts, append=len(states)))
    return lengths, np.bincount(firsts + states[:, axis], states[:, 2], lengths.sum())


def _genes_and_counts(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For histograms of these lengths that lie end to end, each entry's gene and its count."""
    genes = np.repeat(np.arange(len(lengths)), lengths)
    return genes, np.arange(len(genes)) - (lengths.cumsum() - lengths)[genes]
