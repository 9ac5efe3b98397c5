"""An upper limit on the burst size of genes in which no bursts can be detected."""

import numpy as np

from analysis.kinetics.core.solution import CAPTURE, THETA, Solution, solve
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.estimation.data import Data

_Z = 1.645  # one-sided, at 95%
SURELY_BURSTY = 0.18  # a standard error of log10 b below which b is far more than _Z errors above zero
_MOST_STEPS = 8
_CLOSE = 0.06  # in log10 of the distance; the last step is taken without a check


def upper_limits(data: Data, solution: Solution, doubtful: np.ndarray, workers: Workers) -> np.ndarray:
    """For the `doubtful` genes (a mask), the log10 burst size that the profile likelihood rules out at 95%.

    NaN if bursts are detected, that is, if the smallest burst size is ruled out too, or if no size is.
    """
    best, smallest, largest = solution.x[:, 0], data.problem.lower[0], data.problem.upper[0]
    upper = data.problem.upper.copy()
    upper[0] = smallest
    held = data.problem._replace(upper=upper)

    def distance(rows: np.ndarray, sizes: np.ndarray | float) -> np.ndarray:
        """√(2 × the log-likelihood lost) with log10 b held at `sizes`."""
        xs = solution.x[rows]
        xs[:, THETA] += (sizes - xs[:, 0])[:, None]  # the start keeps both means
        there = solve(data.histograms.take(rows), held, xs, workers, final=False)
        return np.sqrt(2 * np.maximum(solution.log_likelihood[rows] - there.log_likelihood, 1e-4))

    undetected = doubtful.copy()
    if len(rows := np.flatnonzero(doubtful & (best > smallest))):
        undetected[rows] = distance(rows, smallest) < _Z

    # The distance is nearly a power of the rise in b, so secants on their logs need two or three steps.
    # Bursts add about λb to a Fano factor, whose standard error is √(2/cells): that gives the first rise.
    limits, rows = np.full(len(best), np.nan), np.flatnonzero(undetected)
    rise = np.log10(2 * _Z * np.sqrt(2 / data.histograms.n_cells)) - solution.x[:, CAPTURE].max(axis=1)
    miss, step, slope = np.zeros(len(best)), np.zeros(len(best)), np.full(len(best), 0.8)
    for number in range(_MOST_STEPS):
        if not len(rows):
            break
        now = np.log10(distance(rows, np.log10(10 ** best[rows] + 10 ** rise[rows])) / _Z)
        if number:
            slope[rows] = np.clip((now - miss[rows]) / step[rows], 0.2, 1.5)
        miss[rows], step[rows] = now, np.clip(-now / slope[rows], -1, 1)
        rise[rows] += step[rows]
        found = rows[np.abs(now) < _CLOSE]
        limits[found] = np.log10(10 ** best[found] + 10 ** rise[found])
        rows = rows[(np.abs(now) >= _CLOSE) & (rise[rows] < largest)]
    return limits
