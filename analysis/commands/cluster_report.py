"""The report of ``scnoise cluster``."""

import shlex
from argparse import Namespace
from functools import partial
from pathlib import Path

import pandas as pd

from analysis import __version__
from analysis.commands.fit_inputs import FitInputs
from analysis.commands.fit_report import add_fits
from analysis.commands.report import GORIN, Report
from analysis.kinetics.clustering import FOLDS, Clustering
from analysis.kinetics.counts.labels import label_values

CHARI = (
    "Chari T, Gorin G, Pachter L (2024). Biophysically interpretable inference of cell types from multimodal "
    "sequencing data. Nature Computational Science 4, 677–689. doi:10.1038/s43588-024-00689-2"
)
_STABLE, _POOR_FIT = 0.7, 4.0
_MOST_MARKERS = 36
_COLUMNS = {
    "cells": "The number of cells.",
    "probability": "Their mean probability of belonging here, if the model is right.",
    "stability": "How often they stay here when a fifth of the genes is left out.",
    "poorly_fitted": f"The share of them with a misfit above {_POOR_FIT:g}, as doublets often have.",
    "markers": "The genes whose counts stand highest above those of every other cluster.",
}


def cluster_report(args: Namespace, inputs: FitInputs, result: Clustering) -> Report:
    """Describe the clusters, how far they can be trusted, and what sets them apart."""
    from analysis.plots import clusters as plots

    cells = result.assignments.dropna()
    sizes = cells["cluster"].value_counts()
    sizes = sizes[sizes > 0]
    report = Report(
        f"Kinetic clusters of {inputs.name}",
        f"Sorted {len(cells):,} cells into {len(sizes)} clusters of {sizes.min():,} to {sizes.max():,}, "
        f"by the kinetics of {len(result.informative):,} genes.",
        _methods(result, len(sizes)),
        [CHARI, GORIN],
        inputs.symbols,
    )
    _add_checks(report, result)
    markers = result.markers(max(1, min(6, _MOST_MARKERS // len(result.fits))))

    report.heading("Clusters")
    report.table(
        _overview(cells, markers, inputs.symbols), "cells.csv has a row for every cell.", columns=_COLUMNS
    )
    report.figure(
        {
            "markers": partial(
                plots.cluster_markers, clustering=result, genes=markers.index, symbols=inputs.symbols
            )
        },
        "Each gene's mean count in each cluster, for cells of one size, relative to its highest.",
        size=(min(3 + 0.2 * len(result.fits), 7), 1 + 0.14 * len(markers)),
    )
    report.figure(
        {
            "stability": partial(plots.cluster_stability, clustering=result),
            "misfit": partial(plots.cell_misfit, clustering=result),
        },
        "Cells that change clusters with the choice of genes lie between clusters. Cells far to the right in "
        "misfit are unlike every cluster.",
    )
    for column in dict.fromkeys(filter(None, [inputs.group_by, inputs.replicate, "library"])):
        if column in inputs.cells.obs:
            table = pd.crosstab(label_values(inputs.cells.obs, column), result.assignments["cluster"].array)
            report.table(
                table.add_prefix("cluster ").rename_axis(index=column, columns=None),
                f"The cells of each cluster, by {column}.",
            )
    report.heading("Test what differs")
    report.text(
        "Each gene was fitted to clusters that were found without it, so its p-value is sound. "
        "Labels from cells.csv given to scnoise fit would not have that protection."
    )
    report.text(f"scnoise compare {shlex.quote(Path(args.out).resolve().name)} --out changes", code=True)
    add_fits(report, args, inputs, result)
    return report


def _add_checks(report: Report, result: Clustering) -> None:
    if not result.is_one_population:  # otherwise the log's warning stands here
        report.check(
            "passed",
            "The cells differ",
            "Two separate halves of the genes find related clusters: they agree at "
            f"{result.agreement:.2f}, on a scale from 0 (chance) to 1 (identical).",
        )
    stable = result.stability >= _STABLE
    advice = "" if stable else " The cells may form a continuum, or fewer clusters: try a smaller --k."
    report.check(
        "passed" if stable else "caution",
        "Stability",
        f"Clusters found without a fifth of the genes agree with these at {result.stability:.2f}, where 1 is "
        f"identical.{advice}",
    )


def _overview(cells: pd.DataFrame, markers: pd.Series, symbols: pd.Series | None) -> pd.DataFrame:
    table = cells.assign(poorly_fitted=cells["misfit"] > _POOR_FIT).groupby("cluster", observed=True)
    overview = table[["probability", "stability", "poorly_fitted"]].mean().assign(cells=table.size())
    names = markers.index.to_series() if symbols is None else symbols[markers.index].astype(str)
    overview.index = overview.index.astype(str)
    return overview.assign(markers=names.groupby(markers).agg(", ".join))


def _methods(result: Clustering, k: int) -> str:
    settings = next(fit.settings for fits in result.fits.values() for fit in fits.values())
    sizes = (
        "with capture rates scaled by each cell's size"
        if settings.size_factors
        else "with all cells taken as equal in size"
    )
    return (
        f"Cells were sorted into {k} clusters with scnoise {__version__}, following Chari et al. (2024). The "
        f"unspliced and spliced counts of the {len(result.informative):,} most variable genes were described "
        f"in each cluster by the {settings.model} model (Gorin & Pachter 2023), {sizes}. Fitting the genes "
        f"alternated with moving each cell to its likeliest cluster, for {result.rounds} rounds. For "
        f"estimates and tests, the genes were split into {FOLDS} folds, and each fold was fitted to clusters "
        "found without it. Clusterings were compared by the adjusted Rand index."
    )
