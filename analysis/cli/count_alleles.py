"""The arguments of ``scnoise count-alleles``."""

import argparse

from analysis.cli.helpers import choice, number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add them to `parser`."""
    add = parser.add_argument
    add("vcf", metavar="VCF", help="the SNPs that tell the alleles apart")
    add("bams", metavar="BAM", nargs="+", help="BAM, SAM or CRAM: one file for each cell, or use --cell-tag")
    add("--indels", metavar="VCF", help="if they are in a file of their own; SNPs near one are left out")
    add("--gtf", metavar="FILE", help="gives each SNP its gene and effective length, and adds counts by gene")
    add("--introns", action="store_true", help="also count SNPs in introns, as for nuclei")
    add(
        "--samples",
        nargs="+",
        metavar="NAME",
        help="of the VCF: one individual, or two parents (REF is the reference)",
    )
    add("--cell-tag", metavar="TAG", help="the tag that names a read's cell, such as CB")
    add("--umi-tag", metavar="TAG", help="count distinct values of this tag, such as UB, instead of reads")
    add("--barcodes", metavar="FILE", help="keep only these cells, such as Cell Ranger's barcodes.tsv.gz")
    add("--reference", metavar="FASTA", help="the genome that CRAM files were made with")
    add("--read-length", metavar="N", type=number(int, 1), default=100, help="(default: %(default)s)")
    add("--fragment-length", metavar="N", type=number(int, 1), default=300, help="(default: %(default)s)")
    choice(
        add, "--procedure", ("default", "published"), "'published' drops the X chromosome, as the paper did"
    )
