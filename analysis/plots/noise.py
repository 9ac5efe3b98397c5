"""Panels for a variance decomposition."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from analysis.noise.histograms import CountHistograms
from analysis.noise.model import TECHNICAL_TERMS
from analysis.noise.results import Decomposition
from analysis.plots import style
from analysis.plots.common import dots, label_genes, no_data, plain, quantiles

#: As in the paper's Figure 1, technical terms are blue and the biological one is green.
TERM_COLOURS = dict(
    zip(
        (*TECHNICAL_TERMS, "biological"), ("#d3e3f3", "#9cc0e2", "#5b8fc4", "#2c5a92", "#62a87c"), strict=True
    )
)
MOLECULES = "Mean molecules per cell"


def spike_response(ax: Axes, result: Decomposition) -> None:
    """Mean count of each detected spike-in against its input, with the slope E[η]."""
    spikes = result.spikes.query("mean > 0 and molecules > 0").sort_values("molecules")
    dots(ax, spikes["molecules"], spikes["mean"])
    eta = result.noise.eta
    ax.plot(spikes["molecules"], eta * spikes["molecules"], color=style.TEAL, label=f"Slope η = {eta:.3g}")
    ax.set(xscale="log", yscale="log", xlabel="Input molecules", ylabel="Mean normalised count")
    ax.legend(loc="upper left", handlelength=1, borderaxespad=0.1)


def detection(ax: Axes, result: Decomposition) -> None:
    """Share of cells in which each spike-in is seen, with the model's prediction."""
    spikes = result.spikes.query("molecules > 0").sort_values("molecules")
    dots(ax, spikes["molecules"], spikes["detected"])
    label = f"Capture θ = {result.noise.theta_mean:.3g}"
    ax.plot(spikes["molecules"], spikes["expected_detected"], color=style.TEAL, label=label)
    ax.set(xscale="log", xlabel="Input molecules", ylabel="Share of cells with a count")
    ax.set(ylim=(-0.04, 1.22), yticks=np.linspace(0, 1, 6))
    ax.legend(loc="upper left", handlelength=1, borderaxespad=0.1)


def cell_yields(ax: Axes, result: Decomposition) -> None:
    """Each cell's gene total against its spike-in total, with the slope that a shared efficiency gives."""
    cells = result.cells.query("spike_counts > 0 and gene_counts > 0")
    used, left_out = cells.query("status == 'ok'"), cells.query("status != 'ok'")
    if used.empty:
        return no_data(ax, "No cell has both spike-in and gene counts.")
    dots(ax, used["spike_counts"], used["gene_counts"])
    if len(left_out):
        dots(ax, left_out["spike_counts"], left_out["gene_counts"], style.ORANGE, label="Left out")
        ax.legend(loc="upper left", frameon=True)
    ends = np.array([cells["spike_counts"].min(), cells["spike_counts"].max()])
    ax.plot(ends, ends * (used["gene_counts"] / used["spike_counts"]).median(), "--", color=style.TEAL)
    ax.set(xscale="log", yscale="log", xlabel="Spike-in counts of a cell", ylabel="Gene counts")


def technical_fit(
    ax: Axes, result: Decomposition, *, published: Decomposition | None = None, labels: int = 0
) -> None:
    """CV² against mean for genes and spike-ins, with the technical curve.

    Parameters
    ----------
    published
        Another decomposition of the same cells, whose curve is drawn dashed.
    labels
        How many of the most significant genes to name.
    """
    genes, spikes = result.genes.query("variance > 0"), result.spikes.query("variance > 0")
    dots(ax, genes["mean"], genes["total_cv"] ** 2, style.LIGHT_GREY, label="Genes", genes=genes.index)
    if len(spikes):
        dots(ax, spikes["mean"], spikes["variance"] / spikes["mean"] ** 2, style.ORANGE, label="Spike-ins")
    for fit, line, label in ((result, "-", "Technical"), (published, "--", "Published")):
        if fit is not None:
            curve = _technical_cv2(fit)
            ax.plot(curve, line, color=style.TEAL if line == "-" else style.BLACK, label=label)
    top = genes.nsmallest(labels, "p_value")
    label_genes(ax, top["mean"], top["total_cv"] ** 2, top.index)
    ax.set(xscale="log", yscale="log", xlabel="Mean normalised count", ylabel="CV²")
    legend = ax.legend(loc="upper right", fontsize=6, handlelength=1.6, labelspacing=0.25, borderaxespad=0)
    for handle in legend.legend_handles:
        if handle is not None:
            handle.set_alpha(1)


