"""The arguments of ``scnoise ase``."""

import argparse

from analysis.cli.helpers import number
from analysis.cli.spikes import spike_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add them to `parser`."""
    add = parser.add_argument
    add("allele_a", metavar="ALLELE_A", help="a table of SNPs or genes x cells")
    add("allele_b", metavar="ALLELE_B", help="the same for the other allele, in any order")
    add(
        "--spike-counts",
        metavar="FILE",
        required=True,
        help="a table of spike-ins (and genes, if any) x cells",
    )
    add(
        "--features", metavar="FILE", help="each SNP's 'gene' and effective 'length', as count-alleles writes"
    )
    add("--alpha", type=number(float, 0), help="false discovery rate (default: 0.05; published: P < 0.001)")
    add("--jobs", metavar="N", type=number(int, 1), help="cores to use (default: all)")
    add("--gene-sets", metavar="GMT", help="test these sets for enrichment in the called genes")
    spike_options(parser)
