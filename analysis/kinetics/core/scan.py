"""Finding each gene's best parameters: from scratch at one sampling point, and across a grid of them."""

import math

import numpy as np

from analysis.compiled import kernel, routine
from analysis.kinetics.core.likelihood import (
    LAMBDA_S,
    LAMBDA_U,
    SEARCH_DENSITY,
    Gene,
    Problem,
    observed_information,
    prepare,
)
from analysis.kinetics.core.optimiser import SLOPES, STEP, copy_rows, maximise, optimiser_memory
from analysis.kinetics.core.simd import LANES

SEARCH_TOLERANCE = 0.01
_RESTART_EVERY = 6


@routine
def _moments(gene: Gene, problem: Problem) -> tuple[float, float, float]:
    """log10 of the two means per unit cell size, and the unspliced Fano factor less one."""
    size_u = size_s = sum_u = sum_s = pairs = 0.0
    for k in range(len(problem.sizes)):
        for i in range(gene.offsets[k], gene.offsets[k + 1]):
            u, s, cells = gene.states[i, 0], gene.states[i, 1], gene.states[i, 2]
            size_u += cells * problem.sizes[k, 0]
            size_s += cells * problem.sizes[k, 1]
            sum_u += cells * u
            sum_s += cells * s
            pairs += cells * u * (u - 1) / problem.sizes[k, 0]
    sum_u, sum_s = max(sum_u, 0.1), max(sum_s, 0.1)
    return math.log10(sum_u / size_u), math.log10(sum_s / size_s), pairs / sum_u - sum_u / size_u


@routine
def start_at(gene: Gene, problem: Problem, x: np.ndarray, position: float) -> None:
    """Put `x` on the line of parameters that match both means.

    `position` runs from 0 to 1 over the part of that line within bounds. NaN picks the point that also
    matches the unspliced variance: the method of moments.
    """
    mean_u, mean_s, excess = _moments(gene, problem)
    molecules_u, molecules_s = mean_u - x[LAMBDA_U], mean_s - x[LAMBDA_S]
    lower, upper = problem.lower, problem.upper
    low = max(lower[0], lower[1] + molecules_u, lower[2] + molecules_s)
    high = min(upper[0], upper[1] + molecules_u, upper[2] + molecules_s)
    if math.isnan(position):
        burst = math.log10(max(excess / 10 ** x[LAMBDA_U] - problem.repeats, 0.3))
        first = burst if problem.design[0, 1, 0] else molecules_u - burst
        first = min(max(first, low), high) if low < high else (low + high) / 2
    else:
        first = low + position * (high - low)
    x[0] = min(max(first, lower[0]), upper[0])
    x[1], x[2] = x[0] - molecules_u, x[0] - molecules_s


@routine
def improve(
    gene: Gene, problem: Problem, best: np.ndarray, value: float, positions: np.ndarray, m: np.ndarray
) -> float:
    """Climb from each of several starts (see `start_at`), replacing `best` with any higher top."""
    x = np.empty(LANES)
    for position in positions:
        copy_rows(best, 0, x, 0, 1)
        start_at(gene, problem, x, position)
        reached, _ = maximise(gene, problem, x, SEARCH_DENSITY, SEARCH_TOLERANCE, m)
        if reached > value:
            value = reached
            copy_rows(x, 0, best, 0, 1)
    return value


@routine
def _spread(
    gene: Gene, problem: Problem, xs: np.ndarray, values: np.ndarray, origin: int, m: np.ndarray
) -> None:
    """Offer a newly found top to the neighbouring grid points, and on from each that gains by it."""
    rows, columns = values.shape
    x, waiting, count = np.empty(LANES), np.empty(4 * values.size, np.int64), 1
    waiting[0] = origin
    while count:
        count -= 1
        i, j = divmod(waiting[count], columns)
        for a, b in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)):
            if not (0 <= a < rows and 0 <= b < columns):
                continue
            copy_rows(xs, i * columns + j, x, 0, 1)
            x[LAMBDA_U], x[LAMBDA_S] = xs[a, b, LAMBDA_U], xs[a, b, LAMBDA_S]
            x[1] += x[LAMBDA_U] - xs[i, j, LAMBDA_U]
            x[2] += x[LAMBDA_S] - xs[i, j, LAMBDA_S]
            reached, _ = maximise(gene, problem, x, SEARCH_DENSITY, SEARCH_TOLERANCE, m)
            if reached > values[a, b] + 5 * SEARCH_TOLERANCE and count < len(waiting):
                values[a, b], waiting[count] = reached, a * columns + b
                copy_rows(x, 0, xs, a * columns + b, 1)
                count += 1


