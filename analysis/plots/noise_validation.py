"""Panels for the replication of Kim et al.: the model's outline, batch effects and the smFISH comparison."""

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from analysis.noise.model import TechnicalNoise
from analysis.plots import style
from analysis.plots.common import dots, identity, letter, plain
from analysis.plots.noise import TERM_COLOURS

METHOD_COLOURS = {
    "Total": style.LIGHT_GREY,
    "Model II": style.GOLD,
    "Model III": style.VIOLET,
    "Decomposition": style.TEAL,
    "smFISH": style.ORANGE,
}
FORMULAS = (
    r"$B\,\mathrm{E}[\eta]\,\mu$",
    r"$\mathrm{E}[\gamma^2]\,\mathrm{E}[\theta(1-\theta)]\,\mu$",
    r"$\mathrm{E}[\gamma^2]\,\mathrm{Var}[\theta]\,\mu^2$",
    r"$\mathrm{E}[\theta]^2\,\mathrm{Var}[\gamma]\,\mu^2$",
    r"$\mathrm{E}[\gamma^2]\,\mathrm{E}[\theta^2]\,\sigma^2$",
)


def schematic(ax: Axes, noise: TechnicalNoise) -> None:
    """The generative model, its fitted parameters, and the five terms of a gene's variance."""
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.set_axis_off()

    def box(x: float, y: float, text: str, colour: str, ink: str = style.BLACK) -> None:
        frame = {"boxstyle": "round,pad=0.5", "facecolor": colour, "edgecolor": "none"}
        ax.text(x, y, text, ha="center", va="center", size=7.5, color=ink, bbox=frame, linespacing=1.5)

    box(
        0.1,
        0.78,
        "Molecules in the lysate\n$X$: mean $\\mu$, variance $\\sigma^2$\nspike-ins: $\\sigma^2 = 0$",
        "0.93",
    )
    box(0.5, 0.78, "Captured molecules\n$Z \\sim \\mathrm{Binomial}(X, \\theta)$", "0.93")
    box(0.9, 0.78, "Observed count\n$K \\sim \\mathrm{Poisson}(\\gamma A Z)$", "0.93")
    for x, step, symbol, mean, variance in (
        (0.31, "capture", "θ", noise.theta_mean, noise.theta_var),
        (0.70, "sequencing", "γ", noise.gamma_mean, noise.gamma_var),
    ):
        ax.annotate(
            "", (x + 0.085, 0.78), (x - 0.085, 0.78), arrowprops={"arrowstyle": "-|>", "color": "0.3"}
        )
        ax.text(x, 0.82, step, ha="center", size=7.5)
        fitted = f"E[{symbol}] = {mean:.3g}\nVar[{symbol}] = {variance:.3g}"
        ax.text(x, 0.73, fitted, ha="center", va="top", size=7, color=style.TEAL)
    ax.text(0.5, 0.4, "The variance of $K/A$ across cells is the sum of", ha="center")
    for i, ((term, colour), formula) in enumerate(zip(TERM_COLOURS.items(), FORMULAS, strict=True)):
        x = (0.06, 0.255, 0.475, 0.705, 0.92)[i]
        ink = "white" if term.endswith("variability") else style.BLACK
        box(x, 0.18, f"{term.replace('_', ' ').capitalize()}\n{formula}", colour, ink)


def batch_components(ax: Axes, cells: pd.DataFrame) -> None:
    """Cells on two principal components (``pc1``, ``pc2``), coloured by batch and shaped by condition."""
    batches, conditions = sorted(set(cells["batch"])), sorted(set(cells["condition"]))
    for (condition, batch), group in cells.groupby(["condition", "batch"], observed=True):
        colour = style.SERIES[batches.index(batch) % len(style.SERIES)]
        shape = conditions.index(condition)
        marker, face = "o^sD"[shape % 4], "none" if shape else colour
        label = plain(f"{condition}, batch {batch}")
        ax.plot(group["pc1"], group["pc2"], marker, color=colour, mfc=face, mew=0.7, label=label)
    ax.set(xlabel="Principal component 1", ylabel="Principal component 2")


def batch_slopes(ax: Axes, cells: pd.DataFrame) -> None:
    """Each cell's spike-in slope (``eta``) by condition and batch, with the mean of each group."""
    groups = cells.groupby(["condition", "batch"], observed=True)["eta"]
    batches = sorted(set(cells["batch"]))
    for x, ((_, batch), eta) in enumerate(groups):
        colour = style.SERIES[batches.index(batch) % len(style.SERIES)]
        dots(ax, x + np.linspace(-0.22, 0.22, len(eta)), eta, colour)
        ax.hlines(eta.mean(), x - 0.35, x + 0.35, color=style.BLACK)
    ax.set_xticks(
        range(groups.ngroups), [plain(f"{condition}\n{batch}") for condition, batch in groups.groups]
    )
    ax.set(xlabel="Condition and batch", ylabel="Transcripts per molecule", ylim=(0, None))


def cv_bars(ax: Axes, cv: pd.DataFrame, sd: pd.DataFrame) -> None:
    """CV of each gene (rows) by each method (columns), with one standard deviation."""
    width = 0.82 / cv.shape[1]
    for i, method in enumerate(cv):
        x = np.arange(len(cv)) + (i - (cv.shape[1] - 1) / 2) * width
        errors = {"yerr": sd.get(method), "error_kw": {"linewidth": 0.6}}
        ax.bar(x, cv[method], width, color=METHOD_COLOURS[method], label=method, **errors)
    ax.set_xticks(range(len(cv)), map(plain, cv.index), style="italic")
    ax.set(ylabel="Coefficient of variation", ylim=(0, None))
    ax.legend(ncols=cv.shape[1], loc="upper right", columnspacing=1)


def z_scores(ax: Axes, z: pd.DataFrame) -> None:
    """Distance from smFISH of each gene (rows) by each method (columns), with the mean's 95% interval."""
    for x, method in enumerate(z):
        values = z[method].dropna()
        margin = special.stdtrit(len(values) - 1, 0.975) * values.sem()
        ax.bar(x, values.mean(), 0.6, color=METHOD_COLOURS[method], yerr=margin, error_kw={"linewidth": 0.6})
        ax.plot(x + np.linspace(0.06, 0.24, len(values)), values, "o", color=style.BLACK, markersize=2.5)
    ax.set_xticks(range(z.shape[1]), z.columns)
    ax.set(ylabel="|CV − smFISH CV| / s.d.", ylim=(0, None))


def cv_against_cv(ax: Axes, cv: pd.DataFrame, model: str) -> None:
    """Every gene's biological CV by the deconvolution `model` against that by decomposition."""
    dots(ax, cv["Decomposition"], cv[model])
    top = 1.05 * np.nanquantile(cv[["Decomposition", model]], 0.999)
    ax.set(xlim=(-0.02 * top, top), ylim=(0, top))
    ax.set(xlabel="Biological CV, decomposition", ylabel=f"Biological CV, {model.replace('Model', 'model')}")
    identity(ax)


def smfish_figure(cv: pd.DataFrame, sd: pd.DataFrame, z: pd.DataFrame, all_genes: pd.DataFrame) -> Figure:
    """The three panels of Figure 2. The last shows model III, or model II where that is missing."""
    figure, axes = plt.subplot_mosaic("aa;bc", figsize=(style.WIDTH, 5))
    cv_bars(axes["a"], cv, sd)
    z_scores(axes["b"], z)
    cv_against_cv(axes["c"], all_genes, "Model III" if "Model III" in all_genes else "Model II")
    for label, ax in axes.items():
        letter(ax, label)
    return figure
