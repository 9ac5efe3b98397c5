"""An upper limit on the burst size of genes in which no bursts can be detected."""

import numpy as np

from analysis.kinetics.core.solution import THETA, Solution, solve
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.estimation.data import Data

_Z = 1.645  # one-sided, at 95%
_SURELY_BURSTY = 0.18  # a standard error of log10 b below which b is far more than _Z errors above zero
_HALVINGS = 4


def upper_limits(data: Data, solution: Solution, errors: np.ndarray, workers: Workers) -> np.ndarray:
    """For each gene, the log10 burst size that the profile likelihood rules out at 95%.

    NaN if bursts are detected, that is, if the smallest burst size is ruled out too, or if no size is.
    `errors` are those of log10 b.
    """
    limits = np.full(len(errors), np.nan)
    smallest, largest = data.problem.lower[0], data.problem.upper[0]
    upper = data.problem.upper.copy()
    upper[0] = smallest
    held = data.problem._replace(upper=upper)

    def distance(rows: np.ndarray, sizes: np.ndarray | float) -> np.ndarray:
        """√(2 × the log-likelihood lost) with log10 b held at `sizes`."""
        xs = solution.x[rows]
        xs[:, THETA] += (sizes - xs[:, 0])[:, None]  # the start keeps both means
        there = solve(data.histograms.take(rows), held, xs, workers, final=False)
        return np.sqrt(2 * np.maximum(solution.log_likelihood[rows] - there.log_likelihood, 0))

    rows = np.flatnonzero(~(errors < _SURELY_BURSTY) & data.votes)
    rows = rows[distance(rows, smallest) < _Z] if len(rows) else rows
    if not len(rows):
        return limits
    # Bracket the limit by halving, then read it off the line between the two ends.
    low, high = solution.x[rows, 0], np.full(len(rows), largest)
    at_low, at_high = np.zeros(len(rows)), np.full(len(rows), np.nan)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        beyond = (at_middle := distance(rows, middle)) > _Z
        low, at_low = np.where(beyond, (low, at_low), (middle, at_middle))
        high, at_high = np.where(beyond, (middle, at_middle), (high, at_high))
    limits[rows] = np.log10(10**low + (10**high - 10**low) * (_Z - at_low) / (at_high - at_low))
    return limits
