"""The test of whether a gene varies more than a spike-in of the same mean would.

A sample variance of sparse counts has no usable null distribution, so the statistic is the signed root of a
negative binomial likelihood ratio. The null dispersion is a curve in the mean, fitted to the spike-ins by the
same likelihood. The null is then widened by how far single spike-ins stray from that curve, and by the
uncertainty of the curve. Without this, enough cells would make half of the constant genes significant.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from analysis.noise.features import Features
from analysis.noise.negative_binomial import LOG_FANO, NegativeBinomial

#: Two ways in which real features stray, each with a grid of values. SCATTER is the standard deviation of a
#: feature's log variance about the curve; INFLATION multiplies the variance of z, as in quasi-likelihood.
SCATTER, INFLATION = (
    grid.ravel() for grid in np.meshgrid(np.geomspace(0.005, 1.5, 24), np.geomspace(1, 4, 6))
)
#: Half-normal priors on the scatter (whose grid is logarithmic) and on the log of the inflation.
LOG_PRIOR = np.log(SCATTER) - (SCATTER / 0.3) ** 2 / 2 - (np.log(INFLATION) / 0.7) ** 2 / 2


@dataclass(frozen=True, eq=False)
class _Curve:
    """The null Fano factor: 1, plus a constant, plus a term that grows with the mean.

    Amplified counts are only roughly negative binomial, and the constant that suits them shifts as zeros
    become rare. So it has one value well below the mean `knee` and another well above it.
    """

    terms: np.ndarray
    knee: float

    def basis(self, features: NegativeBinomial) -> np.ndarray:
        """Features x 3: what a unit of each term adds to the Fano factor."""
        rare = 1 / (1 + features.mean / (self.knee * features.length))
        return np.column_stack([rare * features.length, (1 - rare) * features.length, features.mean])

    def log_fano(self, features: NegativeBinomial) -> np.ndarray:
        return np.maximum(np.log1p(self.basis(features) @ self.terms), LOG_FANO[0])


@dataclass(frozen=True, eq=False)
class _Departure:
    """How far each feature lies above the curve.

    `z` is the signed root, `error` the squared standard error of the log variance, and `gradient` the
    derivative of the null log variance by the curve's terms.
    """

    z: np.ndarray
    error: np.ndarray
    gradient: np.ndarray

    @classmethod
    def of(cls, likelihood: NegativeBinomial, curve: _Curve) -> "_Departure":
        null = curve.log_fano(likelihood)
        best, value = likelihood.maximum()
        deviance = np.maximum(2 * (value - likelihood(null)), 0)
        error = np.maximum(likelihood.log_fano_error(null), (best - null) ** 2 / np.maximum(deviance, 1))
        gradient = curve.basis(likelihood) / np.exp(null)[:, None]
        return cls(np.sign(best - null) * np.sqrt(deviance), error, gradient)


def variability_p_values(genes: Features, spikes: Features) -> np.ndarray:
    """One-sided p-value of each gene against purely technical variance; NaN for genes that are not seen."""
    controls, tested = NegativeBinomial.of(spikes), NegativeBinomial.of(genes)
    p_values = np.full(len(tested.detected), np.nan)
    if not tested.detected.any() or len(controls.mean) < 4:
        return p_values
    curve = _fit_curve(controls)
    null, found = _Departure.of(controls, curve), _Departure.of(tested, curve)
    tail = np.zeros(len(found.z))
    for scatter, inflation, weight in zip(SCATTER, INFLATION, _posterior(null), strict=True):
        if weight > 1e-12:
            information = null.gradient.T / (inflation * null.error + scatter**2) @ null.gradient
            curve_error = np.einsum("ft,ft->f", found.gradient @ np.linalg.pinv(information), found.gradient)
            tail += weight * special.ndtr(
                -found.z / np.sqrt(inflation + (scatter**2 + curve_error) / found.error)
            )
    p_values[tested.detected] = np.minimum(tail, 1)
    return p_values


def sampling_p_values(genes: Features, cv2: float) -> np.ndarray:
    """As `variability_p_values`, against Poisson sampling at depths whose error has the squared CV `cv2`."""
    tested = NegativeBinomial.of(genes)
    curve = _Curve(np.array([0, 0, cv2 + tested.depth_cv2]), knee=1.0)
    p_values = np.full(len(tested.detected), np.nan)
    p_values[tested.detected] = special.ndtr(-_Departure.of(tested, curve).z)
    return p_values


def _fit_curve(controls: NegativeBinomial) -> _Curve:
    """The curve under which the spike-ins are most likely."""

    def loss(log_terms: np.ndarray, knee: float) -> float:
        return float(-controls(_Curve(np.exp(log_terms), knee).log_fano(controls)).sum())

    starts = [
        np.log([constant, constant, cv2]) for constant in np.geomspace(0.03, 3e4, 25) for cv2 in (0.01, 0.1)
    ]
    start = min(starts, key=lambda log_terms: loss(log_terms, 1.0))
    knee = 1 + float(np.exp(start[0]))  # about the count that one captured molecule yields
    options = {"initial_simplex": start + np.eye(4, 3), "xatol": 0.01, "fatol": 0.001}
    found = optimize.minimize(loss, start, (knee,), "Nelder-Mead", bounds=[(-14, 14)] * 3, options=options)
    return _Curve(np.exp(found.x), knee)


def _posterior(null: _Departure) -> np.ndarray:
    """Weights of the grid, from the spike-ins above the curve: the test is about that side alone."""
    above = null.z > 0
    spread = INFLATION[:, None] + SCATTER[:, None] ** 2 / null.error[above]
    return np.asarray(
        special.softmax(LOG_PRIOR - np.sum(null.z[above] ** 2 / spread + np.log(spread), axis=1) / 2)
    )
