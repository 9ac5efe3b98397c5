"""Panels about one data set and its fit. Each draws on the Axes that it is given."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from numpy.typing import ArrayLike

from analysis.kinetics import confidence_region
from analysis.kinetics.differences import Z_99
from analysis.kinetics.results import Fit
from analysis.kinetics.statuses import ESTIMATED
from analysis.kinetics.trends import fit_nig, length_trends
from analysis.plots import style
from analysis.plots.common import color_key, dots, label_genes, no_data

NAMES = {
    "log10_b": "burst size b",
    "log10_beta": "splicing β/k",
    "log10_gamma": "degradation γ/k",
    "log10_shape": "shape",
}
LENGTH = "log₁₀ gene length (bp)"
SAMPLING_LABELS = {
    "length": ("log₁₀ Cᵤ (unspliced capture per bp)", "log₁₀ λₛ (spliced capture)"),
    "poisson": ("log₁₀ λᵤ (unspliced capture)", "log₁₀ λₛ (spliced capture)"),
    "bernoulli": ("log₁₀ pᵤ (unspliced capture)", "log₁₀ pₛ (spliced capture)"),
}
_WITHOUT_ESTIMATES = ("no_bursts", "low_expression", "no_unspliced", "no_spliced")
_LABELLED = 6  # genes in a panel


def knee(ax: Axes, totals: ArrayLike, threshold: float | None) -> None:
    """Each barcode's UMIs against its rank, and the threshold above which barcodes were kept."""
    ranked = np.sort(np.asarray(totals))[::-1]
    ranked = ranked[ranked > 0]
    if not len(ranked):
        return no_data(ax, "No barcode has any UMIs")
    ranks = np.unique(np.geomspace(1, len(ranked), 3000).round().astype(int))
    ax.loglog(ranks, ranked[ranks - 1], color=style.BLACK)
    ax.set(xlabel="barcode rank", ylabel="UMIs")
    note = f"all {np.size(totals):,} barcodes kept"
    if threshold is not None:
        kept = int(np.count_nonzero(ranked > threshold))
        ax.axhline(max(threshold, 1), color=style.ORANGE, linestyle="--", linewidth=0.8)
        ax.axvline(max(kept, 1), color=style.ORANGE, linestyle="--", linewidth=0.8)
        note = f"{kept:,} cells\nabove {threshold:,g} UMIs"
    ax.text(0.04, 0.04, note, transform=ax.transAxes, fontsize=7)


def mean_by_length(ax: Axes, lengths: ArrayLike, means: ArrayLike, passed: ArrayLike, species: str) -> None:
    """Mean count against gene length; the genes that `passed` the expression filter are orange (Fig. 1a).

    If `means` is a Series, its index names the genes.
    """
    genes = pd.DataFrame({"length": np.asarray(lengths), "mean": pd.Series(means)})
    shown = (genes > 0).all(axis=1).to_numpy()
    x, y = np.log10(genes[shown].to_numpy()).T
    high = np.asarray(passed)[shown]
    for part, color in ((~high, style.GREY), (high, style.ORANGE)):
        dots(ax, x[part], y[part], color, genes=genes.index[shown][part])
    if len(x) > 2 and np.ptp(x) and np.ptp(y):
        note(ax, f"Spearman {genes[shown].corr('spearman').iloc[0, 1]:+.2f}")
    ax.set(xlabel=LENGTH, ylabel=f"log₁₀ mean {species}")


def note(ax: Axes, text: str) -> None:
    """A line of figures in the top left corner."""
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 1}
    ax.text(0.03, 0.98, text.replace("-", "−"), va="top", transform=ax.transAxes, fontsize=6.5, bbox=box)