@routine
def _extrapolate(tops: np.ndarray, i: int, j: int, x: np.ndarray) -> None:
    """Guess the top at a grid point from those above it and to its left."""
    for p in range(3):
        if i and j:
            x[p] = tops[i - 1, j, p] + tops[i, j - 1, p] - tops[i - 1, j - 1, p]
        elif i:
            x[p] = 2 * tops[i - 1, 0, p] - tops[max(i - 2, 0), 0, p]
        else:
            x[p] = 2 * tops[0, j - 1, p] - tops[0, max(j - 2, 0), p]
    if i and j > 1:  # add what the same guess missed by one point earlier, unless a bound made a kink there
        first, beta, gamma = _twist(tops, i, j - 1, 0), _twist(tops, i, j - 1, 1), _twist(tops, i, j - 1, 2)
        if max(abs(first), abs(beta), abs(gamma)) < 0.03:
            x[0], x[1], x[2] = x[0] + first, x[1] + beta, x[2] + gamma


@routine
def _twist(tops: np.ndarray, i: int, j: int, p: int) -> float:
    return tops[i, j, p] - tops[i - 1, j, p] - tops[i, j - 1, p] + tops[i - 1, j - 1, p]


@routine
def _follow(gene: Gene, problem: Problem, xs: np.ndarray, values: np.ndarray, m: np.ndarray) -> None:
    """Solve the grid point by point, each started from its solved neighbours."""
    rows, columns = values.shape
    tops = np.empty((rows, columns, 3))  # a step nearer the top than xs, so that errors do not build up
    for i in range(rows):
        for j in range(columns):
            x = xs[i, j]
            if i + j == 0:
                start_at(gene, problem, x, np.nan)
            else:
                _extrapolate(tops, i, j, x)
            values[i, j], _ = maximise(gene, problem, x, SEARCH_DENSITY, SEARCH_TOLERANCE, m)
            for p in range(3):
                tops[i, j, p] = x[p] + m[STEP, p]


@kernel
def scan_genes(
    offsets: np.ndarray,
    states: np.ndarray,
    shifts: np.ndarray,
    problem: Problem,
    axis_u: np.ndarray,
    axis_s: np.ndarray,
    starts: int,
) -> np.ndarray:
    """Fit genes at every point of a grid, where log10 λ_u is ``axis_u + shifts[gene]``.

    Returns (genes, rows, columns, 4): the three log10 parameters and the log-likelihood. Following one
    top across the grid can miss another, so fresh starts are tried at regular points, and a further
    `starts` at every point.
    """
    bins, rows, columns = len(problem.sizes), len(axis_u), len(axis_s)
    out = np.empty((len(shifts), rows, columns, 4))
    m, xs, values = optimiser_memory(), np.zeros((rows, columns, LANES)), np.empty((rows, columns))
    by_moments, further = np.full(1, np.nan), (np.arange(starts) + 0.5) / starts
    for g in range(len(shifts)):
        gene = prepare(offsets[g * bins : (g + 1) * bins + 1], states)
        for i in range(rows):
            for j in range(columns):
                xs[i, j, LAMBDA_U], xs[i, j, LAMBDA_S] = axis_u[i] + shifts[g], axis_s[j]
        _follow(gene, problem, xs, values, m)
        for i in range(rows - 1, -1, -_RESTART_EVERY):
            for j in range(0, columns, _RESTART_EVERY):
                before = values[i, j]
                values[i, j] = improve(gene, problem, xs[i, j], before, by_moments, m)
                if values[i, j] > before + 5 * SEARCH_TOLERANCE:
                    _spread(gene, problem, xs, values, i * columns + j, m)
        for i in range(rows):
            for j in range(columns):
                out[g, i, j, 3] = (
                    improve(gene, problem, xs[i, j], values[i, j], further, m) if starts else values[i, j]
                )
                for p in range(3):
                    out[g, i, j, p] = xs[i, j, p]
    return out


@kernel
def solve_genes(
    offsets: np.ndarray,
    states: np.ndarray,
    xs: np.ndarray,
    problem: Problem,
    positions: np.ndarray,
    density: float,
    tolerance: float,
    curved: int,
) -> np.ndarray:
    """Fit genes from `xs` (unless NaN) and from `positions` (see `start_at`), and polish the best top.

    Returns (genes, 19, 8), to be read with `Solution`. The Hessian is found for
    the first `curved` entries of x.
    """
    bins, m = len(problem.sizes), optimiser_memory()
    out = np.zeros((len(xs), 2 * LANES + 3, LANES))
    for g in range(len(xs)):
        gene, x, value = prepare(offsets[g * bins : (g + 1) * bins + 1], states), out[g, 0], -np.inf
        copy_rows(xs, g, x, 0, 1)
        if len(positions):
            if not math.isnan(x[0]):
                value, _ = maximise(gene, problem, x, SEARCH_DENSITY, SEARCH_TOLERANCE, m)
            improve(gene, problem, x, value, positions, m)
        out[g, 1, 0], out[g, 1, 1] = maximise(gene, problem, x, density, tolerance, m)
        copy_rows(m, SLOPES, out[g], 2, LANES + 1)
        observed_information(gene, problem, x, density, m[SLOPES:], out[g, LANES + 3 : LANES + 3 + curved])
    return out
