"""The ``scnoise`` command: its arguments. The work, and every slow import, is in `analysis.commands`."""

import argparse
from collections.abc import Sequence

from analysis import __version__
from analysis.cli import ase, cluster, compare, count_alleles, decompose, fit, lengths, simulate
from analysis.cli.helpers import Parser, choice

COMMANDS = {
    "fit": (
        fit.add_arguments,
        "fit burst size, splicing and degradation rates to unspliced and spliced counts",
    ),
    "compare": (compare.add_arguments, "test for changes in burst size and frequency between fitted groups"),
    "cluster": (cluster.add_arguments, "sort cells into clusters that differ in their kinetics"),
    "decompose": (
        decompose.add_arguments,
        "split each gene's variance into technical and biological parts, from spike-ins",
    ),
    "ase": (ase.add_arguments, "test for stochastic allele-specific expression beyond technical noise"),
    "count-alleles": (count_alleles.add_arguments, "count each cell's alleles from BAM files, for ase"),
    "lengths": (lengths.add_arguments, "tabulate gene lengths and poly(A) tracts, for fit --lengths"),
    "simulate": (simulate.add_arguments, "write example inputs, with known truth, for the other commands"),
}


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command."""
    parser = Parser(
        prog="scnoise",
        description="Technical and biological noise in single-cell RNA-seq.",
        epilog="To try it: scnoise simulate --out example",
    )
    parser.add_argument("--version", action="version", version=f"scnoise {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (add_arguments, text) in COMMANDS.items():
        command = commands.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}.")
        command.add_argument(
            "--out", metavar="DIR", required=True, help="a new folder, or this command's own"
        )
        add_arguments(command)
        if name in ("fit", "compare", "decompose", "ase"):
            choice(command.add_argument, "--procedure", ("default", "published"), "'published': as the paper")
        command.add_argument("--quiet", action="store_true", help="print only warnings and errors")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    args = build_parser().parse_args(argv)
    from analysis.commands import execute

    return execute(args)
