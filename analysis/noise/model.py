"""Kim et al.'s technical noise: four numbers, and the five parts of a variance that follow from them.

A cell holds X molecules of a feature. Z ~ Binomial(X, θ) are captured and K ~ Poisson(γ A Z) are counted,
where A is a known scale factor. Variances refer to the normalised count Y = K / A.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from analysis.stored import stored

Kind = Literal["umi", "reads"]
TECHNICAL_TERMS = ("shot_noise", "capture_loss", "capture_variability", "sequencing_variability")


@stored("noise.TechnicalNoise")
@dataclass(frozen=True)
class TechnicalNoise:
    """Mean and variance, across cells, of capture efficiency θ and sequencing efficiency γ.

    θ is a probability per molecule; γ is normalised counts per captured molecule.
    """

    theta_mean: float
    theta_var: float
    gamma_mean: float
    gamma_var: float

    @classmethod
    def from_curve(cls, eta: float, linear: float, cv2: float) -> "TechnicalNoise":
        """The parameters with constant θ whose variance, shot noise aside, is ``linear·m + cv2·m²``."""
        gamma = eta + linear / (1 + cv2)
        return cls(float(eta / gamma), 0.0, float(gamma), float(cv2 * gamma**2))

    @property
    def eta(self) -> float:
        """E[η] = E[θ] E[γ]: normalised counts per molecule."""
        return self.theta_mean * self.gamma_mean

    @property
    def theta_square(self) -> float:
        """E[θ²]."""
        return self.theta_var + self.theta_mean**2

    @property
    def gamma_square(self) -> float:
        """E[γ²]."""
        return self.gamma_var + self.gamma_mean**2

    @property
    def cv2(self) -> float:
        """Squared coefficient of variation of θγ: the technical CV² of a very abundant feature."""
        return self.gamma_square * self.theta_square / self.eta**2 - 1

    def terms(self, molecules: ArrayLike, shot: ArrayLike = 1.0) -> dict[str, np.ndarray]:
        """The four technical parts of the variance of Y, keyed by `TECHNICAL_TERMS`.

        Parameters
        ----------
        molecules
            Mean molecules per cell, μ.
        shot
            Mean of 1 / A over cells.
        """
        mu = np.asarray(molecules, dtype=float)
        parts = (
            np.asarray(shot) * self.eta * mu,
            self.gamma_square * (self.theta_mean - self.theta_square) * mu,
            self.gamma_square * self.theta_var * mu**2,
            self.theta_mean**2 * self.gamma_var * mu**2,
        )
        return dict(zip(TECHNICAL_TERMS, parts, strict=True))

    def variance(self, molecules: ArrayLike, shot: ArrayLike = 1.0) -> np.ndarray:
        """Variance of Y for a feature with the same number of molecules in every cell."""
        return np.asarray(sum(self.terms(molecules, shot).values()))

    def biological_variance(self, mean: ArrayLike, variance: ArrayLike, shot: ArrayLike = 1.0) -> np.ndarray:
        """σ², the variance of X in molecules², from the mean and variance of Y. Never negative."""
        excess = np.asarray(variance) - self.variance(np.asarray(mean) / self.eta, shot)
        return np.maximum(excess, 0) / (self.gamma_square * self.theta_square)
