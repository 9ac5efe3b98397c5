"""Steady transcription at rate 1, which gives Poisson counts."""

import numpy as np

from analysis.kinetics.models.definitions import STEADY_COORDINATES, Counts, Model
from analysis.kinetics.models.nodes import (
    Table,
    put,
)


def _nodes(table: Table) -> int:
    """The limit of many bursts that are almost always empty."""
    put(table, 0, 1e18, 1e-18, 1e-18, 0.0, 0.0, 0.0)
    return 1


def _simulate(rates: np.ndarray, n: int, rng: np.random.Generator) -> Counts:
    beta, gamma = rates
    return rng.poisson(1 / beta, n), rng.poisson(1 / gamma, n)


MODEL = Model(
    _nodes,
    _simulate,
    names=(None, "beta", "gamma"),
    coordinates=STEADY_COORDINATES * [0, 1, 1],
    box=np.array([[0.0, 0], [-6, 3.5], [-6, 3.5]]),
    like_bursty=lambda b, beta, gamma: (beta - b, gamma - b),
)
