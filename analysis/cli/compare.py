"""The arguments of ``scnoise compare``."""

import argparse

from analysis.cli.helpers import add_computing, number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add them to `parser`."""
    parser.add_argument(
        "fits", metavar="FITS", help="the folder that scnoise fit --group-by or cluster wrote"
    )
    add = parser.add_argument_group("the question (default: any difference among all groups)").add_argument
    add(
        "--groups",
        nargs="+",
        metavar="GROUP",
        help="use only these; of two, changes are the second over the first",
    )
    add(
        "--trend",
        nargs="?",
        const=True,
        default=False,
        metavar="COLUMN",
        help="test for a steady rise or fall: along a numeric column, or else over --groups in their order",
    )
    add("--design", metavar="FORMULA", help="what to allow for in the samples, such as '~ sex + genotype'")
    add(
        "--contrast",
        nargs="+",
        metavar="NAME",
        help="COLUMN to test, or COLUMN TESTED REFERENCE (default: the design's last term)",
    )
    add("--fdr", type=number(float, 0), default=0.05, help="false discovery rate (default: %(default)s)")
    add_computing(parser)
