"""One gene's log-likelihood and its derivatives, at as many parameter points as the lanes hold."""

import math
from typing import Any

import numpy as np

from analysis.compiled import routine
from analysis.kinetics.core.elementary import exp, expm1, log
from analysis.kinetics.core.repeats import Repeats, observe
from analysis.kinetics.core.series import (
    BY_M,
    BY_N,
    BY_NEXT_S,
    BY_NEXT_U,
    BY_RATE,
    BY_S,
    BY_SHAPE,
    BY_U,
    molecule_series,
)
from analysis.kinetics.core.simd import Vector, Vectors, any_positive, splat, vectors, where_above
from analysis.kinetics.core.workspace import COORDINATES, COUNT, ENTRIES, RULE_TERMS, Workspace
from analysis.kinetics.models.nodes import (
    ACCURACY,
    BURST_S,
    BURST_U,
    COLUMNS,
    MOST_S,
    MOST_U,
    RHO,
    fill_nodes,
)

LN10 = math.log(10)
_RATE, _SCALE_U, _SCALE_S, _SHAPE, _CAPTURE_U, _CAPTURE_S = (ENTRIES * k for k in range(COORDINATES))


@routine
def _coordinate(design: Vectors, first: int, x: Vectors) -> Vector:
    total = splat(x[0], 0.0)
    for entry in range(ENTRIES):
        total += design[first + entry] * x[entry]
    return exp(LN10 * total, 0.0)


@routine
def _detection(capture: Vector, repeats: bool) -> tuple[Vector, Repeats]:
    """The chance p of detecting a molecule, and how a detected one repeats."""
    if not repeats:
        return capture, (splat(capture, 0.0), splat(capture, 1.0))
    chance = 0.0 - expm1(0.0 - capture)
    return chance, (capture, capture * exp(0.0 - capture, 0.0) / chance)


@routine
def _serve_nodes(work: Workspace) -> None:
    """Fill the nodes of each lane whose request has changed. Lanes that ask alike share one call."""
    request, served, nodes, table = work.request, work.served, work.nodes, work.node_table
    count, latest = 0, -1
    for lane in range(request.shape[1]):
        changed, unlike_latest = False, latest < 0
        for part in range(COUNT):
            changed |= request[part, lane] != served[part, lane]
            unlike_latest |= request[part, lane] != request[part, latest]
            served[part, lane] = request[part, lane]
        if not changed:
            continue
        if unlike_latest:
            for part in range(COUNT):
                table[0, part] = request[part, lane]
            count, latest = fill_nodes(work.node_function, table) if request[ACCURACY, lane] > 0 else 0, lane
        served[COUNT, lane] = count
        for q in range(count):
            for column in range(COLUMNS):
                nodes[q * COLUMNS + column, lane] = table[q, column]


