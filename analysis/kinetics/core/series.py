"""Probabilities from burst nodes, by recursions that add only positive terms.

No transform is inverted, so nothing aliases and a probability of 1e-200 is as accurate as one of 0.1.

`molecule_series` gives the law H of the molecules that yield at least one UMI. Its generating function
has ∂H/∂x = Σ_q w_q A_q T_q, with R_q = H/(1 − z_q) and T_q = R_q/(1 − z_q). As z_q is linear in x and y,
each coefficient of R_q and T_q follows from its two neighbours, so the cost is linear in the number of
states. The derivatives of H in every parameter are other weighted sums of the same R_q and T_q.

`repeat_matrix` and `observe` then turn molecules into UMIs, at the observed states only.
"""

import math

import numpy as np

from analysis.compiled import routine
from analysis.kinetics.core.simd import LANES, lane, load, splat, store, totals
from analysis.kinetics.models.nodes import DA, DC, DW, A, C, W

# Each state (n, m) of a series is one vector, with these lanes: (n + 1) H[n + 1, m]; (m + 1) H[n, m + 1];
# ∂H/∂ln W; ∂H/∂ln ρ; H; n H; m H.
NEXT_U, NEXT_S, BY_RATE, BY_SHAPE, VALUE, TIMES_U, TIMES_S = range(7)
_UNIT = np.eye(LANES).ravel()

# Series are stored times e^LOG_SCALE, which doubles the range of probabilities that a float can hold.
LOG_SCALE = 650.0


@routine
def molecule_series(
    series: np.ndarray,
    starts: np.ndarray,
    nodes: np.ndarray,
    count: int,
    scales: tuple[float, float, float],
    scratch: np.ndarray,
) -> None:
    """Fill `series` over a staircase of states whose row n is ``starts[n]`` to ``starts[n + 1]``.

    `scales` is (W, A, B), with A and B already thinned by the chance of detection.
    """
    rate, scale_u, scale_s = scales
    log_empty, total, total_slope = 0.0, 0.0, 0.0
    for q in range(count):  # eight coefficients a node, laid out by vector
        w, dw = rate * nodes[q, W], rate * nodes[q, DW]
        a, b = scale_u * nodes[q, A], scale_s * nodes[q, C]
        d = 1 / (1 + a + b)
        at, wdd = (q - q % LANES) * 8 + q % LANES, w * d * d
        scratch[at], scratch[at + LANES] = a * d, b * d
        scratch[at + 2 * LANES], scratch[at + 3 * LANES] = wdd * a, wdd * b
        scratch[at + 4 * LANES], scratch[at + 5 * LANES] = w * d, dw * d
        scratch[at + 6 * LANES] = wdd * scale_u * nodes[q, DA]
        scratch[at + 7 * LANES] = wdd * scale_s * nodes[q, DC]
        log_empty -= w * (a + b) * d
        total += w
        total_slope += dw

    # After the coefficients come R and T for each column, behind a column of zeros.
    zero, column = splat(0.0), 2 * count
    for at in range(8 * count, 8 * count + (starts[1] + 1) * column, LANES):
        store(scratch, at, zero)
    own = (
        load(_UNIT, VALUE * LANES)
        - splat(total) * load(_UNIT, BY_RATE * LANES)
        - splat(total_slope) * load(_UNIT, BY_SHAPE * LANES)
    )
    value = math.exp(LOG_SCALE + log_empty)
    for n in range(len(starts) - 1):
        factors, per_row = own + splat(n) * load(_UNIT, TIMES_U * LANES), 1 / max(n, 1)
        here, above = starts[n], starts[max(n - 1, 0)]
        for m in range(starts[n + 1] - here):
            if n > 0:
                value = series[(above + m) * LANES + NEXT_U] * per_row
            h = splat(value)
            next_u = next_s = by_rate = by_shape = zero
            for q in range(0, count, LANES):
                k, at = 8 * q, 8 * count + (m + 1) * column + 2 * q
                up, left = load(scratch, k), load(scratch, k + LANES)
                t_up, t_left = load(scratch, at + LANES), load(scratch, at - column + LANES)
                r = h + up * load(scratch, at) + left * load(scratch, at - column)
                t = r + up * t_up + left * t_left
                store(scratch, at, r)
                store(scratch, at + LANES, t)
                next_u = next_u + t * load(scratch, k + 2 * LANES)
                next_s = next_s + t * load(scratch, k + 3 * LANES)
                by_rate = by_rate + r * load(scratch, k + 4 * LANES)
                by_shape = by_shape + (
                    r * load(scratch, k + 5 * LANES)
                    + (t_up - t) * load(scratch, k + 6 * LANES)
                    + (t_left - t) * load(scratch, k + 7 * LANES)
                )
            sums = totals(next_u, next_s, by_rate, by_shape)
            store(series, (here + m) * LANES, sums + h * factors)
            factors = factors + load(_UNIT, TIMES_S * LANES)
            if n == 0:
                value = lane(sums, NEXT_S) / (m + 1)


@routine
def repeat_matrix(matrix: np.ndarray, start: int, size: int, rate: float) -> None:
    """The chance of i UMIs from n detected molecules, each zero-truncated Poisson(rate), for n ≤ i < size.

    Entry (i, n) is at ``start + i (i + 1)/2 + n``. A rate of 0 gives the identity.
    """
    single = rate / math.expm1(rate) if rate > 0 else 1.0
    matrix[start] = 1.0
    for i in range(1, size):
        above, here, per_umi = start + i * (i - 1) // 2, start + i * (i + 1) // 2, 1 / i
        matrix[here] = 0.0
        for n in range(1, i):
            chance = n * per_umi * (rate * matrix[above + n] + single * matrix[above + n - 1])
            matrix[here + n] = chance if chance > 1e-300 else 0.0
        matrix[here + i] = single * matrix[here - 1]


@routine
def observe(
    table: np.ndarray,
    states: np.ndarray,
    series: np.ndarray,
    starts: np.ndarray,
    repeats: np.ndarray,
    start_u: int,
    start_s: int,
    row: np.ndarray,
) -> None:
    """Fill `table` with the series' vectors carried over to the UMI counts `states`, sorted by row."""
    first, zero = 0, splat(0.0)
    while first < len(states):
        i, last = states[first, 0], first
        while last + 1 < len(states) and states[last + 1, 0] == i:
            last += 1
        weights, fewest = start_u + i * (i + 1) // 2, 0
        while fewest < i and repeats[weights + fewest] == 0:
            fewest += 1
        for m in range(0, (states[last, 1] + 1) * LANES, 4 * LANES):  # may read past a row: never used
            a = b = c = d = zero
            for n in range(fewest, i + 1):
                weight, at = splat(repeats[weights + n]), starts[n] * LANES + m
                a = a + weight * load(series, at)
                b = b + weight * load(series, at + LANES)
                c = c + weight * load(series, at + 2 * LANES)
                d = d + weight * load(series, at + 3 * LANES)
            store(row, m, a)
            store(row, m + LANES, b)
            store(row, m + 2 * LANES, c)
            store(row, m + 3 * LANES, d)
        for k in range(first, last + 1):
            j = states[k, 1]
            weights = start_s + j * (j + 1) // 2
            a, b = splat(repeats[weights + j]) * load(row, j * LANES), zero
            for m in range(j - 1, 0, -2):  # m = 0 has weight 0 once j > 0
                a = a + splat(repeats[weights + m]) * load(row, m * LANES)
                b = b + splat(repeats[weights + m - 1]) * load(row, (m - 1) * LANES)
            store(table, k * LANES, a + b)
        first = last + 1
