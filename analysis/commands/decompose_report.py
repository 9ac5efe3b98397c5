"""The report of ``scnoise decompose``."""

from functools import partial

import pandas as pd
from anndata import AnnData

from analysis import __version__
from analysis.commands.report import BENJAMINI, KIM, GeneBars, Report
from analysis.noise import Decomposition, count_histograms
from analysis.plots import noise as plots

PARAMETERS = {
    "eta": "overall efficiency: counts per molecule",
    "theta_mean": "mean capture efficiency",
    "theta_var": "its variance between cells",
    "gamma_mean": "mean sequencing efficiency",
    "gamma_var": "its variance between cells",
}
GENE_STATUSES = {
    "ok": "Its variance was decomposed.",
    "not detected": "It has no count in the cells that were used.",
    "no length": "Reads are scaled by length, and the table of lengths lacks this gene.",
    "spike-in": "An ERCC spike-in whose amount was not given, so it was not used.",
}
CELL_STATUSES = {
    "ok": "Used.",
    "no gene counts": "An empty well.",
    "no spike-in counts": "Its technical noise cannot be known.",
    "failed well": "It has a small fraction of the typical cell's spike-in or gene counts.",
    "batch too small": "Its batch has too few cells to have an efficiency of its own.",
}
COLUMNS = {
    "molecules": "Mean molecules per cell: on the spike-ins' scale, or without them those captured.",
    "biological_fraction": "The share of the variance between cells that technical noise does not explain.",
    "biological_cv": "Standard deviation of the true number of molecules, over its mean.",
    "total_cv": "Standard deviation of the normalised counts, over their mean.",
    "p_value": "Of the test for any biological variance.",
    "q_value": "The false discovery rate at which the gene is called.",
}
FDR = 0.05


def decompose_report(adata: AnnData, result: Decomposition, name: str) -> Report:
    """The page for a decomposition of `adata`, which was read from the file `name`."""
    genes = result.genes[result.genes["status"] == "ok"]
    genes = genes.sort_values(["p_value", "biological_fraction"], ascending=[True, False])
    report = Report(
        f"Technical and biological noise in {name}",
        _finding(result, genes),
        _methods(result),
        [KIM, BENJAMINI],
        symbols=adata.var.get("symbol"),
    )
    check = result.check
    if check.verdict == "holds":
        report.check("passed", "Model against genes", check.message)
    else:
        report.check("failed" if check.failed else "caution", "Model against genes", check.message)

    report.heading("Look up a gene")
    bars = count_histograms(adata, result)
    chart = GeneBars(
        "Counts, against technical noise alone", "Count", bars.genes, bars.observed, bars.expected, bars.width
    )
    first = next(iter(genes.index), None)
    report.lookup(result.genes, columns=COLUMNS, statuses=GENE_STATUSES, first=first, charts=[chart])

    report.heading("Biological variance")
    report.figure(
        {
            "technical_fit": partial(plots.technical_fit, result=result, labels=6),
            "biological_share": partial(plots.fraction_by_expression, result=result),
            "variance_terms": partial(plots.variance_terms, result=result),
        },
        "Noise (CV², the variance over the squared mean) against expression: a gene's height above the curve "
        "is biological. Then each gene's biological share of variance, and the mean share of each term.",
    )
    report.table(
        genes,
        "The detected genes, with 95% intervals; genes.csv has every gene and column.",
        columns=COLUMNS,
        called=genes["q_value"].to_numpy() <= FDR,
    )
    if not result.spikes.empty:
        _spike_ins(report, result)
    _statuses(report, result)
    return report


def _finding(result: Decomposition, genes: pd.DataFrame) -> str:
    if genes.empty:
        return "No gene is detected."
    abundant = result.genes.loc[result.abundant, "biological_fraction"]
    return (
        f"{(genes['q_value'] <= FDR).sum():,} of {len(genes):,} detected genes vary more across "
        f"{result.n_cells:,} cells than technical noise explains (false discovery rate {FDR:.0%}). "
        f"Biology accounts for {abundant.median():.0%} of the variance of a typical abundant gene, and "
        f"{genes['biological_fraction'].median():.0%} of that of the median gene."
    )


def _spike_ins(report: Report, result: Decomposition) -> None:
    report.heading("Spike-ins")
    report.figure(
        {
            "spike_response": partial(plots.spike_response, result=result),
            "spike_detection": partial(plots.detection, result=result),
            "cell_yields": partial(plots.cell_yields, result=result),
        },
        "Each spike-in's mean count, and the share of cells in which it is seen, against the model. Then "
        "each cell's totals: they run parallel to the dashed line if genes share the spike-ins' variation.",
    )
    values = [(key, getattr(result.noise, key), meaning) for key, meaning in PARAMETERS.items()]
    report.table(
        pd.DataFrame(values, columns=["parameter", "value", "meaning"]),
        "At low efficiency, eta is far better determined than its split into capture and sequencing.",
    )
    if result.batches is not None:
        columns = {
            "cells": "Cells used.",
            "eta": "Spike-in counts per molecule. Spike-ins were divided by it, so eta above is 1.",
            "gene_divisor": "What genes were divided by: as much of eta as their totals follow.",
        }
        report.table(result.batches, "The batches.", columns=columns)
    spikes = result.spikes[result.spikes["mean"] > 0].sort_values("molecules", ascending=False)
    columns = {
        "molecules": "Added to each cell.",
        "mean": "Of its normalised count.",
        "variance": "Of its normalised count.",
        "expected_variance": "The model's, at that mean.",
    }
    report.table(spikes, "The detected spike-ins.", columns=columns)


def _statuses(report: Report, result: Decomposition) -> None:
    report.heading("Genes and cells by status")
    report.statuses(result.genes["status"], GENE_STATUSES, "genes")
    report.statuses(result.cells["status"], CELL_STATUSES, "cells")
    if len(left_out := result.cells[result.cells["status"] != "ok"]):
        columns = {"status": "Why.", "gene_counts": "Its total.", "spike_counts": "Its total."}
        report.table(left_out, "The cells that were left out.", columns=columns)


def _methods(result: Decomposition) -> str:
    sentences = [
        f"The variance of each gene's {'UMI' if result.kind == 'umi' else 'read'} counts across "
        f"{result.n_cells:,} cells was split into a biological and a technical part with the model of Kim et "
        f"al. (2015), using scnoise {__version__}"
        + " with the paper's own procedure" * (result.procedure == "published")
        + "."
    ]
    if result.kind == "reads":
        sentences.append("Genes and spike-ins were scaled by separate size factors.")
    if result.batches is not None:
        sentences.append("Counts were corrected for the efficiency of each batch.")
    if result.spikes.empty:
        sentences.append("Counts were scaled by library size, and technical noise was Poisson sampling.")
    else:
        sentences.append(
            "The mean and variance of capture and sequencing efficiency were estimated from "
            f"{len(result.spikes)} spike-ins, by their "
            f"{'variances' if result.estimator == 'variances' else 'detection rates and Fano factors'}."
        )
    if result.shared < 1:
        sentences.append("Variation in spike-in yield counted only as far as gene totals covaried with it.")
    if result.bootstrap:
        sentences.append(f"Intervals come from {result.bootstrap} bootstrap resamples of the cells.")
    sentences.append("P-values for biological variance were adjusted as in Benjamini & Hochberg (1995).")
    return " ".join(sentences)
