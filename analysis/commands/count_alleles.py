"""``scnoise count-alleles``: from alignments to the tables of ``scnoise ase``."""

from argparse import Namespace

import numpy as np
from anndata import AnnData

from analysis.ase.counts import LAYERS
from analysis.commands.job import Job
from analysis.commands.report import KIM, Report
from analysis.io.alignments import count_alleles
from analysis.io.genomics.allele_files import write_alleles
from analysis.io.variants import read_snps
from analysis.procedure import is_published

STATUSES = {
    "ok": "counted",
    "not PASS": "the site, or a chosen sample's genotype, failed the VCF's own filter",
    "too many SNPs nearby": "four or more others lie within a read length, which hinders alignment",
    "indel nearby": "an insertion or deletion lies within a read length",
    "on X": "dropped by the published procedure, whose cells were male",
    "more than two alleles": "the VCF gives several alternatives at this site",
    "not in an exon": "--introns would count it if it lies within a gene",
    "not in a gene": "it lies between genes",
    "in several genes": "its reads cannot be given to one gene",
}
#: Allele A's share of the median well-counted feature should be this close to one half.
BALANCED, WELL_COUNTED = 0.03, 50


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
    _check_balance(report, tested)
    report.heading("Next")
    report.text(
        f"scnoise ase alleles.h5ad --kind {'umi' if args.umi_tag else 'reads'} --out tested", code=True
    )
    report.heading("SNPs")
    report.statuses(snps["status"], STATUSES, "SNPs")
    job.finish(report, {"cells": alleles.n_obs, "snps": snps["status"].value_counts().to_dict(), **totals})


def _check_balance(report: Report, alleles: AnnData) -> None:
    """Most genes use both alleles equally, so a median far from one half points to a technical fault."""
    a, b = (np.asarray(alleles.layers[name].sum(axis=0)).ravel() for name in LAYERS)
    enough = a + b >= WELL_COUNTED
    if np.sum(enough) < WELL_COUNTED:
        return
    share = np.median(a[enough] / (a + b)[enough])
    text = f"Allele A has {share:.1%} of the counts in the median of {np.sum(enough):,} well-counted rows."
    if abs(share - 0.5) <= BALANCED:
        report.check("passed", "Balance of the alleles", text)
    else:
        advice = (
            "One half is expected. Reads may align better to the reference's allele, or the VCF may not "
            "describe these cells; either would pass for a fixed imbalance."
        )
        report.check("caution", "Balance of the alleles", f"{text} {advice}")
