"""Panels that hold one gene's counts against its fitted model."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from analysis.kinetics import fitted_distribution
from analysis.kinetics.results import Fit
from analysis.plots import style
from analysis.plots.common import color_key, plain

_MOST_BINS = 10  # on each axis of `gene_fit`
_MOST_COUNTS = 700  # on each axis of a joint distribution that is computed
_CHANCE = 2.0  # standard deviations by which a bin's cells may be off without being coloured
_DEEPEST = 2.0  # the fold difference that has the deepest colour


def _upper(counts: np.ndarray, cells: np.ndarray, share: float) -> int:
    """The count that this share of cells does not exceed."""
    return int(np.quantile(counts, share, weights=cells, method="inverted_cdf"))


def _edges(counts: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Bins of whole counts that hold nearly all cells. They widen with the count, as noise does."""
    end = min(_upper(counts, cells, 0.995) + 2, _MOST_COUNTS)
    return np.unique(np.round(np.linspace(0, 1, _MOST_BINS + 1) ** 2 * end).astype(int))


def _name_bins(axis: Axis, edges: np.ndarray) -> None:
    """Label every few bins with their counts."""
    bins = np.arange(0, len(edges) - 1, 1 + len(edges) // 4)
    ranges = zip(edges[bins], edges[bins + 1] - 1, strict=True)
    axis.set_ticks(bins, [f"{low}" if low == high else f"{low}–{high}" for low, high in ranges])


def excess(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """log₂ of observed over expected cells, after taking off as much of the gap as chance explains.

    The root of a Poisson count has a standard deviation of 1/2, so a gap between the roots of up to
    `_CHANCE` / 2 counts as none.
    """
    root = np.sqrt(expected + 3 / 8)
    gap = np.sqrt(observed + 3 / 8) - root
    beyond_chance = np.sign(gap) * np.maximum(np.abs(gap) - _CHANCE / 2, 0)
    return 2 * np.log2(1 + beyond_chance / root)


def gene_fit(ax: Axes, fit: Fit, gene: str, label: str | None = None, *, colorbar: bool = False) -> None:
    """One gene's cells against the number that its fit expects, in bins of both counts (Fig. 2d).

    A dot's area is the cells observed and its ring's the cells expected. A bin is orange if it has more
    cells than chance explains and teal if it has fewer, so a good fit is pale.

    Parameters
    ----------
    label
        The title, if not the gene's name.
    """
    u, s, cells = fit.histograms.observed(gene).T
    x, y = _edges(u, cells), _edges(s, cells)
    observed = np.histogram2d(u, s, [x - 0.5, y - 0.5], weights=cells)[0].T
    chances = fitted_distribution(fit, gene, (x[-1], y[-1]))
    expected = cells.sum() * np.add.reduceat(np.add.reduceat(chances, x[:-1], axis=0), y[:-1], axis=1).T

    limit = np.log2(_DEEPEST)
    look: dict[str, Any] = {
        "cmap": style.MISFIT,
        "origin": "lower",
        "aspect": "auto",
        "interpolation": "none",
    }
    mesh = ax.imshow(excess(observed, expected), vmin=-limit, vmax=limit, **look)
    side = 72 / ax.figure.dpi * min(ax.bbox.width / len(x), ax.bbox.height / len(y))  # of a bin, in points
    area = (0.9 * side) ** 2 / max(observed.max(), expected.max())
    for numbers, fill, edge in ((observed, style.GREY, "none"), (expected, "none", style.BLACK)):
        rows, columns = np.nonzero(numbers >= 0.5)
        ax.scatter(columns, rows, area * numbers[rows, columns], fill, edgecolors=edge, linewidths=0.4)
    ax.set(xlabel="unspliced UMIs", ylabel="spliced UMIs", title=plain(label or gene))
    _name_bins(ax.xaxis, x)
    _name_bins(ax.yaxis, y)
    if colorbar:
        bar = color_key(ax, mesh, "cells, observed / expected")
        bar.set_ticks([-limit, 0, limit], labels=[f"{1 / _DEEPEST:g}", "1", f"{_DEEPEST:g}"])


def marginal(ax: Axes, fit: Fit, gene: str, species: str, color: str = style.TEAL, label: str = "") -> None:
    """One species' observed histogram and its fitted curve. The legend entry gives the mean.

    Parameters
    ----------
    species
        ``unspliced`` or ``spliced``.
    """
    states = fit.histograms.observed(gene)
    axis = ("unspliced", "spliced").index(species)
    counts, cells = states[:, axis], states[:, 2]
    shape = [min(2 * _upper(states[:, i], cells, 0.999) + 15, _MOST_COUNTS) for i in (0, 1)]
    top = min(_upper(counts, cells, 0.99) + 2, shape[axis])
    fitted = fitted_distribution(fit, gene, (shape[0], shape[1])).sum(axis=1 - axis)[:top]
    observed = np.bincount(counts, cells, top)[:top] / cells.sum()
    ax.stairs(observed, np.arange(top + 1) - 0.5, fill=True, color=color, alpha=0.3)
    ax.plot(fitted, color=color, label=f"{plain(label)} mean {np.average(counts, weights=cells):.2f}".strip())
    ax.set(xlabel=f"{species} UMIs", ylabel="share of cells")
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
