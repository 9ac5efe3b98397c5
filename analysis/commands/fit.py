"""``scnoise fit``."""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from analysis import io
from analysis.commands.fit_inputs import read_inputs
from analysis.commands.fit_report import fit_report
from analysis.commands.job import Job, with_symbols
from analysis.errors import InputError
from analysis.kinetics.choice import choose_model
from analysis.kinetics.fitting import fit
from analysis.kinetics.groups import GroupFits, fit_groups
from analysis.kinetics.results import Fit

GENE_NAMES = "names"  # the subfolder that keeps the genes' symbols for `scnoise compare`


def run(job: Job, args: Namespace) -> None:
    """Fit one population, or each group at a shared sampling point."""
    _check(args)
    with job.running(args) as running:
        inputs = read_inputs(job, args)
        options = {"genes": inputs.genes, **running, **_options(args)}
        result: Fit | GroupFits
        if inputs.group_by:
            options |= {"group_by": inputs.group_by, "replicate": inputs.replicate, "bins": args.bins}
            result = fit_groups(inputs.cells, **options)
            fits = {(g, r): one for g, replicates in result.fits.items() for r, one in replicates.items()}
            whole = result.pooled
            job.write_table(result.cells, "groups.csv")
        else:
            result = whole = fit(inputs.cells, **options)
            fits = {("all", "all"): whole}
        models = _choose_models(job, fits, running) if args.model == "all" else None
    if models is not None:
        models = with_symbols(
            models if inputs.group_by else models.drop(columns=["group", "replicate"]), inputs.symbols
        )
        job.write_table(models, "models.csv")
    if inputs.symbols is not None:
        io.save(inputs.symbols, job.folder.staging / GENE_NAMES)

    genes = with_symbols(result.genes, inputs.symbols)
    job.write_table(genes, "genes.csv")
    job.write_table(_landscape(whole, result), "landscape.csv")
    sampling, settings = result.sampling, next(iter(fits.values())).settings
    scan = None if whole is None else whole.scan
    summary = {
        "log10_c_u": sampling.log10_c_u,
        "log10_lambda_s": sampling.log10_lambda_s,
        "exponent": sampling.exponent,
        "sampling_status": sampling.status,
        "sampling_covariance": sampling.covariance,
        "landscape_genes": None if scan is None else scan.votes.sum(),
        "landscape_is_sample": scan is not None and scan.sampled,
        "size_factors": settings.size_factors,
        "unspliced_share": settings.unspliced_share,
        "barcodes": len(inputs.totals),
        "min_umis": inputs.threshold,
        "cells": sum(one.histograms.n_cells for one in fits.values()),
        "genes": genes["status"].value_counts().to_dict(),
    }
    job.finish(fit_report(args, inputs, result, genes, models), summary, result)


def _check(args: Namespace) -> None:
    """Refuse options that another would silently override."""
    if (args.replicate or args.bins) and not (args.group_by or args.labels):
        raise InputError(f"{'--replicate' if args.replicate else '--bins'} needs --group-by")
    if args.genes and args.max_genes:
        raise InputError("give --genes or --max-genes, not both")
    if args.noise != "length" and (args.exponent != 1 or args.covariate != "length"):
        raise InputError("--exponent and --covariate belong to --noise length")
    if args.at and args.noise == "none":
        raise InputError("--noise none has no sampling parameters, so --at does not apply")


def _options(args: Namespace) -> dict[str, Any]:
    return {
        "model": "bursty" if args.model == "all" else args.model,
        "noise": args.noise,
        "procedure": args.procedure,
        "at": tuple(args.at) if args.at else None,
        "grid": tuple(args.grid) if args.grid else None,
        "limits": (tuple(args.limits[:2]), tuple(args.limits[2:])) if args.limits else None,
        "landscape": not args.no_landscape,
        "exponent": None if args.exponent == "free" else args.exponent,
        "covariate": args.covariate,
        "size_factors": None if args.no_size_factors else "auto",
        "starts": args.starts,
    }


def _choose_models(job: Job, fits: dict[tuple[str, str], Fit], running: dict[str, Any]) -> pd.DataFrame:
    choices = {key: choose_model(one, **running) for key, one in fits.items()}
    io.save(choices.get(("all", "all"), choices), job.folder.staging / "models")
    tables = {key: choice.genes for key, choice in choices.items()}
    return pd.concat(tables, names=["group", "replicate"]).reset_index(["group", "replicate"])


def _landscape(whole: Fit | None, result: Fit | GroupFits) -> pd.DataFrame:
    """The scanned grid or, without a scan, the one point that was fitted."""
    if whole is not None and whole.landscape is not None:
        return whole.landscape
    total = np.nansum((whole or result).genes["kld"])
    return pd.DataFrame([(*result.sampling.point, total)], columns=["log10_c_u", "log10_lambda_s", "kld"])
