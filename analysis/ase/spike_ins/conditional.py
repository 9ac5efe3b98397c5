"""The default test: does the allelic fraction vary between cells more than `AlleleNoise` allows?

Each cell scores the squared distance of its fraction from the feature's mean, less the part that is linear
in that distance, so that estimating the mean leaves the null unchanged to first order. The null is averaged
over the feature's unknown dispersion.
"""

from dataclasses import dataclass

import numpy as np
from scipy import interpolate, special

from analysis.ase.distributions.beta_binomial import central_moments, fill_pmf, relative_variance
from analysis.ase.distributions.tails import convolved_tail, cumulants, gamma_score
from analysis.ase.spike_ins.model import AlleleNoise, mean_fraction
from analysis.compiled import kernel, routine

#: Cells are weighted for an excess variance of this size, in units of p(1 - p). It also keeps a few deeply
#: sequenced cells from deciding the result.
TARGET_VARIANCE = 0.1
#: The tail is computed at these standard scores of the log dispersion, and interpolated onto the grid.
NODES = np.array([-1.7, 0.3, 2.3, 5.0, 9.0, 15.0, 24.0, 36.0])
GRID = np.linspace(-4.5, NODES[-1], 406)
GRID_WEIGHTS = np.exp(-(GRID**2) / 2) / np.exp(-(GRID**2) / 2).sum()
#: The grid beyond this many points weighs 1e-19, so only the smallest p-values need it.
NEAR = 136
#: A convolution replaces a larger total by a smaller one whose fraction has the same mean and variance.
ATOMS = 128
#: Up to this many counts in all, a feature's null has visible steps and is always convolved.
FEW_COUNTS = 120


