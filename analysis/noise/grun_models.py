"""A reconstruction of models II and III of Grün et al. 2014, with which Kim et al. compare their method.

Their text and code were not available. This follows the outline that is known: efficiency β is gamma
distributed over cells, a gene's counts are fitted by a negative binomial, and the biological distribution
is the negative binomial that, seen through β, comes closest to that fit. Closeness is taken to be
Kullback-Leibler divergence.
"""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import special

from analysis.noise.experiment import prepare
from analysis.noise.negative_binomial import NegativeBinomial, maximise
from analysis.noise.scaling import efficiency

NODES = 12
LATTICE = 40
#: Range of the log of the biological distribution's size parameter.
LOG_SIZE = (-7.0, 12.0)


def deconvolve(adata: AnnData, *, controls: AnnData | None = None) -> pd.DataFrame:
    """Each gene's biological CV by negative binomial deconvolution, from UMI counts with spike-ins.

    Parameters
    ----------
    adata
        Single cells of one condition, as for `decompose`. Batches are not corrected for.
    controls
        Pool-and-split samples in the same layout. With them (model III), the spread of β is that of each
        sample's slope on their average profile. Without (model II), of each cell's spike-ins on their input.

    Returns
    -------
    By gene: ``molecules``, ``biological_cv``, and ``biological_cv_sd`` from the standard error of the fitted
    dispersion. NaN for genes that are not seen.
    """
    data = prepare(adata, kind="umi", batch=None, procedure="default", needs_spikes=True)
    beta = efficiency(data.spikes.counts.toarray(), data.molecules)
    slopes = beta
    if controls is not None:
        pooled = prepare(controls, kind="umi", batch=None, procedure="default").genes.counts
        slopes = efficiency(pooled, pooled.mean(axis=0))
    beta_cv2 = max(slopes.var(ddof=1) / slopes.mean() ** 2, 1e-6)

    counts = NegativeBinomial.of(data.genes)
    log_fano, _ = counts.maximum()
    molecules = counts.mean / beta.mean()
    excess = 1 / _biological_size(counts.mean, counts.mean / np.expm1(log_fano), beta_cv2)
    error = np.sqrt(counts.log_fano_error(log_fano)) * np.exp(log_fano) / counts.mean / (1 + beta_cv2)
    low, cv, high = (np.sqrt(1 / molecules + np.maximum(excess + step * error, 0)) for step in (-1, 0, 1))
    table = pd.DataFrame(
        np.nan, data.genes.names.rename("gene"), ["molecules", "biological_cv", "biological_cv_sd"]
    )
    table.loc[counts.detected] = np.column_stack([molecules, cv, (high - low) / 2])
    return table


def _biological_size(mean: np.ndarray, size: np.ndarray, beta_cv2: float) -> np.ndarray:
    """Size of the biological distribution that best reproduces counts with this mean and size.

    Thinning a negative binomial keeps its size, so only β has to be integrated out.
    """
    nodes, weights = np.polynomial.hermite_e.hermegauss(NODES)
    relative_beta = special.gammaincinv(1 / beta_cv2, special.ndtr(nodes)) * beta_cv2
    top = mean + 8 * np.sqrt(mean + mean**2 / size)
    step = np.ceil(top / LATTICE)
    k = np.arange(LATTICE)[:, None] * step + step // 2
    target = special.softmax(_log_coefficient(k, size) + _log_kernel(k, mean, size), axis=0)

    def agreement(log_size: np.ndarray) -> np.ndarray:
        trial = np.exp(log_size)
        coefficient = _log_coefficient(k, trial)
        mixture = sum(
            weight * np.exp(coefficient + _log_kernel(k, mean * beta, trial))
            for beta, weight in zip(relative_beta, weights, strict=True)
        )
        return np.asarray(np.sum(target * np.log(mixture / np.sum(mixture, axis=0) + 1e-300), axis=0))

    return np.asarray(np.exp(maximise(agreement, len(mean), LOG_SIZE)[0]))


def _log_coefficient(k: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.asarray(special.gammaln(k + size) - special.gammaln(size) - special.gammaln(k + 1))


def _log_kernel(k: np.ndarray, mean: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.asarray(-k * np.log1p(size / mean) - size * np.log1p(mean / size))
