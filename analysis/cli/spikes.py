"""The arguments that describe spike-ins."""

import argparse

from analysis.cli.helpers import number


def spike_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("spike-ins").add_argument
    add("--spikes", metavar="TABLE", required=True, help="ids and 'molecules', or the vendor's ERCC table")
    add("--kind", type=str.lower, choices=("umi", "reads"), required=True, help="what was counted")
    add("--mix", type=int, choices=(1, 2), help="for the vendor's table: the ERCC mix")
    add("--volume", metavar="UL", type=number(float, 0), help="... microlitres of diluted mix per cell")
    add("--dilution", metavar="FOLD", type=number(float, 1), help="... 40000 for 1:40,000")
    add = parser.add_argument_group("cells (all are kept by default)").add_argument
    add("--min-spike-counts", metavar="N", type=number(float, 0), help="keep cells with more spike-in counts")
    add("--min-gene-counts", metavar="N", type=number(float, 0), help="keep cells with more gene counts")
