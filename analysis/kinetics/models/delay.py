"""Geometric bursts, where a spliced molecule lives exactly 1/γ."""

import math
from functools import partial

import numpy as np

from analysis.kinetics.models.bursts import GeometricBursts, draw_bursts
from analysis.kinetics.models.definitions import Counts, Model
from analysis.kinetics.models.nodes import (
    Table,
    put,
    request,
)
from analysis.kinetics.models.quadrature import early, faded, fading, point, settled


def _nodes(table: Table) -> int:
    """Bursts younger than that life, 1/ρ, are whole. Older ones fade at rate 1."""
    rho, burst_u, burst_s, most_u, most_s, accuracy = wanted = request(table)
    life, turn, most = 1 / rho, settled(burst_u, accuracy), max(most_u, most_s)
    young = early(min(life, turn), burst_u + min(burst_s, most_s) / 4, wanted)
    stretch = 1.0 if life < turn else 0.0  # whether the young ages run to 1/ρ, and so move with it
    for q in range(young.size):
        t, w = point(young, q)
        a = math.exp(-t)
        put(table, q, w, a, -math.expm1(-t), -stretch * w, stretch * t * a, -stretch * t * a)
    put(table, young.size, max(life - turn, 0.0), 0.0, 1.0, (stretch - 1) * life, 0.0, 0.0)  # all spliced

    a, c = math.exp(-life), -math.expm1(-life)
    old = fading(burst_u * a + burst_s * c, 9 * most, accuracy)
    for q in range(old.size):
        left, w = faded(old, q)
        put(table, young.size + 1 + q, w, a * left, c * left, 0.0, life * a * left, -life * a * left)
    return young.size + 1 + old.size


def _fate(t: np.ndarray, beta: float, gamma: float) -> Counts:
    unspliced = np.exp(-beta * t)
    return unspliced, np.exp(-beta * np.maximum(t - 1 / gamma, 0)) - unspliced


MODEL = Model(_nodes, partial(draw_bursts, _fate, GeometricBursts))
