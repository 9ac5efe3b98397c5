"""Layouts that several notebooks share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from analysis.kinetics.results import Fit
from analysis.plots import style
from analysis.plots.common import plain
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
