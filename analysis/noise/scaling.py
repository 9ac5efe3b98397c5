"""Known scale factors: sequencing depth of each cell, and efficiency of each batch."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from analysis.errors import InputError
from analysis.procedure import Procedure, is_published

#: The median of ratios is trusted when this many features, or a fifth of those detected, have no zero.
COMPLETE_FEATURES = 100
#: Features with a mean count above this weigh about the same in the weighted totals.
SATURATING_MEAN = 10.0


def size_factors(
    counts: np.ndarray | sparse.sparray | sparse.spmatrix, *, procedure: Procedure = "default"
) -> np.ndarray:
    """DESeq's median-of-ratios size factor of each cell.

    The median runs over features seen in every cell. Sparse data has few or none, so the default then takes
    each cell's total, with abundant features weighted down so that none of them rules it.

    Parameters
    ----------
    counts
        Cells x features, dense or sparse: the spike-ins, or the genes.

    Returns
    -------
    One factor per cell, with a geometric mean near 1. A cell without counts gets 0.
    """
    published = is_published(procedure)
    matrix = sparse.csr_array(counts)
    filled = matrix.sum(axis=1) > 0
    seen = np.bincount(matrix.indices[matrix.data > 0], minlength=matrix.shape[1])
    complete = np.flatnonzero((seen == filled.sum()) & (seen > 0))
    factors = np.zeros(matrix.shape[0])
    enough = 1 if published else max(5, min(COMPLETE_FEATURES, np.count_nonzero(seen) / 5))
    if len(complete) >= enough:
        logs = np.log(matrix[:, complete].toarray()[filled], dtype=float)
        factors[filled] = np.exp(np.median(logs - logs.mean(axis=0), axis=1))
    elif published:
        raise InputError(
            "no feature is seen in every cell, so the published size factors are undefined; "
            "the default procedure handles sparse data"
        )
    elif filled.any():
        totals = (matrix @ balancing_weights(matrix.sum(axis=0) / filled.sum()))[filled]
        factors[filled] = totals / np.exp(np.log(totals).mean())
    return factors


def balancing_weights(mean_counts: np.ndarray) -> np.ndarray:
    """Weights of the features in a cell's total, such that no abundant feature rules it."""
    return np.asarray(1 / (mean_counts + SATURATING_MEAN))


def efficiency(counts: np.ndarray, molecules: np.ndarray) -> np.ndarray:
    """η: the slope through the origin of spike-in counts (last axis) on input molecules."""
    return np.asarray(counts @ molecules / (molecules @ molecules))


def batch_efficiency(normalised: np.ndarray, molecules: np.ndarray, batches: ArrayLike) -> pd.DataFrame:
    """E[η] of each batch; dividing a batch's counts by it removes the batch effect (Supplementary Note 4).

    Parameters
    ----------
    normalised
        Cells x spike-ins: counts over their scale factors.
    molecules
        Input molecules of each spike-in.
    batches
        One label per cell.

    Returns
    -------
    Indexed by batch, with columns ``cells`` and ``eta``.
    """
    slopes = pd.Series(efficiency(normalised, molecules)).groupby(np.asarray(batches))
    return slopes.agg(cells="size", eta="mean").rename_axis("batch")
