"""Panels about clusters of cells."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.kinetics.clustering import FOLDS, Clustering
from analysis.plots import common, style

_LARGEST_MISFIT = 10


def cluster_markers(
    ax: Axes, clustering: Clustering, genes: Sequence[str], symbols: pd.Series | None = None
) -> None:
    """A heat map of these genes' mean counts in each cluster, each relative to its highest."""
    means = clustering.expression.loc[genes]
    image = ax.imshow(
        means.div(means.max(axis=1), axis=0), "Greens", vmin=0, vmax=1, aspect="auto", interpolation="none"
    )
    names = means.index if symbols is None else symbols[means.index]
    ax.set_yticks(np.arange(len(means)), [common.plain(name)[:24] for name in names])
    long_names = max(map(len, means.columns)) > 3
    ax.set_xticks(
        np.arange(means.shape[1]), [common.plain(name)[:24] for name in means], rotation=90 * long_names
    )
    ax.set(xlabel="Cluster")
    common.color_key(ax, image, "Share of the highest mean")


def cluster_stability(ax: Axes, clustering: Clustering) -> None:
    """How many cells keep their cluster in each number of the clusterings without a fifth of the genes."""
    times = np.rint(FOLDS * clustering.assignments["stability"].dropna()).astype(int)
    ax.bar(range(FOLDS + 1), np.bincount(times, minlength=FOLDS + 1), color=style.TEAL)
    ax.set(xlabel=f"Times in the same cluster, of {FOLDS}", ylabel="Cells", xticks=range(FOLDS + 1))


def cell_misfit(ax: Axes, clustering: Clustering) -> None:
    """The cells' misfit, with the largest values gathered in the last bar."""
    misfit = clustering.assignments["misfit"].dropna().clip(-_LARGEST_MISFIT, _LARGEST_MISFIT)
    ax.hist(misfit, bins=40, color=style.TEAL)
    ax.set(xlabel="Misfit (standard deviations)", ylabel="Cells")
