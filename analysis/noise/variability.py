"""The test of whether a gene varies more than a spike-in of the same mean would.

A sample variance of sparse counts has no usable null distribution, so the statistic is the signed root of a
negative binomial likelihood ratio. The null dispersion follows the model's curve, ``linear / mean + cv2``,
fitted to the spike-ins by the same likelihood. The null is then widened by how far single spike-ins stray
from that curve and by the uncertainty of the curve. Without this, enough cells make every gene significant.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from analysis.noise.experiment import Features
from analysis.noise.resampling import grouped_sums, with_values

DEPTH_BINS = 48
#: Range of the log Fano factor; its lower end stands for the Poisson distribution.
LOG_FANO = (1e-4, 16.0)
#: Candidate standard deviations of a feature's log variance about the curve, and their half-normal prior.
SCATTER = np.geomspace(0.005, 1.5, 40)
SCATTER_PRIOR_SD = 0.3


@dataclass(frozen=True, eq=False)
class _Likelihood:
    """Negative binomial likelihood of each detected feature, on its distinct counts and on binned depths."""

    detected: np.ndarray
    feature: np.ndarray
    count: np.ndarray
    cells_with_count: np.ndarray
    depth: np.ndarray
    cells_in_bin: np.ndarray
    bin_totals: np.ndarray
    mean: np.ndarray
    length: np.ndarray

    @classmethod
    def of(cls, features: Features) -> "_Likelihood":
        whole = features.counts.data
        whole = np.rint(whole).astype(np.int64) if whole.dtype.kind == "f" else whole.astype(np.int64)
        base = whole.max(initial=0) + 1
        keys, cells_with_count = np.unique(features.counts.indices * base + whole, return_counts=True)
        column, count = np.divmod(keys, base)

        log_depth = np.log(features.divisor)
        steps = np.rint((log_depth - log_depth.min()) / max(np.ptp(log_depth), 1e-9) * (DEPTH_BINS - 1))
        _, bins, cells_in_bin = np.unique(steps, return_inverse=True, return_counts=True)
        depth = np.bincount(bins, features.divisor) / cells_in_bin
        totals = grouped_sums(with_values(features.counts, whole), bins, np.ones(len(bins), dtype=np.int64))

        detected = totals.any(axis=0) & np.isfinite(features.length)
        used = detected[column] & (count > 0)
        totals = totals[:, detected].astype(float)
        return cls(
            detected,
            (np.cumsum(detected) - 1)[column[used]],
            count[used],
            cells_with_count[used],
            depth,
            cells_in_bin.astype(float),
            totals,
            totals.sum(axis=0) / len(bins),
            features.length[detected],
        )

    @property
    def n_cells(self) -> float:
        return float(self.cells_in_bin.sum())

    def __call__(self, log_fano: np.ndarray) -> np.ndarray:
        """Log-likelihood, up to a constant, at the log Fano factor of a cell of average depth."""
        size = self.mean / np.expm1(log_fano)
        exposure = self.depth * self.cells_in_bin
        weight = 1 / (size + np.outer(self.depth, self.mean * self.n_cells / exposure.sum()))
        rate = np.einsum("bf,bf->f", weight, self.bin_totals) / (exposure @ weight) / size
        logs = np.log1p(np.outer(self.depth, rate))
        rising = special.gammaln(self.count + size[self.feature]) - special.gammaln(size)[self.feature]
        return np.asarray(
            np.bincount(self.feature, self.cells_with_count * rising, len(size))
            + self.mean * self.n_cells * np.log(rate)
            - np.einsum("bf,bf->f", logs, self.bin_totals)
            - size * (self.cells_in_bin @ logs)
        )

    def maximum(self) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's best log Fano factor and its log-likelihood, by golden-section search."""
        shrink = (np.sqrt(5) - 1) / 2
        near, far = (np.full(len(self.mean), end) for end in LOG_FANO)
        best = far + shrink * (near - far)
        value = self(best)
        for _ in range(20):
            trial = near + shrink * (far - near)
            trial_value = self(trial)
            better = trial_value > value
            near, far = np.where(better, best, trial), np.where(better, far, near)
            best, value = np.where(better, trial, best), np.maximum(trial_value, value)
        return best, value

    @property
    def basis(self) -> np.ndarray:
        """Features x 2: what a unit of the curve's linear and quadratic term adds to the Fano factor."""
        return np.column_stack([self.length, self.mean])

    def log_fano(self, curve: np.ndarray) -> np.ndarray:
        """The null log Fano factor of each feature."""
        return np.maximum(np.log1p(self.basis @ curve), LOG_FANO[0])


