"""Our value for a claim on one data set, with its 95% interval."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

TAIL = 0.025  # on each side of an interval
Z_95 = 1.959964
DRAWS = 200


class Estimate(NamedTuple):
    """A `value`, its interval from `low` to `high`, and on simulated data the `truth` that was planted."""

    value: float
    low: float
    high: float
    truth: float | None = None

    def planted(self, truth: float | None) -> Self:
        """The same estimate with its `truth`; None and NaN mean that none is known."""
        return self._replace(truth=None if truth is None or math.isnan(truth) else float(truth))


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def exact(value: float) -> Estimate:
    """A value that has no sampling error, such as the number of cells that pass a filter."""
    return Estimate(float(value), float(value), float(value))


def normal(value: float, se: float) -> Estimate:
    """A value with its standard error."""
    return Estimate(float(value), float(value - Z_95 * se), float(value + Z_95 * se))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """`first` less `second`, if their errors are independent."""
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above)


def share(flags: ArrayLike, scale: float = 1) -> Estimate:
    """The share of `flags` that are true, times `scale`, with Clopper and Pearson's interval."""
    from scipy.special import betaincinv

    n, hits = np.size(flags), int(np.count_nonzero(flags))
    if not n:
        return UNKNOWN
    low = betaincinv(hits, n - hits + 1, TAIL) if hits else 0
    high = betaincinv(hits + 1, n - hits, 1 - TAIL) if hits < n else 1
    return Estimate(scale * hits / n, scale * float(low), scale * float(high))


def correlation(x: ArrayLike, y: ArrayLike, method: str = "pearson") -> Estimate:
    """The ``pearson`` or ``spearman`` correlation of the complete pairs, with Fisher's interval.

    artanh(r) has the variance 1/(n - 3), or for ranks (1 + r²/2)/(n - 3).
    """
    import pandas as pd

    pairs = pd.DataFrame({"x": np.asarray(x, float), "y": np.asarray(y, float)}).dropna()
    if len(pairs) < 4:
        return UNKNOWN
    r = float(pairs.corr(method).loc["x", "y"])
    variance = (1 + r**2 / 2 if method == "spearman" else 1) / (len(pairs) - 3)
    half = math.tanh(Z_95 * math.sqrt(variance))
    return Estimate(r, (r - half) / (1 - r * half), (r + half) / (1 + r * half))  # tanh(artanh r ± ...)


def from_draws(value: float, draws: ArrayLike) -> Estimate:
    """A value with the central 95% of its resampled `draws`, widened if need be to hold the value."""
    resampled = np.asarray(draws, float)
    resampled = resampled[np.isfinite(resampled)]
    if not len(resampled):
        return Estimate(float(value), math.nan, math.nan)
    low, high = np.quantile(resampled, [TAIL, 1 - TAIL], method="nearest")
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def bootstrap(statistic: Callable[[Any], Any], rows: Any, draws: int = DRAWS) -> Estimate:
    """A `statistic` of an array, Series or DataFrame, with the interval from resampling its `rows`."""
    if len(rows) < 2:
        return UNKNOWN
    picks = np.random.default_rng(0).integers(len(rows), size=(draws, len(rows)))
    return from_draws(statistic(rows), [statistic(rows.take(pick, axis=0)) for pick in picks])
