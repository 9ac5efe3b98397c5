"""Fits of several groups of cells that can be compared: one gene list, one sampling point, one size scale."""

from __future__ import annotations

import logging
from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.counts.ambiguous import Ambiguous
from analysis.kinetics.counts.labels import covariates, label_values, members
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.selection import Genes
from analysis.kinetics.counts.sizes import SizeFactors
from analysis.kinetics.estimation.data import MEANS
from analysis.kinetics.estimation.location import locate
from analysis.kinetics.estimation.options import Limits, Options
from analysis.kinetics.estimation.samples import Prepared, cells_to_fit
from analysis.kinetics.results import Fit, Sampling
from analysis.model_names import ModelName, NoiseName
from analysis.procedure import Procedure
from analysis.stored import stored

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)

ALL = "all"  # the name of a group's only fit when there are no replicates
MAX_FITS = 2000
_MOST_REPEATED_ROWS = 200_000


@stored("kinetics.GroupFits")
@dataclass(frozen=True, eq=False)
class GroupFits:
    """Groups of cells, fitted apart at one sampling point.

    Attributes
    ----------
    fits
        ``fits[group][replicate]``. Without replicates each group has one fit, named ``all``. A fit's table
        has the genes that were selected, which are the same in all.
    cells
        One row per group and replicate: ``group``, ``replicate``, ``cells`` and ``status``, which is ``ok``
        or says why it was not fitted.
    sampling
        The shared sampling point.
    pooled
        The fit of all labelled cells together at that point, for an overview; None if the point was given.
        Its landscape is the sum of the groups' own.
    group_by, replicate
        The columns of ``obs`` that held the labels.
    covariates
        By group and replicate: the columns of ``obs`` that are constant within each fit, and the means of the
        other numeric ones. None in results of format 1.
    selection
        Every gene's length, mean counts and ``status``, which is ``ok`` if it was selected. None in results
        of format 1, where each fit has a row for every gene.
    """

    fits: dict[str, dict[str, Fit]]
    cells: pd.DataFrame
    sampling: Sampling
    pooled: Fit | None
    group_by: str
    replicate: str | None
    covariates: pd.DataFrame | None = None
    selection: pd.DataFrame | None = None

    @property
    def gene_names(self) -> pd.Index:
        """Every gene of the counts, in their order."""
        if self.selection is not None:
            return self.selection.index
        return next(one for fits in self.fits.values() for one in fits.values()).genes.index

    @property
    def unfitted(self) -> pd.DataFrame | None:
        """The rows of `selection` that the fits do not have."""
        return None if self.selection is None else self.selection[self.selection["status"] != "ok"]

    @property
    def genes(self) -> pd.DataFrame:
        """Every fit's gene table, indexed by gene, with the columns ``group`` and ``replicate`` first.

        Genes that were not selected are listed under each fit too, with their status and no means. If that
        would take over 200,000 rows, they are listed once, with no group.
        """
        tables = {(g, r): one.genes for g, fits in self.fits.items() for r, one in fits.items()}
        rest = self.unfitted
        if rest is not None and len(rest) * len(tables) <= _MOST_REPEATED_ROWS:
            shared = rest.drop(columns=MEANS)
            tables = {key: one.reindex(self.gene_names).fillna(shared) for key, one in tables.items()}
            rest = None
        table = pd.concat(tables, names=["group", "replicate"]).reset_index(["group", "replicate"])
        return table if rest is None else pd.concat([table, rest])