def length_trend(ax: Axes, fit: Fit, parameter: str, *, label: bool = False) -> None:
    """One parameter against gene length (Figs. 1b and 2b).

    Retained genes are gold 99% intervals at the fixed sampling point, and other estimates grey dots. The
    line and its 95% interval are those of `analysis.kinetics.trends.length_trends`. With `label`, the
    retained genes with the highest values are named.
    """
    genes = fit.genes[~fit.genes["status"].isin(_WITHOUT_ESTIMATES)].dropna(subset=["length", parameter])
    if genes.empty:
        return no_data(ax, "No fitted gene has a length")
    x, y, half = np.log10(genes["length"]), genes[parameter], Z_99 * genes[f"{parameter}_se_fixed"]
    ok = genes["status"] == "ok"
    alpha = float(np.clip(14 / np.sqrt(len(genes)), 0.4, 0.9))
    ax.vlines(x[ok], (y - half)[ok], (y + half)[ok], style.GOLD, linewidth=0.8, alpha=alpha, rasterized=True)
    dots(ax, x[ok], y[ok], style.DARK_GOLD, genes=genes.index[ok], s=1.5, zorder=2)
    dots(ax, x[~ok], y[~ok], style.GREY, genes=genes.index[~ok], s=3, zorder=1.5)
    if label:
        top = y[ok].nlargest(_LABELLED).index
        label_genes(ax, x[top], y[top], top)
    trend = length_trends(fit).loc[parameter]
    if np.isfinite(trend["slope"]):
        ends = np.array([x[ok].min(), x[ok].max()])
        ax.plot(ends, trend["intercept"] + trend["slope"] * ends, color=style.TEAL)
        note(ax, "slope {slope:+.2f} ({low:+.2f}, {high:+.2f})".format(**trend))
    ax.set(xlabel=LENGTH, ylabel=f"log₁₀ {NAMES[parameter]}", ylim=(y.min() - 0.3, y.max() + 0.6))


def bursts(ax: Axes, fit: Fit) -> None:
    """Each gene's burst size against its burst frequency, with the largest bursts named.

    Frequency is k/γ, the bursts in the lifetime of a spliced molecule. Only genes with estimates that can be
    quoted are drawn.
    """
    genes = fit.genes[fit.genes["status"].isin(ESTIMATED)]
    if genes.empty or "log10_b" not in genes:
        return no_data(ax, "No gene has an estimate of its burst size")
    frequency, size = 10 ** -genes["log10_gamma"], 10 ** genes["log10_b"]
    dots(ax, frequency, size, style.TEAL, genes=genes.index)
    top = size.nlargest(_LABELLED).index
    label_genes(ax, frequency[top], size[top], top)
    ax.set(xscale="log", yscale="log", xlabel="bursts per mRNA lifetime", ylabel="molecules per burst")
    ax.margins(0.1)


def landscape(ax: Axes, fit: Fit, *, colorbar: bool = True) -> None:
    """The summed divergence over the sampling grid (Fig. 2c).

    The best 5% of grid points are yellow; the cross is the point of the fit, and the outline its 95%
    confidence region if it has one.
    """
    if fit.landscape is None:
        return no_data(ax, "The sampling grid was not scanned")
    table = fit.landscape.pivot(index="log10_lambda_s", columns="log10_c_u", values="kld")
    x, y, kld = table.columns, table.index, table.to_numpy()
    mesh = ax.pcolormesh(x, y, np.log10(np.maximum(kld, 1e-12)), cmap=style.TEALS, rasterized=True)
    best = np.ma.masked_greater(kld, np.quantile(kld, 0.05))
    ax.pcolormesh(x, y, best, cmap=ListedColormap([style.YELLOW]), alpha=0.75, rasterized=True)
    x_label, y_label = SAMPLING_LABELS[fit.settings.noise]
    ax.set(xlabel=x_label, ylabel=y_label, xlim=ax.get_xlim(), ylim=ax.get_ylim())
    ax.plot(*fit.sampling.point, "x", color=style.ORANGE, markersize=6, markeredgewidth=1.6, clip_on=False)
    if fit.sampling.status == "estimated":
        ax.plot(*confidence_region(fit.sampling).T, color=style.BLACK, linewidth=0.8)
    if colorbar:
        color_key(ax, mesh, "log₁₀ total divergence")


def parameter_law(ax: Axes, fit: Fit, parameter: str, *, color: str | None = None) -> None:
    """The retained estimates and their normal-inverse Gaussian law (Fig. 3a); in a `color`, the law only."""
    values = fit.retained[parameter].to_numpy()
    law = fit_nig(values)
    ax.set(xlabel=f"log₁₀ {NAMES[parameter]}", ylabel="density")
    if color is None and len(values):
        ax.hist(values, int(np.clip(np.sqrt(len(values)), 8, 40)), density=True, color=style.LIGHT_GREY)
    if np.isfinite(law["ks"]):
        x = np.linspace(values.min() - 0.2, values.max() + 0.2, 300)
        from scipy.stats import norminvgauss

        density = norminvgauss.pdf(x, law["tail"], law["skew"], law["location"], law["scale"])
        ax.plot(x, density, "-" if color else "--", color=color or style.TEAL)
