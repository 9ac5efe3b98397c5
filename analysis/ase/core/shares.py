"""Histograms of allele A's share of a cell's counts, as observed and as a beta-binomial expects them."""

import numpy as np

from analysis.ase.distributions.beta_binomial import fill_pmf
from analysis.compiled import kernel, routine

BINS = 5
#: A larger total is expected to scatter as this one does.
LARGEST = 250


@routine
def _bin(a: float, n: float) -> int:
    """A share on an edge goes to the bin nearer the middle, so that both alleles are treated alike."""
    return int(BINS * a // n) if 2 * a <= n else BINS - 1 - int(BINS * (n - a) // n)


@kernel
def share_histograms(
    starts: np.ndarray, a: np.ndarray, n: np.ndarray, cells: np.ndarray, p: np.ndarray, rho: np.ndarray
) -> np.ndarray:
    """From a `Tally`: features x (observed, expected) x `BINS` cells with two or more counts."""
    histograms, pmf = np.zeros((len(p), 2, BINS), np.float32), np.empty(LARGEST + 1)
    for i in range(len(p)):
        with_total = np.zeros(LARGEST + 1)
        for k in range(starts[i], starts[i + 1]):
            if n[k] > 1:
                histograms[i, 0, _bin(a[k], n[k])] += cells[k]
                with_total[int(min(n[k], LARGEST))] += cells[k]
        if not (0 < p[i] < 1 and rho[i] < 1):
            histograms[i, 1] = np.nan
            continue
        for total in np.flatnonzero(with_total):
            fill_pmf(pmf[: total + 1], p[i], rho[i] / (1 - rho[i]))
            for count in range(total + 1):
                histograms[i, 1, _bin(count, total)] += with_total[total] * pmf[count]
    return histograms
