"""The upper tail of a sum of independent per-cell scores, without simulation.

Both nulls of the stochastic ASE test end here. A sum over many comparable cells is close to a shifted gamma
distribution, which three cumulants fix; the fourth says whether it is. Any other sum is convolved.
"""

import math

import numpy as np

from analysis.compiled import kernel, routine

#: Largest skewness, and largest departure from a gamma's excess kurtosis, at which the gamma is used.
MAX_SKEWNESS = 0.8
MAX_KURTOSIS_GAP = 0.06
#: Multiply-adds that a convolution may spend on a finer lattice than it strictly needs.
SPARE_WORK = 100_000
MAX_POINTS = 2048
#: Probabilities below this are dropped from the ends of a distribution.
NEGLIGIBLE = 1e-20
TINY = float(np.finfo(float).tiny)


@routine
def cumulants(m1: float, m2: float, m3: float, m4: float) -> tuple[float, float, float, float]:
    """The first four cumulants from the first four raw moments."""
    k2 = m2 - m1 * m1
    k3 = m3 - 3 * m1 * k2 - m1**3
    return m1, k2, k3, m4 - 4 * m1 * k3 - 3 * k2 * k2 - 6 * m1 * m1 * k2 - m1**4


@kernel
def gamma_score(k1: float, k2: float, k3: float, k4: float) -> tuple[float, bool]:
    """z such that P(sum >= 0) = P(normal >= z) for a shifted gamma, and whether that shape can be trusted.

    The arguments are the cumulants of the sum. The transformation is Wilson and Hilferty's.
    """
    if not k2 > 0:
        return 0.0, False
    t, skewness = -k1 / math.sqrt(k2), k3 / k2**1.5
    root = np.cbrt(1 + skewness * t / 2)
    trusted = abs(skewness) < MAX_SKEWNESS and abs(k4 / k2**2 - 1.5 * skewness**2) < MAX_KURTOSIS_GAP
    # A gamma that is skewed to the left ends at some point, which the true sum may pass.
    trusted = trusted and not (t > 0 and skewness * t < -0.5)
    return 3 * t / (root * root + root + 1) + skewness / 6, trusted or (t < -3.5 and skewness > 0)


@kernel
def convolved_tail(values: np.ndarray, weights: np.ndarray, starts: np.ndarray, repeats: np.ndarray) -> float:
    """P(sum >= 0) by direct convolution on a lattice. Ties count.

    Term i takes ``values[starts[i]:starts[i + 1]]`` with the probabilities `weights`, and enters the sum
    ``repeats[i]`` times, independently.
    """
    terms = len(repeats)
    low, high = np.zeros(terms), np.zeros(terms)
    variance, atoms = 0.0, 0
    for i in range(terms):
        m1 = m2 = 0.0
        for k in range(starts[i], starts[i + 1]):
            low[i], high[i] = min(low[i], values[k]), max(high[i], values[k])
            m1 += weights[k] * values[k]
            m2 += weights[k] * values[k] ** 2
        variance += repeats[i] * max(m2 - m1 * m1, 0.0)
        atoms += repeats[i] * min(starts[i + 1] - starts[i], 64)
    below, above = -(low * repeats).sum(), (high * repeats).sum()
    if below <= 1e-12 * above:
        return 1.0

    # Count from whichever end of the range is nearer to zero, so that the lattice can stop at zero.
    rising = below <= above
    cells = repeats.sum()
    points = min(max(8 * cells, SPARE_WORK // atoms), MAX_POINTS)
    step = max(min(below, above), 1e-9 * below) / points
    origin = np.ceil((-low if rising else high) / step - 1e-6).astype(np.int64)
    # Sharing a value between two lattice points keeps its mean but blurs ties; this margin takes them back.
    margin = int(min(2 * math.sqrt(cells), 0.006 * math.sqrt(variance) / step))
    size = (origin * repeats).sum() + (-margin if rising else margin + 1)
    if size <= 0:
        return 1.0

    state, following, term = np.zeros(size), np.zeros(size), np.zeros(size + 2)
    state[0] = 1.0
    first, last, passed = 0, 1, 0.0
    per_step = (1 if rising else -1) / step
    for i in range(terms):
        reach = 0
        for k in range(starts[i], starts[i + 1]):
            position = min(max(origin[i] + values[k] * per_step, 0.0), size)
            point = int(position)
            term[point] += weights[k] * (point + 1 - position)
            term[point + 1] += weights[k] * (position - point)
            reach = max(reach, point + 2)
        for _ in range(repeats[i]):
            end = min(last + reach, size)
            following[first:end] = 0.0
            beyond, stop = 0.0, last  # the mass of state[stop:last], which this jump takes off the lattice
            for jump in range(reach):
                while stop > first and stop + jump > size:
                    stop -= 1
                    beyond += state[stop]
                chance = term[jump]
                if chance > NEGLIGIBLE:
                    passed += chance * beyond
                    shift = np.uint64(jump)  # unsigned indices let the loop be vectorised
                    for at in range(np.uint64(first), np.uint64(stop)):
                        following[at + shift] += chance * state[at]
            state, following, last = following, state, end
            while last > first and state[last - 1] <= (NEGLIGIBLE**2 if rising else 0.0):
                last -= 1
            while first < last and state[first] <= (NEGLIGIBLE if rising else NEGLIGIBLE**2):
                first += 1
        term[:reach] = 0.0
    return min(max(passed if rising else state[first:last].sum(), TINY), 1.0)
