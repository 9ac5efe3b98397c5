"""Exact steady-state simulation, from burst times and molecule fates.

A cell's molecules come from the bursts in its past. A molecule made t ago is now unspliced, spliced or gone
with known probabilities, and only bursts that still have a survivor are drawn.
"""

from collections.abc import Callable

import numpy as np

from analysis.kinetics.models.definitions import Counts

# From ages, β and γ: the chances that a molecule of each age is unspliced and spliced.
Fate = Callable[[np.ndarray, float, float], Counts]


class GeometricBursts:
    """Geometric bursts. Their survivors are geometric too, with mean m."""

    @staticmethod
    def rate(m: np.ndarray) -> np.ndarray:
        return m / (1 + m)

    @staticmethod
    def survivors(m: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return 1 + (rng.standard_exponential(len(m)) / np.log1p(1 / m)).astype(np.int64)


def draw_bursts(
    fate: Fate,
    burst: type[GeometricBursts],
    rates: np.ndarray,
    n: int,
    rng: np.random.Generator,
) -> Counts:
    """The molecules of `n` cells, for `rates` (b, β, γ)."""
    b, beta, gamma = rates
    # Survival only falls with age, so its value at the start of an age interval bounds the rate of bursts
    # within it, and thinning is exact. Beyond the last interval survival is below 1e-15/b.
    step = (1 / beta + 1 / gamma) / 8
    starts = step * np.arange(int(8 * (35 + np.log1p(b))))
    bound = burst.rate(b * np.add(*fate(starts, beta, gamma)))
    proposed = rng.poisson(n * step * bound)
    age = np.repeat(starts, proposed) + step * rng.random(proposed.sum())
    p_u, p_s = fate(age, beta, gamma)
    alive = p_u + p_s
    kept = np.repeat(bound, proposed) * rng.random(len(age)) < burst.rate(b * alive)
    p_u, alive = p_u[kept], alive[kept]
    survivors = burst.survivors(b * alive, rng)
    unspliced = rng.binomial(survivors, p_u / alive)
    cell = rng.integers(n, size=len(survivors))
    u, s = (np.bincount(cell, x, n).astype(np.int64) for x in (unspliced, survivors - unspliced))
    return u, s
