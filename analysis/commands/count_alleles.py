"""``scnoise count-alleles``: from alignments to the tables of ``scnoise ase``."""

from argparse import Namespace

from anndata import AnnData

from analysis.commands.job import Job, status_counts
from analysis.commands.report import KIM, Report
from analysis.io.alignments import count_alleles
from analysis.io.variants import read_snps

MAX_CSV_VALUES = 50_000_000  # SNPs x cells; larger tables are written as sparse .h5ad files


def run(job: Job, args: Namespace) -> None:
    """Write ``allele_a.csv``, ``allele_b.csv`` and ``snps.csv``."""
    snps = read_snps(
        [args.vcf, args.indels] if args.indels else args.vcf,
        gtf=args.gtf,
        read_length=args.read_length,
        fragment_length=args.fragment_length,
        samples=args.samples,
    )
    alleles = count_alleles(args.bams, snps, cell_tag=args.cell_tag, umi_tag=args.umi_tag)
    job.record(args.vcf, args.indels, args.gtf, *args.bams)
    for name in ("allele_a", "allele_b"):
        if alleles.n_obs * alleles.n_vars <= MAX_CSV_VALUES:
            job.write_table(alleles.to_df(name).T.rename_axis("snp"), f"{name}.csv")
        else:
            counts = AnnData(alleles.layers[name], obs=alleles.obs, var=alleles.var[[]])
            counts.write_h5ad(job.folder.staging / f"{name}.h5ad")
    job.write_table(snps.rename_axis("snp"), "snps.csv")
    totals = {name: int(layer.sum()) for name, layer in alleles.layers.items() if name}
    report = Report(
        "Allele counts",
        f"Counted {totals['allele_a']:,} {'UMIs' if args.umi_tag else 'reads'} of allele A and "
        f"{totals['allele_b']:,} of allele B, at {alleles.n_vars:,} SNPs in {alleles.n_obs:,} cells.",
        "SNPs were filtered, and their effective lengths computed, following Kim et al. (2015).",
        [KIM],
    )
    report.table(status_counts(snps["status"], "SNPs"), "snps.csv gives each SNP's status.")
    job.finish(report, {"cells": alleles.n_obs, "snps": snps["status"].value_counts().to_dict(), **totals})
