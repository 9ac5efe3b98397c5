"""What a report's look-up shows of kinetic fits: estimates in natural units, and counts against the model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.commands.report import GeneBars
from analysis.kinetics import Fit
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.distributions import probabilities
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
    return [chart for name, fit in charted(fits).items() for chart in _charts(name, fit)]


def _charts(name: str, fit: Fit) -> list[GeneBars]:
    histograms = fit.histograms
    n_genes = len(histograms.genes)
    # Row 2 g of the arrays below is gene g's unspliced counts, and row 2 g + 1 its spliced counts.
    rows, counts, cells = _marginal_states(histograms)
    needed = np.maximum(_quantiles(rows, counts, cells, _COVERED) + 1, 2)
    widths = -(-needed // _MOST_BINS)
    last_bins = -(-needed // widths)
    covered = last_bins * widths

    def binned(rows: np.ndarray, counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
        places = rows * (_MOST_BINS + 1) + np.minimum(counts // widths[rows], last_bins[rows])
        return np.bincount(places, weights, 2 * n_genes * (_MOST_BINS + 1)).reshape(2 * n_genes, -1)

    chances = fitted_marginals(fit, covered.reshape(n_genes, 2))
    chance_rows = np.repeat(np.arange(2 * n_genes), covered)
    chance_counts = np.arange(len(chances)) - (covered.cumsum() - covered)[chance_rows]
    expected = histograms.n_cells * binned(chance_rows, chance_counts, chances)
    expected[np.arange(2 * n_genes), last_bins] = np.maximum(histograms.n_cells - expected.sum(axis=1), 0)

    is_padding = np.arange(_MOST_BINS + 1) > last_bins[:, None]
    observed, expected = (
        np.where(is_padding, np.nan, bins) for bins in (binned(rows, counts, cells), expected)
    )
    return [
        GeneBars(
            f"{name}: {species}" if name else species,
            f"{species} UMIs in a cell",
            histograms.genes,
            observed[i::2],
            expected[i::2],
            widths[i::2],
        )
        for i, species in enumerate(("unspliced", "spliced"))
    ]


def _marginal_states(histograms: Histograms) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For every count of a species up to each gene's highest: its row, the count, and the cells with it."""
    starts, states = histograms.gene_starts, histograms.states
    lengths = np.maximum.reduceat(states[:, :2], starts).ravel() + 1
    firsts = lengths.cumsum() - lengths
    states_per_gene = np.diff(starts, append=len(states))
    cells = sum(
        np.bincount(np.repeat(firsts[i::2], states_per_gene) + states[:, i], states[:, 2], lengths.sum())
        for i in (0, 1)
    )
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return rows, np.arange(len(rows)) - firsts[rows], np.asarray(cells)


def _quantiles(rows: np.ndarray, counts: np.ndarray, cells: np.ndarray, share: float) -> np.ndarray:
    """In each row, the count that this share of cells does not exceed. Every row holds all cells."""
    n_rows = rows[-1] + 1
    return counts[np.searchsorted(cells.cumsum(), (np.arange(n_rows) + share) * cells.sum() / n_rows)]


def fitted_marginals(fit: Fit, tops: np.ndarray) -> np.ndarray:
    """For each gene in turn P(u) and then P(s), up to its `tops`: the joint law with the other uncaptured."""
    problem, parts = Data.of(fit).problem, []
    for x, (n_u, n_s) in zip(estimates(fit), tops, strict=True):
        for uncaptured, shape in ((4, (n_u, 1)), (3, (1, n_s))):
            hidden = np.where(np.arange(len(x)) == uncaptured, -20.0, x)
            parts.append(probabilities(problem, hidden, fit.histograms.cells, shape).ravel())
    return np.concatenate(parts)
