"""The ``scnoise`` command: its arguments. The work, and every slow import, is in `analysis.commands`."""

import argparse
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

from analysis import __version__

MODELS = ("bursty", "constitutive", "extrinsic", "delay", "delayed_splicing", "cir")


def _number(kind: type, low: float = -math.inf, *words: str) -> Callable[[str], Any]:
    """A parser of finite numbers of at least `low`, and of `words`."""

    def parse(text: str) -> Any:
        if text.lower() in words:
            return text.lower()
        try:
            if math.isfinite(value := kind(text)) and value >= low:
                return value
        except (ValueError, OverflowError):
            pass
        wanted = ("a whole number" if kind is int else "a number") + f" of at least {low}" * (low > -math.inf)
        raise argparse.ArgumentTypeError(f"expected {' or '.join((wanted, *words))}, not {text!r}")

    return parse


def _choice(add: Callable[..., Any], flag: str, choices: Sequence[str], text: str) -> None:
    """An option whose default is its first choice."""
    add(flag, type=str.lower, choices=choices, default=choices[0], help=f"{text} (default: %(default)s)")


def _fit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "counts",
        metavar="COUNTS",
        help="an .h5ad, .loom, .zarr or Monod .sd file, or the output folder of kb, STARsolo or alevin-fry",
    )
    add = parser.add_argument_group("input").add_argument
    add("--lengths", metavar="FILE", help="a GTF, GFF3 or table of gene lengths (default: var['length'])")
    add("--compact-genome", action="store_true", help="accept genes as short as transcripts, as in yeast")
    _choice(
        add, "--ambiguous", ("spliced", "unspliced", "drop"), "where ambiguous counts go; nuclei: unspliced"
    )
    add(
        "--min-umis",
        metavar="N",
        type=_number(int, 0, "knee", "none"),
        default="knee",
        help="keep barcodes with more UMIs than this; 'none' keeps all (default: the knee, if there is one)",
    )
    add(
        "--genes", metavar="FILE", help="fit these ids or symbols, one a line (default: those well expressed)"
    )
    add("--max-genes", metavar="N", type=_number(int, 1), help="fit a random N of the well-expressed genes")

    add = parser.add_argument_group("groups").add_argument
    add("--group-by", metavar="COLUMN", help="fit each group apart: a column of the cells, or a label table")
    add("--replicate", metavar="COLUMN", help="fit each replicate of each group apart")
    add("--labels", metavar="FILE", help="a table of barcodes that holds those columns")

    add = parser.add_argument_group("model").add_argument
    _choice(add, "--model", (*MODELS, "all"), "'all' fits bursty, then weighs every model for each gene")
    _choice(add, "--noise", ("length", "poisson", "bernoulli", "none"), "the capture model")
    add(
        "--exponent",
        metavar="A",
        type=_number(float, 0, "free"),
        default=1.0,
        help="unspliced capture grows as length^A; 'free' estimates it (default: 1)",
    )
    _choice(add, "--covariate", ("length", "poly_a"), "what unspliced capture grows with")
    add("--no-size-factors", action="store_true", help="take all cells to be of one size and depth")

    add = parser.add_argument_group("sampling parameters").add_argument
    point: dict[str, Any] = {"nargs": 2, "type": _number(float)}
    add("--at", metavar=("LOG10_C_U", "LOG10_LAMBDA_S"), help="fit at this point and scan nothing", **point)
    add(
        "--grid", nargs=2, metavar="N", type=_number(int, 1), default=(20, 21), help="points (default: 20 21)"
    )
    add(
        "--limits",
        nargs=4,
        metavar=("U_LOW", "U_HIGH", "S_LOW", "S_HIGH"),
        type=_number(float),
        help="log10 ends of the grid (default: the paper's)",
    )
    add("--no-landscape", action="store_true", help="estimate the point without scanning the grid: faster")
    add("--starts", metavar="N", type=_number(int, 0), default=0, help="further starts for each fit")

    add = parser.add_argument_group("computing").add_argument
    add("--jobs", metavar="N", type=_number(int, 1), help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler (needs the 'cluster' extra)")


def _compare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("fits", metavar="FITS", help="the folder that scnoise fit --group-by wrote")
    add(
        "--groups",
        nargs=2,
        metavar=("FIRST", "SECOND"),
        help="changes are SECOND over FIRST (needed beyond two)",
    )
    add("--fdr", type=_number(float, 0), default=0.05, help="false discovery rate (default: %(default)s)")
    add("--jobs", metavar="N", type=_number(int, 1), help="cores to use (default: all)")


def _spike_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("spike-ins").add_argument
    add("--spikes", metavar="TABLE", required=True, help="ids and 'molecules', or the vendor's ERCC table")
    add("--kind", type=str.lower, choices=("umi", "reads"), required=True, help="what was counted")
    add("--mix", type=int, choices=(1, 2), help="for the vendor's table: the ERCC mix")
    add("--volume", metavar="UL", type=_number(float, 0), help="... microlitres of diluted mix per cell")
    add("--dilution", metavar="FOLD", type=_number(float, 1), help="... 40000 for 1:40,000")
    add = parser.add_argument_group("cells (all are kept by default)").add_argument
    add(
        "--min-spike-counts", metavar="N", type=_number(float, 0), help="keep cells with more spike-in counts"
    )
    add("--min-gene-counts", metavar="N", type=_number(float, 0), help="keep cells with more gene counts")


def _decompose(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("counts", metavar="COUNTS", help="a table of genes and spike-ins x cells, or an .h5ad or .loom file")
    add("--lengths", metavar="FILE", help="for reads: ids and the effective 'length' of genes and spike-ins")
    add("--labels", metavar="FILE", help="a table of cells; only those that it lists are used")
    add(
        "--batch",
        metavar="COLUMN",
        default="auto",
        help="technical batches (default: 'batch', if there is one)",
    )
    add(
        "--bootstrap", metavar="N", type=_number(int, 0), default=100, help="resamples (default: %(default)s)"
    )
    add("--seed", type=_number(int, 0), default=0, help="of the resamples (default: %(default)s)")
    _spike_options(parser)


def _ase(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("allele_a", metavar="ALLELE_A", help="a table of SNPs or genes x cells")
    add("allele_b", metavar="ALLELE_B", help="the same for the other allele, in any order")
    add(
        "--spike-counts",
        metavar="FILE",
        required=True,
        help="a table of spike-ins (and genes, if any) x cells",
    )
    add(
        "--features", metavar="FILE", help="each SNP's 'gene' and effective 'length', as count-alleles writes"
    )
    add("--alpha", type=_number(float, 0), help="false discovery rate (default: 0.05; published: P < 0.001)")
    add("--jobs", metavar="N", type=_number(int, 1), help="cores to use (default: all)")
    add("--gene-sets", metavar="GMT", help="test these sets for enrichment in the called genes")
    _spike_options(parser)


def _count_alleles(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("vcf", metavar="VCF", help="the SNPs that tell the alleles apart")
    add("bams", metavar="BAM", nargs="+", help="one file for each cell, or use --cell-tag")
    add("--indels", metavar="VCF", help="if they are in a file of their own; SNPs near one are left out")
    add("--gtf", metavar="FILE", help="gives each SNP its gene and effective length")
    add(
        "--samples",
        nargs="+",
        metavar="NAME",
        help="of the VCF: one individual, or two parents (REF is the reference)",
    )
    add("--cell-tag", metavar="TAG", help="the tag that names a read's cell, such as CB")
    add("--umi-tag", metavar="TAG", help="count distinct values of this tag, such as UB, instead of reads")
    add("--read-length", metavar="N", type=_number(int, 1), default=100, help="(default: %(default)s)")
    add("--fragment-length", metavar="N", type=_number(int, 1), default=300, help="(default: %(default)s)")


def _lengths(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("annotation", metavar="GTF", help="a GTF or GFF3 file")
    add("--fasta", metavar="FILE", help="the genome; adds the number of poly(A) tracts in each gene")
    add("--min-run", metavar="N", type=int, default=5, help="the shortest tract (default: %(default)s)")


def _simulate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--genes", metavar="N", type=_number(int, 20), default=200, help="(default: %(default)s)")
    add("--cells", metavar="N", type=_number(int, 300), default=2400, help="for fit (default: %(default)s)")
    add("--seed", type=_number(int, 0), default=0, help="(default: %(default)s)")


COMMANDS = {
    "fit": (_fit, "fit burst size, splicing and degradation rates to unspliced and spliced counts"),
    "compare": (_compare, "test for changes in burst size and frequency between fitted groups"),
    "decompose": (
        _decompose,
        "split each gene's variance into technical and biological parts, from spike-ins",
    ),
    "ase": (_ase, "test for stochastic allele-specific expression beyond technical noise"),
    "count-alleles": (_count_alleles, "count each cell's alleles from BAM files, for ase"),
    "lengths": (_lengths, "tabulate gene lengths and poly(A) tracts, for fit --lengths"),
    "simulate": (_simulate, "write example inputs, with known truth, for the other commands"),
}


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command."""
    parser = argparse.ArgumentParser(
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
            _choice(
                command.add_argument, "--procedure", ("default", "published"), "'published': as the paper"
            )
        command.add_argument("--quiet", action="store_true", help="print only warnings and errors")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    args = build_parser().parse_args(argv)
    from analysis.commands import execute

    return execute(args)


if __name__ == "__main__":
    sys.exit(main())
