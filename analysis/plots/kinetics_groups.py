"""Panels that show a comparison's genes across many groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from analysis.errors import InputError
from analysis.kinetics.comparison import Comparison
from analysis.plots import style
from analysis.plots.common import color_key, dots, label_genes, plain
from analysis.plots.kinetics_comparison import FOLDS, MOST_LABELS, constant_mean_frame

COLORS = {
    "size": style.ORANGE,
    "shape": style.ORANGE,
    "frequency": style.TEAL,
    "both": style.VIOLET,
    "mean": style.BLACK,
}
_FALL_TO_RISE = LinearSegmentedColormap.from_list("changes", ["#1f4e79", "white", "#b2381a"]).with_extremes(
    bad=style.LIGHT_GREY
)


def changes_by_cause(ax: Axes, comparison: Comparison) -> None:
    """Each tested gene's change in burst size and frequency, coloured by its cause, with the top genes named."""
    columns = ["log2_fold_size", "log2_fold_frequency"]
    genes = comparison.genes.dropna(subset=columns).sort_values("p_value")
    size, frequency = (genes[name] for name in columns)
    causes = ("size", "frequency", "both")
    layers = {
        "not called": (genes["change"] == "none", style.LIGHT_GREY),
        "other cause": (~genes["change"].isin(["none", *causes]), style.GREY),
        **{cause: (genes["change"] == cause, COLORS[cause]) for cause in causes},
    }
    for name, (rows, color) in layers.items():
        dots(
            ax, size[rows], frequency[rows], color, genes=genes.index[rows], label=f"{name} ({rows.sum():,})"
        )
    top = genes.index[genes["change"].isin(causes)][: 2 * MOST_LABELS]
    label_genes(ax, size[top], frequency[top], top)
    constant_mean_frame(ax)
    ax.legend(loc="lower left", fontsize=6.5, labelspacing=0.2, handlelength=1, borderaxespad=0.1)


def group_heat_map(
    ax: Axes, comparison: Comparison, quantity: str, genes: Sequence[str], *, key: bool = True
) -> None:
    """Genes by groups, as log2 over each gene's average; grey where a group could not be measured.

    Parameters
    ----------
    quantity
        ``size``, ``frequency``, ``mean`` or, for the extrinsic model, ``shape``.
    key
        Whether to add the colour bar. All heat maps share one scale.
    """
    table = _profiles(comparison).pivot(columns="group", values=f"log2_{quantity}")
    table = table.reindex(index=genes, columns=list(comparison.samples))
    colored = ax.pcolormesh(
        table.to_numpy(), cmap=_FALL_TO_RISE, vmin=-4, vmax=4, edgecolors="white", linewidth=0.3
    )
    ax.set_xticks(
        np.arange(table.shape[1]) + 0.5,
        [plain(name[:24]) for name in table],
        rotation=45,
        ha="right",
        rotation_mode="anchor",
    )
    ax.set_yticks(
        np.arange(len(table)) + 0.5,
        [plain(gene[:24]) for gene in table.index],
        fontsize=6,
        fontstyle="italic",
    )
    ax.set(ylim=(len(table), 0), title=FOLDS[quantity].capitalize())
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if key:
        color_key(ax, colored, "log₂ over the gene's average")


def group_profile(
    ax: Axes, comparison: Comparison, gene: str, quantities: Sequence[str] = ("size", "frequency")
) -> None:
    """One gene across the groups, as log2 over its average, with 95% intervals of counting error."""
    rows = _profiles(comparison).loc[[gene]]
    for i, quantity in enumerate(quantities):
        x = np.arange(len(rows)) + 0.12 * (i - (len(quantities) - 1) / 2)
        value, low, high = (rows[f"log2_{quantity}{end}"].to_numpy() for end in ("", "_low", "_high"))
        ax.errorbar(
            x,
            value,
            [value - low, high - value],
            fmt="o-",
            color=COLORS[quantity],
            lw=0.9,
            ms=3,
            label=FOLDS[quantity],
        )
    ax.axhline(0, color=style.LIGHT_GREY, linewidth=0.8, zorder=0)
    ax.set_xticks(
        range(len(rows)),
        [plain(name[:24]) for name in rows["group"]],
        rotation=45,
        ha="right",
        rotation_mode="anchor",
    )
    ax.set(xlim=(-0.4, len(rows) - 0.6), ylabel="log₂ over average")
    ax.set_title(plain(gene), fontstyle="italic")


def _profiles(comparison: Comparison) -> pd.DataFrame:
    if comparison.profiles is None:
        raise InputError("this comparison has no profiles: run compare again, with the default procedure")
    return comparison.profiles