@dataclass(frozen=True, eq=False)
class _Departure:
    """How far each feature lies above the curve.

    `z` is the signed root, `error` the squared standard error of the log variance, and `gradient` the
    derivative of the null log variance by the curve's two terms.
    """

    z: np.ndarray
    error: np.ndarray
    gradient: np.ndarray

    @classmethod
    def of(cls, likelihood: _Likelihood, curve: np.ndarray) -> "_Departure":
        null = likelihood.log_fano(curve)
        best, value = likelihood.maximum()
        deviance = np.maximum(2 * (value - likelihood(null)), 0)
        expected = 2 * (1 + np.expm1(null) / likelihood.mean) / likelihood.n_cells
        error = np.maximum(expected, (best - null) ** 2 / np.maximum(deviance, 1))
        gradient = likelihood.basis / np.exp(null)[:, None]
        return cls(np.sign(best - null) * np.sqrt(deviance), error, gradient)


def variability_p_values(genes: Features, spikes: Features) -> np.ndarray:
    """One-sided p-value of each gene against purely technical variance; NaN for genes that are not seen."""
    controls, tested = _Likelihood.of(spikes), _Likelihood.of(genes)
    p_values = np.full(len(tested.detected), np.nan)
    if not tested.detected.any() or len(controls.mean) < 3:
        return p_values
    curve = _fit_curve(controls)
    null, found = _Departure.of(controls, curve), _Departure.of(tested, curve)
    tail = np.zeros(len(found.z))
    for scatter, weight in zip(SCATTER, _scatter_posterior(null), strict=True):
        if weight > 1e-12:
            covariance = np.linalg.pinv(null.gradient.T / (null.error + scatter**2) @ null.gradient)
            curve_error = np.sum(found.gradient @ covariance * found.gradient, axis=1)
            tail += weight * special.ndtr(-found.z / np.sqrt(1 + (scatter**2 + curve_error) / found.error))
    p_values[tested.detected] = np.minimum(tail, 1)
    return p_values


def _fit_curve(controls: _Likelihood) -> np.ndarray:
    """The linear and quadratic terms under which the spike-ins are most likely."""

    def loss(log_curve: np.ndarray) -> float:
        return float(-controls(controls.log_fano(np.exp(log_curve))).sum() / controls.n_cells)

    start = min((np.log([linear, cv2]) for linear in (0.1, 3, 100) for cv2 in (0.003, 0.1)), key=loss)
    simplex = start + np.array([[0, 0], [1, 0], [0, 1]])
    options = {"initial_simplex": simplex, "xatol": 1e-3, "fatol": 1e-6}
    found = optimize.minimize(loss, start, method="Nelder-Mead", bounds=[(-14, 14)] * 2, options=options)
    return np.exp(found.x)


def _scatter_posterior(null: _Departure) -> np.ndarray:
    """Weights of `SCATTER`, from the spike-ins above the curve: the test is about that side alone."""
    above = null.z > 0
    spread = np.sqrt(1 + SCATTER[:, None] ** 2 / null.error[above])
    log_likelihood = -np.sum((null.z[above] / spread) ** 2 / 2 + np.log(spread), axis=1)
    log_prior = np.log(SCATTER) - (SCATTER / SCATTER_PRIOR_SD) ** 2 / 2  # on a logarithmic grid
    return np.asarray(special.softmax(log_likelihood + log_prior))
