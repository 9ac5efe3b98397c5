"""The arguments of ``scnoise fit``."""

import argparse
from typing import Any, get_args

from analysis.cli.helpers import add_computing, choice, number
from analysis.model_names import ModelName, NoiseName


def add_inputs(parser: argparse.ArgumentParser) -> None:
    """Add the counts, and the options that say how to read them."""
    parser.add_argument(
        "counts",
        metavar="COUNTS",
        nargs="+",
        help="an .h5ad, .loom, .zarr or Monod .sd file, or the output folder of kb, STARsolo or alevin-fry; "
        "several of them, or a sample sheet that lists them, give each cell the column 'library'",
    )
    add = parser.add_argument_group("input").add_argument
    add("--lengths", metavar="FILE", help="a GTF, GFF3 or table of gene lengths (default: var['length'])")
    add("--compact-genome", action="store_true", help="accept genes as short as transcripts, as in yeast")
    add("--layers", nargs=2, metavar=("UNSPLICED", "SPLICED"), help="their names, if they are unusual")
    places = ("auto", "spliced", "unspliced", "drop")
    choice(add, "--ambiguous", places, "where ambiguous counts go; 'auto' lets the counts decide")
    add(
        "--min-umis",
        metavar="N",
        type=number(int, 0, "knee", "none"),
        default="knee",
        help="keep barcodes with more UMIs than this; 'none' keeps all (default: the knee, if there is one)",
    )
    add(
        "--genes",
        metavar="FILE",
        help="fit these ids or symbols, one a line (default: all with enough counts)",
    )
    add("--max-genes", metavar="N", type=number(int, 1), help="fit a random N of the well-expressed genes")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add all of them to `parser`."""
    add_inputs(parser)

    add = parser.add_argument_group("groups").add_argument
    add("--group-by", metavar="COLUMN", help="fit each group apart: a column of the cells, or a label table")
    add("--replicate", metavar="COLUMN", help="fit each replicate of each group apart")
    add(
        "--bins",
        metavar="N",
        type=number(int, 2),
        help="cut a numeric --group-by, such as pseudotime, into N",
    )
    add("--labels", metavar="FILE", help="a table of barcodes that holds those columns")

    add = parser.add_argument_group("model").add_argument
    choice(
        add,
        "--model",
        (*get_args(ModelName), "all"),
        "'all' fits bursty, then weighs every model for each gene",
    )
    choice(add, "--noise", get_args(NoiseName), "the capture model")
    add(
        "--exponent",
        metavar="A",
        type=number(float, 0, "free"),
        default=1.0,
        help="unspliced capture grows as length^A; 'free' estimates it (default: 1)",
    )
    choice(add, "--covariate", ("length", "poly_a"), "what unspliced capture grows with")
    add(
        "--no-size-factors",
        action="store_true",
        help="take all cells to be alike in size, depth and unspliced share",
    )

    add = parser.add_argument_group("sampling parameters").add_argument
    point: dict[str, Any] = {"nargs": 2, "type": number(float)}
    add("--at", metavar=("LOG10_C_U", "LOG10_LAMBDA_S"), help="fit at this point and scan nothing", **point)
    add(
        "--grid",
        nargs=2,
        metavar="N",
        type=number(int, 1),
        help="points (default: 20 21, on a sample of the genes)",
    )
    add(
        "--limits",
        nargs=4,
        metavar=("U_LOW", "U_HIGH", "S_LOW", "S_HIGH"),
        type=number(float),
        help="log10 ends of the grid (default: the paper's)",
    )
    add("--no-landscape", action="store_true", help="estimate the point without scanning the grid: faster")
    add("--starts", metavar="N", type=number(int, 0), default=0, help="further starts for each fit")

    add_computing(parser)
