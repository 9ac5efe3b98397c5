"""Every gene's maximum at one sampling point, and how it would move with that point."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import FINAL_DENSITY, LAMBDA_S, LAMBDA_U, SEARCH_DENSITY, Problem
from analysis.kinetics.core.scan import solve_genes
from analysis.kinetics.core.simd import LANES
from analysis.kinetics.core.workers import Workers

THETA, CAPTURE = slice(0, 3), slice(LAMBDA_U, LAMBDA_S + 1)
BY_MOMENTS = (np.nan,)
EVERY_START = (np.nan, 0.1, 0.9)  # see `analysis.kinetics.core.scan.start_at`
FINAL_TOLERANCE = 1e-5


def vectors(theta: np.ndarray | float, capture: np.ndarray) -> np.ndarray:
    """(genes, 8) parameter vectors from log10 (x, β, γ), NaN if unknown, and log10 (λ_u, λ_s)."""
    xs = np.zeros((len(capture), LANES))
    xs[:, THETA], xs[:, CAPTURE] = theta, capture
    return xs


@dataclass(frozen=True, eq=False)
class Solution:
    """The output of `solve_genes`. Arrays have one row a gene, and derivatives are in log10 parameters."""

    packed: np.ndarray
    problem: Problem

    @property
    def x(self) -> np.ndarray:
        """The parameter vectors."""
        return self.packed[:, 0]

    @property
    def log_likelihood(self) -> np.ndarray:
        """Natural log, summed over cells."""
        return self.packed[:, 1, 0]

    @property
    def promised(self) -> np.ndarray:
        """The gain that the optimiser still expected when it stopped."""
        return self.packed[:, 1, 1]

    @property
    def squared_scores(self) -> np.ndarray:
        """The sum over cells of the outer product of their gradients."""
        return self.packed[:, 2 : 2 + LANES]

    @property
    def gradient(self) -> np.ndarray:
        """Of the log-likelihood."""
        return self.packed[:, 2 + LANES]

    @property
    def information(self) -> np.ndarray:
        """Minus the Hessian, as far as it was asked for."""
        return self.packed[:, 3 + LANES :]

    @property
    def interior(self) -> np.ndarray:
        """(genes, 3): which of (x, β, γ) are off their bounds."""
        theta = self.x[:, THETA]
        return (theta > self.problem.lower[THETA] + 1e-9) & (theta < self.problem.upper[THETA] - 1e-9)

    def invert(self, information: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse over the interior parameters, zero for the rest, and whether it exists."""
        both = self.interior[:, :, None] & self.interior[:, None, :]
        values, axes = np.linalg.eigh(np.where(both, np.nan_to_num(information[:, THETA, THETA]), np.eye(3)))
        floor = np.maximum(1e-10 * values[:, -1:], 1e-6)
        inverse = (axes / np.maximum(values, floor)[:, None, :]) @ axes.transpose(0, 2, 1)
        return inverse * both, values[:, 0] > floor[:, 0]

    @cached_property
    def covariance(self) -> tuple[np.ndarray, np.ndarray]:
        """Of (x, β, γ) at a fixed sampling point, and whether the Hessian is regular."""
        return self.invert(self.information)

    @cached_property
    def profile(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With (x, β, γ) kept at their best as the capture rates move: their slopes (genes, 3, 2), and the
        gradient (genes, 2) and information (genes, 2, 2) of the log-likelihood."""
        regular = self.covariance[1] & self.information.any(axis=(1, 2))
        information = np.where(regular[:, None, None], self.information, self.squared_scores)
        slopes = -self.invert(information)[0] @ information[:, THETA, CAPTURE]
        gradient = self.gradient[:, CAPTURE] + np.einsum("gp,gpc->gc", self.gradient[:, THETA], slopes)
        return slopes, gradient, information[:, CAPTURE, CAPTURE] + information[:, CAPTURE, THETA] @ slopes


def solve(
    histograms: Histograms,
    problem: Problem,
    xs: np.ndarray,
    workers: Workers,
    *,
    starts: tuple[float, ...] = (),
    curved: int = 0,
    final: bool = True,
    label: str | None = None,
) -> Solution:
    """Maximise each gene's likelihood from `xs` and from further `starts`.

    The Hessian is found for the first `curved` parameters. Unless `final`, accuracy is that of the scan's
    quadrature, which is enough to steer by.
    """
    accuracy = (FINAL_DENSITY, FINAL_TOLERANCE) if final else (SEARCH_DENSITY, 1e-3)
    arguments = xs, problem, np.array(starts, dtype=float), *accuracy, curved
    evaluations = 4 + 6 * len(starts) + curved
    packed = workers.map(solve_genes, histograms, *arguments, evaluations=evaluations, label=label)
    return Solution(packed, problem)
