"""From detected molecules to UMIs, when a molecule can be counted more than once.

C[i, n] is the chance of i UMIs from n molecules that each gave at least one. With `rate` the Poisson rate
and `single` the chance that such a molecule gave exactly one,

    C[i, n] = (n / i) (rate C[i − 1, n] + single C[i − 1, n − 1]),

so one row at a time is enough. A rate of 0 gives the identity. See ``docs/likelihood.md``.
"""

from analysis.compiled import routine
from analysis.kinetics.core.simd import Vector, Vectors, any_positive, splat, vectors, where_above
from analysis.kinetics.core.workspace import Workspace

Repeats = tuple[Vector, Vector]  # rate and single


@routine
def _next_row(row: Vectors, i: int, fewest: int, repeats: Repeats, tiny: float) -> int:
    """Turn row i − 1 of C, which is 0 before `fewest`, into row i. Returns that row's `fewest`."""
    if i == 0:
        row[0] = splat(repeats[0], 1.0)
        return 0
    rate, single, before = repeats[0] / i, repeats[1] / i, splat(repeats[0], 0.0)
    row[i], molecules = before, before + fewest
    for n in range(fewest, i + 1):
        chance = molecules * (rate * row[n] + single * before)
        before, row[n] = row[n], where_above(chance, tiny, chance, 0.0)
        molecules += 1.0
    while fewest < i and not any_positive(row[fewest]):
        fewest += 1
    return fewest


@routine
def observe(work: Workspace, p: int, unspliced: Repeats, spliced: Repeats) -> None:
    """Fill ``work.table`` with P = C_u H C_sᵀ and its derivatives, at the observed states of pack p."""
    molecules, half, table = vectors(work.molecules), vectors(work.half_observed), vectors(work.table)
    pack, widths, starts, pairs = work.packs[p], work.widths[p], work.starts[p], work.pairs
    row, zero, fields = vectors(work.repeat_rows), splat(unspliced[0], 0.0), len(work.directions) + 1

    fewest = 0
    for u in range(pack.rows):
        fewest = _next_row(row, u, fewest, unspliced, work.tiny)
        for along in range(0, widths[u] * fields, 4):  # four sums at once, so that none waits for itself
            a = b = c = d = zero
            for n in range(fewest, u + 1):
                at = starts[n] * fields + along
                a += row[n] * molecules[at]
                b += row[n] * molecules[at + 1]
                c += row[n] * molecules[at + 2]
                d += row[n] * molecules[at + 3]
            at = starts[u] * fields + along
            half[at], half[at + 1], half[at + 2], half[at + 3] = a, b, c, d

    s = -1
    for state in range(pack.states):
        while s < pairs[pack.first + state, 1]:
            s += 1
            fewest = _next_row(row, s, fewest, spliced, work.tiny)
        start = starts[pairs[pack.first + state, 0]]
        for field in range(0, fields, 4):
            a = b = c = d = zero
            for m in range(fewest, s + 1):
                at = (start + m) * fields + field
                a += row[m] * half[at]
                b += row[m] * half[at + 1]
                c += row[m] * half[at + 2]
                d += row[m] * half[at + 3]
            at = state * fields + field
            table[at], table[at + 1], table[at + 2], table[at + 3] = a, b, c, d
