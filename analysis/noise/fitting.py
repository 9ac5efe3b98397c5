"""The four technical parameters, from spike-ins alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, special

from analysis.errors import InputError
from analysis.noise.model import TechnicalNoise
from analysis.noise.scaling import efficiency
from analysis.procedure import Procedure, is_published

MIN_CELLS = 5
MIN_SPIKES = 5
#: The paper's estimates stand unless the spike-ins' variances reject them at this level.
REJECTION_LEVEL = 0.001
#: Spike-ins of equal mean differ in variance however many cells there are; this keeps weights finite.
RELATIVE_VARIANCE_FLOOR = 0.05**2


@dataclass(frozen=True, eq=False)
class SpikeMoments:
    """All that the fit needs, one value per spike-in.

    Attributes
    ----------
    molecules
        Input per cell.
    mean, variance, detected
        Of the normalised count, and the share of cells in which it is positive.
    scale, shot
        Means of A and 1 / A over cells. As in the paper, A leaves out the division by batch efficiency.
    poisson
        The Fano factor that counting alone gives: `shot` with that division included.
    """

    n_cells: int
    molecules: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    detected: np.ndarray
    scale: np.ndarray
    shot: np.ndarray
    poisson: np.ndarray

    @classmethod
    def of(
        cls, counts: np.ndarray, molecules: ArrayLike, scale: ArrayLike = 1.0, batch_eta: ArrayLike = 1.0
    ) -> "SpikeMoments":
        """From cells x spike-ins counts, A (broadcast to that shape) and each cell's batch efficiency."""
        a = np.broadcast_to(np.asarray(scale, dtype=float), counts.shape)
        divisor = a * np.reshape(batch_eta, (-1, 1))
        y = counts / divisor
        means = (np.mean(values, axis=0) for values in (y > 0, a, 1 / a, 1 / divisor))
        return cls(len(y), np.asarray(molecules, dtype=float), y.mean(axis=0), y.var(axis=0, ddof=1), *means)

    @property
    def eta(self) -> float:
        """E[η], normalised counts per molecule."""
        return float(efficiency(self.mean, self.molecules))

    def expected_detection(self, theta: np.ndarray) -> np.ndarray:
        """The chance of seeing each spike-in (last axis) at constant efficiencies θ and γ = η / θ."""
        return np.asarray(1 - (1 + theta * np.expm1(-self.eta * self.scale / theta)) ** self.molecules)


Estimator = Callable[[SpikeMoments], TechnicalNoise]


def fit_technical_noise(
    counts: np.ndarray, molecules: ArrayLike, *, scale: ArrayLike = 1.0, procedure: Procedure = "default"
) -> TechnicalNoise:
    """Estimate the mean and variance of capture and sequencing efficiency (Supplementary Note 2).

    Parameters
    ----------
    counts
        Cells x spike-ins, raw. Spike-ins that were never detected belong here too, as zeros.
    molecules
        Input molecules of each spike-in per cell.
    scale
        The scale factors A, broadcast to the shape of `counts`: 1 for UMIs; for reads the size factors as a
        column, times length in kilobases where it is known.
    procedure
        ``"published"`` always gives the paper's estimates. The default replaces them with `fit_variances`
        where they misdescribe the spike-ins.
    """
    check_support(counts, np.asarray(molecules, dtype=float))
    spikes = SpikeMoments.of(counts, molecules, scale)
    return choose_fit(spikes, procedure)[0](spikes)


def choose_fit(spikes: SpikeMoments, procedure: Procedure) -> tuple[Estimator, float]:
    """The paper's estimator, unless the default finds that it misfits; and the p-value of its misfit."""
    misfit = misfit_p_value(fit_published(spikes), spikes)
    return fit_published if is_published(procedure) or misfit >= REJECTION_LEVEL else fit_variances, misfit


def check_support(counts: np.ndarray, molecules: np.ndarray) -> None:
    """Refuse spike-ins (cells x spike-ins) from which technical noise cannot be learnt, and say why."""
    refusal = "the spike-ins cannot support a fit: "
    if not np.all(np.isfinite(molecules) & (molecules >= 0)):
        raise InputError(refusal + "their molecule numbers must be finite and not negative")
    if len(counts) < MIN_CELLS:
        raise InputError(refusal + f"{len(counts)} cells have counts, and at least {MIN_CELLS} are needed")
    seen = (np.count_nonzero(counts, axis=0) >= 2) & (molecules > 0)
    if seen.sum() < MIN_SPIKES:
        raise InputError(
            refusal + f"{seen.sum()} of {len(seen)} are detected in two or more cells, "
            f"and at least {MIN_SPIKES} are needed"
        )
    if molecules[seen].max() < 10 * molecules[seen].min():
        raise InputError(refusal + "the inputs of those detected span less than a tenfold range")
    ranks = pd.DataFrame({"input": molecules, "mean": counts.mean(axis=0)})[seen].rank()
    if not (agreement := ranks.corr().iloc[0, 1]) >= 0.5:
        raise InputError(
            refusal + f"their counts do not rise with their input (rank correlation {agreement:.2f}); "
            "check that the molecule numbers belong to these spike-ins"
        )


