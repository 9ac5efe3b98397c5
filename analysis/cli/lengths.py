"""The arguments of ``scnoise lengths``."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add them to `parser`."""
    add = parser.add_argument
    add("annotation", metavar="GTF", help="a GTF or GFF3 file")
    add("--fasta", metavar="FILE", help="the genome; adds the number of poly(A) tracts in each gene")
    add("--min-run", metavar="N", type=int, default=5, help="the shortest tract (default: %(default)s)")
