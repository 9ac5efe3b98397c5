"""The data-set-wide capture parameters, estimated continuously and with their uncertainty.

A point is (log10 λ_u of a reference gene, log10 λ_s, exponent). The profile log-likelihood, summed
over genes and samples of cells, is climbed by Newton's method: each pass refits every gene and returns its
gradient and curvature.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from analysis.kinetics.core.solution import BY_MOMENTS, CAPTURE, THETA, Solution, solve, vectors
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.estimation.data import Data, capture_slopes
from analysis.kinetics.results import Sampling

_WIDEST = 0.25  # a standard error above this, in log10, leaves the point unidentified
_TOLERANCE = 0.1  # of the summed log-likelihood; `describe` takes the last step
_MOST_OVERFIT = 10.0
_DISAGREEMENT_LEVEL = 0.05

Solutions = list[Solution]  # one for each sample


def total(solutions: Solutions) -> float:
    """The summed log-likelihood."""
    return sum(solution.log_likelihood.sum() for solution in solutions)


@dataclass(frozen=True, eq=False)
class PointSearch:
    """The samples of cells whose genes vote on the sampling point, and the box (3, 2) in which it is sought.

    `centre` is the log length of the reference gene.
    """

    samples: list[Data]
    centre: float
    box: np.ndarray
    workers: Workers

    @property
    def size(self) -> int:
        """2, or 3 if the exponent is estimated."""
        return 2 + int(self.box[2, 0] < self.box[2, 1])

    @cached_property
    def _chains(self) -> list[np.ndarray]:
        """For each sample, (genes, 2, 3): what turns a point into each gene's log capture rates."""
        return [capture_slopes(data.log_lengths - self.centre) for data in self.samples]

    def visit(self, point: np.ndarray, near: Solutions | None, curved: int = 5) -> Solutions:
        """Refit all genes at `point`, from where the solutions `near` predict them."""
        found = []
        for k, data in enumerate(self.samples):
            xs = vectors(np.nan, self._chains[k] @ point)
            if near is not None:
                moved = xs[:, CAPTURE] - near[k].x[:, CAPTURE]
                xs[:, THETA] = near[k].x[:, THETA] + np.einsum("gpc,gc->gp", near[k].profile[0], moved)
            starts = BY_MOMENTS if near is None else ()
            found.append(
                solve(
                    data.histograms, data.problem, xs, self.workers, starts=starts, curved=curved, final=False
                )
            )
        return found

    def slopes(self, solutions: Solutions) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's gradient, summed over samples, and the whole information in the estimated entries."""
        chain = np.concatenate(self._chains)[:, :, : self.size]
        gradients, informations = (np.concatenate([one.profile[k] for one in solutions]) for k in (1, 2))
        genes = np.concatenate([data.histograms.genes for data in self.samples])
        by_gene = pd.DataFrame(np.einsum("gc,gce->ge", gradients, chain)).groupby(genes, sort=False).sum()
        return by_gene.to_numpy(), (chain.transpose(0, 2, 1) @ informations @ chain).sum(axis=0)

    def climb(self, point: np.ndarray, solutions: Solutions | None = None) -> tuple[np.ndarray, Solutions]:
        """The top of the summed profile, and the genes' solutions there."""
        solutions, radius = solutions or self.visit(point, None), 0.5
        for _ in range(40):
            gradients, information = self.slopes(solutions)
            gradient = gradients.sum(axis=0)
            step = self._step(point, gradient, information, radius)
            if gradient @ step[: self.size] / 2 < _TOLERANCE:
                break
            trial = self.visit(point + step, solutions)
            if total(trial) > total(solutions):
                point, solutions = point + step, trial
            else:
                radius = 0.3 * np.abs(step).max()
        return point, solutions

    def _step(
        self, point: np.ndarray, gradient: np.ndarray, information: np.ndarray, radius: float
    ) -> np.ndarray:
        low, high = (self.box - point[:, None]).T
        free = np.flatnonzero(np.where(gradient > 0, high[: self.size], -low[: self.size]) > 1e-9)
        step = np.zeros(3)
        while len(free):
            values, axes = np.linalg.eigh(information[np.ix_(free, free)])
            along = axes.T @ gradient[free]
            step[free] = axes @ np.clip(along / np.maximum(np.abs(values), 1e-9), -radius, radius)
            room = np.where(step[free] > 0, high[free], -low[free])
            if (room > 1e-9).all():
                return step / max(1, (np.abs(step[free]) / room).max())
            step[:], free = 0, free[room > 1e-9]
        return step

    def _overfit_slope(self, point: np.ndarray, solutions: Solutions) -> np.ndarray:
        """The gradient of the log-likelihood that genes gain merely by fitting their own noise.

        That gain is tr(H⁻¹J)/2 a gene, from its information H and squared scores J. It leans the same way
        in every gene, so over thousands of them it would shift the top by about a standard error.
        """

        def overfit(at: Solution) -> np.ndarray:
            covariance, regular = at.covariance
            gain = np.einsum("gij,gji->g", covariance, at.squared_scores[:, THETA, THETA]) / 2
            counted = regular & at.interior[:, self.samples[0].model.free].all(axis=1)
            return np.where(counted, np.minimum(gain, _MOST_OVERFIT), np.nan)

        step = 0.03
        moved = [self.visit(point + step * axis, solutions, curved=3) for axis in np.eye(3)[: self.size]]
        here, *there = (np.concatenate([overfit(one) for one in each]) for each in (solutions, *moved))
        return np.nansum(there - here, axis=1) / step

    @property
    def _vague(self) -> np.ndarray:
        """The information of a point drawn anywhere in the box."""
        return np.diag(12 / np.ptp(self.box[: self.size], axis=1) ** 2)

    def _uncertainty(self, solutions: Solutions) -> tuple[np.ndarray, np.ndarray]:
        """The information, made positive, and the covariance of the point.

        The model is only approximately true, so the covariance is a sandwich over genes, though never
        narrower than the likelihood's own. It is no wider than a point drawn anywhere in the box.
        """
        gradients, information = self.slopes(solutions)
        values, axes = np.linalg.eigh(information)
        scales = np.sqrt(np.maximum(values, 1e-9))
        whitened = (gradients - gradients.mean(axis=0)) @ axes / scales
        excess, directions = np.linalg.eigh(whitened.T @ whitened)
        root = (axes * scales) @ directions / np.sqrt(np.maximum(excess, 1))
        return axes * scales**2 @ axes.T, np.linalg.inv(root @ root.T + self._vague)

    def disagreement(self, point: np.ndarray, solutions: Solutions) -> np.ndarray:
        """The covariance of the samples' own points beyond their errors; zero unless Cochran's Q shows one.

        All of it counts as uncertainty, undivided by their number: what matters to a sample's estimates is
        how far its own point lies from the shared one. The errors are the likelihood's own, not the sandwich:
        the samples have the same genes, so a gene's misfit moves them all alike.
        """
        none = np.zeros((self.size, self.size))
        if len(self.samples) < 2:
            return none
        own = []
        for data, solution in zip(self.samples, solutions, strict=True):
            alone = replace(self, samples=[data])
            top, there = alone.climb(point, [solution])
            own.append((top[: self.size], np.linalg.inv(alone._uncertainty(there)[0] + self._vague)))
        points, errors = map(np.array, zip(*own, strict=True))
        precisions = np.linalg.inv(errors)
        off = points - np.linalg.solve(precisions.sum(axis=0), np.einsum("kij,kj->i", precisions, points))
        q = np.einsum("ki,kij,kj->", off, precisions, off)
        if chdtrc(self.size * (len(points) - 1), q) > _DISAGREEMENT_LEVEL:
            return none
        weights = 1 / np.trace(errors, axis1=1, axis2=2)
        weights /= weights.sum()
        by_chance = np.einsum("k,kij->ij", weights * (1 - weights), errors) / (1 - weights @ weights)
        values, axes = np.linalg.eigh(np.cov(points.T, aweights=weights) - by_chance)
        return axes * np.maximum(values, 0) @ axes.T

    def describe(self, point: np.ndarray, solutions: Solutions, between: np.ndarray) -> Sampling:
        """The estimate, from the top that `climb` found. Its covariance includes that `between` samples."""
        information, covariance = self._uncertainty(solutions)
        on_edge = np.abs(self.box[: self.size] - point[: self.size, None]).min() < 1e-3
        if on_edge:  # the top lies beyond, where the curvature here says nothing
            covariance = np.linalg.inv(self._vague)
        elif covariance.diagonal().max() <= _WIDEST**2:
            pull = self.slopes(solutions)[0].sum(axis=0) - self._overfit_slope(point, solutions)
            step = np.linalg.solve(information + self._vague, pull)
            point = np.clip(point + np.pad(step, (0, 3 - self.size)), *self.box.T)
        covariance = covariance + between
        status = "unidentified" if on_edge or covariance.diagonal().max() > _WIDEST**2 else "estimated"
        to_c_u = np.array([[1, 0, -self.centre], [0, 1, 0], [0, 0, 1]])
        c_u, lambda_s, exponent = (to_c_u @ point).tolist()
        to_c_u = to_c_u[: self.size, : self.size]
        return Sampling(c_u, lambda_s, exponent, to_c_u @ covariance @ to_c_u.T, status)


def confidence_region(sampling: Sampling, level: float = 0.95) -> np.ndarray:
    """(200, 2): the outline of the joint region for (log10 C_u, log10 λ_s); empty unless estimated."""
    if sampling.covariance is None:
        return np.empty((0, 2))
    angles = np.linspace(0, 2 * np.pi, 200)
    circle = np.sqrt(-2 * np.log1p(-level)) * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.array(sampling.point) + circle @ np.linalg.cholesky(sampling.covariance[:2, :2]).T
