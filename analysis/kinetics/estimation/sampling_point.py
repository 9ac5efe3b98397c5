"""The data-set-wide capture parameters, estimated continuously and with their uncertainty.

A point is (log10 λ_u of a reference gene, log10 λ_s, exponent). The summed profile log-likelihood is
climbed by Newton's method: each pass refits every gene and returns its gradient and curvature.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import Problem
from analysis.kinetics.core.solution import BY_MOMENTS, CAPTURE, THETA, Solution, solve, vectors
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.results import Sampling

EXPONENT_RANGE = (-0.5, 2.0)
_WIDEST = 0.25  # a standard error above this, in log10, leaves the point unidentified
_TOLERANCE = 0.1  # of the summed log-likelihood; `describe` takes the last step
_MOST_OVERFIT = 10.0


def capture_rates(sampling: Sampling, log_lengths: np.ndarray) -> np.ndarray:
    """(genes, 2): log10 λ_u and λ_s."""
    unspliced = sampling.log10_c_u + sampling.exponent * log_lengths
    return np.column_stack([unspliced, np.full(len(log_lengths), sampling.log10_lambda_s)])


def capture_slopes(log_lengths: np.ndarray) -> np.ndarray:
    """(genes, 2, 3): the derivatives of `capture_rates` in log10 C_u, log10 λ_s and the exponent."""
    slopes = np.tile(np.eye(2, 3), (len(log_lengths), 1, 1))
    slopes[:, 0, 2] = log_lengths
    return slopes


@dataclass(frozen=True, eq=False)
class PointSearch:
    """The genes that vote on the sampling point, and the box (3, 2) in which it is sought.

    `log_lengths` are measured from that of the reference gene, `centre`.
    """

    histograms: Histograms
    problem: Problem
    log_lengths: np.ndarray
    centre: float
    box: np.ndarray
    workers: Workers

    @property
    def size(self) -> int:
        """2, or 3 if the exponent is estimated."""
        return 2 + int(self.box[2, 0] < self.box[2, 1])

    def visit(self, point: np.ndarray, near: Solution | None, curved: int = 5) -> Solution:
        """Refit all genes at `point`, from where the solution `near` predicts them."""
        xs = vectors(np.nan, capture_slopes(self.log_lengths) @ point)
        if near is not None:
            moved = xs[:, CAPTURE] - near.x[:, CAPTURE]
            xs[:, THETA] = near.x[:, THETA] + np.einsum("gpc,gc->gp", near.profile[0], moved)
        starts = BY_MOMENTS if near is None else ()
        return solve(
            self.histograms, self.problem, xs, self.workers, starts=starts, curved=curved, final=False
        )

    def slopes(self, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's gradient and information in the estimated entries of the point."""
        chain = capture_slopes(self.log_lengths)[:, :, : self.size]
        _, gradient, information = solution.profile
        return np.einsum("gc,gce->ge", gradient, chain), chain.transpose(0, 2, 1) @ information @ chain

    def climb(self, point: np.ndarray, solution: Solution) -> tuple[np.ndarray, Solution]:
        """The top of the summed profile, and the genes' solution there."""
        radius = 0.5
        for _ in range(40):
            gradient, information = (per_gene.sum(axis=0) for per_gene in self.slopes(solution))
            step = self._step(point, gradient, information, radius)
            if gradient @ step[: self.size] / 2 < _TOLERANCE:
                break
            trial = self.visit(point + step, solution)
            if trial.log_likelihood.sum() > solution.log_likelihood.sum():
                point, solution = point + step, trial
            else:
                radius = 0.3 * np.abs(step).max()
        return point, solution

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

    def _overfit_slope(self, point: np.ndarray, solution: Solution) -> np.ndarray:
        """The gradient of the log-likelihood that genes gain merely by fitting their own noise.

        That gain is tr(H⁻¹J)/2 a gene, from its information H and squared scores J. It leans the same way
        in every gene, so over thousands of them it would shift the top by about a standard error.
        """

        def overfit(at: Solution) -> np.ndarray:
            covariance, regular = at.covariance
            gain = np.einsum("gij,gji->g", covariance, at.squared_scores[:, THETA, THETA]) / 2
            return np.where(
                regular & at.interior[:, free].all(axis=1), np.minimum(gain, _MOST_OVERFIT), np.nan
            )

        step, free = 0.03, (self.problem.lower < self.problem.upper)[THETA]
        moved = (self.visit(point + step * axis, solution, curved=3) for axis in np.eye(3)[: self.size])
        here = overfit(solution)
        return np.array([np.nansum(overfit(there) - here) / step for there in moved])

    def describe(self, point: np.ndarray, solution: Solution) -> Sampling:
        """The estimate, from the top that `climb` found, with its covariance.

        The model is only approximately true, so the covariance is a sandwich over genes, though never
        narrower than the likelihood's own. It is no wider than a point drawn anywhere in the box.
        """
        gradients, informations = self.slopes(solution)
        box = self.box[: self.size]
        vague = np.diag(12 / np.ptp(box, axis=1) ** 2)
        values, axes = np.linalg.eigh(informations.sum(axis=0))
        scales = np.sqrt(np.maximum(values, 1e-9))
        whitened = (gradients - gradients.mean(axis=0)) @ axes / scales
        excess, directions = np.linalg.eigh(whitened.T @ whitened)
        root = (axes * scales) @ directions / np.sqrt(np.maximum(excess, 1))
        covariance = np.linalg.inv(root @ root.T + vague)
        on_edge = np.abs(box - point[: self.size, None]).min() < 1e-3
        status = "unidentified" if on_edge or covariance.diagonal().max() > _WIDEST**2 else "estimated"
        if status == "estimated":
            pull = gradients.sum(axis=0) - self._overfit_slope(point, solution)
            step = np.linalg.solve(axes * scales**2 @ axes.T + vague, pull)
            point = np.clip(point + np.pad(step, (0, 3 - self.size)), *self.box.T)
        if on_edge:  # the top lies beyond, where the curvature here says nothing
            covariance = np.linalg.inv(vague)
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
