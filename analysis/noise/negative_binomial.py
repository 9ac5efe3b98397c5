"""Negative binomial fits of many features at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.noise.features import Features, grouped_sums, with_values

DEPTH_BINS = 48
#: Range of the log Fano factor; its lower end stands for the Poisson distribution.
LOG_FANO = (1e-4, 16.0)


@dataclass(frozen=True, eq=False)
class NegativeBinomial:
    """The likelihood of each detected feature, whose mean follows the cell's depth.

    It works on distinct counts and on binned depths, so that its cost hardly grows with the cells.

    Attributes
    ----------
    detected
        Which features of the input are covered; all else refers to these.
    feature, count, cells_with_count
        The histogram of positive counts. Fractional counts are rounded.
    depth, cells_in_bin, bin_totals
        Mean depth and size of each bin of cells, and bins x features sums of counts.
    depth_cv2
        Squared CV of the depths within a bin, which the likelihood takes for variation of the features.
    mean, length
        Each feature's mean raw count, and its part of the scale factor.
    """

    detected: np.ndarray
    feature: np.ndarray
    count: np.ndarray
    cells_with_count: np.ndarray
    depth: np.ndarray
    cells_in_bin: np.ndarray
    bin_totals: np.ndarray
    depth_cv2: float
    mean: np.ndarray
    length: np.ndarray

    @classmethod
    def of(cls, features: Features) -> "NegativeBinomial":
        """Reduce the counts to what the likelihood needs."""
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
            float(np.var(features.divisor / depth[bins])),
            totals.sum(axis=0) / len(bins),
            features.length[detected],
        )

    @property
    def n_cells(self) -> float:
        """Cells in all bins."""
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
        """Each feature's best log Fano factor, and the log-likelihood there."""
        return maximise(self, len(self.mean), LOG_FANO)

    def log_fano_error(self, log_fano: np.ndarray) -> np.ndarray:
        """Squared standard error of an estimated log Fano factor, for many cells."""
        return np.asarray(2 * (1 + np.expm1(log_fano) / self.mean) / self.n_cells)


def maximise(
    score: Callable[[np.ndarray], np.ndarray], n: int, bounds: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Golden-section search for `n` one-dimensional maxima at once: their places and their values."""
    shrink = (np.sqrt(5) - 1) / 2
    near, far = (np.full(n, end) for end in bounds)
    best = near + shrink * (far - near)  # always lies closer to `far`, whichever end that is
    value = score(best)
    for _ in range(20):
        trial = far + shrink * (near - far)
        trial_value = score(trial)
        better = trial_value > value
        near, far = np.where(better, near, far), np.where(better, best, trial)
        best, value = np.where(better, trial, best), np.maximum(trial_value, value)
    return best, value
