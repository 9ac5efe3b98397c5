"""The report of ``scnoise fit``."""

from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import __version__
from analysis.commands.fit_inputs import FitInputs
from analysis.commands.job import status_counts
from analysis.commands.report import GORIN, Panel, Report
from analysis.kinetics.counts.margins import SPECIES
from analysis.kinetics.groups import GroupFits
from analysis.kinetics.results import Fit, Sampling, Settings

_MODELS = {
    "bursty": "a model of geometric transcriptional bursts, followed by first-order splicing and degradation",
    "constitutive": "a model of constant transcription, followed by first-order splicing and degradation",
    "extrinsic": "a model whose constant transcription rate is gamma-distributed across cells",
    "delay": "a model of geometric bursts with first-order splicing and a fixed lifetime of spliced RNA",
    "delayed_splicing": "a model of geometric bursts with a fixed splicing time and first-order degradation",
    "cir": "a model whose transcription rate follows a Cox-Ingersoll-Ross process",
}
_NOISE = {
    "poisson": "Capture was Poisson, at one rate for unspliced and one for spliced molecules.",
    "bernoulli": "Capture was Bernoulli, with one probability for unspliced and one for spliced molecules.",
    "none": "Technical noise was not modelled.",
}
_AXES = {"length": ("C_u", "λ_s"), "poisson": ("λ_u", "λ_s"), "bernoulli": ("p_u", "p_s")}
STATUSES = {
    "ok": "fitted and retained",
    "poor_fit": "fitted, but the counts do not follow the model",
    "at_bound": "fitted, but a parameter is at the end of its range",
    "singular_hessian": "fitted, but the counts do not determine every parameter",
    "not_converged": "the optimiser did not reach a maximum",
    "low_expression": "too few counts: a mean of at most 0.01 or a maximum of at most 3, in either species",
    "high_count": "a count of 400 or more; name the gene in --genes to fit it",
    "count_limit": "counts beyond what can be fitted",
    "no_unspliced": "no unspliced counts",
    "no_spliced": "no spliced counts",
    "no_length": "no length or, with --covariate poly_a, no poly(A) tract",
    "not_selected": "not chosen by --genes, --max-genes or, for groups, the expression filter",
}
_HOW = {
    "estimated": "estimated from all genes together",
    "unidentified": "not pinned down by these data, so absolute burst sizes and rates are not either",
    "grid": "the best point of the grid",
    "fixed": "as given",
}


def fit_report(
    args: Namespace,
    inputs: FitInputs,
    result: Fit | GroupFits,
    genes: pd.DataFrame,
    models: pd.DataFrame | None,
) -> Report:
    """Describe a fit. For groups, the diagnostics are of the pooled cells or else of the largest group."""
    if isinstance(result, Fit):
        fits, example, label = [result], result, ""
    else:
        named = {(g, r): one for g, replicates in result.fits.items() for r, one in replicates.items()}
        fits, largest = list(named.values()), max(named, key=lambda key: named[key].histograms.n_cells)
        example, label = named[largest], f" ({', '.join(largest[: 1 + bool(result.replicate)])})"
    pooled = None if isinstance(result, Fit) else result.pooled
    shown, whose = (pooled, " (all groups pooled)") if pooled else (example, label)
    fitted = genes[genes[shown.parameters[0]].notna()]
    n_cells = sum(one.histograms.n_cells for one in fits)
    ok = int((genes["status"] == "ok").sum())
    finding = f"Fitted {fitted.index.nunique():,} of {inputs.adata.n_vars:,} genes in {n_cells:,} cells"
    finding += "" if isinstance(result, Fit) else f", in {len(result.fits)} groups"
    finding += (
        f"; {ok:,} of the {len(fitted):,} fits were retained. {_point(result.sampling, shown.settings)}"
    )
    report = Report(f"Transcriptional kinetics of {Path(args.counts).resolve().name}", finding.strip())
    report.methods, report.references = _methods(inputs, result.sampling, shown.settings, n_cells), [GORIN]

    statuses = status_counts(genes["status"], "genes" if isinstance(result, Fit) else "genes x fits")
    report.table(statuses.assign(meaning=statuses.index.map(STATUSES)))
    if isinstance(result, GroupFits):
        report.table(result.cells, "Each group was fitted apart, at the same sampling point.")
    _diagnostics(report, inputs, shown, whose)
    _examples(report, inputs, example, label)
    if models is not None:
        report.heading("Which model")
        weights = models.filter(like="weight_").mean().rename(lambda name: name.removeprefix("weight_"))
        best = models["best_model"].value_counts().reindex(weights.index, fill_value=0)
        table = pd.DataFrame({"best for": best, "mean AIC weight": weights}).rename_axis("model")
        report.table(table, "Each gene's weights, and the split of its CV², are in models.csv.")
        report.methods += " Six models were fitted to each gene at that point and compared by AIC weights."
    report.heading("Results")
    values = [f"{name}{end}" for name in shown.parameters for end in ("", "_se")]
    columns = [
        name
        for name in ("symbol", "group", "replicate", "length", *values, "p_value", "status")
        if name in genes
    ]
    report.table(
        fitted[columns].sort_values("status", key=lambda status: status != "ok", kind="stable"),
        "The fitted genes; genes.csv lists every gene. b is the mean burst size. β (splicing) and γ "
        "(degradation) are relative to the burst frequency: counts from one time point give no absolute "
        "rates.",
    )
    return report


