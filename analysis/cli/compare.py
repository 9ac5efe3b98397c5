"""The arguments of ``scnoise compare``."""

import argparse

from analysis.cli.helpers import number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add them to `parser`."""
    add = parser.add_argument
    add("fits", metavar="FITS", help="the folder that scnoise fit --group-by wrote")
    add(
        "--groups",
        nargs=2,
        metavar=("FIRST", "SECOND"),
        help="changes are SECOND over FIRST (needed beyond two)",
    )
    add("--fdr", type=number(float, 0), default=0.05, help="false discovery rate (default: %(default)s)")
    add("--jobs", metavar="N", type=number(int, 1), help="cores to use (default: all)")
