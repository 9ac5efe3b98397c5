"""``scnoise ase``: test the alleles of all cells together, or of each group."""

import logging
from argparse import Namespace
from typing import Any

import pandas as pd
from anndata import AnnData

from analysis import io
from analysis.ase import (
    GroupASE,
    SpikeCheck,
    StochasticASE,
    allelic_correlation,
    ase_by_group,
    enrichment,
    stochastic_ase,
)
from analysis.ase.calls import candidates
from analysis.ase.checks import LIMITS, Check
from analysis.ase.counts import AlleleCounts
from analysis.ase.groups import stacked
from analysis.commands.ase_report import group_report, single_report
from analysis.commands.grouping import Grouping
from analysis.commands.job import Job, with_symbols
from analysis.commands.spike_inputs import passing_cells, read_spike_counts
from analysis.errors import InputError
from analysis.io.files import about
from analysis.io.text.gene_sets import read_gene_sets

log = logging.getLogger(__name__)

_OPTIONS = ("kind", "null", "procedure", "alpha", "expected_fraction", "jobs")
_SPIKE_OPTIONS = ("spikes", "mix", "volume", "dilution", "min_spike_counts")


def run(job: Job, args: Namespace) -> None:
    """Test each feature for stochastic allele-specific expression."""
    gene_sets = read_gene_sets(args.gene_sets) if args.gene_sets else None
    grouping = Grouping.read(args)
    if args.replicate and not grouping.group_by:
        raise InputError("--replicate needs --group-by: replicates serve to compare groups")
    alleles, spikes = _read_counts(job, args)
    group_by, replicate = grouping.attach(alleles)
    job.record(args.gene_sets, grouping.path)
    options, symbols = {name: getattr(args, name) for name in _OPTIONS}, alleles.var.get("symbol")

    result: StochasticASE | GroupASE
    if group_by:
        result = ase_by_group(alleles, spikes, group_by=group_by, replicate=replicate, **options)
        parts = {name: _tables(part, gene_sets, args.gene_sets) for name, part in result.groups.items()}
        kinds = next(iter(parts.values()))
        tables = {kind: stacked({name: part[kind] for name, part in parts.items()}) for kind in kinds}
        if result.differences is not None:
            tables["differences"] = result.differences
        report, summary = group_report(result, tables.get("enrichment"), symbols), _group_summary(result)
    else:
        result = stochastic_ase(alleles, spikes, progress=job.progress, **options)
        tables = _tables(result, gene_sets, args.gene_sets)
        if result.null == "spike-ins":
            tables["correlation"] = allelic_correlation(alleles)
        report, summary = single_report(result, tables.get("enrichment"), symbols), _summary(result)
    for name, table in tables.items():
        job.write_table(
            with_symbols(table, symbols if table.index.name == "feature" else None), f"{name}.csv"
        )
    job.finish(report, summary, result)


def _read_counts(job: Job, args: Namespace) -> tuple[AnnData, AnnData | None]:
    """The alleles and any spike-ins, in the cells that pass the thresholds."""
    if args.spike_counts is None and any(getattr(args, name) is not None for name in _SPIKE_OPTIONS):
        raise InputError("the spike-ins' options need --spike-counts, the table that holds their counts")
    if args.spike_counts is not None and args.spikes is None:
        raise InputError("--spike-counts needs --spikes, the table of each spike-in's input")
    spikes = read_spike_counts(job, args.spike_counts, args) if args.spike_counts else None
    alleles = io.read_alleles(args.allele_a, args.allele_b, total=args.total)
    if args.features:
        io.attach_features(alleles, args.features)
    job.record(*io.allele_files(args.allele_a, args.allele_b), args.features)

    if spikes is not None and not (keep := passing_cells(spikes, args)).all():
        return alleles[~alleles.obs_names.isin(spikes.obs_names[~keep])].copy(), spikes[keep].copy()
    if spikes is None and args.min_gene_counts is not None:
        keep = AlleleCounts.of(alleles).library_sizes() > args.min_gene_counts
        if not keep.any():
            raise InputError("no cell has more allele counts than --min-gene-counts")
        log.info("Left out %d of %d cells for too few allele counts.", (~keep).sum(), len(keep))
        return alleles[keep].copy(), None
    return alleles, spikes


def _tables(
    result: StochasticASE, gene_sets: dict[str, list[str]] | None, path: str
) -> dict[str, pd.DataFrame]:
    """One result's files by name. Gene sets are tested against genes of like expression."""
    tables = {"features": result.features}
    if result.genes is not None:
        tables["genes"] = result.genes
    if isinstance(result.check, SpikeCheck):
        tables["spike_pairs"] = result.check.pairs
    if gene_sets is not None:
        tested = candidates(result.table)
        level = tested["mean_a"] + tested["mean_b"]
        with about(path):
            tables["enrichment"] = enrichment(
                tested.index[tested["called"]], tested.index, gene_sets, expression=level
            )
    return tables


def _summary(result: StochasticASE) -> dict[str, Any]:
    def shares(check: Check) -> dict[str, Any]:
        return {
            "verdict": check.verdict,
            **{f"share_below_{level}": check.share_below(level) for level in LIMITS},
        }

    summary = {
        "question": result.question,
        "null": result.null,
        "cells": result.cells["status"].value_counts().to_dict(),
        "alpha": result.settings["alpha"],
        "features": result.features["status"].value_counts().to_dict(),
        "called": result.features["called"].sum(),
        "imbalanced": result.features["imbalanced"].sum(),
        "balanced_fractions": result.settings["balanced"],
        "redraw_check": result.redrawn and shares(result.redrawn),
    }
    if result.genes is not None:
        summary["genes_called"] = result.genes["called"].sum()
    if isinstance(result.check, SpikeCheck):
        summary["spike_check"] = shares(result.check) | {"pairs": len(result.check.pairs)}
    return summary


def _group_summary(result: GroupASE) -> dict[str, Any]:
    groups = {name: _summary(part) for name, part in result.groups.items()}
    summary = {key: next(iter(groups.values()))[key] for key in ("question", "null", "alpha")}
    if result.differences is not None:
        summary["differences"] = result.differences.filter(like="_differs").sum().to_dict()
    return summary | {"groups": groups, "left_out": result.left_out}
