"""The joint distribution of unspliced and spliced counts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from analysis.errors import InputError
from analysis.kinetics.core.likelihood import make_problem
from analysis.kinetics.core.mixture import probabilities
from analysis.kinetics.core.solution import vectors
from analysis.kinetics.models import look_up
from analysis.model_names import ModelName, NoiseName


def distribution(
    theta: Sequence[float] | np.ndarray,
    shape: Sequence[int],
    *,
    model: ModelName = "bursty",
    noise: NoiseName = "poisson",
    capture: Sequence[float] = (0.0, 0.0),
) -> np.ndarray:
    """The steady-state probabilities of observed counts (Eqs. 3 and 4).

    Parameters
    ----------
    theta
        log10 of the model's parameters: (b, β, γ) for the bursty model, with rates in units of the burst
        frequency.
    shape
        How many unspliced and spliced counts to cover, from 0.
    capture
        log10 of this gene's (λ_u, λ_s), or of (p_u, p_s) for Bernoulli noise. Ignored without noise.

    Returns
    -------
    ndarray
        P[u, s]. The entries do not depend on `shape`, and sum to 1 less the mass beyond it.
    """
    definition, noise_model = look_up(model, noise)
    rates = np.array([capture if noise_model.limits else (0.0, 0.0)], dtype=float)
    x = vectors(definition.expand(np.asarray(theta, dtype=float)), rates)[0]
    if not (np.abs(x) <= 12).all():
        raise InputError("theta and capture are log10 values, and must lie between -12 and 12")
    return probabilities(make_problem(definition, noise_model, np.ones((1, 2))), x, np.ones(1), shape)
