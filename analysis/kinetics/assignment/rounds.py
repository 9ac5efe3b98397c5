"""Fitting every gene in every cluster, and moving each cell to its likeliest cluster, in turn."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from analysis.kinetics.assignment.cell_states import CellStates
from analysis.kinetics.core.likelihood import Problem
from analysis.kinetics.core.mixture import log_chances
from analysis.kinetics.core.solution import BY_MOMENTS, solve
from analysis.kinetics.core.workers import Workers

_SETTLED = 0.002  # the share of cells that may still move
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
        xs = [self.xs] * self.k
        logs = np.full((len(self.states.histograms.states), self.k), _LEAST_LOG_CHANCE)
        done, settled = 0, False
        while done < rounds and not settled:
            sizes = np.bincount(labels[labels >= 0], minlength=self.k)
            for cluster in np.flatnonzero(sizes):  # one that has lost its cells keeps its kinetics
                own = self.states.histograms_of(labels == cluster)
                starts = () if np.isfinite(xs[cluster]).all() else BY_MOMENTS
                xs[cluster] = solve(
                    own, self.problem, xs[cluster], self.workers, starts=starts, final=False
                ).x
                logs[:, cluster] = np.fmax(
                    log_chances(self.states.histograms, self.problem, xs[cluster]), _LEAST_LOG_CHANCE
                )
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
        model = log_chances(states.histograms, self.problem, np.nan_to_num(self.xs, nan=0.5))
        for array in (labels, model, states.stratum, states.indicator.indptr, states.indicator.indices):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Settled:
    """The end of `Mixture.settle`: (states, k) `log_chances`, and the clusters' `shares` of the cells."""

    states: CellStates
    log_chances: np.ndarray
    shares: np.ndarray
    rounds: int
    converged: bool

    def scores(self) -> np.ndarray:
        """(cells, k): the log of each cluster's posterior probability, up to a constant for each cell."""
        return self.states.per_cell(self.log_chances) + np.log(self.shares)

    def misfit(self, labels: np.ndarray) -> np.ndarray:
        """(cells,): how far each cell's log-likelihood is below that of its cluster's cells of the same size.

        It is in standard deviations of a sum of independent genes.
        """
        histograms, stratum = self.states.histograms, self.states.stratum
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
