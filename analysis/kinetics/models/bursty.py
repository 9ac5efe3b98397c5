"""Geometric bursts, with exponential waits for splicing and degradation (Eqs. 1 and 3)."""

import math
from functools import partial

import numpy as np
from scipy.special import exprel

from analysis.compiled import routine
from analysis.kinetics.models.bursts import GeometricBursts, draw_bursts
from analysis.kinetics.models.definitions import Counts, Model
from analysis.kinetics.models.nodes import Table, age, ages, oldest, put


@routine
def survival(t: float, rho: float) -> tuple[float, float, float]:
    """At age t, in units of 1/β: the chances a and c of being unspliced and spliced, and ∂c/∂ln ρ."""
    a, x = math.exp(-t), (1 - rho) * t
    if abs(x) > 0.02:
        decayed = math.exp(-rho * t)
        c = (decayed - a) / (1 - rho)
        slope = (c - t * decayed) / (1 - rho)
    else:  # the series of the same, which holds at β = γ
        c = t * a * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720)))))
        slope = -t * t * a * (1 / 2 + x * (1 / 3 + x * (1 / 8 + x * (1 / 30 + x * (1 / 144 + x / 840)))))
    return a, c, rho * slope


def _nodes(table: Table, rho: float, size: float, density: float) -> int:
    rule = ages(1 / max(rho, 1.0), oldest(size, density) / min(rho, 1.0), size, density)
    for q in range(rule.count):
        t, w = age(rule, q)
        a, c, dc = survival(t, rho)
        put(table, q, w, a, c, 0.0, 0.0, dc)
    return rule.count


def fate(t: np.ndarray, beta: float, gamma: float) -> Counts:
    """The chances that a molecule of age t is unspliced and spliced."""
    return np.exp(-beta * t), beta * t * np.exp(-min(beta, gamma) * t) * exprel(-abs(beta - gamma) * t)


MODEL = Model(_nodes, partial(draw_bursts, fate, GeometricBursts))
