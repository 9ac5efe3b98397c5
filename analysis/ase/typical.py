"""The test without spike-ins: is a feature's ρ above that of features of like expression, or above 0?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import optimize, special

from analysis.ase.calls import FEW_CELLS, cells_needed, testable
from analysis.ase.counts import AlleleCounts
from analysis.ase.effects.rho import GRID, ONTO_GRID, RhoCurves
from analysis.ase.redraws import redrawn
from analysis.errors import InputError
from analysis.stored import stored

#: A trend needs this many testable features, gains a knot for every 150, and is fitted to at most 2,000.
MIN_FEATURES, FEATURES_A_KNOT, MAX_KNOTS, MAX_FITTED = 30, 150, 7, 2000
#: This share of the features is set aside as untypical, with any θ equally likely.
OUTLIERS = 0.05
#: Limits of the standard deviation of θ. The lower keeps many cells from turning a small misfit into a call.
MIN_SPREAD, MAX_SPREAD = 0.15, 2.0


@stored("ase.TypicalRho")
@dataclass(frozen=True, eq=False)
class TypicalRho:
    """A law for θ = logit ρ whose centre and spread follow expression, linearly between knots.

    Attributes
    ----------
    log_means
        The knots: natural logs of the mean count per cell, of both alleles together.
    centres, spreads
        Mean and standard deviation of θ at each knot.
    degrees
        The law is Student's, with these degrees of freedom, to allow for its being estimated.
    """

    log_means: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    degrees: float

    def at(self, log_means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centre and spread for features of this expression."""
        log_spread = np.interp(log_means, self.log_means, np.log(self.spreads))
        return np.interp(log_means, self.log_means, self.centres), np.exp(log_spread)


