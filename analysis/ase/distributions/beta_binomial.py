"""The beta-binomial distribution of one allele's count among n, in compiled form.

It is written with the allele's mean fraction p and a dispersion d = 1 / (α + β); d = 0 is the binomial.
"""

import math
from typing import Any

import numpy as np

from analysis.compiled import kernel


@kernel
def relative_variance(n: float | np.ndarray, d: float | np.ndarray) -> Any:
    """Variance of the fraction count / n, over p(1 - p). It lies between 0 and 1."""
    return (1 + n * d) / (n * (1 + d))


@kernel
def central_moments(n: float, p: float, d: float) -> tuple[float, float, float, float, float, float, float]:
    """Central moments 2 to 8 of the count.

    They follow from E[B(y) ((y + 1)^k - y^k)] = E[y^(k + 1)], where y is the centred count and B(y) the
    quadratic b0 + b1 y - d y², so no large raw moments cancel.
    """
    b0, b1 = n * p * (1 - p) * (1 + n * d), n * d * (1 - 2 * p) - p
    m2 = b0 / (1 + d)
    e0 = m2  # e_i is E[B(y) y^i]
    m3 = (e0 + 2 * b1 * m2) / (1 + 2 * d)
    e1 = b1 * m2 - d * m3
    m4 = (e0 + 3 * e1 + 3 * (b0 * m2 + b1 * m3)) / (1 + 3 * d)
    e2 = b0 * m2 + b1 * m3 - d * m4
    m5 = (e0 + 4 * e1 + 6 * e2 + 4 * (b0 * m3 + b1 * m4)) / (1 + 4 * d)
    e3 = b0 * m3 + b1 * m4 - d * m5
    m6 = (e0 + 5 * e1 + 10 * e2 + 10 * e3 + 5 * (b0 * m4 + b1 * m5)) / (1 + 5 * d)
    e4 = b0 * m4 + b1 * m5 - d * m6
    m7 = (e0 + 6 * e1 + 15 * e2 + 20 * e3 + 15 * e4 + 6 * (b0 * m5 + b1 * m6)) / (1 + 6 * d)
    e5 = b0 * m5 + b1 * m6 - d * m7
    m8 = (e0 + 7 * e1 + 21 * e2 + 35 * e3 + 35 * e4 + 21 * e5 + 7 * (b0 * m6 + b1 * m7)) / (1 + 7 * d)
    return m2, m3, m4, m5, m6, m7, m8


@kernel
def fill_pmf(out: np.ndarray, p: float, d: float) -> None:
    """Write the probabilities of 0 to n = ``len(out) - 1`` into `out`, working outwards from the mean."""
    n, q = len(out) - 1, 1 - p
    middle = int(n * p + 0.5)
    out[middle] = value = 1.0
    for k in range(middle, n):
        value = max(value * ((n - k) * (p + k * d) / ((k + 1) * (q + (n - k - 1) * d))), 1e-200)
        out[k + 1] = value
    value = 1.0
    for k in range(middle, 0, -1):
        value = max(value * (k * (q + (n - k) * d) / ((n - k + 1) * (p + (k - 1) * d))), 1e-200)
        out[k - 1] = value
    out *= 1 / out.sum()


@kernel
def log_kernel(a: float, n: float, p: float, d: float) -> float:
    """Log probability of count `a` without the binomial coefficient."""
    alpha, beta = p / d, (1 - p) / d
    rising = math.lgamma(a + alpha) - math.lgamma(alpha) + math.lgamma(n - a + beta) - math.lgamma(beta)
    return rising - math.lgamma(n + 1 / d) + math.lgamma(1 / d)