def fit_groups(
    adata: AnnData | Counts,
    *,
    group_by: str,
    replicate: str | None = None,
    bins: int | None = None,
    min_cells: int = 50,
    genes: Genes = None,
    layers: tuple[str, str] | None = None,
    ambiguous: Ambiguous = "auto",
    model: ModelName = "bursty",
    noise: NoiseName = "length",
    procedure: Procedure = "default",
    at: Sequence[float] | None = None,
    grid: Sequence[int] | None = None,
    limits: Limits | None = None,
    landscape: bool = True,
    exponent: float | None = 1.0,
    covariate: str = "length",
    size_factors: SizeFactors = "auto",
    starts: int = 0,
    jobs: int | None = None,
    client: Any = None,
    checkpoint: MutableMapping[str, np.ndarray] | None = None,
    progress: bool = True,
) -> GroupFits:
    """Fit each group of cells, and each replicate of it, at one shared sampling point.

    Arguments that are not described here are those of `analysis.kinetics.fit`.

    Parameters
    ----------
    group_by, replicate
        Columns of ``adata.obs``. Cells without a label are left out.
    bins
        Cut a numeric `group_by`, such as pseudotime, into this many groups of equal size, named ``bin1``
        onwards. A column of fractions is cut into five by default.
    min_cells
        A group, or a replicate of one, with fewer cells is listed but not fitted.
    genes
        One list serves all groups. By default, the genes with enough counts in all cells together.
    at
        (log10 C_u, log10 λ_s). By default it maximises the sum of the groups' own likelihoods. The published
        procedure takes it from the pooled cells.
    size_factors
        ``auto`` also puts the groups on one scale, so that one that was sequenced more deeply does not seem
        to have larger bursts.
    """
    options = Options(model, noise, procedure, at, grid, limits, landscape, exponent, covariate, starts)
    workers = Workers(jobs, client, checkpoint, progress)
    counts, labels = _labelled(Counts.of(adata, layers, ambiguous), options, group_by, replicate, bins)
    cells, samples = fitted_samples(labels, min_cells, group_by, replicate)
    parts = list(samples.values())
    too_few = np.setdiff1d(np.arange(counts.n_cells), np.concatenate(parts), assume_unique=True)
    prepared = Prepared.of(counts, options, genes, size_factors, [*parts, too_few] if len(too_few) else parts)

    apart, pooled = prepared.apart(parts), None
    if options.searches:
        whole = prepared.whole()
        location = locate([whole] if options.published else apart, options, workers, whole.histograms.genes)
        pooled = replace(location.fit(whole, workers), scan=location.scan)
    else:
        location = locate(apart, options, workers)
    fits: dict[str, dict[str, Fit]] = {}
    for (group, name), data in zip(samples, apart, strict=True):
        logger.info("Fitting %s%s: %d cells", group, f", {name}" * bool(replicate), data.histograms.n_cells)
        fits.setdefault(group, {})[name] = location.fit(data, workers)
    known = covariates(counts.obs, samples)
    return GroupFits(fits, cells, location.sampling, pooled, group_by, replicate, known, prepared.table)


def _labelled(
    counts: Counts, options: Options, group_by: str, replicate: str | None, bins: int | None
) -> tuple[Counts, pd.DataFrame]:
    """The cells that have labels and counts, and their ``group`` and ``replicate``."""
    labels = pd.DataFrame({"group": label_values(counts.obs, group_by, bins)})
    labels["replicate"] = ALL if replicate is None else label_values(counts.obs, replicate)
    labelled = labels.notna().all(axis=1).to_numpy()
    if not labelled.all():
        logger.info("Left out %d cells that have no label", np.count_nonzero(~labelled))
    counts = counts.subset(labelled)
    filled = cells_to_fit(counts, options)
    return counts.subset(filled), labels[labelled][filled]


def fitted_samples(
    labels: pd.DataFrame, min_cells: int, group_by: str, replicate: str | None
) -> tuple[pd.DataFrame, dict[tuple[str, ...], np.ndarray]]:
    """The table of all groups and replicates, and the cells of those that are large enough."""
    every = members(labels)
    cells = pd.DataFrame([(*k, len(v)) for k, v in every.items()], columns=["group", "replicate", "cells"])
    cells["status"] = np.where(cells["cells"] >= min_cells, "ok", "too_few_cells")
    samples = {key: rows for key, rows in every.items() if len(rows) >= min_cells}
    if not samples:
        raise InputError(
            f"no group of {group_by!r} has {min_cells} cells{' in a replicate' * bool(replicate)}"
        )
    if len(samples) > MAX_FITS:
        raise InputError(
            f"{group_by!r} makes {len(samples):,} groups and replicates; the limit is {MAX_FITS:,}"
        )
    if len(samples) < len(cells):
        small = [" ".join(key[: 1 + bool(replicate)]) for key in every if key not in samples]
        more = f", and {len(small) - 10:,} more" * (len(small) > 10)
        logger.warning("Not fitted, for having under %d cells: %s%s.", min_cells, ", ".join(small[:10]), more)
    return cells, samples


def random_halves(strata: pd.DataFrame, *, rng: int | np.random.Generator = 0) -> np.ndarray:
    """Label each cell ``first`` or ``second`` at random, evenly within each combination of `strata`."""
    shuffled = strata.reset_index(drop=True).sample(frac=1, random_state=np.random.default_rng(rng))
    rank = shuffled.groupby(list(strata.columns), observed=True, dropna=False).cumcount().sort_index()
    return np.where(rank % 2, "second", "first")
