"""The law H of the molecules that are detected, with its derivatives, by a recursion over the counts.

``docs/likelihood.md`` derives it, in the notation used here. For each node, with d = 1/(1 + a + b),

    R[n, m] = H[n, m] + a d R[n − 1, m] + b d R[n, m − 1]
    T[n, m] = R[n, m] + a d T[n − 1, m] + b d T[n, m − 1]

and summed over nodes, (n + 1) H[n + 1, m] = Σ w d² a T[n, m] and (m + 1) H[n, m + 1] = Σ w d² b T[n, m].
"""

import numpy as np

from analysis.compiled import routine
from analysis.kinetics.core.elementary import exp
from analysis.kinetics.core.simd import Vector, any_positive, splat, vectors, where_above
from analysis.kinetics.core.workspace import COUNT, RULE_TERMS, TERMS, Workspace
from analysis.kinetics.models.nodes import COLUMNS, DA, DC, DW, A, C, W

# A node's terms. A prime is the derivative in ln ρ.
_FROM_ABOVE = 0  # a d
_FROM_LEFT = 1  # b d
_TO_NEXT_U = 2  # w d² a
_TO_NEXT_S = 3  # w d² b
_TO_RATE = 4  # w d
_SHAPE_BY_S = 5  # w d² b′
_SHAPE_BY_U = 6  # w d² a′
_SHAPE_BY_W = 7  # w′ d

# The chain rule gives the derivative of P in one direction as a sum of these, each times its term.
BY_RATE = 0  # ∂H/∂ln W
BY_SHAPE = 1  # ∂H/∂ln ρ
BY_NEXT_U, BY_NEXT_S = 2, 3  # −(n + 1) H[n + 1, m] and −(m + 1) H[n, m + 1]
BY_N, BY_M = 4, 5  # n H and m H
BY_U, BY_S = 6, 7  # u P and s P, once molecules have become UMIs


@routine
def _node_terms(
    work: Workspace, rate: Vector, scale_u: Vector, scale_s: Vector
) -> tuple[int, int, Vector, Vector]:
    """Fill ``work.terms``, with zeros in a lane that has run out of nodes.

    Returns the number of nodes, the number up to the last whose a′ or w′ is not 0, ln H[0, 0], and the part
    of its derivative that comes from w′.
    """
    nodes, terms, counts = vectors(work.nodes), vectors(work.terms), vectors(work.served)[COUNT]
    log_empty = empty_by_w = splat(rate, 0.0)
    q = moving = 0
    while any_positive(counts - q):
        node, at = q * COLUMNS, q * TERMS
        for column in range(COLUMNS):
            nodes[node + column] = where_above(counts, q, nodes[node + column], 0.0)
        w, dw = rate * nodes[node + W], rate * nodes[node + DW]
        a, b = scale_u * nodes[node + A], scale_s * nodes[node + C]
        d = 1.0 / (1.0 + a + b)
        wdd = w * d * d
        terms[at + _FROM_ABOVE], terms[at + _FROM_LEFT] = a * d, b * d
        terms[at + _TO_NEXT_U], terms[at + _TO_NEXT_S], terms[at + _TO_RATE] = wdd * a, wdd * b, w * d
        terms[at + _SHAPE_BY_S] = wdd * scale_s * nodes[node + DC]
        terms[at + _SHAPE_BY_U] = wdd * scale_u * nodes[node + DA]
        terms[at + _SHAPE_BY_W] = dw * d
        log_empty -= w * (a + b) * d
        empty_by_w -= dw * (a + b) * d
        q += 1
        if any_positive(dw * dw + nodes[node + DA] * nodes[node + DA]):
            moving = q
    return q, moving, log_empty, empty_by_w


@routine
def molecule_series(
    work: Workspace, starts: np.ndarray, rate: Vector, scale_u: Vector, scale_s: Vector
) -> None:
    """Fill ``work.molecules`` over the staircase whose row n is ``starts[n]`` to ``starts[n + 1]``.

    The scales are (W, A, B), with A and B thinned by the chance of detection.
    """
    terms, rule, chains = vectors(work.terms), vectors(work.rule), vectors(work.chains)
    molecules, next_row = vectors(work.molecules), vectors(work.next_row)
    count, moving, log_empty, empty_by_w = _node_terms(work, rate, scale_u, scale_s)
    zero, column, fields = splat(rate, 0.0), 2 * count, len(work.directions) + 1
    for at in range((starts[1] + 1) * column):
        chains[at] = zero

    h = exp(log_empty, work.bits)
    for n in range(len(starts) - 1):
        per_row = 1.0 / splat(rate, max(n, 1))
        for m in range(starts[n + 1] - starts[n]):
            if n > 0:
                h = next_row[m] * per_row
            next_u = next_s = zero
            by_rate, by_shape = log_empty * h, empty_by_w * h
            for q in range(count):
                term, at = q * TERMS, (m + 1) * column + 2 * q
                from_above, from_left = terms[term + _FROM_ABOVE], terms[term + _FROM_LEFT]
                t_above, t_left = chains[at + 1], chains[at + 1 - column]
                carried = from_above * chains[at] + from_left * chains[at - column]  # R − H
                r = carried + h
                t = r + from_above * t_above + from_left * t_left
                chains[at], chains[at + 1] = r, t
                next_u += t * terms[term + _TO_NEXT_U]
                next_s += t * terms[term + _TO_NEXT_S]
                by_rate += carried * terms[term + _TO_RATE]
                by_shape += (t_left - t) * terms[term + _SHAPE_BY_S]
                if q < moving:
                    by_shape += (t_above - t) * terms[term + _SHAPE_BY_U] + carried * terms[
                        term + _SHAPE_BY_W
                    ]
            next_row[m] = next_u

            state, times_n, times_m = (starts[n] + m) * fields, h * n, h * m
            molecules[state] = h
            for field in range(1, fields):
                term = field * RULE_TERMS
                molecules[state + field] = (
                    rule[term + BY_N] * times_n
                    + rule[term + BY_M] * times_m
                    + rule[term + BY_RATE] * by_rate
                    + rule[term + BY_SHAPE] * by_shape
                    - rule[term + BY_NEXT_U] * next_u
                    - rule[term + BY_NEXT_S] * next_s
                )
            if n == 0:
                h = next_s / (m + 1)
