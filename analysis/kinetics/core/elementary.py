"""The exponential and the logarithm of vectors, to rounding error. The system's take single numbers."""

import math

from analysis.compiled import routine
from analysis.kinetics.core.simd import Vector, binary_exponent, power_of_two, rounded, splat

_LN2 = math.log(2)


@routine
def _reduced(x: Vector) -> tuple[Vector, Vector]:
    """k and e^r − 1, where x = k ln 2 + r and r is small enough for Taylor's series."""
    k = rounded(x * (1 / _LN2))
    r = x - k * _LN2
    series = splat(x, 1.0)
    for order in range(13, 1, -1):
        series = 1.0 + series * (r * (1 / order))
    return k, series * r


@routine
def exp(x: Vector, bits: float) -> Vector:
    """e^x 2^bits."""
    k, rest = _reduced(x)
    return power_of_two(k + bits) * (1.0 + rest)


@routine
def expm1(x: Vector) -> Vector:
    """e^x − 1."""
    k, rest = _reduced(x)
    return power_of_two(k) * rest + (power_of_two(k) - 1.0)


@routine
def log(x: Vector, bits: float) -> Vector:
    """ln(x / 2^bits), from x = m 2^k with m near 1 and ln m = 2 artanh((m − 1)/(m + 1))."""
    k = binary_exponent(x * math.sqrt(2))
    m = x * power_of_two(0.0 - k)
    ratio = (m - 1.0) / (m + 1.0)
    series = splat(x, 0.0)
    for order in range(17, 0, -2):
        series = series * (ratio * ratio) + 2 / order
    return (k - bits) * _LN2 + series * ratio
