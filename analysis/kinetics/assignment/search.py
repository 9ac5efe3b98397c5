"""Finding the clusters, and finding them again without some of the genes."""

from __future__ import annotations

import logging
from dataclasses import dataclass

import numpy as np
from tqdm.auto import tqdm

from analysis.errors import InputError
from analysis.kinetics.assignment.cell_states import CellStates
from analysis.kinetics.assignment.rounds import Mixture
from analysis.kinetics.assignment.starts import first_guess, guess_near, variability
from analysis.kinetics.core.solution import vectors
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.counts.strata import stratify
from analysis.kinetics.estimation.data import Data
from analysis.kinetics.estimation.samples import Prepared
from analysis.kinetics.results import Sampling

logger = logging.getLogger(__name__)

FEWEST_GENES = 10
_LATER_ROUNDS = 8  # of the runs without some genes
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
        """Cluster by all genes, from the `given` labels if any; then without each fold, and by each half."""
        mixture, k = self.mixture, self.mixture.k
        with tqdm(
            total=1 + folds + 2, desc="Clusters", unit="run", disable=not mixture.workers.progress
        ) as bar:
            main = mixture.settle(
                first_guess(mixture.states, k, rng) if given is None else given.astype(np.int64), rounds
            )
            labels = main.scores().argmax(axis=1)
            bar.update()

            def again(genes: np.ndarray, near: np.ndarray | None) -> np.ndarray:
                part = mixture.of_genes(genes)
                guess = (
                    first_guess(part.states, k, rng)
                    if near is None
                    else guess_near(part.states, near, k, rng)
                )
                scores = part.settle(guess, min(rounds, _LATER_ROUNDS)).scores()
                bar.update()
                return scores

            names, fold_of = mixture.states.histograms.genes, self.ranks % folds
            held_out = [
                (names[fold_of == f], _matched(again(fold_of != f, labels), labels)) for f in range(folds)
            ]
            agreement = _rand_index(*(again(self.ranks % 2 == half, None) for half in (0, 1)))
        return Found(main.scores(), held_out, main.misfit(labels), agreement, main.rounds, main.converged)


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
