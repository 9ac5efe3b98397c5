"""The beta-binomial likelihood of each feature, as a curve in θ = logit ρ.

With mean fraction p and shapes α = p / d and β = (1 - p) / d, where d = exp(θ), a cell's counts a and b add

    ln Γ(a + α) / Γ(α) + ln Γ(b + β) / Γ(β) - ln Γ(a + b + 1 / d) / Γ(1 / d).

So only the three histograms of a, of b and of a + b matter, however many cells there are.
"""

import math

import numpy as np

from analysis.ase.distributions.beta_binomial import central_moments
from analysis.compiled import kernel, routine

#: The curve is computed at these values of θ. The first stands for ρ = 0, and the last for ρ = 1.
STEP = 0.5
NODES = np.arange(-12, 8 + STEP / 2, STEP)
#: Counts below this are gathered into a histogram; each larger one is a term of its own.
GATHERED = 128

Histogram = tuple[np.ndarray, np.ndarray]  # positive counts, and the cells that have each
Histograms = tuple[Histogram, Histogram, Histogram]


@routine
def _log_gamma(x: float) -> tuple[float, float, float]:
    """ln Γ(x) less a constant, and its first two derivatives: Stirling's series, shifted up to 8."""
    product, first, second = 1.0, 0.0, 0.0
    while x < 8:
        inverse = 1 / x
        product, first, second = product * x, first - inverse, second + inverse * inverse
        x += 1
    log, u = math.log(x), 1 / x
    v = u * u
    value = (x - 0.5) * log - x + u * (1 / 12 - v * (1 / 360 - v / 1260))
    first += log - u / 2 - v * (1 / 12 - v * (1 / 120 - v / 252))
    second += u + v / 2 + u * v * (1 / 6 - v / 30)
    return value if product == 1 else value - math.log(product), first, second


@routine
def _rising(histogram: Histogram, shape: float) -> tuple[float, float, float]:
    """The sum over cells of ln Γ(count + shape) / Γ(shape), and its first two derivatives in `shape`."""
    counts, cells = histogram
    base = _log_gamma(shape)
    value = first = second = 0.0
    for k in range(len(counts)):
        term = _log_gamma(shape + counts[k])
        value += cells[k] * (term[0] - base[0])
        first += cells[k] * (term[1] - base[1])
        second += cells[k] * (term[2] - base[2])
    return value, first, second


@routine
def _profile(histograms: Histograms, theta: float, odds: float) -> tuple[float, float]:
    """The log-likelihood at `theta` and the best p, and the odds of that p, by Newton's method."""
    size = math.exp(-theta)
    value = 0.0
    for _ in range(50):
        p, q = odds / (1 + odds), 1 / (1 + odds)
        of_a, of_b = _rising(histograms[0], p * size), _rising(histograms[1], q * size)
        slope, curvature = size * (of_a[1] - of_b[1]), -size * size * (of_a[2] + of_b[2])
        gain = slope * slope / (2 * curvature)
        value = of_a[0] + of_b[0] + gain
        odds *= math.exp(min(max(slope / (curvature * p * q), -1.0), 1.0))
        if gain < 1e-3:
            break
    return value - _rising(histograms[2], size)[0], odds


@routine
def _summit(histograms: Histograms, theta: float, value: float, odds: float) -> tuple[float, float, float]:
    """The θ, log-likelihood and odds at the maximum near a node, by parabolas through ever closer points."""
    for width in (STEP, STEP / 5, STEP / 25):
        left, right = (
            _profile(histograms, theta - width, odds)[0],
            _profile(histograms, theta + width, odds)[0],
        )
        bend = 2 * value - left - right
        if bend > 1e-7:
            theta += min(max(width * (right - left) / (2 * bend), -STEP), STEP)
            value, odds = _profile(histograms, theta, odds)
    return theta, value, odds


@routine
def _histogram(counts: np.ndarray, cells: np.ndarray) -> Histogram:
    gathered = np.zeros(GATHERED)
    values, weights, end = np.empty(len(counts)), np.empty(len(counts)), 0
    for k in range(len(counts)):
        if counts[k] < GATHERED:
            gathered[int(counts[k])] += cells[k]
        else:
            values[end], weights[end] = counts[k], cells[k]
            end += 1
    for count in range(1, GATHERED):
        if gathered[count]:
            values[end], weights[end] = count, gathered[count]
            end += 1
    return values[:end], weights[:end]


@routine
def _information(totals: Histogram, p: float, theta: float) -> float:
    """1 / variance of ρ as estimated from the cells' squared distances from the mean, at best weights."""
    information, d = 0.0, math.exp(theta)
    for k in range(len(totals[0])):
        n = totals[0][k]
        if n > 1:
            m2, m3, m4 = central_moments(n, p, d)[:3]
            information += totals[1][k] * (n * (n - 1) * p * (1 - p)) ** 2 / (m4 - m2 * m2 - m3 * m3 / m2)
    return information


@kernel
def profile_curves(
    starts: np.ndarray, a: np.ndarray, b: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the arrays of a `Tally`: each feature's best θ, and two features x `NODES` arrays.

    These are the signed root ±√(2 Δ log-likelihood), positive below the best θ, and the information on ρ.
    A feature that lacks an allele, or a cell with two counts, has NaN for θ and zeros for the rest.
    """
    best = np.full(len(starts) - 1, np.nan)
    roots, information = np.zeros((len(best), len(NODES))), np.zeros((len(best), len(NODES)))
    values, odds = np.empty(len(NODES)), np.empty(len(NODES))
    for i in range(len(best)):
        rows = slice(starts[i], starts[i + 1])
        sum_a = sum_b = telling = mixed = 0.0
        for k in range(starts[i], starts[i + 1]):
            sum_a, sum_b = sum_a + a[k] * cells[k], sum_b + b[k] * cells[k]
            telling += cells[k] * (a[k] + b[k] > 1)
            mixed += cells[k] * (a[k] * b[k] > 0)
        if sum_a == 0 or sum_b == 0 or telling == 0:
            continue
        totals = _histogram(a[rows] + b[rows], cells[rows])
        histograms = _histogram(a[rows], cells[rows]), _histogram(b[rows], cells[rows]), totals
        top = 0
        for node in range(len(NODES)):
            start = odds[node - 1] if node else sum_a / sum_b
            values[node], odds[node] = _profile(histograms, NODES[node], start)
            if values[node] > values[top] + 1e-6:
                top = node
        if not mixed:
            top = len(NODES) - 1
        best[i], peak, best_odds = NODES[top], values[top], odds[top]
        if 0 < top < len(NODES) - 1:
            best[i], peak, best_odds = _summit(histograms, best[i], peak, best_odds)
        for node in range(len(NODES)):
            roots[i, node] = math.copysign(math.sqrt(2 * max(peak - values[node], 0)), best[i] - NODES[node])
            information[i, node] = _information(totals, best_odds / (1 + best_odds), NODES[node])
    return best, roots, information
