"""What a fit returns. Logs are base 10 and rates are in units of the burst frequency."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.statuses import USABLE
from analysis.stored import stored


@stored("kinetics.Settings")
@dataclass(frozen=True)
class Settings:
    """The choices behind a fit; see `analysis.kinetics.fit`.

    `size_factors` says whether cells had factors of their own, and `unspliced_share` whether these differed
    between the two species.
    """

    model: str = "bursty"
    noise: str = "length"
    procedure: str = "default"
    covariate: str = "length"
    size_factors: bool = False
    limits: tuple[tuple[float, float], tuple[float, float]] | None = None
    unspliced_share: bool = False


@stored("kinetics.Sampling")
@dataclass(frozen=True, eq=False)
class Sampling:
    """The data-set-wide capture parameters at which the genes were fitted.

    Attributes
    ----------
    log10_c_u, log10_lambda_s
        λ_u = C_u L^exponent and λ_s (Eq. 4). Length-free noise has exponent 0, so that C_u is λ_u;
        for Bernoulli noise the two are p_u and p_s; without noise both logs are 0.
    exponent
        The power of gene length in λ_u.
    covariance
        Of (log10_c_u, log10_lambda_s), then of the exponent if it was fitted. None unless estimated
        continuously.
    status
        ``estimated`` (continuous, with a confidence region), ``unidentified`` (the data do not pin the
        point down), ``grid`` (the best grid point) or ``fixed`` (given by the caller, or no noise).
    """

    log10_c_u: float
    log10_lambda_s: float
    exponent: float
    covariance: np.ndarray | None
    status: str

    @property
    def point(self) -> tuple[float, float]:
        """(log10 C_u, log10 λ_s)."""
        return self.log10_c_u, self.log10_lambda_s


@stored("kinetics.Scan")
@dataclass(frozen=True, eq=False)
class Scan:
    """Every gene's fit at every point of the sampling grid.

    Attributes
    ----------
    points
        (points, 2): log10 C_u and log10 λ_s, the latter changing fastest.
    estimates
        (points, genes, parameters): log10 maximum-likelihood estimates.
    kld
        (points, genes): Kullback-Leibler divergence of the fit from the data, in nats.
    votes
        (genes,): whether the gene counts towards the landscape. By default the others are not scanned (NaN).
    sampled
        Whether these are only a sample of the genes that gave the sampling point.
    """

    points: np.ndarray
    estimates: np.ndarray
    kld: np.ndarray
    votes: np.ndarray
    sampled: bool = False


@stored("kinetics.Fit")
@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted data set.

    Attributes
    ----------
    genes
        One row per input gene, indexed by ``gene``: ``length``; each parameter (``log10_b``,
        ``log10_beta``, ``log10_gamma`` for the bursty model) with ``_se``, which includes the uncertainty
        of the sampling parameters, and ``_se_fixed``, which holds them fixed; ``log10_b_upper``, the 95%
        upper limit where no bursts are detected; ``log_likelihood``
        (natural log, summed over cells); ``kld``; ``p_value`` and ``hellinger`` of the goodness-of-fit
        test; ``mean_unspliced``; ``mean_spliced``; and ``status``, explained in
        `analysis.kinetics.statuses`.
    histograms
        The counts that were fitted, for the genes of ``histograms.genes``.
    scan
        The grid scan, for the genes of ``histograms.genes``; None if it was skipped.
    """

    genes: pd.DataFrame
    sampling: Sampling
    settings: Settings
    histograms: Histograms
    scan: Scan | None

    @property
    def parameters(self) -> list[str]:
        """The columns of `genes` that hold the model's log10 parameters."""
        return [name for name in self.genes.columns if f"{name}_se" in self.genes.columns]

    @property
    def retained(self) -> pd.DataFrame:
        """The rows of `genes` whose status is ``ok``."""
        return self.genes[self.genes["status"] == "ok"]

    @property
    def usable(self) -> pd.DataFrame:
        """The rows of `genes` whose fit was not rejected: those of `retained`, and weaker ones."""
        return self.genes[self.genes["status"].isin(USABLE)]

    @property
    def landscape(self) -> pd.DataFrame | None:
        """The summed divergence at each grid point: log10_c_u, log10_lambda_s, kld."""
        if self.scan is None:
            return None
        c_u, lambda_s = self.scan.points.T
        kld = self.scan.kld[:, self.scan.votes].sum(axis=1)
        return pd.DataFrame({"log10_c_u": c_u, "log10_lambda_s": lambda_s, "kld": kld})
