"""Geometric bursts, where splicing takes exactly 1/β."""

import math
from functools import partial

import numpy as np

from analysis.kinetics.models.bursts import GeometricBursts, draw_bursts
from analysis.kinetics.models.definitions import Counts, Model
from analysis.kinetics.models.nodes import Table, age, ages, oldest, put


def _nodes(table: Table, rho: float, size: float, density: float) -> int:
    """A burst stays unspliced for one unit of time, then fades at rate ρ."""
    put(table, 0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0)
    rule = ages(1.0, oldest(size, density), size, density)
    for q in range(rule.count):
        t, w = age(rule, q)
        put(table, 1 + q, w / rho, 0.0, math.exp(-t), -w / rho, 0.0, 0.0)
    return 1 + rule.count


def _fate(t: np.ndarray, beta: float, gamma: float) -> Counts:
    waiting = t < 1 / beta
    return waiting.astype(float), ~waiting * np.exp(-gamma * np.maximum(t - 1 / beta, 0))


MODEL = Model(_nodes, partial(draw_bursts, _fate, GeometricBursts))
