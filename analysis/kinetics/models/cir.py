"""The fast, strong limit of a Cox-Ingersoll-Ross rate of transcription."""

import math
from functools import partial

import numpy as np

from analysis.kinetics.models.bursts import GeometricBursts, draw_bursts
from analysis.kinetics.models.bursty import fate, survival
from analysis.kinetics.models.definitions import Model
from analysis.kinetics.models.nodes import MOST_NODES, Table, age, ages, oldest, put


def _nodes(table: Table, rho: float, size: float, density: float) -> int:
    """(1 − √(1 − 4z))/2 is a mixture of bursts, scaled by 4 sin²ψ with density (4/π) cos²ψ on (0, π/2)."""
    times = ages(1 / max(rho, 1.0), (oldest(size, density) + 1) / min(rho, 1.0), size, density)
    sharper = max(math.log1p(size) / 2.2, 1.0)
    angles = ages(0.5 / math.sqrt(1 + size), math.pi / 2, 0.0, min(density * sharper, 8.0))
    count = min(angles.count, MOST_NODES // times.count)
    for k in range(count):
        angle, weight = age(angles, k)
        scale = 4 * math.sin(angle) ** 2
        share = weight * (4 - scale) / (math.pi * scale)
        for q in range(times.count):
            t, w = age(times, q)
            a, c, dc = survival(t, rho)
            put(table, k * times.count + q, w * share, a * scale, c * scale, 0.0, 0.0, dc * scale)
    return count * times.count


class _InverseGaussian(GeometricBursts):
    """The clusters of the fast Cox-Ingersoll-Ross limit.

    Clusters of n survivors arrive at rate √(1 + 4m)/2 · S(n) qⁿ, where q = 4m/(1 + 4m) and S is Sibuya's
    law of index ½, a geometric law with an arcsine-distributed parameter. They are proposed from S and
    kept with probability qⁿ⁻¹.
    """

    @staticmethod
    def rate(m: np.ndarray) -> np.ndarray:
        return 2 * m / np.sqrt(1 + 4 * m)

    @staticmethod
    def survivors(m: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        n = rng.geometric(np.clip(rng.beta(0.5, 0.5, len(m)), 1e-15, 1))
        return n * (rng.standard_exponential(len(m)) > (n - 1) * np.log1p(0.25 / m))


MODEL = Model(_nodes, partial(draw_bursts, fate, _InverseGaussian))
