"""A feature's allelic fraction in the average cell, and whether it is a fixed imbalance."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.ase.counts import Tally
from analysis.ase.effects.rho import RhoCurves

#: A bias towards one allele is taken from at least this many features, and is at most this large.
FEATURES_FOR_BIAS, MAX_BIAS = 100, 0.1


@dataclass(frozen=True, eq=False)
class Fraction:
    """Allele A's share of each feature. A cell's n counts weigh as n / (1 + (n - 1) ρ) independent ones.

    Attributes
    ----------
    rho
        By feature. It is 1 where the counts do not tell, so that each cell then counts once.
    """

    tally: Tally
    rho: np.ndarray

    @classmethod
    def of(cls, curves: RhoCurves) -> "Fraction":
        """With each feature's fitted ρ."""
        return cls(curves.tally, np.nan_to_num(curves.rho, nan=1.0))

    @property
    def weights(self) -> np.ndarray:
        """Of one count, for each row of the tally."""
        return 1 / (1 + (self.tally.n - 1) * self.rho[self.tally.feature])

    def estimate(self) -> tuple[np.ndarray, np.ndarray]:
        """The fraction, NaN without counts, and the number of independent counts behind it."""
        weights = self.weights
        effective = self.tally.sum(weights * self.tally.n)
        with np.errstate(invalid="ignore"):
            return self.tally.sum(weights * self.tally.a) / effective, effective

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's 95% interval, with Student's quantile since ρ is estimated from the same cells."""
        p, effective = self.estimate()
        degrees, position = np.unique(self._degrees(), return_inverse=True)
        with np.errstate(divide="ignore", invalid="ignore"):
            pull = special.stdtrit(degrees, 0.975)[position] ** 2 / effective
            half = np.sqrt(pull * p * (1 - p) + pull**2 / 4)
            low, high = ((p + pull / 2 + sign * half) / (1 + pull) for sign in (-1, 1))
        return np.clip(low, 0, p), np.clip(high, p, 1)

    def p_values(self, expected: np.ndarray) -> np.ndarray:
        """The two-sided test of a fraction of `expected` that goes with `interval`."""
        p, effective = self.estimate()
        score = (p - expected) * np.sqrt(effective / (expected * (1 - expected)))
        return 2 * special.stdtr(self._degrees(), -np.abs(score))

    def features(self, rows: np.ndarray) -> "Fraction":
        """The features at these positions."""
        return Fraction(self.tally.features(rows), self.rho[rows])

    def without_top(self, expected: np.ndarray, count: int) -> "Fraction":
        """Without the `count` cells that pull each fraction farthest from `expected`."""
        p, tally = self.estimate()[0], self.tally
        excess = tally.a - expected[tally.feature] * tally.n
        influence = np.sign(p - expected)[tally.feature] * self.weights * excess
        return Fraction(tally.without_top(influence, count), self.rho)

    def _degrees(self) -> np.ndarray:
        return np.maximum(self.tally.sum(1) - 1, 1)
