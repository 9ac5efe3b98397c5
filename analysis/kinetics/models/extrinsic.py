"""Steady transcription, at a rate that is gamma-distributed over cells with scale 1."""

import math

import numpy as np

from analysis.kinetics.models.definitions import STEADY_COORDINATES, Counts, Model
from analysis.kinetics.models.nodes import Table, age, ages, oldest, put


def _nodes(table: Table, rho: float, size: float, density: float) -> int:
    """Bursts whose molecules all vanish at rate 1 sum to −ln(1 − z)."""
    rule = ages(1.0, oldest(size, density), size, density)
    for q in range(rule.count):
        t, w = age(rule, q)
        put(table, q, w, math.exp(-t), math.exp(-t), 0.0, 0.0, 0.0)
    return rule.count


def _simulate(rates: np.ndarray, n: int, rng: np.random.Generator) -> Counts:
    shape, beta, gamma = rates
    transcription = rng.gamma(shape, size=n)
    return rng.poisson(transcription / beta), rng.poisson(transcription / gamma)


MODEL = Model(
    _nodes,
    _simulate,
    names=("shape", "beta", "gamma"),
    coordinates=STEADY_COORDINATES,
    box=np.array([[-2.5, 3], [-6, 4.5], [-6, 4.5]]),
    like_bursty=lambda b, beta, gamma: (-beta, -b, gamma - beta - b),
)
