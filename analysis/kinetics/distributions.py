"""The joint distribution of unspliced and spliced counts."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from analysis.errors import InputError
from analysis.kinetics.compiled import kernel
from analysis.kinetics.likelihood import FINAL_DENSITY, Problem, make_problem, prepare, tabulate
from analysis.kinetics.models import look_up
from analysis.kinetics.series import LOG_SCALE
from analysis.kinetics.simd import LANES
from analysis.kinetics.solution import vectors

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
        one = Problem(problem.family, problem.repeats, design, sizes, problem.lower, problem.upper)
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
    return mixture(problem, x, cells / cells.sum(), rows, columns, 2 * FINAL_DENSITY)[:, :, 0].copy()


def distribution(
    theta: Sequence[float] | np.ndarray,
    shape: Sequence[int],
    *,
    model: str = "bursty",
    noise: str = "poisson",
    capture: Sequence[float] = (0.0, 0.0),
) -> np.ndarray:
    """The steady-state probabilities of observed counts (Eqs. 3 and 4).

    Parameters
    ----------
    theta
        log10 of the model's parameters: (b, β, γ) for the bursty model, with rates in units of the burst
        frequency.
    shape
        How many unspliced and spliced counts to cover, from 0.
    capture
        log10 of this gene's (λ_u, λ_s), or of (p_u, p_s) for Bernoulli noise. Ignored without noise.

    Returns
    -------
    ndarray
        P[u, s]. The entries do not depend on `shape`, and sum to 1 less the mass beyond it.
    """
    definition, noise_model = look_up(model, noise)
    rates = np.array([capture if noise_model.limits else (0.0, 0.0)], dtype=float)
    x = vectors(definition.expand(np.asarray(theta, dtype=float)), rates)[0]
    if not (np.abs(x) <= 12).all():
        raise InputError("theta and capture are log10 values, and must lie between -12 and 12")
    return probabilities(make_problem(definition, noise_model, np.ones(1)), x, np.ones(1), shape)
