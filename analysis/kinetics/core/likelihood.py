"""One gene's log-likelihood and its derivatives.

The argument `x` is a vector of eight log10 values. Ordinarily it holds the model's (x, β, γ), then
(λ_u, λ_s), then three that are unused. A design matrix for each bin of cells turns it into the model's
coordinates, which lets groups of cells share some parameters and differ in others.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from analysis.compiled import routine
from analysis.kinetics.core.series import (
    BY_RATE,
    BY_SHAPE,
    LOG_SCALE,
    NEXT_S,
    NEXT_U,
    TIMES_S,
    TIMES_U,
    VALUE,
    molecule_series,
    observe,
    repeat_matrix,
)
from analysis.kinetics.core.simd import LANES, aligned, lane, load, splat, store
from analysis.kinetics.models import Model, Noise
from analysis.kinetics.models.nodes import MOST_NODES, address, fill_nodes

LN10 = math.log(10)
LAMBDA_U, LAMBDA_S = 3, 4
SEARCH_DENSITY, FINAL_DENSITY = 3.6, 7.0  # quadrature nodes per e-fold; see `ages`
_PLAIN_REACH = 15
_SMALLEST = 1e-290


class Problem(NamedTuple):
    """What all genes of a fit share.

    `design` is (bins, 6, 8): the logs of (W, A, B, ρ, λ_u, λ_s) from `x`. `sizes` is (bins, 2) and
    multiplies the two capture rates. `lower` and `upper` bound `x`; where they are equal it is held at
    its start.
    """

    nodes: Any  # the model's node function, or inside a kernel its address
    repeats: bool
    design: np.ndarray
    sizes: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def linked(self) -> "Problem":
        """The form that a kernel takes, which holds only in this process."""
        return self._replace(nodes=address(self.nodes))


def make_problem(model: Model, noise: Noise, sizes: np.ndarray) -> Problem:
    """The ordinary problem: one set of parameters for all cells."""
    design = np.zeros((len(sizes), 6, LANES))
    design[:, :4, :3] = model.coordinates
    design[:, 4, LAMBDA_U] = design[:, 5, LAMBDA_S] = 1
    lower, upper = np.zeros((2, LANES))
    lower[:3], upper[:3] = model.box.T
    return Problem(model.nodes, noise.repeats, design, sizes, lower, upper)


class Gene(NamedTuple):
    """A gene's histograms, with the memory that evaluating them needs."""

    offsets: np.ndarray  # (bins + 1,) into states
    states: np.ndarray
    shapes: np.ndarray  # (bins, 4): rows, columns, and where the two repeat matrices start
    starts: np.ndarray  # (bins, rows + 1): see `molecule_series`
    rates: np.ndarray  # (bins, 2): the rates that the repeat matrices were built for
    repeats: np.ndarray
    nodes: np.ndarray
    scratch: np.ndarray
    series: np.ndarray
    table: np.ndarray  # after `tabulate`: each state's derivatives of ln P in x
    chances: np.ndarray  # after `tabulate`: each state's P e^LOG_SCALE


@routine
def prepare(offsets: np.ndarray, states: np.ndarray) -> Gene:
    """Set up the gene whose bins start at `offsets` in `states`."""
    bins = len(offsets) - 1
    shapes = np.zeros((bins, 4), np.int64)
    used = most_rows = most_columns = most_states = most_series = 0
    for k in range(bins):
        for i in range(offsets[k], offsets[k + 1]):
            shapes[k, 0], shapes[k, 1] = states[i, 0] + 1, max(shapes[k, 1], states[i, 1] + 1)
        for species in range(2):
            shapes[k, 2 + species] = used
            used += shapes[k, species] * (shapes[k, species] + 1) // 2
        most_rows, most_columns = max(most_rows, shapes[k, 0]), max(most_columns, shapes[k, 1])
        most_states = max(most_states, offsets[k + 1] - offsets[k])

    starts, rates = np.zeros((bins, most_rows + 1), np.int64), np.empty((bins, 2))
    for k in range(bins):
        rates[k, 0] = rates[k, 1] = -1.0
        for i in range(offsets[k], offsets[k + 1]):  # row widths, then the widest below, then their sums
            starts[k, states[i, 0] + 1] = states[i, 1] + 1
        for n in range(shapes[k, 0] - 1, 0, -1):
            starts[k, n] = max(starts[k, n], starts[k, n + 1])
        for n in range(shapes[k, 0]):
            starts[k, n + 1] += starts[k, n]
        most_series = max(most_series, starts[k, shapes[k, 0]])
    return Gene(
        offsets,
        states,
        shapes,
        starts,
        rates,
        np.empty(used),
        np.empty((MOST_NODES, 6)),
        aligned(MOST_NODES * (2 * most_columns + 12)),
        aligned((most_series + 4) * LANES),
        aligned(most_states * LANES),
        np.empty(most_states),
    )


@routine
def _coordinate(design: np.ndarray, k: int, which: int, x: np.ndarray) -> float:
    total = 0.0
    for i in range(LANES):
        total += design[k, which, i] * x[i]
    return math.exp(LN10 * total)


