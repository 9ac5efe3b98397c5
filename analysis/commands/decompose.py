"""``scnoise decompose``."""

import logging
from argparse import Namespace
from pathlib import Path

from analysis import io
from analysis.commands.decompose_report import PARAMETERS, decompose_report
from analysis.commands.job import Job, with_symbols
from analysis.commands.spike_inputs import passing_cells, read_spike_counts
from analysis.errors import InputError
from analysis.io.files import about
from analysis.io.text.labels import label_column
from analysis.noise import decompose

log = logging.getLogger(__name__)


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
    if not keep.all():
        adata = adata[keep].copy()
    batch = None if args.batch.lower() == "none" else args.batch
    if batch not in (None, "auto"):
        batch = label_column(adata, args.batch)
    with about(args.counts):
        result = decompose(
            adata,
            kind=args.kind,
            batch=batch,
            procedure=args.procedure,
            bootstrap=args.bootstrap,
            rng=args.seed,
        )
    job.write_table(with_symbols(result.genes, adata.var.get("symbol")), "genes.csv")
    job.write_table(result.spikes.rename_axis("spike"), "spikes.csv")
    job.write_table(result.cells.rename_axis("cell"), "cells.csv")
    summary = {
        **{name: getattr(result.noise, name) for name in PARAMETERS},
        "estimator": result.estimator,
        "check": result.check.verdict,
        "shared": result.shared,
        "batch_eta": None if result.batches is None else result.batches["eta"].to_dict(),
        "cells": result.cells["status"].value_counts().to_dict(),
        "genes": result.genes["status"].value_counts().to_dict(),
        "notes": result.notes,
    }
    job.finish(decompose_report(adata, result, Path(args.counts).name), summary, result)
