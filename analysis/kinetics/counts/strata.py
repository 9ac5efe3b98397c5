"""Cells grouped by their pair of capture factors, so that the likelihood is worked out once a group."""

from typing import NamedTuple

import numpy as np

_NUMBERS = (1, 8, 16)  # of strata; a fit's cost grows in steps of eight
_LEFT_OVER = 0.005  # the CV² that may remain within strata
# Spread that is left within a stratum acts as noise. If the two species have it independently, it is taken
# for capture noise and moves the sampling point. So their difference is resolved more finely than their sum.
_SHARE_WEIGHT = 2.5
_SMALLEST = 1e-3
_MOST_CELLS = 5_000  # that choose the centres
_FEWEST_CELLS = 8  # for each stratum, on average
_ROUNDS = 10


class Strata(NamedTuple):
    """Each cell's stratum (cells,), and each stratum's mean unspliced and spliced factor (strata, 2)."""

    of_cell: np.ndarray
    sizes: np.ndarray


def stratify(factors: np.ndarray) -> Strata:
    """Cluster (cells, 2) factors by k-means, into the fewest strata that leave little spread within them.

    The result does not depend on the order of the cells.
    """
    factors = np.maximum(factors, _SMALLEST)
    unspliced, spliced = 2 * np.sqrt(factors / factors.mean(axis=0)).T  # logs would favour near-empty cells
    points = np.column_stack([unspliced + spliced, _SHARE_WEIGHT * (unspliced - spliced)]) / np.sqrt(2)
    sample = points[np.lexsort(points.T)][:: 1 + len(points) // _MOST_CELLS]
    parts = [sample]
    for number in _NUMBERS:
        for _ in range(number - len(parts)):
            parts += _halves(parts.pop(int(np.argmax([_scatter(part) for part in parts]))))
        left_over = sum(map(_scatter, parts)) / sample.size
        if left_over <= _LEFT_OVER / (4 if number == 1 else 1) or number * _FEWEST_CELLS > len(points):
            break
    centres = np.array([part.mean(axis=0) for part in parts])
    for _ in range(_ROUNDS):
        centres = _means(sample, _nearest(sample, centres))
    of_cell = _nearest(points, centres)
    return Strata(of_cell, _means(factors, of_cell))


def _scatter(points: np.ndarray) -> float:
    return float(points.var(axis=0).sum() * len(points))


def _halves(points: np.ndarray) -> list[np.ndarray]:
    """Cut across the direction of most spread."""
    centred = points - points.mean(axis=0)
    beyond = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
    return [half for half in (points[beyond], points[~beyond]) if len(half)]


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each point's nearest centre, numbered among the centres that have a point."""
    nearest = ((centres**2).sum(axis=1) / 2 - points @ centres.T).argmin(axis=1)
    return (np.cumsum(np.bincount(nearest) > 0) - 1)[nearest]


def _means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return (
        np.column_stack([np.bincount(labels, column) for column in values.T]) / np.bincount(labels)[:, None]
    )
