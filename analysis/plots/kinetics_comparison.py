"""Panels that set two fits, libraries or groups of cells side by side."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.kinetics.comparison import Comparison
from analysis.kinetics.differences import Z_99, concordance, fold_changes
from analysis.kinetics.results import Fit
from analysis.plots import style
from analysis.plots.common import dots, identity, label_genes, name_points, no_data, plain
from analysis.plots.kinetics import NAMES, note

Markers = Mapping[str, Sequence[str]]  # genes to highlight, by cell type
MARKER_COLORS = (style.ORANGE, "#c71585", style.TEAL, style.VIOLET)
FOLDS = {
    "b": "b",
    "beta": "β/k",
    "gamma": "γ/k",
    "shape": "shape",
    "size": "burst size",
    "frequency": "burst frequency",
    "mean": "mean count",
}
MOST_LABELS = 10


def _highlight(ax: Axes, x: pd.Series, y: pd.Series, markers: Markers | None) -> None:
    for i, (name, genes) in enumerate((markers or {}).items()):
        if len(found := x.index.intersection(genes)):
            color = MARKER_COLORS[i % len(MARKER_COLORS)]
            ax.scatter(
                x[found], y[found], 16, color, edgecolors="white", linewidths=0.3, label=plain(name), zorder=3
            )


def agreement(
    ax: Axes, first: Fit, second: Fit, parameter: str, names: Sequence[str], markers: Markers | None = None
) -> None:
    """One parameter in two fits, over the genes that both retain, with Pearson's correlation.

    Without `markers` each has its 99% intervals, and rejected genes are grey (Fig. 3b). With them each is a
    dot, and the markers are drawn even if their fit was rejected (Fig. 4a).
    """
    ok = fold_changes(first, second)["retained"]
    if not ok.any():
        return no_data(ax, "No gene is retained in both fits")
    x, y = (fit.genes.loc[ok.index, parameter] for fit in (first, second))
    dots(ax, x[ok], y[ok], style.DARK_GOLD if markers is None else style.BLACK, zorder=2)
    _highlight(ax, x, y, markers)
    identity(ax)
    if markers is None:
        dots(ax, x[~ok], y[~ok], style.GREY, s=3, zorder=1.5)
        x, y = x[ok], y[ok]
        dx, dy = (Z_99 * fit.genes.loc[x.index, f"{parameter}_se_fixed"] for fit in (first, second))
        for lines, at, centre, half in ((ax.hlines, y, x, dx), (ax.vlines, x, y, dy)):
            lines(at, centre - half, centre + half, style.GOLD, lw=0.5, alpha=0.6, zorder=1, rasterized=True)
    note(ax, f"ρ = {concordance(first, second).loc[parameter, 'correlation']:.2f}")
    ax.set(title=f"log₁₀ {NAMES[parameter]}", xlabel=plain(names[0]), ylabel=plain(names[1]))


def statistic_agreement(
    ax: Axes, first: pd.Series, second: pd.Series, title: str, names: Sequence[str]
) -> None:
    """A positive per-gene statistic in two libraries, on log scales (Figs. 3c and 3d)."""
    both = pd.concat([first, second], axis=1, join="inner")
    x, y = np.log10(both[(both > 0).all(axis=1)].to_numpy()).T
    dots(ax, x, y)
    identity(ax)
    ax.set(title=f"log₁₀ {title}", xlabel=plain(names[0]), ylabel=plain(names[1]))


def fold_pair(ax: Axes, folds: pd.DataFrame, x: str, y: str, markers: Markers | None = None) -> None:
    """Two parameters' log2 fold changes against each other (Fig. 4b), from `fold_changes`."""
    kept = folds[folds["retained"]] if "retained" in folds else folds
    dots(ax, kept[x], kept[y])
    _highlight(ax, folds[x], folds[y], markers)
    identity(ax)
    note(ax, f"ρ = {kept[x].corr(kept[y], min_periods=3):.2f}")
    ax.set(xlabel=f"log₂ ratio, {FOLDS[x]}", ylabel=f"log₂ ratio, {FOLDS[y]}")


def size_against_frequency(
    ax: Axes,
    size: pd.Series,
    frequency: pd.Series,
    markers: Markers | None = None,
    shown: pd.Series | None = None,
) -> None:
    """log2 fold changes in burst size and frequency, with the line of unchanged mean (Fig. 4c).

    Genes that are not `shown` are drawn only if they are markers.
    """
    dots(ax, *(values if shown is None else values[shown] for values in (size, frequency)))
    _highlight(ax, size, frequency, markers)
    constant_mean_frame(ax)


