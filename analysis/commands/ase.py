"""``scnoise ase`` and its report."""

from argparse import Namespace
from functools import partial

import pandas as pd
from anndata import AnnData

from analysis import __version__, io
from analysis.ase import SpikeCheck, StochasticASE, allelic_correlation, enrichment, stochastic_ase
from analysis.commands.job import Job, status_counts
from analysis.commands.report import BENJAMINI, KIM, Panel, Report
from analysis.commands.spike_inputs import passing_cells, read_spike_counts
from analysis.io.files import about
from analysis.io.text.gene_sets import read_gene_sets


def run(job: Job, args: Namespace) -> None:
    """Test each feature for stochastic allele-specific expression."""
    gene_sets = read_gene_sets(args.gene_sets) if args.gene_sets else None
    spikes = read_spike_counts(job, args.spike_counts, args)
    alleles = io.read_alleles(args.allele_a, args.allele_b)
    if args.features:
        io.attach_features(alleles, args.features)
    job.record(args.allele_a, args.allele_b, args.features, args.gene_sets)
    if not (keep := passing_cells(spikes, args)).all():
        alleles, spikes = (
            alleles[~alleles.obs_names.isin(spikes.obs_names[~keep])].copy(),
            spikes[keep].copy(),
        )
    result = stochastic_ase(
        alleles,
        spikes,
        kind=args.kind,
        procedure=args.procedure,
        alpha=args.alpha,
        jobs=args.jobs,
        progress=job.progress,
    )

    assert isinstance(result.check, SpikeCheck)
    job.write_table(result.features, "features.csv")
    job.write_table(result.check.pairs, "spike_pairs.csv")
    job.write_table(allelic_correlation(alleles), "correlation.csv")
    if result.genes is not None:
        job.write_table(result.genes, "genes.csv")
    enriched = None
    if gene_sets is not None:
        with about(args.gene_sets):
            enriched = _enrichment(result, gene_sets)
        job.write_table(enriched, "enrichment.csv")
    summary = {
        "cells": result.cells["status"].value_counts().to_dict(),
        "alpha": result.settings["alpha"],
        "features": result.features["status"].value_counts().to_dict(),
        "called": result.features["called"].sum(),
        "spike_check": {
            "verdict": result.check.verdict,
            "pairs": len(result.check.pairs),
            **{f"share_below_{level}": result.check.share_below(level) for level in (0.05, 0.001)},
        },
    }
    job.finish(_report(args, alleles, result, enriched), summary, result)


def _enrichment(result: StochasticASE, gene_sets: dict[str, list[str]]) -> pd.DataFrame:
    """Called genes against tested genes of like expression."""
    tested = (result.features if result.genes is None else result.genes).dropna(subset="p_value")
    levels = (result.features["mean_a"] + result.features["mean_b"])[tested.get("top_snp", tested.index)]
    return enrichment(
        tested.index[tested["called"]], tested.index, gene_sets, expression=levels.set_axis(tested.index)
    )


def _report(
    args: Namespace, alleles: AnnData, result: StochasticASE, enriched: pd.DataFrame | None
) -> Report:
    from analysis.plots import ase as plots

    tested = result.features.dropna(subset="p_value").sort_values("p_value")
    finding = (
        f"{tested['called'].sum():,} of {len(tested):,} tested features show stochastic allelic expression"
    )
    if result.genes is not None:
        finding += f", as do {result.genes['called'].sum():,} of {result.genes['p_value'].count():,} genes"
    report = Report(
        "Stochastic allele-specific expression",
        f"{finding}, {_rule(result)}. {result.check.message}",
        _methods(args, result),
        [KIM, BENJAMINI],
    )
    report.table(status_counts(result.features["status"], "features"))
    report.table(status_counts(result.cells["status"], "cells"))
    report.heading("Diagnostics")
    panels: list[Panel] = [partial(plots.calibration, check=result.check)]
    if len(tested):
        panels += [partial(panel, result=result) for panel in (plots.p_values, plots.ratio_by_expression)]
    report.figure(
        panels,
        "Pairs of spike-ins with equal input cannot differ biologically, so their p-values should not rise "
        "above the diagonal. Then the features' p-values, and their allelic ratios by expression.",
    )
    examples = tested[tested["status"] == "ok"]
    if "gene" in examples:  # the SNPs of a gene look alike
        examples = examples[~examples["gene"].duplicated() | examples["gene"].isna()]
    level = examples["mean_a"] + examples["mean_b"]
    scatter = partial(plots.allele_scatter, alleles=alleles, result=result)
    report.heading("Best and worst fits to technical noise")
    report.figure(
        [partial(scatter, feature=name) for name in examples[level >= level.median()].index[::-1][:3]],
        "Well-expressed features that technical noise explains best. Each dot is a cell.",
    )
    report.figure(
        [partial(scatter, feature=name) for name in examples.index[:3]],
        "The features that it explains worst: the strongest evidence of stochastic allelic expression.",
    )
    report.heading("Results")
    columns = ["gene", "cells", "mean_a", "mean_b", "mean_allelic_ratio", "p_value", "q_value", "called"]
    report.table(tested.filter(columns), "The tested features; features.csv lists every one.")
    if result.genes is not None:
        report.table(
            result.genes.dropna(subset="p_value").sort_values("p_value"), "By gene, as in genes.csv."
        )
    if enriched is not None:
        report.table(
            enriched,
            "Gene sets among the called genes, against tested genes of like expression, as in "
            "enrichment.csv.",
        )
    return report


def _rule(result: StochasticASE) -> str:
    alpha = result.settings["alpha"]
    if result.settings["procedure"] == "published":
        return f"at P < {alpha:g}"
    return f"at a false discovery rate of {100 * alpha:g}%"


def _methods(args: Namespace, result: StochasticASE) -> str:
    cells = (result.cells["status"] != "no counts").sum()
    null = (
        "the paper's null model"
        if args.procedure == "published"
        else "a beta-binomial null for each cell's split between the alleles"
    )
    return (
        f"Allelic {'UMI' if args.kind == 'umi' else 'read'} counts in {cells:,} cells were tested for more "
        "cell-to-cell variation in their balance than technical noise produces, following Kim et al. (2015), "
        f"with scnoise {__version__} and {null}. Technical noise was estimated from spike-ins. Calls were "
        f"made {_rule(result)}; q-values follow Benjamini & Hochberg (1995). {result.check.message}"
    )