@dataclass(frozen=True, eq=False)
class ConditionalNull:
    """The null of some features given their totals. Arrays are features x cells, or one value a feature."""

    a: np.ndarray
    totals: np.ndarray
    dispersion: np.ndarray
    fraction: np.ndarray
    weight: np.ndarray
    tilt: np.ndarray
    scarcity: np.ndarray
    floor_share: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(
        cls,
        noise: AlleleNoise,
        a: np.ndarray,
        b: np.ndarray,
        depth: np.ndarray,
        lengths: np.ndarray | None = None,
    ) -> "ConditionalNull":
        """From features x cells counts of each allele; the rest is as in `AlleleNoise.dispersion`."""
        a = np.ascontiguousarray(a, dtype=float)
        totals = np.ascontiguousarray(a + b)
        dispersion, scarcity = noise.dispersion(totals, depth, lengths)
        fraction, weight, tilt, share = _design(a, totals, dispersion, noise.floor)
        return cls(
            a, totals, dispersion, fraction, weight, tilt, scarcity, share, noise.spread(share, scarcity)
        )

    def statistic(self, a: np.ndarray | None = None) -> np.ndarray:
        """The summed score over its expectation for a typical feature: about 1 under the null.

        `a` replaces allele A's counts and may have leading axes, as `simulate` gives it. NaN where no cell
        can tell anything.
        """
        observed, expected = self._cell_scores(self.a if a is None else a)
        with np.errstate(invalid="ignore"):
            return observed.sum(axis=-1) / expected.sum(axis=-1)

    def excess(self) -> np.ndarray:
        """Each cell's score less its expectation."""
        return np.subtract(*self._cell_scores(self.a))

    def rho(self) -> np.ndarray:
        """The ρ that technical noise gives a typical feature, over its cells as the statistic weighs them."""
        weight = self.weight * (1 - 1 / np.maximum(self.totals, 1))
        with np.errstate(invalid="ignore"):
            return (weight * self.dispersion / (1 + self.dispersion)).sum(axis=1) / weight.sum(axis=1)

    def _cell_scores(self, a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n, p = np.maximum(self.totals, 1), self.fraction[:, None]
        distance, variance = a / n - p, p * (1 - p) * relative_variance.py_func(n, self.dispersion)
        return self.weight * distance * (distance - self.tilt), self.weight * variance

    def scores(self, log_factors: np.ndarray, *, exact: bool = True) -> np.ndarray:
        """The statistic's normal score when each feature's dispersion is multiplied by exp(`log_factors`).

        Both arrays are features x factors. Without `exact` every score comes from cumulants. A feature whose
        factors are NaN is skipped.
        """
        arrays = self.a, self.totals, self.dispersion, self.fraction, self.weight, self.tilt
        z, tail = _tails(*arrays, np.exp(log_factors), exact)
        convolved = ~np.isnan(tail)
        z[convolved] = -special.ndtri(np.minimum(tail[convolved], 1 - 1e-15))
        return z

    def p_values(self) -> np.ndarray:
        """P(statistic >= observed). It is 1 where no cell can tell anything."""
        z = np.empty((len(self.a), len(NODES)))
        z[:, :3] = self.scores(self.spread[:, None] * NODES[:3])
        for k in range(3, len(NODES)):  # larger dispersions matter only while they add to the average
            distance = np.maximum(z[:, k - 2 : k], 0) ** 2 + NODES[k - 2 : k] ** 2
            needed = distance[:, 1] < distance[:, 0] + 2
            computed = self.scores(np.where(needed, self.spread * NODES[k], np.nan)[:, None])[:, 0]
            z[:, k] = np.where(needed, computed, _extend(z, k - 2, k - 1, NODES[k]))
        nodes, z = np.r_[GRID[0], NODES], np.column_stack([_extend(z, 1, 0, GRID[0]), z])

        def average(z: np.ndarray, part: slice) -> np.ndarray:
            tails = special.ndtr(-interpolate.pchip_interpolate(nodes, z, GRID[part], axis=1))
            return (np.ascontiguousarray(tails) * GRID_WEIGHTS[part]).sum(axis=1)

        averaged = average(z, slice(NEAR))
        if (strong := averaged < 1e-12).any():
            averaged[strong] += average(z[strong], slice(NEAR, None))
        averaged += special.ndtr(-GRID[-1])  # beyond the grid, count every outcome as extreme
        return np.where(self.weight.any(axis=1), np.minimum(averaged, 1), 1.0)

    def simulate(self, replicates: int, rng: int | np.random.Generator | None = None) -> np.ndarray:
        """Allele A's counts drawn from the null: replicates x features x cells."""
        generator = np.random.default_rng(rng)
        factor = np.exp(self.spread * generator.standard_normal((replicates, len(self.spread))))
        size = 1 / (self.dispersion * factor[..., None])
        p = np.clip(np.nan_to_num(self.fraction), 1e-12, 1 - 1e-12)[:, None]
        return generator.binomial(self.totals.astype(np.int64), generator.beta(p * size, (1 - p) * size))

    def redraw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Both alleles' counts, drawn once from the null."""
        a = self.simulate(1, rng)[0]
        return a, self.totals - a


def _extend(z: np.ndarray, far: int, near: int, node: float) -> np.ndarray:
    """The line through the scores at two of the `NODES`, continued to `node`."""
    return z[:, near] + (z[:, near] - z[:, far]) * (node - NODES[near]) / (NODES[near] - NODES[far])


@kernel
def _design(
    a: np.ndarray, n: np.ndarray, d: np.ndarray, floor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Mean fractions, the cells' weights and linear terms, and the floor's share of each dispersion."""
    fraction, share = np.empty(len(n)), np.zeros(len(n))
    weight, tilt = np.zeros(n.shape), np.zeros(n.shape)
    for i in range(len(n)):
        p = fraction[i] = mean_fraction(a[i], n[i], d[i])
        if not 0 < p < 1:
            continue
        from_floor = overall = 0.0
        for j in range(n.shape[1]):
            if n[i, j] > 1:
                v = relative_variance(n[i, j], d[i, j])
                weight[i, j] = (1 - v) / (v + TARGET_VARIANCE) ** 2
                tilt[i, j] = (1 - 2 * p) * relative_variance(n[i, j], 2 * d[i, j])  # third over second moment
                response = weight[i, j] * (1 - v) / (1 + d[i, j])
                from_floor += response * floor
                overall += response * d[i, j]
        if overall > 0:
            share[i] = from_floor / overall
    return fraction, weight, tilt, share


@routine
def _from_cumulants(
    n: np.ndarray, p: float, d: np.ndarray, weight: np.ndarray, tilt: np.ndarray, observed: np.ndarray
) -> tuple[float, bool]:
    k1 = k2 = k3 = k4 = 0.0
    for j in range(len(n)):
        m2, m3, m4, m5, m6, m7, m8 = central_moments(n[j], p, d[j])
        c, w = tilt[j] * n[j], weight[j] / (n[j] * n[j])
        c1, c2, c3, c4 = cumulants(
            m2,
            m4 - c * (2 * m3 - c * m2),
            m6 - c * (3 * m5 - c * (3 * m4 - c * m3)),
            m8 - c * (4 * m7 - c * (6 * m6 - c * (4 * m5 - c * m4))),
        )
        k1 += w * c1 - weight[j] * observed[j]
        k2 += w * w * c2
        k3 += w * w * w * c3
        k4 += w * w * w * w * c4
    return gamma_score(k1, k2, k3, k4)


@routine
def _from_atoms(
    n: np.ndarray, p: float, d: np.ndarray, weight: np.ndarray, tilt: np.ndarray, observed: np.ndarray
) -> float:
    starts = np.zeros(len(n) + 1, np.int64)
    for j in range(len(n)):
        starts[j + 1] = starts[j] + 1 + int(min(n[j], max(ATOMS, 4 / relative_variance(n[j], d[j]))))
    values, weights = np.empty(starts[-1]), np.empty(starts[-1])
    for j in range(len(n)):
        m, v = starts[j + 1] - starts[j] - 1, relative_variance(n[j], d[j])
        fill_pmf(weights[starts[j] : starts[j + 1]], p, d[j] if m == n[j] else (v - 1 / m) / (1 - v))
        scores = values[starts[j] : starts[j + 1]]
        for count in range(m + 1):
            distance = count / m - p
            scores[count] = weight[j] * (distance * (distance - tilt[j]) - observed[j])
    return convolved_tail(values, weights, starts, np.ones(len(n), np.int64))


@kernel
def _tails(
    a: np.ndarray,
    n: np.ndarray,
    d: np.ndarray,
    p: np.ndarray,
    weight: np.ndarray,
    tilt: np.ndarray,
    factors: np.ndarray,
    exact: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Normal scores from cumulants, and convolved tails where those do not suffice (NaN elsewhere)."""
    z, tail = np.zeros(factors.shape), np.full(factors.shape, np.nan)
    for i in range(len(n)):
        if np.isnan(factors[i, 0]) or not weight[i].any():
            continue
        used = np.flatnonzero(weight[i])
        totals, typical, w, c = n[i][used], d[i][used], weight[i][used], tilt[i][used]
        distance = a[i][used] / totals - p[i]
        observed = distance * (distance - c)
        for k in range(factors.shape[1]):
            dispersion = typical * factors[i, k]
            z[i, k], trusted = _from_cumulants(totals, p[i], dispersion, w, c, observed)
            if exact and (not trusted or totals.sum() <= FEW_COUNTS):
                tail[i, k] = _from_atoms(totals, p[i], dispersion, w, c, observed)
    return z, tail
