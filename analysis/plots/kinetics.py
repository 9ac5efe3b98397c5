"""Panels about one data set and its fit. Each draws on the Axes that it is given."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from analysis.kinetics import confidence_region, fitted_distribution
from analysis.kinetics.differences import Z_99
from analysis.kinetics.results import Fit
from analysis.kinetics.trends import fit_nig, length_trends
from analysis.plots import style
from analysis.plots.common import dots, no_data, plain

NAMES = {
    "log10_b": "burst size b",
    "log10_beta": "splicing β/k",
    "log10_gamma": "degradation γ/k",
    "log10_shape": "shape",
}
LENGTH = "log₁₀ gene length (bp)"
SAMPLING_LABELS = {
    "length": (r"log₁₀ $C_u$", r"log₁₀ $\lambda_s$"),
    "poisson": (r"log₁₀ $\lambda_u$", r"log₁₀ $\lambda_s$"),
    "bernoulli": (r"log₁₀ $p_u$", r"log₁₀ $p_s$"),
}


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
    """Mean count against gene length; the genes that `passed` the expression filter are orange (Fig. 1a)."""
    genes = pd.DataFrame({"length": np.asarray(lengths), "mean": np.asarray(means)})
    shown = (genes > 0).all(axis=1).to_numpy()
    x, y = np.log10(genes[shown].to_numpy()).T
    high = np.asarray(passed)[shown]
    dots(ax, x[~high], y[~high], style.GREY)
    dots(ax, x[high], y[high], style.ORANGE)
    if len(x) > 2 and np.ptp(x) and np.ptp(y):
        note(ax, f"Spearman {genes[shown].corr('spearman').iloc[0, 1]:+.2f}")
    ax.set(xlabel=LENGTH, ylabel=f"log₁₀ mean {species}")


def note(ax: Axes, text: str) -> None:
    """A line of figures in the top left corner."""
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 1}
    ax.text(0.03, 0.98, text.replace("-", "−"), va="top", transform=ax.transAxes, fontsize=6.5, bbox=box)


def length_trend(ax: Axes, fit: Fit, parameter: str) -> None:
    """One parameter against gene length (Figs. 1b and 2b).

    Retained genes are gold 99% intervals at the fixed sampling point, and rejected genes grey dots. The
    line and its 95% interval are those of `analysis.kinetics.trends.length_trends`.
    """
    genes = fit.genes.dropna(subset=["length", parameter])
    if genes.empty:
        return no_data(ax, "No fitted gene has a length")
    x, y, half = np.log10(genes["length"]), genes[parameter], Z_99 * genes[f"{parameter}_se_fixed"]
    ok = genes["status"] == "ok"
    alpha = float(np.clip(14 / np.sqrt(len(genes)), 0.4, 0.9))
    ax.vlines(x[ok], (y - half)[ok], (y + half)[ok], style.GOLD, linewidth=0.8, alpha=alpha, rasterized=True)
    dots(ax, x[ok], y[ok], style.DARK_GOLD, s=1.5, zorder=2)
    dots(ax, x[~ok], y[~ok], style.GREY, s=3, zorder=2)
    trend = length_trends(fit).loc[parameter]
    if np.isfinite(trend["slope"]):
        ends = np.array([x[ok].min(), x[ok].max()])
        ax.plot(ends, trend["intercept"] + trend["slope"] * ends, color=style.TEAL)
        note(ax, "slope {slope:+.2f} ({low:+.2f}, {high:+.2f})".format(**trend))
    ax.set(xlabel=LENGTH, ylabel=f"log₁₀ {NAMES[parameter]}", ylim=(y.min() - 0.3, y.max() + 0.6))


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
        ax.figure.colorbar(mesh, ax=ax, label="log₁₀ total divergence", aspect=25).ax.set_frame_on(False)


def _upper(counts: np.ndarray, cells: np.ndarray, share: float) -> int:
    """The count that this share of cells does not exceed."""
    return int(np.quantile(counts, share, weights=cells, method="inverted_cdf"))


def gene_fit(ax: Axes, fit: Fit, gene: str, label: str | None = None) -> None:
    """One gene's fitted log probabilities under its cells, jittered (Fig. 2d)."""
    u, s, cells = fit.histograms.observed(gene).T
    shape = (min(_upper(u, cells, 0.999) + 3, 500), min(_upper(s, cells, 0.999) + 3, 500))
    log_p = np.log10(np.maximum(fitted_distribution(fit, gene, shape), 1e-10))
    ax.imshow(log_p.T, cmap=style.TEALS, origin="lower", aspect="auto", interpolation="nearest")
    rng = np.random.default_rng(0)
    shown = rng.multinomial(20_000, cells / cells.sum()) if cells.sum() > 20_000 else cells
    x, y = (np.repeat(counts, shown) + rng.normal(0, 0.1, shown.sum()) for counts in (u, s))
    dots(ax, x, y, s=1.5)
    ax.set(xlim=(-0.5, shape[0] - 0.5), ylim=(-0.5, shape[1] - 0.5), xlabel="unspliced", ylabel="spliced")
    ax.set_title(plain(label or gene))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(3, integer=True))


def marginal(ax: Axes, fit: Fit, gene: str, species: str, color: str = style.TEAL, label: str = "") -> None:
    """One species' observed histogram and its fitted curve. The legend entry gives the mean."""
    states = fit.histograms.observed(gene)
    axis = ("unspliced", "spliced").index(species)
    counts, cells = states[:, axis], states[:, 2]
    shape = [min(2 * _upper(states[:, i], cells, 0.999) + 15, 700) for i in (0, 1)]
    top = min(_upper(counts, cells, 0.99) + 2, shape[axis])
    fitted = fitted_distribution(fit, gene, (shape[0], shape[1])).sum(axis=1 - axis)[:top]
    observed = np.bincount(counts, cells, top)[:top] / cells.sum()
    ax.stairs(observed, np.arange(top + 1) - 0.5, fill=True, color=color, alpha=0.3)
    ax.plot(fitted, color=color, label=f"{plain(label)} mean {np.average(counts, weights=cells):.2f}".strip())
    ax.set(xlabel=f"{species} UMIs", ylabel="share of cells")
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))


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
