"""What all genes of a sample share, which cannot be told from a difference in capture."""

import numpy as np
import pandas as pd

FEWEST_GENES_FOR_SHIFT = 5
_FEWEST_TO_TRIM = 20
_PRECISE_VARIANCE, _NOISY_VARIANCE = 0.1, 0.5  # log2 units: standard errors of about 25% and 60%
_SD_PER_MAD = 1.4826


def shared_shift(differences: np.ndarray) -> float:
    """The shift that most genes share: a median, taken again without the genes far from it.

    Zero for fewer than five genes, among which a shared shift cannot be told from a real change.
    """
    values = kept = differences[np.isfinite(differences)]
    if len(values) < FEWEST_GENES_FOR_SHIFT:
        return 0.0
    for _ in range(5 if len(values) >= _FEWEST_TO_TRIM else 0):
        centre = np.median(kept)
        kept = values[np.abs(values - centre) <= 2.5 * _SD_PER_MAD * np.median(np.abs(kept - centre))]
    return float(np.median(kept))


def sample_shifts(values: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Each sample's `shared_shift` from the average sample, on the better-measured genes.

    Arrays are genes x samples in log2 units, NaN where missing.
    """
    table = pd.DataFrame(values)
    typical = pd.DataFrame(variances).where(table.notna()).mean(axis=1)[table.count(axis=1) > 1]
    limit = np.clip(typical.median(), _PRECISE_VARIANCE, _NOISY_VARIANCE)
    table = table.loc[typical.nsmallest(max((typical <= limit).sum(), _FEWEST_TO_TRIM)).index]
    shifts = np.zeros(values.shape[1])
    for _ in range(3):  # a gene's average depends on the shifts where it misses some samples
        residuals = table.sub((table - shifts).mean(axis=1), axis=0).to_numpy()
        shifts = np.array([shared_shift(column) for column in residuals.T])
    return shifts - shifts.mean()
