"""The arguments that describe spike-ins."""

import argparse

from analysis.cli.helpers import number


def spike_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("spike-ins").add_argument
    add(
        "--spikes", metavar="TABLE", help="ids and 'molecules', or the vendor's ERCC table; optional for UMIs"
    )
    add("--kind", type=str.lower, choices=("umi", "reads"), required=True, help="what was counted")
    add("--mix", type=int, choices=(1, 2), help="the ERCC mix, if the table has both")
    add(
        "--volume",
        metavar="UL",
        type=number(float, 0),
        help="for concentrations: microlitres of diluted mix per cell",
    )
    add("--dilution", metavar="FOLD", type=number(float, 1), help="for concentrations: 40000 for 1:40,000")
    add = parser.add_argument_group("cells").add_argument
    add("--min-spike-counts", metavar="N", type=number(float, 0), help="keep cells with more spike-in counts")
    add("--min-gene-counts", metavar="N", type=number(float, 0), help="keep cells with more gene counts")
