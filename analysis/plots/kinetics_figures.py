"""Layouts that several notebooks share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from analysis.kinetics.results import Fit
from analysis.kinetics.trends import length_trends
from analysis.plots import style
from analysis.plots.common import plain
from analysis.plots.kinetics import NAMES
from analysis.plots.kinetics_comparison import agreement


def panels(n: int, columns: int = 3, height: float = 1.9) -> tuple[Figure, np.ndarray]:
    """A full-width figure of `n` panels, filled row by row; `height` is a row's, in inches."""
    rows = max(-(-n // columns), 1)
    figure = plt.figure(figsize=(style.WIDTH, height * rows))
    return figure, np.array([figure.add_subplot(rows, columns, i + 1) for i in range(n)])


def bands(*heights: float) -> tuple[Figure, list[SubFigure]]:
    """A full-width figure of horizontal bands that are laid out apart; `heights` are in inches."""
    figure = plt.figure(figsize=(style.WIDTH, sum(heights)))
    return figure, list(figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights).ravel())


def triples(fits: Mapping[str, Fit], panel: Callable[..., Any], height: float = 1.7) -> Figure:
    """One row for each fit, and in it ``panel(ax, fit, parameter)`` for each of its three parameters."""
    figure, axes = panels(3 * len(fits), height=height)
    for row, (title, fit) in zip(axes.reshape(-1, 3), fits.items(), strict=True):
        for ax, parameter in zip(row, fit.parameters, strict=True):
            panel(ax, fit, parameter)
        row[1].set_title(plain(title))
    return figure


def paired_triples(pairs: Mapping[tuple[str, str], Sequence[Fit]]) -> Figure:
    """One row of `agreement` panels for each pair of names and their two fits."""
    figure, axes = panels(3 * len(pairs), height=2.0)
    for row, (names, (first, second)) in zip(axes.reshape(-1, 3), pairs.items(), strict=True):
        for ax, parameter in zip(row, first.parameters, strict=True):
            agreement(ax, first, second, parameter, names)
    return figure


def intervals(
    ax: Axes,
    labels: pd.Series,
    values: pd.Series,
    se: pd.Series,
    *,
    reference: float,
    series: pd.Series | None = None,
) -> None:
    """Estimates with 95% intervals, grouped down the page by label and coloured by `series`."""
    row, names = pd.factorize(labels)
    within = labels.groupby(labels)
    y = row + 0.7 * ((within.cumcount() + 0.5) / within.transform("size") - 0.5)
    kinds = pd.Series("", labels.index) if series is None else series
    for kind, color in zip(kinds.unique(), style.SERIES, strict=False):
        own = kinds == kind
        ax.errorbar(values[own], y[own], xerr=1.96 * se[own], fmt="o", color=color, label=kind, linewidth=0.8)
    ax.axvline(reference, color=style.GREY, linestyle="--", linewidth=0.8)
    ax.set_yticks(range(len(names)), [plain(name) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    if series is not None:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


def slopes_by_model(models: Mapping[str, Mapping[str, Fit]], labels: Mapping[str, str]) -> Figure:
    """Each parameter's slope on length, in every data set under every model; `labels` name the data sets."""
    trends = {
        (labels[name], model): length_trends(fits[name]) for name in labels for model, fits in models.items()
    }
    table = pd.concat(trends, names=["data", "model"]).reset_index()
    figure, axes = panels(3, height=1 + 0.21 * len(labels))
    for ax, (parameter, rows) in zip(axes, table.groupby("parameter", sort=False), strict=True):
        se = (rows["high"] - rows["slope"]) / 1.96
        intervals(ax, rows["data"], rows["slope"], se, reference=0, series=rows["model"])
        ax.get_legend().remove()
        ax.set(title=NAMES[parameter], xlabel="slope on gene length")
        ax.label_outer()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=len(models))
    return figure


def counts_against_models(u: pd.Series, s: pd.Series, models: Mapping[str, np.ndarray]) -> Figure:
    """Histograms of one gene's counts, under the margins of each model's table P[u, s]."""
    figure, axes = panels(2, columns=2, height=2.3)
    for ax, counts, species, other in zip(axes, (u, s), ("unspliced", "spliced"), (1, 0), strict=True):
        top = int(counts.quantile(0.99)) + 3
        observed = np.bincount(counts, minlength=top)[:top] / len(counts)
        ax.bar(range(top), observed, color=style.LIGHT_GREY, label="observed")
        for (label, table), color in zip(models.items(), style.SERIES, strict=False):
            ax.plot(table.sum(axis=other)[:top], "o-", color=color, label=label)
        ax.set(xlabel=f"{species} UMIs", ylabel="share of cells")
        ax.locator_params(axis="x", integer=True)
    axes[0].legend()
    return figure
