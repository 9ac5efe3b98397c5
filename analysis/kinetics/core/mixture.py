"""A gene's whole distribution, over all strata of cells."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from analysis.compiled import kernel
from analysis.errors import InputError
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import FINAL_DENSITY, Problem, prepare, tabulate
from analysis.kinetics.core.series import LOG_SCALE
from analysis.kinetics.core.simd import LANES

MOST_COUNT, MOST_STATES = 5_000, 500_000


@kernel
def mixture(
    problem: Problem, x: np.ndarray, shares: np.ndarray, rows: int, columns: int, density: float
) -> np.ndarray:
    """(rows, columns, 4): P(u, s) over bins of cells with these `shares`, then its slopes in (x, β, γ)."""
    states, offsets = np.zeros((rows * columns, 3), np.int64), np.zeros(2, np.int64)
    for i in range(len(states)):
        states[i, 0], states[i, 1] = divmod(i, columns)
    offsets[1] = len(states)
    gene, out = prepare(offsets, states), np.zeros((len(states), 4))
    for k in range(len(shares)):
        design, sizes = problem.design[k : k + 1], problem.sizes[k : k + 1]
        one = Problem(problem.nodes, problem.repeats, design, sizes, problem.lower, problem.upper)
        tabulate(gene, one, np.int64(0), x, density)
        share = shares[k] * math.exp(-LOG_SCALE)
        for i in range(len(states)):
            chance = share * gene.chances[i]
            out[i, 0] += chance
            for p in range(3):
                out[i, 1 + p] += chance * gene.table[i * LANES + p]
    return out.reshape(rows, columns, 4)


def probabilities(problem: Problem, x: np.ndarray, cells: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """P[u, s] for a parameter vector, over bins with these numbers of `cells`."""
    rows, columns = map(int, shape)
    if not (1 <= min(shape) <= max(shape) <= MOST_COUNT + 1 and rows * columns <= MOST_STATES):
        raise InputError(
            f"shape must be at most {MOST_COUNT + 1:,} a side and {MOST_STATES:,} in all, not {shape}"
        )
    return mixture(problem.linked(), x, cells / cells.sum(), rows, columns, 2 * FINAL_DENSITY)[:, :, 0].copy()


@kernel
def _log_chances(offsets: np.ndarray, states: np.ndarray, xs: np.ndarray, problem: Problem) -> np.ndarray:
    out, strata = np.empty(len(states)), len(problem.sizes)
    for g in range(len(xs)):
        gene = prepare(offsets[g * strata : (g + 1) * strata + 1], states)
        for k in range(strata):
            tabulate(gene, problem, k, xs[g], FINAL_DENSITY)
            for i in range(gene.offsets[k], gene.offsets[k + 1]):
                out[i] = math.log(gene.chances[i - gene.offsets[k]]) - LOG_SCALE
    return out


def log_chances(histograms: Histograms, problem: Problem, xs: np.ndarray) -> np.ndarray:
    """ln P of each row of ``histograms.states``: the log-likelihood of any one cell in that state."""
    return _log_chances(histograms.offsets, histograms.states, xs, problem.linked())
