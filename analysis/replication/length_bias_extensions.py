"""The cached steps that go beyond the paper: the length exponent and other models."""

from typing import Any, get_args

import anndata
import numpy as np
import pandas as pd

from analysis.kinetics import choose_model, size_factors
from analysis.kinetics.filters import select_genes
from analysis.kinetics.results import Fit
from analysis.kinetics.simulate import draw_genes, simulate_dataset
from analysis.model_names import ModelName
from analysis.replication import Study, step
from analysis.replication.length_bias import continuous_fit, genes, paper_fit, scan

SIZE_CV = 0.4
SCENARIOS = (
    "as the model assumes",
    "b falls with length",
    "unequal cells",
    "unequal cells, size factors",
    "mixed cell types",
    "capture scatters about length",
)


def _exponent(fitted: Fit) -> dict[str, Any]:
    sampling = fitted.sampling
    se = np.nan if sampling.covariance is None else np.sqrt(sampling.covariance[2, 2])
    return {"exponent": sampling.exponent, "se": se, "status": sampling.status}


def _scenario(scenario: str, exponent: float, n_genes: int, n_cells: int, seed: int) -> anndata.AnnData:
    rng = np.random.default_rng(seed)
    table = draw_genes(n_genes, rng=rng)
    if scenario == "b falls with length":
        table["log10_b"] -= 0.4 * (np.log10(table["length"]) - np.log10(table["length"]).mean())
    if scenario == "capture scatters about length":
        # Each gene's λ_u is off its line by a normal amount with SD 0.3 in log10, which the fit is not told.
        effective = table["length"] * 10 ** (rng.normal(0, 0.3, n_genes) / exponent)
        adata = simulate_dataset(table.assign(length=effective), n_cells, exponent=exponent, rng=rng)
        adata.var["length"] = table["length"]
        return adata
    if scenario != "mixed cell types":
        cv = SIZE_CV * scenario.startswith("unequal")
        return simulate_dataset(table, n_cells, exponent=exponent, size_cv=cv, rng=rng)
    # Two equal populations, whose log10 burst frequencies differ by a normal amount with SD 0.3.
    half = np.outer(rng.normal(0, 0.15, n_genes), [0, 0, 1, 1])
    types = [
        simulate_dataset(table + sign * half, n_cells // 2, exponent=exponent, rng=rng) for sign in (-1, 1)
    ]
    return anndata.concat(types, index_unique="/", merge="first")


@step
def simulated_exponents(study: Study) -> pd.DataFrame:
    """The fitted exponent in simulated studies, by ``scenario`` and ``truth``."""
    n_genes, n_cells, repeats = (20, 500, 1) if study.smoke else (150, 2000, 3)
    rows = []
    for scenario in SCENARIOS:
        for truth in (1.0, 0.5):
            for seed in range(repeats):
                adata = _scenario(scenario, truth, n_genes, n_cells, seed)
                sizes = adata.obs["true_size"].to_numpy() if scenario.endswith("size factors") else None
                fitted = continuous_fit(adata, select_genes([adata]), sizes, exponent=None)
                rows.append({"scenario": scenario, "truth": truth, **_exponent(fitted)})
    return pd.DataFrame(rows)


def _total_scores(fits: dict[str, Fit]) -> pd.Series:
    """Each fit's log-likelihood, summed over the genes that all of them fitted."""
    return pd.DataFrame({label: one.genes["log_likelihood"] for label, one in fits.items()}).dropna().sum()


@step
def exponents(study: Study, name: str) -> pd.DataFrame:
    """A data set's exponent, by ``variant``, and its ``gain`` in log-likelihood over an exponent of 1.

    The variants are those that the data allow: all cells as equals, with size factors, the commonest cell
    type alone, and poly(A) tract count in place of length. The gain of the last is over length to the
    power 1, on the same genes.
    """
    adata, selected = study.counts(name), genes(study, name)
    variants: dict[str, tuple[anndata.AnnData, np.ndarray | None]] = {"all cells": (adata, None)}
    if (sizes := size_factors(adata)) is not None:
        variants["size factors"] = adata, sizes
    if "cell_type" in adata.obs and adata.obs["cell_type"].nunique() > 1:
        rows = (adata.obs["cell_type"] == adata.obs["cell_type"].mode()[0]).to_numpy(
            dtype=bool, na_value=False
        )
        variants["one cell type"] = adata[rows], None if sizes is None else sizes[rows] / sizes[rows].mean()
    table, fixed = {}, {}
    for variant, (cells, factors) in variants.items():
        fixed[variant], free = (
            continuous_fit(cells, selected, factors, exponent=value) for value in (1.0, None)
        )
        scores = _total_scores({"fixed": fixed[variant], "free": free})
        table[variant] = {**_exponent(free), "gain": scores["free"] - scores["fixed"]}
    if "poly_a" in adata.var and (adata.var.loc[selected, "poly_a"] > 0).any():
        tracts = continuous_fit(adata, selected, covariate="poly_a", exponent=None)
        scores = _total_scores({"fixed": fixed["all cells"], "free": tracts})
        table["poly(A) tracts"] = {**_exponent(tracts), "gain": scores["free"] - scores["fixed"]}
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("variant")


@step
def simulated_choices(study: Study) -> pd.DataFrame:
    """The mean AIC weight of each model (columns) on genes simulated from each model (rows)."""
    n_genes, n_cells = (3, 500) if study.smoke else (25, 3000)
    rows = {}
    for model in get_args(ModelName):
        adata = simulate_dataset(n_genes, n_cells, model=model)
        point = (adata.uns["truth"]["log10_c_u"], adata.uns["truth"]["log10_lambda_s"])
        weights = choose_model(continuous_fit(adata, adata.var_names, at=point)).genes.filter(like="weight_")
        rows[model] = weights.mean().rename(lambda column: column.removeprefix("weight_"))
    return pd.DataFrame(rows).T


@step
def choices(study: Study, name: str) -> pd.DataFrame:
    """Model choice for a data set's control genes, at its grid optimum."""
    fitted = paper_fit(
        study.counts(name), genes(study, name, "control_genes"), at=scan(study, name).sampling.point
    )
    return choose_model(fitted).genes
