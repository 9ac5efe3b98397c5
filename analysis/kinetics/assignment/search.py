"""Finding the clusters, and finding them again without some of the genes."""

from __future__ import annotations

import itertools
import logging
from dataclasses import dataclass

import numpy as np
from tqdm.auto import tqdm

from analysis.errors import InputError
from analysis.kinetics.assignment.cell_states import CellStates
from analysis.kinetics.assignment.rounds import Mixture, Settled
from analysis.kinetics.assignment.starts import first_guess, guess_near, variability
from analysis.kinetics.core.solution import vectors
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.counts.strata import stratify
from analysis.kinetics.estimation.data import Data
from analysis.kinetics.estimation.samples import Prepared
from analysis.kinetics.results import Sampling

logger = logging.getLogger(__name__)

FEWEST_GENES = 10
_RANDOM_STARTS = 2
MOST_ENTRIES = 200_000_000  # nonzero counts of the informative genes, which are held in memory


@dataclass(frozen=True, eq=False)
class Found:
    """Clusters as numbers from 0. See `analysis.kinetics.Clustering` for the rest.

    Attributes
    ----------
    scores
        (cells, k), from all informative genes.
    held_out
        For each fold, its genes, and the scores without them, in the same order of clusters.
    """

    scores: np.ndarray
    held_out: list[tuple[np.ndarray, np.ndarray]]
    misfit: np.ndarray
    agreement: float
    rounds: int
    converged: bool

    @property
    def labels(self) -> np.ndarray:
        """Each cell's likeliest cluster."""
        return self.scores.argmax(axis=1)

    @property
    def stability(self) -> float:
        """The mean adjusted Rand index between the labels and those without each fold."""
        return float(np.mean([_rand_index(self.scores, scores) for _, scores in self.held_out]))

    @property
    def cell_stability(self) -> np.ndarray:
        """(cells,): the share of the folds without which the cell is in the same cluster."""
        return np.mean([scores.argmax(axis=1) == self.labels for _, scores in self.held_out], axis=0)


@dataclass(frozen=True, eq=False)
class Search:
    """The `mixture` of the informative genes, which stand in it in the order of the data.

    `ranks` says which is the most variable (0), the next (1), and so on.
    """

    mixture: Mixture
    ranks: np.ndarray

    @classmethod
    def of(
        cls, prepared: Prepared, whole: Data, sampling: Sampling, k: int, n_genes: int, workers: Workers
    ) -> Search:
        """For the `n_genes` most variable genes of all cells together, at their sampling point."""
        ranks = np.argsort(np.argsort(-variability(whole.histograms), kind="stable"))
        data, counts = whole.take(np.flatnonzero(ranks < n_genes)), prepared.counts
        genes = data.histograms.genes
        if len(genes) < FEWEST_GENES:
            raise InputError(
                f"clustering needs at least {FEWEST_GENES} genes that can be fitted, not {len(genes)}"
            )
        if (
            counts.per_gene.detected[counts.adata.var_names.get_indexer(genes)].max(axis=1).sum()
            > MOST_ENTRIES
        ):
            raise InputError(f"the genes to cluster by have over {MOST_ENTRIES:,} nonzero counts; use fewer")
        logger.info("Clustering %s cells by %s genes.", f"{counts.n_cells:,}", f"{len(genes):,}")
        states = CellStates.of(counts, data.histograms, stratify(prepared.factors.values).of_cell)
        xs = vectors(np.nan, data.capture_rates(sampling))
        return cls(Mixture(states, data.problem, xs, k, workers), ranks[ranks < n_genes])

    @property
    def stratum(self) -> np.ndarray:
        """Each cell's."""
        return self.mixture.states.stratum

    @property
    def ranked_genes(self) -> np.ndarray:
        """The informative genes, the most variable first."""
        return self.mixture.states.histograms.genes[np.argsort(self.ranks)]

    def run(self, given: np.ndarray | None, rounds: int, folds: int, rng: np.random.Generator) -> Found:
        """Cluster by all genes, from the `given` labels if any; then by each half, and without each fold."""
        mixture, k, n_cells = self.mixture, self.mixture.k, len(self.stratum)

        def again(genes: np.ndarray, near: Settled) -> np.ndarray:
            part = mixture.of_genes(genes)
            return part.settle(guess_near(part.states, near.labels, k, rng), rounds).scores

        def agreement_about(clusters: Settled) -> float:
            """The least that the two halves agree with each other and with these clusters."""
            found = [clusters.scores, *(again(self.ranks % 2 == half, clusters) for half in (0, 1))]
            return min(_rand_index(*pair) for pair in itertools.combinations(found, 2))

        start = first_guess(mixture.states, k, rng) if given is None else given.astype(np.int64)
        main = mixture.settle(start, rounds)
        agreement = agreement_about(main)
        if given is None and is_chance(agreement, n_cells):  # k-means can miss what only the kinetics show
            rivals = [mixture.settle(rng.integers(k, size=n_cells), rounds) for _ in range(_RANDOM_STARTS)]
            main = max([main, *rivals], key=lambda settled: settled.scores.max(axis=1).sum())
            agreement = agreement_about(main)
        names, fold_of = mixture.states.histograms.genes, self.ranks % folds
        held_out = [
            (names[fold_of == fold], _matched(again(fold_of != fold, main), main.labels))
            for fold in tqdm(
                range(folds), desc="Held-out genes", unit="fold", disable=not mixture.workers.progress
            )
        ]
        return Found(main.scores, held_out, main.misfit(), agreement, main.rounds, main.converged)


def is_chance(agreement: float, n_cells: int) -> bool:
    """Whether an adjusted Rand index is as low as few cells, or errors in their sizes, can make it."""
    return agreement < max(0.05, 20 / n_cells)


def _rand_index(first: np.ndarray, second: np.ndarray) -> float:
    """The adjusted Rand index between the likeliest clusters of two tables of scores."""
    from sklearn.metrics import adjusted_rand_score

    first, second = first.argmax(axis=1), second.argmax(axis=1)
    return float(adjusted_rand_score(first, second)) if np.ptp(first) else 0.0  # one cluster shows nothing


def _matched(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(cells, k) `scores`, with the clusters in the order that agrees best with `labels`."""
    from scipy.optimize import linear_sum_assignment

    k = scores.shape[1]
    common = np.bincount(labels * k + scores.argmax(axis=1), minlength=k * k).reshape(k, k)
    return scores[:, linear_sum_assignment(common, maximize=True)[1]]
