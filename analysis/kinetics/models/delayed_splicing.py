"""Geometric bursts, where splicing takes exactly 1/β."""

from functools import partial

import numpy as np

from analysis.kinetics.models.bursts import GeometricBursts, draw_bursts
from analysis.kinetics.models.definitions import Counts, Model
from analysis.kinetics.models.nodes import (
    Table,
    put,
    request,
)
from analysis.kinetics.models.quadrature import faded, fading


def _nodes(table: Table) -> int:
    """A burst stays unspliced for one unit of time, then fades at rate ρ."""
    rho, _, burst_s, _, most_s, accuracy = request(table)
    put(table, 0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0)
    rule = fading(burst_s, 9 * most_s, accuracy)
    for q in range(rule.size):
        left, w = faded(rule, q)
        put(table, 1 + q, w / rho, 0.0, left, -w / rho, 0.0, 0.0)
    return 1 + rule.size


def _fate(t: np.ndarray, beta: float, gamma: float) -> Counts:
    waiting = t < 1 / beta
    return waiting.astype(float), ~waiting * np.exp(-gamma * np.maximum(t - 1 / beta, 0))


MODEL = Model(_nodes, partial(draw_bursts, _fate, GeometricBursts))
