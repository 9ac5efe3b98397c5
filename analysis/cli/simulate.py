"""The arguments of ``scnoise simulate``."""

import argparse

from analysis.cli.helpers import number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add them to `parser`."""
    add = parser.add_argument
    add("--genes", metavar="N", type=number(int, 20), default=200, help="(default: %(default)s)")
    add("--cells", metavar="N", type=number(int, 300), default=2400, help="for fit (default: %(default)s)")
    add("--seed", type=number(int, 0), default=0, help="(default: %(default)s)")
