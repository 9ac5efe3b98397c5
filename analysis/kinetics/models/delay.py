"""Geometric bursts, where a spliced molecule lives exactly 1/γ."""

import math
from functools import partial

import numpy as np

from analysis.kinetics.models.bursts import GeometricBursts, draw_bursts
from analysis.kinetics.models.definitions import Counts, Model
from analysis.kinetics.models.nodes import Table, age, ages, oldest, put


def _nodes(table: Table, rho: float, size: float, density: float) -> int:
    """Bursts younger than that life, 1/ρ, are whole. Older ones fade at rate 1."""
    life = 1 / rho
    young, old = ages(1.0, life, size, density), ages(1.0, oldest(size, density), size, density)
    for q in range(young.count):
        t, w = age(young, q)
        a = math.exp(-t)
        put(table, q, w, a, -math.expm1(-t), -w, t * a, -t * a)
    for q in range(old.count):
        t, w = age(old, q)
        a = math.exp(-t - life)
        put(table, young.count + q, w, a, -math.expm1(-life) * math.exp(-t), 0.0, life * a, -life * a)
    return young.count + old.count


def _fate(t: np.ndarray, beta: float, gamma: float) -> Counts:
    unspliced = np.exp(-beta * t)
    return unspliced, np.exp(-beta * np.maximum(t - 1 / gamma, 0)) - unspliced


MODEL = Model(_nodes, partial(draw_bursts, _fate, GeometricBursts))
