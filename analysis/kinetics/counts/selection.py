"""Which genes of a data set can be fitted, and why the others cannot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.core.mixture import MOST_COUNT, MOST_STATES
from analysis.kinetics.counts.margins import SPECIES, margins
from analysis.kinetics.filters import MAX_COUNT_RANGE, gene_filter

if TYPE_CHECKING:
    from anndata import AnnData


def with_layers(adata: AnnData, layers: tuple[str, str]) -> AnnData:
    """`adata` with the two named layers as ``unspliced`` and ``spliced``. No counts are copied."""
    if missing := [name for name in layers if name not in adata.layers]:
        found = ", ".join(map(str, adata.layers)) or "none"
        raise InputError(f"the data has no {' or '.join(missing)} layer (layers found: {found})")
    if adata.n_obs < 2 or not adata.n_vars:
        raise InputError(f"there is nothing to fit in {adata.n_obs} cells x {adata.n_vars} genes")
    if not adata.var_names.is_unique:
        raise InputError("gene names repeat; analysis.io.read_counts(adata) gives each gene its own key")
    renamed = {species: adata.layers[name] for species, name in zip(SPECIES, layers, strict=True)}
    return type(adata)(obs=adata.obs, var=adata.var, layers=renamed)


def check_layer_order(table: pd.DataFrame, n_cells: int) -> None:
    """Refuse counts whose unspliced share falls steeply with gene length, as in exchanged layers."""
    mean = table["mean_unspliced"] + table["mean_spliced"]
    genes = table[["length"]].assign(share=table["mean_unspliced"] / mean)[mean * n_cells >= 50].dropna()
    if len(genes) >= 150 and (trend := genes.rank().corr().iloc[0, 1]) < -0.35:
        raise InputError(
            f"longer genes have a smaller unspliced share (rank correlation {trend:.2f}), where real data "
            "has a larger one. The spliced and unspliced layers seem to be exchanged"
        )


def candidates(
    adata: AnnData, genes: Sequence[str] | np.ndarray | None, covariate: str | None
) -> pd.DataFrame:
    """Each gene's length, mean counts and status, which is ``ok`` if it is to be fitted.

    `covariate` is the column of ``var`` that the noise model needs, if any.
    """
    if covariate is not None and covariate not in adata.var:
        raise InputError(f"length-biased noise needs var[{covariate!r}]: supply it, or use noise='poisson'")
    table = pd.DataFrame(index=adata.var_names.rename("gene"))
    for column in dict.fromkeys(["length", covariate or "length"]):
        values = adata.var.get(column, np.nan)
        table[column] = pd.to_numeric(pd.Series(values, table.index), errors="coerce").astype(float)
    layers = [margins(adata.layers[name], per="gene") for name in SPECIES]
    for name, layer in zip(SPECIES, layers, strict=True):
        if not (np.isfinite(layer.total) & (layer.total >= 0) & (layer.total % 1 == 0)).all():
            raise InputError(
                f"the {name} layer must hold raw counts: whole numbers, none negative or missing"
            )
        table[f"mean_{name}"] = layer.total / adata.n_obs
    largest = np.array([layer.largest for layer in layers])

    if covariate is not None:
        check_layer_order(table, adata.n_obs)
    if genes is not None and np.asarray(genes).dtype == bool:
        genes = adata.var_names[np.asarray(genes)]
    if genes is None:
        failed = ~gene_filter(adata)
        reasons = {
            "high_count": failed & (largest.max(axis=0) >= MAX_COUNT_RANGE[1]),
            "low_expression": failed,
        }
        reasons = {"no_unspliced": largest[0] == 0, "no_spliced": largest[1] == 0} | reasons
    else:
        if unknown := pd.Index(genes).difference(table.index).tolist():
            raise InputError(
                f"{len(unknown)} of the genes asked for are not in the data, such as {unknown[0]!r}"
            )
        reasons = {"not_selected": ~table.index.isin(genes)}
    reasons["count_limit"] = (largest.max(axis=0) > MOST_COUNT) | ((largest + 1).prod(axis=0) > MOST_STATES)
    if covariate is not None:
        reasons["no_length"] = ~table[covariate].between(0, np.inf, inclusive="neither").to_numpy()
    table["status"] = np.select(list(reasons.values()), list(reasons), "ok").astype(object)
    if not (table["status"] == "ok").any():
        counts = ", ".join(f"{count} {reason}" for reason, count in table["status"].value_counts().items())
        raise InputError(f"no gene can be fitted: {counts}")
    return table
