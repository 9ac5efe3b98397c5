"""Every gene's maximum at one sampling point, and how it would move with that point."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.kinetics.core.climbing import FINAL, STEERING, Accuracy, Climbs
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import CAPTURE, THETA, Problem
from analysis.kinetics.core.starts import fresh_starts
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.core.workspace import ENTRIES, POINT, pack_width

BY_MOMENTS = (np.nan,)
EVERY_START = (np.nan, 0.1, 0.9)  # see `fresh_starts`
_SOLVED = np.dtype([("top", POINT), ("information", float, (ENTRIES, ENTRIES))])
_MOST_STATES_FOR_EVERY_START = 50_000  # a gene with more takes seconds for each, and gets only the first
_DIFFERENCE = 1e-6  # the step over which the gradient's change gives the Hessian


def vectors(theta: np.ndarray | float, capture: np.ndarray) -> np.ndarray:
    """(genes, 8) parameter vectors from log10 (x, β, γ), NaN if unknown, and log10 (λ_u, λ_s)."""
    xs = np.zeros((len(capture), ENTRIES))
    xs[:, THETA], xs[:, CAPTURE] = theta, capture
    return xs


@dataclass(frozen=True, eq=False)
class Solution:
    """Arrays have one row a gene, and derivatives are in log10 parameters.

    Attributes
    ----------
    x
        The parameter vectors.
    log_likelihood, gradient
        Natural log, summed over cells.
    promised
        The gain that the optimiser still expected when it stopped.
    squared_scores
        The sum over cells of the outer product of their gradients.
    information
        Minus the Hessian, as far as it was asked for.
    """

    x: np.ndarray
    log_likelihood: np.ndarray
    gradient: np.ndarray
    promised: np.ndarray
    squared_scores: np.ndarray
    information: np.ndarray
    problem: Problem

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


def rough_tops(histograms: Histograms, xs: np.ndarray, problem: Problem, positions: np.ndarray) -> np.ndarray:
    """The highest of the tops reached from `xs`, unless NaN, and from fresh starts, to within about 0.01."""
    fresh = fresh_starts(histograms, problem, np.repeat(xs[:, None], len(positions), axis=1), positions)
    starts = np.concatenate([xs[:, None], fresh], axis=1)
    given, values = ~np.isnan(starts[..., 0]), np.full(starts.shape[:2], -np.inf)
    vast = histograms.shapes.prod(axis=1) > _MOST_STATES_FOR_EVERY_START
    given[vast, 2:] = False
    climbs = Climbs(histograms, problem, pack_width(len(problem.sizes), 1 if vast.all() else len(positions)))
    tops = climbs.quickly(np.nonzero(given)[0], starts[given])
    starts[given], values[given] = tops["x"] + tops["step"], tops["log_likelihood"] + tops["promised"]
    return starts[np.arange(len(xs)), values.argmax(axis=1)]


def _solve_genes(
    histograms: Histograms,
    xs: np.ndarray,
    problem: Problem,
    positions: np.ndarray,
    accuracy: Accuracy,
    curved: int,
) -> np.ndarray:
    if len(positions):
        xs = rough_tops(histograms, xs, problem, positions)
    used = np.flatnonzero(problem.design.any(axis=(0, 1)) | (np.arange(ENTRIES) < curved))
    genes, solved = np.arange(len(xs)), np.zeros(len(xs), _SOLVED)
    climbs = Climbs(histograms, problem, pack_width(len(problem.sizes), 1), used)
    solved["top"] = tops = climbs.exactly(genes, xs, accuracy)

    moved = tops["x"][:, None] + _DIFFERENCE * np.eye(curved, ENTRIES)
    beside = climbs.exactly(np.repeat(genes, curved), moved.reshape(-1, ENTRIES), accuracy, held=True)
    slopes = (tops["gradient"][:, None] - beside["gradient"].reshape(moved.shape))[..., :curved] / _DIFFERENCE
    solved["information"][:, :curved, :curved] = (slopes + slopes.transpose(0, 2, 1)) / 2
    return solved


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
    arguments = xs, problem, np.array(starts, dtype=float), FINAL if final else STEERING, curved
    evaluations = 4 * (4 + 2 * len(starts) + curved)  # each takes more nodes and lanes than the scan's
    solved = workers.map(_solve_genes, histograms, *arguments, evaluations=evaluations, label=label)
    fields = {
        name: solved["top"][name]
        for name in ("x", "log_likelihood", "gradient", "promised", "squared_scores")
    }
    return Solution(**fields, information=solved["information"], problem=problem)