def _point(sampling: Sampling, settings: Settings) -> str:
    if settings.noise == "none":
        return ""
    values = [
        f"log₁₀ {name} = {value:.2f}"
        for name, value in zip(_AXES[settings.noise], sampling.point, strict=True)
    ]
    if sampling.covariance is not None and len(sampling.covariance) == 3:
        values.append(f"length exponent = {sampling.exponent:.2f}")
    if sampling.covariance is not None and sampling.status == "estimated":
        errors = np.sqrt(np.diag(sampling.covariance))
        values = [f"{value} (s.e. {error:.2g})" for value, error in zip(values, errors, strict=True)]
    return f"The sampling point is {', '.join(values)}: {_HOW[sampling.status]}."


def _diagnostics(report: Report, inputs: FitInputs, fit: Fit, whose: str) -> None:
    from analysis.plots import kinetics as plots

    report.heading(f"Diagnostics{whose}")
    genes = fit.genes
    has_lengths = genes["length"].notna().any()
    panels: list[Panel] = [partial(plots.knee, totals=inputs.totals, threshold=inputs.threshold)]
    caption = "UMIs of each barcode, with the threshold for a cell if there is one."
    if has_lengths:
        cloud = partial(
            plots.mean_by_length, lengths=genes["length"], passed=genes.index.isin(fit.histograms.genes)
        )
        panels += [partial(cloud, means=genes[f"mean_{name}"], species=name) for name in SPECIES]
        caption += (
            " Mean counts against gene length, fitted genes in orange: length bias lifts only the unspliced."
        )
    report.figure(panels, caption)
    if fit.scan is not None and len(fit.scan.points) > 1:
        report.figure(
            [partial(plots.landscape, fit=fit)],
            "Total divergence of the fits from the data over the sampling grid. The best 5% of points are "
            "yellow; the cross is the point used, with its 95% region if it has one. A long valley means "
            "that capture and burst size trade off.",
        )
    if has_lengths and len(fit.retained):
        report.figure(
            [partial(plots.length_trend, fit=fit, parameter=name) for name in fit.parameters],
            "Estimates against gene length; rejected genes are grey. A steep trend suggests that the capture "
            "model does not account for the effect of length.",
        )


def _examples(report: Report, inputs: FitInputs, fit: Fit, whose: str) -> None:
    from analysis.plots.kinetics import gene_fit

    def panels(genes: pd.Index) -> list[Panel]:
        labels = genes if inputs.symbols is None else inputs.symbols[genes]
        return [
            partial(gene_fit, fit=fit, gene=gene, label=f"{str(label)[:24]} ({fit.genes['status'][gene]})")
            for gene, label in zip(genes, labels, strict=True)
        ]

    scored = fit.genes.dropna(subset="hellinger")
    level = scored["mean_unspliced"] * scored["mean_spliced"]
    best = scored[(scored["status"] == "ok") & (level >= level.median())].nlargest(3, "p_value").index
    worst = scored.drop(best).sort_values(["p_value", "hellinger"], ascending=[True, False]).index[:3]
    report.heading(f"Best and worst fits{whose}")
    report.figure(
        panels(best), "The best fits among well-expressed genes: cells over the fitted log probability."
    )
    report.figure(
        panels(worst), "The worst fits. Two clouds of cells point to cell types that should be fitted apart."
    )


def _methods(inputs: FitInputs, sampling: Sampling, settings: Settings, n_cells: int) -> str:
    kept = "" if inputs.threshold is None else f" with more than {inputs.threshold:g} UMIs"
    covariate = "gene length" if settings.covariate == "length" else "the number of poly(A) tracts"
    growth = covariate if sampling.exponent == 1 else f"{covariate} to the power {sampling.exponent:.2f}"
    sentences = [
        f"The joint distribution of each gene's unspliced and spliced counts in {n_cells:,} cells{kept} was "
        f"fitted by maximum likelihood to the steady state of {_MODELS[settings.model]} (Gorin & Pachter "
        f"2023), using scnoise {__version__}"
        + " with the paper's own procedure" * (settings.procedure == "published")
        + ".",
        "Genes were fitted if both species had a mean above 0.01 and a maximum above 3 and below 400."
        * (inputs.genes is None),
        _NOISE.get(settings.noise, f"Capture was Poisson, with the unspliced rate proportional to {growth}."),
        "Both capture rates were scaled by each cell's total counts." * settings.size_factors,
        _point(sampling, settings),
        f"Cells were grouped by {inputs.group_by}, and each group was fitted at that point."
        * bool(inputs.group_by),
        "Fits were rejected if they failed a goodness-of-fit test or lay at a bound of the parameters.",
    ]
    return " ".join(filter(None, sentences))
