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


@step
def exponents(study: Study, name: str, variants: bool) -> pd.DataFrame:
    """A data set's exponent, by ``variant``: with all cells as equals, and if asked in other ways.

    The other `variants` are those that the data allow: with size factors, the commonest cell type alone, and
    poly(A) tract count in place of length. The last has its ``gain`` in log-likelihood over length.
    """
    adata, selected = study.counts(name), genes(study, name)
    equal = continuous_fit(adata, selected, exponent=None)
    table = {"all cells": _exponent(equal)}
    if variants and (sizes := size_factors(adata)) is not None:
        table["size factors"] = _exponent(continuous_fit(adata, selected, sizes, exponent=None))
        if "cell_type" in adata.obs and adata.obs["cell_type"].nunique() > 1:
            rows = adata.obs["cell_type"].isin(adata.obs["cell_type"].mode()[:1]).to_numpy()
            one = continuous_fit(adata[rows], selected, sizes[rows] / sizes[rows].mean(), exponent=None)
            table["one cell type"] = _exponent(one)
    if variants and "poly_a" in adata.var and (adata.var.loc[selected, "poly_a"] > 0).any():
        tracts = continuous_fit(adata, selected, covariate="poly_a", exponent=None)
        gain = (tracts.genes["log_likelihood"] - equal.genes["log_likelihood"]).sum()
        table["poly(A) tracts"] = {**_exponent(tracts), "gain": gain}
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
