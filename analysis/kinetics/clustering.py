"""Clusters of cells that differ in their kinetics, after meK-Means (Chari, Gorin & Pachter 2024)."""

from __future__ import annotations

import logging
from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from analysis.errors import InputError
from analysis.kinetics.assignment.held_out import held_out_data
from analysis.kinetics.assignment.search import Search, is_chance
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.counts.ambiguous import Ambiguous
from analysis.kinetics.counts.labels import covariates, label_values
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.selection import Genes
from analysis.kinetics.counts.sizes import SizeFactors
from analysis.kinetics.estimation.location import locate
from analysis.kinetics.estimation.options import Options
from analysis.kinetics.estimation.samples import Prepared, cells_to_fit
from analysis.kinetics.groups import ALL, GroupFits, fitted_samples
from analysis.kinetics.results import Fit
from analysis.model_names import ModelName, NoiseName
from analysis.stored import stored

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)

MOST_CLUSTERS = 100
FOLDS = 5
_MARKER_FLOOR = 0.2  # counts added to each mean, so that a ratio of hardly any counts makes no marker
_LEAST_STABILITY = 0.6


@stored("kinetics.Clustering")
@dataclass(frozen=True, eq=False, kw_only=True)
class Clustering(GroupFits):
    """Cells in clusters, and the clusters' fits, which `compare` takes like those of any groups.

    Each gene is fitted to clusters that were found without it, so it can be tested for a difference between
    them. There is no `pooled` fit.

    Attributes
    ----------
    assignments
        Every cell's ``cluster``; its posterior ``probability`` of being there; its ``stability``, the share
        of five clusterings, each without a fifth of the genes, that also put it there; and its ``misfit``,
        the standard deviations by which it is less likely than the cluster's other cells. Cells that were
        left out have none.
    stability
        The mean adjusted Rand index between the clusters and those five clusterings.
    agreement
        The adjusted Rand index between clusterings by two halves of the genes, or between either and the
        clusters if that is lower. It is near 0 if the cells are one population.
    informative
        The genes that the cells were clustered by, the most variable first.
    rounds, converged
        How often the cells were reassigned, and whether they had then stopped moving.
    """

    assignments: pd.DataFrame
    stability: float
    agreement: float
    informative: pd.Index
    rounds: int
    converged: bool

    @property
    def is_one_population(self) -> bool:
        """Whether the two halves of the genes agree no better than chance."""
        return is_chance(self.agreement, self.assignments["cluster"].count())

    @property
    def expression(self) -> pd.DataFrame:
        """Genes x fitted clusters: the mean unspliced plus spliced count of a cell with size factors of 1."""
        columns = {}
        for name, fits in self.fits.items():
            parts = [fit.histograms for fit in fits.values()]
            totals = sum(part.means * part.n_cells for part in parts)
            columns[name] = np.sum(totals / sum(part.cells @ part.sizes for part in parts), axis=1)
        return pd.DataFrame(columns, pd.Index(parts[0].genes, name="gene"))

    def markers(self, n: int = 5) -> pd.Series:
        """For each cluster, up to `n` genes whose `expression` is the most times that of any other cluster.

        Returns the cluster's name, indexed by gene.
        """
        means = self.expression + _MARKER_FLOOR
        lead = means.max(axis=1) / np.sort(means, axis=1)[:, -2:][:, 0]
        highest = means.idxmax(axis=1)[lead.sort_values(ascending=False).index]
        return pd.concat([highest[highest == name][:n] for name in means]).rename("cluster")


