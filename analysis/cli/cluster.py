"""The arguments of ``scnoise cluster``."""

import argparse
from typing import get_args

from analysis.cli.fit import add_inputs
from analysis.cli.helpers import add_computing, choice, number
from analysis.model_names import ModelName, NoiseName


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add them to `parser`."""
    add_inputs(parser)

    add = parser.add_argument_group("clusters").add_argument
    add("--k", metavar="K", type=number(int, 2), help="the number of clusters")
    add(
        "--start",
        "--group-by",
        metavar="COLUMN",
        dest="group_by",
        help="start from these labels, in place of --k: a column of the cells, or a label table",
    )
    add("--replicate", metavar="COLUMN", help="fit each replicate of each cluster apart, for compare")
    add("--labels", metavar="FILE", help="a table of barcodes that holds those columns")
    add(
        "--n-genes",
        metavar="N",
        type=number(int, 10),
        default=500,
        help="cluster by the N most variable genes (default: %(default)s)",
    )
    add("--rounds", metavar="N", type=number(int, 1), default=30, help="at most (default: %(default)s)")
    add("--seed", type=number(int, 0), default=0, help="of the first guess (default: %(default)s)")

    add = parser.add_argument_group("model").add_argument
    choice(add, "--model", get_args(ModelName), "of transcription")
    choice(add, "--noise", get_args(NoiseName), "the capture model")
    add(
        "--at",
        metavar=("LOG10_C_U", "LOG10_LAMBDA_S"),
        nargs=2,
        type=number(float),
        help="the sampling point (default: estimated)",
    )
    add(
        "--no-size-factors", action="store_true", help="take all cells to be alike in size, as meK-Means does"
    )
    parser.set_defaults(covariate="length", procedure="default")

    add_computing(parser)
