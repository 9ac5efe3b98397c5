"""Fitting every gene in every cluster, and moving each cell to its likeliest cluster, in turn."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.kinetics.assignment.cell_states import CellStates
from analysis.kinetics.core.climbing import SEARCH
from analysis.kinetics.core.likelihood import Problem
from analysis.kinetics.core.mixture import log_chances
from analysis.kinetics.core.solution import BY_MOMENTS, rough_tops
from analysis.kinetics.core.workers import Workers

_SETTLED = 0.002  # the share of cells that may still move
_WORTH_A_FIT = 1.0  # standard errors by which a gene's mean count in a cluster must have moved
_LEAST_LOG_CHANCE = -50.0  # so that one count that no cluster can explain does not outvote every other gene


@dataclass(frozen=True, eq=False)
class Mixture:
    """Cells as a mixture of `k` populations, within each of which the genes are independent.

    A cell in stratum z, with counts (u_g, s_g), has in cluster c the score
    ln π_c + Σ_g ln P(u_g, s_g | θ_gc, z), where π_c is the cluster's share of the cells.

    Attributes
    ----------
    xs
        The genes' parameter vectors, with their capture rates and with unknown kinetics.
    """

    states: CellStates
    problem: Problem
    xs: np.ndarray
    k: int
    workers: Workers

    def of_genes(self, mask: np.ndarray) -> Mixture:
        """The same mixture, knowing only some of the genes."""
        return replace(self, states=self.states.of_genes(mask), xs=self.xs[mask])

    def settle(self, labels: np.ndarray, rounds: int) -> Settled:
        """Go from `labels`, which may leave cells unassigned, until hardly any cell moves."""
        store, key = self.workers.checkpoint, self._key(labels, rounds)
        found = None if store is None else store.get(key)
        if found is None:
            found = self._iterate(labels, rounds)
            if store is not None:
                store[key] = found
        return Settled(
            self.states, found["log_chances"], found["shares"], int(found["rounds"]), bool(found["settled"])
        )

    def _iterate(self, labels: np.ndarray, rounds: int) -> np.ndarray:
        """The fields of `Settled` as one record, which a checkpoint can hold."""
        clusters = [_Cluster(self) for _ in range(self.k)]
        done, settled = 0, False
        while done < rounds and not settled:
            sizes = np.bincount(labels[labels >= 0], minlength=self.k)
            for number in np.flatnonzero(sizes):  # one that has lost its cells keeps its kinetics
                clusters[number].refit(labels == number)
            logs = np.column_stack([cluster.log_chances for cluster in clusters])
            shares = np.maximum(sizes, 1) / sizes.sum()
            likeliest = (self.states.per_cell(logs) + np.log(shares)).argmax(axis=1)
            done, settled, labels = done + 1, np.mean(likeliest != labels) < _SETTLED, likeliest
        fields = [
            ("log_chances", float, logs.shape),
            ("shares", float, self.k),
            ("rounds", int),
            ("settled", bool),
        ]
        return np.array((logs, shares, done, settled), dtype=fields)

    def _key(self, labels: np.ndarray, rounds: int) -> str:
        """A hash of all that `_iterate` depends on; the likelihood at a fixed point stands for the model."""
        if self.workers.checkpoint is None:
            return ""
        states, digest = self.states, hashlib.sha256(f"{self.k} {rounds}".encode())
        with np.errstate(divide="ignore"):
            model = log_chances(states.histograms, self.problem, np.nan_to_num(self.xs, nan=0.5))
        for array in (labels, model, states.stratum, states.indicator.indptr, states.indicator.indices):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


class _Cluster:
    """One cluster's kinetics, and the `log_chances` that they give to every state."""

    def __init__(self, mixture: Mixture) -> None:
        self._mixture, self._xs = mixture, mixture.xs.copy()
        self._fitted_means = np.full((len(self._xs), 2), np.inf)
        self.log_chances = np.full(len(mixture.states.histograms.states), _LEAST_LOG_CHANCE)

    def refit(self, members: np.ndarray) -> None:
        """Fit the genes whose counts in these cells differ from those that they were last fitted to."""
        states, problem, workers = self._mixture.states, self._mixture.problem, self._mixture.workers
        own = states.histograms_of(members)
        cells = own.states[:, 2]
        sums = [np.add.reduceat(counts * counts * cells, own.gene_starts) for counts in own.states.T[:2]]
        squares = np.column_stack(sums) / own.n_cells
        errors = np.sqrt(np.maximum(squares - own.means**2, 0) / own.n_cells)
        moved = (np.abs(own.means - self._fitted_means) > _WORTH_A_FIT * errors).any(axis=1)
        if not len(genes := np.flatnonzero(moved)):
            return
        starts = np.array(BY_MOMENTS if np.isnan(self._xs).any() else ())
        xs = workers.map(rough_tops, own.take(genes), self._xs[genes], problem, starts, evaluations=8)
        self._xs[genes], self._fitted_means[genes] = xs, own.means[genes]
        with np.errstate(divide="ignore"):
            logs = log_chances(states.histograms.take(genes), problem, xs, SEARCH)
        self.log_chances[moved[states.gene]] = np.fmax(logs, _LEAST_LOG_CHANCE)


@dataclass(frozen=True, eq=False)
class Settled:
    """The end of `Mixture.settle`: (states, k) `log_chances`, and the clusters' `shares` of the cells."""

    states: CellStates
    log_chances: np.ndarray
    shares: np.ndarray
    rounds: int
    converged: bool

    @cached_property
    def scores(self) -> np.ndarray:
        """(cells, k): the log of each cluster's posterior probability, up to a constant for each cell."""
        return self.states.per_cell(self.log_chances) + np.log(self.shares)

    @property
    def labels(self) -> np.ndarray:
        """Each cell's likeliest cluster."""
        return self.scores.argmax(axis=1)

    def misfit(self) -> np.ndarray:
        """(cells,): how far each cell's log-likelihood is below that of its cluster's cells of the same size.

        It is in standard deviations of a sum of independent genes.
        """
        histograms, stratum, labels = self.states.histograms, self.states.stratum, self.labels
        likelihoods, misfit = self.states.per_cell(self.log_chances), np.zeros(len(labels))
        for cluster in np.unique(labels):
            members, logs = labels == cluster, self.log_chances[:, cluster]
            cells = self.states.tally(members)
            n, first, second = (
                np.add.reduceat(cells * logs**power, histograms.offsets[:-1]).reshape(
                    len(histograms.genes), -1
                )
                for power in (0, 1, 2)
            )
            mean = first / np.maximum(n, 1)
            spread = np.sqrt(np.maximum((second / np.maximum(n, 1) - mean**2).sum(axis=0), 1e-6))
            misfit[members] = (mean.sum(axis=0)[stratum[members]] - likelihoods[members, cluster]) / spread[
                stratum[members]
            ]
        return misfit