def fit_typical_rho(curves: RhoCurves) -> TypicalRho:
    """Maximise the features' likelihoods, each averaged over the law, with a penalty on a rough trend."""
    level = _log_means(curves)
    usable = np.flatnonzero(testable(curves))
    if len(usable) < MIN_FEATURES:
        raise InputError(
            f"only {len(usable)} features show both alleles and have two counts in {cells_needed(curves)} or "
            f"more cells; comparing them with others of like expression takes {MIN_FEATURES}. Give more "
            "features, or spike-ins, or for UMIs choose the binomial null"
        )
    ranked = usable[np.lexsort((curves.theta[usable].round(6), level[usable]))]
    fitted = ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), MAX_FITTED)).round().astype(int)]
    n_knots = min(2 + len(fitted) // FEATURES_A_KNOT, MAX_KNOTS)
    knots = np.unique(np.quantile(level[fitted], np.linspace(0, 1, n_knots)))
    basis = np.column_stack([np.interp(level[fitted], knots, unit) for unit in np.eye(len(knots))])

    grid, squares = GRID[::2], (curves.roots[fitted] @ ONTO_GRID[:, ::2]) ** 2
    likelihood = np.exp(np.maximum(squares.min(axis=1, keepdims=True) - squares, -200) / 2)
    as_outlier = OUTLIERS / (1 - OUTLIERS) * likelihood.mean(axis=1)
    steps = np.diff(np.eye(len(knots)), axis=0)
    roughness = steps.T @ steps

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        centres, log_spreads = np.split(x, 2)
        spread = np.exp(basis @ log_spreads)
        t = (grid - (basis @ centres)[:, None]) / spread[:, None]
        joint = likelihood * np.exp(-np.minimum(t * t, 400) / 2)
        normaliser = (grid[1] - grid[0]) / (spread * np.sqrt(2 * np.pi))
        mass, first, second = (
            normaliser * moment.sum(axis=1) for moment in (joint, joint * t, joint * t * t)
        )
        chance = mass + as_outlier
        # Priors: steps between knots of about 1 in the centre and 0.3 in the log spread; a spread near 0.4.
        pull = np.r_[roughness @ centres, roughness @ log_spreads / 0.3**2]
        offset = log_spreads.mean() - np.log(0.4)
        value = -np.log(chance).sum() + (x @ pull + offset**2) / 2
        gradient = pull - np.r_[(first / (spread * chance)) @ basis, ((second - mass) / chance) @ basis]
        gradient[len(knots) :] += offset / len(knots)
        return value, gradient

    start = [
        np.median(np.clip(curves.theta[fitted][weight > 0], -6, 3)) if weight.any() else -3
        for weight in basis.T
    ]
    bounds = [(GRID[0] + 2, GRID[-1] - 2)] * len(knots) + [np.log([MIN_SPREAD, MAX_SPREAD])] * len(knots)
    x = np.r_[start, np.full(len(knots), np.log(0.5))]
    x = optimize.minimize(loss, x, jac=True, method="SLSQP", bounds=bounds, options={"ftol": 1e-3}).x
    centres, log_spreads = np.split(x, 2)
    return TypicalRho(knots, centres, np.exp(log_spreads), len(fitted) / len(knots))


@dataclass(frozen=True, eq=False)
class RhoTest:
    """The features of `counts` against the law `noise`, or against the binomial if that is None."""

    counts: AlleleCounts
    curves: RhoCurves
    noise: TypicalRho | None

    def table(self) -> pd.DataFrame:
        """``statistic``, ``log_p``, and the ``centre`` and ``spread`` of θ under the null."""
        centre, spread = self._law()
        tally = self.curves.tally

        def variation(rho: np.ndarray) -> np.ndarray:
            return tally.sum((tally.n > 1) * (1 + (tally.n - 1) * rho[tally.feature]) / tally.n)

        with np.errstate(invalid="ignore"):
            statistic = variation(self.curves.rho) / variation(special.expit(centre))
        log_p = self._log_p(self.curves, centre, spread)
        return pd.DataFrame({"statistic": statistic, "log_p": log_p, "centre": centre, "spread": spread})

    def retest(self, rows: np.ndarray) -> np.ndarray:
        """The p-values of some features, without the few cells that speak most against the null."""
        centre, spread = (values[rows] for values in self._law())
        trimmed = self.curves.features(rows).without_top(centre, FEW_CELLS)
        return np.exp(self._log_p(trimmed, centre, spread))

    def redrawn_p_values(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw some features from the null, at their real totals, and test them with a trend of their own."""
        centre, spread = (values[rows] for values in self._law())
        counts = redrawn(self.counts.features(rows), centre + spread * rng.standard_normal(len(rows)), rng)
        curves = RhoCurves.of(counts.tally)
        tested = testable(curves)
        noise = fit_typical_rho(curves) if self.noise and tested.sum() >= MIN_FEATURES else self.noise
        test = replace(self, counts=counts, curves=curves, noise=noise)
        return np.exp(test._log_p(curves, *test._law()))[tested]

    def _law(self) -> tuple[np.ndarray, np.ndarray]:
        level = _log_means(self.curves)
        return self.noise.at(level) if self.noise else (np.full(len(level), GRID[0]), np.zeros(len(level)))

    def _log_p(self, curves: RhoCurves, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """ln P(an estimate this large), which is ln Φ(-root) at a known θ, averaged over the law of θ."""
        log_p = np.empty(len(centre))
        for rows, roots in curves.on_grid():
            roots = roots if self.noise else roots[:, :1]
            log_tails = special.log_ndtr(-roots)
            # At ρ = 1 no outcome is more extreme, and the likelihood ratio is itself the tail.
            extreme = curves.theta[rows] >= GRID[-1]
            log_tails[extreme] = -(roots[extreme] ** 2) / 2
            if self.noise:
                t = (GRID - centre[rows, None]) / spread[rows, None]
                log_density = -(self.noise.degrees + 1) / 2 * np.log1p(t * t / self.noise.degrees)
                log_p[rows] = _log_sum(log_tails + log_density) - _log_sum(log_density)
            else:
                log_p[rows] = log_tails[:, 0]
        return np.where(curves.theta > GRID[0], np.minimum(log_p, 0), 0.0)


def _log_sum(logs: np.ndarray) -> np.ndarray:
    """ln Σ exp along rows; several times faster than SciPy's, which handles signs and weights."""
    top = logs.max(axis=1)
    return top + np.log(np.exp(np.maximum(logs - top[:, None], -50)).sum(axis=1))


def _log_means(curves: RhoCurves) -> np.ndarray:
    tally = curves.tally
    return np.log(np.maximum(tally.sum(tally.n), 1) / np.maximum(tally.observed, 1))
