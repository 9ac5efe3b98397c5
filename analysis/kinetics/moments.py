"""Lower moments of the bursty model (Gorin & Pachter's Table 1) and of observed counts."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.margins import SPECIES
from analysis.kinetics.models import look_up
from analysis.model_names import NoiseName

if TYPE_CHECKING:
    from anndata import AnnData


class Moments(NamedTuple):
    """Means, variances and covariance of the observed unspliced and spliced counts."""

    mean_u: np.ndarray
    mean_s: np.ndarray
    var_u: np.ndarray
    var_s: np.ndarray
    cov: np.ndarray


def moments(
    theta: ArrayLike, noise: NoiseName = "poisson", capture: tuple[ArrayLike, ArrayLike] = (0.0, 0.0)
) -> Moments:
    """Table 1, extended to Bernoulli capture.

    Parameters
    ----------
    theta
        (..., 3): log10 of b, β and γ, with rates in units of the burst frequency.
    noise
        ``length`` or ``poisson`` (the same, once λ_u is given), ``bernoulli`` or ``none``.
    capture
        log10 of the gene's λ_u and λ_s, or of p_u and p_s. Ignored without noise.
    """
    b, beta, gamma = np.moveaxis(10.0 ** np.asarray(theta, dtype=float), -1, 0)
    c_u, c_s = (1.0 if noise == "none" else 10.0 ** np.asarray(c, dtype=float) for c in capture)
    recapture = look_up("bursty", noise)[1].repeats  # a molecule may be counted more than once
    mean_u, mean_s = c_u * b / beta, c_s * b / gamma
    return Moments(
        mean_u,
        mean_s,
        mean_u * (1 + c_u * (recapture + b)),
        mean_s * (1 + c_s * (recapture + b * beta / (beta + gamma))),
        c_u * c_s * b**2 / (beta + gamma),
    )


def observed_moments(adata: AnnData) -> pd.DataFrame:
    """Each gene's ``mean_`` and ``cv2_`` (variance, with divisor n, over squared mean) of both species."""
    columns, genes = {}, Counts.of(adata).per_gene
    for name, total, squares in zip(SPECIES, genes.total.T, genes.squares.T, strict=True):
        mean = total / adata.n_obs
        columns[f"mean_{name}"] = mean
        columns[f"cv2_{name}"] = squares / adata.n_obs / np.where(mean > 0, mean, np.nan) ** 2 - 1
    return pd.DataFrame(columns, index=adata.var_names.rename("gene"))
