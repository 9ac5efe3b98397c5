"""Panels that show a comparison's genes across many groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from analysis.errors import InputError
from analysis.kinetics.comparison import Comparison
from analysis.kinetics.contrasts.changes import UNCALLED
from analysis.plots import style
from analysis.plots.common import color_key, dots, label_genes, letter, no_data, plain
from analysis.plots.genes import show_symbols
from analysis.plots.kinetics_comparison import FOLDS, MOST_LABELS, constant_mean_frame

CAUSES = ("size", "frequency", "both")
COLORS = dict(zip(CAUSES, (style.ORANGE, style.TEAL, style.VIOLET), strict=True))
_GENES_PER_CAUSE, _LONGEST_NAME = 10, 24
_FALL_TO_RISE = LinearSegmentedColormap.from_list("changes", ["#1f4e79", "white", "#b2381a"])


def changes_by_cause(ax: Axes, comparison: Comparison) -> None:
    """Each gene's change in burst size and frequency, coloured by its cause, with the top genes named."""
    columns = ["log2_fold_size", "log2_fold_frequency"]
    genes = comparison.genes.dropna(subset=columns).sort_values("p_value")
    size, frequency = (genes[name] for name in columns)
    called = {
        "other or unclear": (~genes["change"].isin([*UNCALLED, *CAUSES]), style.GREY),
        **{cause: (genes["change"] == cause, COLORS[cause]) for cause in CAUSES},
    }
    uncalled = {"not called": (genes["change"].isin(UNCALLED), style.LIGHT_GREY)}
    for name, (rows, color) in (uncalled | called).items():
        dots(
            ax, size[rows], frequency[rows], color, genes=genes.index[rows], label=f"{name} ({rows.sum():,})"
        )
    top = [gene for rows, _ in called.values() for gene in genes.index[rows][: MOST_LABELS // 2]]
    label_genes(ax, size[top], frequency[top], top)
    constant_mean_frame(ax)
    ax.legend(loc="lower left", fontsize=6.5, labelspacing=0.2, handlelength=1, borderaxespad=0.1)


def group_heat_map(
    ax: Axes,
    comparison: Comparison,
    quantity: str,
    genes: Sequence[str],
    *,
    symbols: pd.Series | None = None,
    key: bool = True,
) -> None:
    """Genes by groups, as log2 over each gene's average; a cross could not be measured.

    Parameters
    ----------
    quantity
        ``size``, ``frequency``, ``mean`` or, for the extrinsic model, ``shape``.
    symbols
        Names to show, by gene id.
    key
        Whether to add the colour bar. All heat maps share one scale.
    """
    table = _profiles(comparison).pivot(columns="group", values=f"log2_{quantity}")
    table = table.reindex(index=genes, columns=list(comparison.samples))
    colored = ax.pcolormesh(
        table.to_numpy(), cmap=_FALL_TO_RISE, vmin=-4, vmax=4, edgecolors="white", linewidth=0.3
    )
    rows, columns = np.nonzero(table.isna().to_numpy())
    ax.scatter(columns + 0.5, rows + 0.5, 7, style.GREY, marker="x", linewidths=0.4)
    _name_groups(ax, np.arange(table.shape[1]) + 0.5, comparison)
    names = [_name(gene, symbols) for gene in genes]
    ax.set_yticks(np.arange(len(table)) + 0.5, names, fontsize=6, fontstyle="italic")
    ax.set(ylim=(len(table), 0), title=FOLDS[quantity].capitalize())
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if key:
        color_key(ax, colored, "log₂ over the gene's average")


def group_profile(ax: Axes, comparison: Comparison, gene: str, *, symbols: pd.Series | None = None) -> None:
    """One gene's burst size and frequency across the groups, with 95% intervals of counting error."""
    rows = _profiles(comparison).loc[[gene]]
    for quantity, offset in (("size", -0.06), ("frequency", 0.06)):
        value, low, high = (rows[f"log2_{quantity}{end}"].to_numpy() for end in ("", "_low", "_high"))
        look: dict[str, Any] = {
            "fmt": "o-",
            "color": COLORS[quantity],
            "lw": 0.9,
            "ms": 3,
            "label": FOLDS[quantity],
        }
        ax.errorbar(np.arange(len(rows)) + offset, value, [value - low, high - value], **look)
    ax.axhline(0, color=style.LIGHT_GREY, linewidth=0.8, zorder=0)
    _name_groups(ax, np.arange(len(rows)), comparison)
    ax.set(xlim=(-0.4, len(rows) - 0.6), ylabel="log₂ over average")
    ax.locator_params(axis="y", integer=True)
    ax.set_title(_name(gene, symbols), fontstyle="italic")


def trend_figure(comparison: Comparison, *, symbols: pd.Series | None = None) -> Figure:
    """A full-width figure of a trend in the bursty model.

    Panel a is `changes_by_cause`. Panel b has a `group_heat_map` of the most significant genes that change
    in burst size, in frequency and in both. Panel c has a `group_profile` of one gene of each kind.
    """
    from matplotlib import pyplot as plt

    measured = _profiles(comparison)["log2_size"].groupby(level=0).count() > len(comparison.samples) / 2
    changed = comparison.changed[measured[comparison.changed.index].to_numpy()]
    top = [changed[changed["change"] == cause].head(_GENES_PER_CAUSE) for cause in CAUSES]
    with style.context():
        figure = plt.figure(figsize=(style.WIDTH, 6.0))
        upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=[2, 1]).flat
        left, right = upper.subfigures(1, 2, width_ratios=[1, 1.1])
        cloud, maps, examples = left.subplots(), right.subplots(1, 3), lower.subplots(1, 3)
        changes_by_cause(cloud, comparison)
        cloud.set_title(plain(f"{comparison.second} over {comparison.first}"))
        if symbols is not None:
            show_symbols(cloud, symbols)

        genes = [gene for rows in top for gene in rows.sort_values("log2_fold_mean").index]
        for ax, quantity in zip(maps, ("mean", "size", "frequency"), strict=True):
            if not genes:
                no_data(ax, "No gene")
                continue
            group_heat_map(ax, comparison, quantity, genes, symbols=symbols, key=ax is maps[-1])
            ax.hlines(
                np.cumsum([len(rows) for rows in top[:-1]]), 0, len(comparison.samples), style.BLACK, lw=0.8
            )
            ax.set_title(quantity.capitalize())
            ax.tick_params(labelleft=ax is maps[0])
        for ax, cause, rows in zip(examples, CAUSES, top, strict=True):
            if rows.empty:
                no_data(ax, f"No gene is called {cause}")
                continue
            group_profile(ax, comparison, _clearest(comparison, rows.index), symbols=symbols)
            ax.set_title(cause, loc="right", color=COLORS[cause], fontsize=7)
        if shown := [ax for ax, rows in zip(examples, top, strict=True) if len(rows)]:
            shown[0].legend(loc="lower right", fontsize=6.5, labelspacing=0.2)
        for ax, label in zip((cloud, maps[0], examples[0]), "abc", strict=True):
            letter(ax, label)
    return figure


def _clearest(comparison: Comparison, genes: pd.Index) -> str:
    """The gene whose burst size is best measured across the groups."""
    rows = _profiles(comparison).loc[genes]
    precision = 1 / (rows["log2_size_high"] - rows["log2_size_low"])
    return np.sqrt(precision).groupby(level=0).sum().idxmax()


def _name(gene: str, symbols: pd.Series | None) -> str:
    symbol = None if symbols is None else symbols.get(gene)
    return plain((symbol if isinstance(symbol, str) and symbol else gene)[:_LONGEST_NAME])


def _name_groups(ax: Axes, places: np.ndarray, comparison: Comparison) -> None:
    names = [plain(name[:_LONGEST_NAME]) for name in comparison.samples]
    ax.set_xticks(places, names, rotation=50, ha="right", va="center", rotation_mode="anchor", fontsize=6.5)


def _profiles(comparison: Comparison) -> pd.DataFrame:
    if comparison.profiles is None:
        raise InputError("this comparison has no profiles: run compare again, with the default procedure")
    return comparison.profiles
