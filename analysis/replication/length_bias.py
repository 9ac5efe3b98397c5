"""The cached fits of whole data sets behind Gorin & Pachter's figures.

They are the paper's: equal cells, its bounds, and the best point of the sampling grid. But the authors' test
of fit rejects data drawn from the model itself, so ``status`` follows the default test, and the extra column
``published_status`` theirs. As in the paper, a gene with too few counts to test is retained.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.kinetics.core.goodness import goodness_of_fit
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.estimation.data import Data
from analysis.kinetics.estimation.genes import estimates
from analysis.kinetics.filters import cell_totals, gene_filter, knee_threshold, select_genes
from analysis.kinetics.fitting import fit
from analysis.kinetics.landscapes import match_sampling, resample_optimum
from analysis.kinetics.moments import moments, observed_moments
from analysis.kinetics.results import Fit
from analysis.kinetics.trends import length_trends, parameter_laws
from analysis.procedure import Procedure
from analysis.replication import Study, step
from analysis.replication.estimates import DRAWS

PARAMETERS = ("log10_b", "log10_beta", "log10_gamma")
FEWEST_GENES = 10  # for a correlation


def names(study: Study, chemistry: str | None = None) -> list[str]:
    """The tier's data sets of unspliced and spliced counts, or those of one chemistry."""
    return [name for name in study.role("counts") if chemistry in (None, study.dataset(name).chemistry)]


@step
def _batch_genes(study: Study, batch: list[str], n: int) -> list[str]:
    return select_genes(map(study.counts, batch), n).tolist()


def genes(study: Study, name: str, setting: str = "genes") -> list[str]:
    """The gene list of a data set's batch; for ``control_genes``, a short one of the data set alone."""
    return _batch_genes(study, study.batch(name) if setting == "genes" else [name], study.setting(setting))


def paper_fit(adata: Any, selected: Sequence[str], **options: Any) -> Fit:
    """Fit the `selected` genes as the paper does, and test them by both rules."""
    adata = adata[:, list(selected)].copy()
    found = retested(fit(adata, genes=selected, procedure="published", progress=False, **options))
    return replace(found, genes=found.genes.assign(symbol=adata.var.get("symbol", adata.var_names)))


def retested(published: Fit) -> Fit:
    """A fit by the published procedure, with the default test of fit in place of the authors'."""
    histograms, problem = published.histograms, Data.of(published).problem
    p_value, distance, rejected = goodness_of_fit(
        histograms, problem, estimates(published), Workers(progress=False), published=False
    )
    table = published.genes.assign(published_status=published.genes["status"])
    table.loc[histograms.genes, ["p_value", "hellinger"]] = np.column_stack([p_value, distance])
    sound = table.loc[histograms.genes, "status"].isin(["ok", "poor_fit"]).to_numpy()
    table.loc[histograms.genes[sound], "status"] = np.where(rejected[sound], "poor_fit", "ok")
    return replace(published, genes=table)


def continuous_fit(adata: Any, selected: Any, sizes: np.ndarray | None = None, **options: Any) -> Fit:
    """Continuous estimates of the sampling parameters, with no landscape."""
    part = adata[:, list(selected)].copy()
    return fit(part, genes=list(selected), size_factors=sizes, landscape=False, progress=False, **options)


@step
def scan(study: Study, name: str) -> Fit:
    """The length-biased fit over the sampling grid."""
    return paper_fit(study.counts(name), genes(study, name), grid=tuple(study.setting("grid")))


@step
def noise_free(study: Study, name: str) -> Fit:
    """The fit without technical noise."""
    return paper_fit(study.counts(name), genes(study, name), noise="none")


@step
def control(study: Study, name: str, noise: str) -> Fit:
    """A fit of the control genes under any noise model."""
    selected = genes(study, name, "control_genes")
    return paper_fit(study.counts(name), selected, noise=noise, grid=tuple(study.setting("grid")))


@step
def matched(study: Study, name: str, reference: str) -> Fit:
    """A v2 library at the sampling point where it agrees best with its v3 `reference`."""
    point = match_sampling(scan(study, name), scan(study, reference))
    return paper_fit(study.counts(name), genes(study, name), at=point)


@step
def multi_start(study: Study, name: str, starts: int) -> Fit:
    """The control scan, with `starts` more starts beside the usual one at every gene and grid point."""
    selected = genes(study, name, "control_genes")
    return paper_fit(study.counts(name), selected, grid=tuple(study.setting("control_grid")), starts=starts)


@step
def laws(study: Study, name: str) -> pd.DataFrame:
    """`parameter_laws` of the length-biased fit."""
    return parameter_laws(scan(study, name))


@step
def barcodes(study: Study, name: str) -> dict[str, Any] | None:
    """Every barcode's UMI ``totals``, the ``threshold`` that was used, and the automatic ``knee``.

    None if the data set holds only the cells and genes that the authors selected.
    """
    adata, given = study.load(name), study.dataset(name).min_umis
    if adata.uns.get("selected"):
        return None
    knee = knee_threshold(adata)
    return {"totals": cell_totals(adata), "threshold": knee if given is None else given, "knee": knee}


