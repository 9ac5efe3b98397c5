"""Passes over the stored entries of `AlleleCounts`: rows of (cell, a, b), grouped by feature.

``entries[starts[i]:starts[i + 1]]`` are those of feature i. A row with a = b = 0 marks a missing value.
"""

import numpy as np

from analysis.compiled import kernel

#: Pairs of counts below this are tallied; a larger pair is rarely seen twice, and keeps its own row.
TALLIED = 64

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # the indptr, indices and data of a CSR matrix


@kernel
def file_by_feature(
    layers: tuple[Rows, Rows], first_cell: int, ends: np.ndarray, entries: np.ndarray
) -> None:
    """Append some cells to their features, advancing `ends`. With no room in `entries`, only count.

    `layers` are the two alleles, cells x features, with -1 for a missing value.
    """
    values = np.zeros((len(ends), 2), np.int64)
    for cell in range(len(layers[0][0]) - 1):
        for column in range(2):
            indptr, features, data = layers[column]
            for k in range(indptr[cell], indptr[cell + 1]):
                values[features[k], column] += data[k]
        for column in range(2):
            indptr, features, _ = layers[column]
            for k in range(indptr[cell], indptr[cell + 1]):
                i = features[k]
                a, b = values[i, 0], values[i, 1]
                if a == b == 0:
                    continue
                if len(entries):
                    missing = min(a, b) < 0
                    entries[ends[i], 0] = first_cell + cell
                    entries[ends[i], 1] = 0 if missing else a
                    entries[ends[i], 2] = 0 if missing else b
                ends[i] += 1
                values[i, 0] = values[i, 1] = 0


@kernel
def cell_totals(entries: np.ndarray, n_cells: int) -> np.ndarray:
    """Each cell's counts of both alleles, over all features."""
    totals = np.zeros(n_cells)
    for k in range(len(entries)):
        totals[entries[k, 0]] += entries[k, 1] + entries[k, 2]
    return totals


@kernel
def deepest(
    starts: np.ndarray, entries: np.ndarray, members: np.ndarray, bounds: np.ndarray, n_cells: int
) -> tuple[np.ndarray, np.ndarray]:
    """Merge features: each cell keeps its entry with the most counts, or the first of several such.

    Group g is ``members[bounds[g]:bounds[g + 1]]``. Returns the starts and entries of the groups.
    """
    merged_starts, merged = np.zeros(len(bounds), np.int64), np.empty_like(entries)
    row_of_cell, end = np.full(n_cells, -1), 0
    for group in range(len(bounds) - 1):
        for i in members[bounds[group] : bounds[group + 1]]:
            for k in range(starts[i], starts[i + 1]):
                cell, a, b = entries[k, 0], entries[k, 1], entries[k, 2]
                row = row_of_cell[cell]
                if row < merged_starts[group]:
                    row = row_of_cell[cell] = end
                    end += 1
                elif a + b <= merged[row, 1] + merged[row, 2]:
                    continue
                merged[row, 0], merged[row, 1], merged[row, 2] = cell, a, b
        merged_starts[group + 1] = end
    return merged_starts, merged[:end]


@kernel
def distinct_pairs(starts: np.ndarray, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's distinct counts, as starts and rows of (a, b, cells)."""
    pair_starts, pairs = np.zeros(len(starts), np.int64), np.empty_like(entries)
    row_of_pair, end = np.full((TALLIED, TALLIED), -1), 0
    for i in range(len(starts) - 1):
        for k in range(starts[i], starts[i + 1]):
            a, b = entries[k, 1], entries[k, 2]
            if max(a, b) < TALLIED:
                if row_of_pair[a, b] >= pair_starts[i]:
                    pairs[row_of_pair[a, b], 2] += 1
                    continue
                row_of_pair[a, b] = end
            pairs[end, 0], pairs[end, 1], pairs[end, 2] = a, b, 1
            end += 1
        pair_starts[i + 1] = end
    return pair_starts, pairs[:end]


@kernel
def noise_parts(starts: np.ndarray, entries: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Features x (shared CV², its standard error, allelic CV², its standard error).

    With size factors s, R_ab = (Σab / Σs²) / (Σa Σb / (Σs)²) estimates 1 + shared. R_aa and R_bb take
    a(a - 1) and b(b - 1) for ab, which leaves out sampling noise, and also hold that allele's own part.
    The errors sum the squares of each cell's first-order influence; cells without counts enter through the
    power sums of s alone.
    """
    parts = np.full((len(starts) - 1, 4), np.nan)
    all1, all2, all3, all4 = size.sum(), (size**2).sum(), (size**3).sum(), (size**4).sum()
    for i in range(len(parts)):
        s1, s2, s3, s4 = all1, all2, all3, all4
        sum_a = sum_b = sum_aa = sum_bb = sum_ab = 0.0
        for k in range(starts[i], starts[i + 1]):
            a, b = float(entries[k, 1]), float(entries[k, 2])
            sum_a, sum_b = sum_a + a, sum_b + b
            sum_aa, sum_bb, sum_ab = sum_aa + a * (a - 1), sum_bb + b * (b - 1), sum_ab + a * b
            if a + b == 0:
                s = size[entries[k, 0]]
                s1, s2, s3, s4 = s1 - s, s2 - s**2, s3 - s**3, s4 - s**4
        if sum_a == 0 or sum_b == 0:
            continue
        per_a, per_b, per_s1, per_s2, scale = 1 / sum_a, 1 / sum_b, 1 / s1, 1 / s2, s1 * s1 / s2
        r_aa, r_bb, r_ab = (
            scale * sum_aa * per_a**2,
            scale * sum_bb * per_b**2,
            scale * sum_ab * per_a * per_b,
        )
        allelic = (r_aa + r_bb) / 2 - r_ab

        through_sizes = 4 * s2 / s1**2 - 4 * s3 / (s1 * s2) + s4 / s2**2
        shared_variance, allelic_variance = r_ab**2 * through_sizes, allelic**2 * through_sizes
        for k in range(starts[i], starts[i + 1]):
            x, y, s = entries[k, 1] * per_a, entries[k, 2] * per_b, size[entries[k, 0]]
            by_size = s * (2 * per_s1 - s * per_s2)
            on_shared = scale * x * y - r_ab * (x + y)
            on_alleles = scale * (x * (x - per_a) + y * (y - per_b)) / 2 - r_aa * x - r_bb * y
            on_allelic = on_alleles - on_shared
            shared_variance += on_shared * (on_shared + 2 * r_ab * by_size)
            allelic_variance += on_allelic * (on_allelic + 2 * allelic * by_size)
        parts[i, 0], parts[i, 1] = r_ab - 1, np.sqrt(max(shared_variance, 0))
        parts[i, 2], parts[i, 3] = allelic, np.sqrt(max(allelic_variance, 0))
    return parts