@routine
def _detection(gene: Gene, repeats: bool, k: int, species: int, capture: float) -> tuple[float, float]:
    """Bring a repeat matrix up to date. Returns the chance p of detecting a molecule, and λ/p."""
    rate = capture if repeats else 0.0
    if gene.rates[k, species] != rate:
        gene.rates[k, species] = rate
        repeat_matrix(gene.repeats, gene.shapes[k, 2 + species], gene.shapes[k, species], rate)
    chance = -math.expm1(-rate) if repeats else capture
    return chance, capture / chance


@routine
def tabulate(gene: Gene, problem: Problem, k: int, x: np.ndarray, density: float) -> None:
    """Fill `gene.chances` and `gene.table` for the states of bin k."""
    design, table, chances = problem.design, gene.table, gene.chances
    states = gene.states[gene.offsets[k] : gene.offsets[k + 1]]
    starts = gene.starts[k, : gene.shapes[k, 0] + 1]
    p_u, per_u = _detection(gene, problem.repeats, k, 0, _coordinate(design, k, 4, x) * problem.sizes[k, 0])
    p_s, per_s = _detection(gene, problem.repeats, k, 1, _coordinate(design, k, 5, x) * problem.sizes[k, 1])
    scales = (
        _coordinate(design, k, 0, x),
        _coordinate(design, k, 1, x) * p_u,
        _coordinate(design, k, 2, x) * p_s,
    )
    # A count far beyond the burst size comes from a narrow range of burst ages, which takes more nodes.
    reach = max(gene.shapes[k, 0] / (1 + scales[1]), gene.shapes[k, 1] / (1 + scales[2]))
    density *= min(max(reach / _PLAIN_REACH, 1.0), 16.0) ** 0.5
    count = fill_nodes(
        problem.nodes, gene.nodes, _coordinate(design, k, 3, x), scales[1] + scales[2], density
    )
    while count % LANES:
        for column in range(6):
            gene.nodes[count, column] = 0.0
        count += 1
    molecule_series(gene.series, starts, gene.nodes, count, scales, gene.scratch)
    observe(
        table, states, gene.series, starts, gene.repeats, gene.shapes[k, 2], gene.shapes[k, 3], gene.scratch
    )

    # Scaling A changes H[n, m] by n H[n, m] − (n + 1) H[n + 1, m]. A change of λ scales A through p, and
    # moves entry (i, n) of the repeat matrix by i − n λ/p times itself.
    ln10, at = splat(LN10), k * 6 * LANES
    by_w, by_a = ln10 * load(design, at), ln10 * load(design, at + LANES)
    by_b, by_rho = ln10 * load(design, at + 2 * LANES), ln10 * load(design, at + 3 * LANES)
    by_u, by_s = ln10 * load(design, at + 4 * LANES), ln10 * load(design, at + 5 * LANES)
    by_a = by_a + by_u * splat(per_u * (1 - p_u) if problem.repeats else 1.0)
    by_b = by_b + by_s * splat(per_s * (1 - p_s) if problem.repeats else 1.0)
    by_n, by_m = by_a - by_u * splat(per_u), by_b - by_s * splat(per_s)
    for i in range(len(states)):
        at = i * LANES
        chance, score = table[at + VALUE], splat(0.0)
        if chance > _SMALLEST:
            per = 1 / chance
            score = (
                by_w * splat(table[at + BY_RATE] * per)
                + by_rho * splat(table[at + BY_SHAPE] * per)
                + by_n * splat(table[at + TIMES_U] * per)
                + by_m * splat(table[at + TIMES_S] * per)
                - by_a * splat(table[at + NEXT_U] * per)
                - by_b * splat(table[at + NEXT_S] * per)
                + by_u * splat(states[i, 0])
                + by_s * splat(states[i, 1])
            )
        chances[i] = chance if chance > _SMALLEST else _SMALLEST
        store(table, at, score)


@routine
def evaluate(gene: Gene, problem: Problem, x: np.ndarray, density: float, slopes: np.ndarray) -> float:
    """The log-likelihood. `slopes` (9, 8) receives the cells' summed squared scores, then the gradient."""
    states, table, chances = gene.states, gene.table, gene.chances
    total = 0.0
    for row in range(LANES + 1):
        store(slopes, row * LANES, splat(0.0))
    for k in range(len(problem.sizes)):
        first = gene.offsets[k]
        tabulate(gene, problem, k, x, density)
        for i in range(gene.offsets[k + 1] - first):
            cells, score = states[first + i, 2], load(table, i * LANES)
            total += cells * (math.log(chances[i]) - LOG_SCALE)
            weighted = splat(cells) * score
            for row in range(LANES):
                store(slopes, row * LANES, load(slopes, row * LANES) + splat(lane(score, row)) * weighted)
            store(slopes, LANES * LANES, load(slopes, LANES * LANES) + weighted)
    return total


@routine
def observed_information(
    gene: Gene, problem: Problem, x: np.ndarray, density: float, slopes: np.ndarray, out: np.ndarray
) -> None:
    """Minus the Hessian in the first ``len(out)`` entries of x, given the `slopes` at x."""
    step, moved = 1e-6, np.empty((LANES + 1, LANES))
    for i in range(len(out)):
        kept = x[i]
        x[i] = kept + step
        evaluate(gene, problem, x, density, moved)
        x[i] = kept
        for j in range(len(out)):
            out[i, j] = (slopes[LANES, j] - moved[LANES, j]) / step
            if j < i:
                out[i, j] = out[j, i] = (out[i, j] + out[j, i]) / 2
