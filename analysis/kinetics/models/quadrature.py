"""Rules that turn an integral over burst ages into a few nodes. ``docs/likelihood.md`` explains them.

The numbers of points were chosen on real genes, at their fits over the whole grid of capture rates, so
that accuracy 1 gives the log-likelihood to 0.01 for 99% of them.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.compiled import routine
from analysis.kinetics.models.nodes import Request

# Gauss-Legendre rules on (−1, 1), one after another.
_SIZES = np.array([*range(1, 17), *range(18, 33, 2), 36, 40, 48, 56, 64, 80, 100, 128])
_FIRSTS = np.cumsum(_SIZES) - _SIZES
_POINTS, _WEIGHTS = np.hstack([np.polynomial.legendre.leggauss(size) for size in _SIZES])


class Rule(NamedTuple):
    """A Gauss-Legendre rule of `size` points in ln(1 + y/`unit`), which runs from 0 to `span`."""

    size: int
    first: int
    unit: float
    span: float


@routine
def _rule(points: float, accuracy: float, unit: float, end: float) -> Rule:
    k = 0
    while k + 1 < len(_SIZES) and _SIZES[k] < points * accuracy:
        k += 1
    return Rule(_SIZES[k], _FIRSTS[k], unit, math.log1p(end / unit))


@routine
def point(rule: Rule, q: int) -> tuple[float, float]:
    """A rule's point q, and its weight."""
    y = rule.unit * math.expm1(rule.span * (_POINTS[rule.first + q] + 1) / 2)
    return y, (rule.unit + y) * rule.span * _WEIGHTS[rule.first + q] / 2


@routine
def settled(burst: float, accuracy: float) -> float:
    """The lifetimes after which too little is left of `burst` molecules to matter."""
    return 5 + 6 * accuracy + math.log1p(burst)


@routine
def early(end: float, burst: float, wanted: Request) -> Rule:
    """A rule over ages up to `end` lifetimes of `burst` molecules."""
    rho, burst_u, burst_s, most_u, most_s, accuracy = wanted
    points = 4.3 + 4.6 * math.log1p(burst) + 0.3 * math.sqrt(max(most_u, most_s))
    # A count far beyond the burst size comes from a narrow range of ages.
    spliced = burst_s / (1 + rho)
    points = max(points, 2.3 * math.sqrt(max(most_u / (1 + burst_u), most_s / (1 + spliced))))
    # Spliced molecules may overtake the unspliced very early, which only a high accuracy needs to resolve.
    unit = 1.5 / (1 + spliced / (1 + burst_u)) ** min(accuracy / 4, 1.0)
    return _rule(points, accuracy, unit, end)


@routine
def fading(burst: float, most: float, accuracy: float) -> Rule:
    """A rule over all ages of `burst` molecules that vanish at rate 1. Read it with `faded`.

    It runs over the number left, z. In ln(1 + z) the integrand is entire, so that few points are needed.
    """
    burst = max(burst, 1e-12)
    points = 1.4 + 2.9 * math.log1p(burst) + 0.15 * math.sqrt(most)
    return _rule(points, accuracy, 1 / burst, 1.0)


@routine
def faded(rule: Rule, q: int) -> tuple[float, float]:
    """The share of the molecules that is left at a `fading` rule's point q, and the weight of that age."""
    left, weight = point(rule, q)
    return left, weight / left
