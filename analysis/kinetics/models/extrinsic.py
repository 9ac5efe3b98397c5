"""Steady transcription, at a rate that is gamma-distributed over cells with scale 1."""

import numpy as np

from analysis.kinetics.models.definitions import STEADY_COORDINATES, Counts, Model
from analysis.kinetics.models.nodes import (
    Table,
    put,
    request,
)
from analysis.kinetics.models.quadrature import faded, fading


def _nodes(table: Table) -> int:
    """Bursts whose molecules all vanish at rate 1 sum to −ln(1 − z)."""
    _, burst_u, burst_s, most_u, most_s, accuracy = request(table)
    rule = fading(burst_u + burst_s, 9 * (most_u + most_s), accuracy)
    for q in range(rule.size):
        left, w = faded(rule, q)
        put(table, q, w, left, left, 0.0, 0.0, 0.0)
    return rule.size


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
