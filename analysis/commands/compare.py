"""``scnoise compare`` and its report."""

import logging
from argparse import Namespace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from analysis import __version__, io
from analysis.commands.fit import GENE_NAMES
from analysis.commands.job import Job, status_counts, with_symbols
from analysis.commands.report import BENJAMINI, GORIN, Report
from analysis.errors import InputError
from analysis.io.results.store import RESULT_FILE
from analysis.kinetics.comparison import Comparison, compare
from analysis.kinetics.groups import GroupFits
from analysis.kinetics.results import Fit

log = logging.getLogger(__name__)

_TESTS = {
    "paired": "a moderated t-test of each parameter, paired by replicate",
    "unpaired": "a moderated t-test of each parameter across replicates",
    "published": "Welch's t-test of each parameter across replicates, as in the paper",
    "likelihood ratio": "a likelihood-ratio test that allows for a difference in depth",
}


def run(job: Job, args: Namespace) -> None:
    """Compare two of the groups that ``scnoise fit --group-by`` fitted."""
    groups = io.load(args.fits)
    if not isinstance(groups, GroupFits):
        raise InputError(f"{args.fits} holds no groups: it must be the output of scnoise fit --group-by")
    source = Path(args.fits).expanduser()
    job.record(source / RESULT_FILE if source.is_dir() else source)
    symbols = io.load(source / GENE_NAMES) if (source / GENE_NAMES / RESULT_FILE).exists() else None
    result = compare(groups, *(args.groups or ()), procedure=args.procedure, fdr=args.fdr, jobs=args.jobs)
    for name in (result.first, result.second):
        cells = sum(fit.histograms.n_cells for fit in groups.fits[name].values())
        log.info("Read the fits of %s: %s cells in %d sample(s).", name, f"{cells:,}", len(groups.fits[name]))
    if result.tests is None:
        log.warning(
            "Without replicates, the test speaks for these two sets of cells, not for further samples."
        )
    else:
        job.write_table(with_symbols(result.tests, symbols), "tests.csv")
    genes = with_symbols(result.genes, symbols)
    job.write_table(genes, "genes.csv")
    tested = genes[genes["status"] == "ok"]
    summary = {
        **{name: getattr(result, name) for name in ("first", "second", "method", "fdr", "shifts")},
        "tested": len(tested),
        "changes": tested["change"].value_counts().to_dict(),
    }
    job.finish(_report(groups, result, genes), summary, result)


def _shown_pair(first: dict[str, Fit], second: dict[str, Fit]) -> tuple[Fit, Fit]:
    """The largest pair of fits, from one replicate if possible, so that depth does not set them apart."""
    pairs = [(fit, second[name]) for name, fit in first.items() if name in second]
    pairs = pairs or list(product(first.values(), second.values()))
    return max(pairs, key=lambda pair: min(fit.histograms.n_cells for fit in pair))


def _counts(ax: Any, fits: dict[str, Fit], gene: str, row: pd.Series) -> None:
    from analysis.plots import common, kinetics, style

    for (name, fit), color in zip(fits.items(), (style.ORANGE, style.TEAL), strict=True):
        kinetics.marginal(ax, fit, gene, "spliced", color, name)
    ax.set_title(common.plain(f"{str(row.get('symbol', gene))[:24]} ({row['change']})"))
    ax.legend()


def _report(groups: GroupFits, result: Comparison, genes: pd.DataFrame) -> Report:
    from analysis.plots import kinetics_comparison as plots

    tested = genes[genes["status"] == "ok"].sort_values("p_value")
    kinds = result.changed["change"].value_counts()
    published = result.method == "published"
    rule = "by the paper's thresholds" if published else f"at a false discovery rate of {100 * result.fdr:g}%"
    report = Report(
        f"{result.second} against {result.first}",
        f"{len(result.changed):,} of {len(tested):,} tested genes changed {rule}"
        + (f" ({', '.join(f'{kind}: {n:,}' for kind, n in kinds.items())})." if len(kinds) else "."),
        f"Burst parameters (Gorin & Pachter 2023) were fitted to each group of {groups.group_by} at one "
        f"shared sampling point with scnoise {__version__}. {result.second} was compared with {result.first} "
        f"by {_TESTS[result.method]}. Changes were called "
        f"{rule}{'' if published else ' (Benjamini & Hochberg 1995)'}. A change in burst frequency is "
        "inferred on the assumption that splicing and degradation rates are the same in both groups.",
        [GORIN] if published else [GORIN, BENJAMINI],
    )
    report.table(status_counts(genes["status"], "genes"))
    if tested.empty:
        return report
    report.heading("Changes")
    size, frequency = tested["log2_fold_size"], tested["log2_fold_frequency"]
    report.figure(
        [
            *(partial(plots.volcano, comparison=result, parameter=name) for name in ("size", "frequency")),
            partial(plots.size_against_frequency, size=size, frequency=frequency),
        ],
        f"Log₂ fold changes, {result.second} over {result.first}; called genes are circled. Genes on the "
        "diagonal of the last panel keep their mean. Errors in size and frequency also lie along it.",
    )
    names = (result.first, result.second)
    first, second = _shown_pair(*(groups.fits[name] for name in names))
    report.figure(
        [
            partial(plots.agreement, first=first, second=second, parameter=p, names=names)
            for p in first.parameters
        ],
        "Estimates in the two groups (one replicate of each, the same if they share one). Most genes should "
        "lie near the line.",
    )
    report.figure(
        [
            partial(_counts, fits=dict(zip(names, (first, second), strict=True)), gene=gene, row=row)
            for gene, row in genes.loc[result.changed.index[:3]].iterrows()
        ],
        "The spliced counts of the most significant genes, with the fitted distributions.",
    )
    report.heading("Results")
    report.table(tested.drop(columns="status"), "The tested genes; genes.csv lists every gene.")
    return report