def _technical_cv2(result: Decomposition) -> pd.Series:
    """The technical CV² by mean count: of the spike-ins, or without them of the genes."""
    mean, variance = result.spikes["mean"], result.spikes["expected_variance"]
    if result.spikes.empty:
        mean, variance = result.genes["mean"], result.technical_variance
    return (variance / mean**2).set_axis(mean).dropna().sort_index()


def _binned(genes: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Means of `values` in bins of log expression that hold a few genes, indexed by typical expression."""
    level = np.log(genes["molecules"].to_numpy())
    groups = values.assign(level=level).groupby(
        pd.cut(level, int(np.clip(len(level) // 8, 2, 16))), observed=True
    )
    means = groups.mean()[groups.size() >= min(5, groups.size().max())]
    return means.set_axis(np.exp(means.pop("level")))


def fraction_by_expression(ax: Axes, result: Decomposition) -> None:
    """Each gene's biological share of variance against its expression, with the running mean."""
    genes = result.genes.query("status == 'ok'")
    if genes.empty:
        return no_data(ax, "No gene is detected.")
    dots(ax, genes["molecules"], genes["biological_fraction"], style.GREY, genes=genes.index)
    if len(running := _binned(genes, genes[["biological_fraction"]])) > 1:
        ax.plot(running, color=style.TEAL, linewidth=1.6)
    ax.set(xscale="log", ylim=(-0.02, 1), xlabel=MOLECULES, ylabel="Biological share of variance")


def variance_terms(ax: Axes, result: Decomposition) -> None:
    """Mean share of each of the five terms against expression."""
    genes = result.genes.query("status == 'ok'")
    terms = genes[list(TERM_COLOURS)]
    if genes.empty or len(shares := _binned(genes, terms.div(terms.sum(axis=1), axis=0))) < 2:
        return no_data(ax, "Too few genes are detected.")
    labels = [term.replace("_", " ").capitalize() for term in TERM_COLOURS]
    ax.stackplot(shares.index, shares.to_numpy().T, colors=list(TERM_COLOURS.values()), labels=labels)
    ax.set(xscale="log", ylim=(0, 1), xlabel=MOLECULES, ylabel="Share of variance")
    ax.margins(x=0)
    ax.legend(loc="lower left", reverse=True, frameon=True, framealpha=0.85, edgecolor="none", fontsize=6)


def gene_histogram(ax: Axes, histograms: CountHistograms, gene: str) -> None:
    """One gene's counts, as bars, against what technical noise alone would give; see `count_histograms`."""
    row = histograms.genes.get_loc(gene)
    edges = histograms.width[row] * np.arange(histograms.observed.shape[1] + 1) - 0.5
    ax.stairs(histograms.observed[row], edges, fill=True, color=style.LIGHT_GREY, label="Observed")
    ax.stairs(histograms.expected[row], edges, color=style.TEAL, linewidth=1.4, label="Technical noise alone")
    ax.set(xlabel=f"Count of {plain(gene)}", ylabel="Cells")
    ax.legend()


def null_quantiles(ax: Axes, samples: dict[str, ArrayLike]) -> None:
    """Observed against uniform p-values; a test that holds its level stays on or below the diagonal."""
    for (label, values), color in zip(samples.items(), cycle(style.SERIES)):
        quantiles(ax, values, color, label)
    ax.legend(loc="upper left")
