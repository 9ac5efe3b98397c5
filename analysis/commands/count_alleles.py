"""``scnoise count-alleles``: from alignments to the tables of ``scnoise ase``."""

from argparse import Namespace

from analysis.ase.ratios import LAYERS
from analysis.commands.job import Job, status_counts
from analysis.commands.report import KIM, Report
from analysis.io.alignments import count_alleles
from analysis.io.genomics.allele_files import write_alleles
from analysis.io.variants import read_snps
from analysis.procedure import is_published


def run(job: Job, args: Namespace) -> None:
    """Write ``alleles.h5ad``, a table of SNPs x cells for each allele, and ``snps.csv``."""
    snps = read_snps(
        [args.vcf, args.indels] if args.indels else args.vcf,
        gtf=args.gtf,
        read_length=args.read_length,
        fragment_length=args.fragment_length,
        samples=args.samples,
        introns=args.introns,
        procedure=args.procedure,
    )
    tags = {"cell_tag": args.cell_tag, "umi_tag": args.umi_tag}
    alleles = count_alleles(args.bams, snps, **tags, barcodes=args.barcodes, reference=args.reference)
    job.record(args.vcf, args.indels, args.gtf, args.barcodes, *args.bams)
    by_gene = bool(args.gtf) and not is_published(args.procedure)
    tested = write_alleles(alleles, snps, job.folder.staging, by_gene=by_gene, as_text=not args.barcodes)
    totals = {name: int(alleles.layers[name].sum()) for name in LAYERS}
    a, b = (tested.layers[name].sum() for name in LAYERS)
    report = Report(
        "Allele counts",
        f"Counted {a:,} {'UMIs' if args.umi_tag else 'reads'} of allele A and {b:,} of allele B, at "
        f"{alleles.n_vars:,} SNPs{f' of {tested.n_vars:,} genes' * by_gene} in {alleles.n_obs:,} cells.",
        "SNPs were filtered, and their effective lengths computed, following Kim et al. (2015).",
        [KIM],
    )
    report.table(status_counts(snps["status"], "SNPs"), "snps.csv gives each SNP's status.")
    job.finish(report, {"cells": alleles.n_obs, "snps": snps["status"].value_counts().to_dict(), **totals})
