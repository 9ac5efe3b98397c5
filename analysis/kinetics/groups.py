"""Fits of several groups of cells that can be compared: one gene list, one sampling point, one size scale."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.counts.margins import SPECIES
from analysis.kinetics.counts.selection import candidates, with_layers
from analysis.kinetics.counts.sizes import choose_factors
from analysis.kinetics.fitting import fit
from analysis.kinetics.results import Fit, Sampling
from analysis.procedure import is_published
from analysis.stored import stored

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)

ALL = "all"  # the name of a group's only fit when there are no replicates
MAX_FITS = 2000


@stored("kinetics.GroupFits")
@dataclass(frozen=True, eq=False)
class GroupFits:
    """Groups of cells, fitted apart at one sampling point.

    Attributes
    ----------
    fits
        ``fits[group][replicate]``. Without replicates each group has one fit, named ``all``.
    cells
        One row per group and replicate: ``group``, ``replicate``, ``cells`` and ``status``, which is ``ok``
        or says why it was not fitted.
    sampling
        The shared sampling point.
    pooled
        The fit of all labelled cells together that gave that point; None if the point was given.
    group_by, replicate
        The columns of ``obs`` that held the labels.
    """

    fits: dict[str, dict[str, Fit]]
    cells: pd.DataFrame
    sampling: Sampling
    pooled: Fit | None
    group_by: str
    replicate: str | None

    @property
    def genes(self) -> pd.DataFrame:
        """Every fit's gene table, indexed by gene, with the columns ``group`` and ``replicate`` first."""
        tables = {(g, r): one.genes for g, fits in self.fits.items() for r, one in fits.items()}
        return pd.concat(tables, names=["group", "replicate"]).reset_index(["group", "replicate"])


def _labels(adata: AnnData, column: str) -> pd.Series:
    """A column of ``obs`` as text, with blank labels missing."""
    if column not in adata.obs:
        known = ", ".join(map(str, adata.obs.columns)) or "none"
        raise InputError(f"the cells have no column {column!r}; their columns are: {known}")
    return adata.obs[column].astype("string").str.strip().replace("", pd.NA).reset_index(drop=True)


def _subset(adata: AnnData, cells: np.ndarray) -> AnnData:
    """A copy of some cells that holds only what a fit reads."""
    layers = {name: adata.layers[name][cells] for name in SPECIES}
    return type(adata)(obs=adata.obs.iloc[cells, :0], var=adata.var, layers=layers)


def fit_groups(
    adata: AnnData,
    *,
    group_by: str,
    replicate: str | None = None,
    min_cells: int = 50,
    genes: Sequence[str] | None = None,
    at: tuple[float, float] | None = None,
    **options: Any,
) -> GroupFits:
    """Fit each group of cells, and each replicate of it, at one shared sampling point.

    Parameters
    ----------
    group_by, replicate
        Columns of ``adata.obs``. Cells without a label are left out.
    min_cells
        A group, or a replicate of one, with fewer cells is listed but not fitted.
    genes
        By default, those that pass the expression filter in all cells together.
    at
        (log10 C_u, log10 λ_s). By default it is estimated from all labelled cells together.
    **options
        As for `analysis.kinetics.fit`. Size factors are estimated once, over all cells, so that a group
        that was sequenced more deeply does not seem to have larger bursts.
    """
    labels = pd.DataFrame({"group": _labels(adata, group_by)})
    labels["replicate"] = ALL if replicate is None else _labels(adata, replicate)
    labels = labels.dropna()
    if len(labels) < adata.n_obs:
        logger.info("Left out %d cells that have no label", adata.n_obs - len(labels))
    members = {key: rows.index.to_numpy() for key, rows in labels.groupby(["group", "replicate"])}
    cells = pd.DataFrame([(*k, len(v)) for k, v in members.items()], columns=["group", "replicate", "cells"])
    cells["status"] = np.where(cells["cells"] >= min_cells, "ok", "too_few_cells")
    members = {key: rows for key, rows in members.items() if len(rows) >= min_cells}
    if not members:
        raise InputError(
            f"no group of {group_by!r} has {min_cells} cells{' in a replicate' * bool(replicate)}"
        )
    if len(members) > MAX_FITS:
        raise InputError(
            f"{group_by!r} makes {len(members):,} groups and replicates; the limit is {MAX_FITS:,}"
        )
    if len(members) < len(cells):
        logger.warning(
            "Not fitted: %d groups or replicates under %d cells", len(cells) - len(members), min_cells
        )

    adata = with_layers(adata, options.pop("layers", SPECIES))
    eligible = candidates(adata, genes, None)["status"]
    noise, published = options.get("noise", "length"), is_published(options.get("procedure", "default"))
    sizes = choose_factors(adata, options.pop("size_factors", "auto"), published)
    names = list(eligible.index[eligible == "ok"])

    def fit_cells(rows: np.ndarray, **changes: Any) -> Fit:
        part = adata if len(rows) == adata.n_obs else _subset(adata, rows)
        part_sizes = None if sizes is None else np.asarray(sizes)[rows]
        one = fit(part, genes=names, size_factors=part_sizes, **{**options, **changes})
        return replace(
            one, genes=one.genes.assign(status=one.genes["status"].where(eligible == "ok", eligible))
        )

    pooled, shared = None, {"at": at}
    if at is None and noise != "none":
        pooled = fit_cells(labels.index.to_numpy())
        shared = {"at": pooled.sampling.point}
        if options.get("exponent", 1.0) is None:
            options["exponent"] = pooled.sampling.exponent
    fits: dict[str, dict[str, Fit]] = {}
    for (group, name), rows in members.items():
        logger.info("Fitting %s%s: %d cells", group, f", {name}" * bool(replicate), len(rows))
        last = fits.setdefault(group, {})[name] = fit_cells(rows, **shared)
    return GroupFits(fits, cells, (pooled or last).sampling, pooled, group_by, replicate)


def random_halves(strata: pd.DataFrame, *, rng: int | np.random.Generator = 0) -> np.ndarray:
    """Label each cell ``first`` or ``second`` at random, evenly within each combination of `strata`."""
    shuffled = strata.reset_index(drop=True).sample(frac=1, random_state=np.random.default_rng(rng))
    rank = shuffled.groupby(list(strata.columns), observed=True, dropna=False).cumcount().sort_index()
    return np.where(rank % 2, "second", "first")
