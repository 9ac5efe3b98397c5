"""The report of ``scnoise compare``."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.commands.compare_verdict import add_checks, finding, methods, title
from analysis.commands.fit_lookup import NATURAL_COLUMNS, count_charts, natural_table
from analysis.commands.report import BENJAMINI, GORIN, Report
from analysis.kinetics.comparison import Comparison
from analysis.kinetics.contrasts.changes import CHANGES, UNCALLED
from analysis.kinetics.groups import GroupFits
from analysis.kinetics.statuses import MEANINGS

_HEAT_MAP_GENES, _HEAT_MAP_GROUPS = 30, 40

COLUMNS = {
    "change": " ".join(f"{name}: {meaning}" for name, meaning in CHANGES.items()),
    "group": "The group that stands out most. The fold changes are its own over the other groups'.",
    "q_value": "The lowest false discovery rate at which the gene would be called.",
    "log2_fold_size": "Change in burst size: 1 is twice as large, −1 half. Shrunken, with its 95% interval.",
    "log2_fold_shape": "Change in the shape of the extrinsic model: the higher, the less cells differ.",
    "log2_fold_frequency": "Change in burst frequency, if splicing and degradation did not both change.",
    "log2_fold_mean": "Change in the mean spliced count, less what most genes share.",
    "q_value_cells": "The q-value for these very cells, with no allowance for how samples differ.",
}
_BRIEF_COLUMNS = {name: text for name, text in COLUMNS.items() if name not in ("group", "q_value_cells")}
_UNTESTED = MEANINGS | {
    "ok": "tested",
    "poor_fit": "the counts of a group do not follow the model, so its fit is no evidence",
    "too_few_replicates": "too few replicates have a usable fit",
}


def compare_report(groups: GroupFits, result: Comparison, symbols: pd.Series | None) -> Report:
    """The verdict, a look-up of every gene, figures and tables."""
    references = [GORIN] if result.method == "published" else [GORIN, BENJAMINI]
    report = Report(title(result), finding(result), methods(result), references, symbols)
    add_checks(report, result)
    tested = result.genes[result.genes["status"] == "ok"].sort_values("p_value")
    _add_lookup(report, groups, result, first=next(iter(tested.index), None))
    if len(tested):
        report.heading("Changes")
        report.statuses(tested["change"], CHANGES, "genes")
        _add_figures(report, result, tested)
        report.heading("Results")
        columns = {
            name: text for name, text in COLUMNS.items() if name in tested and tested[name].notna().any()
        }
        if len(result.samples) == 2:
            columns |= {f"status_{name}": f"The status of the fit in {name}." for name in result.samples}
        called = ~tested["change"].isin(UNCALLED)
        report.table(
            tested,
            "The tested genes; genes.csv has every gene, and more columns.",
            columns=columns,
            called=called,
        )
    if result.contrasts is not None:
        report.heading("Each group against the rest, and each pair")
        _add_contrasts(report, result.contrasts)
    report.heading("Which genes were tested")
    report.statuses(result.genes["status"], _UNTESTED, "genes")
    return report


def _add_lookup(report: Report, groups: GroupFits, result: Comparison, first: str | None) -> None:
    """A gene's row for each sample, under one for the test. A gene that was never fitted has only that."""
    keys = [key for own in result.samples.values() for key in own]
    fits = {g if groups.replicate is None else f"{g}, {r}": groups.fits[g][r] for g, r in keys}
    rows = [result.genes.assign(sample="comparison")]
    for name, fit in fits.items():
        fitted = natural_table(fit.genes.loc[fit.histograms.genes])
        rows.append(fitted.drop(columns="p_value").assign(sample=name))
    columns = _BRIEF_COLUMNS | {
        name: NATURAL_COLUMNS[name] for name in ("burst_size", "burst_frequency", "shape")
    }
    report.heading("Look up a gene")
    report.lookup(
        pd.concat(rows),
        columns=columns,
        statuses=_UNTESTED | {"ok": "for the comparison, tested; for a sample, " + MEANINGS["ok"]},
        by="sample",
        first=first,
        charts=count_charts(fits),
    )


def _add_figures(report: Report, result: Comparison, tested: pd.DataFrame) -> None:
    from analysis.plots import kinetics_comparison as pairs
    from analysis.plots.kinetics_groups import changes_by_cause, group_heat_map

    measured = [
        name
        for name in ("size", "shape", "frequency", "mean")
        if tested.get(f"log2_fold_{name}", pd.Series()).notna().any()
    ]
    ratio = "in the group that stands out most, over the rest"
    if result.question != "any":
        ratio = f"{result.second} over {result.first}"
        report.figure(
            {
                f"volcano_{name}": partial(pairs.volcano, comparison=result, parameter=name)
                for name in measured
            },
            f"Evidence against log₂ fold change, {ratio}. Genes called for that "
            "change are circled in colour, and those called for another are dark.",
        )
    if "size" in measured:
        report.figure(
            {"size_against_frequency": partial(changes_by_cause, comparison=result)},
            f"Each gene's change in burst size and frequency, {ratio}. On the diagonal the two cancel and "
            "the mean stays the same; errors also lie along it.",
            size=(4.4, 3.4),
        )
    top = result.changed.index[:_HEAT_MAP_GENES]
    if len(top) and 2 < len(result.samples) <= _HEAT_MAP_GROUPS:
        report.figure(
            {
                f"heat_map_{name}": partial(
                    group_heat_map, comparison=result, quantity=name, genes=top, symbols=report.symbols
                )
                for name in measured
            },
            "The top genes in each group, as log₂ over the gene's average. A cross could not be measured.",
            size=(1.7 + 0.18 * len(result.samples), 1 + 0.13 * len(top)),
        )


def _add_contrasts(report: Report, contrasts: pd.DataFrame) -> None:
    called = ~contrasts["change"].isin(UNCALLED)
    flags = pd.DataFrame({"tested": contrasts["change"] != "not_tested", "called": called})
    counts = flags.groupby(np.asarray(contrasts["contrast"]), sort=False).sum().rename_axis("contrast")
    report.table(counts, "Genes in each contrast. One false discovery rate holds over all of them together.")
    if called.any():
        report.table(
            contrasts[called].sort_values("p_value"),
            "The calls; contrasts.csv lists every gene in every contrast.",
            columns={"contrast": "Fold changes are of the first name over the second."} | _BRIEF_COLUMNS,
        )
