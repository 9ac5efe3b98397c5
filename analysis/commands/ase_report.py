"""The report of ``scnoise ase``, for all cells together or for groups."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from analysis import plots
from analysis.ase import GroupASE, SpikeCheck, StochasticASE
from analysis.ase.calls import candidates
from analysis.ase.results import YARDSTICKS
from analysis.commands import ase_wording as wording
from analysis.commands.ase_checks import add_checks
from analysis.commands.report import BENJAMINI, KIM, GeneBars, Panel, Report

TITLE = "Stochastic allele-specific expression"
#: Only this many groups, the largest, get figures and charts of their own.
MAX_GROUPS_DRAWN = 8


def single_report(result: StochasticASE, enriched: pd.DataFrame | None, symbols: pd.Series | None) -> Report:
    """The report of one population of cells."""
    table, tested = result.table, _ranked(result.table)
    finding = (
        f"In {tested['called'].sum():,} of {len(tested):,} tested {_rows(result)}, the allelic balance "
        f"varies between cells more than {YARDSTICKS[result.null]}, {wording.rule(result)}. "
        f"{table['imbalanced'].sum():,} have a fixed imbalance."
    )
    if any(check.verdict == "too liberal" for check in result.checks):
        finding += " The test is too liberal on these data, so these calls cannot be trusted."
    report = Report(TITLE, finding, wording.methods(result, _cells(result)), [KIM, BENJAMINI], symbols)
    add_checks(report, {"": result})

    report.heading("Look up a gene")
    rows, by = table, None
    if result.genes is not None:
        snps = result.features.dropna(subset="gene").reset_index(names="row").set_index("gene")
        rows, by = pd.concat([table.assign(row="pooled"), snps[snps.index.isin(table.index)]]), "row"
    _add_lookup(report, rows, by, tested, {"": result})

    report.heading("Results")
    first = "ratio_by_expression" if result.settings["procedure"] == "published" else "rho_by_expression"
    report.figure(
        {name: partial(getattr(plots, name), result=result) for name in (first, "imbalance", "noise_split")},
        "First, how much each gene's allelic balance varies between cells. Then allele A's share in the "
        "average cell. Last, each gene's noise, split into what its alleles share and what they do not.",
    )
    strongest = tested.index[tested["status"] == "ok"][:3]
    report.figure(
        {
            f"top_{rank}": partial(plots.allele_shares, result=result, gene=gene, symbols=symbols)
            for rank, gene in enumerate(strongest, 1)
        },
        "The strongest evidence. A stochastic gene has more cells at the two ends than the null expects.",
    )
    source = "features.csv" if result.genes is None else "genes.csv"
    report.table(
        tested,
        f"The strongest first; {source} has more columns.",
        columns=wording.COLUMNS,
        called=tested["called"],
    )
    _add_enrichment(report, enriched)
    report.heading("Bursts and noise")
    report.table(tested, "What each gene's noise is made of.", columns=wording.NOISE_COLUMNS)

    report.heading("Diagnostics")
    panels: dict[str, Panel] = {
        f"check_{'spike_ins' if isinstance(check, SpikeCheck) else 'redrawn'}": partial(
            plots.calibration, check=check
        )
        for check in result.checks
    }
    report.figure(
        panels | {"p_values": partial(plots.allelic_p_values, result=result)},
        "Where there is nothing to find, p-values should not rise above the diagonal. Last, the real "
        "p-values: stochastic genes make a peak at the left.",
    )
    report.statuses(table["status"], wording.STATUSES, _rows(result))
    report.statuses(result.cells["status"], wording.CELL_STATUSES, "cells")
    return report


def group_report(result: GroupASE, enriched: pd.DataFrame | None, symbols: pd.Series | None) -> Report:
    """The report of the tests within and between groups."""
    groups, differences, replicate = result.groups, result.differences, result.settings["replicate"]
    any_group, table = next(iter(groups.values())), result.table
    tested, source = _ranked(table), "features.csv" if any_group.genes is None else "genes.csv"
    finding = (
        f"In {tested.index[tested['called']].nunique():,} of {tested.index.nunique():,} tested "
        f"{_rows(any_group)}, the allelic balance varies more than {YARDSTICKS[any_group.null]} within "
        f"at least one of {len(groups)} groups, {wording.rule(any_group)} in each."
    )
    methods = wording.methods(any_group, sum(map(_cells, groups.values()))) + " Each group was tested apart."
    if differences is not None:
        finding += (
            f" Between groups, {differences['fraction_differs'].sum():,} differ in allelic fraction and "
            f"{differences['rho_differs'].sum():,} in how much it varies (ρ)."
        )
        test = f"a moderated F test with {replicate} as the replicate" if replicate else "Cochran's test"
        methods += f" Groups were compared by {test}, allowing for the difference of the typical gene."
    if failed := [
        name for name, part in groups.items() if any(c.verdict == "too liberal" for c in part.checks)
    ]:
        finding += f" The test failed its check in {', '.join(failed)}, where its calls cannot be trusted."
    report = Report(TITLE, finding, methods, [KIM, BENJAMINI], symbols)
    add_checks(report, groups)
    if differences is not None and replicate:
        samples = result.settings["samples"]
        report.check(
            "passed", "Replicates", f"Differences are judged against the scatter of {samples} samples."
        )
    elif differences is not None:
        text = "There are none, so a difference holds for these cells and may not recur in another animal."
        report.check("caution", "Replicates", f"{text} Name them with --replicate.")

    drawn = dict(sorted(groups.items(), key=lambda item: -_cells(item[1]))[:MAX_GROUPS_DRAWN])
    drawn = {name: part for name, part in groups.items() if name in drawn}
    report.heading("Look up a gene")
    _add_lookup(report, table, "group", tested, drawn)

    report.heading("Within groups")
    totals = table.groupby("group", sort=False).agg(
        stochastic=("called", "sum"), imbalanced=("imbalanced", "sum")
    )
    totals.insert(0, "tested", [len(candidates(part.table)) for part in groups.values()])
    totals.insert(0, "cells", [_cells(part) for part in groups.values()])
    report.table(totals, f"The number of cells, and of {_rows(any_group)} tested and called.")
    report.figure(
        {
            f"rho_group_{number}": partial(plots.rho_by_expression, result=part, title=name)
            for number, (name, part) in enumerate(drawn.items(), 1)
        },
        "ρ says how much a gene's allelic balance varies between cells. The line is what the null expects "
        "at each level of expression.",
    )
    columns = {"group": "the cells that were tested"} | wording.COLUMNS
    report.table(
        tested, f"The strongest first; {source} has more columns.", columns=columns, called=tested["called"]
    )
    _add_enrichment(report, enriched)
    if differences is not None:
        _add_differences(report, result, differences)
    report.heading("Diagnostics")
    report.statuses(table["status"], wording.STATUSES, "tests")
    return report


def _add_differences(report: Report, result: GroupASE, differences: pd.DataFrame) -> None:
    report.heading("Between groups")
    report.figure(
        {
            f"{effect}_differences": partial(plots.allelic_differences, result=result, effect=effect)
            for effect in wording.EFFECTS
        },
        "The range of each gene's estimate over the groups, against the evidence that they differ.",
    )
    for effect, name in wording.EFFECTS.items():
        tested = differences.dropna(subset=f"{effect}_p_value").sort_values(f"{effect}_p_value")
        report.table(
            tested,
            f"Differences in {name}, as in differences.csv.",
            columns=wording.difference_columns(effect),
            called=tested[f"{effect}_differs"],
        )


def _add_lookup(
    report: Report,
    rows: pd.DataFrame,
    by: str | None,
    tested: pd.DataFrame,
    groups: Mapping[str, StochasticASE],
) -> None:
    charts = []
    for name, result in groups.items():
        assert result.shares is not None
        observed, expected = result.shares.swapaxes(0, 1)
        title = f"{name}: against the null" if name else "Cells with two or more counts, against the null"
        known = None if np.isnan(expected).all() else expected
        charts.append(
            GeneBars(
                title,
                "Allele A's share of a cell",
                result.table.index,
                observed,
                known,
                1 / observed.shape[1],
            )
        )
    first = tested.index[0] if len(tested) else None
    report.lookup(rows, columns=wording.COLUMNS, statuses=wording.STATUSES, by=by, first=first, charts=charts)


def _add_enrichment(report: Report, enriched: pd.DataFrame | None) -> None:
    if enriched is not None:
        report.table(
            enriched,
            "Gene sets among the called genes, as in enrichment.csv.",
            columns=wording.ENRICHMENT_COLUMNS,
            called=enriched["q_value"] < 0.05,
        )


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    """The tested rows, the strongest first."""
    return candidates(table).sort_values("z_score", ascending=False, kind="stable")


def _rows(result: StochasticASE) -> str:
    return "genes or SNPs" if result.genes is None else "genes"


def _cells(result: StochasticASE) -> int:
    return int((result.cells["status"] != "no counts").sum())