def cluster(
    adata: AnnData | Counts,
    *,
    k: int | None = None,
    start: str | None = None,
    replicate: str | None = None,
    n_genes: int = 500,
    rounds: int = 30,
    min_cells: int = 50,
    rng: int | np.random.Generator = 0,
    genes: Genes = None,
    layers: tuple[str, str] | None = None,
    ambiguous: Ambiguous = "auto",
    model: ModelName = "bursty",
    noise: NoiseName = "length",
    at: Sequence[float] | None = None,
    size_factors: SizeFactors = "auto",
    jobs: int | None = None,
    client: Any = None,
    checkpoint: MutableMapping[str, np.ndarray] | None = None,
    progress: bool = True,
) -> Clustering:
    """Sort the cells into `k` clusters, each with its own kinetics for every gene.

    Arguments that are not described here are those of `analysis.kinetics.fit`.

    Parameters
    ----------
    k
        The number of clusters. They are named ``1`` onwards, the largest first.
    start
        A column of ``adata.obs`` with labels to start from, which then give the clusters their number and
        their names. Cells without a label are clustered too.
    replicate
        A column of ``adata.obs``: each replicate of each cluster is fitted apart, for `compare`. It has no
        part in the clustering. Cells without a replicate are left out.
    n_genes
        The cells are clustered by this many of the fitted genes: the most variable.
    rounds
        The most times that the cells are reassigned.
    min_cells
        A cluster, or a replicate of one, with fewer cells is listed but not fitted.
    rng
        The seed of the first guess at the clusters.
    """
    options = Options(model, noise, "default", at, (1, 1), None, False, 1.0, "length", 0)
    workers, everyone = Workers(jobs, client, checkpoint, progress), Counts.of(adata, layers, ambiguous)
    replicates = (
        pd.Categorical([ALL] * everyone.n_cells)
        if replicate is None
        else label_values(everyone.obs, replicate)
    )
    used = cells_to_fit(everyone, options) & replicates.notna()
    counts, replicates = everyone.subset(used), replicates[used]
    given = None if start is None else label_values(counts.obs, start).remove_unused_categories()
    k = _number_of_clusters(k, given, counts.n_cells, min_cells)
    if rounds < 1:
        raise InputError(f"rounds must be at least 1, not {rounds}")

    prepared = Prepared.of(counts, options, genes, size_factors)
    whole = prepared.whole()
    search = Search.of(prepared, whole, locate([whole], options, workers).sampling, k, n_genes, workers)
    found = search.run(None if given is None else given.codes, rounds, FOLDS, np.random.default_rng(rng))
    names = _names(found.labels, k) if given is None else given.categories.to_numpy()
    order = sorted(names, key=int) if given is None else names
    labels = pd.DataFrame({"group": pd.Categorical(names[found.labels], order), "replicate": replicates})

    cells, samples = fitted_samples(labels, min_cells, "cluster", replicate)
    apart = held_out_data(counts, whole, search.stratum, found, replicates.codes, list(samples.values()))
    location = locate(apart, options, workers)
    fits: dict[str, dict[str, Fit]] = {}
    for (group, name), data in zip(samples, apart, strict=True):
        fits.setdefault(group, {})[name] = location.fit(data, workers)
    assignments = pd.DataFrame(
        {
            "cluster": labels["group"].array,
            "probability": softmax(found.scores, axis=1).max(axis=1),
            "stability": found.cell_stability,
            "misfit": found.misfit,
        },
        np.flatnonzero(used),
    )
    result = Clustering(
        *(fits, cells, location.sampling, None, "cluster", replicate),
        covariates=covariates(counts.obs, samples),
        selection=whole.table,
        assignments=assignments.reindex(range(len(used))).set_axis(everyone.obs.index.rename("cell")),
        stability=found.stability,
        agreement=found.agreement,
        informative=pd.Index(search.ranked_genes, name="gene"),
        rounds=found.rounds,
        converged=found.converged,
    )
    _warn_of_weak_clusters(result)
    return result


def _number_of_clusters(k: int | None, given: pd.Categorical | None, n_cells: int, min_cells: int) -> int:
    if given is not None:
        if k not in (None, len(given.categories)):
            raise InputError(
                f"the starting labels make {len(given.categories)} clusters, not {k}; leave k out"
            )
        k = len(given.categories)
    if k is None:
        raise InputError("give the number of clusters (k), or labels to start from (start)")
    if not 2 <= k <= MOST_CLUSTERS:
        raise InputError(f"the number of clusters must be between 2 and {MOST_CLUSTERS}, not {k}")
    if n_cells < k * max(min_cells, 2):
        raise InputError(f"{n_cells:,} cells are too few for {k} clusters of {min_cells} cells")
    return k


def _names(labels: np.ndarray, k: int) -> np.ndarray:
    """Each cluster's rank by size, as text."""
    ranks = np.argsort(np.argsort(-np.bincount(labels, minlength=k), kind="stable"))
    return (ranks + 1).astype(str).astype(object)


def _warn_of_weak_clusters(result: Clustering) -> None:
    if result.is_one_population:
        logger.warning(
            "Two halves of the genes find unrelated clusters: the cells may well be one population."
        )
        return
    if not result.converged:
        logger.warning("Cells were still changing clusters in the last round; allow more rounds.")
    stability = result.assignments.groupby("cluster", observed=False)["stability"].mean()
    if stability.isna().any():
        logger.warning(
            "These clusters lost all their cells: %s.", ", ".join(stability.index[stability.isna()])
        )
    if len(weak := stability.index[stability < _LEAST_STABILITY]):
        logger.warning(
            "These clusters do not hold together without some of the genes, so their fits are blurred with "
            "those of others: %s.",
            ", ".join(weak),
        )
