"""``scnoise cluster``."""

from argparse import Namespace

from analysis import io
from analysis.commands.cluster_report import cluster_report
from analysis.commands.fit import GENE_NAMES
from analysis.commands.fit_inputs import read_inputs
from analysis.commands.job import Job, with_symbols
from analysis.errors import InputError
from analysis.kinetics.clustering import cluster


def run(job: Job, args: Namespace) -> None:
    """Cluster the cells, and fit the clusters for ``scnoise compare``."""
    if not (args.k or args.group_by or args.labels):
        raise InputError("give --k, the number of clusters, or --start with labels")
    with job.running(args) as running:
        inputs = read_inputs(job, args)
        result = cluster(
            inputs.cells,
            k=args.k,
            start=inputs.group_by,
            replicate=inputs.replicate,
            n_genes=args.n_genes,
            rounds=args.rounds,
            rng=args.seed,
            genes=inputs.genes,
            model=args.model,
            noise=args.noise,
            at=args.at,
            size_factors=None if args.no_size_factors else "auto",
            **running,
        )
    if inputs.symbols is not None:
        io.save(inputs.symbols, job.folder.staging / GENE_NAMES)
    job.write_table(result.assignments, "cells.csv")
    job.write_table(result.cells, "groups.csv")
    job.write_table(with_symbols(result.genes, inputs.symbols), "genes.csv")
    summary = {
        "clusters": result.assignments["cluster"].value_counts(sort=False).to_dict(),
        **{name: getattr(result, name) for name in ("stability", "agreement", "rounds", "converged")},
        "informative_genes": len(result.informative),
        "log10_c_u": result.sampling.log10_c_u,
        "log10_lambda_s": result.sampling.log10_lambda_s,
    }
    job.finish(cluster_report(args, inputs, result), summary, result)
