"""Panels of allelic effect sizes: ρ, imbalance, the split of noise, and differences between groups."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from analysis.ase import GroupASE, StochasticASE
from analysis.ase.calls import candidates
from analysis.plots import style
from analysis.plots.ase import COUNTS, called_dots
from analysis.plots.common import no_data, plain

#: The null's line joins the medians of this many classes of expression.
CLASSES = 12


def rho_by_expression(ax: Axes, result: StochasticASE, title: str = "") -> None:
    """Each gene's ρ against its expression, with the null's ρ as a line and the strongest calls named."""
    if not _has_effects(ax, result):
        return
    table = candidates(result.table).dropna(subset="rho").sort_values("z_score", ascending=False)
    if table.empty:
        no_data(ax, "No gene has enough counts of both alleles")
        return
    level = table["mean_a"] + table["mean_b"]
    called_dots(ax, level, table["rho"], table["called"], "stochastic")
    classes = pd.cut(np.log(level), CLASSES)
    null = table.assign(level=level).groupby(classes, observed=True)[["level", "null_rho"]].median().dropna()
    if len(null):
        ax.plot(null["level"], null["null_rho"], color=style.TEAL, label="null")
    ax.set(xscale="log", xlabel=COUNTS, ylabel="ρ, variation in allelic balance", title=plain(title))
    _unit_axis(ax)


def imbalance(ax: Axes, result: StochasticASE) -> None:
    """Each gene's allelic fraction against its expression; the most clearly imbalanced are named."""
    if not _has_effects(ax, result):
        return
    table = result.table.dropna(subset="imbalance_p_value")
    if table.empty:
        no_data(ax, "No gene has counts in enough cells")
        return
    surely = np.maximum(table["allelic_fraction_low"], 1 - table["allelic_fraction_high"])
    table = table.loc[surely.sort_values(ascending=False).index]
    level = table["mean_a"] + table["mean_b"]
    called_dots(ax, level, table["allelic_fraction"], table["imbalanced"], "imbalanced")
    ax.axhline(0.5, color=style.BLACK, linestyle="--", linewidth=0.9)
    ax.set(xscale="log", xlabel=COUNTS, ylabel="Allele A's share")
    _unit_axis(ax)


def noise_split(ax: Axes, result: StochasticASE) -> None:
    """The noise that a gene's alleles share against that of each alone, for the better expressed half."""
    if not _has_effects(ax, result):
        return
    table = candidates(result.table).dropna(subset="shared_cv2").sort_values("z_score", ascending=False)
    table = table[(table["cells"] >= table["cells"].median()) | table["called"]]
    called_dots(ax, table["shared_cv2"], table["allelic_cv2"], table["called"], "stochastic")
    for axis, scale in ((ax.xaxis, ax.set_xscale), (ax.yaxis, ax.set_yscale)):
        scale("symlog", linthresh=1)
        axis.set_major_locator(FixedLocator([-10, -1, -0.5, 0, 0.5, 1, 3, 10, 100]))
        axis.set_major_formatter("{x:g}")
    ax.autoscale_view()
    ax.set(xlabel="Shared noise (CV²)", ylabel="Noise of each allele alone (CV²)")


def allele_shares(ax: Axes, result: StochasticASE, gene: str, symbols: pd.Series | None = None) -> None:
    """One gene's cells by allele A's share of their counts, against what the null expects."""
    if result.shares is None:
        no_data(ax, "This result holds no histograms")
        return
    observed, expected = result.shares[result.table.index.get_loc(gene)]
    edges, row = np.linspace(0, 1, len(observed) + 1), result.table.loc[gene]
    ax.bar(
        edges[:-1],
        observed,
        np.diff(edges),
        align="edge",
        color=style.LIGHT_GREY,
        edgecolor="white",
        label="observed",
    )
    if np.isfinite(expected).all():
        ax.stairs(expected, edges, color=style.TEAL, linewidth=1.4, baseline=None, label="null")
    name = gene if symbols is None else symbols.dropna().get(gene, gene)
    ax.set(xlabel="Allele A's share of a cell", ylabel="Cells with two or more counts", xlim=(0, 1))
    ax.set_title(f"{plain(name)}: ρ = {row['rho']:.2g}")
    ax.margins(y=0.2)
    ax.legend(loc="upper center", ncols=2)


def allelic_differences(ax: Axes, result: GroupASE, effect: Literal["fraction", "rho"]) -> None:
    """The range of each gene's allelic fraction or ρ over the groups, against its p-value."""
    if result.differences is None:
        no_data(ax, "Only one group was tested")
        return
    table = result.differences.dropna(subset=f"{effect}_p_value").sort_values(f"{effect}_p_value")
    evidence = -np.log10(table[f"{effect}_p_value"].clip(lower=1e-300))
    called_dots(ax, table[f"{effect}_change"], evidence, table[f"{effect}_differs"], "differs")
    name = "ρ" if effect == "rho" else "allelic fraction"
    ax.set(xlabel=f"Highest less lowest {name}", ylabel="−log₁₀ P")
    ax.set_ylim(top=1.25 * ax.get_ylim()[1])
    ax.legend(loc="upper right", markerscale=2, borderaxespad=0)


def _has_effects(ax: Axes, result: StochasticASE) -> bool:
    """False, with a note on `ax`, for a result of format 1."""
    if "rho" not in result.table:
        no_data(ax, "This result has no effect sizes; run the test again")
    return "rho" in result.table


def _unit_axis(ax: Axes) -> None:
    """A vertical axis from 0 to 1, with the legend above it."""
    ax.set(ylim=(-0.03, 1.2), yticks=np.linspace(0, 1, 6))
    ax.legend(loc="upper right", ncols=2, markerscale=2, borderaxespad=0)
