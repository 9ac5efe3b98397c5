"""What a likelihood is a function of.

A parameter vector `x` holds eight log10 values. Ordinarily they are the model's (x, β, γ), then
(λ_u, λ_s), then three that are unused. A design matrix for each stratum of cells turns it into the model's
coordinates, which lets groups of cells share some parameters and differ in others.
"""

from typing import NamedTuple

import numpy as np

from analysis.kinetics.core.workspace import COORDINATES, ENTRIES
from analysis.kinetics.models import Model, Noise
from analysis.kinetics.models.nodes import NodeFunction

LAMBDA_U, LAMBDA_S = 3, 4
THETA, CAPTURE = slice(0, 3), slice(LAMBDA_U, LAMBDA_S + 1)


class Problem(NamedTuple):
    """What all genes of a fit share.

    `design` is (strata, 6, 8): the logs of (W, A, B, ρ, λ_u, λ_s) from `x`. `sizes` is (strata, 2) and
    multiplies the two capture rates. `lower` and `upper` bound `x`; where they are equal it is held at
    its start.
    """

    nodes: NodeFunction
    repeats: bool
    design: np.ndarray
    sizes: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def make_problem(model: Model, noise: Noise, sizes: np.ndarray) -> Problem:
    """The ordinary problem: one set of parameters for all cells."""
    design = np.zeros((len(sizes), COORDINATES, ENTRIES))
    design[:, :4, THETA] = model.coordinates
    design[:, 4, LAMBDA_U] = design[:, 5, LAMBDA_S] = 1
    lower, upper = np.zeros((2, ENTRIES))
    lower[THETA], upper[THETA] = model.box.T
    return Problem(model.nodes, noise.repeats, design, sizes, lower, upper)
