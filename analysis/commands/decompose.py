"""``scnoise decompose`` and its report."""

import logging
from argparse import Namespace
from functools import partial
from pathlib import Path

import pandas as pd

from analysis import __version__, io
from analysis.commands.job import Job, status_counts
from analysis.commands.report import BENJAMINI, KIM, Report
from analysis.commands.spike_inputs import passing_cells, read_spike_counts
from analysis.errors import InputError
from analysis.io.files import about
from analysis.io.names import find_name
from analysis.io.text.labels import label_column
from analysis.noise import Decomposition, decompose

log = logging.getLogger(__name__)

_PARAMETERS = {
    "eta": "overall efficiency: counts per molecule",
    "theta_mean": "mean capture efficiency",
    "theta_var": "its variance between cells",
    "gamma_mean": "mean sequencing efficiency",
    "gamma_var": "its variance between cells",
}
_FDR = 0.05


def run(job: Job, args: Namespace) -> None:
    """Decompose the variance of one population of cells."""
    if args.lengths and args.kind == "umi":
        raise InputError("UMI counts do not depend on length: --lengths belongs to --kind reads")
    labels = io.read_labels(args.labels) if args.labels else None
    adata = read_spike_counts(job, args.counts, args, args.lengths)
    keep = passing_cells(adata, args)
    if labels is not None:
        with about(args.labels):
            listed = io.attach_labels(adata, labels)
        job.record(args.labels)
        if not listed.all():
            log.info("Left out %d cells that the label table does not list.", (~listed).sum())
        keep &= listed
    batch = find_name(adata.obs, ["batch"]) if args.batch == "auto" else label_column(adata, args.batch)
    with about(args.counts):
        result = decompose(
            adata if keep.all() else adata[keep].copy(),
            kind=args.kind,
            batch=batch,
            procedure=args.procedure,
            bootstrap=args.bootstrap,
            rng=args.seed,
        )
    job.write_table(result.genes, "genes.csv")
    job.write_table(result.spikes.rename_axis("spike"), "spikes.csv")
    job.write_table(result.cells.rename_axis("cell"), "cells.csv")
    summary = {
        **{name: getattr(result.noise, name) for name in _PARAMETERS},
        "estimator": result.estimator,
        "batch_eta": None if result.batches is None else result.batches["eta"].to_dict(),
        "cells": result.cells["status"].value_counts().to_dict(),
        "genes": result.genes["status"].value_counts().to_dict(),
        "notes": result.notes,
    }
    job.finish(_report(result, Path(args.counts).name), summary, result)


def _report(result: Decomposition, name: str) -> Report:
    from analysis.plots import noise as plots

    genes = result.genes[result.genes["status"] == "ok"].sort_values("p_value")
    n_cells = int((result.cells["status"] == "ok").sum())
    report = Report(
        f"Technical and biological noise in {name}",
        f"Across {n_cells:,} cells, the median gene's variance is "
        f"{genes['biological_fraction'].median():.0%} biological. {(genes['q_value'] <= _FDR).sum():,} of "
        f"{len(genes):,} detected genes vary more than technical noise explains, at a false discovery rate "
        f"of {_FDR:.0%}.",
        _methods(result, n_cells),
        [KIM, BENJAMINI],
    )
    report.table(status_counts(result.genes["status"], "genes"))
    report.table(status_counts(result.cells["status"], "cells"))
    report.heading("Technical noise")
    values = [(key, getattr(result.noise, key), meaning) for key, meaning in _PARAMETERS.items()]
    report.table(
        pd.DataFrame(values, columns=["parameter", "value", "meaning"]),
        "At low efficiency, eta is far better determined than its split into capture and sequencing.",
    )
    if result.batches is not None:
        report.table(result.batches.rename_axis("batch"), "Counts were divided by these, so eta above is 1.")
    report.figure(
        [
            partial(panel, result=result)
            for panel in (plots.spike_response, plots.detection, plots.technical_fit)
        ],
        "The spike-ins against the fitted model: mean count, share of cells with any count, and noise. "
        "Estimates can be trusted over the range in which the curves follow the spike-ins.",
    )
    spikes = result.spikes[(result.spikes["variance"] > 0) & (result.spikes["detected"] >= 0.2)]
    ratio = spikes["variance"] / spikes["expected_variance"]
    ranked = spikes.assign(observed_over_expected=ratio).loc[(ratio + 1 / ratio).sort_values().index]
    columns = ["molecules", "mean", "variance", "expected_variance", "observed_over_expected"]
    report.table(
        pd.concat([ranked.head(3), ranked.iloc[3:].tail(3)])[columns].rename_axis("spike"),
        "Of the spike-ins seen in a fifth of the cells, the three that the model fits best, and the three "
        "that it fits worst.",
    )
    report.heading("Biological variance")
    report.figure(
        [
            partial(panel, result=result)
            for panel in (plots.fraction_by_expression, plots.variance_terms, plots.p_values)
        ],
        "The biological share of variance and the five terms, by expression; and the p-values of the test "
        "for any biological variance.",
    )
    report.heading("Results")
    wanted = ("molecules", "biological_fraction", "biological_cv", "biological_cv_low", "biological_cv_high")
    report.table(
        genes.filter([*wanted, "p_value", "q_value"]),
        "The detected genes; genes.csv lists every gene. molecules is the mean per cell, on the spike-ins' "
        "scale.",
    )
    return report


def _methods(result: Decomposition, n_cells: int) -> str:
    sentences = [
        f"The variance of each gene's {'UMI' if result.kind == 'umi' else 'read'} counts across {n_cells:,} "
        "cells was split into a biological part and four technical parts with the model of Kim et al. "
        f"(2015), using scnoise {__version__}"
        + " with the paper's own procedure" * (result.procedure == "published")
        + ".",
        "Genes and spike-ins were scaled by separate size factors." * (result.kind == "reads"),
        "Each batch was divided by its own efficiency." * (result.batches is not None),
        "The mean and variance of capture and sequencing efficiency were estimated from "
        f"{len(result.spikes)} spike-ins, by their "
        f"{'variances' if result.estimator == 'variances' else 'detection rates and Fano factors'}.",
        f"Intervals come from {result.bootstrap} bootstrap resamples of the cells." * bool(result.bootstrap),
        "P-values for biological variance were adjusted as in Benjamini & Hochberg (1995).",
    ]
    return " ".join(filter(None, sentences))
