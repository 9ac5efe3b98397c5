"""The fast, strong limit of a Cox-Ingersoll-Ross rate of transcription."""

import math
from functools import partial

import numpy as np

from analysis.compiled import routine
from analysis.kinetics.models.bursts import GeometricBursts, draw_bursts
from analysis.kinetics.models.bursty import burst_nodes, fate
from analysis.kinetics.models.definitions import Model
from analysis.kinetics.models.nodes import (
    COLUMNS,
    DA,
    DC,
    DW,
    MOST_NODES,
    A,
    C,
    Request,
    Table,
    W,
    put,
    request,
)


@routine
def _scales(wanted: Request, a: float, c: float, most: int) -> tuple[int, float]:
    """How many scales the bursts of one age need, and the κ that makes the rule converge fastest."""
    root = math.sqrt(1 + 4 * (wanted.burst_u * a + wanted.burst_s * c + 1e-12))
    gain = 2 * math.log((math.sqrt(root) + 1) / (math.sqrt(root) - 1))  # e-folds of accuracy for each scale
    far_counts = math.sqrt(wanted.most_u * a + wanted.most_s * c * (1 + wanted.rho))
    return min(1 + int(wanted.accuracy * (8 / gain + 0.4 * far_counts)), most), (root - 1) / 4


def _nodes(table: Table) -> int:
    """(1 − √(1 − 4z))/2 is a mixture of bursts, scaled by s in (0, 4) with density √(4/s − 1)/(2πs).

    Each age of the bursty model is split over scales by a Gauss-Jacobi rule in y = κs/(1 + κs).
    """
    wanted = request(table)
    rho, burst_u, burst_s, most_u, most_s, accuracy = wanted
    ages = burst_nodes(table, Request(rho, 2 * burst_u, 2 * burst_s, most_u, most_s, accuracy))
    total = 0
    for at in range(0, ages * COLUMNS, COLUMNS):
        total += _scales(wanted, table[at + A], table[at + C], MOST_NODES // ages)[0]

    q = total  # filled from the end, so that no age is overwritten before it is read
    for at in range((ages - 1) * COLUMNS, -1, -COLUMNS):
        w, a, c, dw, da, dc = (
            table[at + W],
            table[at + A],
            table[at + C],
            table[at + DW],
            table[at + DA],
            table[at + DC],
        )
        count, kappa = _scales(wanted, a, c, MOST_NODES // ages)
        top = 4 * kappa / (1 + 4 * kappa)
        for k in range(count):
            sine = math.sin((k + 0.5) * math.pi / (2 * count + 1)) ** 2
            s = top * sine / (kappa * (1 - top * sine))
            share = math.sqrt(1 + 4 * kappa) * (1 - sine) / ((2 * count + 1) * sine * (1 - top * sine))
            q -= 1
            put(table, q, w * share, a * s, c * s, dw * share, da * s, dc * s)
    return total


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
