"""The arguments of ``scnoise ase``."""

import argparse

from analysis.cli.helpers import number
from analysis.cli.spikes import spike_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add them to `parser`."""
    add = parser.add_argument
    add(
        "allele_a",
        metavar="ALLELE_A",
        help="a table of SNPs or genes x cells; or both alleles, as an .h5ad file or a cellsnp-lite folder",
    )
    add("allele_b", metavar="ALLELE_B", nargs="?", help="the same for the other allele, in any order")
    add("--total", action="store_true", help="ALLELE_B holds both alleles together")
    add(
        "--features", metavar="FILE", help="each SNP's 'gene' and effective 'length', as count-alleles writes"
    )
    add(
        "--null",
        type=str.lower,
        choices=("expression", "binomial", "spike-ins"),
        help="what a gene must vary more than (default: spike-ins if given, else genes of like expression)",
    )
    add("--spike-counts", metavar="FILE", help="a table of spike-ins (and genes, if any) x cells")
    add("--alpha", type=number(float, 0), help="false discovery rate (default: 0.05; published: P < 0.001)")
    add(
        "--expected-fraction",
        metavar="SHARE",
        type=number(float, 0),
        help="allele A's share of a balanced gene (default: anything from 0.5 to the median gene's)",
    )
    add("--jobs", metavar="N", type=number(int, 1), help="cores to use (default: all)")
    add("--gene-sets", metavar="GMT", help="test these sets for enrichment in the called genes")

    add = parser.add_argument_group("groups").add_argument
    add("--group-by", metavar="COLUMN", help="test within and between groups: a column, or a label table")
    add("--replicate", metavar="COLUMN", help="judge differences against the scatter of these replicates")
    add("--labels", metavar="FILE", help="a table of barcodes that holds those columns")
    spike_options(parser)
