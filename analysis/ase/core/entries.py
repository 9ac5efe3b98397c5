"""Passes over the stored entries of `AlleleCounts`: rows of (cell, a, b), grouped by feature.

``entries[starts[i]:starts[i + 1]]`` are those of feature i. A row with a = b = 0 marks a missing value.
"""

import numpy as np

from analysis.compiled import kernel, routine

#: Pairs of counts below this are tallied; a larger pair is rarely seen twice, and keeps its own row.
TALLIED = 64

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # the indptr, indices and data of a CSR matrix


@routine
def _scatter(layers: tuple[Rows, Rows], first_cell: int, ends: np.ndarray, entries: np.ndarray) -> None:
    """`file_by_feature`, one count at a time, into `entries` that start as zeros."""
    last_cell = np.full(len(ends), -1)
    for cell in range(len(layers[0][0]) - 1):
        any_missing = False
        for allele in range(2):
            indptr, features, counts = layers[allele]
            for k in range(indptr[cell], indptr[cell + 1]):
                if counts[k] == 0:
                    continue
                i = features[k]
                ends[i] += last_cell[i] != cell
                last_cell[i] = cell
                if len(entries):
                    entries[ends[i] - 1, 0] = first_cell + cell
                    entries[ends[i] - 1, 1 + allele] += counts[k]
                    any_missing |= counts[k] < 0
        if any_missing:
            for indptr, features, counts in layers:
                for k in range(indptr[cell], indptr[cell + 1]):
                    if counts[k] < 0:
                        entries[ends[features[k]] - 1, 1:] = 0


@kernel
def file_by_feature(
    layers: tuple[Rows, Rows], first_cell: int, ends: np.ndarray, entries: np.ndarray
) -> None:
    """Append some cells to their features, advancing `ends`. If `entries` is empty, only count.

    `layers` are the two alleles, cells x features, with -1 for a missing value. The cells are first sorted in
    a buffer that fits the processor's cache, which is faster than scattering them over all the rows.
    """
    lengths = np.zeros_like(ends)
    _scatter(layers, first_cell, lengths, entries[:0])
    if len(entries):
        buffer, buffer_ends = np.zeros((lengths.sum(), 3), np.int32), np.cumsum(lengths) - lengths
        _scatter(layers, first_cell, buffer_ends, buffer)
        for i in range(len(ends)):
            for k in range(lengths[i]):
                for column in range(3):
                    entries[ends[i] + k, column] = buffer[buffer_ends[i] - lengths[i] + k, column]
    ends += lengths


@kernel
def cell_totals(starts: np.ndarray, entries: np.ndarray, weights: np.ndarray, n_cells: int) -> np.ndarray:
    """Each cell's counts of both alleles, summed over the features with their `weights`."""
    totals = np.zeros(n_cells)
    for i in range(len(weights)):
        for k in range(starts[i], starts[i + 1]):
            totals[entries[k, 0]] += weights[i] * (entries[k, 1] + entries[k, 2])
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
    """(Shared CV², allelic CV²) x (estimate, its standard error, its skewness) x features.

    With size factors s, R_ab = Σs · Σ(ab / s) / (Σa · Σb) estimates 1 + shared. R_aa and R_bb take a(a - 1)
    and b(b - 1) for ab, which leaves out sampling noise, and also hold that allele's own part. The errors sum
    each cell's first-order influence; a cell without counts has one only through Σs, and adds little skew.
    """
    parts = np.full((2, 3, len(starts) - 1), np.nan)
    all_sizes, all_squares, per_size = size.sum(), (size**2).sum(), np.where(size > 0, 1 / size, 0)
    for i in range(len(starts) - 1):
        sizes, squares = all_sizes, all_squares
        sum_a = sum_b = sum_aa = sum_bb = sum_ab = 0.0
        for k in range(starts[i], starts[i + 1]):
            cell, a, b = entries[k, 0], float(entries[k, 1]), float(entries[k, 2])
            sum_a, sum_b = sum_a + a, sum_b + b
            sum_aa += a * (a - 1) * per_size[cell]
            sum_bb += b * (b - 1) * per_size[cell]
            sum_ab += a * b * per_size[cell]
            if a + b == 0:
                sizes, squares = sizes - size[cell], squares - size[cell] ** 2
        if sum_a == 0 or sum_b == 0:
            continue
        per_a, per_b, per_sizes = 1 / sum_a, 1 / sum_b, 1 / sizes
        r_aa, r_bb, r_ab = (
            sizes * sum_aa * per_a**2,
            sizes * sum_bb * per_b**2,
            sizes * sum_ab * per_a * per_b,
        )
        allelic = (r_aa + r_bb) / 2 - r_ab

        shared_variance, allelic_variance = (
            (r_ab * per_sizes) ** 2 * squares,
            (allelic * per_sizes) ** 2 * squares,
        )
        shared_third = allelic_third = 0.0
        for k in range(starts[i], starts[i + 1]):
            cell, x, y = entries[k, 0], entries[k, 1] * per_a, entries[k, 2] * per_b
            if x + y == 0:
                continue
            by_size, scale = size[cell] * per_sizes, sizes * per_size[cell]
            on_shared = scale * x * y - r_ab * (x + y)
            on_alleles = scale * (x * (x - per_a) + y * (y - per_b)) / 2 - r_aa * x - r_bb * y
            on_allelic = on_alleles - on_shared
            shared_variance += on_shared * (on_shared + 2 * r_ab * by_size)
            allelic_variance += on_allelic * (on_allelic + 2 * allelic * by_size)
            shared_third += (on_shared + r_ab * by_size) ** 3
            allelic_third += (on_allelic + allelic * by_size) ** 3
        for part, (value, variance, third) in enumerate(
            ((r_ab - 1, shared_variance, shared_third), (allelic, allelic_variance, allelic_third))
        ):
            error = np.sqrt(max(variance, 1e-24))
            parts[part, 0, i], parts[part, 1, i], parts[part, 2, i] = value, error, third / error**3
    return parts