def constant_mean_frame(ax: Axes) -> None:
    """Square axes of the changes in burst size and frequency, with the line on which the two cancel."""
    reach = max(*np.abs(ax.get_xlim()), *np.abs(ax.get_ylim()), 1)
    ax.plot([-reach, reach], [reach, -reach], color=style.GOLD, linewidth=1.2, zorder=0)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    ax.set(xlabel="log₂ ratio, burst size", ylabel="log₂ ratio, burst frequency")


def volcano(ax: Axes, comparison: Comparison, parameter: str) -> None:
    """Evidence against fold change, with the top genes named (Fig. 4d).

    Genes that are called for this change are circled, and those called for another are dark.

    Parameters
    ----------
    parameter
        ``size``, ``frequency``, ``shape`` or ``mean``, with each gene's p-value for any change; or ``b``,
        ``beta`` or ``gamma``, with that parameter's own.
    """
    if comparison.tests is not None and f"log2_fold_{parameter}" not in comparison.genes:
        tests = comparison.tests[comparison.tests["parameter"] == parameter]
        fold, p_value, called = tests["log2_fold"], tests["p_value"], tests["called"]
    else:
        genes = comparison.genes.dropna(subset=[f"log2_fold_{parameter}", "p_value"])
        fold, p_value = genes[f"log2_fold_{parameter}"], genes["p_value"]
        called = genes["change"].isin([parameter, "both"])
        if parameter == "mean":
            called = genes.index.isin(comparison.changed.index) & ~genes["constant_mean"]
    if fold.isna().all():
        return no_data(ax, f"No gene was tested for {FOLDS[parameter]}")
    height = -np.log10(p_value.clip(lower=1e-300))
    changed = called | fold.index.isin(comparison.changed.index)
    dots(ax, fold[~changed], height[~changed], style.LIGHT_GREY)
    dots(ax, fold[changed & ~called], height[changed & ~called], style.GREY)
    name_points(ax, fold, height, fold.index)
    top = height[changed].nlargest(MOST_LABELS).index
    label_genes(ax, fold[top], height[top], top)
    for side, name, color in (
        (fold < 0, comparison.first, style.ORANGE),
        (fold > 0, comparison.second, style.TEAL),
    ):
        label = f"higher in {plain(name)} ({(called & side).sum()})"
        ax.scatter(
            fold[called & side], height[called & side], 11, "none", edgecolors=color, lw=0.7, label=label
        )
    reach = 1.1 * max(fold.abs().max(), 1)
    ax.set(xlim=(-reach, reach), ylim=(0, 1.3 * max(height.max(), 2)))
    ax.set(xlabel=f"log₂ ratio, {FOLDS[parameter]}", ylabel="−log₁₀ p")
    ax.legend(loc="upper left", borderaxespad=0.1, labelspacing=0.2, fontsize=6.5, handlelength=1)


def optima(ax: Axes, points: pd.DataFrame, grid: np.ndarray) -> None:
    """Sampling points over the lines of the `grid` of scanned points (Fig. 3e).

    `points` has the columns ``log10_c_u``, ``log10_lambda_s``, ``batch`` and ``matched``: a matched v2
    library is a triangle, and any other a circle. Points are jittered a little, as many coincide.
    """
    place = points[["log10_c_u", "log10_lambda_s"]].to_numpy(dtype=float)
    place = place + np.random.default_rng(0).uniform(-0.025, 0.025, place.shape)
    for i, batch in enumerate(points["batch"].unique()):
        for matched, shape in ((False, "o"), (True, "^")):
            rows = ((points["batch"] == batch) & (points["matched"] == matched)).to_numpy()
            color = style.SERIES[i % len(style.SERIES)]
            ax.scatter(
                place[rows, 0],
                place[rows, 1],
                16,
                color,
                marker=shape,
                lw=0,
                label=None if matched else plain(batch),
                zorder=3,
            )
    low, high = place.min(axis=0) - 0.25, place.max(axis=0) + 0.25
    ax.vlines(np.unique(grid[:, 0]), low[1], high[1], style.LIGHT_GREY, linewidth=0.3)
    ax.hlines(np.unique(grid[:, 1]), low[0], high[0], style.LIGHT_GREY, linewidth=0.3)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel=r"log₁₀ $C_u$", ylabel=r"log₁₀ $\lambda_s$")
    ax.legend(loc="upper left", bbox_to_anchor=(0.98, 1), fontsize=6, handlelength=1, labelspacing=0.3)
