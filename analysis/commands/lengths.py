"""``scnoise lengths``."""

from argparse import Namespace
from pathlib import Path

from analysis import io
from analysis.commands.job import Job
from analysis.commands.report import Report
from analysis.io.genome import gene_table


def run(job: Job, args: Namespace) -> None:
    """Write ``lengths.csv``, which ``scnoise fit --lengths`` reads."""
    if args.fasta:
        genes = gene_table(args.annotation, args.fasta, min_run=args.min_run)
    else:
        genes = io.read_lengths(args.annotation).astype({"length": "Int64"})
    job.record(args.annotation, args.fasta)
    job.write_table(genes, "lengths.csv")
    report = Report(
        f"Gene lengths from {Path(args.annotation).name}",
        f"Wrote {len(genes):,} genes to lengths.csv; the median length is {genes['length'].median():,.0f} "
        "bp.",
        "A gene's length is its genomic span, introns included."
        + f" A poly(A) tract is a run of at least {args.min_run} A on the gene's own strand."
        * bool(args.fasta),
    )
    report.table(genes)
    job.finish(report, {"genes": len(genes)})
