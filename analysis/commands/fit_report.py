"""The report of ``scnoise fit``."""

from argparse import Namespace
from functools import partial

import pandas as pd

from analysis.commands.fit_checks import add_checks
from analysis.commands.fit_inputs import FitInputs
from analysis.commands.fit_lookup import NATURAL_COLUMNS, charted, count_charts, natural_table
from analysis.commands.fit_methods import methods
from analysis.commands.report import GORIN, Panel, Report
from analysis.kinetics.counts.margins import SPECIES
from analysis.kinetics.counts.sizes import FEWEST_GENES
from analysis.kinetics.groups import GroupFits
from analysis.kinetics.results import Fit
from analysis.kinetics.statuses import ESTIMATED, MEANINGS

_COLUMNS = {
    "group": "The cells that were fitted together.",
    "status": "Whether the estimates can be used.",
    **NATURAL_COLUMNS,
    "mean_unspliced": "Unspliced UMIs in the average cell.",
    "mean_spliced": "Spliced UMIs in the average cell.",
    "p_value": "Of the test of fit. A fit is rejected if this is small and the misfit is also large.",
}
_EXAMPLE_COUNTS = 30  # examples have mean counts below this, as higher ones are slow to draw


def fit_report(
    args: Namespace,
    inputs: FitInputs,
    result: Fit | GroupFits,
    genes: pd.DataFrame,
    models: pd.DataFrame | None,
) -> Report:
    """Describe a fit. For groups, the figures are of the largest one."""
    fits = _named_fits(result)
    name = max(fits, key=lambda name: fits[name].histograms.n_cells)
    largest, whose = fits[name], f" in {name}" if name else ""
    fitted, every_gene = _gene_tables(result, fits)
    table, unfitted = natural_table(fitted), every_gene[~every_gene.index.isin(fitted.index)]
    n_cells = sum(fit.histograms.n_cells for fit in fits.values())

    report = Report(
        f"Transcriptional kinetics of {inputs.name}",
        _finding(table, inputs.adata.n_vars, n_cells, result),
        methods(inputs, largest.settings, result.sampling, n_cells),
        [GORIN],
        inputs.symbols,
    )
    add_checks(report, table, largest, whose, sizes_sought=_sizes_were_sought(args, inputs))
    _lookup(report, fits, table, unfitted)

    report.heading("Results")
    _overview(report, largest, whose)
    report.table(
        table.assign(ok=table["status"] == "ok").sort_values(["ok", "mean_spliced"], ascending=False),
        "The fitted genes; genes.csv lists every gene, on log scales. Counts from one time point give no "
        "rates per hour, so all rates are relative.",
        columns=_COLUMNS,
    )
    report.heading("Genes by status")
    if isinstance(result, GroupFits):
        report.statuses(table["status"], MEANINGS, "fits")
        report.statuses(unfitted["status"], MEANINGS, "genes left out")
        report.heading("Groups")
        cells = result.cells if result.replicate else result.cells.drop(columns="replicate")
        report.table(cells, "Each group was fitted apart, at the same capture rates.")
    else:
        report.statuses(genes["status"], MEANINGS, "genes")
    if models is not None:
        _models(report, models)
    report.heading("Diagnostics")
    _examples(report, inputs, largest, whose)
    overall = result if isinstance(result, Fit) else result.pooled or largest
    _capture(report, inputs, every_gene.assign(fitted=every_gene.index.isin(fitted.index)), overall)
    return report


def _named_fits(result: Fit | GroupFits) -> dict[str, Fit]:
    """Each fit by its group and replicate in words. A fit without groups has the empty name."""
    if isinstance(result, Fit):
        return {"": result}
    return {
        f"{group}, {replicate}" if result.replicate else group: fit
        for group, replicates in result.fits.items()
        for replicate, fit in replicates.items()
    }


def _sizes_were_sought(args: Namespace, inputs: FitInputs) -> bool:
    return not args.no_size_factors and args.procedure != "published" and inputs.adata.n_vars >= FEWEST_GENES


