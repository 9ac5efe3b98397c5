"""``scnoise compare``."""

import logging
from argparse import Namespace
from pathlib import Path

from analysis import io
from analysis.commands.compare_report import compare_report
from analysis.commands.fit import GENE_NAMES
from analysis.commands.job import Job, with_symbols
from analysis.errors import InputError
from analysis.io.results.store import RESULT_FILE
from analysis.kinetics.comparison import compare
from analysis.kinetics.groups import GroupFits

log = logging.getLogger(__name__)

_SUMMARY = ("question", "column", "first", "second", "method", "design", "fdr", "shifts", "between")


def run(job: Job, args: Namespace) -> None:
    """Compare the groups that ``scnoise fit --group-by`` or ``scnoise cluster`` fitted."""
    groups = io.load(args.fits)
    if not isinstance(groups, GroupFits):
        raise InputError(f"{args.fits} holds no groups: it must be the output of scnoise fit --group-by")
    source = Path(args.fits).expanduser()
    job.record(source / RESULT_FILE if source.is_dir() else source)
    symbols = io.load(source / GENE_NAMES) if (source / GENE_NAMES / RESULT_FILE).exists() else None
    with job.running(args) as running:
        result = compare(
            groups,
            among=args.groups,
            trend=args.trend,
            design=args.design,
            contrast=args.contrast,
            procedure=args.procedure,
            fdr=args.fdr,
            **running,
        )
    for name, keys in result.samples.items():
        cells = sum(groups.fits[group][replicate].histograms.n_cells for group, replicate in keys)
        log.info("Read the fits of %s: %s cells in %d sample(s).", name, f"{cells:,}", len(keys))
    for name in ("genes", "tests", "contrasts", "profiles"):
        if (table := getattr(result, name)) is not None:
            job.write_table(with_symbols(table, symbols), f"{name}.csv")
    changes = result.genes["change"][result.genes["status"] == "ok"]
    summary = {name: getattr(result, name) for name in _SUMMARY}
    summary |= {"tested": len(changes), "changes": changes.value_counts().to_dict()}
    job.finish(compare_report(groups, result, symbols), summary, result)
