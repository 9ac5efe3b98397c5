"""The arguments of ``scnoise decompose``."""

import argparse

from analysis.cli.helpers import number
from analysis.cli.spikes import spike_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add them to `parser`."""
    add = parser.add_argument
    add(
        "counts",
        metavar="COUNTS",
        help="a table of genes and any spike-ins x cells, or an .h5ad or .loom file",
    )
    add("--lengths", metavar="FILE", help="for reads: ids and the effective 'length' of genes and spike-ins")
    add("--labels", metavar="FILE", help="a table of cells; only those that it lists are used")
    add(
        "--batch",
        metavar="COLUMN",
        default="auto",
        help="technical batches, or 'none' (default: the column 'batch', if there is one)",
    )
    add("--bootstrap", metavar="N", type=number(int, 0), default=100, help="resamples (default: %(default)s)")
    add("--seed", type=number(int, 0), default=0, help="of the resamples (default: %(default)s)")
    spike_options(parser)