def _gene_tables(result: Fit | GroupFits, fits: dict[str, Fit]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of the fitted genes, in each group; and one row for every gene, over all cells."""
    if isinstance(result, Fit):
        return result.genes[result.genes.index.isin(result.histograms.genes)], result.genes
    tables = {name: fit.genes for name, fit in fits.items()}
    return pd.concat(tables, names=["group"]).reset_index("group"), result.selection


def _finding(table: pd.DataFrame, n_genes: int, n_cells: int, result: Fit | GroupFits) -> str:
    groups = "" if isinstance(result, Fit) else f", in {len(result.fits)} groups"
    sound = table[table["status"].isin(ESTIMATED)]
    finding = (
        f"Fitted {table.index.nunique():,} of {n_genes:,} genes in {n_cells:,} cells{groups}; "
        f"{len(sound):,} of the {len(table):,} fits have estimates that can be quoted."
    )
    if "burst_size" in sound and len(sound):
        finding += (
            f" Among these, the median burst makes {sound['burst_size'].median():.3g} molecules, and the "
            f"median frequency is {sound['burst_frequency'].median():.3g} bursts in the lifetime of an mRNA."
        )
    if without := (table["status"] == "no_bursts").sum():
        finding += f" In {without:,} others no bursts could be detected."
    return finding


def add_fits(report: Report, args: Namespace, inputs: FitInputs, result: GroupFits) -> None:
    """Add the verdict on these fits, and the look-up of their genes, to another command's report."""
    fits = _named_fits(result)
    name = max(fits, key=lambda name: fits[name].histograms.n_cells)
    fitted, every_gene = _gene_tables(result, fits)
    table = natural_table(fitted)
    add_checks(report, table, fits[name], f" in group {name}", sizes_sought=_sizes_were_sought(args, inputs))
    _lookup(report, fits, table, every_gene[~every_gene.index.isin(fitted.index)])


def _lookup(report: Report, fits: dict[str, Fit], table: pd.DataFrame, unfitted: pd.DataFrame) -> None:
    report.heading("Look up a gene")
    ranks = table.assign(sound=table["status"] == "ok").groupby(level=0)[["sound", "mean_spliced"]].mean()
    report.lookup(
        pd.concat([table, unfitted]),
        columns=_COLUMNS | {"length": "Of the gene, in base pairs."},
        statuses=MEANINGS,
        by=None if "" in fits else "group",
        first=ranks.nlargest(1, ["sound", "mean_spliced"]).index[0],
        charts=count_charts(fits),
    )
    if len(fits) > 1:
        report.text(
            "The intervals include the uncertainty of the capture rates, which all groups share. So groups "
            "may differ although their intervals overlap: scnoise compare tests that."
        )
    if len(shown := charted(fits)) < len(fits):
        report.text(f"Counts are drawn for the {len(shown)} largest of the {len(fits):,} fitted groups.")


def _overview(report: Report, fit: Fit, whose: str) -> None:
    from analysis.plots import kinetics as plots

    panels: dict[str, Panel] = {}
    caption = f"Each point is a gene{whose}: point at it for its name, and click to look it up."
    if "log10_b" in fit.parameters:
        panels["bursts"] = partial(plots.bursts, fit=fit)
    if fit.retained["length"].notna().any():
        for name in fit.parameters:
            panel = partial(plots.length_trend, fit=fit, parameter=name, label=True)
            panels[f"{name.removeprefix('log10_')}_by_length"] = panel
        caption += (
            " Against length, gold lines are the 99% intervals of genes that passed the test of fit, and "
            "other estimates are grey. A steep trend suggests that length is not fully allowed for."
        )
    report.figure(panels, caption, size=(2.2, 2.3))


def _models(report: Report, models: pd.DataFrame) -> None:
    report.heading("Which model")
    weights = models.filter(like="weight_").mean().rename(lambda name: name.removeprefix("weight_"))
    best = models["best_model"].value_counts().reindex(weights.index, fill_value=0)
    report.table(
        pd.DataFrame({"best_for": best, "mean_weight": weights}).rename_axis("model"),
        "Each gene's weights, and the split of its CV², are in models.csv.",
        columns={
            "best_for": "The number of fits in which this model has the lowest AIC.",
            "mean_weight": "Its share of the evidence (Akaike weight), averaged over fits.",
        },
    )
    report.methods += f" {len(weights)} models were fitted to each gene and compared by AIC weights."


def _examples(report: Report, inputs: FitInputs, fit: Fit, whose: str) -> None:
    """A typical good fit, so that the reader knows what one looks like, and the worst two."""
    from analysis.plots import gene_fit

    means = fit.genes[[f"mean_{name}" for name in SPECIES]]
    genes = fit.genes.assign(level=means.prod(axis=1))[means.max(axis=1) < _EXAMPLE_COUNTS]
    good = genes[genes["status"] == "ok"].nlargest(20, "level").sort_values("hellinger").index
    worst = genes[genes["status"] == "poor_fit"].nlargest(2, "hellinger").index
    examples = dict(zip(["good_fit"], good[len(good) // 2 :], strict=False))
    examples |= {f"poor_fit_{rank}": gene for rank, gene in enumerate(worst, 1)}
    panels = {}
    for name, gene in examples.items():
        symbol = gene if inputs.symbols is None else inputs.symbols[gene]
        label = f"{str(symbol)[:24]} ({genes['status'][gene]})"
        panels[name] = partial(gene_fit, fit=fit, gene=gene, label=label, colorbar=name == list(examples)[-1])
    report.figure(
        panels,
        f"Cells against the model{whose}, for a typical well-expressed gene and for the worst fits, if any "
        "were rejected. Dots are the cells observed and rings those expected. Orange has more cells than "
        "chance explains and teal fewer, so a good fit is pale. Two orange patches point to cell types that "
        "should be fitted apart.",
    )


def _capture(report: Report, inputs: FitInputs, genes: pd.DataFrame, fit: Fit) -> None:
    from analysis.plots import kinetics as plots

    panels: dict[str, Panel] = {"knee": partial(plots.knee, totals=inputs.totals, threshold=inputs.threshold)}
    caption = "UMIs of each barcode, with the threshold for a cell if there is one."
    if genes["length"].notna().any():
        cloud = partial(plots.mean_by_length, lengths=genes["length"], passed=genes["fitted"])
        panels |= {
            f"{name}_by_length": partial(cloud, means=genes[f"mean_{name}"], species=name) for name in SPECIES
        }
        caption += " Mean counts by length, fitted genes in orange: length bias lifts only the unspliced."
    if fit.landscape is not None and len(fit.landscape) > 1:
        panels["landscape"] = partial(plots.landscape, fit=fit, colorbar=False)
        caption += (
            " Last, how well each pair of capture rates explains the genes: darker is better, the best 5% "
            "are yellow, and the cross is the pair used, with its 95% region if it has one. A long valley "
            "means that capture and burst size trade off."
        )
        if fit.scan is not None and fit.scan.sampled:
            caption += f" It is drawn from a sample of {fit.scan.votes.sum()} genes, and the cross from all."
    report.figure(panels, caption, size=(2.2, 2.3))
