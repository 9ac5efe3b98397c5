"""Panels for the replication of Kim et al.'s Figures 3 to 5 on the UMI counts of hybrid cells."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from analysis.plots import style
from analysis.plots.common import dots, plain

COUNTS = "Mean UMIs per cell"
GENE_COLOURS = {"X": style.ORANGE, "autosomal": style.GREY}


def _counts(cells: AnnData, gene: str) -> tuple[np.ndarray, np.ndarray]:
    a, b = (cells[:, gene].to_df(layer).to_numpy()[:, 0] for layer in ("allele_a", "allele_b"))
    return a, b


def allele_bubbles(ax: Axes, cells: AnnData, gene: str, pattern: str) -> None:
    """One gene's counts of either allele. A dot's area is the number of cells, among those with any count."""
    pairs = np.column_stack(_counts(cells, gene))
    pairs, repeats = np.unique(pairs[pairs.any(axis=1)], axis=0, return_counts=True)
    area = min(4, 220 / repeats.max()) * repeats
    ax.scatter(pairs[:, 0], pairs[:, 1], s=np.maximum(area, 2), color=style.BLACK, alpha=0.6, linewidths=0)
    limits = pairs.max() * np.array([-0.1, 1.05])
    ax.set(xlim=limits, ylim=limits, xlabel="UMIs of allele A", ylabel="UMIs of allele B")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
    ax.set_title(plain(f"{pattern}:\n{gene}, chromosome {cells.var.loc[gene, 'chromosome'] or 'unknown'}"))


def allele_shares(ax: Axes, cells: AnnData, redrawn: AnnData, gene: str) -> None:
    """Allele A's share of one gene's counts in each cell, as observed and as `redrawn` by chance."""
    edges = np.linspace(-0.05, 1.05, 12).tolist()
    for adata, label, look in (
        (cells, "Observed", {"histtype": "stepfilled", "color": style.LIGHT_GREY}),
        (redrawn, "By chance", {"histtype": "step", "color": style.TEAL, "linewidth": 1.3}),
    ):
        a, b = _counts(adata, gene)
        ax.hist(a[a + b > 0] / (a + b)[a + b > 0], edges, label=label, **look)  # type: ignore[arg-type]
    ax.set(xlabel="Share of allele A in a cell", ylabel="Cells")


def by_chromosome(ax: Axes, genes: pd.DataFrame, column: str, on_x: np.ndarray) -> None:
    """A column of an allelic table against expression, with the genes on X marked."""
    level = genes["mean_a"] + genes["mean_b"]
    for (name, colour), chosen in zip(GENE_COLOURS.items(), (on_x, ~on_x), strict=True):
        label, order = ("X genes", 3) if name == "X" else ("Other genes", 1)
        dots(ax, level[chosen], genes.loc[chosen, column], colour, label=label, zorder=order)
    ax.set(xscale="log", xlabel=COUNTS)


def shares_called(ax: Axes, calls: pd.DataFrame) -> None:
    """The share of X and of autosomal genes that is called in each population, for one null."""
    labels = sorted(set(calls["cells"]))
    for offset, (genes, colour) in zip((-0.21, 0.21), GENE_COLOURS.items(), strict=True):
        rows = calls[calls["genes"] == genes].set_index("cells").loc[labels]
        share = 100 * rows["called"] / rows["tested"]
        bars = ax.bar(np.arange(len(labels)) + offset, share, 0.4, color=colour, label=f"{genes} genes")
        ax.bar_label(bars, fmt=lambda value: f"{value:.{int(value < 10)}f}", fontsize=6)
    ax.set_xticks(range(len(labels)), map(plain, labels))
    ax.set(ylabel="Genes called (%)", ylim=(0, 110))
