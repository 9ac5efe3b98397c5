"""Panels of the stochastic ASE test."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from analysis.ase import SpikeCheck, StochasticASE
from analysis.ase.calls import candidates
from analysis.ase.checks import Check
from analysis.ase.counts import LAYERS
from analysis.plots import style
from analysis.plots.common import dots, label_genes, no_data, plain, quantiles

if TYPE_CHECKING:
    from anndata import AnnData

COUNTS = "Mean count per cell, both alleles"
MOLECULES = "Estimated molecules per cell"
MODEL_COLORS = {"observed": style.BLACK, "T": style.TEAL, "T+B": style.ORANGE}
#: Binned curves have this many bins a decade, and leave out bins with fewer features than the second number.
BINS_PER_DECADE, MIN_PER_BIN = 3, 10
#: At most this many genes of a panel are named.
NAMED = 8


def calibration(ax: Axes, check: Check) -> None:
    """The p-values of a check on spike-ins or on redrawn counts, which should not pass the diagonal."""
    if not len(check.p_values):
        no_data(ax, f"There are no {check.NEEDED}")
        return
    cases = "spike-in pairs" if isinstance(check, SpikeCheck) else "redrawn tests"
    quantiles(ax, check.p_values)
    ax.set_title(f"{len(check.p_values)} {cases}: {check.verdict}")


def allelic_p_values(ax: Axes, result: StochasticASE) -> None:
    """A histogram of the p-values of genes that show both alleles."""
    table = result.table if "status" in result.table else result.features  # genes of format 1 have none
    tested = table.loc[table["status"] != "one allele only", "p_value"].dropna()
    ax.hist(tested, np.linspace(0, 1, 21).tolist(), color=style.TEAL)
    ax.set(xlabel="P-value", ylabel="Genes", xlim=(0, 1))


def called_dots(ax: Axes, x: pd.Series, y: pd.Series, called: pd.Series, label: str) -> None:
    """A dot for each gene of the index. Called ones are coloured, and the first few of them are named."""
    dots(ax, x[~called], y[~called], style.GREY, genes=x.index[~called])
    dots(ax, x[called], y[called], style.ORANGE, genes=x.index[called], label=label)
    label_genes(ax, x[called][:NAMED], y[called][:NAMED], x.index[called][:NAMED])


def binned(level: ArrayLike, values: ArrayLike) -> pd.DataFrame:
    """``mean``, ``sem`` and ``count`` of `values` in logarithmic bins of `level`, indexed by bin centre."""
    table = pd.DataFrame({"level": np.asarray(level), "value": np.asarray(values, float)}).dropna()
    table = table[table["level"] > 0]
    centre = 10 ** (np.rint(np.log10(table["level"]) * BINS_PER_DECADE) / BINS_PER_DECADE)
    summary = table["value"].groupby(centre).agg(["mean", "sem", "count"])
    return summary[summary["count"] >= MIN_PER_BIN]


def curve(
    ax: Axes, level: ArrayLike, values: ArrayLike, color: str, label: str | None = None, line: str = "-"
) -> None:
    """The binned mean of `values` against `level`, with 95% intervals."""
    bins = binned(level, values)
    ax.errorbar(
        bins.index, bins["mean"], 1.96 * bins["sem"], color=color, label=label, ls=line, elinewidth=0.7
    )
    ax.set_xscale("log")


def ratio_by_expression(ax: Axes, result: StochasticASE) -> None:
    """Each gene's mean allelic ratio against its expression, with the called ones marked."""
    table = result.features if "mean_a" not in result.table else result.table  # genes of format 1 have none
    table = candidates(table).sort_values("p_value")
    level = table["mean_a"] + table["mean_b"]
    called_dots(ax, level, table["mean_allelic_ratio"], table["called"], "stochastic")
    ax.set(xscale="log", xlabel=COUNTS, ylabel="Mean allelic ratio", ylim=(0.48, 1.02))
    ax.legend(loc="lower left", markerscale=2)


def ratio_curves(ax: Axes, molecules: ArrayLike, ratios: dict[str, pd.Series]) -> None:
    """Binned mean allelic ratios against expression, a curve for each key of `MODEL_COLORS` given."""
    for model, values in ratios.items():
        curve(ax, molecules, values, MODEL_COLORS[model], model)
    ax.axhline(0.5, color=style.GREY, linestyle="--", linewidth=0.9)
    ax.set(xlabel=MOLECULES, ylabel="Mean allelic ratio", ylim=(0.48, 1.02))
    ax.legend(loc="lower left", bbox_to_anchor=(0, 0.05))


def gene_sets(ax: Axes, table: pd.DataFrame, top: int = 8) -> None:
    """The most significant sets of an `enrichment` table, and the line of a 5% false discovery rate."""
    best = table.dropna(subset="q_value").head(top)[::-1]
    colors = np.where(best["q_value"] < 0.05, style.ORANGE, style.GREY).tolist()
    ax.barh(range(len(best)), -np.log10(best["q_value"].clip(lower=1e-300)), color=colors)
    ax.set_yticks(range(len(best)), [plain(name[:40]) for name in best.index])
    ax.axvline(-np.log10(0.05), color=style.BLACK, linestyle="--", linewidth=0.9)
    ax.set_xlabel(r"$-\log_{10} q$")


def _feature_counts(alleles: AnnData, result: StochasticASE, feature: str) -> tuple[np.ndarray, np.ndarray]:
    """Both alleles' raw counts of one feature in the cells that were tested."""
    one = alleles[(result.cells["status"] != "no counts").to_numpy(), [feature]]
    a, b = (one.to_df(layer).to_numpy(float)[:, 0] for layer in LAYERS)
    return a, b


def allele_scatter(ax: Axes, alleles: AnnData, result: StochasticASE, feature: str) -> None:
    """One feature's normalised counts of either allele, a dot for each cell."""
    size = result.cells.loc[result.cells["status"] != "no counts", "gene_size_factor"].to_numpy()
    a, b = (counts / size for counts in _feature_counts(alleles, result, feature))
    dots(ax, a, b, clip_on=False)
    top = np.nanmax([*a, *b, 1])
    limits = (-0.04 * top, 1.04 * top)
    ax.set(xlim=limits, ylim=limits, xlabel="Allele A, normalised count", ylabel="Allele B, normalised count")
    ax.set_title(f"{plain(feature)}\nP = {result.features.loc[feature, 'p_value']:.2g}")