def fit_published(spikes: SpikeMoments) -> TechnicalNoise:
    """The paper's estimates: η from means, E[θ] from detection rates, the variances from Fano factors."""
    eta = spikes.eta
    theta = _capture_from_detection(spikes)
    gamma = eta / theta
    seen = spikes.mean > 0
    x = spikes.molecules[seen]
    excess = spikes.variance[seen] / spikes.mean[seen] - spikes.shot[seen]

    # The model's Fano factor is a line in x, so the optimum is that line or lies on an edge where one
    # variance is zero. Along either edge the problem is linear in the other variance.
    residual = excess - gamma * (1 - theta)
    by_gamma, by_theta = (1 - theta + theta * x) / gamma, (x - 1) * gamma / theta
    gamma_var = max(by_gamma @ residual / (by_gamma @ by_gamma), 0.0)
    theta_var = np.clip(by_theta @ residual / (by_theta @ by_theta), 0.0, theta * (1 - theta))
    candidates = [(0.0, gamma_var), (theta_var, 0.0)]
    (intercept, slope), *_ = np.linalg.lstsq(np.column_stack([np.ones_like(x), x]), excess)
    gamma_square = gamma * (intercept + slope + eta)
    if gamma_square >= gamma**2 and theta**2 <= (theta_square := eta * (slope + eta) / gamma_square) <= theta:
        candidates.append((theta_square - theta**2, gamma_square - gamma**2))
    fits = [TechnicalNoise(theta, float(v_theta), gamma, float(v_gamma)) for v_theta, v_gamma in candidates]
    return min(fits, key=lambda fit: np.sum((fit.variance(x, 0.0) / (eta * x) - excess) ** 2))


def _capture_from_detection(spikes: SpikeMoments) -> float:
    """E[θ] by least squares on detection rates: a scan over log θ, then a local search."""

    def loss(log_theta: np.ndarray) -> np.ndarray:
        expected = spikes.expected_detection(np.exp(log_theta)[..., None])
        return np.sum((spikes.detected - expected) ** 2, axis=-1)

    grid = np.linspace(np.log(1e-6), 0, 57)
    best = int(np.argmin(loss(grid)))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = optimize.minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 1e-7})
    return float(np.exp(found.x))


def fit_variances(spikes: SpikeMoments) -> TechnicalNoise:
    """Estimates that follow each spike-in's variance at its observed mean, weighted by its precision.

    The paper reads the part of the variance that is linear in the mean off detection rates. That misses
    uneven amplification of captured molecules, and is thrown by spike-ins that are captured better or worse
    than the most abundant ones. Here E[θ] is an effective capture rate that absorbs both.
    """
    seen = spikes.mean > 0
    mean, variance, floor = spikes.mean[seen], spikes.variance[seen], spikes.poisson[seen]
    design = np.column_stack([mean, mean**2])
    fitted = np.maximum(variance, floor * mean)
    for _ in range(30):
        weight = 1 / (fitted * np.sqrt(_relative_variance(fitted, spikes)))
        (linear, cv2), _ = optimize.nnls(design * weight[:, None], (variance - floor * mean) * weight)
        previous, fitted = fitted, (floor + linear) * mean + cv2 * mean**2
        if np.allclose(fitted, previous, rtol=1e-5, atol=0):
            break
    rescaling = np.mean(floor - spikes.shot[seen])
    return TechnicalNoise.from_curve(spikes.eta, max(linear + rescaling, 0.0), cv2)


def _relative_variance(fitted: np.ndarray, spikes: SpikeMoments) -> np.ndarray:
    """Squared CV of each detected spike-in's sample variance given its mean, as for negative binomials."""
    seen = spikes.mean > 0
    dispersion = np.maximum(fitted / spikes.mean[seen] - spikes.poisson[seen], 0) / spikes.mean[seen]
    return 2 * (1 + dispersion) / (spikes.n_cells - 1) + RELATIVE_VARIANCE_FLOOR


def misfit_p_value(noise: TechnicalNoise, spikes: SpikeMoments) -> float:
    """Quasi-likelihood F test of the variances that `noise` predicts against those of `fit_variances`."""
    seen = spikes.mean > 0
    given, best = (
        fit.variance(spikes.mean[seen] / fit.eta, spikes.shot[seen]) for fit in (noise, fit_variances(spikes))
    )
    weight = 1 / _relative_variance(best, spikes)
    ratio = spikes.variance[seen] / best
    gain = 2 * weight @ (ratio * (best / given - 1) + np.log(given / best))
    freedom = seen.sum() - 2
    spread = max(weight @ (ratio - 1) ** 2 / freedom, 1.0)
    return float(special.fdtrc(2, freedom, max(gain, 0.0) / 2 / spread))
