"""Pseudo cells with technical noise only (T), or with biological variance too (T+B); Supplementary Note 6."""

import numpy as np
from numpy.typing import ArrayLike

from analysis.errors import InputError
from analysis.noise.model import TechnicalNoise
from analysis.procedure import Procedure, is_published


def simulate_counts(
    noise: TechnicalNoise,
    molecules: ArrayLike,
    n_cells: int,
    *,
    variance: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    shared: bool = False,
    procedure: Procedure = "default",
    rng: int | np.random.Generator | None = None,
) -> np.ndarray:
    """Draw raw counts from the generative model.

    Parameters
    ----------
    molecules
        Mean molecules per cell of each feature.
    variance
        Biological variance of each feature, in molecules². Molecule numbers are gamma distributed where it
        is positive (T+B) and constant where it is zero (T).
    scale
        The scale factors A, broadcast to cells x features.
    shared
        Draw θ and γ once per cell. The paper draws them anew for every feature in every cell.
    procedure
        ``"published"`` rounds molecule numbers to the nearest integer, so that under T a feature below half
        a molecule is never seen. The default rounds up or down at random, which keeps the mean.

    Returns
    -------
    Cells x features integer counts.
    """
    generator = np.random.default_rng(rng)
    mean, spread = np.broadcast_arrays(np.atleast_1d(molecules).astype(float), np.asarray(variance, float))
    if not np.all(np.isfinite(mean + spread) & (mean >= 0) & (spread >= 0)):
        raise InputError("molecule numbers and their variances must be finite and not negative")
    amount = np.tile(mean, (n_cells, 1))
    varies = (spread > 0) & (mean > 0)
    gamma_scale = spread[varies] / mean[varies]
    amount[:, varies] = generator.gamma(mean[varies] / gamma_scale, gamma_scale, (n_cells, varies.sum()))
    whole = np.rint(amount) if is_published(procedure) else np.floor(amount + generator.random(amount.shape))
    theta, gamma = draw_efficiencies(noise, (n_cells, 1 if shared else len(mean)), generator)
    return generator.poisson(gamma * np.asarray(scale) * generator.binomial(whole.astype(np.int64), theta))


def simulate_alleles(
    noise: TechnicalNoise, molecules: np.ndarray, variance: np.ndarray, scale: np.ndarray, rng: int
) -> list[np.ndarray]:
    """Counts (features x cells) of two independent alleles, from features x 2 means and variances."""
    generator = np.random.default_rng(rng)
    return [
        simulate_counts(noise, mean, len(scale), variance=spread, scale=scale, rng=generator).T
        for mean, spread in zip(molecules.T, variance.T, strict=True)
    ]


def draw_efficiencies(
    noise: TechnicalNoise, shape: tuple[int, ...], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """θ from a beta and γ from a gamma distribution with the moments of `noise`."""
    theta, gamma = np.full(shape, noise.theta_mean), np.full(shape, noise.gamma_mean)
    if noise.theta_var > 0:
        size = noise.theta_mean * (1 - noise.theta_mean) / noise.theta_var - 1
        if size < -1e-9:
            raise InputError("no probability has this mean and variance: theta_var is too large")
        size = max(size, 1e-9)  # at the largest variance possible, θ is 0 or 1
        theta = rng.beta(noise.theta_mean * size, (1 - noise.theta_mean) * size, shape)
    if noise.gamma_var > 0:
        gamma_scale = noise.gamma_var / noise.gamma_mean
        gamma = rng.gamma(noise.gamma_mean / gamma_scale, gamma_scale, shape)
    return theta, gamma
