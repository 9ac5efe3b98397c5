"""Geometric bursts, with exponential waits for splicing and degradation (Eqs. 1 and 3)."""

import math
from functools import partial

import numpy as np
from scipy.special import exprel

from analysis.compiled import routine
from analysis.kinetics.models.bursts import GeometricBursts, draw_bursts
from analysis.kinetics.models.definitions import Counts, Model
from analysis.kinetics.models.nodes import (
    Request,
    Table,
    put,
    request,
)
from analysis.kinetics.models.quadrature import early, faded, fading, point, settled


@routine
def _survival(t: float, rho: float) -> tuple[float, float, float]:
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


@routine
def burst_nodes(table: Table, wanted: Request) -> int:
    """Of splicing and degradation, the faster is over at the age `turn`. From then on a burst only fades."""
    rho, burst_u, burst_s, most_u, most_s, accuracy = wanted
    fast, slow = max(rho, 1.0), min(rho, 1.0)
    burst = burst_u / fast**2 + burst_s * slow**2 / fast  # as far as the faster step acts on it
    young = early(settled(burst, accuracy), burst, wanted)
    turn = settled(burst, accuracy) / fast
    a, c, _ = _survival(turn, rho)
    old = fading(burst_u * a + burst_s * c, most_u if rho > 1 else most_s, accuracy)

    for q in range(old.size):
        left, w = faded(old, q)
        since = -math.log(left) / slow
        a, c, dc = _survival(turn + since, rho)
        if rho > 0.95:
            put(table, q, w / slow, a, c, 0.0, 0.0, dc)
        else:  # these ages are in units of 1/ρ, and so move with it
            put(table, q, w / rho, a, c, -w / rho, since * a, dc - since * (a - rho * c))
    for q in range(young.size):
        t, w = point(young, q)
        a, c, dc = _survival(t / fast, rho)
        put(table, old.size + q, w / fast, a, c, 0.0, 0.0, dc)
    return old.size + young.size


def _nodes(table: Table) -> int:
    return burst_nodes(table, request(table))


def fate(t: np.ndarray, beta: float, gamma: float) -> Counts:
    """The chances that a molecule of age t is unspliced and spliced."""
    return np.exp(-beta * t), beta * t * np.exp(-min(beta, gamma) * t) * exprel(-abs(beta - gamma) * t)


MODEL = Model(_nodes, partial(draw_bursts, fate, GeometricBursts))