@step
def expression(study: Study, name: str) -> pd.DataFrame:
    """Every gene's ``length``, observed moments, and whether it ``passed`` the expression filter.

    Simulated data also has the moments that were planted, as ``true_mean_spliced`` and so on.
    """
    adata = study.counts(name)
    table = observed_moments(adata).assign(length=adata.var["length"], passed=gene_filter(adata))
    if "cell_types" not in (truth := adata.uns.get("truth", {})):
        return table
    capture = (truth["log10_c_u"] + truth["exponent"] * np.log10(table["length"]), truth["log10_lambda_s"])
    shares = (
        adata.obs["cell_type"].value_counts(normalize=True).reindex(list(truth["cell_types"]), fill_value=0)
    )
    each = np.array([moments(theta, "length", capture) for theta in truth["cell_types"].values()])
    mean_u, mean_s, _, var_s, _ = np.tensordot(shares.to_numpy(), each, 1)
    variance = var_s + shares.to_numpy() @ (each[:, 1] - mean_s) ** 2
    return table.assign(
        true_mean_unspliced=mean_u, true_mean_spliced=mean_s, true_cv2_spliced=variance / mean_s**2
    )


@step
def planted(study: Study, name: str) -> dict[str, Any] | None:
    """What a simulated data set was made from, with its gene table under ``genes``; None for real data."""
    adata = study.counts(name) if study.dataset(name).simulated else None
    return None if adata is None or "truth" not in adata.uns else {**adata.uns["truth"], "genes": adata.var}


def planted_slopes(study: Study, name: str, fitted: Fit) -> dict[str, float | None]:
    """The length trends of the true parameters of the genes that `fitted` retains; None for real data."""
    if (truth := planted(study, name)) is None:
        return dict.fromkeys(PARAMETERS)
    kept = truth["genes"].loc[fitted.retained.index]
    return {p: np.polyfit(np.log10(kept["length"]), kept[f"true_{p}"], 1)[0] for p in PARAMETERS}


def optima(study: Study, datasets: Sequence[str]) -> pd.DataFrame:
    """Each data set's batch, cells, genes, optimum, share of genes retained by each rule, and any truth."""
    rows = {}
    for name in datasets:
        one, truth = scan(study, name), planted(study, name) or {}
        rows[name] = {
            "batch": study.dataset(name).batch,
            "cells": one.histograms.n_cells,
            "genes": len(one.genes),
            "log10_c_u": one.sampling.log10_c_u,
            "log10_lambda_s": one.sampling.log10_lambda_s,
            "retained": (one.genes["status"] == "ok").mean(),
            "retained_published": (one.genes["published_status"] == "ok").mean(),
            **{f"true_{key}": truth[key] for key in ("log10_c_u", "log10_lambda_s") if truth},
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def grid_steps(fitted: Fit, points: np.ndarray, origin: Sequence[float]) -> np.ndarray:
    """How many steps of a fit's grid each of the `points` lies from `origin`, along the farther axis."""
    assert fitted.scan is not None
    steps = [np.diff(np.unique(axis)).mean() for axis in fitted.scan.points.T]
    return np.round(np.abs(points - np.asarray(origin)) / steps, 1).max(axis=-1)


def optimum_and_draws(fitted: Fit) -> np.ndarray:
    """Rows of (log10 C_u, log10 λ_s): a scanned fit's optimum, then those of resampled genes."""
    return np.vstack([fitted.sampling.point, resample_optimum(fitted, draws=DRAWS)])


def slopes(fits: dict[str, Fit], procedure: Procedure = "default") -> pd.DataFrame:
    """Length trends with their 95% intervals as text, one row per fit."""
    text = "{slope:+.2f} ({low:+.2f}, {high:+.2f})".format_map
    return pd.DataFrame(
        {k: length_trends(v, procedure=procedure).apply(text, axis=1) for k, v in fits.items()}
    ).T


def with_symbols(fitted: Fit, symbols: Sequence[str]) -> list[str]:
    """The fitted genes that have these symbols, in their order."""
    known = fitted.genes["symbol"][fitted.genes["log10_b"].notna()]
    return [gene for symbol in symbols for gene in known.index[known == symbol][:1]]


def example_genes(study: Study, fitted: Fit, n: int = 6) -> list[str]:
    """The manifest's examples, topped up with retained genes spread over the top fifth of expression."""
    named = with_symbols(fitted, study.role("example_genes") or [])[:n]
    kept = fitted.retained.drop(named, errors="ignore")
    ranked = (kept["mean_unspliced"] * kept["mean_spliced"]).sort_values().index
    places = np.unique((np.linspace(0.8, 0.995, n - len(named)) * len(ranked)).astype(int))
    return named + [ranked[i] for i in places if i < len(ranked)]