@routine
def tabulate(work: Workspace, p: int) -> None:
    """Fill ``work.table`` for pack p.

    Each observed state gets P, as kept (see `Precision`), and then the derivatives of ln P.
    """
    x, design, sizes = vectors(work.x), vectors(work.design), vectors(work.sizes)
    request, served, rule = vectors(work.request), vectors(work.served), vectors(work.rule)
    at, fields = p * COORDINATES * ENTRIES, len(work.directions) + 1
    scale_u, scale_s = _coordinate(design, at + _SCALE_U, x), _coordinate(design, at + _SCALE_S, x)
    capture_u, capture_s = _coordinate(design, at + _CAPTURE_U, x), _coordinate(design, at + _CAPTURE_S, x)

    # Nodes are chosen for a stratum of mean size, so that all strata share them.
    request[RHO] = _coordinate(design, at + _SHAPE, x)
    request[BURST_U] = scale_u * _detection(capture_u * sizes[2 * len(work.packs)], work.repeats)[0]
    request[BURST_S] = scale_s * _detection(capture_s * sizes[2 * len(work.packs) + 1], work.repeats)[0]
    change = splat(x[0], 0.0)
    for part in range(COUNT):
        change += (request[part] - served[part]) * (request[part] - served[part])
    if any_positive(change):
        _serve_nodes(work)

    # Scaling A changes H[n, m] by n H[n, m] − (n + 1) H[n + 1, m]. A change of ln λ scales A by `single`,
    # and moves entry (u, n) of the repeat matrix by u − n (rate + single) times itself.
    chance_u, (rate_u, single_u) = _detection(capture_u * sizes[2 * p], work.repeats)
    chance_s, (rate_s, single_s) = _detection(capture_s * sizes[2 * p + 1], work.repeats)
    for field in range(1, fields):
        entry, term = at + work.directions[field - 1], field * RULE_TERMS
        by_u, by_s = LN10 * design[entry + _CAPTURE_U], LN10 * design[entry + _CAPTURE_S]
        by_a, by_b = LN10 * design[entry + _SCALE_U], LN10 * design[entry + _SCALE_S]
        rule[term + BY_RATE], rule[term + BY_SHAPE] = (
            LN10 * design[entry + _RATE],
            LN10 * design[entry + _SHAPE],
        )
        rule[term + BY_NEXT_U], rule[term + BY_NEXT_S] = by_a + by_u * single_u, by_b + by_s * single_s
        rule[term + BY_N], rule[term + BY_M] = by_a - by_u * rate_u, by_b - by_s * rate_s
        rule[term + BY_U], rule[term + BY_S] = by_u, by_s

    pack, table, pairs = work.packs[p], vectors(work.table), work.pairs
    rate = _coordinate(design, at + _RATE, x)
    molecule_series(work, work.starts[p, : pack.rows + 1], rate, scale_u * chance_u, scale_s * chance_s)
    observe(work, p, (rate_u, single_u), (rate_s, single_s))
    for state in range(pack.states):
        u, s, at = pairs[pack.first + state, 0], pairs[pack.first + state, 1], state * fields
        chance = table[at]
        table[at] = where_above(chance, work.floor, chance, work.floor)
        inverse = 1.0 / table[at]
        for field in range(1, fields):
            term = field * RULE_TERMS
            score = table[at + field] * inverse + rule[term + BY_U] * u + rule[term + BY_S] * s
            table[at + field] = where_above(chance, work.floor, score, 0.0)


@routine
def assign(work: Workspace, k: int, x: np.ndarray, shape: np.ndarray, accuracy: float) -> None:
    """Give the lanes of point k a parameter vector, for a gene whose counts have this `shape`.

    `accuracy` is that of the quadrature; 0 leaves the lanes idle.
    """
    for lane in range(k * work.width, (k + 1) * work.width):
        for entry in range(ENTRIES):
            work.x[entry, lane] = x[entry]
        work.request[MOST_U, lane], work.request[MOST_S, lane] = shape[0], shape[1]
        work.request[ACCURACY, lane] = accuracy


@routine
def evaluate(work: Workspace, points: Any) -> None:
    """Fill in the log-likelihood and its slopes at each of `points`, which `assign` has put in the lanes."""
    table, cells, sums, directions = (
        vectors(work.table),
        vectors(work.cells),
        vectors(work.sums),
        work.directions,
    )
    zero, fields = splat(cells[0], 0.0), len(directions) + 1
    total = rounding = lost = zero
    for at in range(fields * fields):  # row 0 takes the gradient, and the rest the products of scores
        sums[at] = zero
    for p in range(len(work.packs)):
        tabulate(work, p)
        for state in range(work.packs[p].states):
            weight, at = cells[work.packs[p].first + state], state * fields
            lost += where_above(table[at], work.floor, 0.0, weight)
            term, before = weight * log(table[at], work.bits) - rounding, total
            total += term
            rounding = (total - before) - term  # Kahan's summation
            for i in range(1, fields):
                weighted = weight * table[at + i]
                sums[i] += weighted
                for j in range(1, i + 1):
                    sums[i * fields + j] += weighted * table[at + j]
    extra = fields * fields
    sums[extra], sums[extra + 1], sums[extra + 2] = total, rounding, lost

    def over_strata(at: int, point: int) -> float:
        result = 0.0
        for lane in range(point * work.width, (point + 1) * work.width):
            result += work.sums[at, lane]
        return result

    for k in range(len(points)):
        point = points[k]
        point.log_likelihood = over_strata(extra, k) - over_strata(extra + 1, k)
        point.lost_cells = over_strata(extra + 2, k)
        for i in range(1, fields):
            point.gradient[directions[i - 1]] = over_strata(i, k)
            for j in range(1, i + 1):
                first, second, product = directions[i - 1], directions[j - 1], over_strata(i * fields + j, k)
                point.squared_scores[first, second] = point.squared_scores[second, first] = product
